"""Samples that are not samples: a cache, a cassette, a shared fixture or a global gives one answer again and again.

Copies look like a very steady app. Its noise is then missing from the baseline, and a changed model from the check.
"""

from collections.abc import Sequence
from pathlib import Path

from behaviorci.core.codec import digest
from behaviorci.core.samples import valid
from behaviorci.sampling.kept_answers import line_that_answered
from behaviorci.sampling.supply import Supply

# With fewer, an app that asks its model only now and then would look like one that kept an answer.
_FEWEST_COPIES = 3
# Copies show at once. Looking again at every later sample would only take time.
_LAST_LOOK = 6


def copying_cause(supply: Supply, answering_fixtures: Sequence[str], batch_size: int) -> str:
    """Nothing for an app that really says the same each time: it asks its model each time, or has none."""
    if not _FEWEST_COPIES <= len(supply.kept) <= _LAST_LOOK + batch_size:
        return ""
    cause = supply.watch.copying_cause([*supply.discarded, *supply.kept])
    if not any(drawn.asked_model for drawn in supply.kept):
        cause = _asked_beforehand(supply.rounds.body, answering_fixtures) or cause
    return cause if cause and sole_output(supply) else ""


def _asked_beforehand(test: object, answering_fixtures: Sequence[str]) -> str:
    if answering_fixtures:
        return (
            f"the fixture {answering_fixtures[0]} asks the model once, and keeps its answer for all of them."
            " Give it the function's scope"
        )
    if line := line_that_answered(test):
        return (
            f"line {line.number} of {Path(line.file).name} asks the model once, when the module is imported."
            " Move that call into the test"
        )
    return ""


def sole_output(supply: Supply) -> str:
    """A digest of the output, if all the samples have the same one."""
    digests = {digest(sample.output) for sample in valid(supply.drawn_samples)}
    return digests.pop() if len(digests) == 1 else ""


def asks_no_model(supply: Supply) -> bool:
    return bool(supply.kept) and not any(drawn.traffic and drawn.traffic.requests for drawn in supply.kept)
