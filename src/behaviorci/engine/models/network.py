"""Runs DeBERTa-v3-base on ONNX Runtime.

`deberta.onnx` holds the network without weights, and `scripts/make_graph.py` writes it. The weights come from
the model's own file. Its large matrices are rounded to 8 bits while loading, which makes the network 1.6 times
as fast and a quarter of the size. The table of word vectors stays on disk, where all processes share it.
"""

import ctypes
import json
import platform
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from behaviorci.engine.models.files import TOKENIZER, WEIGHTS

Floats = NDArray[np.float32]

GRAPH = Path(__file__).with_name("deberta.onnx")
WORD_TABLE = "deberta.embeddings.word_embeddings.weight"
# A few of the network's activations are huge, and would leave the others no precision in 8 bits.
# Rotating each block of this many spreads them out. The weights get the same rotation, which undoes it.
ROTATED_BLOCK = 128
# Processors without VNNI add pairs of products in 16 bits, which weights beyond 7 bits would overflow.
_LARGEST_WEIGHT = 63
# The model tells distances between tokens apart up to the first number, and in ever wider steps up to the second.
_EXACT_DISTANCE = 128
_LONGEST_DISTANCE = 511
# Of each of the two texts. Time grows with length, and few sentences have a third as many.
_MAX_TOKENS = 200


class Network:
    def __init__(self, folder: Path) -> None:
        import onnxruntime

        self._session = _start_session(folder / WEIGHTS)
        _release_freed_memory()
        self._tokenizer = _read_tokenizer(folder / TOKENIZER)
        _release_freed_memory()
        self._word_table = map_tensors(folder / WEIGHTS)[WORD_TABLE]
        self._run_options = onnxruntime.RunOptions()
        self._run_options.only_execute_path_to_fetches = True

    def entailment(self, premise: str, hypothesis: str) -> Floats:
        """The probabilities of entailment, neither, and contradiction."""
        return self._run("probabilities", self._tokens(premise) + self._tokens(hypothesis)[1:])

    def gist(self, sentence: str) -> Floats:
        """The mean of the sentence's token vectors in the middle of the network."""
        return self._run("gist", self._tokens(sentence))

    def _tokens(self, text: str) -> list[int]:
        """With the tokens that open and close a text."""
        *ids, closing = self._tokenizer.encode(text).ids
        return [*ids[:_MAX_TOKENS], closing]

    def _run(self, output: str, ids: list[int]) -> Floats:
        rows = _distance_rows(len(ids))
        first = rows.min(keepdims=True)[0]
        inputs = {
            "words": self._word_table[ids].astype(np.float32),
            "first_row": first,
            "end_row": rows.max(keepdims=True)[0] + 1,
            "rows": rows - first,
        }
        return np.asarray(self._session.run([output], inputs, self._run_options)[0][0])


def _start_session(weights: Path) -> Any:
    import onnxruntime

    # The session makes its own copies of these.
    values = {
        name: onnxruntime.OrtValue.ortvalue_from_numpy(array)
        for name, array in graph_weights(map_tensors(weights))
    }
    options = onnxruntime.SessionOptions()
    options.add_external_initializers(list(values), list(values.values()))
    # Threads that spin while they wait would take the cores from parallel workers.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(GRAPH, options, providers=["CPUExecutionProvider"])


def _read_tokenizer(path: Path) -> Any:
    from tokenizers import Tokenizer

    tokenizer: Any = Tokenizer.from_file(str(path))
    # From version 1 of the library, a tokenizer is compiled before use.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def _release_freed_memory() -> None:
    """Loading leaves 200 MB of freed memory behind, which glibc would keep, in every xdist worker."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def map_tensors(path: Path) -> dict[str, NDArray[np.float16]]:
    """The tensors of a safetensors file: the length of a JSON header, that header, and the raw numbers."""
    content = np.memmap(path, np.uint8, "r")
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    header = json.loads(content[8:start].tobytes())
    return {
        name: content[start:][slice(*entry["data_offsets"])].view(np.float16).reshape(entry["shape"])
        for name, entry in header.items()
        if entry.get("dtype") == "F16"
    }


def rotation() -> Floats:
    """A Hadamard matrix, scaled so that it keeps lengths."""
    matrix = np.ones((1, 1), np.float32)
    while len(matrix) < ROTATED_BLOCK:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    return matrix / np.float32(ROTATED_BLOCK**0.5)


def graph_weights(tensors: dict[str, NDArray[np.float16]]) -> Iterator[tuple[str, NDArray[Any]]]:
    """The weights under the names, and in the form, that the graph expects."""
    rotate = rotation()
    distances = _distance_vectors(tensors)
    for name, stored in tensors.items():
        if name == WORD_TABLE or name.startswith(
            ("deberta.encoder.rel_embeddings", "deberta.encoder.LayerNorm")
        ):
            continue
        values = np.asarray(stored, np.float32)
        if ".layer." not in name or values.ndim == 1:
            yield name, values
            continue
        layer = name.removesuffix(".weight")
        if layer.endswith(("query_proj", "key_proj")):
            yield f"{layer}.distances", values @ distances.T + tensors[f"{layer}.bias"][:, None]
        rotated = (values.reshape(-1, ROTATED_BLOCK) @ rotate).reshape(values.shape)
        scale = np.abs(rotated).max(axis=1) / _LARGEST_WEIGHT
        yield name, np.ascontiguousarray(np.rint(rotated / scale[:, None]).astype(np.int8).T)
        yield f"{layer}.scale", scale


def _distance_vectors(tensors: dict[str, NDArray[np.float16]]) -> Floats:
    """The normalized vector for each distance between two tokens."""
    vectors = np.asarray(tensors["deberta.encoder.rel_embeddings.weight"], np.float32)
    normal = (vectors - vectors.mean(axis=1, keepdims=True)) / vectors.std(axis=1, keepdims=True)
    gain, bias = (tensors[f"deberta.encoder.LayerNorm.{part}"] for part in ("weight", "bias"))
    return np.asarray(normal * gain + bias, np.float32)


def _distance_rows(length: int) -> NDArray[np.int64]:
    """For each pair of tokens, which of the distance vectors stands for their distance."""
    distance = np.arange(length)[:, None] - np.arange(length)
    far = np.maximum(np.abs(distance), _EXACT_DISTANCE) / _EXACT_DISTANCE
    steps = np.ceil(np.log(far) / np.log(_LONGEST_DISTANCE / _EXACT_DISTANCE) * (_EXACT_DISTANCE - 1))
    bucket = np.clip(distance, -_EXACT_DISTANCE, _EXACT_DISTANCE) + np.sign(distance) * steps
    return np.asarray(bucket + 2 * _EXACT_DISTANCE, np.int64)
