"""Untrusted text and numbers, made short and safe to print."""

import re

# What steers a terminal, reorders text on screen, or is illegal in XML or UTF-8.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# A CI runner obeys "::" at the start of a line of its log, and "##[" anywhere.
_WORKFLOW_COMMAND = re.compile(r"^[^\S\n]*(?=::)|##(?=\[)", re.MULTILINE)
_LINE_LENGTH = 300
ID_LENGTH = 200


def printable(text: str) -> str:
    """The text with control characters spelled out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def log_safe(text: str) -> str:
    """Printable text in which a CI runner finds no command."""
    return _WORKFLOW_COMMAND.sub(r"\g<0>\\", printable(text))


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def one_line(text: str, length: int = _LINE_LENGTH) -> str:
    return clip(printable(" ".join(clip(text, 4 * length).split())), length)


def label(name: str, length: int = ID_LENGTH) -> str:
    """An id on one line. A long one loses its middle, since parameters at its end tell cases apart."""
    if len(name) > length:
        name = f"{name[: length // 2]}…{name[-(length // 2) :]}"
    return printable(name).replace("\n", "\\n").replace("\t", "\\t")


def excerpt(text: str, most_lines: int) -> str:
    """A traceback or an output, less its middle if it is long."""
    lines = text.strip("\r\n").splitlines()
    if len(lines) > most_lines:
        head = most_lines // 4
        tail = most_lines - head - 1
        lines = [*lines[:head], f"… {len(lines) - head - tail:,} more lines …", *lines[-tail:]]
    return "\n".join(printable(clip(line, _LINE_LENGTH)) for line in lines)


def sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?", "…")) else f"{text}."


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'s' * (amount != 1)}"


def number(value: float, sign: str = "") -> str:
    """Three significant digits. With `sign` "+", positive values are signed too."""
    style = ",.0f" if 1000 <= abs(value) < 1e15 else ".3g"
    return re.sub("^-", "−", format(value, sign + style)) if value else "0"


def duration(seconds: float) -> str:
    return f"{number(seconds)} s" if seconds >= 1 else f"{number(seconds * 1000)} ms"
