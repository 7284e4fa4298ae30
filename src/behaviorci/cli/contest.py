"""One candidate's run against the base's: a verdict for each metric, with what a reader must know of it."""

import dataclasses
import shlex
from collections.abc import Iterator, Mapping

import numpy as np

from behaviorci.core.redaction import Redactor
from behaviorci.core.samples import HIGHER_BETTER, LOWER_BETTER, Polarity, SignalSpec
from behaviorci.core.settings import Settings
from behaviorci.core.verdicts import Status, Verdict
from behaviorci.engine.paired_gate import Pairs, judge_pairs
from behaviorci.importers.direction import direction_of, is_spending
from behaviorci.importers.names import without_variant
from behaviorci.importers.pairing import PairedInputs, PairedMetric, PairedSide
from behaviorci.importers.run import EvalRun
from behaviorci.importers.setups import aligned
from behaviorci.report.plain import count, number, one_line

_MOST_LISTED = 5


class Contest:
    def __init__(self, base: EvalRun, candidate: EvalRun) -> None:
        self.base, self.candidate, self._setup_notes = aligned(base, candidate)
        self._lost_setups = len(base.metrics) > len(self.base.metrics)
        self._inputs = PairedInputs(self.base, self.candidate)
        self._pairings: dict[str, PairedMetric] = {}
        self._redact = Redactor().text

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys([*self.base.metrics, *self.candidate.metrics]))

    def notes(self) -> Iterator[str]:
        source = self.candidate.source
        yield from (*self.base.notes, *self.candidate.notes, *self._setup_notes, self._inputs.note)
        if added := self._inputs.added:
            yield f"Left out: {count(added, 'input')} that only {source} has."
        if dropped := self._inputs.dropped:
            yield f"Left out: {count(dropped, 'input')} that the data set of {source} no longer has."
        if any(pairing.is_uneven for pairing in self._pairings.values()):
            yield "Where the runs repeat an input unequally often, as many repeats count as both have."

    def cautions(self) -> Iterator[str]:
        """For the headline: what the base checked, and this run did not."""
        if self._lost_setups:
            yield "a prompt or provider was removed"
        if dropped := self._inputs.dropped:
            yield f"{count(dropped, 'input')} no longer checked"

    def broken_cases(self, settings: Settings) -> Iterator[Verdict]:
        """Our own cases that only this candidate fails. A mean over the suite must not make up for them."""
        before = self.base.outcomes
        broken = {
            case: why for case, why in self.candidate.outcomes.items() if why and before.get(case) == ""
        }
        if broken:
            reason = f"{count(len(broken), 'case')} passed in {self.base.source}, and not in {self.candidate.source}"
            details = "\n".join(self._quote(f"{case}: {why}", 200) for case, why in broken.items())
            yield Verdict(
                "own checks", "fail", 0, reason, details=details, settings=settings
            ).standing_alone()

    def pairing(self, metric: str) -> PairedMetric:
        if metric not in self._pairings:
            self._pairings[metric] = self._inputs.pair(metric)
        return self._pairings[metric]

    def spec(self, metric: str, polarity: Polarity = HIGHER_BETTER) -> SignalSpec:
        pairing = self.pairing(metric)
        spends = polarity == LOWER_BETTER and is_spending(self._spelling(metric))
        is_rate = pairing.old.is_binary and pairing.new.is_binary and not spends
        return SignalSpec(metric, "rate" if is_rate else "score", polarity, measured=spends)

    def verdict(self, metric: str, settings: Settings, level: float, said: Mapping[str, Polarity]) -> Verdict:
        """`said` holds the directions that the user gave."""
        pairing = self.pairing(metric)
        polarity, grounds = (said[metric], "") if metric in said else self._direction(metric)
        spec = dataclasses.replace(self.spec(metric, polarity or HIGHER_BETTER), name=self._redact(metric))
        if unfit := self._unfit(metric, pairing):
            verdict = Verdict(spec.name, unfit[0], 0, unfit[1], settings=settings).standing_alone()
        else:
            pairs = Pairs(pairing.old.scores, pairing.new.scores, pairing.old.lost, pairing.new.lost)
            ask = "" if polarity else _ask_for_direction(spec.name)
            verdict = judge_pairs(spec.name, pairs, spec, settings, level, ask=ask)
        notes = tuple(filter(None, dict.fromkeys((grounds, *self._losses(metric, pairing)))))
        details = ""
        if verdict.status != "pass":
            rose = bool(verdict.effect and verdict.effect > 0)
            sign, word = (spec.sign, "got worse") if polarity else (-1, "rose") if rose else (1, "fell")
            details = "\n".join(self._worst_inputs(pairing, sign, word))
        return dataclasses.replace(verdict, notes=notes, details=details)

    def _spelling(self, metric: str) -> str:
        return self.base.spellings.get(metric, metric)

    def _direction(self, metric: str) -> tuple[Polarity | None, str]:
        """What the files say, else what the name says. With a note, unless it is as anyone would expect."""
        by_name = direction_of(self._spelling(metric))
        stated = {**self.candidate.polarities, **self.base.polarities}
        polarity = stated.get(metric) or stated.get(without_variant(metric))
        if polarity is None and by_name == LOWER_BETTER:
            return by_name, "Lower is better, going by its name; --higher-better overrides that."
        if polarity and polarity != (by_name or HIGHER_BETTER):
            return (
                polarity,
                f"{'Lower' if polarity == LOWER_BETTER else 'Higher'} is better, as the file says.",
            )
        return polarity or by_name, ""

    def _unfit(self, metric: str, pairing: PairedMetric) -> tuple[Status, str] | None:
        """The status and its reason, where the runs leave too little to compare."""
        base, candidate = self.base, self.candidate
        for run in (candidate, base):
            if run.unfinished:
                return "error", f"{run.source} is incomplete: {run.unfinished}. Run it again"
        leave_out = "To leave it out, choose the others with --metric"
        if metric not in base.metrics:
            return "new", f"{base.source} has no scores for this metric. {leave_out}"
        if metric not in candidate.metrics:
            return "error", f"{candidate.source} has no scores for this metric. {leave_out}"
        if len({run.polarities[metric] for run in (base, candidate) if metric in run.polarities}) > 1:
            return (
                "error",
                "the runs disagree on which way is better, so it was scored in two ways. Run both alike",
            )
        usable = int(np.isfinite(pairing.old.scores + pairing.new.scores).sum())
        inputs = len(pairing.places) + pairing.dropped
        if 2 * usable < inputs or not usable:
            return "error", f"only {usable:,} of {count(inputs, 'input')} have a score in both runs"
        for run, side in ((candidate, pairing.new), (base, pairing.old)):
            if side.lost.mean() > 0.5:
                return "error", f"most samples of {run.source} errored or are missing"
        return None

    def _losses(self, metric: str, pairing: PairedMetric) -> Iterator[str]:
        for run, side in ((self.base, pairing.old), (self.candidate, pairing.new)):
            if metric in run.metrics or side.first_error:
                yield from self._side_losses(run.source, side)

    def _side_losses(self, source: str, side: PairedSide) -> Iterator[str]:
        if side.errored:
            example = f", as in: {self._quote(side.first_error, 150)}" if side.first_error else "."
            yield f"{side.errored:,} of {count(side.samples, 'sample')} in {source} errored{example}"
        if side.missing:
            yield f"{source} lacks {side.missing:,} of {count(len(side.scores), 'input')}."

    def _worst_inputs(self, pairing: PairedMetric, sign: int, word: str) -> Iterator[str]:
        rows, places, old, new = self.base.rows, pairing.places, pairing.old.scores, pairing.new.scores
        both = np.isfinite(old + new)
        places, old, new = places[both], old[both], new[both]
        if self.base.is_ours:  # Its pairs are single samples, and a reader wants the case.
            _, first, cases = np.unique(
                [rows.ids[place] for place in places], return_index=True, return_inverse=True
            )
            places, old, new = (
                places[first],
                *(np.bincount(cases, side) / np.bincount(cases) for side in (old, new)),
            )
        gains = sign * (new - old)
        if worse := int((gains < 0).sum()):
            yield f"{worse:,} of {count(len(gains), 'case' if self.base.is_ours else 'input')} {word}. By the most:"
        for index in np.argsort(gains, kind="stable")[: min(worse, _MOST_LISTED)]:
            input_id, text = rows.ids[places[index]], rows.texts[places[index]]
            prompt = f"  {self._quote(text, 80)}" if text not in ("", input_id) else ""
            yield f"  {number(old[index])} → {number(new[index])}  {self._quote(input_id, 80)}{prompt}"

    def _quote(self, text: str, length: int) -> str:
        # Redacted first: a secret that is cut short is no longer recognized.
        return one_line(self._redact(text), length)


def _ask_for_direction(metric: str) -> str:
    name = shlex.quote(without_variant(metric))
    return (
        f"Neither the file nor the name says which way is better. Pass --higher-better {name} or"
        f" --lower-better {name}, or set directions in [tool.behaviorci]"
    )
