"""`baselines`, `show` and `rm`."""

from pathlib import Path

import click

from behaviorci.cli.console import BAD_INPUT, case_argument, complain, say, shown, table
from behaviorci.core.errors import BehaviorError
from behaviorci.report.plain import count, label


@click.command()
@click.argument("path", required=False, type=click.Path(path_type=Path))
def baselines(path: Path | None) -> None:
    """List the recorded baselines.

    PATH is a baseline file or a folder of them; by default, the project's .behaviorci/baselines.
    """
    from behaviorci.cli.catalog import Catalog
    from behaviorci.cli.describe import HEADINGS, listing_row

    catalog, rows = Catalog(path), []
    for case_id, file in catalog.cases:
        try:
            rows.append(listing_row(case_id, catalog.baseline(file, case_id)))
        except BehaviorError as error:
            catalog.damage.append(error)
    if rows:
        say(*table([HEADINGS, *rows]), "", f"{count(len(rows), 'baseline')} in {shown(catalog.place)}")
    elif not catalog.damage:
        say(f"No baselines in {shown(catalog.place)}. Run pytest to record them.")
    for damage in catalog.damage:
        complain(damage)
    if catalog.damage:
        click.get_current_context().exit(BAD_INPUT)


@click.command()
@case_argument
@click.option("--all", "in_full", is_flag=True, help="Show every different output, uncut.")
def show(words: tuple[str, ...], in_full: bool) -> None:
    """Show what one case's baseline holds.

    CASE is an id as `baselines` lists it. Quote it if it has brackets.

    \b
        behaviorci show 'support_reply[billing]'
    """
    from behaviorci.cli.catalog import locate
    from behaviorci.cli.describe import description

    catalog, path, case_id = locate(words)
    say(label(case_id), *description(catalog.baseline(path, case_id), shown(path), in_full=in_full))


@click.command()
@case_argument
def rm(words: tuple[str, ...]) -> None:
    """Remove one case's baseline.

    Other cases in its file stay. To record it again instead, run `pytest --behaviorci-update`.
    """
    from behaviorci.cli.catalog import locate

    catalog, path, case_id = locate(words)
    catalog.remove(path, [case_id])
    say(f"Removed {label(case_id)} from {shown(path)}.")
