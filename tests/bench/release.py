"""What a person waits for and what idle agents hold, beside the first release."""

import json
import os
import re
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from typing import TypeVar

import data
import stores
from harness import ROOT, Bench, Home, Mcp, milliseconds, table

T = TypeVar("T")
# For each figure, the first release's and ours.
Figures = dict[str, list[float]]

SIZE = 10_000
AGENTS = 20
IDLE_SECONDS = 15


def in_turns(rivals: Sequence[T], turns: int, measure: Callable[[T, int], float]) -> list[float]:
    """Medians. Neither is always first, since the second finds the caches warm."""
    taken: list[list[float]] = [[] for _ in rivals]
    for turn in range(turns):
        for at in sorted(range(len(rivals)), reverse=turn % 2 == 1):
            taken[at].append(measure(rivals[at], turn))
    return [median(it) for it in taken]


def copies(both: list[Bench], size: int) -> list[Home]:
    return [it.copy(stores.of_size(it, size)) for it in both]


def searches(both: list[Bench], questions: list[str]) -> Figures:
    def as_process(home: Home, turn: int) -> float:
        return milliseconds(partial(home.run, "search", questions[turn]))

    def over_mcp(server: Mcp, turn: int) -> float:
        return milliseconds(partial(server.search, questions[turn]))

    homes = copies(both, SIZE)
    figures = {"`waybook search` as a whole process, ms": in_turns(homes, 41, as_process)}
    with homes[0].mcp() as released, homes[1].mcp() as ours:
        return figures | {"A search over MCP, ms": in_turns([released, ours], 600, over_mcp)}


def pss_mib(servers: list[Mcp]) -> float:
    rollups = (Path(f"/proc/{it.process.pid}/smaps_rollup").read_text() for it in servers)
    return sum(int(re.findall(r"^Pss:\s*(\d+)", it, re.MULTILINE)[0]) for it in rollups) / 1024


def idling(both: list[Bench], questions: list[str]) -> Figures:
    def measure(home: Home) -> tuple[float, float, float]:
        with ExitStack() as stack:
            servers = [stack.enter_context(home.mcp()) for _ in range(AGENTS)]
            time.sleep(IDLE_SECONDS)
            unused = pss_mib(servers)
            for server in servers:
                server.search(questions[0])
            time.sleep(IDLE_SECONDS)
            used = pss_mib(servers)
            woken = (milliseconds(partial(it.search, questions[1])) for it in servers)
            return unused, used, median(woken)

    names = (
        f"Twenty `mcp` processes {IDLE_SECONDS} s after their start, MiB",
        f"The same {IDLE_SECONDS} s after a search, MiB",
        "Their next search, ms",
    )
    columns = [measure(home) for home in copies(both, SIZE)]
    return {name: [it[row] for it in columns] for row, name in enumerate(names)}


def starts_at(size: int, both: list[Bench], questions: list[str]) -> Figures:
    homes = copies(both, size)
    peaks: dict[Path, float] = {}

    def start(home: Home, turn: int) -> float:
        with home.mcp() as server:
            server.search(questions[turn])
            age, peaks[home.folder] = server.age_ms(), server.peak_mib()
            return age

    # The very first has no saved index to start from.
    firsts = [start(home, -1) for home in homes]
    return {
        f"Start to first answer at {size:,}, ms": in_turns(homes, 7, start),
        f"Peak memory then at {size:,}, MiB": [peaks[it.folder] for it in homes],
        f"The very first start at {size:,}, ms": firsts,
    }


def starts(both: list[Bench], questions: list[str]) -> Figures:
    return starts_at(SIZE, both, questions) | starts_at(both[0].largest, both, questions)


def imports(both: list[Bench], _: list[str]) -> Figures:
    memories = list(stores.memories(data.short_texts(both[0].data, SIZE), 0))

    def load(bench: Bench, _: int) -> float:
        return milliseconds(partial(bench.empty().load, memories)) / 1000

    return {"An import, until all is found by meaning, s": in_turns(both, 3, load)}


def crowds(both: list[Bench], _: list[str]) -> Figures:
    def serve(bench: Bench, _: int) -> float:
        replica = str(stores.of_size(bench, SIZE).folder)
        command = ["npm", "run", "--silent", "bench:http", "10", replica]
        environment = {**os.environ, "WAYBOOK_PROGRAMS": str(bench.programs)}
        figures = subprocess.check_output(command, cwd=ROOT / "tests/e2e", env=environment)
        return float(json.loads(figures)["all"]["p50"])

    return {"A call by one of 32 HTTP clients, ms": in_turns(both, 3, serve)}


def run(bench: Bench) -> None:
    both, questions = [bench.released(), bench], data.fresh_questions(bench.data)
    parts = (searches, idling, starts, imports, crowds)
    figures = (it for part in parts for it in part(both, questions).items())
    rows = ((name, released, ours, f"{released / ours:.2f}") for name, (released, ours) in figures)
    table("Beside the first release", ["", "First release", "Now", "Ratio"], rows)
