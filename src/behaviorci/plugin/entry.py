"""What pytest loads in every run: the flags, and a watch that wakes the plugin at the first sign of a behavior."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

from behaviorci.plugin.importing import import_without_rewriting
from behaviorci.plugin.sightings import PAYLOAD, RunFolder, Sightings, is_worker
from behaviorci.sampling.host import hosts

if TYPE_CHECKING:
    from behaviorci.plugin.ledger import Ledger
    from behaviorci.plugin.runner import SamplingPlugin

_SWITCHES = {
    "--behaviorci": "run only the behavior tests",
    "--behaviorci-skip": "run all tests but the behavior tests",
    "--behaviorci-record": "record the missing baselines only, in CI too",
    "--behaviorci-update": "record the selected cases again",
    "--behaviorci-update-failed": "record again the cases that failed, changed or were new in the last run",
    "--behaviorci-live": "call the model even where recorded answers could be replayed",
    "--behaviorci-refresh": "check live, and store the requests and answers of the cases that pass",
}
_VALUES = {
    "--behaviorci-json": ("PATH", "write the results as JSON"),
    "--behaviorci-db": ("PATH", "the history and cache database (default: .behaviorci/behaviorci.db)"),
    "--behaviorci-shard": ("I/N", "run part I of N of the tests"),
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("behaviorci", "behavior regression gate")
    for flag, purpose in _SWITCHES.items():
        group.addoption(flag, action="store_true", help=purpose)
    for flag, (metavar, purpose) in _VALUES.items():
        group.addoption(flag, metavar=metavar, help=purpose)


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    import_without_rewriting(early_config)


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    """pytest picks its rootdir before it knows our flags, and takes an existing PATH of ours for a test path.

    The baselines would then be sought in the wrong place, so such a run starts again with `--flag=PATH`.
    """
    if not any(map(config.getoption, _VALUES)) or is_worker(config):
        return None
    from behaviorci.plugin.internals import rootdir_was_misled

    given = list(map(str, config.invocation_params.args))
    rest = iter(given)
    joined = [f"{argument}={next(rest, '')}" if argument in _VALUES else argument for argument in rest]
    if joined == given or not rootdir_was_misled(config, joined):
        return None
    return pytest.main(joined, config.invocation_params.plugins)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "behavior: a behavior test; put it bare on tests that use the function API"
    )
    watch = Watch(config)
    config.pluginmanager.register(watch, "behaviorci-watch")
    hosts.append(watch.runner)
    config.add_cleanup(hosts.pop)  # type: ignore[arg-type]


@pytest.fixture(scope="session")
def behaviorci_plugin() -> None:
    """Requested by @behavior, which needs the behaviorci plugin to be loaded."""


class Watch:
    """Notes what the plugin would need to know, and loads nothing until it is needed."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._requested = "BEHAVIORCI_PLAN" in os.environ or any(
            map(config.getoption, [*_SWITCHES, *_VALUES])
        )
        self._seen, self._folder = Sightings(), RunFolder(config)
        self._runner: SamplingPlugin | None = None
        self._ledger: Ledger | None = None
        self._last_word = ""

    # Methods, not properties: pytest reads every attribute of a plugin.
    def runner(self) -> SamplingPlugin:
        """Samples the cases, in each process that runs tests."""
        if not self._runner:
            from behaviorci.plugin.runner import SamplingPlugin

            self._runner = SamplingPlugin(self._config, self._seen, self._folder)
            self._config.pluginmanager.register(self._runner, "behaviorci-runner")
        return self._runner

    def ledger(self) -> Ledger:
        """Gathers the verdicts, in the one process that reports."""
        if not self._ledger:
            from behaviorci.plugin.ledger import Ledger

            self._ledger = Ledger(self._config, self._seen)
            self._config.pluginmanager.register(self._ledger, "behaviorci-ledger")
        return self._ledger

    def pytest_sessionstart(self) -> None:
        if self._requested and not is_worker(self._config):
            self.ledger().start()

    # Innermost, to see the tests that --lf then drops.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        self._seen.collections.append((collector, report.outcome, list(report.result)))
        return report

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._seen.failures.append(report)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, None, None]:
        yield
        if self._requested or "behaviorci.plugin.decorator" in sys.modules:
            manifest = self.runner().prepare(items)
            if not is_worker(self._config):
                self.ledger().manifest = manifest

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._seen.current_test = item

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self._seen.failures.append(report)
        if hasattr(report, PAYLOAD) and not is_worker(self._config):
            self.ledger().receive(report)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        stopped = None
        try:
            return (yield)
        except BaseException as error:
            stopped = error
            raise
        finally:
            if self._ledger:
                results = self._ledger.close(session, stopped)
                if self._config.getoption("--behaviorci-refresh") and not stopped:
                    from behaviorci.plugin.options import store_refreshed

                    self._last_word = store_refreshed(self._folder, results)

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._last_word:
            terminalreporter.write_line(self._last_word)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[PAYLOAD] = self._folder.name

    def pytest_unconfigure(self) -> None:
        if not is_worker(self._config):
            self._folder.remove()
