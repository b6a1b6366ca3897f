"""What consolidation costs, whom it holds up, and whether archived decisions are still found."""

import json
import os
import time
from statistics import mean

import data
import stores
from harness import Bench, Home, Json, milliseconds, percentile, table, times

YEAR = 365 * 86400


def yearly(bench: Bench, size: int) -> tuple[str, float, int, int, int]:
    home = bench.copy(stores.of_size(bench, size))
    started = time.perf_counter()
    process = home.start("consolidate", "run", "yearly", "--json")
    assert process.stdout
    totals = json.load(process.stdout)["totals"]
    peak_kib = os.wait4(process.pid, 0)[2].ru_maxrss
    seconds = time.perf_counter() - started
    return f"{size:,}", seconds, peak_kib // 1024, totals["associations"], totals["clusters"]


def stores_during(home: Home, *command: str, has_model: bool) -> list[float]:
    with home.mcp(has_model) as server:
        server.search("warm")
        run, taken = home.start("consolidate", *command, has_model=has_model), list[float]()
        while run.poll() is None:
            taken += times(
                lambda it: server.call("memory_store", content=it), [f"Note at {time.time()}"]
            )
            time.sleep(0.01)
        return taken


def generated_year(bench: Bench) -> list[Json]:
    """The everyday facts as decisions in three projects, among 3,000 notes, over a past year."""
    start, facts = time.time() - 1.5 * YEAR, data.everyday().memories
    notes = data.short_texts(bench.data, 3000)
    decisions = [
        {
            **fact,
            "memory_type": "decision",
            "metadata": {"project": ("harbor", "lighthouse", "home")[number % 3]},
            "created_at": start + YEAR * number / len(facts),
        }
        for number, fact in enumerate(facts)
    ]
    return decisions + [
        data.memory(text, start + YEAR * n / len(notes)) for n, text in enumerate(notes)
    ]


def found_through_summaries(bench: Bench) -> list[tuple[str, float]]:
    home = bench.copy(bench.filled("year", lambda home: home.load(generated_year(bench))))
    everyday = data.everyday()
    with home.mcp() as server:
        before = [
            bool(answers.intersection(server.search(it, limit=5)))
            for it, answers in everyday.questions
        ]
        home.run("consolidate", "retain")
        lines = map(json.loads, home.run("export").splitlines())
        summary = {source: it["content_hash"] for it in lines for source in it.get("sources", [])}

        def share(questions: list[tuple[str, str]]) -> float:
            archived = [(text, key) for text, key in questions if key in summary]
            return 100 * mean(
                summary[key] in server.search(text, limit=5) for text, key in archived
            )

        return [
            (
                "Its summary, by the decision's text",
                share([(it["content"], it["content_hash"]) for it in everyday.memories]),
            ),
            (
                "Its summary, by a paraphrased question",
                share([(it, min(keys)) for it, keys in everyday.questions]),
            ),
            ("The decision itself by that question, before retention", 100 * mean(before)),
        ]


def run(bench: Bench) -> None:
    table("In the top five, %", ["", ""], found_through_summaries(bench))

    decisions = bench.empty()
    texts = data.short_texts(bench.data, 10_000)
    dated = (data.memory(text, data.START - YEAR * n / len(texts)) for n, text in enumerate(texts))
    decisions.load(({**it, "memory_type": "decision"} for it in dated), has_model=False)
    rows = []
    for name, taken in {
        "Yearly": stores_during(
            bench.copy(stores.of_size(bench, 10_000)), "run", "yearly", has_model=True
        ),
        "Retention of 10,000 decisions, no model": stores_during(
            decisions, "retain", has_model=False
        ),
    }.items():
        rows.append((name, percentile(taken, 50), percentile(taken, 99), max(taken)))
    table("A store during a run over 10,000 memories, ms", ["", "p50", "p99", "Longest"], rows)

    sizes = [size for size in (10_000, 100_000) if size <= bench.largest]
    table(
        "A yearly run",
        ["Memories", "Seconds", "Peak MiB", "Associations", "Clusters"],
        (yearly(bench, it) for it in sizes),
    )

    def planning_seconds(size: int) -> float:
        home = stores.of_size(bench, size)
        return milliseconds(lambda: home.run("consolidate", "run", "yearly", "--dry-run")) / 1000

    methods = {30_000: "exact scan", 40_000: "HNSW"}
    table(
        "Planning a yearly run",
        ["Memories", "Neighbours by", "Seconds"],
        ((f"{size:,}", by, planning_seconds(size)) for size, by in methods.items()),
    )
