"""`dpspec audit`."""

from pathlib import Path
from typing import Any

import click

from dpspec._pages import ReportFiles
from dpspec._tasks.reader import read_audits

from ._report_options import report_options
from ._running import budget_options, run_all, selected
from ._terminal import json_option


@click.command()
@click.argument("file", metavar="FILE.toml", type=click.Path(path_type=Path))
@click.argument("names", nargs=-1, metavar="[NAME]...")
@budget_options
@json_option
@report_options
def command(
    file: Path, names: tuple[str, ...], as_json: bool, report_files: ReportFiles, **overrides: Any
) -> int:
    """Search for a violation of each claim in the file, or of those named.

    This runs the code that the file names. Exits 1 if a claim is refuted, else 2 if one could not
    be tested.
    """
    tasks = selected(read_audits(file), names, file, report_files)
    return run_all(tasks, overrides, report_files, as_json=as_json)
