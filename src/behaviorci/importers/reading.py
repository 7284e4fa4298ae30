"""Tells from a file which tool wrote it."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from behaviorci.core.errors import BehaviorError
from behaviorci.core.files import parse_json, read_text
from behaviorci.importers.deepeval import deepeval_run
from behaviorci.importers.inspect_ai import inspect_run, read_eval_file
from behaviorci.importers.promptfoo import promptfoo_run
from behaviorci.importers.run import Run, check_size
from behaviorci.importers.sheets import csv_sheet, records_sheet
from behaviorci.importers.tables import table_run

_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers", ".parquet")
_DEEPEVAL_KEYS = {"testRunData", "testCases", "conversationalTestCases", "test_results"}


def read_run(path: Path, id_field: str | None = None, metrics: Collection[str] = ()) -> Run:
    """`id_field` and `metrics` settle what a table leaves open."""
    source, suffix = str(path), path.suffix.lower()
    if suffix == ".eval":
        return read_eval_file(path)
    if suffix in _WORKBOOKS:
        raise BehaviorError(f"{source} is not a text file. Save the table as CSV.")
    text = read_text(path)
    if not text or text.isspace():
        raise BehaviorError(f"{source} is empty. Did the run that writes it finish?")
    if suffix in (".jsonl", ".ndjson"):
        check_size(source, text.count("\n"))
        lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
        records = [(number, parse_json(line, f"Line {number} of {source}")) for number, line in lines]
    elif suffix == ".json":
        document = parse_json(text, source)
        if not isinstance(document, list):
            return _tool_run(document, source, id_field)
        records = list(enumerate(document, 1))
    else:
        return table_run(csv_sheet(text, source), id_field, metrics)
    keys = _keys(records[0][1]) if records else set()
    if keys & {"promptIdx", "gradingResult"}:
        return promptfoo_run([record for _, record in records], source)
    if keys & {"metricsData", "metrics_data"}:
        return deepeval_run([record for _, record in records], source, id_field)
    return table_run(records_sheet(records, source), id_field, metrics)


def _tool_run(document: Any, source: str, id_field: str | None) -> Run:
    keys = _keys(document)
    if keys & {"eval", "samples"}:
        return inspect_run(document, source)
    if keys & _DEEPEVAL_KEYS:
        return deepeval_run(document, source, id_field)
    if "results" in keys:
        return promptfoo_run(document, source)
    if keys >= {"format", "cases"}:
        raise BehaviorError(
            f"{source} is a BehaviorCI file. Use `gate` for results and `show` for baselines."
        )
    raise BehaviorError(f"{source} is not from Inspect AI, DeepEval or promptfoo, nor a list of score rows.")


def _keys(value: object) -> set[str]:
    return set(value) if isinstance(value, dict) else set()
