"""Runs one sample under its deadline, with its model requests in view."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from behaviorci.core.samples import SECONDS
from behaviorci.sampling.deadlines import Deadline
from behaviorci.sampling.definition import Definition
from behaviorci.sampling.drawing import Draw, draw
from behaviorci.sampling.drawn import Drawn
from behaviorci.sampling.invoking import Invoke, Job

if TYPE_CHECKING:
    from behaviorci.exchanges.sample import SampleTraffic

OpenTraffic = Callable[[], AbstractContextManager["SampleTraffic | None"]]


class Rounds:
    """A round is one batch of a case's samples, with the fixtures that were set up for it."""

    def __init__(self, timeout: float, open_traffic: OpenTraffic) -> None:
        self._timeout, self._open_traffic = timeout, open_traffic
        self._first: _OpenSample | None = None
        self._first_open = ExitStack()
        self.body: object = None  # The user's function, once it has been run.

    @contextmanager
    def setting_up(self) -> Iterator[None]:
        """Starts the round's first sample early, since a fixture may ask the model, or hang."""
        self.end()
        self._first = _OpenSample(self._timeout, self._first_open.enter_context(self._open_traffic()))
        # pytest can only clean up after a fixture that raised an ordinary exception.
        with self._first.deadline.enforced(TimeoutError):
            yield

    @property
    def started(self) -> int:
        """How many of the round's samples have started already."""
        return 1 if self._first else 0

    @property
    def setup_asked_model(self) -> bool:
        """If so, samples that shared these fixtures would be copies of one answer."""
        return bool(self._first and self._first.asked_model)

    def failed_setup(self, error: BaseException) -> Drawn:
        if self._first:
            return self._first.result(Draw(error=error))
        with self._open_traffic() as traffic:
            return Drawn(Draw(error=error), traffic)

    def jobs(
        self, count: int, definition: Definition, call: Callable[[], Any], body: object
    ) -> list[Job[Drawn]]:
        self.body = body
        drawing: Job[Draw] = partial(draw, definition, call, body=body)
        jobs: list[Job[Drawn]] = [partial(self._in_new_sample, drawing)] * count
        if jobs and self._first:
            jobs[0] = partial(self._first.run, drawing)
        return jobs

    def end(self) -> None:
        if self._first:
            self._first = None
            self._first_open.close()

    async def _in_new_sample(self, drawing: Job[Draw], invoke: Invoke) -> Drawn:
        with self._open_traffic() as traffic:
            return await _OpenSample(self._timeout, traffic).run(drawing, invoke)


class _OpenSample:
    def __init__(self, timeout: float, traffic: "SampleTraffic | None") -> None:
        self._traffic = traffic
        self.deadline = Deadline(timeout, self._waited)
        # Both are noted when the app returns, before any judge runs.
        self._app_delay: float | None = None
        self._app_asked = False

    @property
    def asked_model(self) -> bool:
        return bool(self._traffic and self._traffic.generations)

    async def run(self, drawing: Job[Draw], invoke: Invoke) -> Drawn:
        return self.result(await drawing(partial(self._invoke, invoke)))

    def result(self, made: Draw) -> Drawn:
        if traffic := self._traffic:
            made.tokens = sum(usage.input_tokens + usage.output_tokens for usage in traffic.usages())
            if self.deadline.expired:
                traffic.abandon()
        if self._app_delay:
            made.seconds = max(0.0, made.seconds - self._app_delay)
            timings = [spec for spec in made.scores if spec.name == SECONDS and not spec.measured]
            made.scores |= dict.fromkeys(timings, made.seconds)
        return Drawn(made, traffic, self._app_asked, self.deadline.expired)

    async def _invoke(self, invoke: Invoke, function: Callable[[], Any]) -> Any:
        delay_before = self._delay()
        try:
            with self.deadline.enforced():
                return await invoke(function)
        finally:
            if self._app_delay is None:
                self._app_delay, self._app_asked = self._delay() - delay_before, self.asked_model

    def _delay(self) -> float:
        """How much longer the sample has taken for our doing. Sending ahead makes it negative."""
        return self._traffic.waited - self._traffic.head_start if self._traffic else 0.0

    def _waited(self) -> float:
        return self._traffic.waited if self._traffic else 0.0
