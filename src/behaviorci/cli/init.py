"""`init`."""

import json
import re
from pathlib import Path

import click

from behaviorci.cli.console import say, shown
from behaviorci.core.errors import BehaviorError

_STARTER = '''\
"""The first run records how the app behaves. Later runs fail when it has really got worse."""

import pytest

from behaviorci import behavior


def answer(question):
    # Replace this with a call to your app.
    if "refund" in question:
        return "Refunds arrive within 5 business days."
    return "Orders ship within 2 business days."


@pytest.mark.parametrize(
    "question",
    ["When do I get my refund?", "When does my order ship?"],
    ids=["refund", "shipping"],
)
@behavior("starter_reply", must_not_contain=["password"])
def test_reply(question):
    return answer(question)
'''

_WORKFLOW = """\
name: BehaviorCI

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled]

permissions:
  contents: write # To commit new baselines when the accept label is added.
  pull-requests: write
  checks: write

# A label's run waits for the one in progress, and can then repeat its verdict.
concurrency: behavior-${{{{ github.ref }}}}

jobs:
  behavior:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/behaviorci@v1
        with:
          accept-label: behaviorci:accept
{folder}\
        # Pass your model's API key like this:
        # env:
        #   OPENAI_API_KEY: ${{{{ secrets.OPENAI_API_KEY }}}}
"""

_PYTEST_CONFIGS = ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_FIRST_TESTPATH = re.compile(r"""^testpaths\s*=[\s\["']*(\w[\w./-]*)""", re.MULTILINE)


@click.command()
@click.option("--workflow", is_flag=True, help="Also write a GitHub workflow that gates pull requests.")
def init(workflow: bool) -> None:
    """Write a starter behavior test.

    It runs as it is, without an API key. Files that exist are left alone.
    """
    from behaviorci.core.settings import find_root, repository_top

    root = find_root(Path.cwd())
    test = _test_folder(root) / "test_behavior.py"
    _create(test, _STARTER)
    if workflow:
        # GitHub reads workflows only at the top of the repository.
        top = repository_top(root)
        inside = json.dumps(root.relative_to(top).as_posix(), ensure_ascii=False)
        folder = "" if top == root else f"          working-directory: {inside}\n"
        _create(top / ".github" / "workflows" / "behaviorci.yml", _WORKFLOW.format(folder=folder))
    say(
        "",
        "Next:" if root == Path.cwd() else f"Next, in {shown(root)}:",
        "  1. Run `pytest --behaviorci`. The first run records baselines, and later runs check against them.",
        f"  2. Make {test.relative_to(root)} call your app, then run `pytest --behaviorci-update`.",
        "  3. Commit the test and .behaviorci/. In CI, a case without a baseline is red.",
        "  4. Commit the workflow, with your API key's secret in it, and create the label behaviorci:accept."
        if workflow
        else "  4. Run `behaviorci init --workflow` to gate pull requests on GitHub.",
    )


def _test_folder(root: Path) -> Path:
    """Where plain `pytest` will look."""
    from behaviorci.core.files import read_text

    configs = (read_text(root / name) for name in _PYTEST_CONFIGS if (root / name).is_file())
    named = [found[1] for config in configs if (found := _FIRST_TESTPATH.search(config))]
    return next((root / name for name in (*named, "tests", "test") if (root / name).is_dir()), root / "tests")


def _create(path: Path, text: str) -> None:
    if path.exists() or path.is_symlink():
        say(f"Kept {shown(path)}, which already exists.")
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise BehaviorError(f"Cannot write {shown(path)}: {error.strerror}.") from None
    say(f"Wrote {shown(path)}")
