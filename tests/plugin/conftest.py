import pytest
from support.pytest_project import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
