"""What a trace measures, and why that bounds the privacy loss of a pipeline."""

import itertools
import math
from collections.abc import Callable, Collection, Hashable, Iterator
from fractions import Fraction
from typing import Any

import attrs

from ._distribution import Distribution
from ._privacy import hockey_stick

Results = tuple[Hashable, ...]
"""A path: the result of each step so far."""

Step = tuple[Distribution[Hashable], Distribution[Hashable]]
"""The distributions P and Q of one step's result, on two datasets."""

Cell = frozenset[Results]
"""A set of complete paths."""

_NO_STEP: Step = Distribution({None: 1}), Distribution({None: 1})


@attrs.frozen
class Pipeline:
    """A mechanism on one dataset, as finitely many random steps.

    After the results y, the next is drawn from step(y). If step(y) is None, the path y is complete,
    and output(y) is released. Both are defined for every y, since a trace supplies the results.
    """

    step: Callable[[Results], Distribution[Hashable] | None]
    output: Callable[[Results], Hashable]

    def paths(self) -> Distribution[Results]:
        """Return Pr[y] = prod_i step(y_1, ..., y_(i-1))(y_i), over the complete paths y."""
        return Distribution(dict(self._completions((), Fraction(1))))

    def outputs(self) -> Distribution[Hashable]:
        """Return the distribution of output(y)."""
        return self.paths().map(self.output)

    def _completions(self, y: Results, mass: Fraction) -> Iterator[tuple[Results, Fraction]]:
        if (step := self.step(y)) is None:
            yield y, mass
        else:
            for result, chance in step.items():
                yield from self._completions((*y, result), mass * chance)


@attrs.frozen
class TracedPair:
    """A pipeline on two datasets, with the outputs A(S) and A(S'), given the same results.

    If every path is covered, the output is one function of the path on both sides. So:

    1. Pr[A(S) = o] <= R Pr[A(S') = o] and the reverse, where R is the largest ratio(y). A path's
       probability is the product of its steps', so the same holds of each path.
    2. If y dominates, then at every r the least δ of A(S) and A(S') is at most that of composed(y).
       Zhu, Dong and Wang (2022): dominating pairs compose, adaptively too.
    3. If are_cells(cells), and not overlap(cells), the first holds with R = cell_ratio(cells). The
       largest cells partition the paths, and the paths that give o are a union of those.

    Without a path that dominates, the least δ can exceed that of every composed(y). With cells that
    overlap, an output's ratio can exceed that of every cell.

    A key that only one side has is a step that the other lacks, so its paths are not covered. Let
    `shared` be the pair without such steps, and δ = key_chance(shared). Then:

    4. with_keys(shared) reveals as much as A(S) and A(S'). So if the paths of `shared` are
       (ε, δ')-DP, the outputs are (ε, δ + (1 - δ) δ')-DP, and so (ε, δ + δ')-DP.
    """

    first: Pipeline
    second: Pipeline

    def paths(self) -> tuple[Results, ...]:
        """Return the complete paths that are possible on either side."""
        return tuple(dict.fromkeys((*self.first.paths().support, *self.second.paths().support)))

    def is_covered(self, y: Results) -> bool:
        """Return whether both sides take exactly the steps of y, and then release the same."""
        sides = self.first, self.second
        return (
            all(side.step(y[:i]) is not None for i in range(len(y)) for side in sides)
            and all(side.step(y) is None for side in sides)
            and self.first.output(y) == self.second.output(y)
        )

    def steps(self, y: Results) -> list[Step]:
        """Return (P_i, Q_i), the two sides' steps after y_1, ..., y_(i-1), along a covered path."""
        both = ((self.first.step(y[:i]), self.second.step(y[:i])) for i in range(len(y)))
        return [(p, q) for p, q in both if p is not None and q is not None]

    def ratio(self, y: Results) -> Fraction | float:
        """Return the larger of prod_i max_z P_i(z) / Q_i(z) and the same with P and Q swapped.

        Its logarithm is the traced loss of y at δ = 0. It is math.inf if y is not covered, or if
        some step has a result that only one side can give.
        """
        steps = self.steps(y)
        if not self.is_covered(y) or any(set(p.support) != set(q.support) for p, q in steps):
            return math.inf
        return max(
            Fraction(math.prod(max(p[z] / q[z] for z in p.support) for p, q in ordered))
            for ordered in (steps, [(q, p) for p, q in steps])
        )

    def composed(self, y: Results) -> Step:
        """Return P_1 x ... x P_k and Q_1 x ... x Q_k: the steps of y, taken independently."""
        steps = self.steps(y)
        return _product([p for p, _ in steps]), _product([q for _, q in steps])

    def dominating_paths(self) -> list[Results]:
        """Return the y whose i-th step reveals as much as the i-th of every path, for each i.

        A path that has ended goes on with steps that reveal nothing.
        """
        paths = self.paths()
        dominating = set(paths)
        for steps in itertools.zip_longest(*map(self.steps, paths), fillvalue=_NO_STEP):
            distinct = [step for i, step in enumerate(steps) if steps.index(step) == i]
            most = [s for s in distinct if all(reveals_as_much(s, other) for other in distinct)]
            dominating &= {y for y, step in zip(paths, steps, strict=True) if step in most}
        return [y for y in paths if y in dominating]

    def are_cells(self, cells: Collection[Cell]) -> bool:
        """Return whether every path is covered and in a cell, and each cell has one output."""
        paths = set(self.paths())
        return (
            all(map(self.is_covered, paths))
            and all(any(y in cell for cell in cells) for y in paths)
            and all(len({self.first.output(y) for y in cell & paths}) <= 1 for cell in cells)
        )

    @staticmethod
    def overlap(cells: Collection[Cell]) -> bool:
        """Return whether some two cells are neither disjoint nor nested."""
        return any(a & b and a - b and b - a for a, b in itertools.combinations(cells, 2))

    def cell_ratio(self, cells: Collection[Cell]) -> Fraction | float:
        """Return the largest P(C) / Q(C) or Q(C) / P(C), for the two probabilities of a cell C.

        It is math.inf if only one side can reach some cell. One that neither can reach is skipped.
        """
        sides = self.first.paths(), self.second.paths()
        chances = (sorted(side.expectation(cell.__contains__) for side in sides) for cell in cells)
        ratios = (most / least if least else math.inf for least, most in chances if most)
        return max(ratios, default=Fraction(1))

    def key_chance(self, shared: "TracedPair") -> Fraction:
        """Return the largest chance that a side's own steps change the output of a shared path.

        Each side takes the steps of its side of `shared`, and then any steps of its own. The chance
        is given the shared path, and the largest is over both sides and all those paths. If the
        output stays the same while the own results lie in a box, it is at most that of leaving it.
        It is 1 if a side takes other steps, or if some path of `shared` is not covered.
        """
        if not all(map(shared.is_covered, shared.paths())):
            return Fraction(1)
        sides = (self.first, shared.first), (self.second, shared.second)
        return max(
            _chance_of_a_change(side, start, y)
            for side, start in sides
            for y in start.paths().support
        )

    def with_keys(self, shared: "TracedPair") -> Step:
        """Return the paths of `shared`, composed with the step that is (0, δ)-DP and no better.

        That step names its side with the chance δ = key_chance(shared). Each side's output can be
        drawn from the result: as `shared` gives it if no side is named, and else from what is left.
        """
        delta = self.key_chance(shared)
        first, second = (
            Distribution.weighted([(None, 1 - delta), (name, delta)]) for name in ("S", "S'")
        )
        return _product([shared.first.paths(), first]), _product([shared.second.paths(), second])


def _chance_of_a_change(side: Pipeline, start: Pipeline, y: Results) -> Fraction:
    if any(side.step(y[:i]) != start.step(y[:i]) for i in range(len(y))):
        return Fraction(1)
    own = Pipeline(lambda z: side.step(y + z), lambda z: side.output(y + z))
    return 1 - own.outputs()[start.output(y)]


def reveals_as_much(step: Step, other: Step) -> bool:
    """Return whether H_r(step) >= H_r(other) for all r >= 0, H_r = sum_z max(0, P(z) - r Q(z)).

    Each H is 1 at r = 0, linear between the ratios P(z) / Q(z), and constant after the last.
    So those ratios decide.
    """
    corners = {p[z] / q[z] for p, q in (step, other) for z in q.support}
    return all(hockey_stick(*step, r) >= hockey_stick(*other, r) for r in corners)


def _product(factors: list[Distribution[Any]]) -> Distribution[Hashable]:
    return Pipeline(lambda y: factors[len(y)] if len(y) < len(factors) else None, tuple).outputs()
