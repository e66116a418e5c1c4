"""The neighbour relations."""

import enum
from collections.abc import Iterable, Sequence
from typing import NoReturn

import attrs

from ._errors import InputError, brief
from ._numbers import rational


class Relation(enum.StrEnum):
    """Which ordered lists S, S' a privacy claim must make hard to tell apart.

    - replace: |S| = |S'|, and they differ at exactly one position (Golowich 2021, Definition 3).
    - add-remove: one of them is the other with one record inserted, anywhere.
    - l1: vectors of one length with sum_i |S_i - S'_i| <= 1.
    - linf: vectors of one length with max_i |S_i - S'_i| <= 1.
    """

    REPLACE = "replace"
    ADD_REMOVE = "add-remove"
    L1 = "l1"
    LINF = "linf"

    @classmethod
    def _missing_(cls, value: object) -> NoReturn:
        raise InputError(f"relation={brief(value)} is unknown. Use one of {', '.join(cls)}.")

    def holds(self, left: Sequence[object], right: Sequence[object]) -> bool:
        """Return whether `left` and `right` are neighbours."""
        if self is Relation.ADD_REMOVE:
            short, long = sorted((list(left), list(right)), key=len)
            return any(long[:i] + long[i + 1 :] == short for i in range(len(long)))
        if len(left) != len(right):
            return False
        entries = list(zip(left, right, strict=True))
        if self is Relation.REPLACE:
            return sum(a != b for a, b in entries) == 1
        moves = [abs(rational(a, "entry") - rational(b, "entry")) for a, b in entries]
        return (sum(moves) if self is Relation.L1 else max(moves, default=0)) <= 1


def _records(records: Iterable[object]) -> tuple[object, ...]:
    return tuple(records)


@attrs.frozen
class Neighbours:
    """Lists S, S' that are neighbours under `relation`."""

    left: tuple[object, ...] = attrs.field(converter=_records)
    right: tuple[object, ...] = attrs.field(converter=_records)
    relation: Relation = attrs.field(default=Relation.REPLACE, converter=Relation, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if not self.relation.holds(self.left, self.right):
            raise InputError(
                f"{brief(self.left)} and {brief(self.right)} are not neighbours under "
                f"'{self.relation}'. Change one person's share only, or name another relation."
            )
