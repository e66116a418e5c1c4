"""`dpspec trace`."""

from pathlib import Path
from typing import Any

import click

from dpspec._pages import ReportFiles
from dpspec._tasks.traces import read_traces

from ._report_options import report_options
from ._running import run_all, selected
from ._terminal import json_option


@click.command()
@click.argument("file", metavar="FILE.toml", type=click.Path(path_type=Path))
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--max-seconds", type=float, help="The most time for each trace.")
@click.option("--seed", type=int, help="Fixes the pairs, and the noise that the trace draws.")
@json_option
@report_options
def command(
    file: Path, names: tuple[str, ...], as_json: bool, report_files: ReportFiles, **overrides: Any
) -> int:
    """Measure the privacy loss of each mechanism in an audit file, or of those named.

    This runs the code that the file names. Exits 1 if one is overspent or uncovered, else 2 if one
    could not be traced.
    """
    tasks = selected(read_traces(file), names, file, report_files)
    return run_all(tasks, overrides, report_files, as_json=as_json)
