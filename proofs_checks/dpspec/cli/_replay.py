"""`dpspec replay`."""

from pathlib import Path
from typing import Any

import click

from dpspec._reports import ReportFiles

from ._audit_file.running import budget_options, run_all
from ._audit_file.saved import read_replays
from ._audit_file.source import Source
from ._report_options import report_options
from ._terminal import json_option


@click.command()
@click.argument("file", metavar="REPORT.json", type=click.Path(path_type=Path))
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--mechanism", metavar="FILE.py:NAME", help="Replay on this function instead.")
@click.option("--extract", metavar="FILE.py:NAME", help="With --mechanism: its extractor.")
@budget_options
@json_option
@report_options
def command(
    file: Path,
    names: tuple[str, ...],
    mechanism: str | None,
    extract: str | None,
    as_json: bool,
    report_files: ReportFiles,
    **overrides: Any,
) -> int:
    """Test each witness in a saved report, or those named, on fresh draws.

    This runs the code that the report names. Exits 1 if a witness still refutes its claim, else 2
    if one could not be tested.
    """
    if extract and not mechanism:
        raise click.UsageError("--extract goes with --mechanism. Pass both, or neither.")
    other = Source(mechanism=mechanism, extract=extract).placed_in(Path()) if mechanism else None
    return run_all(read_replays(file, names, other), overrides, report_files, as_json=as_json)
