"""Sentence embeddings. The model loads on first use, which most runs never reach."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from behaviorci.core.errors import BehaviorError, suggest
from behaviorci.core.files import to_bytes
from behaviorci.core.settings import DEFAULT_EMBEDDING_MODEL
from behaviorci.engine.models.files import cache_folder, loading

if TYPE_CHECKING:
    from fastembed import TextEmbedding

Vectors = NDArray[np.float32]

_DEFAULT_EXPORT = "Xenova/all-MiniLM-L6-v2"
_DEFAULT_DIMENSIONS = 384
_MODEL_FILES = ("onnx/model.onnx", "model.onnx")
# About 200 tokens in any script, so that the model cuts nothing off.
_CHUNK = re.compile(r"(?:(?:[A-Za-z]{1,14}|\d{1,2}|\S) ?){1,200}")
# The opening tells the topic, and embedding a megabyte takes most of a minute.
_TOPIC_CHARACTERS = 4000
_BATCH_SIZE = 16
_MAX_CACHED_CHUNKS = 50_000

_cached: dict[tuple[str, str], Vectors] = {}


def embed(texts: Sequence[str], model: str) -> Vectors:
    """A unit vector for each text. That of a long text is the mean of its chunks', weighted by length."""
    chunked = [_CHUNK.findall(" ".join(to_bytes(text).decode().split())) or [""] for text in texts]
    vectors = _embed_chunks({chunk for chunks in chunked for chunk in chunks}, model)
    rows = [_unit(np.sum([vectors[chunk] * (len(chunk) + 1) for chunk in row], axis=0)) for row in chunked]
    return np.array(rows, dtype=np.float32)


def embed_openings(texts: Sequence[str], model: str) -> Vectors:
    return embed([text[:_TOPIC_CHARACTERS] for text in texts], model)


def centroid(texts: Sequence[str], model: str) -> list[float]:
    """The mean direction of the texts, as a unit vector."""
    return [float(value) for value in _unit(embed(texts, model).mean(axis=0))]


def _unit(vector: Vectors) -> Vectors:
    return np.asarray(vector / (np.linalg.norm(vector) or 1))


def _embed_chunks(chunks: set[str], model: str) -> dict[str, Vectors]:
    if len(_cached) > _MAX_CACHED_CHUNKS:
        _cached.clear()
    # Sorted by length, so that batches need little padding and do not depend on the texts' order.
    missing = sorted((chunk for chunk in chunks if (model, chunk) not in _cached), key=lambda c: (len(c), c))
    if missing:
        for chunk, vector in zip(missing, _load(model).embed(missing, batch_size=_BATCH_SIZE), strict=True):
            _cached[model, chunk] = _unit(np.asarray(vector, dtype=np.float32))
    return {chunk: _cached[model, chunk] for chunk in chunks}


@cache
def _load(model: str) -> "TextEmbedding":
    from fastembed import TextEmbedding

    known = [entry["model"] for entry in TextEmbedding.list_supported_models()]
    name, folder = model, None
    if model.lower() in (DEFAULT_EMBEDDING_MODEL.lower(), Path(DEFAULT_EMBEDDING_MODEL).name.lower()):
        name = _register(_DEFAULT_EXPORT, _MODEL_FILES[0], known)
    elif Path(model).is_dir():
        folder = str(Path(model).resolve())
        name = _register(folder, _model_file(Path(folder)), known)
    elif model.lower() not in map(str.lower, known):
        raise BehaviorError(
            f"The embedding_model {model!r} is neither a folder nor a fastembed model. {suggest(model, known)}"
        )
    remedy = " Or set embedding_model to a folder with an ONNX export and its tokenizer."
    with loading(f"embedding model {model!r}", remedy):
        return TextEmbedding(name, cache_dir=str(cache_folder()), specific_model_path=folder)


def _model_file(folder: Path) -> str:
    for name in _MODEL_FILES:
        if (folder / name).is_file():
            return name
    raise BehaviorError(
        f"The embedding_model folder {folder} has no {' or '.join(_MODEL_FILES)}. Export the model to ONNX."
    )


def _register(name: str, model_file: str, known: list[str]) -> str:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    if name not in known:
        TextEmbedding.add_custom_model(
            name,
            pooling=PoolingType.MEAN,
            normalization=True,
            sources=ModelSource(hf=name),
            dim=_DEFAULT_DIMENSIONS,  # Only descriptive: vectors have the size that the model gives them.
            model_file=model_file,
        )
    return name
