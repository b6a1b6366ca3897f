"""What importing real chats costs, and whether a commit's subject finds the chat that led to it."""

import json
import math
import os
import re
import subprocess
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import mean

import agent_work
from harness import PROGRAMS, Bench, Home, Json, peak_mib, percentile, table, times

CHATS, CODE = "394f81fa", "f446dcfc"
ID = re.compile(r"[0-9a-f]{8}(?=(-[0-9a-f]{4}){3}-[0-9a-f]{12})")
COPIES = 10

# A commit's subject, and the ids of its chats.
Question = tuple[str, set[str]]


def git(bench: Bench, *arguments: str, check: bool = True) -> str:
    command = ["git", "-C", str(bench.data / "entire"), *arguments]
    return subprocess.run(command, check=check, capture_output=True).stdout.decode(errors="replace")


def unpack(bench: Bench, folder: Path) -> dict[str, set[str]]:
    """Saves each chat's longest copy, and returns the chats of each checkpoint."""
    longest: dict[str, int] = defaultdict(int)
    folder.mkdir()
    checkpoints = defaultdict(set)
    for path in git(bench, "ls-tree", "-r", "--name-only", CHATS).splitlines():
        if path.endswith("full.jsonl"):
            # A clone may have been made without its largest files.
            text = git(bench, "show", f"{CHATS}:{path}", check=False)
            if ids := re.findall(r'"sessionId": ?"([\w-]+)"', text):
                checkpoints["".join(path.split("/")[:2])].add(ids[-1])
                if len(text) > longest[ids[-1]]:
                    longest[ids[-1]] = len(text)
                    (folder / f"{ids[-1]}.jsonl").write_text(text)
    return checkpoints


def exchanges_in(home: Home) -> list[Json]:
    rows = map(json.loads, home.run("export").rstrip().split("\n"))
    return [row for row in rows if row["kind"] == "exchange"]


def questions(bench: Bench, checkpoints: dict[str, set[str]], talk: str) -> list[Question]:
    layout = "--format=%s%x00%(trailers:key=Entire-Checkpoint,valueonly,separator=%x2C)"
    chats: dict[str, set[str]] = defaultdict(set)
    for line in git(bench, "log", "--no-merges", layout, CODE).splitlines():
        subject, names = line.split("\0")
        chats[subject].update(*(checkpoints.get(it, set()) for it in names.split(",")))
    return [(it, ids) for it, ids in chats.items() if ids and it.lower() not in talk]


def plain_bm25(exchanges: list[Json]) -> Callable[[str], list[set[str]]]:
    def words(text: str) -> list[str]:
        return re.findall(r"\w+", text.lower())

    messages = [(it, words(text)) for it in exchanges for text in [it["request"], *it["answers"]]]
    usual = mean(len(it) for _, it in messages)
    postings = defaultdict(list)
    for at, (_, terms) in enumerate(messages):
        for term, count in Counter(terms).items():
            postings[term].append((at, count * 2.2 / (count + 0.3 + 0.9 * len(terms) / usual)))

    def search(query: str) -> list[set[str]]:
        scores: dict[int, float] = defaultdict(float)
        for holders in (postings[it] for it in set(words(query))):
            rarity = math.log(1 + (len(messages) - len(holders) + 0.5) / (len(holders) + 0.5))
            for at, weight in holders:
                scores[at] += rarity * weight
        ranked = sorted(scores, key=lambda at: -scores[at])
        chats = (frozenset(it["id"] for it in messages[at][0]["chats"]) for at in ranked)
        return [set(it) for it in dict.fromkeys(chats)]

    return search


def recall(asked: list[Question], search: Callable[[str], list[set[str]]]) -> list[float]:
    found = [[bool(right & hit) for hit in search(subject)] for subject, right in asked]
    return [100 * mean(any(it[:limit]) for it in found) for limit in (1, 5)]


def cost(home: Home, folder: Path, has_model: bool) -> list[float]:
    """Seconds, CPU seconds, peak MiB, and the replica's MB."""
    started = time.perf_counter()
    process = home.start("chats", "import", str(folder), has_model=has_model)
    # The peak that the system reports at the end would be this script's own, if that is higher.
    peak = 0.0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        peak = max(peak, peak_mib(process.pid))
        time.sleep(0.005)
    _, status, usage = ended
    if status:
        raise RuntimeError(f"the import of {folder} failed")
    size = (home.folder / "replica.db").stat().st_size / 1e6
    cpu = usage.ru_utime + usage.ru_stime
    return [time.perf_counter() - started, cpu, peak, size]


def multiplied(folder: Path) -> Path:
    """Other ids make other chats."""
    larger = folder.with_name("larger")
    larger.mkdir()
    for file in folder.iterdir():
        for copy in range(COPIES):
            text = ID.sub(f"\\g<0>{copy}", file.read_text())
            (larger / f"{copy}-{file.name}").write_text(text)
    return larger


def among_memories(bench: Bench, folder: Path) -> list[list[object]]:
    """The chats are dealt out to the projects of the agent's work."""
    work = json.loads((bench.data / "agentwork/set.json").read_text())
    alone = agent_work.ours(bench, work, "now", PROGRAMS)
    mixed, dealt = bench.copy(alone), bench.empty().folder
    projects = sorted({it["project"] for it in work["memories"]} - {None})
    for at, file in enumerate(sorted(folder.iterdir())):
        checkout = agent_work.checkout(bench, projects[at % len(projects)])
        text = re.sub(r'"cwd":"[^"]*"', f'"cwd":"{checkout}"', file.read_text())
        (dealt / file.name).write_text(text)
    mixed.run("chats", "import", str(dealt))
    both = [agent_work.figures(agent_work.ask(bench, work, it.mcp_in)) for it in (alone, mixed)]
    return [[name, *(it[name] for it in both)] for name in both[0]]


def run(bench: Bench) -> None:
    folder, home = bench.scratch / "chats", bench.empty()
    checkpoints = unpack(bench, folder)
    larger = multiplied(folder)
    os.sync()
    rows = [
        ["By keywords", *cost(bench.empty(), folder, has_model=False)],
        ["By meaning", *cost(home, folder, has_model=True)],
        ["Again", *cost(home, folder, has_model=True)],
        ["Ten times, by keywords", *cost(bench.empty(), larger, has_model=False)],
        ["Ten times, by meaning", *cost(bench.empty(), larger, has_model=True)],
    ]
    exchanges = exchanges_in(home)
    talk = "\n".join(text for it in exchanges for text in [it["request"], *it["answers"]])
    history = sum(it.stat().st_size for it in folder.iterdir()) / 1e6
    title = f"{history:.0f} MB of history, {len(talk.encode()) / 1e6:.1f} MB of talk"
    table(title, ["", "Seconds", "CPU seconds", "Peak MiB", "Replica, MB"], rows)

    asked = questions(bench, checkpoints, talk.lower())
    holders = {it["content_hash"]: {seat["id"] for seat in it["chats"]} for it in exchanges}
    with home.mcp() as server:

        def search(subject: str, **source: str) -> list[set[str]]:
            return [holders[it] for it in server.search(subject, 5, **source)]

        rows = [
            ["Plain BM25 over messages", *recall(asked, plain_bm25(exchanges))],
            ["Chats alone", *recall(asked, lambda it: search(it, source="chats"))],
            ["A default search", *recall(asked, search)],
        ]
        median = percentile(times(search, [f"{subject}?" for subject, _ in asked]), 50)
    table(f"{len(asked)} subjects of commits, {median:.1f} ms each", ["", "First", "In five"], rows)
    table("Agent work", ["", "Alone", "With the chats"], among_memories(bench, folder))
