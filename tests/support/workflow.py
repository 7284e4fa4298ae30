"""A repository on the fake GitHub, and a runner that starts the Action as a real one would."""

import ctypes
import itertools
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

import yaml
from support.fake_github import REPOSITORY, TOKEN, Pull
from support.git import git

from behaviorci.core.results import read_results

PROJECT = Path(__file__).parents[2]
ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
PAGES = [PROJECT / "README.md", *(PROJECT / "docs").glob("*.md")]
BRANCH = "feature/new-prompt"
_EVENT = "_github_workflow/event.json"
_OUTPUT = "_runner_file_commands/set_output"
_SUMMARY = "_runner_file_commands/step_summary"
_WORKFLOW = f"{REPOSITORY}/.github/workflows/ci.yml@refs/heads/main"
_PR_SET_CHILD_SUBREAPER = 36
# How this machine reaches its package index and its models.
_MACHINE = re.compile(r"PATH|HOME|LANG|TMPDIR|(UV|PIP|HF|SSL|FASTEMBED|XDG)_.*|.*_CA_BUNDLE|(?i:.*_proxy)")


def write_files(folder, files):
    """None deletes a file."""
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            path.unlink()
        else:
            path.write_bytes(text if isinstance(text, bytes) else text.encode())


def _adopt_orphans():
    """As the first process of a container does."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


@dataclass
class Step:
    """One run of the Action, ready to start or finished."""

    workspace: Path
    temp: Path
    variables: dict
    code: int | None = None
    log: str = ""

    def start(self):
        command = [sys.executable, "-I", PROJECT / "entrypoint/main.py"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        machine = {name: value for name, value in os.environ.items() if _MACHINE.fullmatch(name)}
        variables = {**machine, "UV_PYTHON_DOWNLOADS": "never", **self.variables}
        return subprocess.Popen(
            command, cwd=self.workspace, env=variables, preexec_fn=_adopt_orphans, **pipes
        )

    def finish(self, process):
        self.log, self.code = process.communicate(timeout=300)[0], process.returncode
        print(self.log)
        assert self.outputs.keys() == ACTION["outputs"].keys()
        assert TOKEN not in self.log + self.summary
        return self

    def run(self):
        return self.finish(self.start())

    @property
    def event(self):
        return self.temp / _EVENT

    @property
    def outputs(self):
        return dict(line.split("=", 1) for line in (self.temp / _OUTPUT).read_text().splitlines())

    @property
    def summary(self):
        return (self.temp / _SUMMARY).read_text()

    @property
    def results(self):
        return read_results(self.workspace / self.outputs["results"])

    @property
    def cases(self):
        return {case.id: case for case in self.results.cases}

    @property
    def statuses(self):
        return {case.id: case.status for case in self.results.behaviors}

    @property
    def calls(self):
        """The app's own record of its calls."""
        log = self.temp / "calls"
        return log.read_text().splitlines() if log.exists() else []

    @property
    def commands(self):
        """The lines of the log that the runner would obey."""
        obeyed, resume = [], None
        for line in self.log.splitlines():
            if resume:
                resume = None if line == resume else resume
            elif line.startswith("::stop-commands::"):
                resume = f"::{line.removeprefix('::stop-commands::')}::"
            elif line.lstrip().startswith("::") or "##[" in line:
                obeyed.append(line)
        return [line for line in obeyed if not line.startswith(("::group::", "::endgroup::"))]


class Repository:
    """Its main branch holds `files`, and pull request 1 is open from BRANCH."""

    def __init__(self, github, folder, files, **inputs):
        self.github, self._folder, self.inputs = github, folder, inputs
        self._steps = itertools.count(1)
        self.env = {}  # For every step.
        self._run_id = 6
        self.last_conclusion = "failure"  # Of the run that a `workflow_run` event follows.
        self.clone = folder / "clone"
        git(folder, "clone", "--quiet", str(github.repository), "clone")
        git(self.clone, "checkout", "--quiet", "--orphan", "main")
        self._commit(files)
        git(self.clone, "push", "--quiet", "origin", "main", f"main:{BRANCH}")
        self.pull = github.pulls[1] = Pull(BRANCH)

    def push(self, files, branch=BRANCH):
        git(self.clone, "fetch", "--quiet")
        git(self.clone, "checkout", "--quiet", "-B", branch, f"origin/{branch}")
        self._commit(files)
        git(self.clone, "push", "--quiet", "origin", branch)
        return self.github.head(branch)

    def catch_up(self):
        """Start the pull request afresh from main."""
        git(self.github.repository, "update-ref", f"refs/heads/{BRANCH}", "main")

    def read(self, name, branch=BRANCH):
        return git(self.github.repository, "show", f"{branch}:{name}")

    def run(self, event="pull_request", **options):
        return self.step(event, **options).run()

    def label(self, name, sender="maintainer", **options):
        self.pull.labels.append(name)
        return self.step(
            payload={"action": "labeled", "label": {"name": name}, "sender": {"login": sender}}, **options
        )

    def step(
        self,
        event="pull_request",
        *,
        payload=(),
        occurred=None,
        attempt=1,
        same_run=False,
        caller="",
        env=(),
        checkout=None,
        files=(),
        **inputs,
    ):
        """Other keywords are the Action's inputs. `checkout` is a commit, or False for none.

        `files` are added to it. A first attempt starts a new run, unless it is another job of the `same_run`.
        `caller` names the job that called this one's reusable workflow. `occurred` is what `describe` gave
        when the event happened, for a run that had to wait.
        """
        if attempt == 1 and not same_run:
            self._run_id += 1
        number = next(self._steps)
        workspace, temp = self._folder / f"workspace-{number}", self._folder / f"temp-{number}"
        sha, ref, described = occurred or self.describe(event)
        write_files(temp, {_EVENT: json.dumps(described | dict(payload)), _OUTPUT: "", _SUMMARY: ""})
        workspace.mkdir()
        if checkout is not False:
            git(workspace, "init", "--quiet")
            git(workspace, "remote", "add", "origin", f"{self.github.url}/{REPOSITORY}")
            git(
                workspace,
                "fetch",
                "--quiet",
                "--depth=1",
                f"file://{self.github.repository}",
                checkout or sha,
            )
            git(workspace, "checkout", "--quiet", "FETCH_HEAD")
        write_files(workspace, dict(files))
        given = {name.replace("_", "-"): value for name, value in (self.inputs | inputs).items()}
        assert given.keys() <= ACTION["inputs"].keys()
        self.github.job_names[number] = f"{caller} / behavior" if caller else "behavior"
        job = {
            "check_run_id": number,
            "workflow_ref": _WORKFLOW.replace("ci.", "shared.") if caller else _WORKFLOW,
        }
        expressions = {
            "${{ github.token }}": TOKEN,
            "${{ toJSON(matrix) }}": "null",
            "${{ toJSON(job) }}": json.dumps(job),
        }
        defaults = {
            name: expressions.get(one["default"], one["default"]) for name, one in ACTION["inputs"].items()
        }
        platform = {
            "ACTIONS": "true",
            "ACTOR": "author",
            "API_URL": self.github.url,
            "EVENT_NAME": event,
            "EVENT_PATH": temp / _EVENT,
            "JOB": "behavior",
            "OUTPUT": temp / _OUTPUT,
            "REF": ref,
            "REF_NAME": ref.split("/", 2)[2],
            "REPOSITORY": REPOSITORY,
            "RUN_ATTEMPT": attempt,
            "RUN_ID": self._run_id,
            "SERVER_URL": self.github.url,
            "SHA": sha,
            "STEP_SUMMARY": temp / _SUMMARY,
            "WORKFLOW": "CI",
            "WORKFLOW_REF": _WORKFLOW,
            "WORKSPACE": workspace,
        }
        variables = {
            "CI": "true",
            "CALL_LOG": temp / "calls",
            **{f"GITHUB_{name}": value for name, value in platform.items()},
            **{f"INPUT_{name.upper()}": value for name, value in (defaults | given).items()},
            **self.env,
            **dict(env),
        }
        return Step(workspace, temp, {name: str(value) for name, value in variables.items()})

    def _commit(self, files):
        write_files(self.clone, files)
        git(self.clone, "add", "--all")
        git(self.clone, "commit", "--quiet", "--allow-empty", "--message=Change the app")

    def describe(self, event):
        """The commit that the runner checks out, its ref, and the payload."""
        base, head, origin = (
            self.github.head("main"),
            self.github.head(BRANCH),
            {"full_name": self.pull.repository},
        )
        if event == "push":
            return head, f"refs/heads/{BRANCH}", {"before": "0" * 40}
        if event == "workflow_run":
            run = {"head_sha": head, "head_branch": BRANCH, "head_repository": origin, "pull_requests": []}
            run["conclusion"] = self.last_conclusion
            return base, "refs/heads/main", {"action": "completed", "workflow_run": run}
        if event not in ("pull_request", "pull_request_target", "merge_group"):
            return base, "refs/heads/main", {}
        bare = self.github.repository
        tree = git(bare, "merge-tree", "--write-tree", base, head)
        merge = git(bare, "commit-tree", tree, "-p", base, "-p", head, "-m", "Merge")
        git(bare, "update-ref", "refs/pull/1/merge", merge)
        if event == "merge_group":
            return (
                merge,
                "refs/heads/gh-readonly-queue/main/pr-1",
                {"merge_group": {"head_sha": merge, "base_sha": base}},
            )
        pull = {"number": 1, "head": {"sha": head, "ref": BRANCH, "repo": origin}, "base": {"sha": base}}
        pull |= {"state": self.pull.state, "updated_at": f"{datetime.now(timezone.utc):%Y-%m-%dT%H:%M:%SZ}"}
        return merge, "refs/pull/1/merge", {"action": "synchronize", "number": 1, "pull_request": pull}
