"""Neighbours that the user names."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Set
from functools import cached_property
from random import Random
from typing import Any

from dpspec._values.frames import FrameType
from dpspec._values.identity import Index, identity
from dpspec.definitions import InputError
from dpspec.definitions._errors import brief

from ._base import Domain, Pair, refuse_frame
from ._dtypes import check_buildable, library_of
from ._given_frames import as_one_type


def pairs(neighbours: Iterable[tuple[Iterable[Any], Iterable[Any]]]) -> Domain:
    """Return the domain of exactly these neighbours. Each pair is tried in both orders.

    The sides are lists of records, or else all DataFrames, which the mechanism then gets.
    """
    listed = _listed(neighbours, "a list of pairs")
    sides = [_listed(pair, "a pair of datasets") for pair in listed]
    frames = [side for pair in sides for side in pair]
    if not any(map(library_of, frames)):
        return Named(sides)
    frame, rows, caveats = as_one_type(frames)
    in_order = iter(rows)
    return Named([[next(in_order) for _ in pair] for pair in sides], frame, caveats)


def _listed(value: Any, what: str) -> list[Any]:
    refuse_frame(value, what)
    if isinstance(value, str | bytes | Mapping | Set) or not isinstance(value, Iterable):
        raise InputError(
            f"{brief(value)} is not {what}. Pass pairs of lists, as in pairs([([0], [0, 1])])."
        )
    return list(value)


class Named(Domain):
    relation = "named pairs"
    is_listed = True

    def __init__(
        self, neighbours: Any, frame: FrameType | None = None, caveats: tuple[str, ...] = ()
    ) -> None:
        self._frame, self._caveats = frame, caveats
        self._inputs: list[list[Any]] = []
        self._keys: dict[Hashable, int] = {}
        self._pairs: dict[Pair, None] = {}
        for pair in neighbours:
            if len(pair) != 2:
                raise InputError(f"{brief(pair)} is not a pair. Pass exactly two datasets in each.")
            first, second = (self._add(_listed(side, "a dataset")) for side in pair)
            if first == second:
                raise InputError(f"Both sides of {brief(pair)} are the same. Change one record.")
            self._pairs[first, second] = None
        if not self._pairs:
            raise InputError("pairs() got no pair. Pass some, as in pairs([([0], [0, 1])]).")
        if frame is not None:
            check_buildable(frame, [row for rows in self._inputs for row in rows])

    @property
    def frame(self) -> FrameType | None:
        return self._frame

    def caveats(self) -> tuple[str, ...]:
        return self._caveats

    def _add(self, data: list[Any]) -> int:
        key = self._keys.setdefault(tuple(map(identity, data)), len(self._inputs))
        if key == len(self._inputs):
            self._inputs.append(data)
        return key

    @cached_property
    def _index(self) -> Index:
        return Index(self._inputs)

    def __str__(self) -> str:
        return "1 named pair" if len(self._pairs) == 1 else f"{len(self._pairs):,} named pairs"

    def data(self, key: int) -> list[Any]:
        return list(self._inputs[key])

    def key_of(self, data: list[Any]) -> int | None:
        return self._index.position(data)

    def are_neighbours(self, first: int, second: int) -> bool:
        return (first, second) in self._pairs or (second, first) in self._pairs

    def pairs(self, random: Random) -> Iterator[Pair]:
        return iter(self._pairs)
