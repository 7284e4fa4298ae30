import pytest

from behaviorci.cli.trends import sparkline
from behaviorci.core.database import DATABASE_PATH, Database, Point

TEST = """
import os
from behaviorci import behavior

@behavior("quality")
def test_quality():
    return float(os.environ["QUALITY"])
"""


def test_the_database_and_results_files_draw_the_same_line(cli, project, run_pytest, monkeypatch):
    (project / "test_quality.py").write_text(TEST)
    for name, quality, code in [("recording", "0.9", 0), ("good", "0.9", 0), ("bad", "0.2", 1)]:
        monkeypatch.setenv("QUALITY", quality)
        run_pytest(f"--behaviorci-json={name}.json", code=code)
    drawn = cli("trends").output
    assert " ".join(drawn.splitlines()[1].split()) == "quality █▁ 0.2 0.2 to 0.9 1 of 2 fail"
    assert cli("trends", "good.json", "bad.json").output == drawn


def test_cases_and_runs_can_be_chosen(cli, project):
    points = [Point(case, "", "", "pass", float(score)) for case in ("alpha", "beta") for score in range(20)]
    Database(project / "history.db").add_history(points)
    _, row = cli("trends", "--db", "history.db", "-k", "bet", "--last", "2").output.splitlines()
    assert row.startswith("beta")
    assert "18 to 19" in row


def test_no_history_is_fine_but_a_damaged_or_misnamed_database_is_not(cli, project):
    assert "No history yet" in cli("trends").output
    assert "no database" in cli("trends", "--db", "typo.db", code=2).stderr
    (project / DATABASE_PATH).parent.mkdir()
    (project / DATABASE_PATH).write_text("This is no SQLite file.")
    assert "behaviorci.db" in cli("trends", code=2).stderr


@pytest.mark.parametrize(
    ("scores", "line"),
    [([0, 0.3, 1], "▁▃█"), ([0.900, 0.901], "▄▅"), ([0, 0], "▅▅"), ([-1e308, 1e308], "▁█")],
)
def test_a_sparkline_shows_change_and_not_jitter(scores, line):
    assert sparkline(scores) == line
