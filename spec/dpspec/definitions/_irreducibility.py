"""Classes of functions X -> {1, ..., K}: restrictions, irreducibility, level and SOA.

Golowich (2021), Section 3. "Dimension" is sfat_2. Every question is answered by trying all that
its definition allows, so N point functions take 2^N steps: this is for small classes.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TypeAlias

import attrs

from ._classes import FiniteClass, check_point
from ._dimensions import largest_depth
from ._errors import InputError, brief
from ._numbers import RationalLike, whole
from ._trees import Pair

Labelling: TypeAlias = tuple[int, ...]
"""A function X -> {1, ..., K}, written as its tuple of values."""

_REMEMBERED = 2**15


def distance(f: Sequence[int], g: Sequence[int]) -> int:
    """Return max_x |f(x) - g(x)|."""
    return max(abs(a - b) for a, b in zip(f, g, strict=True))


def agrees(f: Sequence[int], pairs: Iterable[Pair], *, within: int = 0) -> bool:
    """Return whether |f(x) - k| <= `within` for each pair (x, k)."""
    return all(abs(f[point] - label) <= within for point, label in pairs)


@attrs.frozen(repr=False, cache_hash=True)
class LabelledClass:
    """A finite set G of functions {0, ..., points - 1} -> {1, ..., labels}. Make one with `of`."""

    members: frozenset[Labelling] = attrs.field(repr=False)
    points: int = attrs.field(repr=False)
    labels: int = attrs.field(repr=False)

    @classmethod
    def of(
        cls, rows: Iterable[Iterable[RationalLike]], *, labels: int | None = None
    ) -> "LabelledClass":
        """Return the class with these rows as members. K is `labels`, or the largest value."""
        table = FiniteClass.of(rows)
        members = frozenset(tuple(whole(k, "label", least=1) for k in row) for row in table)
        largest = max(map(max, members), default=1)
        size = largest if labels is None else whole(labels, "labels", least=largest)
        return cls(members, table.points, size)

    def __len__(self) -> int:
        return len(self.members)

    def __iter__(self) -> Iterator[Labelling]:
        return iter(sorted(self.members))

    def __repr__(self) -> str:
        return "{" + ", ".join(f"({', '.join(map(str, f))})" for f in self) + "}"

    def __and__(self, other: "LabelledClass") -> "LabelledClass":
        return self.subclass(other.members)

    def __or__(self, other: "LabelledClass") -> "LabelledClass":
        """Return the union of two classes on one domain."""
        union = FiniteClass(self.points, self) | FiniteClass(other.points, other)
        return LabelledClass.of(union, labels=max(self.labels, other.labels))

    def __add__(self, other: "LabelledClass") -> "LabelledClass":
        """Return {f + g : f in F, g in G}, for two classes on one domain."""
        sums = FiniteClass(self.points, self) + FiniteClass(other.points, other)
        return LabelledClass.of(sums, labels=self.labels + other.labels)

    def subclass(self, kept: Iterable[Labelling]) -> "LabelledClass":
        """Return the class of the members that are among `kept`."""
        return LabelledClass(self.members.intersection(kept), self.points, self.labels)

    def restrict(self, pairs: Iterable[Pair]) -> "LabelledClass":
        """Return G|A = {f in G : f(x) = k for each (x, k) in A}."""
        members = self.members
        for point, label in pairs:
            check_point(point, self.points)
            members = frozenset([f for f in members if f[point] == label])
        return LabelledClass(members, self.points, self.labels)

    def restrictions(self) -> dict["LabelledClass", tuple[Pair, ...]]:
        """Return each nonempty class of the form G|A, with a smallest such A."""
        found: dict[LabelledClass, tuple[Pair, ...]] = {self: ()} if self else {}
        queue = list(found)
        for current in queue:
            for point in current.contested_points():
                for label, part in current.parts(point).items():
                    if part not in found:
                        found[part] = (*found[current], (point, label))
                        queue.append(part)
        return found

    def parts(self, point: int) -> dict[int, "LabelledClass"]:
        """Return G|(x, k) for each label k that some member takes at x, in increasing order."""
        check_point(point, self.points)
        taking: dict[int, list[Labelling]] = {}
        for f in self.members:
            taking.setdefault(f[point], []).append(f)
        if len(taking) == 1:
            return dict.fromkeys(taking, self)
        return {
            k: LabelledClass(frozenset(taking[k]), self.points, self.labels) for k in sorted(taking)
        }

    def contested_points(self) -> list[int]:
        """Return the points where members differ. Asking about any other changes nothing."""
        return [x for x, column in enumerate(zip(*self.members, strict=True)) if len({*column}) > 1]

    @property
    def dimension(self) -> int:
        """dim G = sfat_2(G), which is -1 for the empty class."""
        return _dimension(self.members)

    def top_labels(self, point: int) -> list[int]:
        """Return the labels k with dim G|(x, k) = dim G, for a nonempty G."""
        return list(self._top_parts(point))

    def _top_parts(self, point: int) -> dict[int, "LabelledClass"]:
        top = self.dimension
        return {k: part for k, part in self.parts(point).items() if part.dimension == top}

    def is_irreducible(self, depth: int = 1) -> bool:
        """Return whether every tree of depth <= l has a leaf v with dim G|A(v) = dim G.

        This is l-irreducibility, Definition 9, for l = `depth`. It is the same as level >= l, but
        looks no deeper than l.
        """
        return _withstands(self, min(whole(depth, "depth"), self.points))

    @property
    def level(self) -> float:
        """The largest l for which G is l-irreducible: an integer, or math.inf.

        A tree *reduces* G if every leaf loses dimension. The shallowest has depth level + 1.
        """
        return _level(self)

    def level_if_asked(self, point: int) -> float:
        """Return the depth of the shallowest reducing tree whose root asks about x, less 1."""
        return max((1 + part.level for part in self._top_parts(point).values()), default=0)

    @property
    def soa(self) -> Labelling:
        """SOA_G, for a nonempty irreducible G: Definition 11.

        At each x it is the top label; of two, the one whose restriction has the higher level; and
        if the levels are equal, the smaller.
        """
        return _soa(self)

    @property
    def least_soa(self) -> Labelling:
        """The smaller top label at each x: an SOA that needs no levels, and so is cheap."""
        return tuple(tops[0] for tops in _all_top_labels(self))


def forget_classes() -> None:
    """Free the memory of the answers that are remembered. No answer changes."""
    for answers in (_dimension, _shatters_depth, _withstands, _level, _all_top_labels, _soa):
        answers.cache_clear()


@lru_cache(maxsize=_REMEMBERED)
def _dimension(members: frozenset[Labelling]) -> int:
    return largest_depth(lambda depth: _shatters_depth(members, depth))


@lru_cache(maxsize=_REMEMBERED)
def _shatters_depth(members: frozenset[Labelling], depth: int) -> bool:
    """Return whether a root (x, s) has f(x) <= s - 1 and f(x) >= s + 1 both shatter depth - 1."""
    if depth == 0 or len(members) < 1 << depth:
        return len(members) >= 1 << depth
    for point, column in enumerate(zip(*members, strict=True)):
        for low in set(column) - {max(column), max(column) - 1}:
            below = frozenset([f for f in members if f[point] <= low])
            above = frozenset([f for f in members if f[point] >= low + 2])
            if all(_shatters_depth(side, depth - 1) for side in sorted((below, above), key=len)):
                return True
    return False


@lru_cache(maxsize=_REMEMBERED)
def _withstands(labelled: LabelledClass, depth: int) -> bool:
    """Return whether each root x has a top label below which every shallower tree fails too."""
    if depth <= 0 or labelled.dimension <= 0:
        return True
    return all(
        any(_withstands(part, depth - 1) for part in labelled._top_parts(x).values())
        for x in labelled.contested_points()
    )


@lru_cache(maxsize=_REMEMBERED)
def _level(labelled: LabelledClass) -> float:
    if labelled.dimension <= 0:
        return math.inf
    least = math.inf
    for point in labelled.contested_points():
        least = min(least, labelled.level_if_asked(point))
        if least == 0:
            break
    return least


@lru_cache(maxsize=_REMEMBERED)
def _all_top_labels(labelled: LabelledClass) -> list[list[int]]:
    tops = [labelled.top_labels(point) for point in range(labelled.points)]
    if not all(tops):
        raise InputError(
            f"The class {brief(labelled)} has no top label at point {tops.index([])}, so no SOA. "
            "Pass a nonempty irreducible class."
        )
    return tops


@lru_cache(maxsize=_REMEMBERED)
def _soa(labelled: LabelledClass) -> Labelling:
    def preferred(point: int, tops: list[int]) -> int:
        if len(tops) == 1:
            return tops[0]
        return max(tops, key=lambda k: (labelled.restrict([(point, k)]).level, -k))

    return tuple(preferred(point, tops) for point, tops in enumerate(_all_top_labels(labelled)))
