"""What GitHub does with a workflow file: which events start it, which runs wait, and what artifacts a job gets.

Of a job's steps it runs the Action and the two artifact actions. It knows only the syntax that our workflows use.
"""

import itertools
import json
import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import yaml

_EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}")
_DEFAULT_TYPES = {"pull_request": ("opened", "synchronize", "reopened")}
_MOST_WAITING = {"single": 1, "max": 100}


def evaluated(value, contexts):
    """The value as a step gets it. An expression is a property, or several joined by ||."""

    def look_up(path):
        found = contexts
        for name in path.strip().split("."):
            found = found.get(name) if isinstance(found, dict) else None
        return found

    def result(expression):
        return str(next(filter(None, map(look_up, expression[1].split("||"))), ""))

    return _EXPRESSION.sub(result, value) if isinstance(value, str) else json.dumps(value)


@dataclass(frozen=True)
class Artifact:
    id: int
    name: str
    attempt: int
    files: dict


class Artifacts:
    """Those of one run. They outlast its attempts, and a name need be unique only within an attempt."""

    def __init__(self):
        self._stored = []
        # GitHub's ids do not rise with time. Here they fall, which is the worst order for a re-run.
        self._ids = itertools.count(1000, -1)

    def upload(self, name, attempt, files, overwrite):
        twins = [one for one in self._stored if (one.name, one.attempt) == (name, attempt)]
        assert overwrite or not twins, f"409 Conflict: this attempt has an artifact named {name}"
        self._stored = [one for one in self._stored if one not in twins]
        self._stored.append(Artifact(next(self._ids), name, attempt, files))

    def download(self, pattern, path):
        """Of each name, the one with the highest id. Each gets a folder of its own, unless it is the only one."""
        by_id = sorted(self._stored, key=lambda one: one.id)
        chosen = {one.name: one for one in by_id if fnmatchcase(one.name, pattern)}
        return {
            f"{path}/{name}/{file}" if len(chosen) > 1 else f"{path}/{file}": content
            for name, one in chosen.items()
            for file, content in one.files.items()
        }


@dataclass(eq=False)
class WorkflowRun:
    event: str
    occurred: tuple  # The commit, its ref and the payload, as they were when the event happened.
    follows: "WorkflowRun | None" = None  # The run that a `workflow_run` event is about.
    state: str = "running"  # Or: waiting, cancelled, done.
    attempt: int = 1
    artifacts: Artifacts = field(default_factory=Artifacts)
    steps: dict = field(default_factory=dict)  # The Action's latest step, by job and leg of its matrix.

    def has_failed(self, job):
        return any(step.code for (name, _), step in self.steps.items() if name == job)

    @property
    def contexts(self):
        sha, ref, payload = self.occurred
        return {"github": {"sha": sha, "ref": ref, "event": payload, "run_attempt": self.attempt}}


class Workflow:
    """A run stays in progress until `finish`, so that a test can let further events happen meanwhile."""

    def __init__(self, repo, text):
        self._repo, self._document = repo, yaml.safe_load(text)
        self._runs = []
        events = self._document[True]  # YAML reads the key `on` as true.
        self._events = dict.fromkeys([events]) if isinstance(events, str) else events
        concurrency = self._document.get("concurrency", {})
        self._concurrency = {"group": concurrency} if isinstance(concurrency, str) else concurrency
        assert self._concurrency.keys() <= {"group", "queue"}

    def trigger(self, event, follows=None, **payload):
        """The run that the event starts, if it starts one."""
        sha, ref, described = self._repo.describe(event)
        if follows:
            described["workflow_run"]["run_attempt"] = follows.attempt
        run = WorkflowRun(event, (sha, ref, described | payload), follows)
        if not self._listens_to(event, run.occurred[2].get("action")):
            return None
        self._queue(run)
        self._runs.append(run)
        return run

    def label(self, name):
        self._repo.pull.labels.append(name)
        return self.trigger(
            "pull_request", action="labeled", label={"name": name}, sender={"login": "maintainer"}
        )

    def finish(self):
        """Run all that were not cancelled, in the order of their events."""
        for run in self._runs:
            if run.state in ("running", "waiting"):
                self._attempt(run)

    def rerun_failed_jobs(self, run):
        run.attempt += 1
        self._attempt(run)

    def enter_merge_queue(self, required_job):
        """What becomes of the pull request. The queue waits for a required job even if nothing will start it."""
        if not (run := self.trigger("merge_group")):
            return "stalled"
        self.finish()
        return "removed" if run.has_failed(required_job) else "merged"

    def _listens_to(self, event, action):
        if event not in self._events:
            return False
        filters = self._events[event] if isinstance(self._events, dict) else None
        types = (filters or {}).get("types") or _DEFAULT_TYPES.get(event)
        return not types or action in types

    def _queue(self, run):
        """One run of a group is in progress. By default one more may wait, and a newer one takes its place."""
        if not self._concurrency:
            return
        group = [other for other in self._runs if self._group(other) == self._group(run)]
        if not any(other.state == "running" for other in group):
            return
        run.state, queue = "waiting", self._concurrency.get("queue", "single")
        waiting = [other for other in group if other.state == "waiting"]
        if len(waiting) >= _MOST_WAITING[queue]:
            (waiting[0] if queue == "single" else run).state = "cancelled"

    def _group(self, run):
        return evaluated(self._concurrency["group"], run.contexts).lower()

    def _attempt(self, run):
        """A later attempt repeats the legs that failed, and the jobs that need them."""
        repeated = set()
        for name, job in self._document["jobs"].items():
            assert "needs" not in job or job.get("if") == "always()", "a skipped job would count as passed"
            for leg in _legs(job):
                earlier = run.steps.get((name, leg))
                if not earlier or earlier.code or job.get("needs") in repeated:
                    run.steps[name, leg] = self._run_job(run, name, leg)
                    repeated.add(name)
        run.state = "done"

    def _run_job(self, run, name, leg):
        contexts = run.contexts | {"matrix": json.loads(leg)}
        checkout, files, ours = False, {}, None
        for step in self._document["jobs"][name]["steps"]:
            uses = step["uses"].partition("@")[0]
            given = {key: evaluated(value, contexts) for key, value in step.get("with", {}).items()}
            if ours and ours.code and "if" not in step:
                continue
            if uses == "actions/checkout":
                checkout = None
            elif uses == "actions/download-artifact":
                source = run.follows if "run-id" in given else run
                files |= source.artifacts.download(given["pattern"], given["path"])
            elif uses == "actions/upload-artifact":
                if found := _visible_files(ours.workspace / given["path"]):
                    run.artifacts.upload(given["name"], run.attempt, found, given.get("overwrite") == "true")
            else:
                assert uses.endswith("/behaviorci"), uses
                ours = self._repo.step(
                    run.event,
                    occurred=run.occurred,
                    attempt=run.attempt,
                    same_run=bool(run.steps),
                    checkout=checkout,
                    files=files,
                    env={"GITHUB_JOB": name},
                    matrix=leg,
                    **given,
                ).run()
        return ours


def _legs(job):
    """Each as `toJSON(matrix)` gives it."""
    matrix = job.get("strategy", {}).get("matrix")
    if not matrix:
        return ["null"]
    return [json.dumps(dict(zip(matrix, leg, strict=True))) for leg in itertools.product(*matrix.values())]


def _visible_files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
