"""What we tell people to paste is valid, and the manual matches action.yml."""

import re
import shutil
import subprocess

import pytest
import yaml
from support.git import git
from support.programs import program
from support.workflow import ACTION, PAGES, PROJECT, write_files

from behaviorci.cli.init import PLACEHOLDER_ACTION

# actionlint 1.7.12 is older than this key. test_workflow_runs.py checks what it does.
UNKNOWN_TO_ACTIONLINT = 'unexpected key "queue" for "concurrency" section'
MANUAL = (PROJECT / "docs/action.md").read_text()


def documented(heading):
    """The first two cells of each row in a section's table."""
    section = MANUAL.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return dict(re.findall(r"^\| `([\w-]+)` \| (.*?) ?\|", section, re.MULTILINE))


def test_every_workflow_passes_actionlint(workflows, tmp_path):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on the PATH")
    # As a local action, ours has its inputs and outputs checked too.
    local = {name: re.sub(r"uses: \S+/behaviorci@\S+", "uses: ./", text) for name, text in workflows.items()}
    write_files(tmp_path / ".github/workflows", local)
    for name in ("action.yml", "Dockerfile"):
        shutil.copy(PROJECT / name, tmp_path)
    git(tmp_path, "init", "--quiet")
    linted = subprocess.run(
        ["actionlint", "-ignore", UNKNOWN_TO_ACTIONLINT], cwd=tmp_path, capture_output=True, text=True
    )
    assert len(local) > 8
    assert linted.returncode == 0, linted.stdout + linted.stderr


def test_no_attempt_can_be_taken_for_another(workflows):
    jobs = [job for text in workflows.values() for job in yaml.safe_load(text)["jobs"].values()]
    uploads = [
        step for job in jobs for step in job.get("steps", ()) if "upload-artifact" in step.get("uses", "")
    ]
    assert len(uploads) >= 3
    assert all("github.run_attempt" in step["with"]["name"] for step in uploads)


def test_the_manual_calls_the_action_by_the_one_name():
    named = {name for page in PAGES for name in re.findall(r"uses: (\S+/behaviorci@\S+)", page.read_text())}
    assert named == {PLACEHOLDER_ACTION}


def test_the_dockerfile_passes_hadolint():
    command = [program("hadolint"), PROJECT / "Dockerfile"]
    linted = subprocess.run(command, capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout


def test_the_documented_inputs_and_outputs_are_the_real_ones():
    inputs = documented("Inputs")
    assert list(inputs) == list(ACTION["inputs"])
    assert list(documented("Outputs")) == list(ACTION["outputs"])
    for name, described in ACTION["inputs"].items():
        assert not described["default"] or inputs[name] == f"`{described['default']}`"


def test_the_entrypoint_reads_every_input():
    source = "".join(path.read_text() for path in (PROJECT / "src/behaviorci/action").glob("*.py"))
    read = {*re.findall(r'_input\("([\w-]+)"', source), *re.findall(r'"INPUT_([A-Z-]+)"', source)}
    assert {name.lower() for name in read} == ACTION["inputs"].keys()
