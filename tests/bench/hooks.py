"""What the hooks tell an agent unasked, and how long it waits for that."""

import json
import re
import subprocess
from pathlib import Path
from statistics import mean

import agent_work
import data
from data import START, key
from harness import PROGRAMS, Bench, Home, Json, milliseconds, percentile, table
from recall import UNRELATED

STORE_SIZE = 10_000
SHOWN_KEY = re.compile(r'" \(([0-9a-f]{12})\)')


def told(home: Home, event: str, folder: Path, prompt: str = "") -> list[str]:
    """The starts of the keys that a hook shows."""
    done = subprocess.run(
        [home.programs / "waybook", "hook", event],
        input=json.dumps({"prompt": prompt, "cwd": str(folder)}),
        env=home.environment(has_model=True),
        capture_output=True,
        check=True,
        text=True,
    )
    return SHOWN_KEY.findall(done.stdout)


def on_agent_work(bench: Bench) -> list[float]:
    work = json.loads((bench.data / "agentwork/set.json").read_text())
    home = agent_work.ours(bench, work, "now", PROGRAMS)

    def keys(question: Json, field: str) -> set[str]:
        return {key(work["memories"][it]["content"])[:12] for it in question.get(field, [])}

    folders = {
        it: agent_work.checkout(bench, it) for it in {q["project"] for q in work["questions"]}
    }
    briefed = {it for folder in folders.values() for it in told(home, "start", folder)}
    outdated = {it for question in work["questions"] for it in keys(question, "stale")}
    print(f"Outdated facts in the briefs: {len(briefed & outdated)} of {len(briefed)}")
    return rates(
        [
            (keys(it, "answers"), told(home, "prompt", folders[it["project"]], it["query"]))
            for it in work["questions"]
        ]
    )


def on_everyday(bench: Bench) -> list[float]:
    corpus, home = data.everyday(), bench.empty()
    home.load(corpus.memories)
    questions = [*corpus.questions, *((it, set()) for it in UNRELATED)]
    return rates(
        [
            ({it[:12] for it in right}, told(home, "prompt", home.folder, question))
            for question, right in questions
        ]
    )


def rates(outcomes: list[tuple[set[str], list[str]]]) -> list[float]:
    return [
        100 * mean(not right.isdisjoint(shown) for right, shown in outcomes if right),
        100 * mean(not shown for right, shown in outcomes if not right),
    ]


def run(bench: Bench) -> None:
    rows = [["Agent work", *on_agent_work(bench)], ["Everyday", *on_everyday(bench)]]
    table("The prompt hook", ["", "The right memory", "Silent where there is none"], rows)

    home, texts = bench.empty(), data.short_texts(bench.data, STORE_SIZE)
    home.load(data.memory(text, START + 3600 * at) for at, text in enumerate(texts))

    def each(question: str) -> list[float]:
        return [
            milliseconds(lambda: home.run("search", question)),
            milliseconds(lambda: told(home, "prompt", home.folder, question)),
            milliseconds(lambda: told(home, "start", home.folder)),
        ]

    taken = zip(*map(each, data.fresh_questions(bench.data)[:40]), strict=True)
    table(
        "Median, ms",
        ["search", "hook prompt", "hook start"],
        [[percentile(it, 50) for it in taken]],
    )
