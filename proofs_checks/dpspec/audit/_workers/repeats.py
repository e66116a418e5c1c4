"""Telling from their outputs whether two workers draw from one random stream."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from dpspec.audit._core.columns import Floats
from dpspec.audit._sampling.executor import Drawn
from dpspec.audit._sampling.table import OutputTable

_SURPRISE = 60 * math.log(2)
_SHORTEST_RUN = 20
_LONGEST_RUN = 512
_FURTHEST_LAG = 4096
_MOST_COLUMNS = 64


def alike(first: Sequence[Drawn], second: Sequence[Drawn]) -> bool:
    """Whether two workers gave the very same answers to the same requests."""
    return all(_same(a.table, b.table) for a, b in zip(first, second, strict=True))


def _same(first: OutputTable | None, second: OutputTable | None) -> bool:
    if first is None or second is None:
        return first is second
    return set(first.names) == set(second.names) and np.array_equal(
        first.values, second.with_names(first.names).values, equal_nan=True
    )


def repeated_columns(first: OutputTable | None, second: OutputTable | None) -> Iterator[str]:
    """Yield the parts of the output in which one table repeats a run of the other's draws.

    Independent draws on one input are exchangeable. So a run whose values can be ordered in M
    ways recurs at a given place with probability at most 1/M, whatever their distribution. Only
    runs with M > 2^60 count. A constant run has M = 1, and one with few odd values a small M.
    """
    if first is None or second is None:
        return
    length = min(len(first), len(second), 2 * _LONGEST_RUN) // 2
    if length < _SHORTEST_RUN:
        return
    start = first.values[:, :length].view(np.int64)
    varying = np.flatnonzero((start != start[:, :1]).any(axis=1))
    for row in varying[:: 1 + len(varying) // _MOST_COLUMNS]:
        name = first.names[row]
        one, other = first.column(name), second.column(name)
        if _recurs(one[:length], other) or _recurs(other[:length], one):
            yield name


def _recurs(run: Floats, column: Floats) -> bool:
    if run.tobytes() not in column[: _FURTHEST_LAG + len(run)].tobytes():
        return False
    counts = np.unique(run.view(np.int64), return_counts=True)[1]
    orders = math.lgamma(len(run) + 1) - sum(math.lgamma(count + 1) for count in counts)
    return orders > _SURPRISE
