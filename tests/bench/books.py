"""What a search over several books costs, and finds, beside one book with the same memories."""

import json
from collections import defaultdict
from statistics import median

import agent_work
import data
import stores
from harness import PROGRAMS, Bench, Home, Json, Mcp, table, times

SHARED = ("team", "guild")
CALLS = 300


def with_shared_books(bench: Bench) -> tuple[Home, list[Home]]:
    """The home, and each of its books as a home by itself."""
    home = bench.empty()
    for name in SHARED:
        home.run("books", "create", name, "--shared")
    return home, [home, *(Home(home.folder / "books" / name) for name in SHARED)]


def speed(bench: Bench) -> list[object]:
    texts, (three, books) = data.short_texts(bench.data, stores.BLOCK), with_shared_books(bench)
    one = bench.empty()
    for block, book in enumerate(books):
        book.load(stores.memories(texts, block))
        one.load(stores.memories(texts, block))
    taken: dict[Mcp, list[float]] = defaultdict(list)
    with one.mcp() as alone, three.mcp() as together:
        for question in data.fresh_questions(bench.data)[:CALLS]:
            for server in (alone, together):
                taken[server] += times(server.search, [question])
        return ["A search among 30,000, ms", median(taken[alone]), median(taken[together])]


def ranking(bench: Bench) -> list[list[object]]:
    """A tenth of the memories go to one shared book, and a fiftieth to another."""
    work = json.loads((bench.data / "agentwork/set.json").read_text())
    one = agent_work.ours(bench, work, "now", PROGRAMS)
    three, books = with_shared_books(bench)
    rows: list[Json] = list(map(json.loads, one.run("export").splitlines()))[1:]
    versions = {key for it in rows for key in it["superseded_by"]}
    dealt = defaultdict(list)
    for at, row in enumerate(rows):
        is_alone = not row["superseded_by"] and row["content_hash"] not in versions
        dealt[is_alone * ((at % 10 == 0) + 2 * (at % 50 == 1))].append(row)
    for number, book in enumerate(books):
        book.load(dealt[number])
    both = [agent_work.figures(agent_work.ask(bench, work, it.mcp_in)) for it in (one, three)]
    return [[name, *(it[name] for it in both)] for name in both[0]]


def run(bench: Bench) -> None:
    table("Books", ["", "One book", "Three"], [speed(bench), *ranking(bench)])
