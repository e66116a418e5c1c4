"""Features: fixed functions from one output to one number, kept as data so that they replay."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import iadd
from typing import Protocol

import attrs
import numpy as np
from numpy.typing import NDArray

from dpspec.definitions import InputError

_MANTISSA = np.uint64(2**52 - 1)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
MAX_TRAILING_ZEROS = 3
# A step function's cells are numbered in one byte.
_MAX_LOOKUP_NUMBERS = 500
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


class Columns(Protocol):
    """All that the core knows of outputs: a number for each named part of each."""

    @property
    def names(self) -> Sequence[str]:
        """The parts that were read from every output."""

    def column(self, name: str) -> Floats:
        """Return one part of each output, or NaN where the output has none."""


@attrs.frozen(cache_hash=True)
class Feature:
    """The operation `op`, with parameters `numbers`, on the `column` or on other features.

    Its value is NaN where it is undefined. Every operation works on each output by itself.
    """

    op: str
    of: "tuple[Feature, ...]" = ()
    numbers: tuple[float, ...] = ()
    column: str = ""

    def __attrs_post_init__(self) -> None:
        if self.op != "column" and self.op not in _OPERATIONS:
            raise InputError(f"{self.op!r} is no operation on outputs. Use an unedited report.")
        count = len(self.numbers)
        fits = {
            "column": not self.of,
            "weighted": count == len(self.of) > 0,
            "lookup": len(self.of) == 1 and count % 2 == 0 and 0 < count < _MAX_LOOKUP_NUMBERS,
            "round": len(self.of) == count == 1,
            "remainder": len(self.of) == count == 1,
            "count": bool(self.of) and count == 1,
        }.get(self.op, bool(self.of))
        if not fits:
            raise InputError(f"{self.op!r} has the wrong arguments. Use an unedited report.")

    def values(self, table: Columns, known: "dict[Feature, Floats] | None" = None) -> Floats:
        """Return the feature of each output. `known` remembers results for this table."""
        if self.op == "column":
            return table.column(self.column)
        if known is not None and self in known:
            return known[self]
        with np.errstate(all="ignore"):
            return _OPERATIONS[self.op]((f.values(table, known) for f in self.of), self.numbers)

    def columns(self) -> tuple[str, ...]:
        if self.op == "column":
            return (self.column,)
        return tuple(dict.fromkeys(name for part in self.of for name in part.columns()))


def column(name: str) -> Feature:
    return Feature("column", column=name)


def weighted(parts: Sequence[Feature], weights: Sequence[float]) -> Feature:
    return Feature("weighted", tuple(parts), tuple(map(float, weights)))


def _zero_if_absent(values: Floats) -> Floats:
    if len(values) and np.isnan(values.min()):
        return np.where(np.isnan(values), 0.0, values)
    return values


def _weighted(parts: Iterator[Floats], weights: tuple[float, ...]) -> Floats:
    """Σ w_j x_j over the parts that are present."""
    total = _zero_if_absent(next(parts)) * weights[0]
    for part, weight in zip(parts, weights[1:], strict=True):
        total += _zero_if_absent(part) if weight == 1 else _zero_if_absent(part) * weight
    return total


def _squares(parts: Iterator[Floats], _: tuple[float, ...]) -> Floats:
    return reduce(iadd, (np.square(_zero_if_absent(part)) for part in parts))


def _count(parts: Iterator[Floats], numbers: tuple[float, ...]) -> Floats:
    total: Floats = (next(parts) == numbers[0]).astype(np.float64)
    for part in parts:
        total += part == numbers[0]
    return total


def _pattern(parts: Iterator[Floats], _: tuple[float, ...]) -> Floats:
    """A 48-bit hash of all the parts together."""
    state: NDArray[np.uint64] | None = None
    for part in parts:
        # Adding 0.0 turns -0.0 into 0.0, and fmin gives every NaN the same bits.
        word = (np.fmin(part, np.inf) + 0.0).view(np.uint64)
        word ^= word >> np.uint64(32)
        if state is not None:
            word += state
        word *= _MIXER
        word ^= word >> np.uint64(29)
        state = word
    return np.asarray(np.asarray(state) >> np.uint64(16), dtype=np.float64)


def cell_numbers(values: Floats, cuts: Sequence[float]) -> NDArray[np.uint8]:
    """Return how many of the cuts lie below each value, or one more than all for NaN."""
    cells = np.isnan(values).view(np.uint8) * np.uint8(len(cuts) + 1)
    for cut in cuts:
        cells += (values > cut).view(np.uint8)
    return cells


def _lookup(parts: Iterator[Floats], numbers: tuple[float, ...]) -> Floats:
    """A step function: k cuts, then the values of the k + 1 cells and the value for NaN."""
    count = len(numbers) // 2 - 1
    return np.array(numbers[count:]).take(cell_numbers(next(parts), numbers[:count]))


def _round(parts: Iterator[Floats], numbers: tuple[float, ...]) -> Floats:
    return np.rint(next(parts) / numbers[0]) * numbers[0] + 0.0


def _remainder(parts: Iterator[Floats], numbers: tuple[float, ...]) -> Floats:
    values = next(parts)
    return values - np.floor(values / numbers[0]) * numbers[0]


def _binary(values: Floats) -> tuple[Floats, Floats]:
    """Return the sign and exponent fields together, and the number of trailing zero bits."""
    words = np.ascontiguousarray(values).view(np.uint64)
    mantissa = (words & _MANTISSA) | np.uint64(2**52)
    lowest = (mantissa & (~mantissa + np.uint64(1))).astype(np.float64)
    zeros = (lowest.view(np.uint64) >> np.uint64(52)).astype(np.float64) - 1023
    return (words >> np.uint64(52)).astype(np.float64), zeros


def _grid(parts: Iterator[Floats], _: tuple[float, ...]) -> Floats:
    """The greatest g such that the value is a multiple of 2^g; undefined for 0 and infinity."""
    values = next(parts)
    fields, zeros = _binary(values)
    exponents = np.maximum(fields - 2048 * (fields >= 2048), 1)
    return np.where(np.isfinite(values) & (values != 0), exponents + zeros - 1075, np.nan)


def _bits(parts: Iterator[Floats], _: tuple[float, ...]) -> Floats:
    """4 (sign and exponent fields) + min(trailing zero bits, 3)."""
    values = next(parts)
    fields, zeros = _binary(values)
    codes = fields * (MAX_TRAILING_ZEROS + 1) + np.minimum(zeros, MAX_TRAILING_ZEROS)
    return np.where(np.isnan(values), np.nan, codes)


_OPERATIONS: dict[str, Callable[[Iterator[Floats], tuple[float, ...]], Floats]] = {
    "weighted": _weighted,
    "squares": _squares,
    "count": _count,
    "max": lambda parts, _: reduce(np.fmax, parts),
    "min": lambda parts, _: reduce(np.fmin, parts),
    "pattern": _pattern,
    "lookup": _lookup,
    "round": _round,
    "remainder": _remainder,
    "grid": _grid,
    "bits": _bits,
}
