import pytest
from support.fake_github import FakeGitHub
from support.shop import TESTS, app, with_baselines
from support.workflow import Repository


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
