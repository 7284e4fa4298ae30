import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from support.text_pairs import REVIEW

from behaviorci.core.errors import BehaviorError
from behaviorci.core.settings import DEFAULT_EMBEDDING_MODEL as MODEL
from behaviorci.engine.models.embedding import centroid, embed
from behaviorci.engine.models.files import cache_folder

EMBED = f"from behaviorci.engine.models.embedding import embed; print(embed(['x'], {MODEL!r}).shape)"


@pytest.fixture
def hub():
    """A stand-in for Hugging Face that has nothing, and the list of what it was asked."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def embed_in_new_process(**variables):
    command = [sys.executable, "-c", EMBED]
    return subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True)


def test_vectors_are_unit_length_and_follow_meaning():
    vectors = embed(["The cat sleeps.", "A kitten is napping.", "Interest rates rose.", "", "\ud800"], MODEL)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)
    assert vectors[0] @ vectors[1] > 0.5 > vectors[0] @ vectors[2]


def test_the_end_of_a_long_text_counts():
    start = REVIEW * 2
    plain, longer = embed([start, start + " Penguins huddle to survive the polar winter." * 40], MODEL)
    assert plain @ longer < 0.97


def test_the_centroid_lies_between_its_texts():
    texts = ["The cat sleeps.", "Interest rates rose."]
    middle = np.array(centroid(texts, MODEL))
    first, second = embed(texts, MODEL) @ middle
    assert (np.linalg.norm(middle), first) == pytest.approx((1, second), abs=1e-5)


def test_a_local_folder_is_a_model():
    expected = embed(["The cat sleeps."], MODEL)
    folder = next(cache_folder().glob("models--Xenova--all-MiniLM-L6-v2/snapshots/*"))
    assert np.allclose(embed(["The cat sleeps."], str(folder)), expected, atol=1e-5)


def test_a_wrong_model_says_what_would_do(tmp_path):
    with pytest.raises(
        BehaviorError, match=r"neither a folder nor a fastembed model.*Did you mean 'BAAI/bge-small-en"
    ):
        embed(["x"], "BAAI/bge-smal-en-v1.5")
    with pytest.raises(BehaviorError, match=r"has no onnx/model\.onnx"):
        embed(["x"], str(tmp_path))
    (tmp_path / "model.onnx").write_text("not a model")
    with pytest.raises(BehaviorError, match="Cannot load the embedding model"):
        embed(["x"], str(tmp_path))


def test_a_cached_model_loads_in_silence_and_without_the_network(hub):
    embed(["x"], MODEL)
    address, requests = hub
    run = embed_in_new_process(HF_ENDPOINT=address)
    assert (run.stdout, run.stderr, requests) == ("(1, 384)\n", "", [])


def test_a_model_that_cannot_be_fetched_names_the_chosen_cache(tmp_path):
    run = embed_in_new_process(FASTEMBED_CACHE_PATH=str(tmp_path), HF_HUB_OFFLINE="1")
    assert "BehaviorError: Cannot load the embedding model" in run.stderr
    assert f"into {tmp_path}." in run.stderr
