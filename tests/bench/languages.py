"""What each model finds in other languages, and what it costs."""

from pathlib import Path
from statistics import mean

import data
from data import START
from harness import Bench, Home, milliseconds, percentile, table, times
from recall import UNRELATED, ndcg

MODELS = ("default", "multilingual")
STORE_SIZE = 10_000


def rows_by_language() -> dict[str, list[list[str]]]:
    lines = Path(__file__).with_name("languages.tsv").read_text().splitlines()[2:]
    languages: dict[str, list[list[str]]] = {}
    for language, *row in (line.split("\t") for line in lines):
        languages.setdefault(language, []).append(row)
    return languages


def with_model(bench: Bench, model: str) -> Home:
    home = bench.empty()
    home.run("model", "use", model)
    return home


def in_five(home: Home, rows: list[list[str]], column: int, has_model: bool = True) -> float:
    with home.mcp(has_model) as ours:
        return 100 * mean(data.key(row[0]) in ours.search(row[column], 5) for row in rows)


def run(bench: Bench) -> None:
    figures = []
    for language, rows in rows_by_language().items():
        homes = [with_model(bench, model) for model in MODELS]
        for home in homes:
            home.load(data.memory(row[0], START + 3600 * at) for at, row in enumerate(rows))
        found = [in_five(home, rows, column) for home in homes for column in (1, 2)]
        figures.append([language, in_five(homes[0], rows, 1, has_model=False), *found])
    asked = [f"{model}, {way}" for model in MODELS for way in ("own language", "English")]
    table("In the top five", ["", "Keywords alone", *asked], figures)
    header = ["", "Everyday, nDCG@10", "Nothing fits, of 10 unrelated", "of the answerable"]
    header += ["Search, ms", "Command, ms", "Peak, MiB", "Import, s"]
    table("The models", header, ([it, *everyday(bench, it), *cost(bench, it)] for it in MODELS))


def everyday(bench: Bench, model: str) -> list[float]:
    corpus, home = data.everyday(), with_model(bench, model)
    home.load(corpus.memories)
    with home.mcp() as ours:
        score = mean(ndcg(ours.search(question), answers) for question, answers in corpus.questions)
        weak = [
            sum("Nothing fits" in ours.call("memory_search", query=it) for it in questions)
            for questions in (UNRELATED, [it for it, _ in corpus.questions])
        ]
        return [score, *weak]


def cost(bench: Bench, model: str) -> list[float]:
    home, questions = with_model(bench, model), data.fresh_questions(bench.data)[:300]
    texts = data.short_texts(bench.data, STORE_SIZE)
    memories = [data.memory(text, START + 3600 * at) for at, text in enumerate(texts)]
    seconds = milliseconds(lambda: home.load(memories)) / 1000
    commands = times(lambda it: home.run("search", it), questions[:15])
    with home.mcp() as ours:
        searches = times(ours.search, questions)
        return [percentile(searches, 50), percentile(commands, 50), ours.peak_mib(), seconds]
