"""How the function API finds the pytest run around it. Imported in every run, so it imports nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from behaviorci.core.settings import Settings
    from behaviorci.core.verdicts import Verdict
    from behaviorci.sampling.context import RunContext


class Host(Protocol):
    settings: Settings

    def test_context(self) -> RunContext:
        """A copy of the run's context, with its plan put in terms of the current test's own case ids."""

    def adopt(self, verdicts: Sequence[Verdict]) -> None:
        """Add these to the run's results, as cases of the current test."""


# Innermost last: pytest can run inside pytest.
hosts: list[Callable[[], Host]] = []
