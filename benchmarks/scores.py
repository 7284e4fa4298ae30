"""Scenarios of pass rates, judge scores and latencies."""

import random
import statistics
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from scenario import Agent, Draw, Scenario, coin, pick, rows

SUITE_SIZE = 50


def exam_rates(data: Path, condition: str) -> dict[str, float]:
    chosen = (row for row in rows(data, "exam") if row["condition"] == condition)
    return {row["case"]: statistics.fmean(row["samples"]) for row in chosen}


def pass_rates(drop_one: float = 0.0, keep_all: float = 1.0) -> Callable[..., list[Agent]]:
    """GPT-4's recorded per-question pass rates, on questions it mostly gets right."""

    def build(rng: random.Random, data: Path) -> list[Agent]:
        recorded = exam_rates(data, "gpt-4|chain_of_thought|t=0.7").values()
        before = rng.sample([rate for rate in recorded if rate >= 0.5], SUITE_SIZE)
        after = [rate * keep_all for rate in before]
        one = rng.choice([i for i, rate in enumerate(before) if rate >= 0.9])
        after[one] -= drop_one
        return [
            Agent("rate", coin(rng, before[i]), coin(rng, after[i]), planted=drop_one > 0 and i == one)
            for i in range(SUITE_SIZE)
        ]

    return build


def hotter_model(rng: random.Random, data: Path) -> list[Agent]:
    """A real regression: GPT-3.5 moved from temperature 0.7 to 1.4."""
    before = exam_rates(data, "gpt-35-turbo|chain_of_thought|t=0.7")
    after = exam_rates(data, "gpt-35-turbo|chain_of_thought|t=1.4")
    cases = rng.sample(sorted(before.keys() & after.keys()), SUITE_SIZE)
    return [Agent("rate", coin(rng, before[case]), coin(rng, after[case])) for case in cases]


def judge_scores(drop_one: float = 0.0, drop_all: float = 0.0) -> Callable[..., list[Agent]]:
    """Simulated judge scores with mean 0.7 and standard deviation 0.08."""

    def build(rng: random.Random, data: Path) -> list[Agent]:
        def around(mean: float) -> Draw:
            return lambda: rng.gauss(mean, 0.08)

        after = [0.7 - drop_all] * SUITE_SIZE
        one = rng.randrange(SUITE_SIZE)
        after[one] -= drop_one
        return [
            Agent("score", around(0.7), around(mean), planted=drop_one > 0 and i == one)
            for i, mean in enumerate(after)
        ]

    return build


def same_latency(rng: random.Random, data: Path) -> list[Agent]:
    """Recorded, heavy-tailed latencies: each case draws from all trials of one model."""
    pools = defaultdict(list)
    for row in rows(data, "assistant"):
        pools[row["condition"]] += [s["latency_s"] for s in row["samples"] if s["latency_s"]]
    draws = [pick(rng, pool) for pool in rng.choices([p for p in pools.values() if p], k=SUITE_SIZE)]
    return [Agent("latency", draw, draw) for draw in draws]


def of_size(size: int, broken: bool = False) -> Callable[..., list[Agent]]:
    """Simulated rates and scores in turn. A broken case fails 4 times in 5, or falls 3 standard deviations."""

    def build(rng: random.Random, data: Path) -> list[Agent]:
        def agent(is_rate: bool, planted: bool) -> Agent:
            if is_rate:
                rate = rng.choice([1.0, 1.0, 0.95] if planted else [1.0, 1.0, 0.95, 0.9, 0.8, 0.6])
                return Agent("rate", coin(rng, rate), coin(rng, 0.2 if planted else rate), planted)
            mean = 0.46 if planted else 0.7
            return Agent("score", lambda: rng.gauss(0.7, 0.08), lambda: rng.gauss(mean, 0.08), planted)

        one, offset = rng.randrange(size), rng.randrange(2)
        return [agent((index + offset) % 2 == 0, broken and index == one) for index in range(size)]

    return build


# The promise on noise is 1% of runs; the targets leave room for sampling error at these trial counts.
SCORES = [
    Scenario("rates-unchanged", pass_rates(), 200, most_red=0.025, most_calls=4.5),
    Scenario("scores-unchanged", judge_scores(), 200, most_red=0.025, most_calls=4.5),
    Scenario("latency-unchanged", same_latency, 200, most_red=0.025, most_calls=4.5),
    Scenario("one-rate-drops", pass_rates(drop_one=0.5), 200, least_red=0.80),
    Scenario("one-score-drops", judge_scores(drop_one=0.12), 100, least_red=0.85),
    Scenario("all-rates-slip", pass_rates(keep_all=0.9), 100, least_red=0.90),
    Scenario("all-scores-slip", judge_scores(drop_all=0.04), 100, least_red=0.95),
    Scenario("hotter-model", hotter_model, 100, least_red=0.95),
]
SIZES = [
    Scenario("1-unchanged", of_size(1), 2000, most_red=0.01),
    Scenario("5-unchanged", of_size(5), 2000, most_red=0.01),
    Scenario("1000-unchanged", of_size(1000), 100, most_red=0.03),
    Scenario("1-broken", of_size(1, broken=True), 200, least_red=0.95),
    Scenario("5-broken", of_size(5, broken=True), 200, least_red=0.95),
    Scenario("1000-broken", of_size(1000, broken=True), 30, least_red=0.90),
]
