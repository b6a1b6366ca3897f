"""Times edits of a memory with a past, and everyday calls, beside another build.

Usage: versions.py FOLDER_OF_PROGRAMS…    Each is measured in turn, call by call.
"""

import http.client
import json
import random
import re
import statistics
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from harness import Home, Mcp, milliseconds, table

MEMORIES = 10_000
SEARCHES = 200
WORDS = Path(__file__).with_name("everyday.tsv").read_text().split()


def sentence(seed: object) -> str:
    return " ".join(random.Random(str(seed)).choices(WORDS, k=14))


def store(server: Mcp, text: str, **arguments: object) -> str:
    return str(
        re.findall(r"hash: (\w+)", server.call("memory_store", content=text, **arguments))[0]
    )


def medians(servers: list[Mcp], count: int, work: Callable[[Mcp, int], object]) -> list[float]:
    taken: list[list[float]] = [[] for _ in servers]
    for number in range(count):
        # Neither is always first, since the second finds the caches warm.
        for index in sorted(range(len(servers)), reverse=number % 2 == 1):
            taken[index].append(milliseconds(partial(work, servers[index], number)))
    return [statistics.median(it) for it in taken]


def rewrites(servers: list[Mcp], links: int) -> list[float]:
    keys = {server: store(server, sentence(("hub", links))) for server in servers}
    for server in servers:
        for number in range(links):
            other = store(server, sentence(("spoke", number)))
            server.call("memory_graph", action="link", hash1=keys[server], hash2=other)

    def rewrite(server: Mcp, number: int) -> None:
        keys[server] = store(server, sentence((links, number)), supersedes=keys[server])

    return medians(servers, 30, rewrite)


def edits(servers: list[Mcp], keys: int, count: int) -> list[float]:
    """The last ten of so many edits of one memory."""
    key = [store(server, sentence(("edited", keys))) for server in servers][0]

    def edit(server: Mcp, _: int) -> None:
        metadata = {f"key{number}": random.randbytes(20).hex() for number in range(keys)}
        server.call("memory_update", content_hash=key, updates={"metadata": metadata})

    medians(servers, count - 10, edit)
    return medians(servers, 10, edit)


def searches_a_second(address: str, clients: int) -> float:
    def search(count: int) -> None:
        connection = http.client.HTTPConnection(address)
        for _ in range(count):
            body = json.dumps({"query": sentence(random.random())}).encode()
            connection.request("POST", "/api/search", body)
            assert b"by keyword only" not in connection.getresponse().read()

    with ThreadPoolExecutor(clients) as pool:
        taken = milliseconds(lambda: list(pool.map(search, [SEARCHES // clients] * clients)))
    return 1000 * SEARCHES / taken


def throughputs(homes: list[Home]) -> dict[str, list[float]]:
    """Over REST, with every build and number of clients in each turn."""
    with ExitStack() as stack:
        addresses = [stack.enter_context(it.serving("--anonymous")).split("/")[2] for it in homes]
        cases = [(address, clients) for address in addresses for clients in (1, 4)]
        turns = [{case: searches_a_second(*case) for case in cases} for _ in range(11)]
    return {
        f"Searches a second, by {clients}": [
            statistics.median(turn[address, clients] for turn in turns) for address in addresses
        ]
        for clients in (1, 4)
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        homes = [
            Home(Path(scratch) / str(number), Path(folder).resolve())
            for number, folder in enumerate(sys.argv[1:])
        ]
        for home in homes:
            home.load({"content": sentence(it), "created_at": it * 3600} for it in range(MEMORIES))
        rows = throughputs(homes)
        servers = [stack.enter_context(home.mcp()) for home in homes]
        rows |= {
            "Search, ms": medians(servers, 600, lambda it, n: it.search(sentence(("query", n)))),
            "Store, ms": medians(servers, 600, lambda it, n: store(it, sentence(("new", n)))),
            "Rewrite with no link, ms": rewrites(servers, 0),
            "Rewrite with 100 links, ms": rewrites(servers, 100),
            "The 1,000th edit of one key, ms": edits(servers, 1, 1000),
            "The 120th edit of 400 keys, ms": edits(servers, 400, 120),
            "Peak memory after that, MiB": [server.peak_mib() for server in servers],
        }
    shown = [[name, *(f"{it:.2f}" for it in values)] for name, values in rows.items()]
    table(f"At {MEMORIES:,} memories", ["", *sys.argv[1:]], shown)


if __name__ == "__main__":
    main()
