"""The files that a run was asked to leave behind."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs

from dpspec._files import write_atomically, write_json
from dpspec.definitions import InputError


@attrs.frozen(kw_only=True)
class ReportFiles:
    """Where to write a JSON document, its JUnit XML and its HTML page. Any may be left out."""

    json: Path | None = None
    junit: Path | None = None
    html: Path | None = None

    def check(self, *, inputs: Iterable[Path] = ()) -> None:
        """Refuse, before any long work, paths that cannot be written or would destroy an input."""
        taken = {os.path.realpath(path): "is also an input" for path in inputs}
        for path in filter(None, attrs.astuple(self)):
            try:
                if path.is_char_device() or path.is_fifo():
                    continue
                _try_writing(Path(real := os.path.realpath(path)))
            except OSError as error:
                cause = f"cannot be written: {error.strerror}"
                raise InputError(f"{path} {cause}. Choose another path.") from None
            if real in taken:
                raise InputError(f"{path} {taken[real]}. Choose another path.")
            taken[real] = "is named for two reports"

    def write(self, document: Mapping[str, Any]) -> None:
        """Write the files from a document whose `kind` is "verify", "audit" or "conform"."""
        if self.json:
            write_json(self.json, document)
        if self.junit:
            from ._junit import junit

            write_atomically(self.junit, junit(document))
        if self.html:
            from ._pages import page

            write_atomically(self.html, page(document))


def _try_writing(path: Path) -> None:
    """Raise what an atomic write would raise, and leave nothing behind."""
    if path.exists():
        path.open("ab").close()
    folder = next(parent for parent in path.parents if parent.exists())
    tempfile.TemporaryFile(dir=folder).close()
