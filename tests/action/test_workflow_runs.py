"""The workflows that we ship, under GitHub's rules for queues and artifacts.

Each rule is also tried on the workflow without the line that heeds it, to show that the fake enforces it.
"""

import re

import pytest
from support.shop import REFUND, SLOW_REFUNDS, app
from support.workflow_runs import Workflow

LABEL = "behaviorci:accept"


def named(workflows, mark):
    (text,) = (text for text in workflows.values() if mark in text)
    return text


def edited(text, old, new):
    assert old in text
    return text.replace(old, new)


def without_attempts(text):
    """As a workflow looks that overwrites one artifact in each attempt."""
    text, count = re.subn(r"-\$\{\{ github\.(event\.workflow_run\.)?run_attempt \}\}", "", text)
    assert count
    return text.replace("path: behaviorci-results", "path: behaviorci-results\n          overwrite: true")


def test_no_shipped_workflow_stalls_a_merge_queue_or_drops_a_label(repo, workflows):
    for name, text in workflows.items():
        workflow = Workflow(repo, text)
        if workflow.trigger("pull_request"):
            assert workflow.trigger("merge_group"), name
            labeled = [workflow.label(label) for label in (LABEL, "urgent")]
            assert all(run.state == "waiting" for run in labeled if run), name
            assert all(labeled) or "accept-label" not in text, name


def test_a_merge_queue_gets_its_verdict(repo, workflows):
    text = workflows["behaviorci.yml"]
    assert Workflow(repo, edited(text, "  merge_group:\n", "")).enter_merge_queue("behavior") == "stalled"
    assert Workflow(repo, text).enter_merge_queue("behavior") == "merged"
    repo.push(app(policy=SLOW_REFUNDS))
    assert Workflow(repo, text).enter_merge_queue("behavior") == "removed"


@pytest.mark.parametrize("is_shipped", [True, False])
def test_a_later_label_does_not_cancel_a_waiting_accept_run(repo, workflows, is_shipped):
    text = workflows["behaviorci.yml"]
    workflow = Workflow(repo, text if is_shipped else edited(text, "  queue: max\n", ""))
    repo.push(app(policy=SLOW_REFUNDS))
    verdict = workflow.trigger("pull_request")
    workflow.finish()
    assert verdict.has_failed("behavior")

    _, accepting, _ = (workflow.label(label) for label in ("bug", LABEL, "urgent"))
    workflow.finish()
    assert accepting.state == ("done" if is_shipped else "cancelled")
    assert (SLOW_REFUNDS in repo.read(REFUND)) == is_shipped


@pytest.mark.parametrize("is_shipped", [True, False])
def test_a_shards_rerun_is_merged_in_place_of_its_first_attempt(repo, github, workflows, is_shipped):
    text = named(workflows, "matrix.shard")
    for old, new in (("[1, 2, 3, 4]", "[1, 2]"), ("}}/4", "}}/2"), ("workers: 4", "workers: 1")):
        text = edited(text, old, new)
    workflow = Workflow(repo, text if is_shipped else without_attempts(text))
    repo.env["OUTAGE"] = "refund"
    run = workflow.trigger("pull_request")
    workflow.finish()
    assert run.has_failed("shard") and run.has_failed("behavior")

    del repo.env["OUTAGE"]
    workflow.rerun_failed_jobs(run)
    assert not run.has_failed("shard")
    assert run.steps["behavior", "null"].statuses["refund"] == ("pass" if is_shipped else "error")


@pytest.mark.parametrize("is_shipped", [True, False])
def test_a_forks_report_is_that_of_its_latest_attempt(repo, workflows, is_shipped):
    texts = (named(workflows, mark) for mark in ("comment: false", "workflow_run:"))
    testing, reporting = (Workflow(repo, text if is_shipped else without_attempts(text)) for text in texts)
    repo.env["OUTAGE"] = "refund"
    run = testing.trigger("pull_request")
    testing.finish()
    del repo.env["OUTAGE"]
    testing.rerun_failed_jobs(run)

    report = reporting.trigger("workflow_run", follows=run)
    reporting.finish()
    assert report.steps["report", "null"].statuses["refund"] == ("pass" if is_shipped else "error")
