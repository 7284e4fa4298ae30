"""`gate` and `report`."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import click

from behaviorci.cli.console import FILE, check_output, fail_on_option, say

if TYPE_CHECKING:
    from behaviorci.core.results import Results

_FORMATS = ("markdown", "text", "html", "junit")
_FORMAT_OF_SUFFIX = {".txt": "text", ".html": "html", ".htm": "html", ".xml": "junit"}

_files_argument = click.argument("files", metavar="RESULTS...", nargs=-1, required=True, type=FILE)


@click.command()
@_files_argument
@fail_on_option
@click.option("-o", "--output", type=FILE, help="Write the merged results to this JSON file.")
def gate(files: tuple[Path, ...], fail_on: str | None, output: Path | None) -> None:
    """Give one verdict on results files or shards.

    RESULTS are files from `pytest --behaviorci-json`. Shards are merged and judged as one run. A missing
    shard, or a run that evaluated nothing, is red.

    \b
        behaviorci gate shard-*.json --output results.json
    """
    check_output(output, files)
    conclude(_gated(files), fail_on, output)


@click.command()
@_files_argument
@click.option(
    "-f",
    "--format",
    "style",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="By default, the one that the suffix of --output implies, else markdown.",
)
@fail_on_option
@click.option("-o", "--output", type=FILE, help="Write the report to this file instead of printing it.")
def report(files: tuple[Path, ...], style: str | None, fail_on: str | None, output: Path | None) -> None:
    """Draw results as Markdown, text, HTML or JUnit XML.

    The exit code is the verdict, as for `gate`.

    \b
        behaviorci report results.json --output report.html
    """
    from behaviorci.core.files import write_atomically

    check_output(output, files)
    results = _failing_on(_gated(files), fail_on)
    style = style or _FORMAT_OF_SUFFIX.get(output.suffix.lower() if output else "", "markdown")
    text = getattr(import_module(f"behaviorci.report.{style}"), f"{style}_report")(results)
    if output:
        write_atomically(output, text.rstrip("\n") + "\n")
    else:
        click.echo(text.rstrip("\n"))
    click.get_current_context().exit(int(results.red))


def conclude(results: "Results", fail_on: str | None, output: Path | None) -> None:
    """Save the results if asked, print them, and exit with their verdict."""
    from behaviorci.core.results import write_results
    from behaviorci.report.text import text_report

    results = _failing_on(results, fail_on)
    if output:
        write_results(results, output)
    say(text_report(results))
    click.get_current_context().exit(int(results.red))


def _gated(files: Sequence[Path]) -> "Results":
    from behaviorci.core.results import read_results
    from behaviorci.engine import gate as engine

    return engine.gate([read_results(path) for path in files]).requiring_evidence()


def _failing_on(results: "Results", statuses: str | None) -> "Results":
    return results if statuses is None else results.failing_on(statuses)
