"""How soon the web page shows each view of a large book."""

import json
import subprocess
import time

import stores
from harness import ROOT, Bench, Json, table

SIZE = 100_000


def filed(number: int) -> Json:
    """A year, in 20 projects, with 1,000 tags. A tenth is of 500 files, and a twentieth deleted."""
    created_at = time.time() - (SIZE - number) * 300
    file = {"source_file": f"/notes/{number // 200}.md"} if number % 10 == 1 else {}
    return {
        "created_at": created_at,
        "tags": [f"topic-{number % 1000}", f"topic-{number % 7}"],
        "memory_type": ("note", "decision", "learning")[number % 3],
        "metadata": {"project": f"example.com/team/project-{number % 20}", **file},
        "trashed_at": created_at + 60 if number % 20 == 2 else None,
    }


def run(bench: Bench) -> None:
    with bench.copy(stores.of_size(bench, SIZE, filed)).serving() as address:
        command = ["node", "--import", "tsx", "../bench/page.mts", address]
        rows = json.loads(subprocess.check_output(command, cwd=ROOT / "tests/e2e"))
    table("The page", ["Median ms", "From another view", "On a reload"], rows)
