"""Where the models come from, and where they are kept."""

import contextlib
import hashlib
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from behaviorci.core.errors import BehaviorError

WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"


@dataclass(frozen=True)
class Checkpoint:
    """One revision of a DeBERTa-v3-base model that was trained to recognize entailment."""

    name: str
    repository: str
    revision: str
    megabytes: int
    weights_sha256: str
    tokenizer_sha256: str


ENGLISH_MODEL = Checkpoint(
    "english",
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    378,
    "06d6fd89edd4f97816831626daafbdb0b029cf63bae8edc0bccab1d64e2e7707",
    "05402ffae6dd382a8491b1d29bfc139bec5d332662e86a026f433ce54c25c202",
)
MULTILINGUAL_MODEL = Checkpoint(
    "multilingual",
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
    "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
    574,
    "7c8e29f1115986d032e92b0fbaa0bdef1062a46f658b08705f237c05014a8541",
    "e23095eb61ba944c7be3a5d3e8ec19e37ce7ced0daa03550bde03e83c21b3f8a",
)


def cache_folder() -> Path:
    """Where models are kept. fastembed's own default is the temporary folder, which does not last."""
    if chosen := os.environ.get("FASTEMBED_CACHE_PATH"):
        return Path(chosen)
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
    return Path(user_cache, "behaviorci", "models")


@contextlib.contextmanager
def loading(model: str, other_remedy: str = "") -> Iterator[None]:
    """Shows a download's progress, and turns any failure into an error that names the way out."""
    try:
        with contextlib.ExitStack() as stack:
            # pytest captures stderr, and whoever waits at the terminal would see nothing of a long download.
            with contextlib.suppress(OSError):  # There is no terminal, as in CI.
                terminal = stack.enter_context(Path("CONOUT$" if os.name == "nt" else "/dev/tty").open("w"))
                stack.enter_context(contextlib.redirect_stderr(terminal))
            yield
    except Exception as error:  # The hub, the tokenizer and ONNX Runtime share no narrower base class.
        raise BehaviorError(
            f"Cannot load the {model}: {str(error).rstrip('.')}. It is downloaded once from Hugging Face into"
            f" {cache_folder()}. Allow that, or set FASTEMBED_CACHE_PATH to a cache that holds it.{other_remedy}"
        ) from error


def fetch(checkpoint: Checkpoint) -> Path:
    """The folder with the model's files, which are downloaded if they are missing, and always verified."""
    folder = cache_folder() / checkpoint.repository.replace("/", "--")
    if not (folder / WEIGHTS).is_file():
        notice = f"BehaviorCI: downloading {checkpoint.repository} ({checkpoint.megabytes} MB), once"
        print(notice, file=sys.stderr, flush=True)
    for name, expected in ((WEIGHTS, checkpoint.weights_sha256), (TOKENIZER, checkpoint.tokenizer_sha256)):
        if not (folder / name).is_file():
            from huggingface_hub import hf_hub_download

            # The hub's client draws the progress bar, and makes parallel workers wait for one download.
            hf_hub_download(checkpoint.repository, name, revision=checkpoint.revision, local_dir=folder)
        if hashlib.sha256(np.memmap(folder / name, mode="r").data).hexdigest() != expected:
            raise ValueError(f"{folder / name} is damaged or of another revision; delete it")
    return folder
