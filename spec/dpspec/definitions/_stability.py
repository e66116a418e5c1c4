"""Weak and strong stability, and ReduceTreeReg as printed. Golowich (2021), Sections 4 and 5."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction

import attrs

from ._distribution import Distribution, T
from ._irreducibility import LabelledClass, Labelling, distance
from ._numbers import Exact, RationalLike, positive, rational, whole
from ._reducing_trees import LEAF, Path, TreeChoice, attach, leaves, shallowest_tree
from ._trees import KaryTree, Pair


def label_error(f: Labelling, source: Distribution[Pair]) -> Fraction:
    """Return err_P(f) = E|f(x) - k| for (x, k) ~ P."""
    return source.expectation(lambda pair: abs(f[pair[0]] - pair[1]))


def low_error(
    labelled: LabelledClass, source: Distribution[Pair]
) -> Callable[[Exact], LabelledClass]:
    """Return the map a -> F(a), the class of the members with err_P <= a."""
    errors = {f: label_error(f, source) for f in labelled.members}
    return lambda bound: labelled.subclass(f for f, error in errors.items() if error <= bound)


def _first(value: RationalLike) -> Fraction:
    return rational(value, "first")


def _step(value: RationalLike) -> Fraction:
    return positive(value, "step")


@attrs.frozen
class Schedule:
    """The thresholds a_t = a_1 - (t - 1) D and the levels l_t = l' 2^t of ReduceTreeReg."""

    first: Fraction = attrs.field(converter=_first)
    step: Fraction = attrs.field(converter=_step)
    lprime: int

    def __attrs_post_init__(self) -> None:
        whole(self.lprime, "lprime", least=1)

    def threshold(self, t: int) -> Fraction:
        """Return a_t."""
        return self.first - (t - 1) * self.step

    def level(self, t: int) -> int:
        """Return l_t."""
        return self.lprime << t

    def is_good(
        self, labelled: LabelledClass, truth: Distribution[Pair], sample: Distribution[Pair]
    ) -> bool:
        """Return whether each member's empirical error is within D/6 of its true error: (21)."""
        gaps = (abs(label_error(f, truth) - label_error(f, sample)) for f in labelled.members)
        return all(gap <= self.step / 6 for gap in gaps)


@attrs.frozen
class Reduction:
    """A run of ReduceTreeReg that did not fail.

    `trees` holds the tree at the start of each round, up to the stopping round t. `best` holds the
    paths to that round's best leaves, and `outputs` the classes whose SOAs are output.
    """

    trees: tuple[KaryTree, ...]
    best: tuple[Path, ...]
    outputs: tuple[LabelledClass, ...]

    @property
    def stopping_round(self) -> int:
        """t = t_final + 1, in 1..d + 1."""
        return len(self.trees)


def reduce_tree_reg(
    labelled: LabelledClass,
    sample: Distribution[Pair],
    schedule: Schedule,
    *,
    choose: TreeChoice = shallowest_tree,
) -> Reduction | None:
    """Run Algorithm 3 on an empirical distribution. None is its ERROR.

    With G(a, v) = F(a)|A(v), the *best* leaves of round t have the largest dim G(a_t, v) = w. The
    run stops at t = d + 1, or when a best leaf has G(a_t - D, v) of dimension w and
    l_t-irreducible. Otherwise each best leaf with dim G(a_t - D, v) = w gets a tree that reduces
    that class. The outputs are the nonempty l'-irreducible G(a_t - 2D/3, v) of the best leaves.
    """
    within, trees = low_error(labelled, sample), [LEAF]
    for t in itertools.count(1):
        a, tree = schedule.threshold(t), trees[-1]
        dimensions = {path: leaf.dimension for path, leaf in leaves(tree, within(a))}
        if not dimensions:
            return None
        w = max(dimensions.values())
        best = [path for path, dimension in dimensions.items() if dimension == w]
        lower = {path: within(a - schedule.step).restrict(path) for path in best}
        steady = {path: g for path, g in lower.items() if g.dimension == w}
        if t > labelled.dimension or any(g.level >= schedule.level(t) for g in steady.values()):
            break
        for path, g in steady.items():
            tree = attach(tree, path, choose(g, schedule.level(t)))
        trees.append(tree)
    last = (within(a - 2 * schedule.step / 3).restrict(path) for path in best)
    outputs = (g for g in last if g and g.is_irreducible(schedule.lprime))
    return Reduction(tuple(trees), tuple(best), tuple(outputs))


def target_classes(
    labelled: LabelledClass, truth: Distribution[Pair], schedule: Schedule, t: int
) -> list[LabelledClass]:
    """Return every choice of F(a)|S* for a = a_t - D/2. Its SOA is the target σ_t: (23) to (25).

    M holds the sets S of at most l_t - l' pairs for which F(a - D/3)|S is nonempty,
    l_t-irreducible and of the dimension of F(a + D/3)|S. S* maximises dim F(a)|S over M. So the
    list is empty exactly when M is, and no dataset enters.
    """
    within, third = low_error(labelled, truth), schedule.step / 3
    a, level = schedule.threshold(t) - schedule.step / 2, schedule.level(t)
    inner, middle = within(a - third), within(a)
    candidates = [
        middle & outer
        for outer, pairs in within(a + third).restrictions().items()
        if len(pairs) <= level - schedule.lprime
        and (inner & outer).dimension == outer.dimension
        and (inner & outer).is_irreducible(level)
    ]
    most = max((g.dimension for g in candidates), default=-1)
    return list(dict.fromkeys(g for g in candidates if g.dimension == most))


def is_weakly_stable(outputs: Iterable[Labelling], target: Labelling, *, radius: int = 5) -> bool:
    """Return whether some output is within `radius` of the target at every point: Lemma 34."""
    return any(distance(output, target) <= radius for output in outputs)


def ball(centre: Labelling, radius: int, labels: int) -> Iterator[Labelling]:
    """Yield each g: X -> {1, ..., K} within `radius` of `centre` at every point."""
    return itertools.product(
        *(range(max(1, k - radius), min(labels, k + radius) + 1) for k in centre)
    )


def strongly_stable_outputs(
    run: Callable[[Labelling], Iterable[T]], inputs: Iterable[Labelling]
) -> set[T]:
    """Return what a filter outputs for every one of the `inputs`.

    The filter is *strongly stable* at G if this is nonempty for the ball of radius χ around SOA_G:
    one L*, depending on G alone, is then output for every such g (Lemma 18).
    """
    return set.intersection(*(set(run(g)) for g in inputs))
