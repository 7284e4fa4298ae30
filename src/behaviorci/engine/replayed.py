"""The test of a case that was replayed, and made something else of the recorded answers than it used to.

Its samples go through the usual gate, all at once. They are also pairs: each has the same answers as a recorded
sample, and came out the same in two replays. So a difference within a pair is the code's doing and no noise,
even in too few samples for the gate to prove it.
"""

import dataclasses
from collections.abc import Sequence

from behaviorci.core.codec import dumps
from behaviorci.core.samples import Sample, SignalSpec, below_floor, valid
from behaviorci.core.trial import Trial
from behaviorci.core.verdicts import Change, Grounds, Status, Verdict
from behaviorci.engine.assess import assess_once
from behaviorci.engine.rulings import worse_on_recorded_answers
from behaviorci.engine.schedule import schedule
from behaviorci.engine.signal import Sizing
from behaviorci.engine.signals import build_signals, error_signal, scored_signal

# One or two odd answers show that something changed, but say little about how often it happens.
_FEWEST_TO_FAIL = 3
# A live judge has a noise of its own, so its score must be below this share of the baseline's to count.
_POOR_RESULT = 0.9
# Reading a pair of texts can take a model, and a few pairs show what a change in the code does.
_MOST_PAIRS_READ = 8
# The signals look for what many samples agree on, so one output is given to them this many times.
_COPIES = 10
_NO_FINDING: tuple[Status, Change | None] = ("pass", None)


def assess_replayed(
    trial: Trial, recorded: Sequence[Sample], differing: Sequence[int], altered: Sequence[int]
) -> Verdict:
    """`recorded` holds what each of the trial's draws used to be, and `differing` the places where it is not.

    At the places in `altered`, the old and the new output can be compared one to one.
    """
    plan = schedule(trial.settings, trial.family)
    pairs = _ReplayedPairs(trial, recorded, differing, Sizing(trial.settings, plan.last_level, plan.cap))
    scored = pairs.score_findings()
    findings = [*scored, *pairs.error_findings(), *(pairs.output_findings() or pairs.pair_findings(altered))]
    settings, baseline = trial.settings, trial.baseline
    if not scored and not below_floor(baseline.signals, baseline.samples, settings.min_score):
        # The baseline as a whole meets the floor. The part of it that was stored need not.
        settings = dataclasses.replace(settings, min_score=None)
    verdict = assess_once(dataclasses.replace(trial, settings=settings), plan.level)
    status, change = min(findings, key=lambda finding: finding[0] != "fail") if findings else _NO_FINDING
    if verdict.status == "fail" or (verdict.status == "changed" and status != "fail"):
        return verdict.standing_alone()
    if change:
        reason = f"with the same answers from the model, {change.summary}"
        return trial.verdict(status, reason, Grounds(change)).standing_alone()
    shown = verdict.change
    if verdict.status == "pass" and shown and (shown.improved or shown.reworded):
        return trial.verdict(
            "pass", verdict.reason, Grounds(dataclasses.replace(shown, caught=""))
        ).standing_alone()
    reason = f"no regression in {len(recorded)} replayed samples"
    return trial.verdict("pass", reason, Grounds()).standing_alone()


def with_odd_answer(verdict: Verdict, trial: Trial, recorded: Sample, now: Sample) -> Verdict:
    """For a case that went live at a later sample. Its earlier answers had led to the same requests as before."""
    plan, old = schedule(trial.settings, trial.family), trial.baseline.samples
    sizing = Sizing(trial.settings, plan.last_level, plan.cap)
    signals = error_signal([recorded], [now], sizing) if recorded.error is None else []
    for spec in trial.baseline.signals:
        before, after, usual = spec.values([recorded]), spec.values([now]), spec.values(old)
        if spec.scored and before and after:
            better = sum(spec.sign * (value - after[0]) > 0 for value in usual)
            if better >= _POOR_RESULT * len(usual):
                signals.append(scored_signal(spec, before, after, sizing))
    harms = [change for signal in signals if (change := signal.change()).harm >= 1]
    return worse_on_recorded_answers(verdict, harms[0]) if harms else verdict


class _ReplayedPairs:
    def __init__(
        self, trial: Trial, recorded: Sequence[Sample], differing: Sequence[int], sizing: Sizing
    ) -> None:
        self._trial, self._recorded, self._sizing = trial, recorded, sizing
        self._differing = [(recorded[place], trial.draws[place]) for place in differing]

    def score_findings(self) -> list[tuple[Status, Change]]:
        found = (self._score_finding(spec) for spec in self._trial.baseline.signals if spec.scored)
        return [finding for finding in found if finding]

    def error_findings(self) -> list[tuple[Status, Change]]:
        broken = sum(old.error is None and new.error is not None for old, new in self._differing)
        signals = error_signal(self._recorded, self._trial.draws, self._sizing) if broken else []
        return [_finding(signal.change(), broken) for signal in signals]

    def output_findings(self) -> list[tuple[Status, Change]]:
        pairs = [(old, new) for old, new in self._differing if old.error is None and new.error is None]
        olds, news = [old for old, _ in pairs], [new for _, new in pairs]
        among_them = self._output_change(news)
        # An answer that was odd before is no finding now. After a refresh, the old outputs are not at hand.
        before = self._output_change([old for old in olds if old.output is not None])
        if not among_them or among_them.severity < 1 or (before and before.severity >= among_them.severity):
            return []
        overall = self._output_change(valid(self._trial.draws))
        if not overall or not overall.affected:
            return [_finding(dataclasses.replace(among_them, flaws=()), 0)]
        # Reading text is fallible. Where most of the altered outputs look sound, the rest may be misread.
        is_usual = 2 * among_them.affected >= len(news)
        return [_finding(overall, among_them.affected if is_usual else 0)]

    def pair_findings(self, places: Sequence[int]) -> list[tuple[Status, Change]]:
        """Two labels that are swapped leave the outputs as a whole just as they were."""
        pairs = [(self._recorded[place], self._trial.draws[place]) for place in places]
        distinct = {
            dumps([old.output, new.output]): (old, new)
            for old, new in pairs
            if old.output is not None and new.error is None
        }
        for old, new in list(distinct.values())[:_MOST_PAIRS_READ]:
            change = self._output_change([new] * _COPIES, against=[old] * _COPIES)
            if change and change.severity >= 1:
                found = f": {change.finding}" if change.finding else ""
                summary = f"{len(pairs)} of {len(self._recorded)} outputs differ from what they were{found}"
                shown = {
                    "old_example": old.output,
                    "new_example": new.output,
                    "affected": len(pairs),
                    "flaws": (),
                }
                return [_finding(dataclasses.replace(change, summary=summary, **shown), 0)]
        return []

    def _score_finding(self, spec: SignalSpec) -> tuple[Status, Change] | None:
        worse = [
            (old, new)
            for old, new in self._differing
            if spec.name in old.scores.keys() & new.scores.keys()
            and spec.sign * (new.scores[spec.name] - old.scores[spec.name]) < 0
        ]
        if not worse or self._score_change(spec, *zip(*worse, strict=True)).severity < 1:
            return None
        # A test that passes once in a while by its own luck fails in every replay too, and proves nothing.
        is_constant = len(set(spec.values(self._trial.draws))) == 1
        may_be_luck = is_constant and 2 * len(worse) < len(self._recorded)
        return _finding(
            self._score_change(spec, self._recorded, self._trial.draws), 0 if may_be_luck else len(worse)
        )

    def _score_change(self, spec: SignalSpec, old: Sequence[Sample], new: Sequence[Sample]) -> Change:
        return scored_signal(spec, spec.values(old), spec.values(new), self._sizing).change()

    def _output_change(self, samples: Sequence[Sample], against: Sequence[Sample] = ()) -> Change | None:
        """The worst that these outputs show against the baseline's, or against others."""
        baseline = self._trial.baseline
        if not samples or not (specs := tuple(spec for spec in baseline.signals if not spec.scored)):
            return None
        trial = dataclasses.replace(
            self._trial,
            baseline=dataclasses.replace(baseline, signals=specs, samples=tuple(against) or baseline.samples),
            draws=tuple(samples),
        )
        changes = (signal.change() for signal in build_signals(trial, self._sizing))
        return max(changes, key=lambda change: (change.harm, change.severity), default=None)


def _finding(overall: Change, affected: int) -> tuple[Status, Change]:
    if affected >= _FEWEST_TO_FAIL and overall.harm >= 1:
        return "fail", overall
    return "changed", dataclasses.replace(overall, unclear=True)
