"""A plain threshold beside the gate: on noise, on a trivial drift and on a real regression."""

import random
import statistics
import tempfile
from pathlib import Path

from behaviorci import Case, exit_code, run_suite

CASES, RUNS = 10, 40
USUAL, THRESHOLD, THRESHOLD_SAMPLES = 0.80, 0.75, 5
SCENARIOS = {
    "noise": [USUAL] * CASES,
    "trivial drift (all -0.005)": [USUAL - 0.005] * CASES,
    "real regression (one -0.2)": [USUAL - 0.2] + [USUAL] * (CASES - 1),
}
noise = random.Random(0)


def suite(means):
    return [
        Case(f"case{index}", lambda mean=mean: noise.gauss(mean, 0.08)) for index, mean in enumerate(means)
    ]


def threshold_is_red(cases):
    return any(statistics.fmean(case.run() for _ in range(THRESHOLD_SAMPLES)) < THRESHOLD for case in cases)


def gate_is_red(cases):
    with tempfile.TemporaryDirectory() as folder:
        run_suite(suite([USUAL] * CASES), Path(folder, "baseline.json"), update=True)
        return exit_code(run_suite(cases, Path(folder, "baseline.json")))


if __name__ == "__main__":
    print(f"{f'Red runs, of {RUNS}':28}{f'mean < {THRESHOLD}':>12}{'BehaviorCI':>12}")
    for name, means in SCENARIOS.items():
        reds = [sum(is_red(suite(means)) for _ in range(RUNS)) for is_red in (threshold_is_red, gate_is_red)]
        print(f"{name:28}{reds[0]:12}{reds[1]:12}")
