"""Examples, distributions and neighbouring lists."""

from collections.abc import Hashable
from typing import TypeVar

from hypothesis import strategies as st

from dpspec.definitions import Distribution, Example, InputError, Neighbours, Relation
from dpspec.definitions._numbers import whole

from ._classes import values

T = TypeVar("T", bound=Hashable)


def examples(points: int) -> st.SearchStrategy[Example]:
    """Examples on `points` points."""
    return st.builds(Example, st.integers(0, whole(points, "points", least=1) - 1), values())


def distributions(
    outcomes: st.SearchStrategy[T], *, max_size: int = 5
) -> st.SearchStrategy[Distribution[T]]:
    """Distributions on at most `max_size` of the `outcomes`."""
    weighted = st.tuples(outcomes, st.integers(1, 9))
    size = whole(max_size, "max_size", least=1)
    return st.lists(weighted, min_size=1, max_size=size).map(Distribution.weighted)


@st.composite
def neighbours(
    draw: st.DrawFn,
    records: st.SearchStrategy[Hashable],
    *,
    relation: str = "replace",
    max_size: int = 6,
) -> Neighbours:
    """Neighbouring lists of at most `max_size` of the `records`: "replace" or "add-remove"."""
    if Relation(relation) not in (Relation.REPLACE, Relation.ADD_REMOVE):
        raise InputError(f"relation={relation!r} is for vectors. Use 'replace' or 'add-remove'.")
    shared = draw(st.lists(records, max_size=whole(max_size, "max_size", least=1) - 1))
    at = draw(st.integers(0, len(shared)))
    count = 2 if relation == Relation.REPLACE else 1
    new, *old = draw(st.lists(records, min_size=count, max_size=count, unique=True))
    before, after = shared[:at], shared[at:]
    return Neighbours([*before, *old, *after], [*before, new, *after], relation=relation)
