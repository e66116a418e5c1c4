"""The options `--report`, `--junit` and `--html`, which the commands that check share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from dpspec._pages import ReportFiles

_HELP = {
    "report": "Also write the JSON document to this file.",
    "junit": "Also write JUnit XML to this file.",
    "html": "Also write one self-contained HTML page to this file.",
}


def report_options(command: Callable[..., int]) -> Callable[..., int]:
    """Add the three options to a command, which gets them as `report_files: ReportFiles`.

    A path that cannot be written is refused before the command starts, and so is one that names
    a file which the command reads.
    """

    @functools.wraps(command)
    def with_files(
        *, report: Path | None, junit: Path | None, html: Path | None, **others: Any
    ) -> int:
        files = ReportFiles(json=report, junit=junit, html=html)
        files.check(inputs=[value for value in others.values() if isinstance(value, Path)])
        return command(report_files=files, **others)

    for name, text in reversed(_HELP.items()):
        path = click.Path(path_type=Path, readable=False)
        click.option(f"--{name}", type=path, metavar="FILE", help=text)(with_files)
    return with_files
