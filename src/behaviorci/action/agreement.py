"""Is a fresh recording the behavior that the reviewer was shown? During an outage it is not."""

import dataclasses
from collections.abc import Sequence

from behaviorci.core.baselines import Baseline
from behaviorci.core.replies import is_reply_with_calls, reply_of
from behaviorci.core.samples import OUTPUT, Sample, SignalSpec, unpacked, valid
from behaviorci.core.settings import Settings
from behaviorci.core.snapshots import judge_snapshot
from behaviorci.core.trial import Trial
from behaviorci.engine.assess import assess_once
from behaviorci.engine.service import centroid
from behaviorci.engine.text.reading import read

# The share of labels on which a sound recording may be refused. It is higher than the gate's alpha, because
# few samples were shown, and a wrong refusal costs only a second try.
_ALPHA = 0.05
# The cases share that budget, but none gets less than this, which three samples against 30 can still reach.
_LEAST_LEVEL = 0.002
# What an app gives when it catches its provider's failure.
_OUTAGE_TRAITS = frozenset({"an empty answer", "an error message", "a traceback"})
# One such sample is a stray, which the gate does not take for usual behavior.
_MOST_STRAYS = 1


def agrees(recording: Baseline, shown: Sequence[Sample], settings: Settings, cases: int) -> bool:
    """`cases` is the number that are being accepted together."""
    # The recording has met `min_score` already, and the few shown samples need not.
    settings = dataclasses.replace(settings, min_score=None)
    if recording.centroid:
        trial = Trial("", recording, tuple(shown), settings)
        return judge_snapshot(trial, centroid(shown, settings), ()).status == "pass"

    fresh = valid(recording.samples)
    if _holds_unshown_outage(fresh, shown):
        return False
    scores = [spec for spec in recording.signals if spec.scored and spec.values(shown)]
    content = [spec for spec in recording.signals if not spec.scored]
    # A wrong answer and an apology get the same score, so their words are compared too.
    if not content and all(isinstance(sample.output, str) for sample in (*shown, *fresh)):
        content = [SignalSpec(OUTPUT, "text")]

    def departs(signals: Sequence[SignalSpec], old: Sequence[Sample], new: Sequence[Sample]) -> bool:
        if not signals:
            return False
        level = max(_ALPHA / cases, _LEAST_LEVEL)
        # `min_valid` would turn a difference that is proved into no verdict.
        lenient = dataclasses.replace(settings, min_valid=1)
        trial = Trial("", Baseline(tuple(signals), tuple(old)), tuple(new), lenient)
        return assess_once(trial, level).status in ("fail", "changed")

    # Better scores than the shown ones do no harm, and are to be expected: those were picked for failing.
    return not (departs([*scores, *content], shown, fresh) or departs(content, fresh, shown))


def _holds_unshown_outage(fresh: Sequence[Sample], shown: Sequence[Sample]) -> bool:
    """A short outage hits too few samples for a test against the few shown ones. It is known by its words."""
    seen = {sign for sample in shown for sign in _signs_of_outage(sample.output)}
    return sum(bool(_signs_of_outage(sample.output) - seen) for sample in fresh) > _MOST_STRAYS


def _signs_of_outage(output: object) -> frozenset[str]:
    reply = unpacked(reply_of(output))
    if isinstance(reply, dict):
        # A field may rightly be empty.
        signs = [_signs_of_outage(value) for value in reply.values() if value]
        return frozenset(["an error message"] if reply.get("error") else []).union(*signs)
    # An agent may rightly call its tools without a word.
    if not isinstance(reply, str) or (not reply and is_reply_with_calls(output)):
        return frozenset()
    return _OUTAGE_TRAITS.intersection(read(reply).traits)
