"""Lower bounds on the level, where a plain search would try every set of points."""

from collections.abc import Mapping

from .subclasses import Mask, Subclasses


class FixedAnswers:
    """Answer every question from one function g, and show that l questions are too few.

    `agreeing` maps each point x at which G is not constant to G|(x, g(x)). If G restricted to g on
    any l points keeps its dimension, then G is l-irreducible. `outlasts` shows that by counting,
    which is tight for point functions, their products and sets of one size. `fatal` decides it.
    """

    def __init__(self, space: Subclasses, agreeing: Mapping[int, Mask], questions: int) -> None:
        self._space = space
        self._agreeing = agreeing
        self._questions = questions
        self._known: dict[tuple[Mask, int, frozenset[int]], bool] = {}

    def outlasts(self, mask: Mask, depth: int, spared: frozenset[int] = frozenset()) -> bool:
        """Return True only if dimension `depth` is left after any l questions outside `spared`."""
        key = mask, depth, spared
        if key not in self._known:
            self._known[key] = self._count(mask, depth, spared)
        return self._known[key]

    def fatal(self, mask: Mask, depth: int) -> frozenset[int] | None:
        """Return at most l points whose answers leave less than dimension `depth`, if any do."""
        pending = [(mask, frozenset[int](), frozenset[int]())]
        while pending:
            left, asked, spared = pending.pop()
            if not self._space.reaches(left, depth):
                return asked
            if len(asked) < self._questions:
                # One of these must be asked. Each branch spares those of the branches before it.
                needed = self._unavoidable(left, depth, spared)
                pending += [
                    (left & self._agreeing[x], asked | {x}, spared.union(needed[at + 1 :]))
                    for at, x in enumerate(needed)
                ]
        return None

    def _unavoidable(self, mask: Mask, depth: int, spared: frozenset[int]) -> list[int]:
        """Return a minimal set of points such that asking all the others keeps the dimension."""
        needed = []
        for _, x in self._losses(mask, spared):
            if self._space.reaches(mask & self._agreeing[x], depth):
                mask &= self._agreeing[x]
            else:
                needed.append(x)
        return needed[::-1]

    def _losses(self, mask: Mask, spared: frozenset[int]) -> list[tuple[int, int]]:
        """Return how many members each point would remove, if any, and that point; most first."""
        size = mask.bit_count()
        return sorted(
            (
                (lost, x)
                for x, agreeing in self._agreeing.items()
                if x not in spared and (lost := size - (mask & agreeing).bit_count())
            ),
            reverse=True,
        )

    def _count(self, mask: Mask, depth: int, spared: frozenset[int]) -> bool:
        size, losses = mask.bit_count(), self._losses(mask, spared)
        worst = losses[: self._questions]
        if not self._space.reaches(self._after(mask, worst), depth):
            return False
        if self._space.reaches(self._after(mask, losses), depth):
            return True
        if depth == 0 and sum(lost for lost, _ in worst) < size:
            return True
        if depth and any(self._serves(mask, depth, x, spared) for x in spared):
            return True
        # Of l + 1 points that each serve if they are not asked, one is not asked.
        needed, left = self._questions + 1, len(losses)
        for _, x in reversed(losses):
            if not 0 < needed <= left:
                break
            needed -= self._serves(mask, depth, x, spared | {x})
            left -= 1
        return needed == 0

    def _after(self, mask: Mask, losses: list[tuple[int, int]]) -> Mask:
        for _, x in losses:
            mask &= self._agreeing[x]
        return mask

    def _serves(self, mask: Mask, depth: int, x: int, spared: frozenset[int]) -> bool:
        """Return whether x is the root of a tree that lasts, or at depth 0 shelters a member."""
        if depth == 0:
            return self.outlasts(mask & ~self._agreeing[x], 0, spared)
        return any(
            all(self.outlasts(side, depth - 1, spared) for side in sorted(sides, key=int.bit_count))
            for sides in self._space.splits(mask, x, 1 << (depth - 1))
        )
