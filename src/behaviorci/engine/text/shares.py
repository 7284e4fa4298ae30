"""How the share of flawed samples moved, and how to report that."""

import dataclasses
from collections import Counter
from collections.abc import Sequence

from behaviorci.core.verdicts import Change, Flaw
from behaviorci.engine.exact import fisher_drop
from behaviorci.engine.rates import rate_difference
from behaviorci.engine.sensitivity import severity, share_sensitivity
from behaviorci.engine.signal import Sizing
from behaviorci.engine.stopping import Share, share_is_settled
from behaviorci.engine.text.findings import Finding, quoted
from behaviorci.engine.text.reading import read

# How much likelier "unchanged" must be than a change in half the samples before sampling stops. Three clean
# samples are enough for this.
_PASS_ODDS = 6.0
# Rewording alone makes the p-value tiny. So flawed samples must also be most of them, or be this unlikely at
# the baseline's own rate. Until then, their severity is held just below what counts.
_OBVIOUS_RISE = 0.5
_FLAW_LEVEL = 0.05
_UNPROVEN_SEVERITY = 0.99


@dataclasses.dataclass(frozen=True)
class Side:
    """The old or the new samples."""

    texts: Sequence[str]
    flaws: dict[int, Finding]  # By the sample's place.


class FlawedShare:
    def __init__(self, name: str, old: Side, new: Side, sizing: Sizing) -> None:
        self._name, self._old, self._new = name, old, new
        old_count, new_count, flawed = len(old.texts), len(new.texts), len(new.flaws)
        # The model does not read the baseline's own samples, but a claim's support tells how many lack it.
        lacking = [old_count - finding.support for finding in new.flaws.values() if finding.kind == "missing"]
        usual = max([len(old.flaws), *lacking])
        before, now = Share(old_count - usual, old_count), Share(new_count - flawed, new_count)
        self._sensitivity = share_sensitivity(sizing.settings, name, before.good / max(old_count, 1))
        self.is_settled = share_is_settled(before, now, self._sensitivity, sizing, _PASS_ODDS)
        self._rise, self._low, self._high = rate_difference(usual, old_count, flawed, new_count)
        self.severity = severity(self._rise, self._sensitivity.floor)
        if self._rise < _OBVIOUS_RISE and fisher_drop(flawed, new_count, usual, old_count) > _FLAW_LEVEL:
            self.severity = min(self.severity, _UNPROVEN_SEVERITY)

    def change(self) -> Change:
        old_example, new_example = _most_typical(self._old.texts), _most_typical(self._new.texts)
        change = Change(
            self._name,
            "text",
            "the text is as before",
            quoted(old_example),
            quoted(new_example),
            effect=0.0 - self._rise,
            ci_low=-self._high,
            ci_high=-self._low,
            severity=self.severity,
            caught=f"a change in {self._sensitivity.detect:.0%} of samples",
            affected=len(self._new.flaws),
            flaws=tuple(Flaw(place, str(finding)) for place, finding in self._new.flaws.items()),
            old_example=old_example,
            new_example=new_example,
        )
        return self._naming_the_commonest_flaw(change) if self._rise > 0 else change

    def _naming_the_commonest_flaw(self, change: Change) -> Change:
        old, new = self._old, self._new
        subject, times = Counter(finding.subject for finding in new.flaws.values()).most_common(1)[0]
        finding = Counter(one for one in new.flaws.values() if one.subject == subject).most_common(1)[0][0]
        text = next(new.texts[place] for place, one in new.flaws.items() if one == finding)
        times_before = sum(own.subject == subject for own in old.flaws.values())
        summary = finding.counted(len(old.texts), times_before, len(new.texts), times)
        if finding.kind == "trait":
            summary += f": {quoted(text)}"
        if times < change.affected:
            summary += f"; {change.affected - times} more changed in other ways"
        sound = [one for place, one in enumerate(old.texts) if place not in old.flaws]
        return dataclasses.replace(
            change,
            summary=summary,
            finding=str(finding),
            before=finding.before or change.before,
            after=finding.after or change.after,
            old_example=_closest(text, _saying(finding.before, sound) or sound),
            new_example=text,
        )


def _most_typical(texts: Sequence[str]) -> str:
    """The most frequent text; among equals, the one of middling length."""
    counts = Counter(texts)
    most = max(counts.values())
    tied = sorted((text for text in counts if counts[text] == most), key=lambda text: (len(text), text))
    return tied[len(tied) // 2]


def _saying(quotation: str, texts: Sequence[str]) -> list[str]:
    """Those with the sentence that a reason quotes. A diff against a slip of the baseline would hide the change."""
    return [text for text in texts if any(quoted(one.text) == quotation for one in read(text).sentences)]


def _closest(text: str, old: Sequence[str]) -> str:
    """The text of the baseline that gives the smallest diff."""
    words = set(read(text).key)
    return min(sorted(set(old)), key=lambda other: len(words.symmetric_difference(read(other).key)))
