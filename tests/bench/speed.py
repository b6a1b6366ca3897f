"""Waybook beside mcp-memory-service, at 10,000 memories."""

import importlib
import math
import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median
from unittest.mock import patch

import data
import stores
from harness import ROOT, Bench, Home, Mcp, table, times

STARTS = 7
CALLS = 90
IDLE_SECONDS = 30


def fill_peer(bench: Bench, ours: Home, database: Path) -> None:
    """Writes the same texts and vectors into the peer's tables, which is far quicker."""
    with bench.peer(database) as peer:
        peer.call("memory_store", content="The first memory makes the tables")
    with closing(sqlite3.connect(database)) as tables, tables:
        tables.enable_load_extension(True)
        importlib.import_module("sqlite_vec").load(tables)
        for text, vector in zip(*stores.real_vectors(ours), strict=True):
            row = tables.execute(
                "INSERT INTO memories"
                " (content_hash, content, tags, memory_type, metadata, created_at, updated_at)"
                " VALUES (?1, ?2, 'untagged', 'note', '{}', ?3, ?3)",
                (data.key(text), text, time.time()),
            )
            tables.execute(
                "INSERT INTO memory_embeddings (rowid, content_embedding, store)"
                " VALUES (?, ?, 'default')",
                (row.lastrowid, vector.tobytes()),
            )


def measure(start: Callable[[], Mcp], questions: list[str]) -> dict[str, float]:
    handshakes, first_answers = [], []
    for _ in range(STARTS):
        with start() as server:
            assert len(server.search(questions.pop(), mode="semantic")) == 10
            first_answers.append(server.age_ms())
            handshakes.append(server.handshake_ms)
    with start() as server:
        server.search(questions.pop())
        default = times(server.search, questions[:CALLS])
        hybrid = times(lambda it: server.search(it, mode="hybrid"), questions[CALLS : 2 * CALLS])
        facts = [it["content"] for it in data.everyday().memories[:CALLS]]
        stored = times(lambda it: server.call("memory_store", content=it), facts)
        assert data.key(facts[6]) in server.search("which pet has travel nausea?", mode="semantic")
        return {
            "Start to handshake, ms": median(handshakes),
            "Start to first semantic answer, ms": median(first_answers),
            "Default search, ms": median(default),
            "Hybrid search, ms": median(hybrid),
            "Durable store, ms": median(stored),
            "Peak memory, MiB": server.peak_mib(),
        }


def plot(rows: list[tuple[str, float, float]]) -> str:
    """Pairs of bars on a logarithmic scale."""
    shapes = []
    for number, (name, *values) in enumerate(rows):
        top = 34 + 44 * number
        shapes.append(f'<text x="240" y="{top + 20}" text-anchor="end">{name}</text>')
        for offset, value, colour in zip((0, 17), values, ("#9aa3ad", "#0f766e"), strict=True):
            width = 100 * math.log10(1 + value)
            shapes.append(
                f'<rect x="250" y="{top + offset}" width="{width:.0f}" '
                f'height="15" fill="{colour}"/>'
            )
            shapes.append(f'<text x="{256 + width:.0f}" y="{top + offset + 12}">{value:.1f}</text>')
    legend = "mcp-memory-service (grey) and Waybook (green), logarithmic"
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{40 + 44 * len(rows)}"'
        ' font-family="sans-serif" font-size="13">\n'
        '<rect width="100%" height="100%" fill="white"/>\n'
        f'<text x="250" y="20">{legend}</text>\n' + "\n".join(shapes) + "\n</svg>\n"
    )


def run(bench: Bench) -> None:
    home, database = bench.copy(stores.of_size(bench, 10_000)), bench.empty().folder / "peer.db"
    fill_peer(bench, home, database)
    ours = measure(home.mcp, data.fresh_questions(bench.data))
    peer = measure(lambda: bench.peer(database), data.fresh_questions(bench.data))
    rows = [(name, peer[name], ours[name]) for name in ours]
    table("Speed", ["", "Peer", "Waybook", "Ratio"], ((*it, it[1] / it[2]) for it in rows))
    (ROOT / "target/speed.svg").write_text(plot(rows))

    with bench.empty().mcp() as server:
        print("On an empty replica:", floor(bench, server))
    with home.mcp() as server:
        server.search("warm")
        used = server.cpu_seconds()
        time.sleep(IDLE_SECONDS)
        print(f"Idle: {server.cpu_seconds() - used:.2f} s of CPU in {IDLE_SECONDS} s")

    # Without pip and with a cache of its own, the built-in engine runs the model.
    without_pip, cache = bench.empty(), str(bench.stores / "cache-without-pip")
    with patch.dict(os.environ, PATH="", WAYBOOK_CACHE=cache):
        without_pip.run("model", "pull")
        with without_pip.mcp() as server:
            print("The same with the built-in engine:", floor(bench, server))


def floor(bench: Bench, server: Mcp) -> str:
    server.search("warm")
    first_ms = server.age_ms()
    query_ms = median(times(server.search, data.fresh_questions(bench.data)[:CALLS]))
    peak = server.peak_mib()
    return f"{first_ms:.0f} ms to the first answer, {query_ms:.1f} ms a search, {peak:.0f} MiB"
