"""Time the product beside plain pytest and signaltest, with agents that answer at once.

    python speed.py              every row
    python speed.py scale text   some of: numeric compare unrelated text claims replay scale workers shapes commands

Each tool is installed with uv into an environment of its own. Exit status 1 means that a target was missed.
"""

import os
import random
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import deque
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from behaviorci.sampling.ci import CI_VARIABLES

PACKAGES = {
    "plain": ["pytest"],
    "behaviorci": [str(Path(__file__).resolve().parent.parent)],
    "xdist": [str(Path(__file__).resolve().parent.parent), "pytest-xdist"],
    "openai": [str(Path(__file__).resolve().parent.parent), "openai"],
    "signaltest": ["pytest", "signaltest==0.7.0"],
}
LINES_KEPT = 100
scratch = tempfile.TemporaryDirectory()
missed = []


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    output: str


@cache
def environment(tool):
    folder = Path(scratch.name, tool)
    subprocess.run(["uv", "venv", "-q", "--python", sys.executable, folder], check=True)
    install = ["uv", "pip", "install", "-q", "--compile-bytecode", "--reinstall-package", "pytest-behaviorci"]
    subprocess.run([*install, "--python", folder, *PACKAGES[tool]], check=True)
    return folder / "bin"


def project(source):
    folder = Path(tempfile.mkdtemp(dir=scratch.name))
    (folder / "pyproject.toml").write_text("[tool.pytest.ini_options]\n")
    (folder / "test_it.py").write_text(textwrap.dedent(source))
    return folder


def run(tool, folder, program, *arguments, repeats=1, **variables):
    """The quickest of some runs."""
    command, costs = [environment(tool) / program, *arguments], []
    variables = {
        name: value
        for name, value in os.environ.items()
        if name not in (*CI_VARIABLES, "PYTHONDONTWRITEBYTECODE")
    } | variables
    for _ in range(repeats):
        started = time.perf_counter()
        with subprocess.Popen(
            command, cwd=folder, env=variables, stdout=subprocess.PIPE, text=True
        ) as process:
            # Only its end: a child's peak memory counts this process's too, which a large report would swell.
            output = "".join(deque(process.stdout, maxlen=LINES_KEPT))
            _, status, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            raise RuntimeError(output)
        costs.append(Cost(time.perf_counter() - started, usage.ru_maxrss / 1024, output))
    return min(costs, key=lambda cost: cost.seconds)


def show(name, figures, holds=None):
    print(f"{name:46}{figures}  {'' if holds is None else 'ok' if holds else 'MISSED'}", flush=True)
    if holds is False:
        missed.append(name)


def numeric():
    source = """
        import random, pytest
        from {tool} import Case, Numeric, assert_no_regression
        @pytest.mark.parametrize("n", range(200))
        def test_it(n):
            case = Case(f"case{{n}}", lambda: random.gauss(0.7, 0.08), None, Numeric("score", "higher_better"))
            assert_no_regression(case, "baselines/all.json")
    """
    rows = {
        "signaltest": ("signaltest", source.format(tool="signaltest")),
        "function API": ("behaviorci", source.format(tool="behaviorci")),
        "@behavior": ("behaviorci", SCORES.format(size=200, seconds=0, workers=1)),
    }
    folders = {name: (tool, project(text)) for name, (tool, text) in rows.items()}
    # The tools take turns, so that a slow spell of the machine hits them alike. The first turn records.
    _, *turns = (
        {name: run(tool, folder, "pytest", "-q").seconds for name, (tool, folder) in folders.items()}
        for _ in range(6)
    )
    seconds = {name: min(turn[name] for turn in turns) for name in rows}
    peer = seconds.pop("signaltest")
    for name, ours in seconds.items():
        show(
            f"200 numeric cases, {name}",
            f"{ours:.2f} s, signaltest {peer:.2f} s: {peer / ours:.1f}x",
            peer / ours >= 6,
        )


def compare():
    source = """
        import random, sys, timeit
        from {tool} import compare_scores
        old, new = ([random.gauss(mean, 0.08) for _ in range({size})] for mean in (0.7, 0.68))
        print(min(timeit.repeat(lambda: compare_scores(old, new), number=1, repeat=20 if {size} < 100 else 2)))
    """
    for size in (30, 10_000):
        ours, peer = (
            run(tool, project(source.format(tool=tool, size=size)), "python", "test_it.py")
            for tool in ("behaviorci", "signaltest")
        )
        mine, theirs = float(ours.output), float(peer.output)
        figures = f"{mine * 1000:.1f} ms, signaltest {theirs * 1000:.0f} ms: {theirs / mine:.0f}x"
        figures += f"; {ours.megabytes:.0f} MB"
        show(f"compare_scores, {size:,} a side", figures, theirs / mine >= 5 and ours.megabytes < 500)


def unrelated():
    def seconds(tool, *flags):
        return run(tool, project("def test_it(): pass"), "pytest", "-q", *flags, repeats=20).seconds

    ours, without, bare = (
        seconds("behaviorci"),
        seconds("behaviorci", "-p", "no:behaviorci"),
        seconds("plain"),
    )
    show("Unrelated run, against the plugin turned off", f"{ours / without:.2f}x", ours / without <= 1.15)
    # fastembed brings anyio, whose own pytest plugin imports asyncio.
    figures = f"{ours / bare:.2f}x of {bare:.2f} s, signaltest {seconds('signaltest') / bare:.1f}x"
    show("Unrelated run, against pytest installed alone", figures, ours / bare <= 1.15)
    show("The same with -p no:anyio", f"{seconds('behaviorci', '-p', 'no:anyio') / bare:.2f}x")


def text(size=200):
    folder = project(f"""
        import pydoc_data.topics, random, time
        from behaviorci import Case, run_suite
        words = " ".join(pydoc_data.topics.topics.values()).split()
        def agent(n):
            passage = words[n * 200 :][:140]
            return lambda: " ".join(word for word in passage if random.random() < 0.72)
        cases = [Case(f"case{{n}}", agent(n)) for n in range({size})]
        if __name__ == "__main__":
            run_suite(cases, "all.json")
    """)
    embedding = """
        import json, pathlib, time
        from behaviorci.core.settings import DEFAULT_EMBEDDING_MODEL as model
        from behaviorci.engine.models.embedding import embed
        cases = [json.loads(file.read_text()) for file in pathlib.Path("all.cases").glob("*.json")]
        texts = [output["value"] for case in cases for output in case["outputs"]]
        embed(["warm"], model)
        started = time.perf_counter()
        embed(texts, model)
        print(time.perf_counter() - started)
    """
    show(f"Recording {size} text cases", f"{run('behaviorci', folder, 'python', 'test_it.py').seconds:.1f} s")
    ours = run("behaviorci", folder, "python", "test_it.py").seconds
    whole = float(run("behaviorci", folder, "python", "-c", textwrap.dedent(embedding)).output)
    show(
        f"{size} unchanged text cases",
        f"{ours:.1f} s, {ours / whole:.1%} of embedding's {whole:.0f} s",
        ours <= whole / 4,
    )


def claims():
    folder = project("""
        import os, random
        from behaviorci import behavior
        CLAIMS = [
            ("You can return an item within 30 days.", "Items may be sent back for 30 days."),
            ("We pay for the postage.", "The return label is on us."),
            ("Your money goes back to the card that you used.", "The refund lands on your original card."),
        ]
        @behavior("returns")
        def test_it():
            usual = [random.choice(wordings) for wordings in CLAIMS]
            return " ".join(usual) + os.environ.get("ADDED", "")
    """)
    record, same, added = (
        run("behaviorci", folder, "pytest", "-q", ADDED=text)
        for text in ("", "", " We will also send you a free gift.")
    )
    figures = f"record {record.seconds:.1f} s, unchanged {same.seconds:.1f} s, changed {added.seconds:.1f} s"
    show("A paragraph, through pytest", f"{figures}; {added.megabytes:.0f} MB", "1 failed" in added.output)


def replay():
    """Our own time. replay.py has the same for a provider that takes its time."""
    sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
    from support.provider import Provider

    folder = project("""
        import openai, pytest
        from behaviorci import behavior
        client = openai.OpenAI()
        @pytest.mark.parametrize("n", range(60))
        @behavior("reply", model_hosts=["127.0.0.1"])
        def test_it(n):
            return client.chat.completions.create(model="gpt-4o-mini", messages=[{"role": "user", "content": str(n)}])
    """)
    with Provider(lambda call: random.choice(["Refunds take 5 days.", "It takes 5 days."])) as provider:
        record, replayed, live = (
            run("openai", folder, "pytest", "-q", *flags, **provider.environment)
            for flags in ([], [], ["--behaviorci-live"])
        )
    figures = f"record {record.seconds:.1f} s, replay {replayed.seconds:.1f} s, live {live.seconds:.1f} s"
    show("60 cases with the OpenAI SDK", figures, " 0 requests" in replayed.output)


SCORES = """
    import os, random, time, pytest
    from behaviorci import behavior
    @pytest.mark.parametrize("n", range({size}))
    @behavior("score", workers={workers})
    def test_it(n):
        if {seconds} and not os.environ.get("QUICK"):
            time.sleep({seconds})
        return random.gauss(0.2 if os.environ.get("BROKEN") else 0.7, 0.08)
"""


def scale():
    steps = {
        "record": ("pytest", "-q"),
        "check": ("pytest", "-q", "--behaviorci-json=r.json"),
        "gate": ("behaviorci", "gate", "r.json"),
        "report": ("behaviorci", "report", "r.json", "--format", "html"),
    }
    folders = [project(SCORES.format(size=size, seconds=0, workers=1)) for size in (500, 5000)]
    for name, command in steps.items():
        small, large = (run("behaviorci", folder, *command) for folder in folders)
        ratio = large.seconds / small.seconds
        figures = f"{small.seconds:.1f} s and {large.seconds:.1f} s: {ratio:.1f}x; {large.megabytes:.0f} MB"
        show(f"500 and 5,000 cases, {name}", figures, ratio <= 12 and large.megabytes < 1024)
    broken = run("behaviorci", folders[1], *steps["check"], BROKEN="1")
    show("5,000 cases that all fail", f"{broken.seconds:.1f} s; {broken.megabytes:.0f} MB")


def workers():
    serial, concurrent = (project(SCORES.format(size=50, seconds=0.2, workers=count)) for count in (1, 8))
    suite = project("""
        import os, random, time
        from behaviorci import Case, run_suite
        def agent():
            time.sleep(0 if os.environ.get("QUICK") else 0.2)
            return random.gauss(0.7, 0.08)
        run_suite([Case(f"case{n}", agent) for n in range(50)], "all.json", workers=8)
    """)
    rows = {
        "serial": (serial, "pytest", "-q"),
        "pytest -n 8": (serial, "pytest", "-q", "-n", "8"),
        "run_suite(workers=8)": (suite, "python", "test_it.py"),
        "@behavior(workers=8)": (concurrent, "pytest", "-q"),
    }
    seconds = {}
    for name, command in rows.items():
        run("xdist", *command, QUICK="1")
        seconds[name] = run("xdist", *command).seconds
    alone = seconds.pop("serial")
    for name, taken in seconds.items():
        # One case at a time takes a round of calls each, so it cannot gain more than its four or so samples.
        holds = None if name.startswith("@behavior") else alone / taken >= 4
        show(
            f"50 cases at 0.2 s, {name}",
            f"{taken:.1f} s, serial {alone:.1f} s: {alone / taken:.1f}x",
            holds,
        )


def shapes():
    source = """
        import functools, os, pydoc_data.topics, random
        from behaviorci import Step, behavior
        days = 30 if os.environ.get("BROKEN") else 5
        prose = " ".join(pydoc_data.topics.topics.values())[:100_000]
        def nest(inner, _): return {{"id": random.random(), "in": inner}}
        @behavior("it")
        def test_it():
            return {output}
    """
    outputs = {
        "A text of 100,000 characters": 'f"{random.random()} {prose}. Wait {days} days."',
        "JSON 90 levels deep": "functools.reduce(nest, range(90), days)",
        "JSON with 5,000 noisy fields": '{f"f{n}": random.random() < 0.9 for n in range(5000)} | {"days": days}',
        "A trajectory of 1,000 steps": '[Step(f"t{n % 7}", {"n": n or days}) for n in range(1000)]',
    }
    for name, output in outputs.items():
        folder = project(source.format(output=output))
        record, same, broken = (
            run("behaviorci", folder, "pytest", "-q", BROKEN=flag) for flag in ("", "", "1")
        )
        figures = (
            f"record {record.seconds:.1f} s, unchanged {same.seconds:.1f} s, broken {broken.seconds:.1f} s"
        )
        show(name, figures, "1 passed" in same.output and "1 failed" in broken.output)


def commands():
    folder = project(SCORES.format(size=5000, seconds=0, workers=1))
    for _ in range(2):
        run("behaviorci", folder, "pytest", "-q", "--behaviorci-json=r.json")
    for name in ("a.csv", "b.csv"):
        (folder / name).write_text(
            "id,score\n" + "".join(f"{n},{random.random():.3f}\n" for n in range(100_000))
        )
    lines = ["version", "init", "baselines", "show score[7]", "power score[7] --min-effect 0.2", "trends"]
    lines += [f"report r.json --format {kind}" for kind in ("markdown", "junit")]
    for line in [*lines, "compare a.csv b.csv", "prune", "mv score[8] score[x]", "rm score[7]"]:
        cost = run("behaviorci", folder, "behaviorci", *line.split())
        show(f"5,000 cases: {line}", f"{cost.seconds:.1f} s; {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    benchmarks = {
        row.__name__: row
        for row in (numeric, compare, unrelated, text, claims, replay, scale, workers, shapes, commands)
    }
    for name in sys.argv[1:] or benchmarks:
        started = time.perf_counter()
        benchmarks[name]()
        print(f"({name} took {time.perf_counter() - started:.0f} s)", flush=True)
    sys.exit(bool(missed))
