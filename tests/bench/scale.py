"""How time, memory and disk grow with the store."""

from statistics import mean, median

import data
import numpy as np
import stores
from harness import Bench, Home, Mcp, percentile, table, times

SIZES = (1_000, 10_000, 100_000, 1_000_000)
CALLS = 200


def vector_recall(server: Mcp, home: Home, size: int) -> float:
    """How much of the exact float top ten semantic search returns, with stored texts as queries."""
    texts, real = stores.real_vectors(home)
    asked = range(0, len(texts), len(texts) // 100)
    blocks = range(max(1, size // stores.BLOCK))
    cosines = np.concatenate([stores.rotated(real, block) @ real[asked].T for block in blocks])
    shares = []
    for column, number in enumerate(asked):
        nearest = (
            divmod(int(it), stores.BLOCK) for it in np.argpartition(-cosines[:, column], 10)[:10]
        )
        exact = {
            data.key(f"{texts[it]} ({block})" if block else texts[it]) for block, it in nearest
        }
        shares.append(len(exact.intersection(server.search(texts[number], mode="semantic"))) / 10)
    return mean(shares)


def measure(bench: Bench, size: int) -> dict[str, object]:
    home, questions = bench.copy(stores.of_size(bench, size)), data.fresh_questions(bench.data)
    disk = (home.folder / "replica.db").stat().st_size // size
    first_answers = []
    for _ in range(3):
        with home.mcp() as server:
            server.search(questions.pop())
            first_answers.append(server.age_ms())

    def spread(taken: list[float]) -> str:
        return f"{percentile(taken, 50):.1f} / {percentile(taken, 99):.1f}"

    with home.mcp() as server, home.mcp(has_model=False) as other:
        recall = vector_recall(server, home, size)
        plain = times(server.search, questions[:CALLS])
        filtered = times(lambda it: server.search(it, tags=["tenth"]), questions[CALLS : 2 * CALLS])
        facts = [it["content"] for it in data.everyday().memories]
        stored = times(lambda it: server.call("memory_store", content=it), facts)
        after_write = []
        for question in questions[2 * CALLS : 2 * CALLS + 20]:
            other.call("memory_store", content=f"Asked: {question}")
            after_write += times(server.search, [question])
        return {
            "Search, p50 / p99 ms": spread(plain),
            "With a tag that a tenth has": spread(filtered),
            "Store, p50 / p99 ms": spread(stored),
            "Search after another process's write, ms": median(after_write),
            "Start to first answer, ms": round(median(first_answers)),
            "Peak memory, MiB": round(server.peak_mib()),
            "Disk per memory, bytes": disk,
            "Vector recall@10": f"{recall:.3f}",
        }


def run(bench: Bench) -> None:
    columns = {f"{size:,}": measure(bench, size) for size in SIZES if size <= bench.largest}
    names = next(iter(columns.values()))
    table(
        "Scale", ["", *columns], ([name, *(it[name] for it in columns.values())] for name in names)
    )
