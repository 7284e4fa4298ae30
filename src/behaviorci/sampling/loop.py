"""The one draw-until-decided loop. A front door draws `wanted` samples and adds them, until there is a verdict."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from behaviorci.core.baselines import Baseline
from behaviorci.core.codec import digest
from behaviorci.core.database import Database
from behaviorci.core.errors import BehaviorError
from behaviorci.core.plan import case_key
from behaviorci.core.samples import Sample, below_floor, valid
from behaviorci.core.snapshots import judge_snapshot
from behaviorci.core.trial import Trial
from behaviorci.core.verdicts import Attempt, Status, Verdict
from behaviorci.sampling import recording
from behaviorci.sampling.context import RunContext
from behaviorci.sampling.definition import Definition
from behaviorci.sampling.drawing import Draw
from behaviorci.sampling.engine_link import engine
from behaviorci.sampling.tally import Tally

# Calls that must all fail to make an outage; twice as many where the baseline saw errors too.
_OUTAGE_CALLS = 5
# Enough to tell a rule that always breaks from one that sometimes does.
_BREACH_CALLS = 3


class CaseRun:
    def __init__(self, definition: Definition, path: Path, context: RunContext) -> None:
        if context.plan.fail_on is not None:
            settings = definition.settings.updated({"fail_on": context.plan.fail_on})
            definition = dataclasses.replace(definition, settings=settings)
        context = dataclasses.replace(context, redactor=context.redactor.knowing())
        self.redactor = context.redactor
        self.definition, self._path, self._context = definition, path, context
        self._settings = definition.settings
        self._tally = Tally(definition, context.redactor)
        self._earlier = (
            () if context.mode == "update" else context.plan.memory.unsettled.get(definition.id, ())
        )
        self._database = (
            Database(context.root / self._settings.cache) if self._settings.cache else context.database
        )
        self._baseline: Baseline | None = None
        self._notes: list[str] = []
        self.recording = False
        self.wanted = 0
        self.verdict: Verdict | None = None
        try:
            self._begin()
        except BehaviorError as error:
            self.end("error", str(error))

    def next_batch(self, most: int) -> int:
        """How many samples to draw now; none once there is a verdict."""
        if not self.verdict and not self.recording and not self._tally.samples:
            self._advance(self._cached())
        size = 0 if self.verdict else min(most, self.wanted)
        if size and not self._context.budget.allows(size, self._settings.max_calls):
            self.end("error", f"the run's budget of {self._settings.max_calls} calls (max_calls) ran out")
            return 0
        return size

    def add(self, draws: Sequence[Draw]) -> None:
        self._tally.add(map(self._of_baseline_kind, draws))
        self.wanted -= len(draws)
        if self.recording:
            total = recording.recording_size(self._settings)
            self._context.progress.recorded(self.definition.id, self._tally.valid, total, len(draws))
        self._advance()

    def end(self, status: Status, reason: str, **fields: Any) -> Verdict:
        """Stop without asking the engine."""
        tally, reason = self._tally, self._context.redactor.text(reason)
        fields = {"draws": tuple(tally.samples), "baseline": self._baseline, **fields}
        return self._finish(Verdict(self.definition.id, status, 0, reason, tally.valid, **fields))

    def end_on_breach(self) -> bool:
        """Fail now if any sample broke a rule."""
        if self._tally.breaches:
            self.end("fail", self._tally.breach_reason(), rule=True)
        return bool(self._tally.breaches)

    def _begin(self) -> None:
        context, case_id, model = self._context, self.definition.id, self._settings.model
        if context.plan.only is not None and case_id not in context.plan.only:
            self.end("skipped", "not selected")
            return
        baseline = self._baseline = context.store.get(self._path, case_id)
        if context.records(baseline is not None):
            self.recording = True
        elif not baseline:
            self.end("new", "it has no baseline yet")
        elif reason := recording.mismatch(self.definition, baseline, context):
            self.end("new", reason)
        elif context.mode == "record":
            self.end("skipped", "it has a baseline already")
        elif baseline.model != model:
            self.recording = self._settings.on_model_change == "record" and bool(baseline.model and model)
            outcome = ", so the baseline was recorded anew and nothing was compared" if self.recording else ""
            self._notes.append(
                f"The model changed from {baseline.model or 'unnamed'} to {model or 'unnamed'}{outcome}."
            )
        if self.recording:
            self.wanted = recording.recording_size(self._settings)
        elif not self.verdict:
            self._carry_over()

    def _carry_over(self) -> None:
        """A re-run is no second roll of the dice: what an earlier attempt settled stays settled."""
        assert self._baseline
        memory = self._context.plan.memory
        has_scores = any(spec.scored for spec in self._baseline.signals)
        pooled_again = memory.suite_failed and (has_scores or memory.suite_failed_on_errors)
        if self._earlier and self._earlier[-1].rule:
            self.end("fail", self._earlier[-1].summary, rule=True, carried=True, attempts=self._earlier)
        elif (
            not (self._earlier or pooled_again)
            and case_key(self.definition.id) in self._context.passed_before
        ):
            self.end("pass", "passed in an earlier attempt", carried=True)

    def _advance(self, cached: Sequence[Sample] = ()) -> None:
        self._tally.samples += cached
        try:
            if not self._ends_early() and self.wanted <= 0:
                self._record() if self.recording else self._check()
        except BehaviorError as error:
            self.end("error", str(error))

    def _ends_early(self) -> bool:
        tally = self._tally
        flaky = self._baseline and len(valid(self._baseline.samples)) < len(self._baseline.samples)
        if tally.breaches:
            if (
                self.wanted <= 0
                or tally.calls >= _BREACH_CALLS
                or any(breach.at_once for breach in tally.breaches)
            ):
                self.end_on_breach()
            return True
        if tally.misuse:
            raise BehaviorError(tally.misuse)
        if not tally.valid and tally.errors >= _OUTAGE_CALLS * (2 if flaky else 1):
            raise BehaviorError(f"all {tally.calls} calls failed: {tally.samples[-1].error}")
        if self.recording and recording.too_many_errors(tally, self._settings):
            latest = next(sample.error for sample in reversed(tally.samples) if sample.error)
            raise BehaviorError(
                f"nothing was recorded, since {tally.errors} of {tally.calls} calls failed: {latest}"
            )
        if self.recording and tally.valid:
            recording.require_gateable(tally, self._settings)
        return False

    def _record(self) -> None:
        self.wanted = recording.recording_size(self._settings) - self._tally.valid
        if self.wanted > 0:
            return
        for reason in below_floor(
            self._tally.signals, self._tally.samples, self._settings.min_score
        ).values():
            self.end("fail", f"{reason}, so nothing was recorded", rule=True)
            return
        baseline = recording.make_baseline(self.definition, self._tally, self._context)
        self._context.store.put(self._path, self.definition.id, baseline)
        self._baseline = baseline
        for spec in baseline.signals:
            if (
                spec.kind == "rate"
                and spec.polarity == "higher_better"
                and not any(spec.values(baseline.samples))
            ):
                self._notes.append(
                    f"Its {spec.name} is 0%, so it cannot regress. Fix the behavior, or set min_score."
                )
        self.end("recorded", f"recorded {len(valid(baseline.samples))} samples", draws=())

    def _check(self) -> None:
        assert self._baseline
        if not self._tally.samples:
            self._baseline = recording.redacted(self._baseline, self.redactor)
        plan, tally = self._context.plan, self._tally
        trial = Trial(
            self.definition.id,
            self._baseline,
            tuple(tally.samples),
            self._settings,
            self._context.family,
            self._earlier,
            plan.memory.attempt + 1,
            plan.exhaustive,
        )
        answer = self._snapshot(trial) if self._settings.samples else engine().assess(trial)
        if isinstance(answer, int):
            self.wanted = answer
        elif (
            answer.status != "fail"
            and tally.calls
            and (names := recording.other_measures(self._baseline, tally))
        ):
            self.end("new", f"what it measures changed since the baseline was recorded: {', '.join(names)}")
        else:
            self._finish(answer)

    def _snapshot(self, trial: Trial) -> Verdict | int:
        size, tally = self._settings.samples or 1, self._tally
        if tally.errors >= max(size, _OUTAGE_CALLS):
            raise BehaviorError(f"{tally.errors} of {tally.calls} calls failed")
        if tally.valid < size:
            return size - tally.valid
        history = self._context.database.passing_scores(trial.id, digest(trial.baseline.centroid))
        return judge_snapshot(trial, engine().centroid(trial.draws, self._settings), history)

    def _of_baseline_kind(self, draw: Draw) -> Draw:
        """A value that the baseline's signal cannot hold counts as an error."""
        if self.recording or not self._baseline or draw.error or draw.breaches:
            return draw
        given = {spec.name: value for spec, value in draw.scores.items()}
        for spec in self._baseline.signals:
            lacking = (
                draw.kind and spec is self._baseline.signals[0] and spec.scored and spec.name not in given
            )
            if lacking or (spec.kind == "rate" and given.get(spec.name, 0) not in (0, 1)):
                problem = f"the baseline holds a {spec.kind}, and this sample does not. If intended, record it again"
                return dataclasses.replace(draw, error=TypeError(problem))
        return draw

    def _cache_key(self) -> str:
        """Empty when samples must be fresh."""
        plan, settings = self._context.plan, self._settings
        if settings.cache_key is None or self._earlier or plan.exhaustive or plan.memory.suite_failed:
            return ""
        fingerprint = self.definition.fingerprint(self._context)
        place = self._context.relative(self._path), self.definition.id
        return digest(
            [place, fingerprint, repr(self.definition.guards), settings.cache_key, settings.model], 32
        )

    def _cached(self) -> Sequence[Sample]:
        return self._database.cached_samples(key) if (key := self._cache_key()) else ()

    def _finish(self, verdict: Verdict) -> Verdict:
        tally = self._tally
        # Errors are never cached, and a failure that rests on them must not pass on what is left.
        sound = verdict.status in ("pass", "recorded") or (verdict.pvalue is not None and not tally.errors)
        if sound and tally.calls and (key := self._cache_key()):
            self._database.cache_samples(key, valid(tally.samples))
        if len(tally.samples) > tally.calls:
            self._notes.append(f"{len(tally.samples) - tally.calls} samples came from the cache.")
        troubles = {self._database.trouble: None, self._context.database.trouble: None}
        attempts = verdict.attempts
        if self._earlier and not attempts:
            number = self._context.plan.memory.attempt + 1
            attempts = (*self._earlier, Attempt(number, verdict.status, tally.valid, rule=verdict.rule))
        self.wanted = 0
        self.verdict = dataclasses.replace(
            verdict,
            calls=tally.calls,
            notes=(*self._notes, *verdict.notes, *filter(None, troubles)),
            details=tally.storable(verdict.details) or tally.details,
            attempts=attempts,
            settings=self._settings,
            baseline_file=self._context.relative(self._path),
        )
        return self.verdict
