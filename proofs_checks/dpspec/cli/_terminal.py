"""Everything that a command prints: results on stdout, progress and warnings on stderr."""

import contextlib
import json
import os
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Protocol

import click

from dpspec._files._text import printable

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document, and nothing else, on stdout."
)

_SECONDS_BETWEEN_PLAIN_LINES = 10


class ShowProgress(Protocol):
    """Says what is being done, and what share of the work is over if that is known."""

    def __call__(self, message: str, share: float | None = None, /) -> None: ...


def say(text: str = "", *, colour: str | None = None, end: str = "\n") -> None:
    """Print `text` on stdout, in `colour` only on a terminal. Control characters are spelt out."""
    _echo(text, colour, end, err=False)


def say_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print the rows in aligned columns."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, *rows):
        say("   ".join(map(str.ljust, row, widths)).rstrip())


def warn(text: str) -> None:
    """Print `text` on stderr."""
    _echo(text, None, "\n", err=True)


def _echo(text: str, colour: str | None, end: str, *, err: bool) -> None:
    stream = sys.stderr if err else sys.stdout
    encoding = stream.encoding or "utf-8"
    safe = printable(text).encode(encoding, "backslashreplace").decode(encoding)
    if colour and not os.environ.get("NO_COLOR"):
        safe = click.style(safe, fg=colour)
    click.echo(safe + end, stream, nl=False)


def print_json(document: object) -> None:
    """Print one strict JSON document on stdout."""
    click.echo(json.dumps(document, indent=2, allow_nan=False), sys.stdout)


@contextlib.contextmanager
def progress() -> Iterator[ShowProgress]:
    """Show progress on stderr: a live bar on a terminal, and now and then a plain line if piped."""
    if not sys.stderr.isatty():
        yield _PlainProgress()
        return
    import rich.console
    import rich.progress

    with rich.progress.Progress(
        rich.progress.BarColumn(bar_width=20),
        rich.progress.TimeElapsedColumn(),
        rich.progress.TextColumn("{task.description}", markup=False),
        console=rich.console.Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task("", total=None)

        def show(message: str, share: float | None = None, /) -> None:
            total = None if share is None else 1
            bar.update(task, description=printable(message), completed=share, total=total)

        yield show


class _PlainProgress:
    def __init__(self) -> None:
        self._last_line = time.monotonic()

    def __call__(self, message: str, share: float | None = None, /) -> None:
        if time.monotonic() - self._last_line >= _SECONDS_BETWEEN_PLAIN_LINES:
            self._last_line = time.monotonic()
            warn(message if share is None else f"[{share:.0%}] {message}")
