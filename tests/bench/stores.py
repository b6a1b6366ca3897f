"""Large stores. The first 10,000 memories are real texts with the model's vectors.

Each further 10,000 repeat those texts with a suffix, and their vectors under a random rotation. So
a store's inner structure is real at every size, and filling it needs no model.
"""

import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing

import data
import numpy as np
from harness import Bench, Home, Json
from numpy.typing import NDArray

BLOCK = 10_000
WIDTH = 384
FIXED_ONE = 32767

Vectors = NDArray[np.float32]
# The further fields of the memory with a number.
Filing = Callable[[int], Json]


def plain(number: int) -> Json:
    return {"tags": [] if number % 10 else ["tenth"]}


def memories(texts: list[str], block: int, filing: Filing = plain) -> Iterator[Json]:
    """Ten seconds apart, from 300 days ago on."""
    start = time.time() - 300 * 86400 + block * BLOCK * 10
    for number, text in enumerate(texts):
        memory = data.memory(f"{text} ({block})" if block else text, start + number * 10)
        yield {**memory, **filing(block * BLOCK + number)}


def of_size(bench: Bench, size: int, filing: Filing = plain) -> Home:
    def fill(home: Home) -> None:
        texts = data.short_texts(bench.data, min(size, BLOCK))
        if size <= BLOCK:
            return home.load(memories(texts, 0, filing))
        shutil.copytree(of_size(bench, BLOCK, filing).folder, home.folder)
        blocks = range(1, size // BLOCK)
        home.load(
            (it for block in blocks for it in memories(texts, block, filing)), has_model=False
        )
        _, real = real_vectors(home)
        with closing(sqlite3.connect(home.folder / "replica.db")) as replica, replica:
            (model,) = replica.execute("SELECT model FROM embeddings").fetchone()
            for block in blocks:
                fixed = np.round(rotated(real, block) * FIXED_ONE).astype("<i2")
                # The model, a digest of the text, and one passage with an empty span.
                start = model + bytes(8) + b"\x01\x00\x00\x80\x06"
                rows = (
                    (block * BLOCK + n + 1, model, start + it.tobytes())
                    for n, it in enumerate(fixed)
                )
                replica.executemany("INSERT INTO embeddings VALUES (?, ?, ?)", rows)

    return bench.filled(f"{filing.__name__}-{size}", fill)


def real_vectors(home: Home) -> tuple[list[str], Vectors]:
    """The first block's texts, each with the vector of its last passage, mostly its only one."""
    query = "SELECT content, embedding FROM memories JOIN embeddings ON memory = id"
    with closing(sqlite3.connect(home.folder / "replica.db")) as replica:
        rows = replica.execute(f"{query} WHERE id <= ? ORDER BY id", (BLOCK,)).fetchall()
    fixed = np.array([np.frombuffer(blob[-2 * WIDTH :], "<i2") for _, blob in rows])
    return [text for text, _ in rows], (fixed / FIXED_ONE).astype(np.float32)


def rotated(vectors: Vectors, block: int) -> Vectors:
    if block == 0:
        return vectors
    rotation, _ = np.linalg.qr(np.random.default_rng(block).normal(size=(WIDTH, WIDTH)))
    return vectors @ rotation.astype(np.float32)
