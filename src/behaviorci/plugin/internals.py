"""The private parts of pytest that sampling needs. The tests run them on the oldest and newest pytest."""

import inspect
from collections.abc import Sequence
from typing import Any

import pytest


def function_parameters(item: pytest.Function) -> dict[str, object]:
    """The parameters that no wider fixture is cached by."""
    callspec = getattr(item, "callspec", None)
    values = callspec.params.items() if callspec else ()
    return {name: value for name, value in values if item.callspec._arg2scope[name].value == "function"}


def has_function_fixtures(item: pytest.Function) -> bool:
    """Whether any code runs to set each sample up."""
    return any(
        fixture.scope == "function" and not _is_plain_parameter(fixture)
        for fixtures in item._fixtureinfo.name2fixturedefs.values()
        for fixture in fixtures
    )


def fixtures_may_read(item: pytest.Function, parameter: str) -> bool:
    """Whether a fixture asks for this parameter or stands in for it, or the test could look it up."""
    fixtures = [
        fixture
        for fixtures in item._fixtureinfo.name2fixturedefs.values()
        for fixture in fixtures
        if not _is_plain_parameter(fixture)
    ]
    is_asked_for = any(parameter in (fixture.argname, *fixture.argnames) for fixture in fixtures)
    return is_asked_for or "request" in item._fixtureinfo.argnames


def _is_plain_parameter(fixture: Any) -> bool:
    """pytest makes a fixture of a plain parameter too."""
    return getattr(fixture.func, "__name__", "") == "get_direct_param_fixture_func"


def prepare_sample(item: pytest.Function, parameters: dict[str, object]) -> None:
    """Give the next sample fresh fixtures, a fresh `self` and empty captured output."""
    if parameters:
        item.callspec.params.update(parameters)
    item._initrequest()
    clear_captured_output(item)
    if item.cls is not None:
        item.__dict__.pop("_instance", None)
        item._obj = None


def needs_fresh_setup(item: pytest.Function) -> bool:
    """Whether setting the test up again could give the next sample anything new."""
    if has_function_fixtures(item) or item.cls is not None or inspect.iscoroutinefunction(item.obj):
        return True
    if any(type(value) in (dict, list, set) for value in function_parameters(item).values()):
        return True
    # With `request`, the test may ask for any fixture. A plugin may reset something in its hooks.
    hook = item.config.hook
    is_hooked = _are_hooked_by_others(hook.pytest_runtest_setup, hook.pytest_runtest_teardown)
    return "request" in item._fixtureinfo.argnames or is_hooked


def has_foreign_call_hooks(item: pytest.Function) -> bool:
    """Whether a plugin may do something for each call of the test."""
    hook = item.config.hook
    wraps_the_body = any(one.wrapper or one.hookwrapper for one in hook.pytest_pyfunc_call.get_hookimpls())
    return wraps_the_body or _are_hooked_by_others(hook.pytest_runtest_call)


def _are_hooked_by_others(*hooks: Any) -> bool:
    modules = (str(one.function.__module__) for hook in hooks for one in hook.get_hookimpls())
    return not all(module.startswith(("_pytest.", "behaviorci.")) for module in modules)


def discard_running_capture(item: pytest.Function) -> None:
    """Forget what the phase in progress has printed and logged so far."""
    plugins = item.config.pluginmanager
    if capture := plugins.get_plugin("capturemanager"):
        capture.read_global_capture()
    if logging := plugins.get_plugin("logging-plugin"):
        logging.report_handler.reset()


def clear_captured_output(item: pytest.Function) -> None:
    item._report_sections.clear()


def arguments_of(item: pytest.Function) -> dict[str, object]:
    return {name: item.funcargs[name] for name in item._fixtureinfo.argnames}


def release_fixtures(item: pytest.Function) -> None:
    item._request = False  # type: ignore[assignment]
    item.funcargs = None  # type: ignore[assignment]


def tear_down_to(item: pytest.Item, next_item: pytest.Item | None) -> None:
    item.session._setupstate.teardown_exact(next_item)


def wants_debugger(call: pytest.CallInfo[None], report: pytest.TestReport) -> bool:
    from _pytest.runner import check_interactive_exception

    return check_interactive_exception(call, report)


def rootdir_was_misled(config: pytest.Config, arguments: Sequence[str]) -> bool:
    """Whether pytest would choose another rootdir or configuration file for these arguments."""
    from _pytest.config.findpaths import determine_setup

    known: dict[str, Any] = {
        "inifile": config.option.inifilename,
        "override_ini": None,
        "args": [path for path in config.option.file_or_dir if path in arguments],
        "rootdir_cmd_arg": config.option.rootdir,
        "invocation_dir": config.invocation_params.dir,
    }
    root, configuration, *_ = determine_setup(
        **{name: known[name] for name in inspect.signature(determine_setup).parameters}
    )
    return (root, configuration) != (config.rootpath, config.inipath)


def leave_out_of_failures_section(report: pytest.TestReport) -> None:
    """pytest skips the reports that its debugger has shown. They still count, and stay in the short summary."""
    report._pdbshown = True  # type: ignore[attr-defined]
