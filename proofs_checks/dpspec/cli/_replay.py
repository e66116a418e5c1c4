"""`dpspec replay`."""

from pathlib import Path
from typing import Any

import click

from dpspec._pages import ReportFiles
from dpspec._tasks.saved import read_replays
from dpspec._tasks.source import Source

from ._report_options import report_options
from ._running import budget_options, run_all
from ._terminal import json_option, warn


@click.command()
@click.argument("file", metavar="REPORT.json", type=click.Path(path_type=Path))
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--mechanism", metavar="FILE.py:NAME", help="Replay on this function instead.")
@click.option("--extract", metavar="FILE.py:NAME", help="With --mechanism: its extractor.")
@click.option(
    "--folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Where the audit file's folder is now, if its code is not found.",
)
@budget_options
@json_option
@report_options
def command(
    file: Path,
    names: tuple[str, ...],
    mechanism: str | None,
    extract: str | None,
    folder: Path | None,
    as_json: bool,
    report_files: ReportFiles,
    **overrides: Any,
) -> int:
    """Test each witness in a saved report, or those named, on fresh draws.

    This runs the code that the report names, and first says on stderr what that is. Exits 1 if a
    witness still refutes its claim, else 2 if one could not be tested.
    """
    if extract and not mechanism:
        raise click.UsageError("--extract goes with --mechanism. Pass both, or neither.")
    other = (
        Source(mechanism=mechanism, extract=extract).placed_in(folder or Path())
        if mechanism
        else None
    )
    tasks = read_replays(file, names, other, folder)
    report_files.check(inputs=[path for task in tasks for path in task.source.files()])
    for task in tasks:
        warn(f"Replaying {task.name!r} will run {task.source.what_runs()}.")
    return run_all(tasks, overrides, report_files, as_json=as_json)
