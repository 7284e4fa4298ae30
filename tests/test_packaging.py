"""The main job runs from what users install, outside the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.programs import program

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_package_gates_and_reports(tmp_path, origin):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True).stdout

    if origin == "wheel":
        run(program("uv"), "build", "-q", "--wheel", "--python", sys.executable, "--out-dir", "dist", ROOT)
        (package,) = (tmp_path / "dist").glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("not a git checkout")
    run(program("uv"), "venv", "-q", "--python", sys.executable, "env")
    run(
        program("uv"),
        "pip",
        "install",
        "-q",
        "--python",
        "env",
        "--constraints",
        ROOT / "requirements.lock",
        package,
    )
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    assert "is red" in run("env/bin/python", "examples/demo.py")
    run("env/bin/pytest", "examples/support_agent", "--behaviorci-json", "results.json")
    assert "refund_policy" in run("env/bin/behaviorci", "report", "results.json", "--format", "html")
