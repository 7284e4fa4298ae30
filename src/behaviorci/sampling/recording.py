"""Makes a baseline out of a case's samples."""

from behaviorci.core.baselines import Baseline, Centroid
from behaviorci.core.errors import BehaviorError
from behaviorci.core.results import now
from behaviorci.core.samples import HIGHER_BETTER, OUTPUT, SignalSpec, valid
from behaviorci.core.settings import Settings
from behaviorci.core.snapshots import STARTING_SCORES, cosine
from behaviorci.sampling.context import RunContext
from behaviorci.sampling.definition import Definition
from behaviorci.sampling.engine_link import engine
from behaviorci.sampling.tally import Tally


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
    )


def require_recordable(tally: Tally, settings: Settings) -> None:
    """Stop as soon as it is clear that these samples will make no sound baseline."""
    # By the time the baseline was full, over a fifth of the calls would have failed.
    if 4 * tally.errors > recording_size(settings):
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


def remarks(baseline: Baseline) -> list[str]:
    return [
        f"Its {spec.name} is 0%, so it cannot regress. Fix the behavior, or set min_score."
        for spec in baseline.signals
        if spec.kind == "rate" and spec.polarity == HIGHER_BETTER and not any(spec.values(baseline.samples))
    ]
