"""JUnit XML and HTML from the JSON documents that the commands print. Private."""

import contextlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs

from dpspec._files._documents import write_json
from dpspec._files._outputs import check_outputs
from dpspec._files._text import write_atomically

from ._case import OUTCOMES
from ._html import page
from ._junit import junit

__all__ = ["OUTCOMES", "ReportFiles"]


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

        If one cannot be written, the others still are.
        """
        with contextlib.ExitStack() as each:
            if self.html:
                each.callback(lambda path: write_atomically(path, page(document)), self.html)
            if self.junit:
                each.callback(lambda path: write_atomically(path, junit(document)), self.junit)
            if self.json:
                each.callback(write_json, self.json, document)
