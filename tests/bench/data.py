"""The data sets, as memories with questions about them."""

import hashlib
import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from harness import Json

# An arbitrary day, from which memories without a date follow one another.
START = datetime(2025, 1, 6, tzinfo=UTC).timestamp()


@dataclass
class Corpus:
    name: str
    memories: list[Json]
    # Each question, with the keys of the memories that answer it.
    questions: list[tuple[str, set[str]]]


def key(text: str) -> str:
    return hashlib.sha256(text.strip().lower().encode()).hexdigest()


def memory(text: str, created_at: float) -> Json:
    return {"content": text, "content_hash": key(text), "created_at": created_at}


def locomo(data: Path) -> list[Corpus]:
    files = sorted((data / "locomo").glob("*.json"))
    return [chat(sample) for file in files for sample in json.loads(file.read_text())]


def chat(sample: Json) -> Corpus:
    sessions, turns = sample["conversation"], {}
    for name in (it for it in sessions if re.fullmatch(r"session_\d+", it)):
        began = datetime.strptime(sessions[f"{name}_date_time"], "%I:%M %p on %d %B, %Y")
        for number, turn in enumerate(sessions[name]):
            photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            created_at = began.replace(tzinfo=UTC).timestamp() + 30 * number
            turns[turn["dia_id"]] = memory(f"{turn['speaker']}: {turn['text']}{photo}", created_at)
    questions = []
    for item in sample["qa"]:
        cited = re.findall(r"D\d+:\d+", " ".join(item.get("evidence", [])))
        answers = {turns[it]["content_hash"] for it in cited if it in turns}
        if item["category"] <= 4 and answers:
            questions.append((item["question"], answers))
    return Corpus(sample["sample_id"], list(turns.values()), questions)


def scifact(data: Path) -> Corpus:
    def lines(name: str) -> list[str]:
        return (data / "scifact" / name).read_text().splitlines()

    papers = {
        paper["_id"]: memory(f"{paper['title']} {paper['text']}", START + number / 50)
        for number, paper in enumerate(map(json.loads, lines("corpus.jsonl")))
    }
    answers: dict[str, set[str]] = {}
    for query, paper, _ in map(str.split, lines("qrels.tsv")[1:]):
        answers.setdefault(query, set()).add(papers[paper]["content_hash"])
    queries = (it for it in map(json.loads, lines("queries.jsonl")) if it["_id"] in answers)
    return Corpus(
        "scifact", list(papers.values()), [(it["text"], answers[it["_id"]]) for it in queries]
    )


def everyday() -> Corpus:
    """The facts are stored 30 seconds apart, so that they could be taken for a conversation."""
    lines = Path(__file__).with_name("everyday.tsv").read_text().splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    memories = [memory(row[0], START + 30 * number) for number, row in enumerate(rows)]
    return Corpus("everyday", memories, [(row[1], {key(row[0])}) for row in rows if row[1:]])


def short_texts(data: Path, count: int) -> list[str]:
    """Chat turns, then sentences of abstracts, all short enough for the peer to read whole."""
    turns = [it["content"] for corpus in locomo(data) for it in corpus.memories]
    sentences = [it for paper in scifact(data).memories for it in paper["content"].split(". ")]
    texts = {key(text): text for text in turns + sentences if 30 <= len(text) <= 200}
    return list(texts.values())[:count]


def fresh_questions(data: Path) -> list[str]:
    return list(dict.fromkeys(text for corpus in locomo(data) for text, _ in corpus.questions))
