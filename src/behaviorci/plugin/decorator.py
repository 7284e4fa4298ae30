"""`@behavior`. It only marks the test, so parametrize, classes and `mock.patch` work in any order."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import pytest

from behaviorci.core.settings import Settings
from behaviorci.sampling.definition import checked_id
from behaviorci.sampling.guards import Guards, Phrases, phrases
from behaviorci.sampling.metrics import Metric, as_metrics

Test = TypeVar("Test", bound=Callable[..., Any])


@dataclass(frozen=True, eq=False)
class Behavior:
    id: str
    guards: Guards
    metrics: tuple[Metric, ...]
    expected: Any
    options: Mapping[str, Any]


def behavior(
    behavior_id: str,
    /,
    *,
    must_contain: Phrases = (),
    must_not_contain: Phrases = (),
    metrics: Any = None,
    expected: Any = None,
    **settings: Any,
) -> Callable[[Test], Test]:
    """Gate what the test returns against its recorded baseline.

    Without `expected`, a test parameter of that name is used. Further keywords are settings for this test.
    """
    __tracebackhide__ = True
    Settings().updated(settings)
    guards = Guards(phrases(must_contain, "must_contain"), phrases(must_not_contain, "must_not_contain"))
    mark = pytest.mark.behavior(
        Behavior(checked_id(behavior_id), guards, as_metrics(metrics), expected, settings)
    )
    # Without the plugin this fixture is missing, so the test cannot pass ungated.
    return lambda test: mark(pytest.mark.usefixtures("behaviorci_plugin")(test))
