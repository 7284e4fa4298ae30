"""The side of the plugin that gathers verdicts, settles them across cases and reports. There is one a run."""

import dataclasses
from collections import Counter
from typing import Any

import pytest

from behaviorci.core.database import history_points
from behaviorci.core.errors import BehaviorError
from behaviorci.core.files import require_replaceable
from behaviorci.core.redaction import Redactor
from behaviorci.core.results import Problem, Results, now, write_results
from behaviorci.core.verdicts import SUITE, Source, Verdict
from behaviorci.plugin import terminal
from behaviorci.plugin.last_run import remember_acceptable
from behaviorci.plugin.messages import Manifest, qualified, take_message
from behaviorci.plugin.options import Options, usage_errors
from behaviorci.plugin.sightings import Sightings
from behaviorci.report.text import explain
from behaviorci.sampling.ci import in_ci
from behaviorci.sampling.context import git
from behaviorci.sampling.engine_link import engine

_DETAILS_LENGTH = 4000


class Ledger:
    def __init__(self, config: pytest.Config, seen: Sightings) -> None:
        self._config, self._seen = config, seen
        self._options = Options(config)
        self.manifest = Manifest()
        self._verdicts: dict[tuple[str, Source | None, str], Verdict] = {}
        self._held: dict[str, tuple[pytest.TestReport, list[dict[str, Any]]]] = {}
        self._results: Results | None = None
        self._write_error = ""

    def start(self) -> None:
        """An earlier run's file must not pass for this run's."""
        if path := self._options.results_path:
            with usage_errors():
                require_replaceable(path)
            path.unlink(missing_ok=True)

    def receive(self, report: pytest.TestReport) -> None:
        message = take_message(report)
        self.manifest = message.manifest or self.manifest
        for verdict in message.verdicts:
            key = verdict.id, verdict.source, verdict.basis.baseline_file
            earlier = self._verdicts.get(key)
            calls = verdict.calls + (earlier.calls if earlier else 0)
            self._verdicts[key] = dataclasses.replace(
                earlier if earlier and earlier.red else verdict, calls=calls
            )
        if message.held:
            self._held[message.verdicts[0].id] = report, message.held

    def close(self, session: pytest.Session, stopped: BaseException | None) -> Results:
        """Once no more verdicts can arrive; `stopped` is what ended the run early."""
        options = self._options
        # -x and collection errors stop a run that is red already; anything else cuts it short.
        on_failure = bool(self._seen.failures) and type(stopped).__name__ in ("Failed", "Interrupted")
        cut_short = stopped is not None and not on_failure
        cases = self._named_apart() + self._unfinished(cut_short, crashed=stopped is None)
        problems = self._problems(cases)
        if cut_short:
            problems.append(
                Problem("run", "The run was interrupted", "Cases that it did not reach count as errors.")
            )
        results = Results(
            tuple(sorted(cases, key=lambda case: case.id)),
            options.settings,
            self.manifest.family,
            self.manifest.whole and stopped is None,
            options.shard,
            tuple(problems),
            self.manifest.orphans,
            created=now(),
            attempt=options.plan.memory.attempt + 1,
        )
        if any(
            case.pvalue is not None or case.standing.carried for case in cases if not case.standing.standalone
        ):
            results = engine().settle(results, options.plan.memory)
        for case in results.cases:
            if case.id in self._held:
                self._release(case)
            elif case.id == SUITE:
                self._log_suite(session, case)
        self._results = self._stored(results) if cases or options.results_path else results
        remember_acceptable(self._config, results)
        return self._results

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if self._results is None:  # Interrupted while collecting.
            self._results = self._stored(Results((), problems=(Problem("run", "The run was interrupted"),)))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._results:
            terminal.shorten_failures(self._config, self._results)
        empty_shard = self._options.shard and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED
        if self._write_error:
            session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR
        elif empty_shard:
            session.exitstatus = pytest.ExitCode.OK

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._results and (self._results.cases or self._results.orphans):
            terminal.print_report(terminalreporter, self._results, has_last_run=not in_ci())
        if self._write_error:
            terminalreporter.write_line(f"BehaviorCI: {self._write_error}", red=True)

    def pytest_unconfigure(self) -> None:
        """pytest and Python each collect garbage several times as they end, and would search every sample."""
        self._verdicts.clear()
        self._results = None

    def _named_apart(self) -> list[Verdict]:
        """Cases of the function API need be unique only in their own baseline file."""
        uses = Counter(verdict.id for verdict in self._verdicts.values())
        uses.update([SUITE, *self.manifest.cases.keys() - uses.keys()])
        named: dict[str, Verdict] = {}
        for verdict in self._verdicts.values():
            name = verdict.id
            if uses[name] > 1 and verdict.source != self.manifest.cases.get(name, ""):
                name = qualified(name, verdict.source.test if verdict.source else "")
                name = qualified(name, verdict.basis.baseline_file) if name in named else name
            named[name] = dataclasses.replace(verdict, id=name)
        return list(named.values())

    def _unfinished(self, cut_short: bool, crashed: bool) -> list[Verdict]:
        option = self._config.option
        if option.collectonly or option.setuponly:
            return []
        finished = {(verdict.id, verdict.source) for verdict in self._verdicts.values()}
        is_error = cut_short or crashed
        reason = (
            "the run ended before this case was decided" if is_error else "not run, after an earlier failure"
        )
        return [
            Verdict(
                case_id,
                "error" if is_error else "skipped",
                0,
                reason,
                source=source,
                settings=self._options.settings,
            )
            for case_id, source in self.manifest.cases.items()
            if (case_id, source) not in finished
        ]

    def _problems(self, cases: list[Verdict]) -> list[Problem]:
        """The failures that no red case accounts for."""
        redact, problems = Redactor().text, {}
        explained = {case.source.test for case in cases if case.red and case.source}
        for report in self._seen.failures:
            if (test := redact(report.nodeid)) not in explained:
                ran = isinstance(report, pytest.TestReport)
                line = (report.location[1] or 0) + 1 if ran and report.location else 1
                title = f"{test} {'failed' if ran else 'could not be collected'}"
                details = redact(report.longreprtext)[-_DETAILS_LENGTH:]
                problems[title] = Problem("test", title, details, Source(test.partition("::")[0], line, test))
        return list(problems.values())

    def _release(self, case: Verdict) -> None:
        config = self._config
        setup, held = self._held[case.id]
        for data in held:
            report = config.hook.pytest_report_from_serializable(config=config, data=data)
            if hasattr(setup, "node"):
                report.node = setup.node
            if report.when == "call" and case.red:
                report.outcome, report.longrepr = "failed", explain(case)
            config.hook.pytest_runtest_logreport(report=report)

    def _log_suite(self, session: pytest.Session, suite: Verdict) -> None:
        session.testscollected += 1
        location, hook = (SUITE, None, SUITE), self._config.hook
        hook.pytest_runtest_logstart(nodeid=SUITE, location=location)
        for when in ("setup", "call", "teardown"):
            failed = when == "call" and suite.red
            longrepr = explain(suite) if failed else None
            report = pytest.TestReport(SUITE, location, {}, "failed" if failed else "passed", longrepr, when)
            hook.pytest_runtest_logreport(report=report)
        hook.pytest_runtest_logfinish(nodeid=SUITE, location=location)

    def _stored(self, results: Results) -> Results:
        options = self._options
        commit, _, root = git(options.root, "rev-parse", "HEAD", "--show-prefix").partition("\n")
        results = dataclasses.replace(results, commit=commit, root=root.rstrip("/"))
        # Blame runs repeat a few cases on other code, which is no part of their history.
        if options.plan.only is None:
            options.database.add_history(history_points(results))
        if options.database.trouble:
            results = dataclasses.replace(results, notes=(options.database.trouble,))
        try:
            if options.results_path:
                write_results(results, options.results_path)
        except BehaviorError as error:
            self._write_error = str(error)
        return results
