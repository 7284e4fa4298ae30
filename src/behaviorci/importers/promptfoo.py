"""The JSON and JSON Lines output of `promptfoo eval`."""

import json
from collections.abc import Sequence
from typing import Any

from behaviorci.importers.fields import entries, field, mapping, naming_damage, text
from behaviorci.importers.run import Row, Run, as_score

# promptfoo's failureReason for a call that broke, as against an assertion that failed.
_BROKEN_CALL = 2


def promptfoo_run(output: object, source: str) -> Run:
    with naming_damage(source):
        results = _results(output)
        columns = _column_names(results)
        rows = [_row(result, column) for result, column in zip(results, columns, strict=True)]
        cached = sum(field(field(result, "response"), "cached") is True for result in results)
        unchecked = sum(
            text(field(result, "gradingResult"), "reason") == "No assertions" for result in results
        )
    remarks = (
        (cached, "came from promptfoo's cache, which hides a change in the model. Run it with --no-cache."),
        (unchecked, "have no assertions, so they pass whatever the answer."),
    )
    notes = tuple(f"{count} of {len(rows)} results in {source} {what}" for count, what in remarks if count)
    return Run(source, rows, notes=notes)


def _results(output: object) -> Sequence[Any]:
    if isinstance(output, list):
        return output
    summary = field(output, "results")
    return summary if isinstance(summary, list) else entries(summary, "results")


def _column_names(results: Sequence[Any]) -> list[str]:
    """For each result, what tells its provider and prompt from the run's others, as in " [openai, prompt 2]".

    A prompt goes by its position, because its text is what a pull request changes.
    """
    columns = [(_provider(result), text(result, "promptIdx", "promptId").zfill(9)) for result in results]
    prompts: dict[str, list[str]] = {}
    for provider, prompt in sorted(set(columns)):
        prompts.setdefault(provider, []).append(prompt)
    names = {}
    for provider, own in prompts.items():
        for number, prompt in enumerate(own, 1):
            parts = [provider] * (len(prompts) > 1) + [f"prompt {number}"] * (len(own) > 1)
            names[provider, prompt] = f" [{', '.join(parts)}]" if parts else ""
    return [names[column] for column in columns]


def _provider(result: object) -> str:
    provider = field(result, "provider")
    return provider if isinstance(provider, str) else text(provider, "label") or text(provider, "id")


def _row(result: object, column: str) -> Row:
    test = field(result, "testCase")
    given = mapping(test, "vars") or mapping(result, "vars")
    variables = {name: value for name, value in given.items() if not name.startswith("__")}
    shown = json.dumps(variables, sort_keys=True, ensure_ascii=False) if variables else ""
    # `id` and `testIdx` change from run to run and from repeat to repeat; a test's variables do not.
    test_id = shown or text(test, "description") or text(result, "testIdx")
    # `error` also holds the reason of a failed assertion.
    ungraded = field(result, "gradingResult") is None and field(result, "error")
    broken = field(result, "failureReason") == _BROKEN_CALL or ungraded
    scores = {
        **mapping(result, "namedScores"),
        "pass": field(result, "success"),
        "score": field(result, "score"),
    }
    values = {name + column: as_score(None if broken else value) for name, value in scores.items()}
    return Row(test_id, values, text(test, "description"), text(result, "error") if broken else "")
