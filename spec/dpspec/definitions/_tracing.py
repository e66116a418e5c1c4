"""What a trace measures, and why that bounds the privacy loss of a pipeline."""

import itertools
import math
from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction

import attrs

from ._distribution import Distribution
from ._privacy import hockey_stick

Results = tuple[Hashable, ...]
"""A path: the result of each step so far."""

Step = tuple[Distribution[Hashable], Distribution[Hashable]]
"""The distributions P and Q of one step's result, on two datasets."""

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

    Without a path that dominates, the least δ can exceed that of every composed(y).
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


def reveals_as_much(step: Step, other: Step) -> bool:
    """Return whether H_r(step) >= H_r(other) for all r >= 0, H_r = sum_z max(0, P(z) - r Q(z)).

    Each H is 1 at r = 0, linear between the ratios P(z) / Q(z), and constant after the last.
    So those ratios decide.
    """
    corners = {p[z] / q[z] for p, q in (step, other) for z in q.support}
    return all(hockey_stick(*step, r) >= hockey_stick(*other, r) for r in corners)


def _product(factors: list[Distribution[Hashable]]) -> Distribution[Hashable]:
    return Pipeline(lambda y: factors[len(y)] if len(y) < len(factors) else None, tuple).outputs()
