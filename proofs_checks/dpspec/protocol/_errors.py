"""The two ways in which a request can go without a result."""

from typing import Literal, TypeAlias

Breakdown: TypeAlias = Literal["start", "timeout", "crash", "rubbish"]


class RefusalError(Exception):
    """The program kept to the protocol, and answered with an `error`."""


class ProtocolError(Exception):
    """The program could not start, hung, died or printed something that is no reply.

    `stderr` is the end of what it wrote there.
    """

    # The auditor counts any other exception as an output of the mechanism.
    ends_audit = True

    def __init__(self, kind: Breakdown, problem: str, stderr: str = "") -> None:
        super().__init__(kind, problem, stderr)
        self.kind, self.problem, self.stderr = kind, problem, stderr

    def __str__(self) -> str:
        return f"{self.problem}\nIts stderr ended:\n{self.stderr}" if self.stderr else self.problem
