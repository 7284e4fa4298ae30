"""Makes a baseline out of a case's samples."""

import dataclasses

from behaviorci.core.baselines import Baseline, Centroid
from behaviorci.core.codec import dumps
from behaviorci.core.errors import BehaviorError
from behaviorci.core.redaction import Redactor
from behaviorci.core.samples import OUTPUT, SignalSpec, valid
from behaviorci.core.settings import Settings
from behaviorci.core.snapshots import STARTING_SCORES, cosine
from behaviorci.sampling.context import RunContext, now
from behaviorci.sampling.definition import Definition
from behaviorci.sampling.engine_link import engine
from behaviorci.sampling.tally import Tally


def recording_size(settings: Settings) -> int:
    if settings.samples:
        return settings.samples * (1 + STARTING_SCORES)
    return settings.fixed_n or settings.baseline_n


def too_many_errors(tally: Tally, settings: Settings) -> bool:
    """Whether over a fifth of the calls will have failed by the time the baseline is full."""
    return 4 * tally.errors > recording_size(settings)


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
    )


def require_gateable(tally: Tally, settings: Settings) -> None:
    """Refuse, at the first sample, a case whose baseline could not gate it."""
    compares_content = any(not spec.scored for spec in tally.signals)
    if compares_content and not settings.store_outputs:
        raise BehaviorError(
            "store_outputs=False leaves nothing to compare. Give metrics=[...] that score the output"
        )
    if settings.samples and (not compares_content or len(tally.signals) > 1):
        raise BehaviorError("samples=N compares text only. For booleans, numbers and measure(), use n=N")


def mismatch(definition: Definition, baseline: Baseline, context: RunContext) -> str:
    """Why this baseline cannot judge this case, if so."""
    ours, theirs = definition.fingerprint(context), baseline.fingerprint
    settings = definition.settings
    changed = [part for part in sorted(ours | theirs) if ours.get(part) != theirs.get(part)]
    if (len(baseline.samples) if baseline.centroid else None) != settings.samples:
        changed.append("samples setting")
    if baseline.centroid and baseline.centroid.model != settings.embedding_model:
        changed.append("embedding model")
    if not settings.store_outputs and not all(spec.scored for spec in baseline.signals):
        changed.append("store_outputs setting")
    return f"its {' and '.join(changed)} changed since the baseline was recorded" if changed else ""


def redacted(baseline: Baseline, redactor: Redactor) -> Baseline:
    """A value may be a secret here that was none where the baseline was recorded."""
    if all(spec.scored for spec in baseline.signals) or not redactor.finds_secret(dumps(baseline.samples)):
        return baseline
    samples = (
        dataclasses.replace(sample, output=redactor.json(sample.output)) for sample in baseline.samples
    )
    return dataclasses.replace(baseline, samples=tuple(samples))


def other_measures(baseline: Baseline, tally: Tally) -> list[str]:
    """The numbers that every sample on one side measures, and none on the other."""
    sides = (baseline.signals, valid(baseline.samples)), (tally.signals, valid(tally.samples))
    return [
        spec.name
        for (ours, samples), (theirs, _) in (sides, sides[::-1])
        for spec in ours
        if spec.measured and spec not in theirs and len(spec.values(samples)) == len(samples)
    ]
