"""Keeps secrets out of everything that is stored or posted."""

import copy
import os
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

MASK = "[redacted]"

_MIN_SECRET_LENGTH, _MAX_SECRET_LENGTH = 8, 10_000
_SECRET_NAME = re.compile(
    r"(?:^|[_-])(?:\w*(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD)|KEYS|SECRETS|CREDENTIALS?|AUTH|AUTHORIZATION|PAT|PASS|DSN)"
    r"(?:$|[_-])",
    re.IGNORECASE,
)
# Variables that say where a secret is, or how to treat it, do not hold one.
_ABOUT_A_SECRET = re.compile(r"[_-](?:FILE|PATH|DIR|SOCK|NAME|TYPE|MODE|METHOD|HEADER)$", re.IGNORECASE)
_PLAIN_VALUE = re.compile(
    r"[-+]?[\d.,_]+|true|false|disabled|enabled"
    # The stand-ins of test services, which would otherwise be masked wherever a model uses the word.
    r"|password|postgres|rabbitmq|keycloak|changeme|placeholder|example|required|optional|localhost",
    re.IGNORECASE,
)
# Among fixtures and parameters, "key" and "token" mostly name plain data.
_CREDENTIAL_NAME = re.compile(
    r"(?:api|access|auth|private|bearer)_?(?:key|token)|secret|passw|credential", re.IGNORECASE
)
_RANDOM_VALUE = re.compile(r"(?=.*[A-Za-z]\d)(?=.*\d[A-Za-z])\S{16,}")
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
def _is_secret(name: str, value: str) -> bool:
    return (
        len(value) >= _MIN_SECRET_LENGTH
        and bool(_SECRET_NAME.search(name))
        and not _ABOUT_A_SECRET.search(name)
        and not _PLAIN_VALUE.fullmatch(value)
    )


def is_secret_argument(name: str, value: object, *, is_fixture: bool) -> bool:
    """A parameter is most often a literal from the test file, so only its value can make it a secret."""
    if not isinstance(value, str) or len(value) > _MAX_SECRET_LENGTH or not _is_secret(name, value):
        return False
    return bool(_RANDOM_VALUE.fullmatch(value) or (is_fixture and _CREDENTIAL_NAME.search(name)))


class Redactor:
    """Masks the environment's secrets as they are now, any given ones, and common key shapes."""

    def __init__(self, extra: Iterable[str] = ()) -> None:
        self._secrets: list[str] = []
        self.read_environment()
        self.add(extra)

    def read_environment(self) -> None:
        self.add(value for name, value in os.environ.items() if _is_secret(name, value))

    def knowing(self, secrets: Iterable[str] = ()) -> "Redactor":
        """A copy for one case: what it learns must not change how other cases are compared."""
        other = copy.copy(self)
        other.add(secrets)
        return other

    def finds_secret(self, text: str) -> bool:
        return any(secret in text for secret in self._secrets)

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

    def add(self, secrets: Iterable[str]) -> None:
        parts = {part.strip() for secret in secrets for part in (secret, *secret.splitlines())}
        if new := {part for part in parts if len(part) >= _MIN_SECRET_LENGTH}:
            # Longest first, so that a secret which contains another is masked whole.
            self._secrets = sorted({*self._secrets, *new}, key=len, reverse=True)
