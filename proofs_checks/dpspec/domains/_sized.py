"""What datasets and tables share: a range of sizes, and one member added or replaced."""

import abc
import copy
import itertools
import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from random import Random
from typing import Any

from dpspec._arguments import one_of, whole_number
from dpspec.definitions import InputError
from dpspec.definitions._errors import brief

from ._base import Domain, Pair, refuse_frame
from ._constants import Constant
from ._space import Limits, Member, Neighbours, Space

MAX_TRIED_SIZE = 200_000
MAX_INCLUDED = 10_000
_DEFAULT_MAX_SIZE = 20
# After this many proposals in a row that are no neighbours, a source is taken to have run dry.
_MAX_REFUSALS = 500


def listed_records(include: Any) -> list[Any]:
    refuse_frame(include, "a list to include")
    if isinstance(include, str | bytes) or not isinstance(include, Iterable):
        raise InputError(f"include={brief(include)} is no list. Pass a list of records.")
    records = list(itertools.islice(include, MAX_INCLUDED + 1))
    if len(records) > MAX_INCLUDED:
        raise InputError(f"include has over {MAX_INCLUDED:,} records. Pass fewer.")
    return records


class Sized(Domain):
    """Inputs of `least` to `most` members. A member is a record, or a person who has several."""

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

    def _allow_rows(self, count: int, name: str) -> None:
        self._max_records = whole_number(count, name, 1)
        if self._max_records * (self._least + 1) > MAX_TRIED_SIZE:
            raise InputError(
                f"{name}={count} makes datasets of over {MAX_TRIED_SIZE:,} rows. "
                "Lower it, or min_size."
            )

    @property
    def _most_tried(self) -> int:
        return min(self._most, MAX_TRIED_SIZE // self._max_records)

    @property
    def _limits(self) -> Limits:
        least = self._least if self._adds else max(self._least - 1, 0)
        return Limits(least, self._most_tried - 1, self._max_records, self._adds)

    def _fits(self, size: int) -> bool:
        return self._least <= size and (size <= self._most or self.is_unbounded)

    @property
    def _size_words(self) -> str:
        return f"{self._least:,} " + ("or more" if self.is_unbounded else f"to {self._most:,}")

    def with_constants(self, constants: Sequence[Constant]) -> Domain:
        wide = copy.copy(self)
        for name in list(vars(wide)):
            if isinstance(getattr(type(wide), name, None), cached_property):
                delattr(wide, name)
        # Which records there are must not depend on the machine's speed.
        wide._constants, wide._seconds_of_draws = constants, math.inf
        wide.is_unbounded = not self._has_max_size
        return wide

    @property
    @abc.abstractmethod
    def _space(self) -> Space: ...

    @abc.abstractmethod
    def _neighbours(self, pair: Pair) -> Neighbours: ...

    @abc.abstractmethod
    def _pair(self, pair: Neighbours) -> Pair: ...

    @abc.abstractmethod
    def _aimed_members(self, model: Member, random: Random) -> Iterator[Member]:
        """Yield members that hold the constants, and are otherwise like `model` if they can be."""

    def _owner(self, record: Any) -> Hashable:
        """Return the person whose row this is, in a domain that has people."""
        return None

    def caveats(self) -> tuple[str, ...]:
        if self._most > self._most_tried:
            return (f"No size above {self._most_tried:,} was tried.",)
        return ()

    def _valid(self, proposals: Iterator[Pair], apart_from: Iterable[Any] = ()) -> Iterator[Pair]:
        refused, known = 0, set(apart_from)
        for pair in proposals:
            refused = 0 if set(pair) != known and self.are_neighbours(*pair) else refused + 1
            if refused == 0:
                yield pair
            elif refused > _MAX_REFUSALS:
                return
