"""Gives a stored baseline the signals that its case has today, by keeping, dropping or scoring each again."""

import dataclasses
import math
import statistics

from behaviorci.core.baselines import Baseline
from behaviorci.core.codec import dumps
from behaviorci.core.errors import BehaviorError
from behaviorci.core.fingerprints import EXPECTED_VALUE, METRICS
from behaviorci.core.redaction import MASK
from behaviorci.core.replies import is_reply_with_calls
from behaviorci.core.samples import OUTPUT, SignalSpec, mean, valid
from behaviorci.sampling.bare_values import ANSWERS, MARKS, bare_signal, held_to_expected
from behaviorci.sampling.definition import Definition
from behaviorci.sampling.judges import is_built_in
from behaviorci.sampling.metrics import Duration, Metric, PassRate, checked_polarity
from behaviorci.sampling.outputs import kind_of
from behaviorci.sampling.rescoring import Rescorer, UnscorableError
from behaviorci.sampling.scoring import reads_output
from behaviorci.sampling.steps import restored

# Seconds are stored to the millisecond, which is too coarse to gate calls that are faster than this.
_SHORTEST_GATED_SECONDS = 0.05


class UnfitError(BehaviorError):
    """The baseline cannot judge the case, which is therefore `new`."""


@dataclasses.dataclass(frozen=True)
class Redefinition:
    """How a case's fingerprint differs from its baseline's."""

    parts: frozenset[str]
    expected_value: bool  # Both sides have one, and it was edited.


class Refit:
    """`altered` says that metrics get something other than the stored form of an output, such as a dataclass."""

    def __init__(
        self,
        definition: Definition,
        stored: Baseline,
        edits: Redefinition,
        rescorer: Rescorer,
        *,
        altered: bool,
    ) -> None:
        self._definition, self._stored, self._edits, self._rescorer = definition, stored, edits, rescorer
        self.altered = altered
        self.rescored: list[str] = []
        self.tried_a_judge = False  # On a few stored outputs, for want of its hash.
        self.notes: list[str] = []

    def baseline(self) -> Baseline:
        """Raises UnfitError."""
        baseline, own = self._stored, list[str]()
        if self._definition.compares_output:
            baseline, own = self._with_output_signal()
        for metric in self._definition.scored_metrics:
            try:
                baseline = self._with_metric(baseline, metric)
                own.append(metric.name)
            except UnscorableError as error:
                self._leave_ungated(metric, error)
        if not own:
            raise UnfitError(f"{since_recording(METRICS)}, and the stored outputs cannot be scored again")
        signals = tuple(spec for spec in baseline.signals if spec.measured or spec.name in own)
        if dropped := [spec.name for spec in baseline.signals if spec not in signals]:
            self.notes.append(f"No longer among its metrics, and so not compared: {', '.join(dropped)}.")
        return dataclasses.replace(baseline, signals=signals) if dropped else baseline

    def _with_output_signal(self) -> tuple[Baseline, list[str]]:
        """The baseline with the signal of the returned value itself, and that signal's name."""
        stored, metrics = self._stored, self._definition.judges
        others = [spec for spec in stored.signals if not spec.measured and spec.name not in metrics]
        if METRICS not in self._edits.parts:
            return self._with_bare_signal(stored, others)
        if any(not spec.scored for spec in others):
            return stored, [OUTPUT]
        outputs = [sample.output for sample in valid(stored.samples) if sample.output is not None]
        kinds = [kind_of(restored(output), output) for output in outputs]
        if not kinds or not self._definition.settings.store_outputs:
            self.notes.append("The output was not compared, since the baseline does not hold it.")
            return stored, []
        if not set(kinds) <= {"rate", "score"}:
            usual = statistics.mode(kind for kind in kinds if kind not in ("rate", "score"))
            spec = SignalSpec(OUTPUT, "trajectory" if any(map(is_reply_with_calls, outputs)) else usual)
            return dataclasses.replace(stored, signals=(spec, *stored.signals)), [OUTPUT]
        spec = MARKS["score" if "score" in kinds else "rate"]
        return self._with_bare_signal(_with_outputs_as_scores(stored, spec), [spec])

    def _with_bare_signal(self, baseline: Baseline, own: list[SignalSpec]) -> tuple[Baseline, list[str]]:
        """A returned bool or number may have become an answer to `expected`, or ceased to be one."""
        names = []
        for spec in own:
            if spec in MARKS.values():
                baseline = held_to_expected(self._definition, baseline, spec)
                spec = bare_signal(self._definition, spec.kind)
            elif spec in ANSWERS.values() and spec != bare_signal(self._definition, spec.kind):
                raise UnfitError(since_recording(f"use of the {EXPECTED_VALUE}"))
            names.append(spec.name)
        return baseline, names

    def _with_metric(self, baseline: Baseline, metric: Metric) -> Baseline:
        old = self._old_signal(metric)
        if old and self._is_same_judge(metric):
            polarity = checked_polarity(metric.polarity)
            signals = (spec.reversed() if spec == old else spec for spec in baseline.signals)
            return (
                baseline
                if old.polarity == polarity
                else dataclasses.replace(baseline, signals=tuple(signals))
            )
        self._require_scorable(metric)
        baseline = self._rescorer.rescored(baseline, metric)
        if old and self._edits.expected_value and _fell(old, self._stored, baseline):
            # Held to answers that are now wrong, the app could get anything wrong and pass.
            raise UnfitError(f"{since_recording(EXPECTED_VALUE)}, and the stored outputs no longer meet it")
        self.rescored.append(metric.name)
        return baseline

    def _is_same_judge(self, metric: Metric) -> bool:
        if reads_output(metric) and EXPECTED_VALUE in self._edits.parts:
            return False
        if metric.name in self._stored.judges:
            return self._stored.judges[metric.name] == self._definition.judges[metric.name]
        if not reads_output(metric) or (is_built_in(metric) and METRICS not in self._edits.parts):
            return True
        try:
            self._require_scorable(metric)
            is_same = self._rescorer.repeats_its_scores(self._stored, metric)
        except UnscorableError:
            if not is_built_in(metric):
                self.notes.append(
                    f"This baseline cannot tell whether {metric.name} has been edited. Record it again, and it will."
                )
            return True
        self.tried_a_judge |= not is_built_in(metric)
        return is_same

    def _require_scorable(self, metric: Metric) -> None:
        samples = valid(self._stored.samples)
        if isinstance(metric, PassRate):
            raise UnscorableError("only the test can tell whether its assertions hold")
        if isinstance(metric, Duration):
            if mean([sample.seconds for sample in samples]) < _SHORTEST_GATED_SECONDS:
                raise UnscorableError("their times are too short to have been stored exactly")
        elif all(sample.output is None for sample in samples):
            raise UnscorableError("they were not stored")
        elif self.altered or MASK in dumps([sample.output for sample in samples]):
            raise UnscorableError("they are not stored in the form that the test returns")

    def _leave_ungated(self, metric: Metric, cause: UnscorableError) -> None:
        """An added metric can wait for the next recording. One that takes an old signal's place cannot."""
        definition = self._definition
        lost = [
            spec
            for spec in self._stored.signals
            if not spec.measured
            and spec.name not in definition.judges
            and not (
                definition.compares_output and (METRICS not in self._stored.fingerprint or not spec.scored)
            )
        ]
        problem = f"the stored outputs cannot be scored for {metric.name}, since {cause}"
        if lost or self._old_signal(metric):
            what = EXPECTED_VALUE if self._edits.expected_value else METRICS
            raise UnfitError(f"{since_recording(what)}, and {problem}")
        self.notes.append(f"{metric.name} is not gated until the case is recorded again: {problem}.")

    def _old_signal(self, metric: Metric) -> SignalSpec | None:
        named = (spec for spec in self._stored.signals if spec.name == metric.name)
        return next((spec for spec in named if spec.scored and not spec.measured), None)


def since_recording(part: str) -> str:
    return f"its {part} changed since the baseline was recorded"


def _with_outputs_as_scores(baseline: Baseline, spec: SignalSpec) -> Baseline:
    samples = (
        sample
        if sample.output is None
        else dataclasses.replace(sample, scores=sample.scores | {spec.name: float(sample.output)})
        for sample in baseline.samples
    )
    others = (other for other in baseline.signals if other.name != spec.name)
    return dataclasses.replace(baseline, signals=(spec, *others), samples=tuple(samples))


def _fell(spec: SignalSpec, before: Baseline, after: Baseline) -> bool:
    """By more than two standard errors, which a judge's own noise seldom reaches."""
    old, new = spec.values(before.samples), spec.values(after.samples)
    noise = math.sqrt(statistics.pvariance(old) / len(old) + statistics.pvariance(new) / len(new))
    return spec.sign * (mean(old) - mean(new)) > 2 * noise + 1e-9
