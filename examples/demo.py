"""Gate a harmless and a harmful change to the support agent, and show both reports."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CHANGES = [
    (
        "A harmless change: friendlier wording",
        0,
        {'["", "Thanks for asking. ", "Happy to help. "]': '["Good question! "]'},
    ),
    (
        "A harmful change: another refund period, and a worse router",
        1,
        {"DAYS = 5": "DAYS = 30", '"billing": 0.97': '"billing": 0.4'},
    ),
]


def gate(edits):
    """Run the example's tests on an edited copy, as a pull request's check would."""
    with tempfile.TemporaryDirectory() as folder:
        project = shutil.copytree(Path(__file__).parent / "support_agent", Path(folder, "support_agent"))
        source = (project / "agent.py").read_text(encoding="utf-8")
        for old, new in edits.items():
            source = source.replace(old, new)
        (project / "agent.py").write_text(source, encoding="utf-8")
        return subprocess.run(
            [sys.executable, "-m", "pytest", "-q", "--tb=no", "-rN"], cwd=project
        ).returncode


def main():
    as_expected = True
    for title, expected, edits in CHANGES:
        print(f"\n## {title}\n", flush=True)
        code = gate(edits)
        print(f"\npytest exits with {code}, so the pull request is {'red' if code else 'green'}.")
        as_expected &= code == expected
    return 0 if as_expected else 1


if __name__ == "__main__":
    sys.exit(main())
