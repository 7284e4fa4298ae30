"""Metrics turn an output into the number that is gated."""

import copy
from collections.abc import Callable, Iterable, Sequence
from typing import Any, cast

from behaviorci.core.errors import BehaviorError, suggest
from behaviorci.core.samples import HIGHER_BETTER, LOWER_BETTER, Polarity
from behaviorci.sampling.guards import Phrases, occurs, phrases, shown
from behaviorci.sampling.outputs import as_text, plain
from behaviorci.sampling.steps import trajectory_similarity

Scorer = Callable[[Any, Any], Any]


def checked_polarity(polarity: str) -> Polarity:
    known = (HIGHER_BETTER, LOWER_BETTER)
    if polarity not in known:
        raise BehaviorError(f"There is no polarity {polarity!r}. {suggest(polarity, known)}")
    return cast(Polarity, polarity)


def checked_kind(kind: str) -> str:
    if kind not in ("numeric", "boolean"):
        raise BehaviorError(f"There is no kind {kind!r}. {suggest(kind, ('numeric', 'boolean'))}")
    return kind


class Metric:
    """Subclass this, or pass any function `(output, expected) -> bool | float`."""

    name = "score"
    kind: str | None = "numeric"  # Or "boolean"; None goes by what `score` returns.
    polarity: str = HIGHER_BETTER
    needs_expected = False

    def score(self, output: Any, expected: Any) -> Any:
        """A bool or a number, or an awaitable of one."""
        raise NotImplementedError(f"{type(self).__name__} must define score(output, expected)")

    def options(self) -> Sequence[str]:
        """What changes the meaning of the scores, so that a baseline made with other options is not used."""
        return ()


class ExactMatch(Metric):
    name, kind, needs_expected = "exact match", "boolean", True

    def score(self, output: Any, expected: Any) -> bool:
        return bool(output == expected)


class Contains(Metric):
    """Whether the output has all of these phrases, or else all of `expected`. Matches as guards do."""

    kind = "boolean"

    def __init__(self, wanted: Phrases = ()) -> None:
        self._wanted = phrases(wanted, "Contains")
        self.needs_expected = not self._wanted
        self.name = " ".join(["contains", *map(shown, self._wanted)])

    def score(self, output: Any, expected: Any) -> bool:
        text = as_text(plain(output))
        return all(occurs(phrase, text) for phrase in self._wanted or phrases(expected, "Contains"))


class Numeric(Metric):
    """The output is the score."""

    def __init__(self, name: str = "score", polarity: str = HIGHER_BETTER) -> None:
        if name in (HIGHER_BETTER, LOWER_BETTER):
            raise BehaviorError(f"Numeric's first argument is its name. Write Numeric(polarity={name!r}).")
        self.name, self.polarity = name, checked_polarity(polarity)

    def score(self, output: Any, expected: Any) -> float:
        return float(output)


class TrajectoryMatch(Metric):
    """How much of the expected steps the output has, from 0 to 1, once the two are aligned."""

    name, needs_expected = "trajectory match", True

    def __init__(self, ignore_keys: Iterable[str] = ()) -> None:
        self._ignore_keys = (ignore_keys,) if isinstance(ignore_keys, str) else tuple(sorted(ignore_keys))

    def score(self, output: Any, expected: Any) -> float:
        return trajectory_similarity(output, expected, self._ignore_keys)

    def options(self) -> Sequence[str]:
        return self._ignore_keys


class LLMJudge(Metric):
    """The score of your `judge(output, expected)`, which may be async."""

    name = "judge"

    def __init__(self, judge: Scorer, name: str | None = None, polarity: str = HIGHER_BETTER) -> None:
        if not callable(judge):
            raise BehaviorError(
                f"{type(self).__name__} takes a function judge(output, expected), not {judge!r}."
            )
        self._judge, self.name, self.polarity = judge, name or self.name, checked_polarity(polarity)

    def score(self, output: Any, expected: Any) -> Any:
        return self._judge(output, expected)


class Faithfulness(LLMJudge):
    """`expected` is the context that the answer must rest on."""

    name, needs_expected = "faithfulness", True


class AnswerRelevancy(LLMJudge):
    """`expected` is the question."""

    name, needs_expected = "answer relevancy", True


class PassRate(Metric):
    """How often the test's assertions hold. Returning False counts as a miss too."""

    name, kind = "pass rate", "boolean"

    def score(self, output: Any, expected: Any) -> bool:
        return not (output is False or (type(output).__module__ == "numpy" and plain(output) is False))


class SemanticMatch(Metric):
    """The default comparison with the baseline's outputs, for use beside other metrics."""

    name = "output"


class Duration(Metric):
    """Gates the seconds that each sample takes."""

    name, polarity = "seconds", LOWER_BETTER


class _Custom(Metric):
    """A function, or another library's object with a `score` method."""

    def __init__(self, given: Any) -> None:
        self._score: Scorer = getattr(given, "score", given)
        self.name = getattr(given, "name", None) or getattr(given, "__name__", type(given).__name__).strip(
            "<>"
        )
        self.kind, self.polarity = getattr(given, "kind", None), getattr(given, "polarity", HIGHER_BETTER)

    def score(self, output: Any, expected: Any) -> Any:
        return self._score(output, expected)


def as_metrics(given: Any) -> tuple[Metric, ...]:
    """Checked metrics with distinct names, from one metric or several."""
    metrics: dict[str, Metric] = {}
    for entry in given if isinstance(given, list | tuple) else [] if given is None else [given]:
        if isinstance(entry, type):
            raise BehaviorError(
                f"A metric must be an instance. Write {entry.__name__}() with the parentheses."
            )
        if not callable(getattr(entry, "score", entry)):
            raise BehaviorError(
                f"{entry!r} is not a metric. Pass one of ours, or a function (output, expected)."
            )
        metric = copy.copy(entry) if isinstance(entry, Metric) else _Custom(entry)
        checked_polarity(metric.polarity)
        checked_kind(metric.kind or "numeric")
        if metric.name in metrics:
            metric.name = f"{metric.name} {len(metrics) + 1}"
        metrics[metric.name] = metric
    return tuple(metrics.values())
