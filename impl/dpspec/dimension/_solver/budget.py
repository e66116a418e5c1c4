"""Limits on time and memory, and the count of work that paces the search."""

import math
import numbers
import time

from dpspec.definitions._errors import InputError, brief

_MEMO_BYTES_WITHOUT_A_LIMIT = 512 << 20
# The rest of the time is for the step under way, and for turning the tree into an answer.
_SHARE_FOR_SEARCH = 0.9


class BudgetSpent(Exception):
    """The deadline has passed."""


class TurnOver(Exception):
    """One attempt has used its share of work, and another should have a turn."""


class Budget:
    """What a search may spend.

    Work is an estimate in microseconds, made from the sizes of arrays. The search decides by work
    and only stops by the clock, so a search that ends gives the same tree on every machine.
    """

    def __init__(
        self, max_seconds: float | None = None, max_megabytes: float | None = None
    ) -> None:
        self.deadline = time.monotonic() + _limit(max_seconds, "max_seconds") * _SHARE_FOR_SEARCH
        self.bytes = _limit(max_megabytes, "max_megabytes") * 2**20
        self.memo_bytes = _MEMO_BYTES_WITHOUT_A_LIMIT if self.bytes == math.inf else self.bytes / 2
        self.work = 0.0
        self.turn_ends = math.inf

    def spend(self, work: float) -> None:
        """Count work that is about to be done, or raise if it should not be."""
        if time.monotonic() > self.deadline:
            raise BudgetSpent
        if self.work > self.turn_ends:
            raise TurnOver
        self.work += work

    @property
    def seconds_left(self) -> float:
        """The time until the deadline."""
        return self.deadline - time.monotonic()


def _limit(value: object, name: str) -> float:
    if value is None:
        return math.inf
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not float(value) >= 0:
        raise InputError(f"{name}={brief(value)} is not a limit. Pass a number that is 0 or more.")
    return float(value)
