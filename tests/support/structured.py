"""Runs the real gate on agents whose outputs and clocks a test controls."""

import random
from datetime import datetime, timedelta

from behaviorci.core.baselines import Baseline
from behaviorci.core.samples import OUTPUT, Sample, SignalSpec
from behaviorci.core.settings import Settings
from behaviorci.core.trial import Trial
from behaviorci.engine.assess import assess

RECORDED = datetime.fromisoformat("2031-03-04T09:15:00+02:00")


class Call(random.Random):
    """What an agent may draw on: randomness, the time, and its number within the run."""

    now = RECORDED
    number = 0


def check(
    before, after=None, *, kind="structure", seed=0, later=timedelta(days=9, hours=3), family=1, **options
):
    """Record `before`, then check `after`. Each is an output, or a function of a Call that gives one."""
    call, settings = Call(seed), Settings().updated(options)

    def draw(agent, number, start):
        call.number, call.now = number, start + timedelta(seconds=number / 5)
        return Sample(agent(call) if callable(agent) else agent, at=call.now.isoformat(timespec="seconds"))

    old = tuple(draw(before, number, RECORDED) for number in range(settings.n or settings.baseline_n))
    baseline, draws = Baseline((SignalSpec(OUTPUT, kind),), old), []
    while isinstance(step := assess(Trial("case", baseline, tuple(draws), settings, family)), int):
        for _ in range(step):
            draws.append(draw(before if after is None else after, len(draws), RECORDED + later))
    return step


def sometimes(before, after, share=0.5):
    def agent(call):
        chosen = after if call.random() < share else before
        return chosen(call) if callable(chosen) else chosen

    return agent


def share_of(status, before, after=None, *, runs=20, **options):
    return sum(check(before, after, seed=seed, **options).status == status for seed in range(runs)) / runs
