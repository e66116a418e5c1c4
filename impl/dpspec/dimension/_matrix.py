"""A class as one array of exact numbers, which is how the solver takes it."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from dpspec.definitions import FiniteClass, InputError
from dpspec.definitions._classes import Function, as_function, check_rows
from dpspec.definitions._errors import brief
from dpspec.definitions._numbers import Exact, RationalLike, exact

Array: TypeAlias = NDArray[Any]

# Sums of a few numbers below this limit still fit in 64 bits.
MACHINE_LIMIT = 1 << 60
# Past this size a common denominator costs more than comparing fractions does.
_LONGEST_DENOMINATOR_BITS = 256


@attrs.frozen(eq=False)
class Matrix:
    """Rows of functions, possibly repeated: row i takes numerators[i, x] / denominator at x.

    The numerators are machine integers below MACHINE_LIMIT in size, or else Python's own integers
    and fractions.
    """

    numerators: Array
    denominator: int = 1

    @classmethod
    def of(cls, hypotheses: "ClassLike") -> "Matrix":
        """Return the matrix of a class or of rows, keeping their order."""
        if isinstance(hypotheses, Matrix):
            return hypotheses
        if isinstance(hypotheses, FiniteClass):
            return cls.of_values(_flat(hypotheses.members), hypotheses.points)
        if isinstance(hypotheses, np.ndarray) and _is_integer_table(hypotheses):
            return cls(hypotheses)
        rows = _rows(hypotheses)
        values = _flat(rows)
        if not set(map(type, values)) <= {int, Fraction}:
            read = cache(exact)
            values = [read(value) if type(value) is str else exact(value) for value in values]
        return cls.of_values(values, len(rows[0]) if rows else 1)

    @classmethod
    def of_values(cls, values: Sequence[Exact], points: int) -> "Matrix":
        """Return the matrix with these values, row after row."""
        denominator = 1
        if Fraction in set(map(type, values)):
            for other in {value.denominator for value in values}:
                denominator = math.lcm(denominator, other)
                if denominator.bit_length() > _LONGEST_DENOMINATOR_BITS:
                    return cls(np.array(values, dtype=object).reshape(-1, points))
            values = [value.numerator * (denominator // value.denominator) for value in values]
        try:
            numerators = np.fromiter(values, np.int64, len(values))
        except OverflowError:
            numerators = np.array(values, dtype=object)
        if not _is_small(numerators):
            numerators = numerators.astype(object, copy=False)
        return cls(numerators.reshape(-1, points), denominator)

    @classmethod
    def stack(cls, parts: Sequence["Matrix"]) -> "Matrix":
        """Return the matrix with the rows of all `parts`."""
        denominator = math.lcm(*(part.denominator for part in parts))
        if denominator.bit_length() > _LONGEST_DENOMINATOR_BITS:
            denominator = 1
        return cls(np.concatenate([part._over(denominator) for part in parts]), denominator)

    def _over(self, denominator: int) -> Array:
        factor = exact(Fraction(denominator, self.denominator))
        if factor == 1:
            return self.numerators
        fits = isinstance(factor, int) and _is_small(self.numerators, factor)
        return np.asarray(self.numerators.astype(np.int64 if fits else object) * factor)

    def __len__(self) -> int:
        return len(self.numerators)

    @property
    def points(self) -> int:
        """The size of the domain."""
        return int(self.numerators.shape[1])

    def functions(self) -> list[Function]:
        """Return the rows as tuples of exact values."""
        table = self.numerators.tolist()
        if self.denominator == 1:
            return list(map(tuple, table))
        value = {n: exact(Fraction(n, self.denominator)) for n in set(_flat(table))}
        return [tuple(map(value.__getitem__, row)) for row in table]


ClassLike: TypeAlias = FiniteClass | Matrix | Iterable[Iterable[RationalLike]]


def _flat(rows: Iterable[Iterable[Any]]) -> list[Any]:
    return list(itertools.chain.from_iterable(rows))


def _is_small(numerators: Array, factor: int = 1) -> bool:
    if numerators.dtype.kind not in "iu":
        return False
    largest = max(int(numerators.max(initial=1)), -int(numerators.min(initial=0)))
    return largest * factor < MACHINE_LIMIT


def _is_integer_table(table: Array) -> bool:
    return type(table) is np.ndarray and table.ndim == 2 and table.size > 0 and _is_small(table)


def _rows(hypotheses: object) -> list[Sequence[Any]]:
    if isinstance(hypotheses, str | Mapping) or not isinstance(hypotheses, Iterable):
        raise InputError(f"{brief(hypotheses)} is not a class. Pass rows such as [[1, 2], [2, 1]].")
    rows = [row if isinstance(row, list | tuple) else as_function(row) for row in hypotheses]
    if not all(rows):
        raise InputError("A row has no values. Give every row one value for each point.")
    check_rows(rows, len(rows[0]) if rows else 1)
    return list(rows)
