from xml.etree import ElementTree

import pytest

from behaviorci.core.results import Results, Shard, read_results, write_results
from behaviorci.core.verdicts import Verdict


@pytest.fixture
def results(project):
    def write(name, shard=None, **statuses):
        cases = tuple(Verdict(case, status, 3, "because") for case, status in statuses.items())
        write_results(Results(cases, shard=shard and Shard.parse(shard)), project / name)
        return project / name

    return write


@pytest.mark.parametrize("command", ["gate", "report"])
@pytest.mark.parametrize(
    ("status", "code"),
    [("pass", 0), ("inconclusive", 0), ("fail", 1), ("error", 1), ("new", 1), ("skipped", 1)],
)
def test_the_exit_code_is_the_verdict(cli, results, command, status, code):
    assert "BehaviorCI" in cli(command, results("r.json", reply=status), code=code).output


def test_an_empty_run_is_red(cli, results):
    assert "No behavior was evaluated" in cli("gate", results("r.json"), code=1).output


def test_shards_are_merged_and_a_missing_one_is_red(cli, results, project):
    first, second = results("1.json", "1/2", a="pass"), results("2.json", "2/2", b="pass")
    cli("gate", first, second, "--output", "all.json")
    assert [case.id for case in read_results(project / "all.json").cases] == ["a", "b"]
    assert "2/2" in cli("gate", first, code=1).output


def test_fail_on_decides_and_is_kept_in_the_output(cli, results):
    cli("gate", results("r.json", reply="fail"), "--fail-on", "none", "-o", "advisory.json")
    cli("report", "advisory.json")
    cli("gate", results("r.json", reply="inconclusive"), "--fail-on", "inconclusive", code=1)
    assert "Did you mean 'error'" in cli("gate", "r.json", "--fail-on", "eror", code=2).stderr


def test_each_format(cli, results, project):
    path = results("r.json", reply="fail")
    assert "### " in cli("report", path, code=1).output
    assert cli("report", path, "--format", "text", code=1).output.startswith("BehaviorCI:")
    assert ElementTree.fromstring(cli("report", path, "-f", "junit", code=1).output).findall(".//failure")
    assert cli("report", path, "-o", "out/page.html", code=1).output == ""
    assert (project / "out/page.html").read_text("utf-8").lower().startswith("<!doctype html>")


def test_the_output_never_replaces_an_input(cli, results):
    path = results("r.json", reply="pass")
    assert "would overwrite" in cli("report", path, "-o", "./r.json", code=2).stderr
    assert read_results(path).cases


def test_a_missing_file_is_bad_input(cli):
    assert "Cannot read absent.json" in cli("gate", "absent.json", code=2).stderr
