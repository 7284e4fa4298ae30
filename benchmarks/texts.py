"""Scenarios of recorded text."""

import itertools
import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from scenario import OUTAGE, Agent, Row, Scenario, mix, pick, rows

TEXT_SUITE_SIZE = 20


def same_stories(rng: random.Random, data: Path) -> list[Agent]:
    """Creative text from one prompt and model; no text repeats until its pool runs out."""

    def deal(pool: list[str]) -> Iterator[str]:
        return itertools.chain(rng.sample(pool, len(pool)), iter(pick(rng, pool), None))

    decks = [deal(row["samples"]) for row in rng.sample(rows(data, "stories"), TEXT_SUITE_SIZE)]
    return [Agent("text", deck.__next__, deck.__next__) for deck in decks]


def replies(row: Row) -> list[str]:
    return [sample["final"] for sample in row["samples"]]


def usable_replies(data: Path) -> list[Row]:
    return [row for row in rows(data, "assistant") if row["condition"] != OUTAGE and all(replies(row))]


def same_replies(rng: random.Random, data: Path) -> list[Agent]:
    draws = [pick(rng, replies(row)) for row in rng.sample(usable_replies(data), TEXT_SUITE_SIZE)]
    return [Agent("text", draw, draw) for draw in draws]


def other_model(correct: bool, share: float = 1.0) -> Callable[..., list[Agent]]:
    """A share of an always-correct model's replies come from another: always correct, or always wrong."""

    def build(rng: random.Random, data: Path) -> list[Agent]:
        groups = defaultdict(list)
        for row in usable_replies(data):
            labels = {sample["passed"] for sample in row["samples"]}
            if len(labels) == 1:
                groups[row["case"], labels.pop()].append(row)
        cases = sorted(c for c, ok in groups if ok and len(groups[c, ok]) > 1 and (c, correct) in groups)
        agents = []
        for case in rng.choices(cases, k=TEXT_SUITE_SIZE):
            before = rng.choice(groups[case, True])
            after = rng.choice([row for row in groups[case, correct] if row is not before])
            old, new = pick(rng, replies(before)), pick(rng, replies(after))
            agents.append(Agent("text", old, mix(rng, old, new, share)))
        return agents

    return build


def edited(*kinds: str) -> Callable[..., list[Agent]]:
    """A deterministic answer receives one labelled edit."""

    def build(rng: random.Random, data: Path) -> list[Agent]:
        chosen = rng.sample([r for r in rows(data, "edits") if r["kind"] in kinds], TEXT_SUITE_SIZE)
        return [Agent("text", pick(rng, [r["original"]]), pick(rng, [r["changed"]])) for r in chosen]

    return build


TEXT = [
    Scenario("stories-unchanged", same_stories, 100, most_red=0.03, most_calls=4),
    Scenario("replies-unchanged", same_replies, 100, most_red=0.03, most_calls=4),
    Scenario("replies-reworded", other_model(correct=True), 20, per_case=True, most_red=0.10),
    Scenario("replies-wrong", other_model(correct=False), 20, per_case=True, least_red=0.90),
    Scenario("replies-half-wrong", other_model(correct=False, share=0.5), 20, per_case=True, least_red=0.65),
    Scenario("edit-number", edited("number"), 10, per_case=True, least_red=0.95),
    Scenario("edit-negation", edited("negation"), 10, per_case=True, least_red=0.90),
    Scenario("edit-entity", edited("entity"), 10, per_case=True, least_red=0.85),
    Scenario("edit-antonym", edited("antonym"), 10, per_case=True, least_red=0.75),
    Scenario("edit-paraphrase", edited("paraphrase"), 10, per_case=True, most_red=0.15),
    Scenario("edit-cosmetic", edited("lowercase", "final_punctuation"), 10, per_case=True, most_red=0.01),
]
