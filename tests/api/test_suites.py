"""Suites, concurrency, the cache and score lists."""

import asyncio
import math
import random
import threading

import pytest
from support.agents import coin, cycle, gauss

from behaviorci import (
    BehaviorError,
    Case,
    assert_no_regression,
    check_case,
    compare_scores,
    exit_code,
    format_report,
    run_suite,
    top_regressions,
)


def suite(make, size):
    return [Case(f"case{index}", make(index)) for index in range(size)]


def test_noise_is_green_and_a_slip_everywhere_is_red(path):
    run_suite(suite(lambda i: coin(0.9, i), 50), path)
    assert exit_code(run_suite(suite(lambda i: coin(0.9, 100 + i), 50), path)) == 0
    results = run_suite(suite(lambda i: coin(0.7, 100 + i), 50), path)
    assert (exit_code(results), results["(suite)"].status) == (1, "fail")
    assert "(suite)" in format_report(results)


def test_one_drop_among_300_cases_fails(path):
    run_suite(suite(lambda i: gauss(0.9, 0.02, i), 300), path)
    results = run_suite(suite(lambda i: gauss(0.1 if i == 7 else 0.9, 0.02, 1000 + i), 300), path)
    assert [name for name, verdict in results.items() if verdict.red] == ["case7"]


def test_case_order_does_not_change_a_verdict(path):
    def cases():
        return suite(lambda i: gauss(0.7 - 0.01 * i, 0.08, 100 + i), 20)

    run_suite(suite(lambda i: gauss(0.7, 0.08, i), 20), path)
    ordered, shuffled = run_suite(cases(), path), run_suite(random.Random(0).sample(cases(), 20), path)
    assert {"pass", "fail"} <= {verdict.status for verdict in ordered.values()}
    for name, verdict in ordered.items():
        assert (verdict.status, verdict.pvalue) == (shuffled[name].status, shuffled[name].pvalue)


def test_empty_suites_duplicates_and_damaged_files_are_refused(path):
    assert exit_code({}) == 1
    for cases, message in (([], "no cases"), (2 * suite(cycle, 1), "2 cases have the id")):
        with pytest.raises(BehaviorError, match=message):
            run_suite(cases, path)
    path.parent.mkdir()
    path.write_text("{")
    with pytest.raises(BehaviorError, match=r"agent\.json"):
        run_suite(suite(cycle, 1), path, update=True)
    assert path.read_text() == "{"


def test_assert_no_regression_shares_alpha_with_the_baselines_beside_it(path):
    def slipping():
        return Case("case", cycle(False, True, True, True))

    assert assert_no_regression(Case("case", cycle(True)), path).status == "recorded"
    with pytest.raises(AssertionError, match="went from 100%"):
        assert_no_regression(slipping(), path)
    run_suite(suite(lambda _: cycle(True), 100), path.with_name("others.json"))
    assert assert_no_regression(slipping(), path).status == "inconclusive"


def test_a_missing_baseline_in_ci_is_red_from_any_folder(path, monkeypatch):
    check_case(Case("case", cycle(True)), "baselines/agent.json")
    monkeypatch.setenv("CI", "true")
    monkeypatch.chdir(path.parent)
    assert check_case(Case("case", cycle(True)), "baselines/agent.json").status == "pass"
    with pytest.raises(AssertionError, match="no baseline"):
        assert_no_regression(Case("renamed", cycle(True)), path)


@pytest.mark.parametrize("workers", [1, 4])
def test_an_async_agent_works_inside_a_running_loop(gated, workers):
    async def main():
        return gated(lambda: asyncio.sleep(0, True), lambda: asyncio.sleep(0, False), workers=workers)

    assert asyncio.run(main()).reason == "pass rate went from 100% (30 of 30) to 0% (0 of 6)"


def test_workers_run_side_by_side_up_to_their_number(path):
    barrier, threads = threading.Barrier(5, timeout=20), set()

    def agent():
        threads.add(threading.get_ident())
        return barrier.wait() >= 0

    results = run_suite(suite(lambda _: agent, 1), path, workers=5)
    assert (results["case0"].status, results["case0"].calls) == ("recorded", 30)


def test_the_cache_is_per_case_and_key_and_holds_no_errors(path):
    def check(name, agent, key):
        verdict = check_case(Case(name, agent, cache_key=key), path)
        return verdict.status, verdict.calls

    assert check("high", cycle(0.9), "v1") == check("low", cycle(0.1), "v1") == ("recorded", 30)
    assert check("high", cycle(0.9), "v1") == check("low", cycle(0.1), "v1") == ("pass", 0)
    assert check("high", cycle(0.1), "v2") == ("fail", 6)
    assert check("high", cycle(0.1), "v2") == ("fail", 0)
    for _ in range(2):
        status, calls = check("high", cycle(0.9, OSError(), OSError()), "v3")
        assert status == "fail" and calls > 0


def test_max_calls_cuts_cases_off_as_errors(path):
    results = run_suite(suite(lambda _: cycle(True), 3), path, max_calls=70)
    assert [(verdict.status, verdict.calls) for verdict in results.values()] == [("recorded", 30)] * 2 + [
        ("error", 10)
    ]


def test_compare_scores():
    old = [gauss(0.7, 0.2, index)() for index in range(30)]
    new = [score - 0.05 for score in old]
    assert compare_scores(old, new).status == "pass"
    paired = compare_scores(old, new, paired=True)
    assert (paired.status, paired.effect, paired.samples) == ("fail", pytest.approx(-0.05), 30)
    assert compare_scores(old, new, paired=True, polarity="lower_better").status == "pass"
    assert compare_scores([True] * 20, [False] * 20, kind="boolean").status == "fail"
    assert compare_scores(old, [*old[:10], *[math.nan, None] * 10]).status == "fail"
    assert compare_scores(old, []).status == compare_scores([], old).status == "error"
    assert (
        compare_scores([1, 1, 1], [0, 0, 0]).status
        == compare_scores([1], [1], paired=True).status
        == "inconclusive"
    )
    assert compare_scores([1, None], [None, 1], paired=True).status == "inconclusive"
    for bad in ({"paired": True}, {"kind": "boolean"}, {"kind": "numerc"}):
        with pytest.raises(BehaviorError):
            compare_scores(old, new[1:], **bad)


@pytest.mark.parametrize("paired", [False, True])
def test_one_wild_score_does_not_hide_a_drop(paired):
    assert compare_scores([0.9] * 16, [0.1] * 15 + [1e13], paired=paired).status == "fail"


@pytest.mark.parametrize("paired", [False, True])
def test_rare_disasters_count_in_full(paired):
    old = [gauss(0.9, 0.02, index)() for index in range(1000)]
    verdict = compare_scores(old, [0] * 90 + old[90:], paired=paired)
    assert (verdict.status, verdict.effect) == ("fail", pytest.approx(-0.081, abs=0.002))


def test_errors_that_rise_a_little_everywhere_fail_the_suite_but_a_few_strays_do_not(path):
    def flaky(every):
        return suite(lambda i: cycle(True) if i % every else cycle(TimeoutError(), *[True] * 99), 50)

    run_suite(suite(lambda _: cycle(True), 50), path)
    assert exit_code(run_suite(flaky(12), path)) == 0
    assert run_suite(flaky(3), path)["(suite)"].reason == "across 50 cases, errored calls went from 0% to 11%"


def test_top_regressions():
    old, new = [5, 5, 5, 5, 5], [4, 7, 1, 5, math.nan]
    assert top_regressions(old, new) == [(2, -4), (0, -1)]
    assert top_regressions(old, new, k=1, polarity="lower_better") == [(1, 2)]
