import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import click
import pytest

from behaviorci.cli.main import main

DOCS = Path(__file__).parents[2] / "docs"


def test_version(cli):
    expected = f"behaviorci {metadata.version('pytest-behaviorci')}\n"
    assert cli("version").output == cli("--version").output == expected


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "behaviorci.cli", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "scipy", "jinja2", "github", "pytest", "fastembed", "sqlite3"}


@pytest.mark.parametrize("name", main.commands)
def test_every_command_and_option_is_documented(cli, name):
    manual = (DOCS / "cli.md").read_text("utf-8") + (DOCS / "compare.md").read_text("utf-8")
    assert f"`{name}" in manual
    assert "Usage:" in cli(name, "--help").output
    for option in main.commands[name].params:
        if isinstance(option, click.Option) and name != "publish":
            assert option.help
            assert re.search(rf"{max(option.opts, key=len)}\b", manual)
