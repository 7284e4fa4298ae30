"""Whatever is wrong with a file, the answer is a verdict or a message, and a regression never turns green."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.eval_files import (
    DEFLATE,
    ZSTD,
    deepeval_run,
    inspect_log,
    promptfoo_output,
    promptfoo_result,
    write_eval,
    write_json,
)
from support.mutation import damaged_bytes, damaged_json

# Each example overwrites the files of the one before.
in_one_project = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

TOOLS = {
    "inspect": lambda score: inspect_log([score] * 16, [score] * 16),
    "deepeval": lambda score: deepeval_run([score] * 16),
    "promptfoo": lambda score: promptfoo_output(promptfoo_result(n, score > 0.5) for n in range(16)),
    "records": lambda score: [{"id": n, "scores": {"recall": score}} for n in range(16)],
}


def assert_readable(result):
    assert not set(result.output) & set("\x00\x07\x1b\x9b\r")
    assert (result.exit_code == 2) == result.stderr.startswith("Error: ")


def assert_not_green(result):
    assert_readable(result)
    assert result.exit_code in (1, 2), result.output


@pytest.mark.parametrize("tool", TOOLS)
@in_one_project
@given(data=st.data())
def test_other_tools_json(cli, tool, data):
    good = write_json(Path("good.json"), TOOLS[tool](0.9))
    bad = write_json(Path("bad.json"), data.draw(damaged_json(TOOLS[tool](0.1))))
    result = cli("compare", good, bad, "-o", "results.json", code=None)
    assert_readable(result)
    assert result.exit_code
    assert_readable(cli("compare", bad, good, code=None))


@pytest.mark.parametrize("method", [DEFLATE, ZSTD])
@in_one_project
@given(data=st.data())
def test_inspect_archives(cli, method, data):
    good = write_eval(Path("good.eval"), TOOLS["inspect"](0.9), method)
    bad = write_eval(Path("bad.eval"), TOOLS["inspect"](0.1), method)
    bad.write_bytes(data.draw(damaged_bytes(bad.read_bytes())))
    assert_not_green(cli("compare", good, bad, code=None))


@in_one_project
@given(data=st.data())
def test_tables(cli, data):
    good, bad = ("id;recall\n" + "".join(f"q{n};0,{digit}\n" for n in range(30)) for digit in "91")
    Path("good.csv").write_text(good)
    Path("bad.csv").write_bytes(data.draw(damaged_bytes(bad.encode())))
    assert_not_green(cli("compare", "good.csv", "bad.csv", code=None))


@in_one_project
@given(data=st.data())
def test_results(cli, data):
    runs = [write_json(Path(f"{score}.json"), TOOLS["deepeval"](score)) for score in (0.9, 0.1)]
    cli("compare", *runs, "-o", "results.json", code=1)
    results = json.loads(Path("results.json").read_text("utf-8")) | {"created": "2026-01-01T00:00:00"}
    path = write_json(Path("results.json"), data.draw(damaged_json(results)))
    assert_not_green(cli("gate", path, code=None))
    style = data.draw(st.sampled_from(["markdown", "html", "junit"]))
    assert_not_green(cli("report", path, "--format", style, code=None))
    assert_readable(cli("trends", path, code=None))


@pytest.mark.parametrize(
    "values", [[True] * 12, [0.8, 0.9] * 6, [{"ok": True}] * 12], ids=["rate", "score", "json"]
)
@in_one_project
@given(data=st.data())
def test_baselines(cli, record, values, data):
    with tempfile.TemporaryDirectory() as folder:
        path = record("case", values, Path(folder, "a.json"), model="m", commit="abc", recorded="2026-01-01")
        write_json(path, data.draw(damaged_json(json.loads(path.read_text()))))
        power = ["power", path, "case", "--min-effect", 0.9, "--runs", 10]
        for arguments in (["baselines", path], ["show", path, "case"], power, ["rm", path, "case"]):
            result = cli(*arguments, code=None)
            assert_readable(result)
            assert result.exit_code in (0, 2)
