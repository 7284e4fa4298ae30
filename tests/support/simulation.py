"""Runs the engine on simulated scores, without files."""

from behaviorci.core.baselines import Baseline
from behaviorci.core.samples import Sample, SignalSpec
from behaviorci.core.settings import Settings
from behaviorci.core.trial import Trial
from behaviorci.engine.assess import assess


def samples(agent, count):
    return tuple(Sample(scores={"value": float(agent())}) for _ in range(count))


def baseline_of(agent, kind="rate"):
    return Baseline((SignalSpec("value", kind),), samples(agent, 30))


def decide(baseline, agent, family=50, case_id="case", **fields):
    draws, settings = (), Settings()
    while isinstance(answer := assess(Trial(case_id, baseline, draws, settings, family, **fields)), int):
        draws += samples(agent, answer)
    return answer
