"""What each signal adds to a ranking."""

import re
from collections.abc import Iterable

from harness import Mcp, hashes

# `include_debug` shows these too, but they are no part of the sum.
NOT_SUMMED = ("similarity", "quality")


def without_each(ours: Mcp, query: str, signals: Iterable[str]) -> dict[str, list[str]]:
    """A signal is left out by adding up the top hundred's other parts."""
    reply = ours.call(
        "memory_search", query=query, limit=100, include_debug=True, max_response_chars=0
    )
    lines = re.findall(r"^   Debug: (.*)$", reply, re.MULTILINE)
    parts = dict(zip(hashes(reply), map(parts_of, lines), strict=True))

    def ranking(signal: str) -> list[str]:
        return sorted(parts, key=lambda key: parts[key].get(signal, 0) - sum(parts[key].values()))

    return {f"Without {signal}": ranking(signal) for signal in signals}


def parts_of(line: str) -> dict[str, float]:
    named = re.findall(r"(\w+) (-?[\d.]+)", line)
    return {name: float(value) for name, value in named if name not in NOT_SUMMED}
