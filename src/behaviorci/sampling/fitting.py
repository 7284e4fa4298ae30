"""Whether a stored baseline fits a case and its samples."""

import dataclasses

from behaviorci.core.baselines import Baseline
from behaviorci.core.codec import dumps
from behaviorci.core.redaction import Redactor
from behaviorci.core.samples import valid
from behaviorci.sampling.context import RunContext
from behaviorci.sampling.definition import Definition
from behaviorci.sampling.drawing import Draw
from behaviorci.sampling.tally import Tally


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


def fitted(draw: Draw, baseline: Baseline) -> Draw:
    """A value that the baseline's signal cannot hold counts as an error."""
    if draw.error or draw.breaches:
        return draw
    given = {spec.name: value for spec, value in draw.scores.items()}
    for position, spec in enumerate(baseline.signals):
        of_other_kind = position == 0 and draw.kind and spec.scored and spec.name not in given
        if of_other_kind or (spec.kind == "rate" and given.get(spec.name, 0) not in (0, 1)):
            problem = f"the baseline holds a {spec.kind}, and this sample does not. If intended, record again"
            return dataclasses.replace(draw, error=TypeError(problem))
    return draw
