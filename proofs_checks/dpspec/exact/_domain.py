"""The finite set of datasets that a proof covers."""

import itertools
import math
from collections.abc import Collection, Hashable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

import attrs

from dpspec._calling.reach import ReachableObjects
from dpspec.definitions import InputError, Relation, rational
from dpspec.definitions._errors import brief
from dpspec.definitions._numbers import Exact, whole

from ._outputs import identity

Positions: TypeAlias = tuple[int, ...]
"""A dataset, written as the position of each of its records in the domain's list."""

MAX_SIZE = 500
MAX_RECORDS = 10_000
# A search this short is always allowed: it may find a violation in a domain that it cannot cover.
SHORT_SEARCH_RUNS = 100_000
# Faster than pairs are compared on any machine.
_PAIRS_PER_SECOND = 2_000_000


def short_list(values: Iterable[Any], name: str, most: int, remedy: str = "") -> tuple[Any, ...]:
    """Return the argument called `name`, which must have from 1 to `most` values."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{name}={brief(values)} is not a list. Pass one such as [0, 1].")
    listed = tuple(itertools.islice(values, most + 1))
    if not 1 <= len(listed) <= most:
        raise InputError(f"{name}={brief(values)} is empty or too long. List 1 to {most}{remedy}.")
    return listed


def _records(records: Iterable[Any]) -> tuple[Any, ...]:
    return short_list(records, "records", MAX_RECORDS)


def _record_key(record: Any, lasting: Collection[int]) -> Hashable:
    """Return a key that two records share only if they are sure to be the same."""
    try:
        return repr(record), identity(record, lasting)
    except InputError:
        return id(record)


@attrs.frozen(slots=False)
class FiniteDomain:
    """All lists of min_size to size of the records. If `symmetric`, one order stands for all."""

    records: tuple[Any, ...] = attrs.field(converter=_records)
    min_size: int
    size: int
    relation: Relation
    symmetric: bool
    _known_near: dict[int, list[tuple[int, Exact]]] = attrs.field(factory=dict, eq=False)

    def __attrs_post_init__(self) -> None:
        if whole(self.size, "size") > MAX_SIZE:
            raise InputError(
                f"size={brief(self.size)} is out of range. A proof runs every dataset, so start "
                f"with a size such as 3. The most is {MAX_SIZE}."
            )
        if whole(self.min_size, "min_size") > self.size:
            raise InputError(
                f"min_size={brief(self.min_size)} is out of range. Use 0..{self.size}."
            )
        lasting = ReachableObjects(self.records).objects
        if len({_record_key(record, lasting) for record in self.records}) < len(self.records):
            raise InputError(f"records={brief(self.records)} repeats a record. List each once.")
        if not self._has_neighbours():
            raise InputError(
                f"No two of {self} are neighbours, so any claim would hold trivially. "
                "Add a record or a size."
            )

    def __str__(self) -> str:
        sizes = self.size if self.min_size == self.size else f"{self.min_size} to {self.size}"
        declared = ", given that their order does not matter" if self.symmetric else ""
        return f"the lists of {sizes} of {list(self.records)} under {self.relation}{declared}"

    def check_within(self, max_runs: int, max_seconds: float) -> None:
        """Refuse a domain that the budget cannot cover, whatever the mechanism."""
        if max_runs <= SHORT_SEARCH_RUNS:
            return

        def excess(size: int) -> str | None:
            if self._count(size) > max_runs:
                return f"more datasets than max_runs={max_runs:,}, and a proof runs each"
            if self._fewest_pairs(size) > max_seconds * _PAIRS_PER_SECOND:
                return f"more neighbours than max_seconds={max_seconds:g} gives time to compare"
            return None

        if cause := excess(self.size):
            too_large = next(filter(excess, itertools.count(1)))
            unordered = "" if self.symmetric else ", symmetric=True if their order does not matter"
            raise InputError(
                f"size={self.size} gives {cause}. Use fewer records{unordered}, or a small size: "
                f"none above {too_large - 1} can fit. To look only for a violation, audit the "
                f"mechanism, or pass max_runs={SHORT_SEARCH_RUNS}."
            )

    def _count(self, size: int) -> int:
        """Return how many datasets would be run, were this the size."""
        kinds, sizes = len(self.records), range(min(self.min_size, size), size + 1)
        return sum(math.comb(kinds + n - 1, n) if self.symmetric else kinds**n for n in sizes)

    def _fewest_pairs(self, size: int) -> int:
        """Bound from below how many pairs would be compared, were this the size."""
        if self.relation is Relation.REPLACE:
            return self._count(size) * min(self.min_size, size) * (len(self.records) - 1) // 2
        # A list of one record repeated has every mix of it and a near record for a neighbour.
        return (1 << size) - 1 if self.relation is Relation.LINF else 0

    def _has_neighbours(self) -> bool:
        if self.relation is Relation.ADD_REMOVE:
            return self.min_size < self.size
        if self.relation is Relation.REPLACE:
            return self.size > 0 and len(self.records) > 1
        return self.size > 0 and any(
            b - a <= 1 for a, b in itertools.pairwise(sorted(self._values))
        )

    @cached_property
    def _values(self) -> list[Fraction]:
        return [rational(record, "record") for record in self.records]

    def data(self, dataset: Positions) -> list[Any]:
        """Return a list of the user's own records."""
        return [self.records[position] for position in dataset]

    def datasets(self) -> Iterator[Positions]:
        """Yield one dataset for each that must be run."""
        positions = range(len(self.records))
        for size in range(self.min_size, self.size + 1):
            if self.symmetric:
                yield from itertools.combinations_with_replacement(positions, size)
            else:
                yield from itertools.product(positions, repeat=size)

    def representative(self, dataset: Positions) -> Positions:
        """Return the one of `datasets()` that has the same distribution."""
        return tuple(sorted(dataset)) if self.symmetric else dataset

    def neighbours(self, dataset: Positions) -> Iterator[Positions]:
        """Yield neighbours of `dataset`, so that each pair comes up from at least one side."""
        around = [(dataset[:i], dataset[i + 1 :]) for i in range(len(dataset))]
        if self.relation is Relation.ADD_REMOVE:
            if len(dataset) > self.min_size:
                yield from dict.fromkeys(before + after for before, after in around)
        elif self.relation is Relation.REPLACE:
            for own, (before, after) in zip(dataset, around, strict=True):
                yield from ((*before, new, *after) for new in range(own + 1, len(self.records)))
        else:
            yield from self._moves(dataset)

    def _moves(self, dataset: Positions) -> Iterator[Positions]:
        """Yield the datasets within a distance of 1 that come later in order."""
        waiting: list[tuple[Positions, Exact]] = [((), 1)]
        while waiting:
            start, allowance = waiting.pop()
            if len(start) == len(dataset) or not allowance:
                if (moved := start + dataset[len(start) :]) > dataset:
                    yield moved
            elif start >= dataset[: len(start)]:
                for position, distance in reversed(self._near(dataset[len(start)])):
                    if distance <= allowance:
                        left = allowance - distance if self.relation is Relation.L1 else allowance
                        waiting.append(((*start, position), left))

    def _near(self, own: int) -> list[tuple[int, Exact]]:
        """Return the records within 1 of this one, and their distances."""
        if own not in self._known_near:
            distances = (abs(value - self._values[own]) for value in self._values)
            self._known_near[own] = [(at, d) for at, d in enumerate(distances) if d <= 1]
        return self._known_near[own]
