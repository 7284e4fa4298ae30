"""Replay through real pytest, with the real SDKs."""

import gzip
import json
import shutil
import signal
import time
from importlib.util import find_spec

import pytest
from support.provider import API_KEY, ToolCall

from behaviorci.core.plan import PLAN_VARIABLE, Plan, remember, write_plan

pytestmark = pytest.mark.skipif(not find_spec("httpx2"), reason="the model SDKs are not installed")

# httpx2 alone starts in a tenth of the time that an SDK takes.
LIGHT_APP = """
    import httpx2
    client = httpx2.Client(verify=False)

    def ask(prompt=os.environ.get("PROMPT", "Name the team.")):
        body = {"model": "gpt-4o-mini", "messages": [{"role": "user", "content": prompt}]}
        response = client.post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json=body)
        return response.raise_for_status().json()["choices"][0]["message"]["content"]
"""
SDK_APP = """
    import json
    from concurrent.futures import ThreadPoolExecutor
    import anthropic, openai

    client, async_client, claude = openai.OpenAI(), openai.AsyncOpenAI(), anthropic.Anthropic()
    PROMPT = os.environ.get("PROMPT", "Name the team.")
    TOOLS = [{"type": "function", "function": {"name": "look_up", "parameters": {"type": "object"}}}]

    def chat(text, **options):
        return {"model": "gpt-4o-mini", "messages": [{"role": "user", "content": text}], **options}

    def ask(text):
        return client.chat.completions.create(**chat(text)).choices[0].message.content

    def is_billing(text):
        return (text if BROKEN else text.lower()) == ("Billing" if BROKEN else "billing")

    @pytest.fixture
    def answer():
        return ask("In a fixture.")

    @behavior("sync")
    def test_sync():
        return is_billing(ask(PROMPT))

    @behavior("fixture", workers=4)
    def test_fixture(answer):
        return is_billing(answer)

    @behavior("async", workers=4)
    async def test_async():
        return is_billing((await async_client.responses.create(model="gpt-4o-mini", input="Async.")).output_text)

    @behavior("stream")
    def test_stream():
        with claude.messages.stream(**chat("Streamed.", max_tokens=9) | {"model": "claude-haiku-4-5"}) as stream:
            return is_billing(stream.get_final_text())

    @behavior("threads", workers=4)
    def test_threads():
        with ThreadPoolExecutor(2) as pool:
            return all(map(is_billing, pool.map(ask, ["Left.", "Right."])))

    @behavior("judged", metrics=[LLMJudge(lambda output, expected: ask(f"Judge {output}.").lower() == "billing")])
    def test_judged():
        return ask("To be judged.")

    @behavior("agent")
    def test_agent():
        request = chat("Use your tools.", tools=TOOLS)
        while (message := client.chat.completions.create(**request).choices[0].message).tool_calls:
            request["messages"].append(message.model_dump(exclude_none=True))
            for call in message.tool_calls:
                request["messages"].append({"role": "tool", "tool_call_id": call.id, "content": "Found."})
        return is_billing(message.content)
"""


def test_sdks_record_and_replay_in_a_fresh_clone_without_a_key(project, provider, tmp_path_factory):
    pytest.importorskip("anthropic")
    answer = provider.reply
    provider.reply = lambda call: (
        [ToolCall("look_up")] * 2 if "tools" in call.body and call.turn < 4 else answer(call)
    )
    project.settings('model_hosts = ["127.0.0.1"]\nbaseline_n = 15')
    recorded = project.record(SDK_APP, "-n", "2")
    sent = {case.id: case.traffic.sent.requests for case in recorded.cases.values()}
    requests_a_sample = {
        "sync": 1,
        "fixture": 1,
        "async": 1,
        "stream": 1,
        "threads": 2,
        "judged": 2,
        "agent": 5,
    }
    assert sent == {case: 15 * count for case, count in requests_a_sample.items()}
    assert sum(sent.values()) == len(provider.requests)
    assert "going by the first sample, that is about" in recorded.output
    tapes = list(project.baselines.rglob("*.gz"))
    assert len(tapes) == 7 and not any(
        API_KEY.encode() in gzip.decompress(tape.read_bytes()) for tape in tapes
    )

    clone = type(project)(shutil.copytree(project.folder, tmp_path_factory.mktemp("fork") / "clone"))
    clone.settings('model_hosts = ["127.0.0.1"]')
    provider.reset()
    provider.fail("credentials")
    fork = {"CI": "true", "OPENAI_API_KEY": "no-key", "ANTHROPIC_API_KEY": "no-key"}
    unchanged = clone.run(**fork)
    assert (unchanged.code, set(unchanged.statuses.values()), provider.requests) == (0, {"pass"}, [])

    broken = clone.run("-n", "2", BROKEN="1", **fork)
    assert (broken.code, provider.requests) == (1, [])
    assert broken.statuses == dict.fromkeys(sent, "fail") | {"judged": "pass"}

    edited = clone.run(PROMPT="Say which team.", **fork)
    assert {case for case, status in edited.statuses.items() if status != "pass"} == {"sync"}
    assert edited.statuses["sync"] == "error" and "Say which team." in edited.output


def test_live_refresh_distrust_blame_and_reruns(project, provider):
    def run(*arguments, plan=None, **variables):
        provider.requests.clear()
        if plan:
            write_plan(plan, project.folder / "plan.json")
            variables[PLAN_VARIABLE] = str(project.folder / "plan.json")
        result = project.run(*arguments, **variables)
        return result.statuses["router"], len(provider.requests), result

    project.record(
        LIGHT_APP
        + """
    @behavior("router")
    def test_router():
        return (ask() if BROKEN else ask().lower()) == "billing"
    """
    )
    status, requests, failed = run(BROKEN="1")
    assert (status, requests) == ("fail", 0)
    assert run(BROKEN="1", plan=Plan(remember(failed.results)))[:2] == ("fail", 0)

    (tape,) = project.baselines.glob("*.gz")
    assert run("--behaviorci-live")[:2] == ("pass", 4)
    assert run(plan=Plan(only={"router": "test_app.py::test_router"}))[:2] == ("pass", 4)
    status, requests, distrusted = run(plan=Plan(distrusted=(str(tape),)))
    assert (status, requests) == ("pass", 4) and "edits its recorded" in distrusted.cases["router"].notes[0]

    stored = project.stored()
    status, requests, refreshed = run("--behaviorci-refresh", "-n", "1", PROMPT="Say which team.")
    assert (status, requests) == ("pass", 4) and "Stored the exchanges of 1 case" in refreshed.output
    assert run(PROMPT="Say which team.")[:2] == ("pass", 0) and project.stored() == stored


def test_exchanges_outlast_the_saving_of_new_scores(project, provider):
    source = (
        LIGHT_APP
        + """
    @behavior("router", metrics=[LLMJudge(lambda output, expected: SCORE)])
    def test_router():
        return ask()
    """
    )
    project.record(source.replace("SCORE", "len(output) / 10"))
    saved = project.record(source.replace("SCORE", "len(output) / 20"), "--behaviorci-record")
    provider.requests.clear()
    assert saved.statuses == {"router": "recorded"}
    assert (project.run().statuses, provider.requests) == ({"router": "pass"}, [])


def test_a_new_case_shows_a_preview_and_stores_nothing(project):
    project.write('@behavior("x")\ndef test_x(): return "Hello."')
    write_plan(Plan(preview=3), project.folder / "plan.json")
    case = project.run(CI="true", **{PLAN_VARIABLE: str(project.folder / "plan.json")}).cases["x"]
    assert (case.status, [sample.output for sample in case.basis.draws]) == ("new", ["Hello."] * 3)
    assert project.stored() == {}


@pytest.mark.parametrize("arguments", [(), ("-n", "2")], ids=["serial", "xdist"])
def test_an_exhausted_quota_is_one_error(project, provider, arguments):
    project.write(
        LIGHT_APP
        + """
    @pytest.fixture
    def answer():
        return ask()

    @pytest.mark.xfail
    @behavior("expected")
    def test_expected():
        return ask()

    @pytest.mark.parametrize("n", range(6))
    @behavior("router")
    def test_router(n, answer):
        return answer
    """
    )
    provider.fail("quota")
    run = project.run(*arguments)
    (error,) = (case for case in run.cases.values() if case.status != "skipped")
    assert (run.code, error.status) == (1, "error") and "quota is used up" in error.reason
    assert len(provider.requests) <= 3


def test_an_answer_from_import_time_is_no_sample(project, provider):
    project.write(
        LIGHT_APP
        + """
    from concurrent.futures import ThreadPoolExecutor

    ask("Warm up.")
    with ThreadPoolExecutor() as pool:
        REPLY = pool.submit(ask).result()
        LIMIT = 42
    TEAM = REPLY.lower()
    """,
        "app.py",
    )
    project.write("""
        import app
        from app import LIMIT, TEAM as team

        @pytest.fixture
        def kept():
            return app.REPLY

        @behavior("global")
        def test_global():
            return team == "billing"

        @behavior("fixture")
        def test_fixture(kept):
            return len(kept)

        @pytest.mark.parametrize("answer", [app.ask()], ids=["one"])
        @behavior("parameter")
        def test_parameter(answer):
            return len(answer)

        @behavior("asks again")
        def test_asks_again():
            return bool(app.ask(team))

        @behavior("no model")
        def test_no_model():
            return LIMIT

        def test_function_api():
            assert_no_regression(Case("case", lambda: len(team)), "agent.json")
    """)
    run = project.run()
    copies = dict.fromkeys(["global", "fixture", "parameter[one]", "case"], "error")
    assert run.statuses == copies | {"asks again": "recorded", "no model": "recorded"}
    assert "of app.py asks the model once, when the module is imported" in run.cases["global"].reason


def test_a_fixture_that_outlives_the_samples_must_not_hold_their_answer(project, provider):
    project.write(
        LIGHT_APP
        + """
    @pytest.fixture(scope="module")
    def answer():
        return ask()

    def test_ordinary(answer):
        assert answer

    @behavior("copied", metrics=[LLMJudge(lambda output, expected: bool(ask("Judge it.")))])
    def test_copied(answer):
        return answer

    @behavior("asks again")
    def test_asks_again(answer):
        return bool(ask(answer))

    @behavior("no model")
    def test_no_model():
        return 42
    """
    )
    run = project.run()
    assert run.statuses == {"copied": "error", "asks again": "recorded", "no model": "recorded"}
    assert "the fixture answer asks the model once" in run.cases["copied"].reason
    sent = sum(case.traffic.sent.requests for case in run.cases.values() if case.traffic)
    assert len(provider.requests) == sent < 70


def test_a_cassette_is_not_a_model(project, provider):
    pytest.importorskip("pytest_recording")
    project.write("""
        import requests

        @pytest.mark.vcr
        @behavior("taped")
        def test_taped():
            return requests.post(os.environ["OPENAI_BASE_URL"] + "/ask", json={}).text
    """)
    run = project.run("--record-mode=once", plugins=["behaviorci", "recording"])
    assert (run.code, run.statuses, project.stored()) == (1, {"taped": "error"}, {})
    assert "cassette" in run.cases["taped"].reason


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_timeouts_in_fixtures_and_on_a_plugins_loop(project, backend):
    run = project.record(
        f"""
        import time, anyio

        @pytest.fixture
        def anyio_backend():
            return {backend!r}

        @pytest.fixture(scope="module")
        def slow_server():
            time.sleep(1.2)

        @pytest.fixture
        def stuck():
            time.sleep(60 if next(calls) == 2 else 0)

        @behavior("fixture", timeout=1)
        def test_fixture(slow_server, stuck):
            return True

        turns = itertools.count()

        @pytest.mark.anyio
        @behavior("async", timeout=1, workers=2)
        async def test_async():
            await anyio.sleep(60 if next(turns) == 1 else 0)
            return True
        """,
        "--timeout=100",
        plugins=["behaviorci", "anyio", "timeout"],
    )
    assert [(case.status, case.calls, case.samples) for case in run.cases.values()] == [
        ("recorded", 31, 30)
    ] * 2


@pytest.mark.parametrize("workers", [1, 4])
def test_ctrl_c_ends_a_hung_recording_at_once_and_the_next_goes_on(project, tmp_path_factory, workers):
    hang = tmp_path_factory.mktemp("outside") / "hang"
    project.write(f"""
        import pathlib, time
        hang = pathlib.Path({str(hang)!r})

        @behavior("x", workers={workers})
        def test_x():
            if next(calls) > 12 and hang.exists():
                hang.write_text("hung")
                time.sleep(150)
            return True
    """)

    def interrupt():
        hang.write_text("")
        process = project.start()
        while not hang.read_text():
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        process.wait(timeout=60)
        hang.unlink()
        return project.finish(process)

    assert interrupt().code == pytest.ExitCode.INTERRUPTED
    (draft,) = (project.folder / ".behaviorci" / "unfinished").glob("*.json")
    assert len(json.loads(draft.read_text())["samples"]) == 12 and project.stored() == {}
    if workers == 1:
        resumed = project.run().cases["x"]
        assert (resumed.status, resumed.calls, resumed.samples) == ("recorded", 18, 30)
    else:  # Nothing shows that an app whose requests are unseen ignores this variable.
        assert project.run(MODEL="another").cases["x"].calls == 30
    assert not draft.exists()
