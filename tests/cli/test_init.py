import yaml


def test_the_starter_records_passes_and_catches_a_change(cli, project, run_pytest):
    assert "pytest --behaviorci" in cli("init").output
    run_pytest("--behaviorci")
    assert "2 behaviors passed" in run_pytest()
    test = project / "tests" / "test_behavior.py"
    test.write_text(test.read_text().replace("5 business", "30 business"))
    assert "30 business days" in run_pytest(code=1)
    assert not (project / ".github").exists()


def test_the_workflow_can_accept_by_label(cli, project):
    cli("init", "--workflow")
    workflow = yaml.safe_load((project / ".github/workflows/behaviorci.yml").read_text())
    job = workflow["jobs"]["behavior"]
    assert "labeled" in workflow[True]["pull_request"]["types"]  # YAML reads the key `on` as true.
    assert workflow["permissions"] == {"contents": "write", "pull-requests": "write", "checks": "write"}
    assert job["steps"][-1] == {"uses": "org/behaviorci@v1", "with": {"accept-label": "behaviorci:accept"}}
    assert "if" not in job


def test_nothing_is_overwritten(cli, project):
    cli("init", "--workflow")
    files = [project / "tests/test_behavior.py", project / ".github/workflows/behaviorci.yml"]
    for file in files:
        file.write_text("mine")
    assert cli("init", "--workflow").output.count("Kept") == 2
    assert [file.read_text() for file in files] == ["mine", "mine"]


def test_a_project_inside_a_repository(cli, project, monkeypatch):
    service = project / "services" / "bot"
    for folder in (project / ".git", service / "checks"):
        folder.mkdir(parents=True)
    (service / "pyproject.toml").write_text('[tool.pytest.ini_options]\ntestpaths = ["checks"]\n')
    monkeypatch.chdir(service / "checks")
    cli("init", "--workflow")
    workflow = yaml.safe_load((project / ".github/workflows/behaviorci.yml").read_text())
    assert workflow["jobs"]["behavior"]["steps"][-1]["with"]["working-directory"] == "services/bot"
    assert (service / "checks" / "test_behavior.py").exists()


def test_a_file_in_the_way_is_bad_input(cli, project):
    (project / "tests").write_text("")
    assert "Cannot write" in cli("init", code=2).stderr
