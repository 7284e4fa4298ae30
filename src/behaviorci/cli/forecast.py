"""What `power` says: the chance of catching a regression, its cost, and the settings that would do."""

import dataclasses
import math
import statistics
from collections.abc import Iterator
from typing import Any

from behaviorci.cli.simulation import BREAKS, Regression, Simulation, simulate
from behaviorci.core.errors import BehaviorError
from behaviorci.core.samples import HIGHER_BETTER, SignalSpec, mean, valid
from behaviorci.core.trial import Trial
from behaviorci.engine.evidence import normal_score
from behaviorci.engine.schedule import schedule
from behaviorci.engine.sensitivity import score_floor, share_sensitivity
from behaviorci.importers.names import find_metrics
from behaviorci.report.plain import count, label, number

# The chance of catching a regression that advice aims for: the customary 4 in 5.
WANTED = 0.8
# Sizing `detect` a little below the regression makes the sampling stop later, and so miss it less often.
_DETECT_MARGIN = 0.8
_SIZES = (40, 60, 80, 100, 130, 160, 200, 250, 300, 400, 500)
_MOST_TRIES = 4
# A drop must be this many times the effect floor for its measured size to clear the floor reliably.
_CLEAR_OF_FLOOR = 1.5


def forecast(trial: Trial, metric: str | None, size: float, runs: int) -> Iterator[str]:
    """Yields each line when it is known, since the search for settings takes a while."""
    baseline = trial.baseline
    if baseline.centroid:
        yield (
            f"{label(trial.id)} is a snapshot: it fails when its cosine falls below a threshold, with no"
            " statistics, so there is no chance to estimate. `behaviorci show` gives its usual cosines."
            " Drop samples= from the test to gate it statistically."
        )
        return
    specs = {spec.name: spec for spec in baseline.signals}
    spec = specs[find_metrics(metric, specs, "this baseline")[0]] if metric else baseline.signals[0]
    subject = _FallingSignal(trial, spec, size)
    yield f"{label(trial.id)}: {subject.words()}"
    yield (
        f"{runs:,} simulated checks against its {count(len(valid(baseline.samples)), 'sample')},"
        f" with alpha {trial.settings.alpha:g} shared by {count(trial.family, 'case')}.\n"
    )
    outcome = simulate(trial, subject.regression, runs)
    yield from _costs(trial, outcome, runs)
    if outcome.share("fail") < WANTED:
        yield ""
        yield from _advice(subject, runs // 2)  # Longer checks take longer to simulate.


class _FallingSignal:
    """The signal that regresses."""

    def __init__(self, trial: Trial, spec: SignalSpec, size: float) -> None:
        self.trial, self.spec, self.size = trial, spec, size
        values = spec.values(trial.baseline.samples) if spec.scored else [1.0]
        self.mean, self.deviation = mean(values), statistics.pstdev(values)
        self.headroom = self.mean if spec.polarity == HIGHER_BETTER else 1 - self.mean
        self.regression = Regression(spec, size, self.headroom)
        if spec.kind != "score" and size > self.headroom + 1e-9:
            raise BehaviorError(
                f"{spec.name} cannot get worse by {size:g}: the most is {self.headroom:.3g}."
                " Give a share, such as 0.2 for 20 points."
            )

    def words(self) -> str:
        if not self.spec.scored:
            return f"{self.size:.0%} of its outputs turn into {BREAKS[self.spec.kind][0]}"
        falls = self.spec.polarity == HIGHER_BETTER
        ends = self.mean, self.mean + (-self.size if falls else self.size)
        before, after = (f"{abs(end):.0%}" if self.spec.kind == "rate" else number(end) for end in ends)
        return f"{label(self.spec.name)} {'falls' if falls else 'rises'} from {before} to {after}"

    def floor(self) -> float:
        if self.spec.kind != "score":
            return share_sensitivity(self.trial.settings, self.spec.name, self.headroom).floor
        values = self.spec.values(self.trial.baseline.samples)
        return score_floor(self.trial.settings, self.spec, values, (), self.mean)

    def sizing(self) -> dict[str, Any]:
        """The settings that aim the gate at this regression."""
        options: dict[str, Any] = {}
        if self.size < _CLEAR_OF_FLOOR * self.floor():
            options["min_effect"] = _rounded(self.size / 2)
        unit = self.deviation if self.spec.kind == "score" else self.headroom
        if unit and not self.trial.settings.fixed_n:
            key = "score" if self.spec.kind == "score" else "rate"
            options["detect"] = {
                **self.trial.settings.detect,
                key: _rounded(_DETECT_MARGIN * self.size / unit),
            }
        return options

    def samples_needed(self) -> float:
        """The samples a side that the normal approximation asks for. The search starts there."""
        if self.spec.kind == "score":
            ratio = self.deviation / self.size
        else:
            middle = self.headroom - self.size / 2
            ratio = math.sqrt(middle * (1 - middle)) / self.size
        level = schedule(self.trial.settings, self.trial.family).last_level
        return 2 * min(1e6, (normal_score(level) + normal_score(1 - WANTED)) * ratio) ** 2


def _costs(trial: Trial, outcome: Simulation, runs: int) -> Iterator[str]:
    unproven = outcome.share("inconclusive")
    yield f"  Caught:  {outcome.share('fail'):.0%} of checks" + (
        f" (another {unproven:.0%} warn as inconclusive)" if unproven >= 0.005 else ""
    )
    unchanged = simulate(trial, None, runs // 2)
    yield f"  Calls:   {outcome.mean_calls:.1f} a check with the regression, {unchanged.mean_calls:.1f} without"


def _advice(subject: _FallingSignal, runs: int) -> Iterator[str]:
    trial, needed = subject.trial, subject.samples_needed()
    if subject.size < subject.floor():
        yield f"A change below {number(subject.floor())} does not count: that is the min_effect in force."
    for options in _candidates(subject, needed):
        record = options.get("baseline_n") or options.get("n", 0)
        tuned = dataclasses.replace(trial, settings=trial.settings.updated(options))
        outcome = simulate(tuned, subject.regression, runs, record=record, wanted=WANTED)
        if outcome.share("fail") >= WANTED:
            again = ", then record it again with `pytest --behaviorci-update`" if record else ""
            yield f"To catch it {WANTED:.0%} of the time, give the test these settings{again}:\n"
            yield f"  {', '.join(f'{name}={value!r}' for name, value in options.items())}\n"
            yield from _costs(tuned, outcome, runs)
            return
    estimate = f" It would take about {_rounded(needed):,.0f} samples a side." if needed > _SIZES[-1] else ""
    yield (
        f"No setting that was tried catches it {WANTED:.0%} of the time.{estimate} A metric with less noise"
        " would help, and the pooled suite test catches small drops that many cases share."
    )


def _candidates(subject: _FallingSignal, needed: float) -> Iterator[dict[str, Any]]:
    """Cheapest first."""
    settings, sizing = subject.trial.settings, subject.sizing()
    recorded, cap = len(subject.trial.baseline.samples), schedule(settings, subject.trial.family).cap
    if sizing and needed <= 2 * min(recorded, cap):
        yield sizing
    sizes = [size for size in _SIZES if size >= needed and size > min(recorded, cap)]
    for size in sizes[:_MOST_TRIES]:
        if settings.fixed_n:
            yield {**sizing, "n": size}
        else:
            longer = {"baseline_n": size} if size > recorded else {}
            yield {**sizing, **longer, "max_n": max(size, cap)}


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")
