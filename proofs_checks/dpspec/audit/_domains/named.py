"""Neighbours that the user names."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Set
from random import Random
from typing import Any

from dpspec.audit._report.records import identity
from dpspec.definitions import InputError
from dpspec.definitions._internal import brief

from .base import Domain, Pair


def pairs(neighbours: Iterable[tuple[Iterable[Any], Iterable[Any]]]) -> Domain:
    """Return the domain of exactly these neighbours. Each pair is tried in both orders."""
    return Named(neighbours)


def _listed(value: Any, what: str) -> list[Any]:
    if isinstance(value, str | bytes | Mapping | Set) or not isinstance(value, Iterable):
        raise InputError(
            f"{brief(value)} is not {what}. Pass pairs of lists, as in pairs([([0], [0, 1])])."
        )
    return list(value)


def _identity(data: list[Any]) -> str:
    # Two objects of a custom class may differ though their reprs agree.
    text = identity(data)
    return f"{text} {[id(record) for record in data]}" if "$repr" in text else text


class Named(Domain):
    relation = "named pairs"

    def __init__(self, neighbours: Any) -> None:
        self._inputs: list[list[Any]] = []
        self._keys: dict[str, int] = {}
        self._pairs: dict[Pair, None] = {}
        for pair in _listed(neighbours, "a list of pairs"):
            sides = _listed(pair, "a pair of datasets")
            if len(sides) != 2:
                raise InputError(f"{brief(pair)} is not a pair. Pass exactly two datasets in each.")
            first, second = (self._add(_listed(side, "a dataset")) for side in sides)
            if first == second:
                raise InputError(f"Both sides of {brief(pair)} are the same. Change one record.")
            self._pairs[first, second] = None
        if not self._pairs:
            raise InputError("pairs() got no pair. Pass some, as in pairs([([0], [0, 1])]).")

    def _add(self, data: list[Any]) -> int:
        text = _identity(data)
        if text not in self._keys:
            self._keys[text] = len(self._inputs)
            self._inputs.append(copy.copy(data))
        return self._keys[text]

    def __str__(self) -> str:
        return f"{len(self._pairs):,} named pair{'s' * (len(self._pairs) > 1)}"

    def data(self, key: int) -> list[Any]:
        return list(self._inputs[key])

    def key_of(self, data: list[Any]) -> int | None:
        return self._keys.get(_identity(data))

    def are_neighbours(self, first: int, second: int) -> bool:
        return (first, second) in self._pairs or (second, first) in self._pairs

    def pairs(self, random: Random) -> Iterator[Pair]:
        return iter(self._pairs)
