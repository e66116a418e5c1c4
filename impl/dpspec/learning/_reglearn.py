"""RegLearn: Golowich (2021), Algorithm 4, with the repaired filter and exact noise."""

from fractions import Fraction

import numpy as np

from dpspec.definitions import InputError, rational
from dpspec.definitions._numbers import RationalLike, positive, whole
from dpspec.dimension._irreducibility.levels import LabelClass
from dpspec.dimension._irreducibility.subclasses import Labels, Rows
from dpspec.mechanisms import Coins, Geometric, SparseSelection
from dpspec.mechanisms._enclosures import ratio_within

from ._filter import StabilityFilter
from ._reduce_tree import run_reduce_tree
from ._sample import Examples, Integers, as_sample, as_table, at_most, summed_errors

# The paper gives no value. docs/errata.md, under "The level", shows that this one is enough.
C0 = 100


class RegLearn:
    """A learner for a class F with labels 1..K that is (ε, δ)-DP when one example is replaced.

    1. The first n_1 = `first_part` examples are set aside. The rest form m = `groups` consecutive
       groups of n_0 = floor((n - n_1) / m), and any left over are not used.
    2. The least summed error over F on the first part gets geometric noise for sensitivity K - 1,
       and is clamped to [0, (K - 1) n_1]. Divided by n_1 it is e, and a_1 = e + D/2 + (d + 1) D.
    3. Each group runs ReduceTreeReg with a_1, D = `step` and l' = `level`, and then the filter on
       each output. Its set is the `set_size` SOAs of least error on its own examples; of two with
       one error, the lexicographically smaller comes first.
    4. Sparse selection names one SOA, or None.

    An example reaches step 2 or one set of step 4, so privacy holds for any parameters that do not
    depend on the data. In place of `epsilon`, `bases` gives the rationals 1/q and b of steps 2 and
    4; then ε = max((K - 1) ln(1/q), 2 ln b).

    The defaults are the paper's D = 18, chi = 5 and l' = max{lbar (d + 3)^d, C0 K^2 (d log K + 1)},
    with C0 = 100 and log K = ceil(log2 K). The noise, a_1 and the filter are this project's own.
    The paper's accuracy theorem also needs a large first part, many large groups and no set cut.

    Four departures make small problems learnable, and give up that theorem. At a lower `level` an
    output can be far worse than every member. `rounds` and `radius` weaken the filter, and rounds=0
    leaves it out. With a `slack`, a_1 = e + slack, each group takes for d the dimension of its
    members of error <= a_1, and it drops the SOAs of error above a_1.
    """

    def __init__(
        self,
        functions: Rows,
        *,
        labels: int,
        epsilon: RationalLike | None = None,
        bases: tuple[RationalLike, RationalLike] | None = None,
        delta: RationalLike,
        first_part: int,
        groups: int,
        set_size: int,
        step: RationalLike = 18,
        level: int | None = None,
        chi: int = 5,
        lbar: int = 1,
        rounds: int | None = None,
        radius: int | None = None,
        slack: RationalLike | None = None,
    ) -> None:
        self._space = LabelClass(functions)
        self._labels = whole(labels, "labels", least=2)
        self._table = as_table(self._space.members, self._labels)
        self._first_part = whole(first_part, "first_part", least=1)
        self._groups = whole(groups, "groups", least=1)
        self._step = positive(step, "step")
        self._slack = None if slack is None else rational(slack, "slack")
        noise_base, selection_base = _bases(epsilon, bases, self._labels)
        self._noise = Geometric(noise_base, low=0, high=(self._labels - 1) * self._first_part)
        self._selection = SparseSelection(selection_base, delta, set_size)
        if level is None:
            level = default_level(self._dimension(), self._labels, whole(lbar, "lbar", least=1))
        self._level = whole(level, "level", least=1)
        self._filter = (
            None
            if rounds is not None and whole(rounds, "rounds") == 0
            else StabilityFilter(
                self._space.members, chi=chi, lbar=lbar, rounds=rounds, radius=radius
            )
        )

    def sample(self, examples: Examples, coins: Coins) -> Labels | None:
        """Return the labels of the chosen hypothesis, or None. Examples are (point, label)."""
        return self._run(as_sample(examples, len(self._space.points), self._labels), coins)

    def _run(self, sample: Integers, coins: Coins) -> Labels | None:
        first, groups = self._split(sample)
        threshold = self._threshold(self._noise.sample(self._least_error(first), coins))
        sets = [self._group_set(group, threshold) for group in groups]
        return self._selection.sample(sets, coins)

    def _dimension(self) -> int:
        return self._space.dimension(self._space.everything)

    def _split(self, sample: Integers) -> tuple[Integers, list[Integers]]:
        """Return the first part and the m groups after it. No example lies in two of them."""
        first, rest = sample[: self._first_part], sample[self._first_part :]
        size = len(rest) // self._groups
        if size == 0:
            raise InputError(
                f"{len(sample)} examples are too few for a first part of {self._first_part} and "
                f"{self._groups} groups. Give more examples, or lower those two."
            )
        return first, [rest[j * size : (j + 1) * size] for j in range(self._groups)]

    def _least_error(self, first: Integers) -> int:
        return int(summed_errors(self._table, first).min())

    def _threshold(self, noisy_error: int) -> Fraction:
        """Return a_1. The paper has d D for (d + 1) D, with which Lemma 34 fails."""
        estimate = Fraction(noisy_error, self._first_part)
        if self._slack is not None:
            return estimate + self._slack
        return estimate + self._step / 2 + (self._dimension() + 1) * self._step

    def _group_set(self, group: Integers, threshold: Fraction) -> list[Labels]:
        """Return a group's set, which depends on nothing but that group and a_1."""
        found = self._weakly_stable(group, threshold)
        if self._filter is not None:
            found = {output for g in found for output in self._filter(g)}
        if not found:
            return []
        candidates = list(found)
        errors = summed_errors(np.array(candidates), group).tolist()
        ranked = sorted(zip(errors, candidates, strict=True))
        if self._slack is not None:
            ranked = [(error, soa) for error, soa in ranked if error <= threshold * len(group)]
        return [soa for _, soa in ranked[: self._selection.set_size]]

    def _weakly_stable(self, group: Integers, threshold: Fraction) -> set[Labels]:
        space, errors = self._space, summed_errors(self._table, group)
        scope = space.everything if self._slack is None else at_most(errors, threshold * len(group))
        found = run_reduce_tree(
            space,
            errors,
            len(group),
            threshold=threshold,
            step=self._step,
            level=self._level,
            dimension=space.dimension(scope),
        )
        return set(found.hypotheses)


def _bases(
    epsilon: RationalLike | None, bases: tuple[RationalLike, RationalLike] | None, labels: int
) -> tuple[RationalLike, RationalLike]:
    if epsilon is not None and bases is None:
        return ratio_within(epsilon, parts=labels - 1), ratio_within(epsilon, parts=2)
    if epsilon is None and bases is not None and len(bases) == 2:
        return bases
    raise InputError(
        f"epsilon={epsilon} and bases={bases} do not fix the noise. Pass epsilon, or two bases."
    )


def stable_level(dimension: int, lbar: int) -> int:
    """Return lbar (d + 3)^d, from which the filter is strongly stable (Lemma 18)."""
    return int(lbar * (dimension + 3) ** dimension)


def accurate_level(dimension: int, labels: int) -> int:
    """Return C0 K^2 (d ceil(log2 K) + 1), the size of a sample that tells every error (Claim 47).

    On any l points, the SOA of an l-irreducible class is within 1 of some member. So at this level
    its error is near a member's, while at a low one it can be far worse than them all.
    """
    return C0 * labels**2 * (dimension * (labels - 1).bit_length() + 1)


def default_level(dimension: int, labels: int, lbar: int) -> int:
    """Return l' = max{lbar (d + 3)^d, C0 K^2 (d log K + 1)}: Algorithm 4, step 1."""
    return max(stable_level(dimension, lbar), accurate_level(dimension, labels))
