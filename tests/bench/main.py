"""Runs the parts of the benchmark, and prints their figures as Markdown tables."""

import argparse
import tempfile
from pathlib import Path

import agent_work
import books
import chats
import consolidation
import hooks
import languages
import page
import recall
import release
import scale
import speed
import syncing
from harness import Bench

PARTS = {
    "agentwork": agent_work.run,
    "hooks": hooks.run,
    "chats": chats.run,
    "books": books.run,
    "recall": recall.run,
    "rerank": recall.run_reranked,
    "languages": languages.run,
    "release": release.run,
    "speed": speed.run,
    "page": page.run,
    "sync": syncing.run,
    "scale": scale.run,
    "consolidation": consolidation.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with the data sets")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--keep", type=Path, help="keep the filled stores here, for later runs")
    parser.add_argument("--largest", type=int, default=1_000_000, help="the largest store")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        stores = (arguments.keep or Path(scratch)).resolve()
        bench = Bench(arguments.data.resolve(), stores, Path(scratch), arguments.largest)
        for name in arguments.parts or PARTS:
            PARTS[name](bench)


if __name__ == "__main__":
    main()
