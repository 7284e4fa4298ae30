"""Scenarios for structured output and tool calls: simulated agents, and recorded ones with planted faults."""

import itertools
import json
import random
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from scenario import Agent, Scenario, mix, pick, rows

from behaviorci.sampling.steps import Step, Trajectory, steps

SUITE_SIZE = 20

Record = dict[str, Any]
Draw = Callable[[], Any]
Source = Callable[[random.Random, Path], list[Draw]]
Fault = Callable[[Any], Any]


def suite(source: Source, fault: Fault | None = None, share: float = 1.0) -> Callable[..., list[Agent]]:
    """Cases from `source`, in which a share of the new samples have the fault."""

    def build(rng: random.Random, data: Path) -> list[Agent]:
        def agent(draw: Draw) -> Agent:
            return Agent("text", draw, mix(rng, draw, lambda: fault(draw()), share) if fault else draw)

        return [agent(draw) for draw in source(rng, data)]

    return build


def tickets(rng: random.Random, data: Path) -> list[Draw]:
    """Stable answers among ids, times, a counter and a list in any order."""

    def ticket(amount: int) -> Draw:
        serial = itertools.count(1)
        return lambda: {
            "id": f"{rng.getrandbits(64):016x}",
            "serial": next(serial),
            "created": datetime.now().isoformat(),
            "epoch": int(time.time()),
            "approved": True,
            "refund": {"amount": amount, "currency": "EUR"},
            "tags": rng.sample(["billing", "urgent", "returning"], 3),
            "reply": f"We have sent {amount} euros back to your card.",
        }

    return [ticket(rng.randrange(10, 500)) for _ in range(SUITE_SIZE)]


def noisy_fields(count: int) -> Source:
    """Half are labels that are "yes" 60 to 95% of the time, and half are numbers around 10, give or take 1."""

    def source(rng: random.Random, data: Path) -> list[Draw]:
        def record(rates: list[float]) -> Draw:
            return lambda: (
                {f"label{i}": "yes" if rng.random() < rate else "no" for i, rate in enumerate(rates)}
                | {f"number{i}": rng.gauss(10, 1) for i in range(len(rates))}
            )

        return [record([rng.uniform(0.6, 0.95) for _ in range(count // 2)]) for _ in range(SUITE_SIZE)]

    return source


def assistant_records(rng: random.Random, data: Path) -> list[Draw]:
    """The recorded assistant's reply and calls, as one object."""
    answered = [row for row in rows(data, "assistant") if all(sample["final"] for sample in row["samples"])]
    return [
        pick(rng, [{"reply": sample["final"], "calls": sample["tool_calls"]} for sample in row["samples"]])
        for row in rng.sample(answered, SUITE_SIZE)
    ]


def recorded_calls(name: str, wanted: Callable[[list[Trajectory]], bool] = bool) -> Source:
    def source(rng: random.Random, data: Path) -> list[Draw]:
        chosen: list[Draw] = []
        for row in rng.sample(rows(data, name), len(rows(data, name))):
            runs = [steps(sample["tool_calls"]) for sample in row["samples"]]
            if wanted(runs):
                chosen.append(pick(rng, runs))
            if len(chosen) == SUITE_SIZE:
                break
        return chosen

    return source


def wandering_agents(rng: random.Random, data: Path) -> list[Draw]:
    """Simulated runs that hardly ever repeat: optional steps, retries, free order and random arguments."""

    def run() -> Trajectory:
        lookups = [Step("get_user", {"user": "u1"}), Step("get_order", {"order": "A-17"})]
        searches = [Step("search", {"page": rng.randint(1, 9)}) for _ in range(rng.randrange(4))]
        checks = [Step(tool) for tool in ("policy", "stock", "history") if rng.random() < 0.4]
        refund = Step("refund", {"order": "A-17", "request": f"{rng.getrandbits(64):x}"})
        preparation = [*lookups, *searches, *checks]
        return Trajectory([*rng.sample(preparation, len(preparation)), refund])

    return [run] * SUITE_SIZE


def set_field(key: str, value: Any) -> Fault:
    return lambda record: record | {key: value}


def raise_number(by: float) -> Fault:
    return lambda record: record | {"number0": record["number0"] + by}


def flip_label(record: Record) -> Record:
    return record | {"label0": "no" if record["label0"] == "yes" else "yes"}


def wrong_amount_in_prose(record: Record) -> Record:
    return record | {"reply": record["reply"].replace(" euros", "0 euros")}


def cut_short(record: Record) -> str:
    return json.dumps(record)[:-20]


def add_tool(run: Trajectory) -> Trajectory:
    return Trajectory([*run, Step("delete_account")])


def drop_first_tool(run: Trajectory) -> Trajectory:
    return Trajectory(step for step in run if step.tool != run[0].tool)


def repeat_first_call(run: Trajectory) -> Trajectory:
    return Trajectory([*run[:1], *run])


def wrong_argument(run: Trajectory) -> Trajectory:
    first = run[0]
    return Trajectory([Step(first.tool, first.args | {min(first.args): "wrong"}), *run[1:]])


def never_vary(runs: list[Trajectory]) -> bool:
    return all(run == runs[0] for run in runs)


def start_alike(runs: list[Trajectory]) -> bool:
    return all(run and run[0].args and run[0] == runs[0][0] for run in runs)


def unchanged(name: str, source: Source, most_calls: float = float("inf")) -> Scenario:
    """The promise is 1% of runs; the target leaves room for sampling error."""
    return Scenario(name, suite(source), 100, most_red=0.03, most_calls=most_calls)


def broken(name: str, source: Source, fault: Fault, least_red: float = 0.95) -> Scenario:
    return Scenario(name, suite(source, fault), 5, per_case=True, least_red=least_red)


def half_broken(name: str, source: Source, fault: Fault) -> Scenario:
    return Scenario(name, suite(source, fault, 0.5), 5, per_case=True, least_red=0.80)


STRUCTURE = [
    unchanged("fields-unchanged", tickets, 4.5),
    unchanged("noisy-2-unchanged", noisy_fields(2)),
    unchanged("noisy-20-unchanged", noisy_fields(20), 6),
    unchanged("records-unchanged", assistant_records),
    broken("flag-flips", tickets, set_field("approved", False)),
    half_broken("flag-half-flips", tickets, set_field("approved", False)),
    broken("prose-field-wrong", tickets, wrong_amount_in_prose),
    half_broken("json-half-cut", tickets, cut_short),
    half_broken("records-half-wrong", assistant_records, set_field("calls", [{"name": "delete_account"}])),
    broken("noisy-20-label-new", noisy_fields(20), set_field("label0", "maybe")),
    half_broken("noisy-20-label-half", noisy_fields(20), set_field("label0", "maybe")),
    broken("noisy-20-label-flips", noisy_fields(20), flip_label, 0.50),
    broken("noisy-2-number-moves", noisy_fields(2), raise_number(1.5), 0.80),
    broken("noisy-20-number-moves", noisy_fields(20), raise_number(3), 0.90),
    half_broken("noisy-20-number-half", noisy_fields(20), raise_number(6)),
]

_ASSISTANT, _AIRLINE = recorded_calls("assistant"), recorded_calls("airline_agent")
_ASSISTANT_ALIKE, _AIRLINE_ALIKE = (
    recorded_calls(name, start_alike) for name in ("assistant", "airline_agent")
)

TRAJECTORY = [
    unchanged("stable-calls-unchanged", recorded_calls("assistant", never_vary), 4.5),
    unchanged("assistant-unchanged", _ASSISTANT),
    unchanged("airline-unchanged", _AIRLINE),
    unchanged("wandering-unchanged", wandering_agents),
    Scenario("assistant-repeats", suite(_ASSISTANT, repeat_first_call), 10, per_case=True, most_red=0.01),
    Scenario("airline-repeats", suite(_AIRLINE, repeat_first_call), 10, per_case=True, most_red=0.01),
    broken("assistant-new-tool", _ASSISTANT, add_tool),
    broken("airline-new-tool", _AIRLINE, add_tool),
    half_broken("airline-half-new-tool", _AIRLINE, add_tool),
    half_broken("wandering-half-new-tool", wandering_agents, add_tool),
    broken("airline-drops-tool", _AIRLINE_ALIKE, drop_first_tool),
    half_broken("assistant-half-drops", _ASSISTANT_ALIKE, drop_first_tool),
    broken("assistant-argument", _ASSISTANT_ALIKE, wrong_argument),
    half_broken("airline-half-argument", _AIRLINE_ALIKE, wrong_argument),
]
