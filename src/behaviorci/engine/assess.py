"""The gate for one case: given the samples so far, a verdict or a request for more."""

import dataclasses
import math
import statistics
from typing import Any

from behaviorci.core.samples import ERRORS, below_floor, mean, valid
from behaviorci.core.trial import Trial
from behaviorci.core.verdicts import Attempt, Change, Status, Verdict
from behaviorci.engine.evidence import (
    SUSPICION,
    Evidence,
    change_fields,
    pool_attempts,
    samples_needed,
    too_few,
    too_few_pairs,
)
from behaviorci.engine.paired import PairedSignal
from behaviorci.engine.schedule import CASE_SHARE, FIRST_SAMPLES, Schedule, schedule
from behaviorci.engine.signal import Signal, Sizing
from behaviorci.engine.signals import build_signals, error_signal


def assess(trial: Trial) -> Verdict | int:
    """The verdict, or how many more samples to draw."""
    plan = schedule(trial.settings, trial.family)
    count, calls = len(valid(trial.draws)), len(trial.draws)
    if count < plan.first and count == calls:
        # A concurrent round costs no more time with a fourth sample, which settles most cases.
        wanted = plan.first + (trial.settings.workers > plan.first == FIRST_SAMPLES)
        return min(wanted, plan.cap) - count
    # Errored calls are replaced, but not for ever.
    finished = count >= plan.cap or calls >= 2 * plan.cap + FIRST_SAMPLES
    if verdict := _Look(trial, plan, finished).decide():
        return verdict
    # One more sample seldom settles a long-standing suspect, so it is weighed less often.
    step = max(trial.settings.workers, plan.first - count, count // 6)
    return min(step, plan.to_next_look(count), plan.to_next_look(calls))


def assess_once(trial: Trial, level: float, paired: PairedSignal | None = None) -> Verdict:
    """The verdict on samples that were all drawn beforehand, at this level."""
    calls = max(1, len(trial.draws))
    look = _Look(
        dataclasses.replace(trial, exhaustive="all"), Schedule(calls, {calls: 1.0}, level), True, paired
    )
    return dataclasses.replace(look.conclude(), calls=0, borderline=False, attempts=())


class _Look:
    def __init__(
        self, trial: Trial, plan: Schedule, finished: bool, paired: PairedSignal | None = None
    ) -> None:
        self._trial, self._plan, self._finished, self._paired = trial, plan, finished, paired
        self._old, self._new = valid(trial.baseline.samples), valid(trial.draws)
        sizing = Sizing(trial.settings, plan.last_level, plan.cap)
        self._signals: list[Signal]
        if paired is None:
            self._signals = build_signals(trial.baseline.signals, self._old, self._new, sizing)
        else:
            self._signals = [paired] if len(paired) else []
        self._errors = error_signal(trial.baseline.samples, trial.draws[: plan.cap], sizing)
        self._below_floor = below_floor(trial.baseline.signals, self._new, trial.settings.min_score)
        self._is_rerun = any(attempt.z is not None for attempt in trial.earlier)
        self._may_pass_early = not (self._is_rerun or trial.exhaustive == "all" or trial.settings.fixed_n)

    def decide(self) -> Verdict | None:
        if self._finished:
            return self.conclude()
        if len(self._new) >= self._plan.first and self._may_pass_early and self._settled():
            return self._too_few() or self._passed(self._worst_change(), 1.0)
        if self._trial.exhaustive or not self._trial.draws:
            return None
        if len(self._new) in self._plan.shares and (name := self._plainly_below_floor()):
            return self._trial.verdict("fail", self._below_floor[name], rule=True)
        # Signals are looked at by the count of valid samples, errors by the count of calls.
        for signals, count in ((self._errors, len(self._trial.draws)), (self._signals, len(self._new))):
            if signals and count in self._plan.shares and (evidence := self._evidence(signals)):
                verdict = self._judge(evidence, self._plan.shares[count])
                if verdict.status == "fail":
                    return verdict
        return None

    def conclude(self) -> Verdict:
        if self._below_floor:
            return self._trial.verdict("fail", next(iter(self._below_floor.values())), rule=True)
        if not self._new:
            return self._trial.verdict("error", "there is no valid sample")
        if evidence := self._evidence([*self._signals, *self._errors]):
            verdict = self._judge(evidence, self._plan.shares[self._plan.cap])
        elif self._is_rerun:
            verdict = self._judge(Evidence(self._worst_change(), 1.0, len(self._new)), 1.0)
        else:
            verdict = self._passed(self._worst_change(), 1.0)
        enough = min(len(self._old), len(self._new)) >= self._trial.settings.min_valid
        stands = verdict.status == "fail" and verdict.change and (enough or verdict.change.signal == ERRORS)
        return verdict if stands else self._too_few() or verdict

    def _settled(self) -> bool:
        baseline = self._trial.baseline
        # A baseline that is itself below the floor is no reason to trust a few good samples.
        if self._below_floor or below_floor(baseline.signals, self._old, self._trial.settings.min_score):
            return False
        return all(signal.settled() for signal in (*self._errors, *self._signals))

    def _plainly_below_floor(self) -> str | None:
        for spec in self._trial.baseline.signals:
            if spec.name in self._below_floor:
                values = spec.values(self._new)
                error = statistics.pstdev(values + spec.values(self._old)) / math.sqrt(len(values))
                if mean(values) + 3 * error < (self._trial.settings.min_score or 0):
                    return spec.name
        return None

    def _evidence(self, due: list[Signal]) -> Evidence | None:
        """The strongest evidence among the signals that are due, preferring changes that matter."""
        suspects = [signal for signal in due if not (self._may_pass_early and signal.settled())]
        if not suspects:
            return None
        pvalues = {id(signal): signal.pvalue() for signal in (*self._signals, *self._errors)}
        tested = sum(pvalue is not None for pvalue in pvalues.values())
        calls = min(len(self._trial.draws), self._plan.cap)
        found = [
            Evidence(
                signal.change(),
                min(1.0, pvalue * tested),
                calls if signal in self._errors else len(self._new),
            )
            for signal in suspects
            if (pvalue := pvalues[id(signal)]) is not None
        ]
        return min(found, key=_weakness, default=None)

    def _judge(self, evidence: Evidence, share: float) -> Verdict:
        trial, change = self._trial, evidence.change
        raw, severity = pool_attempts(evidence, trial.earlier, len(self._old))
        pvalue = min(1.0, raw / share)
        status: Status = "pass"
        if severity >= 1 and raw <= max(SUSPICION, self._plan.level):
            status = "fail" if pvalue <= self._plan.level else "inconclusive"
        attempt = Attempt(
            trial.attempt, status, evidence.count, evidence.z, change.severity, summary=change.summary
        )
        attempts = (*trial.earlier, attempt)
        if status == "pass":
            shown = self._worst_change() if change.signal == ERRORS else change
            return self._passed(shown, pvalue, attempts=attempts)
        reason = change.summary
        if self._is_rerun:
            reason += f" (judged with the samples of {sum(a.z is not None for a in attempts)} attempts)"
        if status == "inconclusive":
            needed = samples_needed(raw, self._plan.last_level, len(self._old), evidence.count)
            reason += f", which is unproven; about {needed} samples a side would settle it"
        borderline = status == "inconclusive" and pvalue <= CASE_SHARE * trial.settings.alpha
        return trial.verdict(
            status, reason, pvalue=pvalue, borderline=borderline, attempts=attempts, **change_fields(change)
        )

    def _worst_change(self) -> Change:
        changes = [signal.change() for signal in self._signals]
        unchanged = Change(
            self._trial.baseline.signals[0].name, self._trial.baseline.signals[0].kind, "unchanged"
        )
        return max(changes, key=lambda change: (change.severity >= 1, change.reworded), default=unchanged)

    def _passed(self, change: Change, pvalue: float, **fields: Any) -> Verdict:
        notes = []
        if change.kind == "rate" and not change.caught and self._paired is None:
            notes.append(
                f"The baseline's {change.signal} is {change.before}, so no drop could be proved."
                " Fix the behavior, or set min_score."
            )
        harmless = change.summary if change.kind == "trajectory" else "reworded, with the same facts"
        reason = harmless if change.reworded else "no regression"
        return self._trial.verdict(
            "pass", reason, pvalue=pvalue, notes=tuple(notes), **change_fields(change), **fields
        )

    def _too_few(self) -> Verdict | None:
        old, new, least = len(self._old), len(self._new), self._trial.settings.min_valid
        if min(old, new) < least:
            reason = (
                f"{old} old and {new} new valid samples give no verdict; at least {least} a side would do"
            )
        elif self._paired is not None:
            reason = too_few_pairs(len(self._paired), self._plan.level)
        else:
            reason = too_few(old, new if self._finished else self._plan.cap, self._plan.last_level)
        return (
            self._trial.verdict("inconclusive", reason, **change_fields(self._worst_change()))
            if reason
            else None
        )


def _weakness(evidence: Evidence) -> tuple[bool, float, float]:
    return evidence.change.severity < 1, evidence.pvalue, -evidence.change.severity
