"""A behavior test works with the rest of pytest."""

import re
import sys
from importlib.util import find_spec

import pytest


def test_first_run_records_and_later_runs_gate(project):
    first = project.record("""
        @behavior("router")
        def test_router():
            return not BROKEN
    """)
    assert "recording 1 baseline will take 30 samples" in first.output
    assert (first.statuses, first.results.calls) == ({"router": "recorded"}, 30)
    stored = project.stored()
    same, broken = project.run(), project.run(BROKEN="1")
    assert (same.code, same.statuses, same.results.calls) == (0, {"router": "pass"}, 4)
    assert (broken.code, broken.statuses, broken.results.calls) == (1, {"router": "fail"}, 6)
    assert broken.junit_failures == ["test_router"]
    assert "100% (30 of 30) to 0% (0 of 6)" in broken.output
    assert project.stored() == stored


@pytest.mark.parametrize(
    "variables",
    [
        {"TF_BUILD": "True"},
        {"JENKINS_URL": "https://jenkins.example.com/", "CI": "false"},
        {"TEAMCITY_VERSION": "2025.03"},
        {"CODEBUILD_BUILD_ID": "shop:1"},
    ],
    ids=lambda variables: next(iter(variables)),
)
def test_no_build_server_records_a_missing_baseline_unasked(project, variables):
    project.write('@behavior("x")\ndef test_x(): return True')
    run = project.run(**variables)
    assert (run.code, run.statuses, project.stored()) == (1, {"x": "new"}, {})


def test_function_fixtures_are_fresh_for_every_sample_and_wider_ones_are_not(project):
    run = project.record("""
        from dataclasses import dataclass
        from unittest import mock
        built = []

        @dataclass
        class Question:
            text: str

        @pytest.fixture(scope="module")
        def client():
            built.append(1)
            return object()

        @pytest.fixture
        def history():
            return []

        class TestChat:
            @pytest.mark.parametrize("question, seen", [(Question("a"), []), (Question("b"), [])])
            @mock.patch("os.getcwd")
            @behavior("chat")
            def test_chat(self, getcwd, client, history, tmp_path, caplog, question, seen):
                assert (history, seen, list(tmp_path.iterdir()), getcwd.call_count) == ([], [], [], 0)
                assert not hasattr(self, "used") and len(built) == 1
                history.append(1), seen.append(1), (tmp_path / "file").touch(), os.getcwd()
                self.used = True
                return 1.0
    """)
    assert run.outcomes["passed"] == len(run.junit) == 2
    assert set(run.statuses) == {"chat[question0-seen0]", "chat[question1-seen1]"}


def test_unittest_classes(project):
    project.record("""
        import unittest

        class TestOld(unittest.TestCase):
            def setUp(self):
                self.history = []

            @behavior("old", metrics=[PassRate()])
            def test_old(self):
                self.history.append(1)
                self.assertEqual(len(self.history), 1 + BROKEN)
    """)
    assert project.run().statuses == {"old": "pass"}
    broken = project.run(BROKEN="1")
    assert (broken.code, broken.statuses) == (1, {"old": "fail"})


def test_skip_and_xfail_count_as_in_any_test(project):
    project.write("""
        @behavior("body")
        def test_body():
            pytest.skip("no key")

        @pytest.mark.skip(reason="later")
        @behavior("marked")
        def test_marked():
            return True

        @pytest.mark.xfail(reason="known", strict=True)
        @behavior("known", must_contain=["refund"])
        def test_known():
            return "no"

        @pytest.mark.xfail
        @behavior("mended")
        def test_mended():
            return True
    """)
    run = project.run()
    assert (run.code, run.results.red) == (0, False)
    assert (run.outcomes["skipped"], run.outcomes["xfailed"], run.outcomes["xpassed"]) == (2, 1, 1)
    assert run.statuses == {"body": "skipped", "marked": "skipped", "known": "skipped", "mended": "recorded"}
    assert run.cases["body"].reason == "no key"


def test_strict_xfail_that_passes_is_red_everywhere(project):
    project.write("""
        @pytest.mark.xfail(strict=True)
        @behavior("mended")
        def test_mended():
            return True
    """)
    run = project.run()
    assert (run.code, run.results.red, run.results.calls) == (1, True, 30)


@pytest.mark.parametrize(
    ("plugin", "mark", "backend"),
    [
        (None, "", ""),
        ("asyncio", "", ""),
        ("asyncio", "asyncio", ""),
        ("anyio", "anyio", "asyncio"),
        ("anyio", "anyio", "trio"),
    ],
)
@pytest.mark.parametrize("workers", [1, 4])
def test_async_tests_and_judges(project, plugin, mark, backend, workers):
    plugins = ["behaviorci", *filter(None, [plugin])]
    project.record(
        f"""
        import anyio
        running = []

        @pytest.fixture
        def anyio_backend():
            return {backend!r}

        async def judge(output, expected):
            await anyio.sleep(0)
            return output

        {"@pytest.mark." + mark if mark else ""}
        @behavior("answer", metrics=[LLMJudge(judge)], workers={workers})
        async def test_answer():
            running.append(1)
            await anyio.sleep(0.002)
            measure("overlap", len(running), "higher_better")
            await anyio.sleep(0.002)
            running.pop()
            return 0.1 if BROKEN else 0.9
        """,
        plugins=plugins,
    )
    (case,) = project.run(plugins=plugins, BROKEN="1").cases.values()
    assert (case.status, case.change.signal) == ("fail", "judge")
    assert max(sample.scores["overlap"] for sample in case.basis.baseline.samples) == workers


def test_unowned_async_tests_share_one_loop_and_sync_tests_may_start_their_own(project):
    run = project.record("""
        import asyncio
        loops = set()

        @pytest.mark.parametrize("n", [1, 2])
        @behavior("shared")
        async def test_shared(n):
            loops.add(asyncio.get_running_loop())
            assert len(loops) == 1
            return True

        @behavior("own")
        def test_own():
            return asyncio.run(asyncio.sleep(0, True))
    """)
    assert set(run.statuses.values()) == {"recorded"}


@pytest.mark.parametrize(("value", "named"), [("None", "returned None"), ("object()", "returned a object")])
def test_a_value_that_cannot_be_gated_fails_at_once_with_the_fix(project, value, named):
    project.write(f"""
        @behavior("nothing")
        def test_nothing():
            return {value}
    """)
    case = project.run().cases["nothing"]
    assert (case.status, case.calls) == ("fail", 1)
    assert named in case.reason and "PassRate()" in case.reason


def test_a_failed_assert_is_a_guard_except_under_pass_rate(project):
    project.write("""
        @behavior("guard")
        def test_guard():
            assert next(calls) != 5
            return True

        @behavior("rate", metrics=[PassRate()])
        def test_rate():
            assert next(calls) % 10
    """)
    run = project.run()
    assert run.statuses == {"guard": "fail", "rate": "recorded"}
    assert "1 of 5 samples" in run.cases["guard"].reason
    assert "assert 5 != 5" in run.cases["guard"].details
    assert list(project.stored()) == ["rate.json"]


def test_fixture_failures(project):
    project.write("""
        @pytest.fixture
        def stray():
            if next(calls) == 3:
                raise TimeoutError

        @pytest.fixture
        def down():
            raise ConnectionError("no route")

        @pytest.fixture
        def leaky():
            yield
            raise RuntimeError("in teardown")

        @behavior("stray")
        def test_stray(stray): return True
        @behavior("down")
        def test_down(down): return True
        @behavior("missing")
        def test_missing(nowhere): return True
        @behavior("leaky")
        def test_leaky(leaky): return True
    """)
    project.write("def test_after(tmp_path): assert tmp_path.exists()", "test_later.py")
    run = project.run()
    assert run.statuses == {"stray": "recorded", "down": "error", "missing": "error", "leaky": "error"}
    assert (run.cases["stray"].calls, run.outcomes["errors"], run.results.problems) == (31, 3, ())
    assert run.junit[-1].get("name") == "test_after" and not list(run.junit[-1])


def test_an_expected_parameter_is_the_expected_value(project):
    project.record("""
        @pytest.mark.parametrize("a, expected", [(1, 2), (2, 4)])
        @behavior("double", metrics=[ExactMatch()])
        def test_double(a, expected):
            return 2 if BROKEN else 2 * a
    """)
    assert project.run(BROKEN="1").statuses == {"double[1-2]": "pass", "double[2-4]": "fail"}


def test_without_the_plugin_a_behavior_test_cannot_pass(project):
    project.write("""
        @behavior("x")
        def test_x(): return True
    """)
    run = project.run(plugins=[])
    assert run.code == 1 and "behaviorci_plugin" in run.output


def test_an_unrelated_run_loads_and_writes_nothing(project):
    (project.folder / "test_plain.py").write_text(
        "import sys\ndef test_plain():\n"
        "    print('loaded', sorted(m for m in sys.modules if m.startswith(('behaviorci', 'numpy', 'sqlite3'))))"
    )
    run = project.run("-s", "-pbehaviorci", plugins=[])
    light = [
        "behaviorci",
        "behaviorci.plugin",
        "behaviorci.plugin.entry",
        "behaviorci.plugin.importing",
        "behaviorci.plugin.sightings",
        "behaviorci.sampling",
        "behaviorci.sampling.host",
    ]
    assert f"loaded {light}" in run.output
    assert "BehaviorCI" not in run.output and not (project.folder / ".behaviorci").exists()


def test_pytest_rewrites_the_tests_assertions_and_none_of_our_modules(project):
    project.write("""
        import sys

        @behavior("score")
        def test_score():
            assert type(__loader__).__name__ == "AssertionRewritingHook"
            assert type(sys.modules["behaviorci.sampling.loop"].__loader__).__name__ == "SourceFileLoader"
            return 0.9
    """)
    (project.folder / "conftest.py").write_text('import pytest\npytest.register_assert_rewrite("behaviorci")')
    assert project.run().statuses == {"score": "recorded"}


@pytest.mark.parametrize("has_hook", [False, True])
def test_a_failure_shows_its_last_samples_output_and_a_plugin_sees_every_call(project, has_hook):
    project.record("""
        import logging

        @behavior("score")
        def test_score():
            number = next(calls)
            print("printed", number)
            logging.warning("logged %d", number)
            return 0.1 if BROKEN else 0.9
    """)
    if has_hook:
        project.write("def pytest_runtest_call(): open('hooked', 'a').write('x')", "conftest.py")
    run = project.run(BROKEN="1")
    assert re.findall(r"(?:printed|logged) \d+", run.output) == ["printed 6", "logged 6"]
    assert not has_hook or (project.folder / "hooked").read_text() == "x" * 6


def test_the_engine_answers_through_a_pipe(project):
    project.record("""
        import sys

        @pytest.mark.parametrize("n", [1, 2, 3])
        @behavior("score")
        def test_score(n):
            assert "numpy" not in sys.modules
            return 0.1 if BROKEN and n == 1 else 0.9
    """)
    run = project.run(BROKEN="1", BEHAVIORCI_ENGINE=sys.executable)
    assert run.statuses == {"score[1]": "fail", "score[2]": "pass", "score[3]": "pass", "(suite)": "pass"}
    assert set(project.run(BEHAVIORCI_ENGINE="/no/such/python").statuses.values()) == {"error"}


def test_a_later_skip_does_not_erase_a_broken_guard(project):
    project.write("""
        @behavior("x", must_not_contain=["password"])
        def test_x():
            return "password" if next(calls) == 1 else pytest.skip("rate limited")
    """)
    run = project.run()
    assert (run.code, run.statuses) == (1, {"x": "fail"})


def test_parameters_are_fresh_through_fixtures_and_an_indirect_expected_is_its_fixture(project):
    run = project.record("""
        @pytest.fixture
        def chat(request):
            request.param.append("hello")
            return request.param

        @pytest.fixture
        def expected(request):
            return request.param and [request.param]

        @pytest.mark.parametrize("chat, expected", [([], "hello"), ([], None)], indirect=True, ids=["a", "b"])
        @behavior("chat", metrics=[ExactMatch()], min_score=1)
        def test_chat(chat, expected):
            return expected and chat
    """)
    assert set(run.statuses.values()) == {"recorded"}


def test_a_mocked_subprocess_is_not_ours(project):
    project.record("""
        from unittest import mock

        @pytest.fixture
        def shell():
            with mock.patch("subprocess.run"), mock.patch("subprocess.Popen"):
                yield

        @behavior("x")
        def test_x(shell): return True
    """)
    assert project.run().statuses == {"x": "pass"}


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="subtests came with pytest 9")
def test_a_failed_subtest_is_a_failed_assertion(project):
    project.record("""
        @behavior("x", metrics=[PassRate()])
        def test_x(subtests):
            with subtests.test("part"):
                assert not BROKEN and next(calls) % 15
    """)
    run = project.run(BROKEN="1")
    assert (run.outcomes["failed"], run.cases["x"].change.before, run.cases["x"].change.after) == (
        1,
        "93%",
        "0%",
    )


def test_pytest_timeout_ends_the_case(project):
    project.write("""
        import time

        @pytest.mark.timeout(0.3)
        @behavior("hangs", metrics=[PassRate()])
        def test_hangs(): time.sleep(100)
    """)
    run = project.run(plugins=["behaviorci", "timeout"])
    assert (run.code, run.statuses) == (1, {"hangs": "error"})


@pytest.mark.skipif(
    not find_spec("pytest_randomly"), reason="it would shuffle other tests; .ci/run adds it later"
)
def test_pytest_randomly_does_not_make_samples_alike(project):
    run = project.record(
        '@behavior("x")\ndef test_x(): return random.random()', plugins=["behaviorci", "randomly"]
    )
    assert len({sample.output for sample in run.cases["x"].basis.baseline.samples}) == 30


def test_a_test_that_cannot_be_sampled_is_red_in_pytest_too(project):
    project.write("""
        import unittest

        class TestOld(unittest.IsolatedAsyncioTestCase):
            @behavior("old", metrics=[PassRate()])
            async def test_old(self): pass
    """)
    run = project.run()
    assert (run.code, run.statuses) == (1, {"old": "error"})
