"""One look at a case's samples: which of its signals are proved to have changed, and the status that follows."""

from collections.abc import Sequence
from functools import cached_property

from behaviorci.core.samples import ERRORS, valid
from behaviorci.core.trial import Trial
from behaviorci.core.verdicts import Attempt, Change, Grounds, Standing, Verdict
from behaviorci.engine.evidence import (
    SUSPICION,
    Evidence,
    pool_attempts,
    samples_needed,
    status_of,
    too_few,
    unproven,
)
from behaviorci.engine.schedule import CASE_SHARE, Schedule
from behaviorci.engine.sensitivity import misspelt_names
from behaviorci.engine.signal import Signal, Sizing
from behaviorci.engine.signals import build_signals, error_signal


class Look:
    def __init__(self, trial: Trial, plan: Schedule, *, may_pass_early: bool) -> None:
        self._trial, self._plan, self._may_pass_early = trial, plan, may_pass_early
        self._old_count, self._new_count = len(valid(trial.baseline.samples)), len(valid(trial.draws))
        sizing = Sizing(trial.settings, plan.last_level, plan.cap)
        self._signals = build_signals(trial, sizing)
        self._errors = error_signal(trial.baseline.samples, trial.draws[: plan.cap], sizing)
        self._is_rerun = any(attempt.z is not None for attempt in trial.earlier)

    def decide(self) -> Verdict | None:
        """The verdict before the last look, or None while more samples could change it."""
        if self._new_count >= self._plan.first and not self._suspects:
            return self._unchecked(self._plan.cap) or self._passed(self._shown_change(), 1.0)
        # Errors are looked at by the count of calls, the other signals by the count of valid samples.
        for due, count in ((self._errors, len(self._trial.draws)), (self._signals, self._new_count)):
            if count in self._plan.shares and (found := self._evidence(due)):
                verdict = self._judge(found, self._plan.shares[count])
                if self._is_complete(verdict, found):
                    return verdict
        return None

    def conclude(self) -> Verdict:
        """The verdict at the last look."""
        if not self._new_count:
            return self._trial.verdict("error", "there is no valid sample", Grounds())
        if found := self._evidence([*self._signals, *self._errors]):
            verdict = self._judge(found, self._plan.shares[self._plan.cap])
        elif self._is_rerun:
            verdict = self._judge([Evidence(self._shown_change(), 1.0, self._new_count)], 1.0)
        else:
            verdict = self._passed(self._shown_change(), 1.0)
        on_errors = verdict.change is not None and verdict.change.signal == ERRORS
        if verdict.status == "fail" and (on_errors or self._has_min_valid):
            return verdict
        return self._unchecked(self._new_count) or verdict

    @cached_property
    def _suspects(self) -> list[Signal]:
        signals = [*self._errors, *self._signals]
        return [signal for signal in signals if not (self._may_pass_early and signal.settled())]

    @property
    def _has_min_valid(self) -> bool:
        return min(self._old_count, self._new_count) >= self._trial.settings.min_valid

    def _evidence(self, due: Sequence[Signal]) -> list[Evidence]:
        """For each suspect that is due, its change and its p-value, corrected for the case's other signals."""
        suspects = [signal for signal in due if signal in self._suspects]
        if not suspects:
            return []
        pvalues = {id(signal): signal.pvalue() for signal in (*self._signals, *self._errors)}
        tested = sum(pvalue is not None for pvalue in pvalues.values())
        calls = min(len(self._trial.draws), self._plan.cap)
        return [
            Evidence(
                signal.change(),
                min(1.0, pvalue * tested),
                calls if signal in self._errors else self._new_count,
            )
            for signal in suspects
            if (pvalue := pvalues[id(signal)]) is not None
        ]

    def _is_complete(self, verdict: Verdict, found: Sequence[Evidence]) -> bool:
        """Whether a verdict at an early look may end the case."""
        if verdict.status not in ("fail", "changed") or not verdict.change:
            return False
        named = [verdict.change, *verdict.grounds.others]
        still_open = [evidence.change for evidence in found if evidence.change not in named]
        if verdict.status == "changed":
            # Harm that is still in question could turn it red.
            errors_in_question = any(signal in self._suspects for signal in self._errors)
            return verdict.change.unclear and not still_open and not errors_in_question
        # A rise in time or tokens is proved quickly. It must not hide a loss of quality that takes longer.
        return not verdict.change.is_cost or all(change.is_cost for change in still_open)

    def _judge(self, found: Sequence[Evidence], share: float) -> Verdict:
        """`share` is this look's part of the case's alpha."""
        trial, level = self._trial, self._plan.level
        proved = [one for one in found if one.proves(level * share)]
        lead = min(found, key=lambda one: _rank(one, one in proved))
        others = tuple(one.change for one in sorted(proved, key=lambda one: _rank(one, True)) if one != lead)
        raw, harm = pool_attempts(lead, trial.earlier, self._old_count)
        status = status_of(lead.change, harm, raw, level * share, proved)
        pvalue = min(1.0, raw / share)

        z = None if lead.change.unclear else lead.z
        attempt = Attempt(trial.attempt, status, lead.count, z, lead.change.harm, summary=lead.change.summary)
        attempts = (*trial.earlier, attempt)
        if status == "pass":
            shown = self._shown_change() if lead.change.signal == ERRORS else lead.change
            return self._passed(shown, pvalue, attempts)
        reason = "; ".join(change.summary for change in (lead.change, *others))
        if self._is_rerun:
            reason += f" (judged with the samples of {sum(a.z is not None for a in attempts)} attempts)"
        if status == "inconclusive":
            needed = samples_needed(raw, self._plan.last_level, self._old_count, lead.count)
            reason = unproven(reason, f"about {needed} samples a side")
        borderline = status != "fail" and harm >= 1 and pvalue <= CASE_SHARE * trial.settings.alpha
        standing = Standing(borderline=borderline, attempts=attempts)
        return trial.verdict(status, reason, Grounds(lead.change, others, pvalue), standing=standing)

    def _shown_change(self) -> Change:
        """The signal that stands for a case in which nothing was proved."""
        first = self._trial.baseline.signals[0]
        return max(
            (signal.change() for signal in self._signals),
            key=lambda change: (change.harm >= 1, change.improved, change.reworded),
            default=Change(first.name, first.kind, "unchanged"),
        )

    def _passed(self, change: Change, pvalue: float, attempts: tuple[Attempt, ...] = ()) -> Verdict:
        notes = misspelt_names(self._trial.settings, self._trial.baseline.signals)
        if change.kind == "rate" and not change.caught:
            notes.append(
                f"The baseline's {change.signal} is {change.before}, so no drop could be proved."
                " Fix the behavior, or set min_score."
            )
        reason = change.summary if change.reworded or change.improved else "no regression"
        grounds, standing = Grounds(change, pvalue=pvalue), Standing(attempts=attempts)
        return self._trial.verdict("pass", reason, grounds, notes=tuple(notes), standing=standing)

    def _unchecked(self, most_samples: int) -> Verdict | None:
        """A pass must not claim a check that could never have failed."""
        if not self._has_min_valid:
            reason = (
                f"{self._old_count} old and {self._new_count} new valid samples give no verdict;"
                f" at least {self._trial.settings.min_valid} a side would do"
            )
        elif self._ignores_everything():
            reason = "the setting ignore takes out every value of its outputs, so none was compared"
        else:
            reason = too_few(self._old_count, most_samples, self._plan.last_level)
        return self._trial.verdict("inconclusive", reason, Grounds(self._shown_change())) if reason else None

    def _ignores_everything(self) -> bool:
        if not self._trial.settings.ignore:
            return False
        from behaviorci.engine.ignoring import leaves_nothing  # Loaded late: it brings the reader of dates.

        return leaves_nothing(self._trial.settings.ignore, self._trial.baseline)


def _rank(evidence: Evidence, is_proved: bool) -> tuple[int, float, float]:
    """Orders a case's signals by how much a reader needs to know of them."""
    change = evidence.change
    is_harm = change.harm >= 1
    tiers = (
        is_harm and is_proved and not change.is_cost,
        is_harm and is_proved,
        is_harm and evidence.pvalue <= SUSPICION,
        change.unclear and is_proved,
        change.severity >= 1,
    )
    tier = next((place for place, applies in enumerate(tiers) if applies), len(tiers))
    return tier, evidence.pvalue, -change.severity
