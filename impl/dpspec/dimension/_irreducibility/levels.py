"""Levels, SOA and decompositions of the subclasses of one class.

Every choice here is fixed by the class alone, so that a port can repeat it.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from dpspec.definitions import InputError
from dpspec.definitions._trees import Pair

from .counting import FixedAnswers
from .subclasses import MOST_REMEMBERED, Labels, Mask, Rows, Subclasses

Schedule: TypeAlias = Callable[[int], int]
"""The level that a decomposition asks of a leaf, given that leaf's dimension."""

# For fewer questions than this, trying them all is as cheap as counting.
_FEWEST_COUNTED = 3


class Leaf(NamedTuple):
    """A leaf v of a tree: the pairs on the way to it, in order, and G|A(v)."""

    path: tuple[Pair, ...]
    members: Mask


class LabelClass(Subclasses):
    """A class F, with the irreducibility of each of its subclasses G."""

    def __init__(self, rows: Rows) -> None:
        super().__init__(rows)
        self._levels: dict[Mask, tuple[int, int]] = {}

    def tops(self, mask: Mask, x: int) -> list[tuple[int, Mask]]:
        """Return each top label k of a nonempty G at x, with G|(x,k): dim G|(x,k) = dim G."""
        depth = self.dimension(mask)
        return [(k, part) for k, part in self.branches(mask, x) if self.reaches(part, depth)]

    def is_irreducible(self, mask: Mask, level: int = 1) -> bool:
        """Return whether each tree of depth <= `level` has a leaf v with dim G|A(v) = dim G."""
        if level == 0 or not self.reaches(mask, 1):
            return True
        lower, upper = self._level_bounds(mask)
        if not lower < level <= upper:
            return level <= lower
        found = self._withstands(mask, level)
        if len(self._levels) > MOST_REMEMBERED:
            self._levels.clear()
        self._levels[mask] = (level, upper) if found else (lower, level - 1)
        return found

    def _level_bounds(self, mask: Mask) -> tuple[int, int]:
        # Each question worth asking removes a member, and dimension d needs 2^d of them.
        return self._levels.get(mask) or (
            0,
            min(len(self.points) - 1, mask.bit_count() - (1 << self.dimension(mask))),
        )

    def _withstands(self, mask: Mask, level: int) -> bool:
        """G is l-irreducible if each x has a top label that leaves it (l - 1)-irreducible."""
        questions = {}
        for x in self.points:
            parts = [part for _, part in self.tops(mask, x)]
            if not parts:
                return False
            if parts != [mask]:
                questions[x] = sorted(parts, key=int.bit_count, reverse=True)
        if level >= len(questions):
            return False
        promising = self._promising(mask, questions, level)
        if promising is None:
            return True
        order = sorted(questions, key=lambda x: (x not in promising, questions[x][0].bit_count()))
        # Plain loops, since generators would treble the depth of the recursion.
        for parts in [questions[x] for x in order]:
            for part in parts:
                if self.is_irreducible(part, level - 1):
                    break
            else:
                return False
        return True

    def _promising(
        self, mask: Mask, questions: dict[int, list[Mask]], level: int
    ) -> frozenset[int] | None:
        """Return the points to try first; None if the commonest top labels withstand any."""
        if level < _FEWEST_COUNTED:
            return frozenset()
        answers = FixedAnswers(self, {x: parts[0] for x, parts in questions.items()}, level)
        depth = self.dimension(mask)
        return None if answers.outlasts(mask, depth) else answers.fatal(mask, depth)

    def capped_level(self, mask: Mask, cap: int) -> int:
        """Return the largest l <= `cap` for which G is l-irreducible."""
        if not self.reaches(mask, 1):
            return cap
        lower, upper = self._level_bounds(mask)
        lower, upper = min(lower, cap), min(upper, cap)
        while lower < upper:
            # Most levels are tiny, so the guesses grow from below until one fails.
            guess = min(2 * lower + 1, (lower + upper + 1) // 2)
            lower, upper = (
                (guess, upper) if self.is_irreducible(mask, guess) else (lower, guess - 1)
            )
        return lower

    def level(self, mask: Mask) -> int | float:
        """Return the largest l for which G is l-irreducible: infinite if dim G <= 0 (Lemma 25)."""
        return self.capped_level(mask, len(self.points)) if self.reaches(mask, 1) else math.inf

    def soa(self, mask: Mask) -> Labels:
        """Return the learner's SOA of an irreducible G: the smaller top label at each point."""
        if mask.bit_count() == 1:
            return self.members[mask.bit_length() - 1]
        return tuple(tops[0][0] for tops in self._all_tops(mask))

    def soa_by_level(self, mask: Mask) -> Labels:
        """Return SOA_G by Definition 11: the top label of higher level, else the smaller."""
        return tuple(self._of_higher_level(tops) for tops in self._all_tops(mask))

    def _all_tops(self, mask: Mask) -> Iterator[list[tuple[int, Mask]]]:
        if not mask:
            raise InputError("The class is empty, so it has no SOA. Give it a member.")
        for x in self.points:
            if not (tops := self.tops(mask, x)):
                raise InputError(
                    f"The class has no SOA, as every label at point {x} lowers its dimension. "
                    "Pass an irreducible class."
                )
            yield tops

    def _of_higher_level(self, tops: list[tuple[int, Mask]]) -> int:
        (smaller, first), (larger, second) = tops[0], tops[-1]
        if smaller == larger or (level := self.level(first)) == math.inf:
            return smaller
        return larger if self.is_irreducible(second, int(level) + 1) else smaller

    def reducing_point(self, mask: Mask) -> int:
        """Return the first point at the root of a shallowest tree that reduces G, if dim G >= 1.

        That is the first x at which every top label leaves a class of lower level than G.
        """
        level = int(self.level(mask))
        point = next(
            x
            for x in self.points
            if not any(self.is_irreducible(part, level) for _, part in self.tops(mask, x))
        )
        if len(tops := self.tops(mask, point)) == 1:  # Lemma 26 then gives the next node's level.
            self._levels[tops[0][1]] = level - 1, level - 1
        return point

    def reduce(self, mask: Mask, *, within: Mask) -> Iterator[Leaf]:
        """Yield the leaves of the tree that reduces G, as restrictions of a class `within` ⊇ G.

        A node asks the `reducing_point` of what is left of G, and is a leaf as soon as that has
        lost dimension. Leaves come in the order of their labels; empty ones are left out.
        """
        depth = self.dimension(mask)
        return self._grow(within, lambda left: left & mask, lambda left: self.reaches(left, depth))

    def decompose(self, mask: Mask, schedule: Schedule) -> Iterator[Leaf]:
        """Yield the nonempty leaves of G's decomposition, in the order of their labels.

        A node B is a leaf if its level is at least schedule(dim B). Otherwise it asks its
        `reducing_point`. Below it the level only falls until the dimension does, so this is the
        same as attaching whole shallowest trees (Lemma 36).
        """
        return self._grow(mask, lambda left: left, lambda left: self.falls_short(left, schedule))

    def falls_short(self, mask: Mask, schedule: Schedule) -> bool:
        """Return whether G has a lower level than a decomposition asks of its leaves."""
        depth = self.dimension(mask)
        return depth >= 1 and not self.is_irreducible(mask, schedule(depth))

    def _grow(
        self, root: Mask, target: Callable[[Mask], Mask], is_inner: Callable[[Mask], bool]
    ) -> Iterator[Leaf]:
        pending = [Leaf((), root)] if root else []
        while pending:
            path, left = node = pending.pop()
            if not is_inner(target(left)):
                yield node
                continue
            x = self.reducing_point(target(left))
            pending += [Leaf((*path, (x, k)), part) for k, part in self.branches(left, x)[::-1]]
