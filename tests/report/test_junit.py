from xml.etree import ElementTree

import pytest
from hypothesis import given
from support.report_results import HOSTILE, NEW_REPLY, any_results, bare_case, filled_with, output_case, run

from behaviorci.core.results import Problem
from behaviorci.report.junit import junit_report


def parsed(results):
    return ElementTree.fromstring(junit_report(results).encode())


def test_each_status_has_its_element_and_the_totals_add_up():
    others = [bare_case(status, status) for status in ("error", "new", "inconclusive", "skipped", "pass")]
    suite = parsed(run(output_case(), *others, problems=(Problem("run", "cut short"),))).find("testsuite")
    assert {case.get("name"): case[0].tag for case in suite.iter("testcase")} == {
        "refund_policy": "failure",
        "error": "error",
        "new": "failure",
        "inconclusive": "skipped",
        "skipped": "skipped",
        "pass": "system-out",
        "cut short": "error",
    }
    assert suite.attrib == {
        "name": "BehaviorCI",
        "tests": "7",
        "failures": "2",
        "errors": "2",
        "skipped": "2",
    }


def test_a_failure_carries_its_place_time_and_diff():
    case = parsed(run(output_case())).find(".//testcase")
    assert case.attrib == {"name": "refund_policy", "classname": "tests.test_app", "time": "9.000"}
    assert "30 business days" in case[0].get("message")
    assert f"+ {NEW_REPLY}" in case[0].text


@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
def test_hostile_text_leaves_the_xml_well_formed(text):
    assert len(parsed(filled_with(text)).findall(".//testcase")) == 8


@given(any_results)
def test_it_agrees_with_the_verdict(results):
    root = parsed(results)
    assert (int(root.get("failures")) + int(root.get("errors")) > 0) == results.red
