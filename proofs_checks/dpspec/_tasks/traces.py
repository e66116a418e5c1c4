"""The task that traces an audit file's entry. It stands apart so that audits load no tracer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import attrs

from dpspec._calling.job import members_of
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
class Trace(Task):
    """Of the `options`, only `max_seconds`, `seed` and `batched` apply to a trace."""

    kind: ClassVar[str] = "trace"
    report_type: ClassVar[type[Report]] = Report

    inputs: Inputs
    certified: bool
    public_size: bool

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
            certified=self.certified,
            public_size=self.public_size,
        )

    def untested_fields(self, progress: dict[str, Any]) -> dict[str, Any]:
        return {"verdict": "could-not-trace", "delta": self.claim.delta}


def read_traces(path: Path) -> list[Trace]:
    """Return a trace of each audit in the file."""
    return [
        Trace(**attrs.asdict(audit, recurse=False))
        for audit in read_audits(path, max_seconds=DEFAULT_SECONDS)
    ]


def _for_one_output(batched: Callable[[Any, int], Any]) -> Callable[[Any], Any]:
    return lambda data: members_of(batched(data, 1), 1)[0]
