"""`cache_key`: the same case and key reuse stored samples."""

import dataclasses
from collections.abc import Sequence

from behaviorci.core.codec import digest
from behaviorci.core.database import Database
from behaviorci.core.samples import Sample, valid
from behaviorci.core.verdicts import Verdict
from behaviorci.sampling.context import RunContext
from behaviorci.sampling.definition import Definition


class SampleCache:
    def __init__(self, definition: Definition, baseline_file: str, context: RunContext) -> None:
        settings, plan = definition.settings, context.plan
        self._database = Database(context.root / settings.cache) if settings.cache else context.database
        # Re-runs and blame exist to add evidence, which a stored sample is not.
        wants_fresh = (
            definition.id in plan.memory.unsettled or plan.only is not None or plan.memory.suite_failed
        )
        self._key = ""
        if settings.cache_key is not None and not (wants_fresh or context.live or context.refresh):
            # Guards are part of it, since the raw text that they would need is not stored.
            case = [baseline_file, definition.id, definition.fingerprint(context), repr(definition.guards)]
            if definition.ignores_expected:  # Its bools and numbers are then scored in another way.
                case.append("held to expected")
            self._key = digest([case, dict(definition.judges), settings.cache_key, settings.model], 32)

    @property
    def troubles(self) -> list[str]:
        return [self._database.trouble] if self._database.trouble else []

    def load(self) -> Sequence[Sample]:
        return self._database.cached_samples(self._key) if self._key else ()

    def save(self, samples: Sequence[Sample], verdict: Verdict) -> None:
        """Errors are never cached, and a failure that rests on them must not pass on what is left."""
        if self._key:
            usable = valid(samples)
            judged_without_errors = verdict.pvalue is not None and len(usable) == len(samples)
            if verdict.status in ("pass", "recorded") or judged_without_errors:
                self._database.cache_samples(self._key, usable)


def without_claim(verdict: Verdict) -> Verdict:
    """Stored samples say nothing about today's app, so a pass on them could not have caught anything."""
    if verdict.status != "pass" or not verdict.change:
        return verdict
    grounds = dataclasses.replace(verdict.grounds, change=dataclasses.replace(verdict.change, caught=""))
    reason = "no regression in the cached samples, which say nothing of a change since"
    return dataclasses.replace(verdict, reason=reason, grounds=grounds)
