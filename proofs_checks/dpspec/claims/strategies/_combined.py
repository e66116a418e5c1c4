"""Two classes on one domain, their union and their sum."""

import itertools
from typing import TypeVar

from hypothesis import strategies as st

from dpspec.definitions import FiniteClass, InputError, LabelledClass
from dpspec.definitions._errors import brief

Class = TypeVar("Class", FiniteClass, LabelledClass)


def _on_one_domain(first: Class, second: Class) -> tuple[Class, Class]:
    if not isinstance(first, FiniteClass | LabelledClass) or type(first) is not type(second):
        raise InputError(
            f"{brief(first)} and {brief(second)} are not classes of one kind. Pass two strategies "
            "of FiniteClass, such as classes(), or two of LabelledClass."
        )
    points = max(first.points, second.points)

    def widened(hypotheses: Class) -> Class:
        rows = (tuple(itertools.islice(itertools.cycle(h), points)) for h in hypotheses)
        if isinstance(hypotheses, FiniteClass):
            return FiniteClass(points, rows)
        return LabelledClass(frozenset(rows), points, max(first.labels, second.labels))

    return widened(first), widened(second)


def class_pairs(
    first: st.SearchStrategy[Class], second: st.SearchStrategy[Class] | None = None
) -> st.SearchStrategy[tuple[Class, Class]]:
    """Pairs (H, G) on one domain, H from `first` and G from `second`, or else from `first` too.

    The class with fewer points gets copies of its points, which changes none of its dimensions.
    """
    return st.builds(_on_one_domain, first, first if second is None else second)


def union_classes(
    first: st.SearchStrategy[Class], second: st.SearchStrategy[Class] | None = None
) -> st.SearchStrategy[Class]:
    """The unions H | G of `class_pairs`."""
    return class_pairs(first, second).map(lambda pair: pair[0] | pair[1])


def sum_classes(
    first: st.SearchStrategy[Class], second: st.SearchStrategy[Class] | None = None
) -> st.SearchStrategy[Class]:
    """The sums H + G = {h + g} of `class_pairs`. Their values may leave [-1, 1]."""
    return class_pairs(first, second).map(lambda pair: pair[0] + pair[1])
