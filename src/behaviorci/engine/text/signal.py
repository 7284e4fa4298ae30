"""Text as the gate sees it: a change must be real (`evidence`) and must matter (`judge`)."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from behaviorci.core.verdicts import Change
from behaviorci.engine.exact import fisher_drop
from behaviorci.engine.models.embedding import centroid
from behaviorci.engine.signal import Sizing
from behaviorci.engine.text.consensus import AGREEMENT
from behaviorci.engine.text.findings import Finding, quoted
from behaviorci.engine.text.judge import Judge, judge_for
from behaviorci.engine.text.reference import Agreement, reference_for
from behaviorci.engine.text.scrutiny import Scrutiny
from behaviorci.engine.text.shares import FlawedShare, Side

# Below this p-value, a pass says that the text was reworded.
_REWORDED_LEVEL = 0.01
# While agreement with the reference looks this likely to have risen, more samples are drawn to prove it.
_PROMISING_LEVEL = 0.2
# This many samples with a flaw in common would show in the test of their words. If it shows nothing, the model
# has only found the variety that free text always has, and which it does not look for in the baseline's samples.
_TELLING_FLAWS = 5


class TextSignal:
    def __init__(
        self, name: str, old: Sequence[str], new: Sequence[str], sizing: Sizing, reference: str = ""
    ) -> None:
        self._name, self._old, self._new, self._reference = name, tuple(old), tuple(new), reference
        self._sizing, self._settings = sizing, sizing.settings
        self._nothing_differs = not old or not new or len({*old, *new}) == 1
        self._findings: dict[str, list[Finding]] = {}

    def settled(self) -> bool:
        if not self._old or not self._new:
            return False
        shares_are_settled = all(share.is_settled for share in (*self._harms, self._doubt))
        may_prove_gain = self._sizing.level < self._gain_pvalue <= _PROMISING_LEVEL
        return shares_are_settled and not may_prove_gain and self._low_cosine is None

    def pvalue(self) -> float | None:
        return None if self._nothing_differs else self._scrutiny.pvalue

    def change(self) -> Change:
        if not self._old or not self._new:
            return Change(self._name, "text", "there is no text to compare")
        harm = max(self._harms, key=lambda share: (share.severity >= 1, not share.is_settled))
        if harm.severity >= 1:
            return harm.change()
        if self._low_cosine is not None:
            summary = (
                f"the meaning drifted: cosine {self._low_cosine:.3f} is below {self._settings.threshold}"
            )
            return dataclasses.replace(harm.change(), summary=summary, severity=1.0)
        may_prove_harm = not harm.is_settled and len(self._new) < self._sizing.cap
        if self._doubt.severity >= 1 and not may_prove_harm:
            return dataclasses.replace(self._doubt.change(), unclear=True)
        return self._harmless(harm.change())

    def _harmless(self, change: Change) -> Change:
        if self._gain_pvalue <= self._sizing.level:
            before, now = self._agreeing(self._old), self._agreeing(self._new)
            finding = f"now agrees with the expected {quoted(self._reference)}"
            summary = f"{finding} ({before} of {len(self._old)} before, {now} of {len(self._new)} now)"
            return dataclasses.replace(change, summary=summary, finding=finding, improved=True)
        if (self.pvalue() or 1) > _REWORDED_LEVEL:
            return change
        summary = f"reworded; {self._judge.checked()}"
        if change.affected:
            summary += f", except in {change.affected} of {len(self._new)} samples, which proves nothing"
        return dataclasses.replace(change, summary=summary, reworded=True)

    @cached_property
    def _harms(self) -> list[FlawedShare]:
        """Against the reference, if there is one, and against the baseline."""
        harm = self._share(self._harm)
        return [self._share(self._disagreement), harm] if self._reference else [harm]

    @cached_property
    def _doubt(self) -> FlawedShare:
        return self._share(self._any_flaw)

    def _share(self, flaw_of: Callable[[str], Finding | None]) -> FlawedShare:
        def flaws(texts: Sequence[str]) -> dict[int, Finding]:
            return {place: flaw for place, text in enumerate(texts) if (flaw := flaw_of(text))}

        new = {} if self._nothing_differs else flaws(self._new)
        # Judging the baseline's own samples takes time, and matters only once a new one is flawed.
        old = flaws(self._old) if new else {}
        # That the baseline often has one flaw is no excuse for another.
        concerns = {flaw.concerns for flaw in new.values()}
        old = {place: flaw for place, flaw in old.items() if flaw.concerns in concerns}
        if len(new) >= _TELLING_FLAWS and not old and not self._scrutiny.seems_different:
            new = {}
        return FlawedShare(self._name, Side(self._old, old), Side(self._new, new), self._sizing)

    def _findings_of(self, text: str) -> list[Finding]:
        if text not in self._findings:
            found = self._judge.findings(text, self._scrutiny)
            self._findings[text] = self._beside_reference(text, found) if found and self._reference else found
        return self._findings[text]

    def _harm(self, text: str) -> Finding | None:
        harmful = [finding for finding in self._findings_of(text) if finding.harmful]
        return next((one for one in reversed(harmful) if not one.tentative or self._is_consistent(one)), None)

    def _is_consistent(self, finding: Finding) -> bool:
        """The model's mistakes come and go with the wording. What is really wrong is wrong in every new wording."""
        return self._harm_counts[finding.subject] >= AGREEMENT * self._scrutiny.reworded_samples

    @cached_property
    def _harm_counts(self) -> Counter[tuple[str, str]]:
        return Counter(one.subject for text in self._new for one in self._findings_of(text) if one.harmful)

    def _any_flaw(self, text: str) -> Finding | None:
        return max(self._findings_of(text), key=lambda finding: finding.harmful, default=None)

    def _beside_reference(self, text: str, found: list[Finding]) -> list[Finding]:
        """A baseline that is wrong is no standard, and an answer that is right may be put in any words."""
        baseline = self._judge.baseline
        if self._agreement(text) is not Agreement.AGREES:
            was_wrong = self._agreement(baseline.commonest.text) is Agreement.DISAGREES
            return [
                dataclasses.replace(one, harmful=False) if was_wrong and one.kind != "trait" else one
                for one in found
            ]
        if baseline.agreed(self._agreeing(self._old)):
            return [one for one in found if one.harmful or one.kind in ("added", "missing", "trait")]
        found = self._judge.findings(text, self._scrutiny, complete=True)
        return reference_for(self._reference).beyond_the_fix(text, found, baseline)

    def _agreement(self, text: str) -> Agreement:
        return reference_for(self._reference).agreement(text, ask_model=self._scrutiny.seems_different)

    def _agreeing(self, texts: Sequence[str]) -> int:
        return sum(self._agreement(text) is Agreement.AGREES for text in texts)

    def _disagreement(self, text: str) -> Finding | None:
        disagrees = self._agreement(text) is Agreement.DISAGREES
        return reference_for(self._reference).finding(text) if disagrees else None

    @cached_property
    def _gain_pvalue(self) -> float:
        """Of a rise in the share of samples that agree with the reference."""
        if not self._reference or self._nothing_differs or not (agreeing := self._agreeing(self._new)):
            return 1.0
        return fisher_drop(agreeing, len(self._new), self._agreeing(self._old), len(self._old))

    @cached_property
    def _judge(self) -> Judge:
        return judge_for(self._old, self._settings.embedding_model)

    @cached_property
    def _scrutiny(self) -> Scrutiny:
        return Scrutiny(self._judge.baseline, self._old, self._new)

    @cached_property
    def _low_cosine(self) -> float | None:
        """The cosine of the two centroids, if `threshold` is set and the cosine is below it."""
        threshold, model = self._settings.threshold, self._settings.embedding_model
        if threshold is None or self.pvalue() is None:
            return None
        cosine = round(float(np.dot(centroid(self._old, model), centroid(self._new, model))), 6)
        return cosine if cosine < threshold else None
