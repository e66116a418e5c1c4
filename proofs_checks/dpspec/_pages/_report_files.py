"""The files that a run was asked to leave behind."""

import contextlib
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
        check_outputs(attrs.astuple(self), inputs=inputs, runs_code=True)

    def write(self, document: Mapping[str, Any]) -> None:
        """Write the files from a document whose `kind` is "verify", "audit", "trace" or "conform".

        One that cannot be written does not cost the others.
        """
        with contextlib.ExitStack() as each:
            if self.html:
                from ._pages import page

                each.callback(lambda path: write_atomically(path, page(document)), self.html)
            if self.junit:
                from ._junit import junit

                each.callback(lambda path: write_atomically(path, junit(document)), self.junit)
            if self.json:
                each.callback(write_json, self.json, document)
