"""The parts of a model, and the table of numbers that they are applied to.

That table is the one from `read_table`, with a record to a row.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from .._columns import Column, Floats, Numeric, size
from .._sample import Integers


class Question(NamedTuple):
    """Whether low <= x < high, for the value x of the feature at this position."""

    feature: int
    low: float
    high: float

    @classmethod
    def below(cls, feature: int, cut: float) -> "Question":
        """Return the question whether a number is below the cut."""
        return cls(feature, -math.inf, cut)

    @classmethod
    def is_category(cls, feature: int, category: int) -> "Question":
        """Return the question whether a category is the one at this position."""
        return cls(feature, category, category + 1)

    def answers(self, X: Floats) -> NDArray[np.bool_]:
        """Return each record's answer."""
        return (self.low <= X[:, self.feature]) & (X[:, self.feature] < self.high)


@attrs.frozen
class Split:
    """A question, and the subtree for each answer."""

    question: Question
    yes: "Tree"
    no: "Tree"


Tree: TypeAlias = Split | float


def tree_values(tree: Tree, X: Floats) -> Floats:
    """Return the value of each record's leaf."""
    if not isinstance(tree, Split):
        return np.full(len(X), float(tree))
    return np.where(tree.question.answers(X), tree_values(tree.yes, X), tree_values(tree.no, X))


def leaves(tree: Tree) -> Iterator[float]:
    """Yield the leaves' values, yes before no."""
    if isinstance(tree, Split):
        yield from leaves(tree.yes)
        yield from leaves(tree.no)
    else:
        yield tree


def map_leaves(tree: Tree, change: Callable[[float], float]) -> Tree:
    """Return the tree with each leaf changed, in the order of `leaves`."""
    if not isinstance(tree, Split):
        return change(tree)
    return Split(tree.question, map_leaves(tree.yes, change), map_leaves(tree.no, change))


def pruned(
    tree: Tree, features: Sequence[Column], path: Sequence[tuple[Question, bool]] = ()
) -> Tree:
    """Return the same function, without questions that are settled or that make no difference."""
    if not isinstance(tree, Split):
        return tree
    question = tree.question
    if (answer := _settled(question, features[question.feature], path)) is not None:
        return pruned(tree.yes if answer else tree.no, features, path)
    yes = pruned(tree.yes, features, [*path, (question, True)])
    no = pruned(tree.no, features, [*path, (question, False)])
    return yes if yes == no else Split(question, yes, no)


def _settled(
    question: Question, feature: Column, path: Sequence[tuple[Question, bool]]
) -> bool | None:
    earlier = [(asked, answer) for asked, answer in path if asked.feature == question.feature]
    # One value from each stretch on which no answer changes.
    values: Sequence[float] = (
        [-math.inf, question.high, *(asked.high for asked, _ in earlier)]
        if isinstance(feature, Numeric)
        else range(size(feature))
    )
    answers = {
        question.low <= x < question.high
        for x in values
        if all((asked.low <= x < asked.high) == answer for asked, answer in earlier)
    }
    return answers.pop() if len(answers) == 1 else None


@attrs.frozen
class Curve:
    """A step function of one feature, for each combination of the categorical features `by`.

    `values` has a row for each combination, the last feature running fastest, and a column for each
    step. A value on a cut goes to the step above. For categories, the cuts are 1, 2, ...
    """

    feature: int
    cuts: tuple[float, ...]
    values: tuple[tuple[float, ...], ...]
    by: tuple[int, ...] = ()

    def __call__(self, X: Floats, features: Sequence[Column]) -> Floats:
        groups = group_numbers(X, features, self.by)
        return np.array(self.values)[groups, step_numbers(self.cuts, X[:, self.feature])]


class Terms(NamedTuple):
    """A model's constant, and what is added to it."""

    constant: float
    curves: Sequence[Curve]
    trees: Sequence[Tree]


def step_numbers(cuts: Sequence[float], values: Floats) -> Integers:
    """Return the step of each value, counted from 0."""
    return np.array(cuts, np.float64).searchsorted(values, side="right")


def group_numbers(X: Floats, features: Sequence[Column], by: Sequence[int]) -> Integers:
    """Return each record's combination of the categorical features at these positions."""
    groups = np.zeros(len(X), np.int64)
    for at in by:
        groups = groups * size(features[at]) + X[:, at].astype(np.int64)
    return groups
