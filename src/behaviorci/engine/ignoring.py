"""Notices an `ignore` setting that takes everything out of a case's outputs."""

from collections.abc import Iterator, Sequence
from typing import Any

from behaviorci.core.baselines import Baseline
from behaviorci.core.samples import unpacked, with_output
from behaviorci.engine.masking import without_patterns
from behaviorci.engine.structure.paths import Ignored


def leaves_nothing(ignore: Sequence[str], baseline: Baseline) -> bool:
    """Whether the case is gated on its text or fields alone, and none of their values is left."""
    if any(spec.kind not in ("text", "structure") for spec in baseline.signals):
        return False
    ignored = Ignored(ignore)
    outputs = [unpacked(sample.output) for sample in with_output(baseline.samples)]
    left = (value for output in outputs for value in _values(ignored.pruned(output)))
    patterns = ignore if baseline.signals[0].kind == "text" else ignored.patterns
    if any(not isinstance(value, str) or without_patterns(patterns, value).strip() for value in left):
        return False
    return any(value != "" for value in _values(outputs))


def _values(output: Any) -> Iterator[Any]:
    if isinstance(output, dict | list):
        for entry in output.values() if isinstance(output, dict) else output:
            yield from _values(entry)
    else:
        yield output
