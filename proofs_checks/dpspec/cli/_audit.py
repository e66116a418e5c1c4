"""`dpspec audit`."""

from pathlib import Path
from typing import Any

import click

from dpspec._reports import ReportFiles
from dpspec.audit._internal import chosen, read_audits

from ._audit_running import budget_options, run_all
from ._report_options import report_options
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
    tasks = read_audits(file)
    report_files.check(inputs=[path for task in tasks for path in task.source.files()])
    positions = chosen([task.name for task in tasks], names, file)
    return run_all([tasks[at] for at in positions], overrides, report_files, as_json=as_json)
