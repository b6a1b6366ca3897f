"""Measures how a migration's time and peak memory grow from 10,000 to 100,000 memories.

Usage: migration.py PATH_OF_WAYBOOK

It generates an export with a link for every fourth memory, and migrates it into a new file.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SIZES = (10_000, 100_000)
MOMENT = "2025-01-01T00:00:00Z"


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def generate(path: Path, size: int) -> None:
    chance = random.Random(size)
    words = [f"w{chance.getrandbits(24):x}" for _ in range(5000)]

    def key(number: int) -> str:
        return f"{number * 2654435761 % 2**32:08x}"

    with path.open("w", encoding="utf-8") as file:
        for number in range(size):
            memory = {
                "kind": "memory",
                "content_hash": key(number),
                "content": " ".join(chance.choices(words, k=25)),
                "tags": chance.choices(words[:50], k=2),
                "metadata": {"project": f"project-{number % 20}"},
                "created_at": MOMENT,
            }
            print(json.dumps(memory), file=file)
        for number in range(0, size, 4):
            ends = {"from": key(number), "to": key(chance.randrange(size))}
            link = {"kind": "link", **ends, "type": "related", "valid_from": MOMENT}
            print(json.dumps(link), file=file)


def measure(waybook: Path, size: int) -> Cost:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        generate(folder / "source.jsonl", size)
        (folder / "no-model").mkdir()
        variables = {
            "WAYBOOK_HOME": str(folder / "home"),
            "WAYBOOK_CACHE": str(folder / "cache"),
            "WAYBOOK_MODEL": str(folder / "no-model"),
        }
        command = [str(waybook), "migrate", "--from", "source.jsonl", "--to", "target.db", "--json"]
        started = time.monotonic()
        with (folder / "report.json").open("wb") as report:
            process = subprocess.Popen(command, cwd=folder, env=variables, stdout=report)
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - started
        if status or json.loads((folder / "report.json").read_bytes())["memories_migrated"] != size:
            sys.exit("the migration failed")
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * bytes_per_unit / 1e6)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    small, large = costs = [measure(Path(sys.argv[1]).resolve(), size) for size in SIZES]
    print(f"{'memories':>10} {'seconds':>10} {'CPU seconds':>12} {'peak MB':>10}")
    for size, cost in zip(SIZES, costs, strict=True):
        print(
            f"{size:>10,} {cost.seconds:>10.1f} {cost.cpu_seconds:>12.1f} {cost.megabytes:>10.1f}"
        )
    print(
        f"{'ratio':>10} {large.seconds / small.seconds:>10.1f}"
        f" {large.cpu_seconds / small.cpu_seconds:>12.1f}"
        f" {large.megabytes / small.megabytes:>10.2f}"
    )


if __name__ == "__main__":
    main()
