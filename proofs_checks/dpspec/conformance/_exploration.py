"""Comparing a port with the reference on cases that Hypothesis makes and shrinks."""

import contextlib
import time

from hypothesis import strategies as st

from dpspec.claims._seeded import run_seeded

from ._cases import Dice, case
from ._operations import Args, Operation
from ._outcome import Failure
from ._port import Port
from ._shrinking import SHRINKING_SECONDS
from ._vectors import Case

_MOST_SHRINKS = 300


class _DisagreementError(Exception):
    pass


class _Enough(BaseException):
    """Not an Exception, which Hypothesis would take for one more failure to shrink."""


@st.composite
def arguments(draw: st.DrawFn, op: str) -> Args:
    """Arguments for `op`."""
    return case(op, Dice(lambda low, high: draw(st.integers(low, high))))


def explore(port: Port, operation: Operation, count: int, seed: int) -> tuple[int, Failure | None]:
    """Return how many of about `count` cases passed, and the smallest failure if there is one."""
    verdicts: dict[tuple[int, str], Failure | None] = {}
    failures: list[Failure] = []
    passed = shrinks = 0
    deadline = 0.0

    def compare(args: Args) -> None:
        nonlocal passed, shrinks, deadline
        shrinks += bool(failures)
        if failures and (shrinks > _MOST_SHRINKS or time.monotonic() > deadline):
            raise _Enough
        # Each case is sent once, so a port whose answers vary cannot confuse the search.
        if (key := Case(args).size) not in verdicts:
            verdicts[key] = port.judge(operation, Case.from_reference(operation, args))
            passed += not (failures or verdicts[key])
        if failure := verdicts[key]:
            deadline = deadline or time.monotonic() + SHRINKING_SECONDS
            failures.append(failure)
            raise _Enough if failure.kind == "timeout" else _DisagreementError

    with contextlib.suppress(_DisagreementError, _Enough):
        run_seeded(compare, arguments(operation.name), count=count, seed=seed, name=operation.name)
    return passed, min(failures, key=lambda failure: failure.case.size, default=None)
