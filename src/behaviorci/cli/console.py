"""What the commands share: safe printing, and their common arguments."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from behaviorci.core.errors import BehaviorError
from behaviorci.report.plain import clip, log_safe

BAD_INPUT = 2
FILE = click.Path(dir_okay=False, path_type=Path)

_MESSAGE_LENGTH = 3000
# One long id must not push every row's other columns off the screen.
_WIDEST_PADDING = 60

case_argument = click.argument("words", metavar="[PATH] CASE", nargs=-1, required=True)
fail_on_option = click.option(
    "--fail-on",
    metavar="STATUSES",
    help='Statuses that turn the run red, such as "fail,error,inconclusive", or "none".',
)


def say(*lines: str) -> None:
    """Print text that may come from a file, with its control characters spelled out."""
    click.echo(log_safe("\n".join(lines)))


def complain(error: BehaviorError) -> None:
    click.echo(log_safe(f"Error: {clip(str(error), _MESSAGE_LENGTH)}"), err=True)


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Aligned lines, without the columns that have nothing under their heading."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    widths = [min(_WIDEST_PADDING, max(map(len, column))) for column in columns]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in zip(*columns, strict=True)]


def shown(path: Path) -> str:
    """The path as one would type it from here."""
    return os.path.relpath(path) if path.drive in ("", Path.cwd().drive) else str(path)


def check_output(output: Path | None, inputs: Iterable[Path]) -> None:
    """Outputs are written by replacement, which would destroy an input."""
    if output is None or not output.exists():
        return
    if any(path.exists() and output.samefile(path) for path in inputs):
        raise BehaviorError(f"--output would overwrite the input {output}. Choose another name.")
