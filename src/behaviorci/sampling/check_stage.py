"""Compares a case with its baseline: on the recorded answers while it asks the same, otherwise live."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING

from behaviorci.core.baselines import Baseline
from behaviorci.core.codec import digest
from behaviorci.core.errors import BehaviorError
from behaviorci.core.samples import mean
from behaviorci.core.snapshots import judge_snapshot
from behaviorci.core.trial import Trial
from behaviorci.core.verdicts import Verdict
from behaviorci.sampling import fitting
from behaviorci.sampling.cache import SampleCache, without_claim
from behaviorci.sampling.copies import asks_no_model, sole_output
from behaviorci.sampling.drawn import Drawn
from behaviorci.sampling.engine_link import engine
from behaviorci.sampling.recording import MOST_ERRORS_PER_SAMPLE
from behaviorci.sampling.replaying import Replay, may_replay
from behaviorci.sampling.stages import Stage, Subject
from behaviorci.sampling.supply import Supply

if TYPE_CHECKING:
    from behaviorci.exchanges.tapes import Tape

_FIRST_SAMPLES = 3
# A suspect then waits a third as often for the provider, at the price of about one more sample.
_STEP_WHEN_AHEAD = 3
_NO_EXCHANGES = "It has no stored exchanges. After `pytest --behaviorci-refresh`, the same requests are free."
_HOW_TO_REFRESH = "`pytest --behaviorci-refresh` stores new ones."


class CheckStage(Stage):
    baseline: Baseline

    def __init__(self, subject: Subject, stored: Baseline, fit: fitting.Fit) -> None:
        definition, context = subject.definition, subject.context
        self._stored, self._fit = stored, fit
        self._has_share = any(spec.kind not in ("score", "text") for spec in stored.signals)
        self._cache = SampleCache(definition, context.relative(subject.path), context)
        self._cached = self._cache.load()
        tape, problem = _stored_tape(subject, stored)
        replay = bool(
            tape and not problem and not self._cached and may_replay(definition, stored, tape, context)
        )
        self._used_to_ask = tape is not None
        rehearse = context.refresh or bool(problem)
        super().__init__(
            subject,
            Supply(
                definition, context, fit, tape, replay=replay, rehearse=rehearse, folder=subject.path.parent
            ),
            stored,
        )
        self.supply.tally.samples += self._cached
        if tape:
            self.supply.watch.usual_seconds = mean([sample.seconds for sample in stored.samples])
        if problem:
            self.notes.append(problem)

    @property
    def likely(self) -> int:
        """The first three samples settle no share: of passes, or of outputs whose fields or steps are intact."""
        settings = self._settings
        is_adaptive = not (settings.n or settings.max_n)
        return 1 if is_adaptive and self._has_share and self._target == _FIRST_SAMPLES else 0

    def finish(self, verdict: Verdict | None) -> None:
        super().finish(verdict)
        supply = self.supply
        if verdict and supply.calls and not self.holds_copies:
            self._cache.save(supply.tally.samples, verdict)
        if supply.replay and supply.kept:
            self.notes += _replay_notes(supply.kept, verdict)
        # Only the first release wrote no `parameters`. A later baseline without exchanges has a reason.
        predates_replay = self._stored.parameters is None and not self._used_to_ask
        if predates_replay and supply.watch.could_be_stored and not self.subject.context.refresh:
            self.notes.append(_NO_EXCHANGES)
        if self._cached:
            self.notes.append(f"{len(self._cached)} samples came from the cache.")
        model = self._settings.model or supply.watch.model
        # An older baseline does not know the model that its requests named.
        if model != self._stored.model and (self._settings.model or (model and self._stored.model)):
            self.notes.insert(0, model_change(self._stored.model, model))
        subject = self.subject
        self.notes += self._fit.notes() + fitting.file_notes(
            subject.definition, subject.path, subject.context
        )
        self.notes += self._cache.troubles

    def _decide(self) -> Verdict | None:
        replay = self.supply.replay
        trial = self._trial()
        if replay and not replay.remaining:
            answer: Verdict | int = self._replayed(replay, trial)
        else:
            answer = self._snapshot(trial) if self._settings.samples else engine().assess(self._paced(trial))
        if isinstance(answer, int):
            self._want(answer)
            return None
        if self.supply.odd_pair:
            answer = engine().with_odd_answer(answer, trial, *self.supply.odd_pair)
        if self._used_to_ask and asks_no_model(self.supply) and sole_output(self.supply):
            self.notes.append(
                "It no longer asks its model. If a cache answers for it, this check shows nothing."
            )
        if answer.status == "pass" and self.subject.context.refresh:
            self._refresh()
        return without_claim(answer) if self._cached else answer

    def _trial(self) -> Trial:
        definition, context, tally = self.subject.definition, self.subject.context, self.supply.tally
        self.baseline = tally.comparable(self._fit.baseline())
        return Trial(
            definition.id,
            self.baseline,
            tuple(tally.samples),
            self._settings,
            context.family,
            self.subject.earlier,
            context.plan.memory.attempt + 1,
            has_metrics=bool(definition.metrics),
            reference=definition.reference(context),
            expected=definition.expected_output(context),
        )

    def _paced(self, trial: Trial) -> Trial:
        """Requests that are sent ahead overlap as those of workers do, and the engine sizes its steps by workers."""
        if (
            self.likely
            or not self.supply.watch.replays_the_same
            or self._settings.workers >= _STEP_WHEN_AHEAD
        ):
            return trial
        return dataclasses.replace(
            trial, settings=dataclasses.replace(self._settings, workers=_STEP_WHEN_AHEAD)
        )

    def _replayed(self, replay: Replay, trial: Trial) -> Verdict | int:
        if not self._settings.samples or replay.is_unchanged:
            return replay.verdict(
                dataclasses.replace(trial, earlier=()), self._stored, statistical=not self._settings.samples
            )
        self.supply.replay = None  # Snapshot mode has no statistics for the recorded answers to upset.
        return self._snapshot(trial)

    def _snapshot(self, trial: Trial) -> Verdict | int:
        size, tally = self._settings.samples or 1, self.supply.tally
        # With no statistics, errors get the rule of a recording, and one stray is always allowed.
        if tally.errors > max(1, MOST_ERRORS_PER_SAMPLE * size):
            raise BehaviorError(f"{tally.errors} of {tally.calls} calls failed: {tally.latest_error}")
        if tally.valid < size:
            return size - tally.valid
        history = self.subject.context.database.passing_scores(trial.id, digest(trial.baseline.centroid))
        return judge_snapshot(trial, engine().centroid(trial.draws, self._settings), history)

    def _refresh(self) -> None:
        refreshed, file = self.subject.context.refreshed, self.subject.tape_file
        if refreshed and (tape := self.supply.tape()):
            self.supply.watch.obstacle = file.write(tape, self._stored, refreshed.place_for(file.path))


def model_change(before: str | None, after: str | None, outcome: str = "") -> str:
    return f"The model changed from {before or 'unnamed'} to {after or 'unnamed'}{outcome}."


def _replay_notes(replayed: Sequence[Drawn], verdict: Verdict | None) -> list[str]:
    if verdict and verdict.status == "error":
        return ["It ran on recorded answers. `pytest --behaviorci-live` runs it on the model's."]
    # Not the first sample, which may have held requests that an app makes only once.
    last = replayed[-1]
    if len(replayed) > 1 and last.traffic and last.traffic.unused and not last.draw.error:
        left_out = len(last.traffic.unused)
        return [
            f"It now leaves out {left_out} of the {left_out + last.traffic.replayed} requests of a sample."
        ]
    return []


def _stored_tape(subject: Subject, baseline: Baseline) -> "tuple[Tape | None, str]":
    """The tape, and a note if it must not be replayed."""
    file = subject.tape_file
    try:
        tape = file.read(baseline) if subject.definition.settings.store_outputs else None
    except BehaviorError as error:
        return None, f"It was checked live, since its exchanges cannot be used: {error} {_HOW_TO_REFRESH}"
    if tape and file.is_among(subject.context.plan.distrusted):
        return tape, "It was checked live, since this pull request edits its recorded exchanges."
    return tape, ""
