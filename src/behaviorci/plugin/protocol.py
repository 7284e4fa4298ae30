"""Runs one behavior test: setup, call and teardown for every sample, reported as a single test."""

import dataclasses
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal

import pytest

from behaviorci.core.verdicts import Verdict
from behaviorci.plugin import internals
from behaviorci.plugin.cases import PytestCase
from behaviorci.plugin.collector import Collector
from behaviorci.plugin.messages import message_of
from behaviorci.plugin.secrets import FixtureSecrets
from behaviorci.plugin.wide_fixtures import WideFixtures
from behaviorci.report.text import explain
from behaviorci.sampling.deadlines import watching_deadlines
from behaviorci.sampling.drawn import Drawn
from behaviorci.sampling.loop import CaseRun

Phase = Literal["setup", "call", "teardown"]


class Sampler:
    def __init__(
        self, item: pytest.Function, case: PytestCase, secrets: FixtureSecrets, wide: WideFixtures
    ) -> None:
        self.item, self._case, self._secrets, self._wide_fixtures = item, case, secrets, wide
        self._run = CaseRun(case.definition, case.path, case.context)
        self._parameters = internals.function_parameters(item)
        self._needs_fresh_setup = internals.needs_fresh_setup(item)
        # pytest's hooks around a call take longer than our own work on a sample.
        self._draws_in_one_call = not self._needs_fresh_setup and not internals.has_foreign_call_hooks(item)
        self._has_fixtures = internals.has_function_fixtures(item)
        self._reports: dict[Phase, pytest.TestReport] = {}
        self._seconds = dict.fromkeys(("setup", "call", "teardown"), 0.0)
        self._verdict_failed_it = self._had_last_round = False
        # Overlapping patches would leave the mock installed, so a patched test is sampled serially.
        self._workers = 1 if hasattr(item.obj, "patchings") else case.definition.settings.workers
        self.collector: Collector | None = None

    def run(self, next_item: pytest.Item | None) -> None:
        item, hook = self.item, self.item.ihook
        hook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        properties = list(item.user_properties)
        options = vars(item.config.option)
        reseeding = {name: options[name] for name in ["randomly_reset_seed"] if name in options}
        try:
            with watching_deadlines(self._case.definition.settings.timeout):
                while self._sample(next_item):
                    item.user_properties[:] = properties
                    # pytest-randomly would start every sample from one seed, and make them all the same.
                    options.update(dict.fromkeys(reseeding, False))
            verdict = self._verdict()
        finally:
            self._run.close()
            options.update(reseeding)
            internals.release_fixtures(item)
        setup, *rest = self._reports.values()
        message = message_of(setup)
        message.verdicts.append(verdict)
        if verdict.standing.borderline:
            config = item.config
            message.held = [
                config.hook.pytest_report_to_serializable(config=config, report=report) for report in rest
            ]
        for report in [setup] if verdict.standing.borderline else [setup, *rest]:
            hook.pytest_runtest_logreport(report=report)
        hook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)

    def skip_if_decided(self) -> None:
        """Also called before the fixtures are set up, since a fixture may ask the model."""
        __tracebackhide__ = True
        if (verdict := self._run.verdict) and verdict.status == "skipped":
            pytest.skip(verdict.reason)

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Around the call phase: the test's body becomes a source of samples, and a red verdict fails it."""
        __tracebackhide__ = True
        item, run, body = self.item, self._run, self.item.obj
        size, definition = run.next_batch(self._workers), run.definition
        if self._case.behavior.expected is None and "expected" in definition.parameters:
            # An indirect parameter's value is its fixture's.
            definition = dataclasses.replace(definition, expected=item.funcargs.get("expected"))
        hand_in = self._hand_in if self._draws_in_one_call else None
        collector = self.collector = Collector(body, definition, run.rounds, size, self._workers, hand_in)
        item.obj = collector.function
        try:
            yield
        except pytest.skip.Exception:
            if not run.end_on_breach():
                raise
        finally:
            item.obj, self.collector = body, None
        if collector.drawn:
            run.add(collector.drawn)
        elif collector.is_owed_samples and not run.verdict:
            run.end("error", "its body gave no sample. Write it as a plain function or method, async or not")
        if (verdict := run.verdict) and verdict.red:
            self._verdict_failed_it = True
            pytest.fail(explain(dataclasses.replace(verdict, source=self._case.source)), pytrace=False)
        self.skip_if_decided()

    def _hand_in(self, batch: list[Drawn]) -> int:
        """Within one call phase. As between two, only the last sample's output is kept."""
        self._run.add(batch)
        if size := self._run.next_batch(self._workers):
            internals.discard_running_capture(self.item)
        return size

    def _sample(self, next_item: pytest.Item | None) -> bool:
        """One round of the test; true if another must follow."""
        item, run = self.item, self._run
        self._reports.clear()
        internals.prepare_sample(item, {name: _copied(value) for name, value in self._parameters.items()})
        setup = self._phase("setup")
        run.redactor.add(self._secrets.used_by(item))
        run.shares_answers_of(self._wide_fixtures.answering(item))
        if self._reports["setup"].passed:
            again = self._call()
            # Setup and teardown take most of our own time, and a test without fresh fixtures can do without.
            while again and not self._needs_fresh_setup:
                run.rounds.end()
                internals.clear_captured_output(item)
                again = self._call()
        else:
            again = self._counts_as_errored_sample(setup)
        # The parent as the next item keeps class, module and session fixtures alive between samples.
        self._phase("teardown", nextitem=item.parent if again else next_item)
        if again and not self._reports["teardown"].passed:
            internals.tear_down_to(item, next_item)
            return False
        return again

    def _call(self) -> bool:
        """The call phase; true if the case wants more samples."""
        self._phase("call")
        return (self._reports["call"].passed or self._is_unfinished_xpass()) and not self._run.verdict

    def _is_unfinished_xpass(self) -> bool:
        """A strict xfail turns every round that raises nothing into a failure."""
        return str(self._reports["call"].longrepr).startswith("[XPASS(strict)]")

    def _counts_as_errored_sample(self, setup: pytest.CallInfo[None]) -> bool:
        """A fixture may call the model too, and one stray timeout there must not fail the test."""
        error, run = setup.excinfo and setup.excinfo.value, self._run
        if not self._reports["setup"].failed or not isinstance(error, Exception):
            return False
        if isinstance(error, pytest.FixtureLookupError):
            return False
        if run.next_batch(1):
            run.add([run.rounds.failed_setup(error)])
        elif run.verdict and run.verdict.status not in ("error", "skipped"):
            return False
        self._verdict_failed_it = bool(run.verdict and run.verdict.red)
        # One more round turns a verdict that is not red into pytest's outcome.
        again = not self._verdict_failed_it and not self._had_last_round
        self._had_last_round = bool(run.verdict)
        return again

    def _phase(self, when: Phase, **arguments: Any) -> pytest.CallInfo[None]:
        item, hook = self.item, self.item.ihook
        step = partial(getattr(hook, f"pytest_runtest_{when}"), item=item, **arguments)
        if when == "setup" and self._has_fixtures and not self._run.verdict:
            step = partial(self._set_up_sample, step)
        call = pytest.CallInfo.from_call(step, when, reraise=(pytest.exit.Exception, KeyboardInterrupt))
        report = self._reports[when] = hook.pytest_runtest_makereport(item=item, call=call)
        self._seconds[when] += report.duration
        report.duration = self._seconds[when]
        if internals.wants_debugger(call, report):
            hook.pytest_exception_interact(node=item, call=call, report=report)
        return call

    def _set_up_sample(self, set_up: Callable[[], None]) -> None:
        __tracebackhide__ = True
        with self._run.rounds.setting_up():
            set_up()

    def _verdict(self) -> Verdict:
        """The case's verdict, brought in line with what pytest made of the test."""
        run = self._run
        report = next((report for report in self._reports.values() if not report.passed), None)
        verdict = run.verdict
        if report and report.skipped:
            verdict = run.end("skipped", _skip_reason(report, verdict))
        elif report and not self._verdict_failed_it:
            verdict = run.end(
                "error", f"the test failed in its {report.when} phase", details=report.longreprtext
            )
        assert verdict
        # pytest has already judged an xfail test, so no later correction may touch it.
        if any(hasattr(report, "wasxfail") for report in self._reports.values()):
            verdict = verdict.standing_alone()
        return dataclasses.replace(verdict, source=self._case.source)


def _skip_reason(report: pytest.TestReport, verdict: Verdict | None) -> str:
    if hasattr(report, "wasxfail"):
        return ": ".join(
            filter(None, ("expected to fail", report.wasxfail, verdict.reason if verdict else ""))
        )
    return report.longrepr[2].removeprefix("Skipped: ") if isinstance(report.longrepr, tuple) else ""


def _copied(value: Any) -> Any:
    """A parameter that one sample appends to must not grow in the next."""
    if type(value) is dict:
        return {key: _copied(entry) for key, entry in value.items()}
    return type(value)(map(_copied, value)) if type(value) in (list, set) else value
