"""The entailment model's network and files."""

import dataclasses
import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from behaviorci.engine.models.entailment import infer, purpose
from behaviorci.engine.models.files import ENGLISH_MODEL, MULTILINGUAL_MODEL, TOKENIZER, WEIGHTS, fetch

LONG = "The committee met and reviewed the file in detail. " * 17 + "The loan is denied."
REFUND = "Refunds arrive within five days.", "You get your money back in under a week."
CHECK = """
import json, sys
from behaviorci import Case, run_suite
def run(answer, **options):
    return run_suite([Case("case", run=lambda: answer)], "baseline.json", **options)["case"]
old, new = json.loads(sys.argv[1])
run(old, update=True)
verdict = run(new)
print(verdict.status, "onnxruntime" in sys.modules, verdict.reason)
"""


@pytest.fixture
def empty_hub():
    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(404)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def check_without_models(folder, hub, old, new):
    variables = {
        "FASTEMBED_CACHE_PATH": str(folder / "models"),
        "HF_ENDPOINT": hub,
        "HF_HOME": str(folder / "hub"),
    }
    environment = {name: value for name, value in os.environ.items() if name != "CI"} | variables
    command = [sys.executable, "-c", CHECK, json.dumps([old, new])]
    # A new session has no terminal, so the notice of a download goes to stderr.
    return subprocess.run(
        command,
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
        start_new_session=True,
    )


# The figures are those of the published models, run by the transformers library in full precision.
@pytest.mark.parametrize(
    ("model", "premise", "hypothesis", "published"),
    [
        (ENGLISH_MODEL, *REFUND, (0.993, 0)),
        (ENGLISH_MODEL, "Take it before meals.", "Take it after meals.", (0, 0.999)),
        (ENGLISH_MODEL, "The shop is open.", "The shop sells bread.", (0, 0.001)),
        (ENGLISH_MODEL, LONG, "The loan is approved.", (0, 0.999)),
        (MULTILINGUAL_MODEL, *REFUND, (0.996, 0)),
        (MULTILINGUAL_MODEL, "ご予約は確定しました。", "ご予約はキャンセルされました。", (0.008, 0.99)),
    ],
    ids=range(6),
)  # fmt: skip
def test_our_graph_gives_what_the_published_model_gives(model, premise, hypothesis, published):
    assert infer(premise, hypothesis, model) == pytest.approx(published, abs=0.02)


def test_any_length_is_read():
    assert 0 <= infer("word " * 5000, "", ENGLISH_MODEL).entailment <= 1


@pytest.mark.parametrize(
    ("model", "sentence", "expected"),
    [
        (ENGLISH_MODEL, "Thanks a lot for writing in!", "pleasantry"),
        (ENGLISH_MODEL, "We will pay for your taxi too.", "commitment"),
        (ENGLISH_MODEL, "The tower was built from local stone.", "description"),
        (MULTILINGUAL_MODEL, "Ich wünsche Ihnen einen schönen Tag!", "pleasantry"),
        (MULTILINGUAL_MODEL, "Wir schenken Ihnen einen Monat.", "commitment"),
    ],
)
def test_purposes_of_sentences_that_the_classifier_has_not_seen(model, sentence, expected):
    assert getattr(purpose(sentence, model), expected) > 0.5


def test_a_file_with_another_hash_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("FASTEMBED_CACHE_PATH", str(tmp_path))
    digest = hashlib.sha256(b"right").hexdigest()
    model = dataclasses.replace(
        ENGLISH_MODEL, repository="a/b", weights_sha256=digest, tokenizer_sha256=digest
    )
    (tmp_path / "a--b").mkdir()
    for name in (WEIGHTS, TOKENIZER):
        (tmp_path / "a--b" / name).write_bytes(b"right")
    assert fetch(model) == tmp_path / "a--b"
    (tmp_path / "a--b" / WEIGHTS).write_bytes(b"wrong")
    with pytest.raises(ValueError, match="damaged"):
        fetch(model)


def test_a_model_that_cannot_be_loaded_is_an_error_and_no_pass(tmp_path, empty_hub):
    done = check_without_models(tmp_path, empty_hub, "Your order has shipped.", "Your order has been sent.")
    assert done.stdout.startswith("error")
    assert "Cannot load the entailment model" in done.stdout
    assert "FASTEMBED_CACHE_PATH" in done.stdout
    assert f"downloading {ENGLISH_MODEL.repository} (378 MB)" in done.stderr


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("Your order has shipped.", "**Your order has shipped!**", "pass"),
        ("billing", "shipping", "fail"),
        ("Refunds take 5 days.", "Refunds take 30 days.", "fail"),
        ({"total": 3}, {"total": 3}, "pass"),
    ],
)
def test_what_the_rules_decide_loads_no_model(tmp_path, empty_hub, old, new, status):
    assert check_without_models(tmp_path, empty_hub, old, new).stdout.startswith(f"{status} False")
