"""What a scorecard scenario is, and the pieces that scenarios are built from."""

import gzip
import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

OUTAGE = "gemini-2.5-pro@2025.7.1"  # Mostly API error messages.

Row = dict[str, Any]
Draw = Callable[[], Any]


@dataclass(frozen=True)
class Agent:
    """One case: how it answers before and after the change under test."""

    kind: str  # "rate", "score", "latency" or "text"
    before: Draw
    after: Draw
    planted: bool = False  # The suite's one broken case: only its own failure counts.


@dataclass(frozen=True)
class Scenario:
    name: str
    build: Callable[[random.Random, Path], list[Agent]]
    trials: int
    per_case: bool = False  # Count red cases instead of red runs.
    least_red: float = 0.0
    most_red: float = 1.0
    most_calls: float = float("inf")


@cache
def rows(data: Path | None, name: str) -> list[Row]:
    if data is None or not (path := data / f"{name}.jsonl.gz").exists():
        raise FileNotFoundError(f"needs {name}.jsonl.gz in the --data folder")
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def coin(rng: random.Random, rate: float) -> Draw:
    return lambda: rng.random() < rate


def pick(rng: random.Random, values: list[Any]) -> Draw:
    return lambda: rng.choice(values)


def mix(rng: random.Random, old: Draw, new: Draw, share: float) -> Draw:
    return lambda: new() if rng.random() < share else old()
