"""What "Re-run failed jobs" does to a red suite of 50 pass rates, simulated on the engine itself.

python reruns.py [RUNS]    the number of unchanged runs to search for chance reds (default 10,000)
"""

import random
import sys

from behaviorci.core.baselines import Baseline
from behaviorci.core.plan import Memory, case_key, remember
from behaviorci.core.results import Results
from behaviorci.core.samples import Sample, SignalSpec
from behaviorci.core.settings import Settings
from behaviorci.core.trial import Trial
from behaviorci.engine.assess import assess
from behaviorci.engine.gate import settle

SIZE, RATE, DROPPED = 50, 0.9, 0.4
SETTINGS = Settings()
OUTCOMES = Sample(scores={"pass": 0.0}), Sample(scores={"pass": 1.0})
rng = random.Random(0)


def draw(rate, count):
    return tuple(OUTCOMES[rng.random() < rate] for _ in range(count))


def attempt(baselines, rates, memory):
    cases = []
    for index, (baseline, rate) in enumerate(zip(baselines, rates, strict=True)):
        name, draws = str(index), ()
        if case_key(name) in memory.passed and not memory.suite_failed:
            continue
        earlier = memory.unsettled.get(name, ())
        while isinstance(answer := assess(Trial(name, baseline, draws, SETTINGS, SIZE, earlier)), int):
            draws += draw(rate, answer)
        cases.append(answer)
    return settle(Results(tuple(cases), family=SIZE, whole=True), memory)


def red_attempts(rates, most):
    """How many attempts in a row are red, from a fresh recording."""
    baselines = [Baseline((SignalSpec("pass", "rate"),), draw(RATE, 30)) for _ in rates]
    memory = Memory()
    for reds in range(most):
        results = attempt(baselines, rates, memory)
        if not results.red:
            return reds
        latest = remember(results)
        memory = Memory(reds + 1, (*memory.passed, *latest.passed), latest.unsettled)
    return most


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 10_000
    real = [reds for _ in range(runs // 10) if (reds := red_attempts([DROPPED] + [RATE] * (SIZE - 1), 4))]
    print(f"A fall from 90% to 40%: {real.count(4) / len(real):.1%} of {len(real)} reds last three re-runs")
    chance = [reds for _ in range(runs) if (reds := red_attempts([RATE] * SIZE, 2))]
    print(f"Unchanged: {len(chance)} of {runs} runs are red, and {chance.count(1)} clear on the first re-run")
