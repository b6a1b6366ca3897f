"""What an agent finds among a year of its own memories, asking from inside a checkout."""

import json
import shutil
import subprocess
import urllib.request
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from data import key
from harness import PROGRAMS, RELEASED, Bench, Home, Json, Mcp, hashes, table
from signals import without_each

CHUNKS_OF_DOCS = 2000
SIGNALS = ("keywords", "project", "change", "kind", "context", "subject", "date")

# Starts a server on one store, in a folder.
Start = Callable[[Path], Mcp]


@dataclass
class Answer:
    question: Json
    reply: str
    # The memories of the default reply, and of one with a limit of 5, by their index.
    found: list[int]
    five: list[int]
    # Whether the first is of another project than the question.
    is_foreign: bool

    def has(self, places: list[int], field: str = "answers") -> bool:
        return not set(places).isdisjoint(self.question.get(field, []))


def checkout(bench: Bench, project: str | None) -> Path:
    folder = bench.stores / "checkouts" / (project or "plain")
    if not folder.exists():
        folder.mkdir(parents=True)
        if project:
            subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
            remote = ["git", "remote", "add", "origin", f"https://{project}.git"]
            subprocess.run(remote, cwd=folder, check=True)
    return folder


def servers(bench: Bench, work: Json, start: Start, stack: ExitStack) -> dict[str | None, Mcp]:
    projects = {it["project"] for it in work["memories"] + work["questions"]}
    return {it: stack.enter_context(start(checkout(bench, it))) for it in projects}


def fill(bench: Bench, work: Json, start: Start) -> None:
    with ExitStack() as stack:
        running = servers(bench, work, start, stack)
        for it in work["memories"]:
            server, metadata = running[it["project"]], {"tags": it["tags"], "type": it["type"]}
            older = it.get("supersedes")
            more = {} if older is None else {"supersedes": key(work["memories"][older]["content"])}
            server.call("memory_store", content=it["content"], metadata=metadata, **more)
            dated = {"created_at": it["created_at"]}
            server.call("memory_update", content_hash=key(it["content"]), updates=dated)


def ask(bench: Bench, work: Json, start: Start) -> list[Answer]:
    memories = work["memories"]
    places = defaultdict(lambda: -1, {key(it["content"]): at for at, it in enumerate(memories)})
    answers = []
    with ExitStack() as stack:
        running = servers(bench, work, start, stack)
        for question in work["questions"]:
            server, query = running[question["project"]], question["query"]
            reply = server.call("memory_search", query=query)
            found = [places[it] for it in hashes(reply)]
            five = [places[it] for it in server.search(query, limit=5)]
            owners = [memories[it]["project"] for it in found[:1] if it >= 0]
            is_foreign = any(it not in (None, question["project"]) for it in owners)
            answers.append(Answer(question, reply, found, five, is_foreign))
    return answers


def share(answers: list[Answer], holds: Callable[[Answer], bool]) -> float:
    return 100 * mean(map(holds, answers))


def is_right_first(answer: Answer) -> bool:
    return answer.has(answer.found[:1])


def figures(answers: list[Answer]) -> dict[str, float]:
    known = [it for it in answers if it.question["answers"]]
    unknown = [it for it in answers if not it.question["answers"]]
    changed = [it for it in known if it.question.get("stale")]
    return {
        "Right first": share(known, is_right_first),
        "Right in five": share(known, lambda it: it.has(it.five)),
        "Right in the default reply": share(known, lambda it: it.has(it.found)),
        "Another project's memory first, wrongly": share(
            known, lambda it: it.is_foreign and not is_right_first(it)
        ),
        "An outdated fact without its change": share(
            changed, lambda it: it.has(it.found, "stale") and not it.has(it.found)
        ),
        "An outdated fact first": share(changed, lambda it: it.has(it.found[:1], "stale")),
        "Characters in a reply": mean(len(it.reply) for it in known),
        "The same when nothing fits": mean(len(it.reply) for it in unknown),
    }


def ours(bench: Bench, work: Json, name: str, programs: Path) -> Home:
    def fill_home(home: Home) -> None:
        fill(bench, work, Home(home.folder, programs).mcp_in)

    return Home(bench.filled(f"agent-work-{name}", fill_home).folder, programs)


def peer(bench: Bench, work: Json) -> Start:
    """It knows neither projects nor `supersedes`, so what was replaced is left out."""

    def fill_peer(home: Home) -> None:
        home.folder.mkdir(parents=True)
        replaced = {it.get("supersedes") for it in work["memories"]}
        with bench.peer(home.folder / "peer.db") as server:
            for it in (it for at, it in enumerate(work["memories"]) if at not in replaced):
                metadata = {"tags": it["tags"], "type": it["type"]}
                server.call("memory_store", content=it["content"], metadata=metadata)

    database = bench.filled("agent-work-peer", fill_peer).folder / "peer.db"
    return lambda _: bench.peer(database)


def with_docs(bench: Bench, work: Json, plain: Home) -> Home:
    """Deals the pages in `docs/` out among the projects, until there are enough chunks."""

    def ingest(home: Home) -> None:
        shutil.copytree(plain.folder, home.folder)
        projects = sorted({it["project"] for it in work["memories"]} - {None})
        chunks = 0
        for number, page in enumerate(sorted((bench.data / "docs").rglob("*.md"))):
            project = projects[number % len(projects)]
            report = home.run("ingest", str(page), "--project", project, "--json")
            chunks += json.loads(report)["chunks"]["stored"]
            if chunks >= CHUNKS_OF_DOCS:
                return
        raise RuntimeError(f"the pages in {bench.data / 'docs'} give only {chunks} chunks")

    return Home(bench.filled("agent-work-docs", ingest).folder, plain.programs)


def worth_of_signals(bench: Bench, work: Json, home: Home) -> dict[str, list[float]]:
    """How often the answer is first, and in the first five, with each left out."""
    marks = defaultdict(list)
    with ExitStack() as stack:
        running = servers(bench, work, home.mcp_in, stack)
        for question in (it for it in work["questions"] if it["answers"]):
            server, query = running[question["project"]], question["query"]
            right = {key(work["memories"][it]["content"]) for it in question["answers"]}
            rankings = {"All": server.search(query), **without_each(server, query, SIGNALS)}
            for name, found in rankings.items():
                marks[name].append([not right.isdisjoint(found[:count]) for count in (1, 5)])
    return {name: [100 * mean(it) for it in zip(*of, strict=True)] for name, of in marks.items()}


def reviewed(work: Json, home: Home) -> list[int]:
    """The pairs that the review calls outdated, the labelled changes among them, and all those."""
    with home.serving("--anonymous") as address:
        doubts = json.load(urllib.request.urlopen(f"{address}api/review"))["doubts"]
    outdated = (it["memories"] for it in doubts if it["kind"] == "outdated")
    pairs = [{it["content_hash"] for it in pair} for pair in outdated]
    keys = [key(it["content"]) for it in work["memories"]]
    is_held = [
        any({keys[old], keys[new]} in pairs for old in it["stale"] for new in it["answers"])
        for it in work["questions"]
        if it.get("stale")
    ]
    return [len(pairs), sum(is_held), len(is_held)]


def run(bench: Bench) -> None:
    work = json.loads((bench.data / "agentwork/set.json").read_text())
    now = ours(bench, work, "now", PROGRAMS)
    among_docs = with_docs(bench, work, now)
    systems = {
        "mcp-memory-service": peer(bench, work),
        "First release": ours(bench, work, "released", RELEASED).mcp_in,
        "Now": now.mcp_in,
        "Now, among docs": among_docs.mcp_in,
    }
    answers = [ask(bench, work, start) for start in systems.values()]
    columns = [figures(it) for it in answers]
    table("Agent work", ["", *systems], ([it, *(c[it] for c in columns)] for it in columns[0]))

    rows = []
    for kind in sorted({it["kind"] for it in work["questions"] if it["answers"]}):
        of_kind = [[it for it in column if it.question["kind"] == kind] for column in answers]
        rows.append([kind, len(of_kind[0]), *(share(it, is_right_first) for it in of_kind)])
    table("Right first, by kind of question", ["", "Questions", *systems], rows)

    plain, documented = (worth_of_signals(bench, work, it) for it in (now, among_docs))
    heads = ["", "First", "In five", "First, among docs", "In five, among docs"]
    table("Signals", heads, ([it, *plain[it], *documented[it]] for it in plain))

    table("The review", ["Pairs", "Changes among them", "Of"], [reviewed(work, now)])
