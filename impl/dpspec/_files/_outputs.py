"""Refusing a bad output path before the long work whose result it is to hold."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from dpspec.definitions import InputError

from ._text import is_stream, unwritable


def check_outputs(outputs: Iterable[Path | None], *, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse outputs that cannot be written, or that would destroy an input or each other."""
    taken = {os.path.realpath(path): "is also an input" for path in filter(None, inputs)}
    for path in filter(None, outputs):
        try:
            if is_stream(path):
                continue
            _try_writing(Path(real := os.path.realpath(path)))
        except OSError as error:
            raise unwritable(path, error) from None
        if real in taken:
            raise InputError(f"{path} {taken[real]}. Choose another path.")
        taken[real] = "is named for two outputs"


def _try_writing(path: Path) -> None:
    """Raise what an atomic write would raise, and leave nothing behind."""
    if path.exists():
        path.open("ab").close()
    folder = next(parent for parent in path.parents if parent.exists())
    tempfile.TemporaryFile(dir=folder).close()
