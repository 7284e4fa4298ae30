"""A user's project in a temporary folder, run by real pytest in a process of its own."""

import os
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from behaviorci.core.results import read_results

HEADER = """\
import os, random, itertools
import pytest
from behaviorci import *

BROKEN = bool(os.environ.get("BROKEN"))
calls = itertools.count(1)
"""


@dataclass
class Run:
    code: int
    output: str
    folder: Path

    def __post_init__(self):
        path, junit = self.folder / "results.json", self.folder / "junit.xml"
        self.results = read_results(path) if path.exists() else None
        self.cases = {case.id: case for case in self.results.cases} if self.results else {}
        self.statuses = {name: case.status for name, case in self.cases.items()}
        self.junit = list(ElementTree.parse(junit).iter("testcase")) if junit.exists() else []

    @property
    def outcomes(self):
        return {
            word: int(count)
            for count, word in re.findall(r"(\d+) (\w+)", self.output.strip().splitlines()[-1])
        }

    @property
    def junit_failures(self):
        return [test.get("name") for test in self.junit if test.find("failure") is not None]


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.baselines = folder / ".behaviorci" / "baselines"
        self.settings("")

    def settings(self, text):
        (self.folder / "pyproject.toml").write_text(f"[tool.pytest.ini_options]\n[tool.behaviorci]\n{text}\n")

    def write(self, source, name="test_app.py"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(HEADER + textwrap.dedent(source), encoding="utf-8")

    def start(self, *arguments, plugins=("behaviorci",), cwd=".", **environment):
        (self.folder / "junit.xml").unlink(missing_ok=True)
        plugins = [*plugins, "xdist"] if "-n" in arguments else plugins
        flags = [f"--behaviorci-json={self.folder}/results.json"] if "behaviorci" in plugins else []
        flags += [f"--junitxml={self.folder}/junit.xml", *(f"-p{plugin}" for plugin in plugins)]
        return subprocess.Popen(
            [sys.executable, "-m", "pytest", *flags, *arguments],
            cwd=self.folder / cwd,
            env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200", **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def finish(self, process):
        output, _ = process.communicate(timeout=180)
        print(output)
        return Run(process.returncode, output, self.folder)

    def run(self, *arguments, **options):
        return self.finish(self.start(*arguments, **options))

    def record(self, source, *arguments, **options):
        self.write(source)
        run = self.run(*arguments, **options)
        assert run.code == 0
        return run

    def stored(self):
        return {path.name: path.read_text(encoding="utf-8") for path in self.baselines.rglob("*.json")}
