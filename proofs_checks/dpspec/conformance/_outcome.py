"""What a run of `conform` found, and its JSON document."""

from collections.abc import Sequence
from typing import Any, Literal

import attrs

from dpspec.protocol._client import Breakdown
from dpspec.protocol._lines import compact

from ._vectors import PortCase

Kind = Literal["wrong-answer", "wrong-law", "refused", "accepted"] | Breakdown


@attrs.frozen
class PortFailure:
    """A case that the port got wrong. `got` is its result in JSON, or its error.

    Where no one result is right, `expected` says in words what is.
    """

    op: str
    case: PortCase
    kind: Kind
    message: str
    got: str = ""
    stderr: str = ""
    expected: str = ""

    @property
    def is_breakdown(self) -> bool:
        """Whether the port broke the protocol, and had to be ended."""
        return self.kind not in ("wrong-answer", "wrong-law", "refused", "accepted")

    def to_json(self) -> dict[str, Any]:
        """Return the failure, with the request as a line to paste into the port."""
        right = "an error" if self.case.reject else compact(self.case.result)
        return {
            "kind": self.kind,
            "message": self.message,
            "request": compact({"id": 1, "op": self.op, "args": self.case.args}),
            "expected": self.expected or right,
            "got": self.got,
            "vector": self.case.id,
            "stderr": self.stderr,
        }


@attrs.frozen(kw_only=True)
class LawTest:
    """How a sampler's law was tested: `draws` outputs at each of `settings`, on `events` in all.

    A right sampler fails with a chance of at most `false_alarm`. One that has the probability of
    one of those events wrong by `reach` fails with a chance of at least `power`.
    """

    settings: int
    draws: int
    events: int
    false_alarm: float
    reach: float
    power: float

    def __str__(self) -> str:
        return (
            f"{self.draws:,} draws at each of {self.settings} settings, on {self.events:,} events. "
            f"A right sampler fails with a chance of at most {self.false_alarm:g}. One that is off "
            f"by {self.reach:g} in the probability of one of those events fails at least "
            f"{self.power:.1%} of the time."
        )


@attrs.define
class OperationOutcome:
    """The counts of cases for one operation. `reason` says why any were skipped."""

    name: str
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    seconds: float = 0.0
    reason: str | None = None
    mistakes: list[str] = attrs.field(factory=list)
    failure: PortFailure | None = None
    law: LawTest | None = None

    @property
    def status(self) -> Literal["passed", "failed", "skipped"]:
        """An operation has passed only if every case was tried."""
        return "failed" if self.failed else "skipped" if self.reason else "passed"

    def to_json(self) -> dict[str, Any]:
        """Return the counts, and the smallest failure."""
        return attrs.asdict(self, recurse=False) | {
            "status": self.status,
            "seconds": round(self.seconds, 3),
            "failure": self.failure and self.failure.to_json(),
            "law": self.law and attrs.asdict(self.law) | {"summary": str(self.law)},
        }


@attrs.frozen(kw_only=True)
class ConformReport:
    """A whole run. `cause` says why the port could not be tested, if it could not."""

    command: Sequence[str]
    version: int
    seed: int
    declared: bool
    operations: Sequence[OperationOutcome]
    cause: str | None
    seconds: float

    @property
    def verdict(self) -> Literal["passed", "failed", "could-not-test"]:
        """The verdict is "passed" only if something was tested, and nothing failed."""
        if self.cause:
            return "could-not-test"
        return "failed" if any(op.failed for op in self.operations) else "passed"

    def to_json(self) -> dict[str, Any]:
        """Return the document that `--json` prints."""
        counts = ("passed", "failed", "skipped")
        return {
            "format": 1,
            "kind": "conform",
            "command": list(self.command),
            "verdict": self.verdict,
            "cause": self.cause,
            **{count: sum(getattr(op, count) for op in self.operations) for count in counts},
            "declared": self.declared,
            "seed": self.seed,
            "vectors_version": self.version,
            "seconds": round(self.seconds, 3),
            "operations": [op.to_json() for op in self.operations],
        }
