"""One trace of an audit file, as plain values that can be sent to a child process."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import attrs

from dpspec._calling.job import members_of
from dpspec._provenance import without_folders
from dpspec.trace._api import DEFAULT_SECONDS, trace
from dpspec.trace._report.report import Report

from .inputs import Inputs
from .reader import read_audits
from .tasks import Task

_ANOTHER_PROGRAM = (
    "The mechanism is another program, and a trace follows noise only in Python. "
    "Test it with `dpspec audit`."
)


@attrs.frozen(kw_only=True)
class Trace(Task[Report]):
    """Of the `options`, only `max_seconds`, `seed` and `batched` bear on a trace."""

    kind: ClassVar[str] = "trace"

    inputs: Inputs

    def obstacle(self) -> str | None:
        return _ANOTHER_PROGRAM if self.source.command else None

    def run(self, loaded: dict[str, Any], progress: object) -> Report:
        mechanism = loaded["mechanism"]
        return trace(
            _for_one_output(mechanism) if self.options.batched else mechanism,
            self.inputs.domain(),
            **self.claim.stated(),
            max_seconds=self.options.max_seconds,
            extract=loaded["extract"],
            seed=self.options.seed,
            name=self.name,
        )

    def report(self, document: object) -> Report:
        return attrs.evolve(Report.from_json(document), **self.stamp())

    def untested(self, cause: str, progress: dict[str, Any], *, interrupted: bool) -> Report:
        domain = self.inputs.domain()
        return Report(
            name=self.name,
            verdict="could-not-trace",
            claim=self.claim,
            relation=domain.relation,
            domain=str(domain),
            delta=self.claim.delta,
            cause=without_folders(cause),
            interrupted=interrupted,
            seed=self.options.seed,
            **self.stamp(),
        )


def read_traces(path: Path) -> list[Trace]:
    """Return a trace of each audit in the file."""
    return [
        Trace(**attrs.asdict(audit, recurse=False))
        for audit in read_audits(path, max_seconds=DEFAULT_SECONDS)
    ]


def _for_one_output(batched: Callable[[Any, int], Any]) -> Callable[[Any], Any]:
    return lambda data: members_of(batched(data, 1), 1)[0]
