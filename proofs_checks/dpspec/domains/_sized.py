"""What datasets and tables share: a range of sizes, and one person added or replaced."""

import abc
import copy
import itertools
import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from random import Random
from typing import Any, Self

from dpspec._arguments import one_of, whole_number
from dpspec.definitions._errors import InputError, brief

from ._base import Domain, Pair, refuse_frame
from ._constants import Constant
from ._moves import Moves, shrinks
from ._sequences import first_difference
from ._space import Neighbours, Person, Sizes, Space

MAX_TRIED_SIZE = 200_000
MAX_INCLUDED = 10_000
_DEFAULT_MAX_SIZE = 20


def listed_records(include: Any) -> list[Any]:
    refuse_frame(include, "a list to include")
    if isinstance(include, str | bytes) or not isinstance(include, Iterable):
        raise InputError(f"include={brief(include)} is no list. Pass a list of records.")
    records = list(itertools.islice(include, MAX_INCLUDED + 1))
    if len(records) > MAX_INCLUDED:
        raise InputError(f"include has over {MAX_INCLUDED:,} records. Pass fewer.")
    return records


class SizedDomain(Domain):
    """Inputs of `least` to `most` persons. If the domain has no people, each record is one."""

    _max_records = 1
    _constants: Sequence[Constant] = ()
    _seconds_of_draws = 3.0

    def __init__(self, relation: str, least: int, most: int | None) -> None:
        self.relation = one_of(relation, "relation", ("replace", "add-remove"))
        self._adds = self.relation == "add-remove"
        self._least = whole_number(least, "min_size", 0)
        self._has_max_size = most is not None
        smallest = self._least + 1 if self._adds else max(self._least, 1)
        self._most = (
            max(_DEFAULT_MAX_SIZE, smallest) if most is None else whole_number(most, "max_size", 0)
        )
        if self._most < smallest:
            raise InputError(
                f"Sizes {least} to {most} hold no neighbours under '{relation}'. "
                f"Pass a max_size of {smallest} or more."
            )
        if self._least >= MAX_TRIED_SIZE:
            raise InputError(f"min_size={least} is too large. Keep it below {MAX_TRIED_SIZE:,}.")

    def allow_rows(self, count: int, name: str) -> None:
        self._max_records = whole_number(count, name, 1)
        self.has_people = self._max_records > 1
        if self._max_records * (self._least + 1) > MAX_TRIED_SIZE:
            raise InputError(
                f"{name}={count} makes datasets of over {MAX_TRIED_SIZE:,} rows. "
                "Lower it, or min_size."
            )

    @property
    def _sizes(self) -> Sizes:
        """The sizes that are tried, which may be fewer than the domain has."""
        most = min(self._most, MAX_TRIED_SIZE // self._max_records)
        return Sizes(self._least, most, self._max_records, self._adds)

    def _fits(self, size: int) -> bool:
        return self._least <= size and (size <= self._most or self.is_unbounded)

    @property
    def _size_words(self) -> str:
        return f"{self._least:,} " + ("or more" if self.is_unbounded else f"to {self._most:,}")

    def _uncached_copy(self) -> Self:
        copied = copy.copy(self)
        for name in list(vars(copied)):
            if isinstance(getattr(type(copied), name, None), cached_property):
                delattr(copied, name)
        return copied

    def of_one_size(self) -> Domain:
        replacing = self._uncached_copy()
        replacing.relation, replacing._adds = "replace", False
        return replacing

    def with_constants(self, constants: Sequence[Constant]) -> Domain:
        extended = self._uncached_copy()
        # Which records there are must not depend on the machine's speed.
        extended._constants, extended._seconds_of_draws = constants, math.inf
        extended.is_unbounded = not self._has_max_size
        return extended

    @property
    @abc.abstractmethod
    def _space(self) -> Space: ...

    def _split(self, key: str) -> Sequence[Any]:
        """Return the part of a key that stands for each person."""
        return key

    @abc.abstractmethod
    def _rows_of(self, part: Any) -> Person:
        """Return the rows of the person for whom a part of a key stands."""

    def _holds(self, parts: Sequence[Any]) -> bool:
        """Return whether these parts make an input of the domain."""
        return self._fits(len(parts))

    def _are_swappable(self, old: Any, new: Any) -> bool:
        """Return whether a neighbour may have one part in place of the other."""
        return True

    def are_neighbours(self, first: str, second: str) -> bool:
        short, long = sorted(map(self._split, (first, second)), key=len)
        if first == second or len(long) - len(short) != self._adds:
            return False
        place = first_difference(short, long)
        is_one_person = self._adds or self._are_swappable(short[place], long[place])
        rest_is_shared = short[place + (not self._adds) :] == long[place + 1 :]
        return is_one_person and rest_is_shared and self._holds(short) and self._holds(long)

    def _neighbours(self, pair: Pair) -> Neighbours:
        """Decode the keys of a pair."""
        short, long = sorted(map(self._split, pair), key=len)
        place = first_difference(short, long)
        shared = list(map(cache(self._rows_of), long))
        new, old = shared.pop(place), () if self._adds else self._rows_of(short[place])
        return Neighbours(tuple(shared), place, old, new)

    @abc.abstractmethod
    def _pair(self, pair: Neighbours) -> Pair:
        """Encode neighbours as keys."""

    @abc.abstractmethod
    def _persons_with_constants(self, template: Person, random: Random) -> Iterator[Person]:
        """Yield persons who hold the constants, and are otherwise like `template` if possible."""

    def _owner(self, record: Any) -> Hashable:
        """Return the person whose row this is, in a domain that has people."""
        return None

    def caveats(self) -> tuple[str, ...]:
        if self._most > self._sizes.most:
            return (f"No size above {self._sizes.most:,} was tried.",)
        return ()

    def moves(self, pair: Pair, random: Random) -> Iterator[Pair]:
        moved = Moves(self._space, self._sizes, random).around(self._neighbours(pair))
        return self._valid(map(self._pair, moved), apart_from=pair)

    def shrinks(self, pair: Pair) -> Iterator[Pair]:
        simpler = shrinks(self._neighbours(pair), self._space, self._sizes)
        return self._valid(map(self._pair, simpler), apart_from=pair)
