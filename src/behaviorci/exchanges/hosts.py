"""Which addresses are a model's. Any other may be built from the pull request, and so is never replayed."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from typing import Literal
from urllib.parse import SplitResult, urlsplit

from behaviorci.core.errors import BehaviorError

_PROVIDERS = re.compile(
    r"(?:\w+\.)?api\.openai\.com"
    r"|api\.(?:anthropic|groq|deepseek|cohere|voyageai|deepinfra)\.com"
    r"|api\.(?:mistral|together|fireworks|x|cohere|perplexity|cerebras|sambanova|moonshot|jina|z)\.ai"
    r"|api\.together\.xyz|codestral\.mistral\.ai|openrouter\.ai|router\.huggingface\.co|models\.github\.ai"
    r"|integrate\.api\.nvidia\.com|dashscope(?:-intl)?\.aliyuncs\.com"
    r"|(?:generativelanguage|(?:[\w-]+-)?aiplatform)\.googleapis\.com"
    r"|[\w-]+\.(?:openai|cognitiveservices|services\.ai)\.azure\.com"
    r"|bedrock-(?:agent-)?runtime(?:-fips)?\.[a-z]{2}(?:-[a-z]+)+-\d\.amazonaws\.com"
    r"|bedrock-mantle\.[\w-]+\.api\.aws"
)
_LOOPBACK = re.compile(r"localhost|127(?:\.\d+){3}|::1|0\.0\.0\.0")
_DEFAULT_PORTS = {"http": 80, "https": 443}

# Endpoints that write an answer from nothing but the request.
_WRITING = re.compile(
    r"(?:/completions|/responses|/v1/messages|/v[12]/chat|/api/(?:chat|generate)"
    r"|:(?:streamG|g)enerateContent|:(?:streamR|r)awPredict"
    r"|/model/.+/(?:converse|converse-stream|invoke|invoke-with-response-stream)"
    r"|/audio/(?:speech|transcriptions|translations)|/images/generations)/?$"
)
# Endpoints that give the same answer every time: they prepare a question rather than answer it.
_MEASURING = re.compile(
    r"(?:/embed(?:dings)?|/rerank|/moderations|/count[_-]tokens|/input_tokens"
    r"|:(?:embedContent|batchEmbedContents|countTokens|predict)|/model/[^/]*embed[^/]*/invoke)/?$"
)
_STATEFUL = re.compile(
    r"/(?:files|uploads?|threads|assistants|vector_stores|conversations|containers|batches|agents|prompts"
    r"|sessions|interactions|cachedContents|fileSearchStores|knowledgebases|flows)(?:[/:]|$)|/responses/"
)
# Housekeeping that SDKs do once per process or in the background.
_HOUSEKEEPING = re.compile(r"/(?:models(?:/[^/:]+)?|traces/ingest|health\w*|api/(?:tags|show|version))/?$")

Purpose = Literal["writing", "measuring", "state", "unknown"]


@dataclass(frozen=True)
class Endpoint:
    """Where a model request goes."""

    host: str  # With its port, where the port counts.
    path: str
    purpose: Purpose
    trusted: bool  # The host is a known provider, or is listed in `model_hosts`.


def endpoint_of(url: str, model_hosts: Sequence[str]) -> Endpoint | None:
    """None for a request that is not a model's, which is left alone."""
    parts = urlsplit(url)
    name, path = parts.hostname or "", parts.path
    purpose = _purpose(path)
    if purpose == "unknown" and _HOUSEKEEPING.search(path):
        return None
    host = f"{name}:{parts.port}" if parts.port else name
    if _PROVIDERS.fullmatch(name):
        # Whatever else a provider offers is likely to keep state.
        return Endpoint(host, path, "state" if purpose == "unknown" else purpose, trusted=True)
    listed = [entry for entry in map(listed_host, model_hosts) if _covers(entry, parts)]
    if not listed:
        # What the app's own services answer, a reranker's too, shows in the request to the model.
        return Endpoint(host, path, purpose, trusted=False) if purpose == "writing" else None
    if _LOOPBACK.fullmatch(name) and not any(entry.port for entry in listed):
        # A local model often gets a new port in each run. The app's own services share the address with it.
        return None if purpose == "unknown" else Endpoint(name, path, purpose, trusted=True)
    return Endpoint(host, path, purpose, trusted=True)


def asks_to_write(url: str) -> bool:
    return _purpose(url.partition("?")[0]) == "writing"


def _purpose(path: str) -> Purpose:
    if _MEASURING.search(path):
        return "measuring"
    if _STATEFUL.search(path):
        return "state"
    return "writing" if _WRITING.search(path) else "unknown"


@cache
def listed_host(text: str) -> SplitResult:
    """An entry of `model_hosts` may be a name, a name and a port, or a whole base URL."""
    text = "[::1]" if text == "::1" else text.strip()
    with suppress(ValueError):
        entry = urlsplit(text if "://" in text else f"//{text}")
        if entry.hostname and entry.port != 0:  # Reading the port checks it.
            return entry
    raise BehaviorError(f'model_hosts cannot hold {text!r}. Write a host, such as "llm.example.com:8000".')


def _covers(entry: SplitResult, url: SplitResult) -> bool:
    same_port = entry.port in (None, url.port or _DEFAULT_PORTS.get(url.scheme))
    return same_port and fnmatchcase(url.hostname or "", entry.hostname or "")
