"""The files that a run was asked to leave behind."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs

from dpspec._files import check_outputs, write_atomically, write_json


@attrs.frozen(kw_only=True)
class ReportFiles:
    """Where to write a JSON document, its JUnit XML and its HTML page. Any may be left out."""

    json: Path | None = None
    junit: Path | None = None
    html: Path | None = None

    def check(self, *, inputs: Iterable[Path] = ()) -> None:
        """Refuse, before any long work, paths that cannot be written or would destroy an input."""
        check_outputs(attrs.astuple(self), inputs=inputs)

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
