"""Keeps secrets out of everything that is stored or posted."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

MASK = "[redacted]"

_MIN_SECRET_LENGTH = 8
_SECRET_NAME = re.compile(
    r"(?:^|[_-])(?:\w*(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD)|KEYS|SECRETS|CREDENTIALS?|AUTH|AUTHORIZATION|PAT|PASS|DSN)"
    r"(?:$|[_-])",
    re.IGNORECASE,
)
# Variables that say where a secret is, or how to treat it, do not hold one.
_ABOUT_A_SECRET = re.compile(r"[_-](?:FILE|PATH|DIR|SOCK|NAME|TYPE|MODE|METHOD|HEADER)$", re.IGNORECASE)
_PLAIN_VALUE = re.compile(r"[-+]?[\d.,_]+|true|false|disabled|enabled", re.IGNORECASE)
_KEY_SHAPES = re.compile(
    r"(?<![A-Za-z0-9])(?:"
    r"(?:sk|pk|rk)[-_](?=[\w-]{0,200}[A-Z\d])[\w-]{20,}"  # OpenAI, Anthropic, Stripe and their imitators
    r"|(?:gh[pousr]|hf|gsk|r8|npm)_[A-Za-z0-9]{20,}|github_pat_\w{20,}|(?:xai|pplx|glpat)-[\w-]{20,}"
    r"|xox[abprs]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}"
    r"|eyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]{8,}"
    r"|(?<=Bearer )[\w.~+/=-]{20,}"
    r")"
    r"|(?<=://)[^\s/:@]{0,200}:[^\s/@]{1,200}(?=@)"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|\Z)"
)


@lru_cache(maxsize=1024)
def is_secret(name: str, value: str) -> bool:
    """Whether a variable or fixture of this name, holding this value, looks like a secret."""
    return (
        len(value) >= _MIN_SECRET_LENGTH
        and bool(_SECRET_NAME.search(name))
        and not _ABOUT_A_SECRET.search(name)
        and not _PLAIN_VALUE.fullmatch(value)
    )


class Redactor:
    """Masks the environment's secrets as they are now, any given ones, and common key shapes."""

    def __init__(self, extra: Iterable[str] = ()) -> None:
        self._secrets: list[str] = []
        self.learn(os.environ.items())
        self._add(extra)

    def learn(self, named_values: Iterable[tuple[str, object]]) -> None:
        self._add(value for name, value in named_values if isinstance(value, str) and is_secret(name, value))

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return _KEY_SHAPES.sub(MASK, text)

    def json(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {self.text(key): self.json(entry) for key, entry in value.items()}
        return [self.json(entry) for entry in value] if isinstance(value, list) else value

    def _add(self, secrets: Iterable[str]) -> None:
        parts = {part.strip() for secret in secrets for part in (secret, *secret.splitlines())}
        if new := {part for part in parts if len(part) >= _MIN_SECRET_LENGTH}:
            # Longest first, so that a secret which contains another is masked whole.
            self._secrets = sorted({*self._secrets, *new}, key=len, reverse=True)
