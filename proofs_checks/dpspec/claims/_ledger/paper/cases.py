"""The cases that several rows share: every tiny class, and generated structured ones."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from hypothesis import strategies as st

from dpspec.definitions import KaryTree, LabelledClass
from dpspec.definitions._reducing_trees import LEAF

from ..._claim import VACUOUS, Claim, Outcome, Profile
from ...strategies import labelled_classes, structured_classes

PAPER = "Golowich (2021)"
SPEC = "The literal specification"
REPAIR = "This project's repair"

POSITIVE = "positive dimension"

CLASSES = st.one_of(structured_classes(), labelled_classes())


def paper_row(id: str, *, source: str = "", **fields: Any) -> Claim:
    """Return a row whose source, unless it is given, follows from its id.

    "lemma-10" is the paper's Lemma 10. "lemma-14-repaired" and "lemma-30-sharpened" are our own.
    """
    if not source and id.endswith(("-repaired", "-sharpened")):
        source = REPAIR
    elif not source:
        kind, number = id.split("-")
        source = f"{PAPER}, {kind.title()} {int(number)}"
    return Claim(id=id, source=source, **fields)


def if_irreducible(check: Callable[[LabelledClass], Outcome]) -> Callable[[LabelledClass], Outcome]:
    """Return `check` under the premise that the class is irreducible, and so has an SOA."""
    return lambda g: check(g) if g.is_irreducible() else VACUOUS


def subclasses(labelled: LabelledClass, largest: int | None = None) -> Iterator[LabelledClass]:
    """Yield the nonempty subclasses with at most `largest` members, the smaller first."""
    for size in range(1, min(len(labelled), largest or len(labelled)) + 1):
        yield from map(labelled.subclass, itertools.combinations(labelled, size))


def all_classes(points: int, labels: int, largest: int | None = None) -> Iterator[LabelledClass]:
    """Yield every nonempty class on these points and labels, up to the `largest` size."""
    functions = itertools.product(range(1, labels + 1), repeat=points)
    return subclasses(LabelledClass.of(functions), largest)


def tiniest_classes(profile: Profile) -> Iterable[LabelledClass]:
    """Every class on 2 points and 3 labels; in the quick profile, those of at most 4 members."""
    return all_classes(2, 3, 4 if profile == "quick" else None)


def tiny_classes(profile: Profile) -> Iterator[LabelledClass]:
    """Every class on 2 points and 3 labels, or 1 point and 5 labels.

    The thorough profile adds those of at most 4 members on 2 points and 4 labels, and of at most 3
    members on 3 points and 3 labels.
    """
    yield from all_classes(2, 3)
    yield from all_classes(1, 5)
    if profile == "thorough":
        yield from (g for g in all_classes(2, 4, 4) if max(map(max, g.members)) == 4)
        yield from all_classes(3, 3, 3)


@cache
def all_trees(points: int, labels: int, depth: int) -> tuple[KaryTree, ...]:
    """Return every K-ary tree of depth at most `depth`."""
    if depth == 0:
        return (LEAF,)
    below = list(itertools.product(all_trees(points, labels, depth - 1), repeat=labels))
    return (LEAF, *(KaryTree(x, children) for x in range(points) for children in below))


@st.composite
def trees(draw: st.DrawFn, labelled: LabelledClass, depth: int) -> KaryTree:
    """Trees of depth at most `depth` that branch on wherever the class has several members."""
    if depth == 0 or len(labelled) < 2:
        return LEAF
    point = draw(st.integers(0, labelled.points - 1))
    below = {k: draw(trees(part, depth - 1)) for k, part in labelled.parts(point).items()}
    return KaryTree(point, (below.get(k, LEAF) for k in range(1, labelled.labels + 1)))


@st.composite
def large_subclasses(draw: st.DrawFn, labelled: LabelledClass) -> LabelledClass:
    """Nonempty subclasses that lack a few members, and so often keep the dimension."""
    members = list(labelled)
    dropped = draw(st.lists(st.sampled_from(members), min_size=1, max_size=3))
    return labelled.subclass(set(members) - set(dropped) or members[:1])


class Nested(NamedTuple):
    """Classes H ⊂ G."""

    G: LabelledClass
    H: LabelledClass


def tiny_nested(profile: Profile) -> Iterator[Nested]:
    """Every subclass of each of the tiniest classes."""
    return (Nested(g, h) for g in tiniest_classes(profile) for h in subclasses(g))


NESTED = CLASSES.flatmap(lambda g: st.builds(Nested, st.just(g), large_subclasses(g)))
