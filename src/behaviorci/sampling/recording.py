"""Makes a baseline out of a case's samples."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from behaviorci.core.baselines import Baseline, Centroid
from behaviorci.core.claims import Claim
from behaviorci.core.errors import BehaviorError
from behaviorci.core.results import now
from behaviorci.core.samples import OUTPUT, Sample, SignalSpec, valid
from behaviorci.core.settings import Settings
from behaviorci.core.snapshots import STARTING_SCORES, cosine
from behaviorci.core.verdicts import Basis, Grounds, Status, Verdict
from behaviorci.sampling.context import RunContext
from behaviorci.sampling.definition import Definition
from behaviorci.sampling.engine_link import engine
from behaviorci.sampling.first_look import concerns
from behaviorci.sampling.fitting import Fit, UnfitError, redacted
from behaviorci.sampling.places import Places
from behaviorci.sampling.tally import Tally
from behaviorci.sampling.upgrading import upgraded

# With more errors for each good sample, over a fifth of all the calls would have failed.
MOST_ERRORS_PER_SAMPLE = 0.25


def recording_size(settings: Settings) -> int:
    if settings.samples:
        return settings.samples * (1 + STARTING_SCORES)
    return settings.fixed_n or settings.baseline_n


def make_baseline(definition: Definition, tally: Tally, context: RunContext) -> Baseline:
    settings, signals, samples, centroid = definition.settings, tally.signals, tally.samples, None
    if size := settings.samples:
        usable = valid(samples)
        groups = [usable[start : start + size] for start in range(0, len(usable), size)]
        vector, *others = (engine().centroid(group, settings) for group in groups)
        centroid = Centroid(
            settings.embedding_model, vector, tuple(cosine(vector, other) for other in others)
        )
        signals, samples = (SignalSpec(OUTPUT, "text"),), groups[0]
    return Baseline(
        signals,
        tuple(samples),
        definition.fingerprint(context),
        definition.test_file,
        settings.model,
        context.commit,
        now(),
        centroid,
        _claims(signals, samples, settings),
        definition.parameter_hashes(context),
        dict(definition.judges),
        tally.altered,
        definition.reference(context) if settings.store_outputs else "",
    )


def save_new_scores(fit: Fit, case_id: str, path: Path, context: RunContext) -> tuple[Status, str]:
    """What `--behaviorci-record` does with a case that has a baseline. Gives its status and the reason."""
    try:
        baseline = fit.with_new_scores()
    except UnfitError as error:
        return "new", str(error)
    if baseline is None:
        return "skipped", "it has a baseline already"
    context.store.put(path, case_id, baseline)
    return (
        "recorded",
        f"its {len(valid(baseline.samples))} stored outputs now have the scores of today's metrics",
    )


def recorded_verdict(
    definition: Definition, old: Baseline | None, new: Baseline, context: RunContext
) -> Verdict:
    """Says what a recording took in, against the baseline that it replaced, and what in it deserves a look."""
    size, change = len(valid(new.samples)), None
    reason = f"{size} samples"
    if old:
        comparable = redacted(
            upgraded(old, new.samples, Places(context.root, context.basetemp)), context.redactor
        )
        try:
            difference, change = engine().what_changed(definition.id, comparable, new, definition.settings)
        except BehaviorError as error:  # The recording is saved, and stays so.
            difference = f"not compared with the old ones: {error}"
        reason += f"; {difference or 'the same as before'}"
    notes = tuple(concerns(definition, new, context))
    return Verdict(
        definition.id, "recorded", 0, reason, size, notes, grounds=Grounds(change), basis=Basis(new)
    )


def _claims(
    signals: Sequence[SignalSpec], samples: Sequence[Sample], settings: Settings
) -> tuple[Claim, ...]:
    if any(spec.kind == "text" for spec in signals):
        with suppress(BehaviorError):  # They are for readers, and no reason to lose a recording.
            return engine().find_claims(samples, settings)
    return ()


def require_recordable(tally: Tally, settings: Settings) -> None:
    """Stop as soon as it is clear that these samples will make no sound baseline."""
    if tally.errors > MOST_ERRORS_PER_SAMPLE * recording_size(settings):
        failed = f"{tally.errors} of {tally.calls} calls failed"
        raise BehaviorError(f"nothing was recorded, since {failed}: {tally.latest_error}")
    if not tally.valid:
        return
    compares_content = any(not spec.scored for spec in tally.signals)
    if compares_content and not settings.store_outputs:
        raise BehaviorError(
            "store_outputs=False leaves nothing to compare. Give metrics=[...] that score the output"
        )
    if settings.samples and (not compares_content or len(tally.signals) > 1):
        raise BehaviorError("samples=N compares text only. For booleans, numbers and measure(), use n=N")
