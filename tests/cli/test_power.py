import random
import re

import pytest

from behaviorci import Case, check_case
from behaviorci.core.baselines import Centroid

USUALLY = [True] * 27 + [False] * 3


def caught(output):
    return [int(share) / 100 for share in re.findall(r"Caught: +(\d+)%", output)]


def calls(output):
    return float(re.search(r"Calls: +([\d.]+)", output)[1])


def test_the_estimate_agrees_with_real_checks(cli, project):
    path, recorded, dice = project / "agent.json", iter(USUALLY), random.Random(1)
    check_case(Case("router", run=lambda: next(recorded)), path, update=True)
    verdicts = [check_case(Case("router", run=lambda: dice.random() < 0.5), path) for _ in range(150)]
    output = cli("power", path, "router", "--min-effect", 0.4).output
    assert "falls from 90% to 50%" in output
    assert caught(output)[0] == pytest.approx(sum(v.status == "fail" for v in verdicts) / 150, abs=0.15)
    assert calls(output) == pytest.approx(sum(v.calls for v in verdicts) / 150, rel=0.2)


def test_it_is_repeatable_and_heeds_the_family_and_the_settings(cli, record, project):
    def estimate(*more):
        return cli("power", "router", "--min-effect", 0.6, "--runs", 40, *more).output

    record("router", USUALLY)
    alone = estimate()
    assert estimate() == alone
    for number in range(30):
        record(f"other[{number}]", USUALLY)
    assert "shared by 31 cases" in estimate()
    assert calls(estimate()) > calls(alone)
    (project / "pyproject.toml").write_text("[tool.behaviorci]\nn = 25\n")
    assert calls(estimate()) == 25
    assert calls(estimate("--set", "n=30")) == 30


@pytest.mark.parametrize(
    ("values", "size"),
    [
        (USUALLY, 0.3),
        ([0.7, 0.8, 0.9] * 10, 0.08),
        (["Refunds take 5 days."] * 30, 0.3),
        ([{"ok": True}] * 30, 0.3),
    ],
    ids=["rate", "score", "text", "structure"],
)
def test_a_small_drop_gets_settings_that_catch_it(cli, record, values, size):
    record("case", values)
    output = cli("power", "case", "--min-effect", size, "--runs", 40).output
    now, advised = caught(output)
    assert now < 0.8 <= advised
    assert "detect=" in output


def test_a_cost_regresses_upwards(cli, record):
    record("cost", [1.9, 2.0, 2.1] * 10, polarity="lower_better")
    output = cli("power", "cost", "--min-effect", 1, "--runs", 20).output
    assert "rises from 2 to 3" in output
    assert caught(output) == [1]


def test_a_drop_below_the_floor_needs_a_lower_floor(cli, record):
    record("steady", [100.0] * 30)
    output = cli("power", "steady", "--min-effect", 1, "--runs", 20).output
    assert caught(output) == [0, 1]
    assert "min_effect=0.5" in output


def test_a_hopeless_drop_is_called_so(cli, record):
    record("router", USUALLY)
    assert "samples a side" in cli("power", "router", "--min-effect", 0.01, "--runs", 20).output


def test_a_snapshot_has_no_statistics(cli, record):
    record("reply", ["Hello"], centroid=Centroid("model", (1.0,)))
    assert "is a snapshot" in cli("power", "reply", "--min-effect", 0.2).output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--min-effect 20", "the most is 0.9"),
        ("--min-effect nan", "above 0"),
        ("--min-effect 0.2 --metric tone", "no metric 'tone'"),
        ("--min-effect 0.2 --set maxn=9", "Did you mean 'max_n'"),
        ("--min-effect 0.2 --set max_n", "NAME=VALUE"),
    ],
)
def test_bad_input(cli, record, arguments, cause):
    record("router", USUALLY)
    assert cause in cli("power", "router", *arguments.split(), code=2).stderr
