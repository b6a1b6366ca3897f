"""Sync through our server, on loopback."""

import random
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import mean, median

import data
import stores
from harness import PROGRAMS, Bench, Home, milliseconds, table
from recall import recall, store_of

TOKEN = "a-token-for-the-benchmark-0123456789"


@contextmanager
def pushed(bench: Bench, home: Home) -> Iterator[str]:
    """Starts a server, pushes a replica to it, and gives the invite."""
    command = [
        PROGRAMS / "waybook-server",
        "serve",
        "--listen",
        "127.0.0.1:0",
        "--data",
        bench.empty().folder,
    ]
    server = subprocess.Popen(
        [str(it) for it in command],
        env={"WAYBOOK_SERVER_TOKEN": TOKEN},
        stderr=subprocess.PIPE,
        text=True,
    )
    try:
        assert server.stderr
        line = next(line for line in server.stderr if "listening on" in line)
        home.run("sync", "init", line.split("listening on ")[1].split()[0], "--token", TOKEN)
        yield home.run("sync", "invite").strip()
    finally:
        server.kill()
        server.communicate()


def live(first: Home, second: Home) -> tuple[float, float]:
    """The median time until a write is found on the other device, and that one's idle CPU share."""
    with first.mcp() as here, second.mcp() as there:
        there.search("warm")
        delays = []
        for number in range(40):
            time.sleep(random.Random(number).uniform(0.1, 0.3))
            text = f"Parcel {number} is at the front desk"
            started = time.perf_counter()
            here.call("memory_store", content=text)
            while data.key(text) not in there.search(text):
                time.sleep(0.005)
            delays.append((time.perf_counter() - started) * 1000)
        before = there.cpu_seconds()
        time.sleep(30)
        return median(delays), (there.cpu_seconds() - before) / 30 * 100


def run(bench: Bench) -> None:
    chat = data.locomo(bench.data)[0]
    second = bench.empty()
    with pushed(bench, bench.copy(store_of(bench, chat))) as invite:
        second.run("sync", "join", invite)
    with second.mcp() as there:
        found = mean(
            recall(there.search(question), answers) for question, answers in chat.questions
        )

    first, second = bench.empty(), bench.empty()
    first.load(stores.memories(data.short_texts(bench.data, 10_000), 0), has_model=False)
    embedding_ms = milliseconds(lambda: first.load([{"content": "Importing embeds what waits"}]))
    with pushed(bench, first) as invite:
        joining_ms = milliseconds(lambda: second.run("sync", "join", invite))
        delay_ms, idle_percent = live(first, second)
    rows = [
        (f"Recall@10 on {chat.name}, imported on one device and searched on another", found),
        ("From a write to its being found on another device, median ms", delay_ms),
        ("A new device takes in 10,000 memories, ms", joining_ms),
        ("Embedding them on all cores, ms", embedding_ms),
        ("CPU of an idle, syncing process, % of a core", f"{idle_percent:.2f}"),
    ]
    table("Sync", ["", ""], rows)
    waiting = f'ulimit -n 4096 && "{PROGRAMS}/examples/waiting_devices" "{PROGRAMS}/waybook-server"'
    subprocess.run(waiting, shell=True, check=True)
