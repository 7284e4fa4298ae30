"""Inspect AI logs."""

import math
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from behaviorci.core.errors import BehaviorError
from behaviorci.core.files import parse_json, read_text
from behaviorci.importers.fields import entries, field, mapping, naming_damage, text
from behaviorci.importers.run import Row, Run, as_score, check_size

_GRADES = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0, "yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_NEVER_RAN = "planned, but not in the log"


def scores_from_inspect_log(log: Any, scorer: str | None = None) -> list[float]:
    """A scorer's value for each sample of each epoch, in order of epoch and id; NaN where one errored.

    `log` is an EvalLog, its JSON as a dict, or the path of an .eval or .json file. Write "scorer.key" for
    a scorer that returns a dict.
    """
    if not isinstance(log, str | os.PathLike):
        return inspect_run(log, "the Inspect log").scores(scorer)
    path = Path(log)
    if path.suffix.lower() == ".eval":
        return read_eval_file(path).scores(scorer)
    return inspect_run(parse_json(read_text(path), str(path)), str(path)).scores(scorer)


def read_eval_file(path: Path) -> Run:
    from behaviorci.importers.inspect_archive import read_archive  # Only .eval files need zstd.

    return inspect_run(read_archive(path), str(path))


def inspect_run(log: object, source: str) -> Run:
    with naming_damage(source):
        samples = enumerate(entries(log, "samples"))
        # A retried sample is listed again, and its last entry stands.
        rows = {_place(sample, position): _row(sample) for position, sample in samples}
        status = text(log, "status") or "success"
        if not rows and status == "success":
            raise BehaviorError(f"{source} has no samples. Run Inspect without --no-log-samples.")
        for epoch, sample_id in _planned(field(log, "eval"), source):
            rows.setdefault(_order(epoch, sample_id), Row(str(sample_id), {}, error=_NEVER_RAN))
    unfinished = "" if status == "success" else f"Inspect gives its status as {status!r}"
    return Run(source, [rows[place] for place in sorted(rows)], unfinished)


def _place(sample: object, position: int) -> tuple[int, str]:
    sample_id, epoch = field(sample, "id"), field(sample, "epoch")
    return _order(epoch if isinstance(epoch, int) else 1, position if sample_id is None else sample_id)


def _order(epoch: int, sample_id: object) -> tuple[int, str]:
    return epoch, str(sample_id).zfill(20) if isinstance(sample_id, int) else str(sample_id)


def _planned(spec: object, source: str) -> list[tuple[int, object]]:
    sample_ids = entries(field(spec, "dataset"), "sample_ids")
    given = field(field(spec, "config"), "epochs")
    epochs = given if isinstance(given, int) else 1
    check_size(source, epochs * len(sample_ids))
    return [(epoch + 1, sample_id) for sample_id in sample_ids for epoch in range(epochs)]


def _row(sample: object) -> Row:
    sample_id, prompt, error = text(sample, "id"), _prompt(field(sample, "input")), field(sample, "error")
    if error:
        message = error if isinstance(error, str) else text(error, "message")
        return Row(sample_id, {}, prompt, message or "errored")
    scorers = mapping(sample, "scores").items()
    scores = {name: value for key, score in scorers for name, value in _values(key, field(score, "value"))}
    return Row(sample_id, scores, prompt)


def _prompt(given: object) -> str:
    """The input, or the last of its messages."""
    content = field(given[-1], "content") if isinstance(given, list) and given else given
    return content if isinstance(content, str) else ""


def _values(scorer: str, value: object) -> Iterator[tuple[str, float]]:
    if isinstance(value, Mapping | list):
        for key, part in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield f"{scorer}.{key}", _number(part)
    else:
        yield scorer, _number(value)


def _number(value: object) -> float:
    if not isinstance(value, str):
        return as_score(value)
    try:
        return _GRADES[value.lower()] if value.lower() in _GRADES else as_score(float(value))
    except ValueError:
        return math.nan
