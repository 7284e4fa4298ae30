"""Stands in for a test's body during one call phase, and draws samples from it."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import pytest

from behaviorci.plugin.deferred import checked_call, subtest_reason
from behaviorci.sampling.deadlines import needs_a_thread
from behaviorci.sampling.definition import Definition
from behaviorci.sampling.drawn import Drawn
from behaviorci.sampling.invoking import Job, await_jobs, run_jobs
from behaviorci.sampling.rounds import Rounds


class Collector:
    """`hand_in` takes a batch and gives the size of the next. Without it, the call phase ends after one batch."""

    def __init__(
        self,
        body: Callable[..., Any],
        definition: Definition,
        rounds: Rounds,
        size: int,
        workers: int,
        hand_in: Callable[[list[Drawn]], int] | None = None,
    ) -> None:
        self._body, self._definition, self._rounds, self._size = body, definition, rounds, size
        self._failed_subtests: list[str] = []
        self.drawn: list[Drawn] = []  # Those that have not been handed in.

        def collect(**arguments: Any) -> None:
            in_threads = needs_a_thread(definition.settings.timeout)
            self.drawn += run_jobs(self._jobs(arguments), workers, in_threads=in_threads)
            while hand_in and self.drawn:
                batch, self.drawn = self.drawn, []
                self._size = hand_in(batch)
                if self._size:
                    self.drawn += run_jobs(self._jobs(arguments), workers, in_threads=in_threads)

        async def collect_async(**arguments: Any) -> None:
            self.drawn += await await_jobs(self._jobs(arguments))

        # Async for an async body, so that whichever plugin owns the test runs it on its own loop.
        self.function = wraps(body)(collect_async if inspect.iscoroutinefunction(body) else collect)

    @property
    def is_owed_samples(self) -> bool:
        return self._size > 0

    def take_subtest(self, report: pytest.TestReport) -> None:
        """A failed subtest is a failed assertion of its sample, not a failure of the run."""
        if report.failed:
            self._failed_subtests.append(subtest_reason(report))
            report.outcome, report.longrepr = "passed", None

    def _jobs(self, arguments: dict[str, Any]) -> list[Job[Drawn]]:
        call = partial(checked_call, partial(self._body, **arguments), self._failed_subtests)
        return self._rounds.jobs(self._size, self._definition, call, self._body)
