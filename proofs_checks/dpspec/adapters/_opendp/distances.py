"""How far apart two inputs are in one of OpenDP's metrics. Every distance is rounded up."""

import difflib
import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from dpspec._errors import CouldNotTest
from dpspec.trace._core.following.noise import Array
from dpspec.trace._core.following.steps import Mismatch, gaps

OF_ROWS = ("SymmetricDistance", "InsertDeleteDistance", "ChangeOneDistance", "HammingDistance")
_ORDERS = {"AbsoluteDistance": 1, "L1Distance": 1, "L2Distance": 2}
_SPARSE_ORDERS = {"L01InfDistance": 1, "L02InfDistance": 2}


def name_of(metric_or_measure: Any) -> str:
    return str(metric_or_measure.type).partition("<")[0].rpartition("::")[2]


def between(metric: Any, first: Any, second: Any) -> Any:
    """Return the distance as the metric's maps take it, or None if the inputs are the same."""
    name = name_of(metric)
    if name in OF_ROWS:
        return between_rows(name, _rows(first), _rows(second)) or None
    if name == "DiscreteDistance":
        return 1 if repr(first) != repr(second) else None
    if name not in (*_ORDERS, *_SPARSE_ORDERS, "LInfDistance"):
        raise CouldNotTest(
            f"OpenDP's metric {metric} is not known here. Use a built-in metric, or use audit."
        )
    ones, others, is_unmatched = _aligned(first, second)
    _, shifts = gaps(ones, others, 1.0)
    if not shifts.any() and not is_unmatched.any():
        return None
    rounded = float if "f" in str(metric.distance_type) else math.ceil
    # A map takes a length of 0 to mean that nothing moved, but a new key shows even at 0.
    least = np.finfo(np.float32).tiny if rounded is float else 1
    if name in _ORDERS:
        return rounded(max(np.linalg.norm(shifts.ravel(), _ORDERS[name]), least))
    if name in _SPARSE_ORDERS:
        lengths = np.linalg.norm(shifts, _SPARSE_ORDERS[name]), shifts.max()
        moved = int(((shifts > 0) | is_unmatched).sum())
        return moved, *(rounded(max(length, least)) for length in lengths)
    if "monotonic" in str(metric):
        # Only the gaps between scores matter, and scores that move both ways add up.
        return rounded(sum(shifts[way].max(initial=0) for way in (ones < others, ones > others)))
    return rounded(shifts.max())


def between_rows(name: str, first: Sequence[Hashable], second: Sequence[Hashable]) -> int:
    if name in ("ChangeOneDistance", "HammingDistance") and len(first) != len(second):
        raise Mismatch(
            "assumption-broken",
            f"{name} takes the number of rows as public, but it is {len(first):,} against "
            f"{len(second):,}",
        )
    if name == "HammingDistance":
        return sum(one != other for one, other in zip(first, second, strict=True))
    if name == "InsertDeleteDistance":
        return len(first) + len(second) - 2 * _in_common_order(first, second)
    ones, others = Counter(first), Counter(second)
    removed, added = (ones - others).total(), (others - ones).total()
    return added if name == "ChangeOneDistance" else removed + added


def _in_common_order(first: Sequence[Hashable], second: Sequence[Hashable]) -> int:
    """Return the length of a common subsequence: the longest, if rows were only added."""
    shorter, longer = sorted((first, second), key=len)
    rest = iter(longer)
    if all(row in rest for row in shorter):
        return len(shorter)
    in_place = sum(one == other for one, other in zip(shorter, longer, strict=False))
    blocks = difflib.SequenceMatcher(None, shorter, longer).get_matching_blocks()
    return max(in_place, sum(block.size for block in blocks))


def _rows(value: Any) -> list[str]:
    if isinstance(value, str):  # A transformation splits it into lines.
        return value.removesuffix("\n").split("\n") if value else []
    if not isinstance(value, list):
        raise CouldNotTest(
            f"OpenDP was given a {type(value).__name__}, whose rows are not known. Pass a list, "
            "a text or a LazyFrame."
        )
    return list(map(repr, value))


def _aligned(first: Any, second: Any) -> tuple[Array, Array, Array]:
    """Return the numbers of both sides, and which of them only one side has a key for."""
    if not isinstance(first, Mapping):
        return np.asarray(first), np.asarray(second), np.zeros(0, bool)
    keys = list({**first, **second})
    ones, others = (np.array([side.get(key, 0) for key in keys]) for side in (first, second))
    return ones, others, np.array([(key in first) != (key in second) for key in keys], bool)
