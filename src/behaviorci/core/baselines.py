"""A recorded baseline, and the format of the files that hold baselines."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from behaviorci.core.codec import decode, digest, dumps, fields_of
from behaviorci.core.errors import BehaviorError
from behaviorci.core.files import parse_versioned
from behaviorci.core.samples import Sample, SignalSpec

FORMAT = 1
BASELINE_FOLDER = Path(".behaviorci", "baselines")

_PORTABLE_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))[a-z0-9_][a-z0-9_.-]{0,79}")


@dataclass(frozen=True)
class Centroid:
    """What snapshot mode compares with."""

    model: str
    vector: tuple[float, ...]
    history: tuple[float, ...] = ()


@dataclass(frozen=True)
class Baseline:
    signals: tuple[SignalSpec, ...]
    samples: tuple[Sample, ...]  # Errored calls included.
    fingerprint: dict[str, str] = field(default_factory=dict)  # A hash for each part of the definition.
    test_file: str = ""  # Relative to pytest's rootdir; empty for the function API.
    model: str | None = None
    commit: str = ""
    recorded: str = ""
    centroid: Centroid | None = None

    def __post_init__(self) -> None:
        if not self.signals or all(sample.error is not None for sample in self.samples):
            raise BehaviorError("a baseline needs a signal and a valid sample")
        for spec in self.signals:
            values = spec.values(self.samples)
            if spec.scored and (not values or (spec.kind == "rate" and not set(values) <= {0, 1})):
                raise BehaviorError(f"its samples lack valid scores for {spec.name!r}")


def file_name(behavior_id: str) -> str:
    """A name that is safe, and distinct from every other id's, on Linux, macOS and Windows."""
    if _PORTABLE_NAME.fullmatch(behavior_id):
        return f"{behavior_id}.json"
    readable = re.sub(r"[^a-z0-9]+", "_", behavior_id.lower())[:60]
    return f"{readable}~{digest(behavior_id, 12)}.json"


def parse_entries(text: str, source: str) -> dict[str, Any]:
    """The cases of a baseline file, still as JSON: a run decodes only those that it checks."""
    cases = parse_versioned(text, source, FORMAT, "baseline").get("cases")
    if not isinstance(cases, dict):
        raise BehaviorError(f'{source} is damaged: it has no "cases" object.')
    return cases


def decode_entry(case_id: str, entry: Any, source: str) -> Baseline:
    return decode(Baseline, entry, f"The baseline of {case_id!r} in {source}")


def parse_baselines(text: str, source: str) -> dict[str, Baseline]:
    return {case: decode_entry(case, entry, source) for case, entry in parse_entries(text, source).items()}


def render_baselines(cases: Mapping[str, Any]) -> str:
    """A file for Baselines, or their JSON: in a stable order, one sample a line, so that diffs read well."""
    blocks = ",\n".join(f"    {dumps(case)}: {_render_case(cases[case])}" for case in sorted(cases))
    return f'{{\n  "format": {FORMAT},\n  "cases": {{\n{blocks}\n  }}\n}}\n'


def _render_case(baseline: Any) -> str:
    fields = fields_of(baseline) if isinstance(baseline, Baseline) else baseline
    if not isinstance(fields, dict) or not isinstance(fields.get("samples"), list | tuple):
        return dumps(fields)
    head = "".join(
        f"      {dumps(key)}: {dumps(value)},\n" for key, value in fields.items() if key != "samples"
    )
    samples = ",\n".join(f"        {dumps(sample)}" for sample in fields["samples"])
    return f'{{\n{head}      "samples": [\n{samples}\n      ]\n    }}'
