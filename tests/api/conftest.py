import pytest

from behaviorci import Case, run_suite


@pytest.fixture(autouse=True)
def path(tmp_path, monkeypatch):
    """The baseline file of a project of its own."""
    (tmp_path / "pyproject.toml").touch()
    monkeypatch.chdir(tmp_path)
    return tmp_path / "baselines" / "agent.json"


@pytest.fixture
def gated(path):
    """Record one case, check it with another agent, and give the verdict."""

    def gate(before, after, *, case=None, check=None, **settings):
        recorded = run_suite([Case("case", before, **case or {})], path, update=True, **settings)
        assert recorded["case"].status == "recorded", recorded["case"].reason
        return run_suite([Case("case", after, **case or {})], path, **settings | (check or {}))["case"]

    return gate
