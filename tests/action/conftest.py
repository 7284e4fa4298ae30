import re

import pytest
from click.testing import CliRunner
from support.fake_github import FakeGitHub
from support.shop import TESTS, app, with_baselines
from support.workflow import PAGES, PROJECT, Repository

from behaviorci.cli.init import init


@pytest.fixture
def github(tmp_path):
    server = FakeGitHub(tmp_path / "github")
    yield server
    server.close()
    assert not server.rejected


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    return with_baselines(tmp_path_factory.mktemp("shop"), {**app(), "test_app.py": TESTS})


@pytest.fixture
def repo(github, tmp_path, shop):
    return Repository(github, tmp_path, shop)


@pytest.fixture
def workflows(tmp_path, monkeypatch):
    """Our own, those in the manual, and the one that `init` writes."""
    monkeypatch.chdir(tmp_path)
    CliRunner().invoke(init, ["--workflow"], catch_exceptions=False)
    files = [*PROJECT.glob(".github/workflows/*.yml"), *tmp_path.glob(".github/workflows/*.yml")]
    found = {path.name: path.read_text() for path in files}
    for page in PAGES:
        blocks = re.findall(r"^```ya?ml\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
        found |= {f"{page.stem}-{n}.yml": block for n, block in enumerate(blocks) if "jobs:" in block}
    return found
