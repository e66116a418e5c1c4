"""Comparing a port with the reference on cases that Hypothesis makes and shrinks."""

import contextlib
import time

from hypothesis import strategies as st

from dpspec.claims._seeded import run_seeded

from ._operations import OPERATIONS, Args, Dice, Operation
from ._outcome import PortFailure
from ._port import Port
from ._shrinking import SHRINKING_SECONDS
from ._vectors import PortCase

_MOST_SHRINKS = 300


class _DisagreementError(Exception):
    pass


class _StopShrinking(BaseException):
    """Not an Exception, which Hypothesis would take for one more failure to shrink."""


@st.composite
def arguments(draw: st.DrawFn, op: str) -> Args:
    """Arguments for `op`."""
    return OPERATIONS[op].random_request(Dice(lambda low, high: draw(st.integers(low, high))))


def explore(
    port: Port, operation: Operation, count: int, seed: int
) -> tuple[int, PortFailure | None]:
    """Return how many of about `count` cases passed, and the smallest failure if there is one."""
    verdicts: dict[tuple[int, str], PortFailure | None] = {}
    failures: list[PortFailure] = []
    passed = shrinks = 0
    deadline = 0.0

    def compare(args: Args) -> None:
        nonlocal passed, shrinks, deadline
        shrinks += bool(failures)
        if failures and (shrinks > _MOST_SHRINKS or time.monotonic() > deadline):
            raise _StopShrinking
        # Each case is sent once, so a port whose answers vary cannot confuse the search.
        if (key := PortCase(args).size) not in verdicts:
            verdicts[key] = port.judge(operation, PortCase.from_reference(operation, args))
            passed += not (failures or verdicts[key])
        if failure := verdicts[key]:
            deadline = deadline or time.monotonic() + SHRINKING_SECONDS
            failures.append(failure)
            raise _StopShrinking if failure.kind == "timeout" else _DisagreementError

    with contextlib.suppress(_DisagreementError, _StopShrinking):
        run_seeded(compare, arguments(operation.name), count=count, seed=seed, name=operation.name)
    return passed, min(failures, key=lambda failure: failure.case.size, default=None)
