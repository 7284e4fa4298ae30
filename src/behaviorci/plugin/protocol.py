"""Runs one behavior test: setup, call and teardown for every sample, reported as a single test."""

import dataclasses
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from typing import Any, Literal

import pytest

from behaviorci.core.verdicts import Verdict
from behaviorci.plugin import internals
from behaviorci.plugin.cases import PytestCase
from behaviorci.plugin.messages import message_of
from behaviorci.report.text import explain
from behaviorci.sampling.context import RunContext
from behaviorci.sampling.drawing import Draw, draw
from behaviorci.sampling.invoking import await_jobs, run_jobs
from behaviorci.sampling.loop import CaseRun

Phase = Literal["setup", "call", "teardown"]


class Sampler:
    def __init__(self, item: pytest.Function, case: PytestCase, context: RunContext) -> None:
        self.item, self._case, self._context = item, case, context
        self._run = CaseRun(case.definition, case.path, context)
        self._reports: dict[Phase, pytest.TestReport] = {}
        self._seconds = dict.fromkeys(("setup", "call", "teardown"), 0.0)
        self._verdict_failed_it = False
        # Overlapping patches would leave the mock installed, so a patched test is sampled serially.
        self._workers = 1 if hasattr(item.obj, "patchings") else case.definition.settings.workers
        self.collector: Callable[..., Any] | None = None

    def run(self, next_item: pytest.Item | None) -> None:
        item, hook = self.item, self.item.ihook
        hook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        properties = list(item.user_properties)
        try:
            while self._sample(next_item):
                item.user_properties[:] = properties
        finally:
            internals.release_fixtures(item)
        verdict, (setup, *rest) = self._verdict(), self._reports.values()
        message = message_of(setup)
        message.verdicts.append(verdict)
        if verdict.borderline:
            config = item.config
            message.held = [
                config.hook.pytest_report_to_serializable(config=config, report=report) for report in rest
            ]
        for report in [setup] if verdict.borderline else [setup, *rest]:
            hook.pytest_runtest_logreport(report=report)
        hook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Around the call phase: the test's body becomes a source of samples, and a red verdict fails it."""
        __tracebackhide__ = True
        item, run, body = self.item, self._run, self.item.obj
        self._context.redactor.learn(item.funcargs.items())
        size = run.next_batch(self._workers)
        draws: list[Draw] = []
        parameters = self._case.definition.parameters

        def jobs(arguments: dict[str, Any]) -> list[Any]:
            def call() -> Any:
                return body(
                    **{
                        name: _copied(value) if name in parameters else value
                        for name, value in arguments.items()
                    }
                )

            return [partial(draw, run.definition, call)] * size

        def collect(**arguments: Any) -> None:
            draws.extend(run_jobs(jobs(arguments), self._workers))

        async def collect_async(**arguments: Any) -> None:
            draws.extend(await await_jobs(jobs(arguments)) if size else ())

        item.obj = self.collector = wraps(body)(
            collect_async if inspect.iscoroutinefunction(body) else collect
        )
        try:
            yield
        finally:
            item.obj, self.collector = body, None
        if draws:
            run.add(draws)
        elif size:
            run.end("error", "the test did not run as a plain function, so it gave no sample")
            return  # It may have skipped itself in a way that pytest has yet to report.
        if (verdict := run.verdict) and verdict.red:
            self._verdict_failed_it = True
            pytest.fail(explain(dataclasses.replace(verdict, source=self._case.source)), pytrace=False)
        if verdict and verdict.status == "skipped":
            pytest.skip(verdict.reason)

    def _sample(self, next_item: pytest.Item | None) -> bool:
        """One round of the test; true if another must follow."""
        item, run = self.item, self._run
        self._reports.clear()
        internals.prepare_sample(item)
        setup = self._phase("setup")
        if self._reports["setup"].passed:
            self._phase("call")
            again = self._reports["call"].passed or self._is_unfinished_xpass()
            again = again and not run.verdict
        else:
            again = self._counts_as_errored_sample(setup)
        # The parent as the next item keeps class, module and session fixtures alive between samples.
        self._phase("teardown", nextitem=item.parent if again else next_item)
        if again and not self._reports["teardown"].passed:
            internals.tear_down_to(item, next_item)
            return False
        return again

    def _is_unfinished_xpass(self) -> bool:
        """A strict xfail turns every round that raises nothing into a failure."""
        return str(self._reports["call"].longrepr).startswith("[XPASS(strict)]")

    def _counts_as_errored_sample(self, setup: pytest.CallInfo[None]) -> bool:
        """A fixture may call the model too, and one stray timeout there must not fail the test."""
        error, run = setup.excinfo and setup.excinfo.value, self._run
        flaky = self._reports["setup"].failed and isinstance(error, Exception)
        if not flaky or isinstance(error, pytest.FixtureLookupError) or not run.next_batch(1):
            return False
        run.add([Draw(error=error)])
        self._verdict_failed_it = bool(run.verdict and run.verdict.red)
        return not self._verdict_failed_it

    def _phase(self, when: Phase, **arguments: Any) -> pytest.CallInfo[None]:
        item, hook = self.item, self.item.ihook
        step = partial(getattr(hook, f"pytest_runtest_{when}"), item=item, **arguments)
        call = pytest.CallInfo.from_call(step, when, reraise=(pytest.exit.Exception, KeyboardInterrupt))
        report = self._reports[when] = hook.pytest_runtest_makereport(item=item, call=call)
        self._seconds[when] += report.duration
        report.duration = self._seconds[when]
        if internals.wants_debugger(call, report):
            hook.pytest_exception_interact(node=item, call=call, report=report)
        return call

    def _verdict(self) -> Verdict:
        """The case's verdict, brought in line with what pytest made of the test."""
        run = self._run
        report = next((report for report in self._reports.values() if not report.passed), None)
        verdict = run.verdict
        if report and report.skipped:
            if hasattr(report, "wasxfail"):
                reason = ": ".join(
                    filter(None, ("expected to fail", report.wasxfail, verdict.reason if verdict else ""))
                )
            else:
                reason = (
                    str(report.longrepr[2]).removeprefix("Skipped: ")
                    if isinstance(report.longrepr, tuple)
                    else ""
                )
            verdict = run.end("skipped", reason)
        elif report and not self._verdict_failed_it:
            details = self._context.redactor.text(report.longreprtext)
            verdict = run.end("error", f"the test failed in its {report.when} phase", details=details)
        assert verdict
        # pytest has already judged an xfail test, so no later correction may touch it.
        if any(hasattr(report, "wasxfail") for report in self._reports.values()):
            verdict = dataclasses.replace(verdict, borderline=False, standalone=True)
        return dataclasses.replace(verdict, source=self._case.source)


def _copied(value: Any) -> Any:
    """A parameter that one sample appends to must not grow in the next."""
    if type(value) is dict:
        return {key: _copied(entry) for key, entry in value.items()}
    return type(value)(map(_copied, value)) if type(value) in (list, set) else value
