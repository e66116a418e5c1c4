"""Options that several commands share."""

import functools
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeAlias

import click

from dpspec.definitions import rational
from dpspec.definitions._shattering import scale

from ._terminal import json_option

_Command: TypeAlias = Callable[..., Any]

FILE = click.Path(path_type=Path, readable=False)
_REPORT_HELP = {
    "report": "Also write the JSON document to this file.",
    "junit": "Also write JUnit XML to this file.",
    "html": "Also write one self-contained HTML page to this file.",
}


def together(*options: Callable[[_Command], _Command]) -> Callable[[_Command], _Command]:
    """Return one decorator that adds all these options, in this order."""

    def add(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def _read_scale(_: click.Context, __: click.Parameter, text: str | None) -> Fraction | None:
    return None if text is None else scale(text)


def alpha_option(*, required: bool) -> Callable[[_Command], _Command]:
    """Return the option --alpha, which gives the command an exact scale."""
    return click.option(
        "--alpha",
        metavar="A",
        required=required,
        callback=_read_scale,
        help="The scale, such as 0.25 or 1/4. A node's two sides are at least this far apart.",
    )


table_options = together(
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether the first full row names the points. By default the table shows it.",
    ),
    click.option(
        "--names/--no-names",
        default=None,
        help="Whether the first column names the hypotheses. By default the table shows it.",
    ),
)

budget_options = together(
    click.option(
        "--max-seconds",
        type=float,
        metavar="S",
        help="Stop after this long, with a lower and an upper bound. Ctrl-C does the same.",
    ),
    click.option(
        "--max-megabytes",
        type=float,
        metavar="M",
        help="Limit the working memory of the search, beyond the table itself.",
    ),
)

tree_options = together(
    click.option("--tree", is_flag=True, help="Print the shattered tree."),
    click.option("--svg", type=FILE, metavar="FILE", help="Draw the tree in this file."),
)

plot_option = click.option(
    "--plot", type=FILE, metavar="FILE", help="Draw it, as .svg, .png or .pdf."
)
certificate_option = click.option(
    "--certificate",
    type=FILE,
    metavar="FILE",
    help="Save the tree as JSON, for `dpspec certificate` to check.",
)


def exact_option(name: str, words: str, *, default: str | None = None) -> Callable[[Any], Any]:
    """Return an option whose value is a Fraction, written as 0.1, 1e-6 or 1/4."""

    def read(_: click.Context, __: click.Parameter, text: str | None) -> Fraction | None:
        return None if text is None else rational(text, name)

    return click.option(
        name, metavar="NUMBER", default=default, show_default=True, callback=read, help=words
    )


def report_options(command: Callable[..., int]) -> Callable[..., int]:
    """Add --json, and three files that the command gets as `report_files: ReportFiles`.

    A path that cannot be written is refused before the command starts, and so is one that names
    a file which the command reads.
    """

    @functools.wraps(command)
    def with_files(
        *, report: Path | None, junit: Path | None, html: Path | None, **others: Any
    ) -> int:
        from dpspec._pages import ReportFiles

        files = ReportFiles(json=report, junit=junit, html=html)
        files.check(inputs=[value for value in others.values() if isinstance(value, Path)])
        return command(report_files=files, **others)

    for name, text in reversed(_REPORT_HELP.items()):
        click.option(f"--{name}", type=FILE, metavar="FILE", help=text)(with_files)
    return json_option(with_files)
