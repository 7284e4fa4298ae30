"""Was it this pull request, or the provider?"""

import pytest
from support.shop import SLOW_REFUNDS, app

DRIFT = {"POLICY": SLOW_REFUNDS}


@pytest.mark.parametrize("event", ["pull_request", "merge_group"])
def test_drift_that_the_base_shares_is_a_warning(repo, github, event):
    repo.push({"README.md": "Harmless"})
    step = repo.run(event, env=DRIFT)
    assert (step.code, step.statuses["refund"], step.cases["refund"].blame.cause) == (
        0,
        "inconclusive",
        "drift",
    )
    assert "stale" in step.summary
    assert "--behaviorci-update" in step.summary
    assert step.calls.count("billing") == step.cases["router[billing]"].calls
    assert (github.checks[0]["conclusion"], len(github.comments)) == ("neutral", event == "pull_request")


def test_a_pull_request_that_is_worse_than_a_failing_base_stays_red(repo):
    repo.push({"README.md": ""} | app(billing=0.5), "main")
    repo.push({"conftest.py": "import app\napp.SETTINGS['billing'] = 0.0\n"})
    step = repo.run()
    assert (step.code, step.cases["router[billing]"].blame.cause) == (1, "both")


def test_a_change_to_the_workflows_is_never_excused(repo):
    repo.push({".github/workflows/ci.yml": "env: {MODEL: cheaper}"})
    step = repo.run(env=DRIFT)
    assert (step.code, step.cases["refund"].blame.cause) == (1, "both")


def test_guards_and_errors_are_not_taken_to_the_base(repo):
    repo.push({"README.md": "Harmless"})
    step = repo.run(env={"POLICY": "Your password is 1234.", "OUTAGE": "billing"})
    assert step.code == 1
    assert len(step.calls) == sum(case.calls for case in step.results.cases)


@pytest.mark.parametrize(
    ("on_base", "said"),
    [({"conftest.py": "import missing_module"}, "could not be run"), ({".gitmodules": ""}, "submodules")],
    ids=["broken", "incomplete"],
)
def test_the_failure_stands_when_the_base_cannot_run_properly(repo, github, on_base, said):
    repo.push(on_base, "main")
    repo.catch_up()
    repo.push({"conftest.py": ""})
    step = repo.run(env=DRIFT)
    assert (step.code, step.cases["refund"].blame.cause) == (1, "unknown")
    assert said in github.comment


def test_a_server_that_both_commits_would_call_excuses_nothing(repo, github):
    repo.push({"README.md": "Harmless"})
    server = 'while [ ! -s "$CALL_LOG" ]; do sleep 0.1; done >/dev/null 2>&1 &'
    assert repo.run(env=DRIFT, install=server).code == 1
    assert "server that the install command started" in github.comment


def test_an_unreadable_base_only_warns(repo, github):
    github.serves_git = False
    repo.push({"README.md": "Harmless"})
    step = repo.run()
    assert step.code == 0
    assert "base commit could not be read" in github.comment
    assert step.commands[0].startswith("::warning ")
