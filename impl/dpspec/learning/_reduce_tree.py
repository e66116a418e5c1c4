"""ReduceTreeReg, which is weakly stable: Golowich (2021), Algorithm 3."""

from fractions import Fraction

import attrs

from dpspec.definitions import rational
from dpspec.definitions._numbers import RationalLike, positive, whole
from dpspec.dimension._irreducibility.levels import LabelClass
from dpspec.dimension._irreducibility.subclasses import Labels, Mask, Rows

from ._sample import Examples, Integers, as_sample, as_table, at_most, summed_errors


@attrs.frozen
class Candidates:
    """The round t at which ReduceTreeReg stopped, None if it failed, and its outputs, sorted."""

    round: int | None
    hypotheses: tuple[Labels, ...]


def reduce_tree_reg(
    functions: Rows, examples: Examples, *, threshold: RationalLike, step: RationalLike, level: int
) -> Candidates:
    """Run ReduceTreeReg with a_1 = `threshold`, D = `step` and l' = `level`. It is not private.

    The class F takes labels 1, 2, ..., and each example is a pair (point, label). Where two labels
    keep the dimension, an output takes the smaller.
    """
    space = LabelClass(functions)
    table, sample = as_table(space.members), as_sample(examples, len(space.points))
    errors = summed_errors(table, sample)
    return run_reduce_tree(
        space,
        errors,
        len(sample),
        threshold=rational(threshold, "threshold"),
        step=positive(step, "step"),
        level=whole(level, "level", least=1),
        dimension=space.dimension(space.everything),
    )


def run_reduce_tree(
    space: LabelClass,
    errors: Integers,
    examples: int,
    *,
    threshold: Fraction,
    step: Fraction,
    level: int,
    dimension: int,
) -> Candidates:
    """Run the rounds t = 1, ..., d + 1, given each member's summed error on so many examples.

    With a_t = a_1 - (t - 1) D, l_t = l' 2^t and G(a, v) = {f : empirical error <= a}|A(v),
    each round:

    1. finds the best leaves, where dim G(a_t, v) is largest, say w, and fails if w < 0;
    2. stops if t = d + 1, or if at a best leaf G(a_t - D, v) has dimension w and level >= l_t;
    3. at each best leaf with dim G(a_t - D, v) = w, attaches the tree that reduces that class.

    The outputs are the G(a_t - 2D/3, v) of the best leaves that are nonempty and l'-irreducible.
    """

    def low_error(bound: Fraction) -> Mask:
        return at_most(errors, bound * examples)

    t, leaves = 1, [space.everything]
    while True:
        bound = threshold - (t - 1) * step
        loose, tight = low_error(bound), low_error(bound - step)
        w = max(space.dimension(loose & leaf) for leaf in leaves)
        if w < 0:
            return Candidates(None, ())
        best = [leaf for leaf in leaves if space.reaches(loose & leaf, w)]
        steady = {leaf for leaf in best if space.reaches(tight & leaf, w)}
        if t > dimension or any(
            space.is_irreducible(tight & leaf, level * 2**t) for leaf in steady
        ):
            between = low_error(bound - 2 * step / 3)
            classes = [between & leaf for leaf in best]
            kept = [part for part in classes if part and space.is_irreducible(part, level)]
            return Candidates(t, tuple(sorted(set(map(space.soa, kept)))))
        grown = (_attach(space, leaf, tight) if leaf in steady else [leaf] for leaf in leaves)
        t, leaves = t + 1, [leaf for below in grown for leaf in below]


def _attach(space: LabelClass, leaf: Mask, tight: Mask) -> list[Mask]:
    return [below.members for below in space.reduce(tight & leaf, within=leaf)]
