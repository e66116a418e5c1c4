"""Options that `learn`, `predict` and `plan` share."""

from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

from dpspec.definitions import rational

FILE = click.Path(path_type=Path, readable=False)


def exact_option(name: str, words: str, *, default: str | None = None) -> Callable[[Any], Any]:
    """Return an option whose value is a Fraction, written as 0.1, 1e-6 or 1/4."""

    def read(_: click.Context, __: click.Parameter, text: str | None) -> Fraction | None:
        return None if text is None else rational(text, name)

    return click.option(
        name, metavar="NUMBER", default=default, show_default=True, callback=read, help=words
    )
