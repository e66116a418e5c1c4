"""The finite set of datasets that a proof covers."""

import itertools
from collections.abc import Collection, Hashable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

import attrs

from dpspec._calling import Reach
from dpspec.definitions import InputError, Relation, rational
from dpspec.definitions._internal import Exact, brief, whole

from ._outputs import identity

Positions: TypeAlias = tuple[int, ...]
"""A dataset, written as the position of each of its records in the domain's list."""

MAX_SIZE = 500
MAX_RECORDS = 10_000


def _records(records: Iterable[Any]) -> tuple[Any, ...]:
    if isinstance(records, str) or not isinstance(records, Iterable):
        raise InputError(f"records={brief(records)} is not a list. Pass one such as [0, 1].")
    listed = tuple(itertools.islice(records, MAX_RECORDS + 1))
    if not 1 <= len(listed) <= MAX_RECORDS:
        raise InputError(f"records={brief(records)} is empty or too long. List 1 to {MAX_RECORDS}.")
    return listed


def _likeness(record: Any, lasting: Collection[int]) -> Hashable:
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

    def __attrs_post_init__(self) -> None:
        if not whole(self.min_size, "min_size") <= whole(self.size, "size") <= MAX_SIZE:
            raise InputError(f"size={self.size} is out of range. Use {self.min_size}..{MAX_SIZE}.")
        lasting = Reach(self.records).objects
        if len({_likeness(record, lasting) for record in self.records}) < len(self.records):
            raise InputError(f"records={brief(self.records)} repeats a record. List each once.")
        if not self._has_neighbours():
            raise InputError(
                f"No two of {self} are neighbours, so any claim would hold for free. "
                "Add a record or a size."
            )

    def __str__(self) -> str:
        sizes = self.size if self.min_size == self.size else f"{self.min_size} to {self.size}"
        declared = ", given that their order does not matter" if self.symmetric else ""
        return f"the lists of {sizes} of {list(self.records)} under {self.relation}{declared}"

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

    def stand_in(self, dataset: Positions) -> Positions:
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
            yield from (moved for moved in self._moves(dataset, 1) if moved > dataset)

    def _moves(self, dataset: Positions, allowance: Exact) -> Iterator[Positions]:
        if not dataset or not allowance:
            yield dataset
            return
        for position, distance in self._near[dataset[0]]:
            if distance <= allowance:
                left = allowance - distance if self.relation is Relation.L1 else allowance
                yield from ((position, *rest) for rest in self._moves(dataset[1:], left))

    @cached_property
    def _near(self) -> "_Near":
        return _Near(self._values)


class _Near(dict[int, list[tuple[int, Exact]]]):
    """For a record, the records within 1 of it and their distances; filled in as asked."""

    def __init__(self, values: list[Fraction]) -> None:
        self._values = values

    def __missing__(self, own: int) -> list[tuple[int, Exact]]:
        distances = (abs(value - self._values[own]) for value in self._values)
        self[own] = [(position, d) for position, d in enumerate(distances) if d <= 1]
        return self[own]
