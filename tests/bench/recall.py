"""How much is found, and what each signal adds."""

import math
from collections.abc import Callable
from statistics import mean

import data
from data import Corpus
from harness import Bench, Home, Mcp, percentile, table, times
from signals import without_each

UNRELATED = (
    "who won the battle of Trafalgar?",
    "what is the boiling point of mercury?",
    "how do volcanoes form?",
    "name a painting by Vermeer",
    "rules of cricket",
    "how far away is Andromeda?",
    "what do pandas eat?",
    "capital of Mongolia",
    "how does a violin make sound?",
    "when did the Bronze Age end?",
)

Metric = Callable[[list[str], set[str]], float]


def recall(found: list[str], answers: set[str]) -> float:
    return 100 * len(answers.intersection(found[:10])) / len(answers)


def ndcg(found: list[str], answers: set[str]) -> float:
    gain = sum(1 / math.log2(place + 2) for place, it in enumerate(found[:10]) if it in answers)
    return 100 * gain / sum(1 / math.log2(place + 2) for place in range(min(10, len(answers))))


def sets(bench: Bench) -> dict[str, tuple[list[Corpus], Metric]]:
    return {
        "LoCoMo, recall@10": (data.locomo(bench.data), recall),
        "SciFact, nDCG@10": ([data.scifact(bench.data)], ndcg),
        "Everyday, nDCG@10": ([data.everyday()], ndcg),
    }


def store_of(bench: Bench, corpus: Corpus) -> Home:
    return bench.filled(corpus.name, lambda home: home.load(corpus.memories))


def rankings(ours: Mcp, without_model: Mcp, question: str) -> dict[str, list[str]]:
    return {
        "Default search": ours.search(question),
        "Vectors alone": ours.search(question, mode="semantic"),
        "Keywords alone": without_model.search(question),
        **without_each(ours, question, ("keywords", "context", "subject", "date")),
    }


def run(bench: Bench) -> None:
    columns = []
    for corpora, metric in sets(bench).values():
        scores: dict[str, list[float]] = {}
        for corpus in corpora:
            home = store_of(bench, corpus)
            with home.mcp() as ours, home.mcp(has_model=False) as without_model:
                for question, answers in corpus.questions:
                    for name, found in rankings(ours, without_model, question).items():
                        scores.setdefault(name, []).append(metric(found, answers))
        columns.append({name: mean(values) for name, values in scores.items()})
    table(
        "Recall", ["", *sets(bench)], ([name, *(it[name] for it in columns)] for name in columns[0])
    )

    everyday = data.everyday()
    with store_of(bench, everyday).mcp() as ours:
        asked = {"unrelated": UNRELATED, "answerable": tuple(it for it, _ in everyday.questions)}
        for kind, questions in asked.items():
            weak = sum("Nothing fits" in ours.call("memory_search", query=it) for it in questions)
            print(f"Told that nothing fits: {weak} of {len(questions)} {kind} questions")


def run_reranked(bench: Bench) -> None:
    rows = []
    for name, (corpora, metric) in sets(bench).items():
        if not name.startswith("SciFact"):
            results = [
                it for corpus in corpora for it in reranked(store_of(bench, corpus), corpus, metric)
            ]
            scores, taken = zip(*results, strict=True)
            rows.append((name, mean(scores), percentile(taken, 50)))
    table("With rerank", ["", "Score", "p50, ms"], rows)


def reranked(home: Home, corpus: Corpus, metric: Metric) -> list[tuple[float, float]]:
    home.run("search", "A command waits for the download", "--rerank")
    with home.mcp() as ours:
        scores: list[float] = []
        taken = times(
            lambda it: scores.append(metric(ours.search(it[0], rerank=True), it[1])),
            corpus.questions,
        )
        return list(zip(scores, taken, strict=True))
