"""The cases that several rows share: every tiny class, and generated structured ones."""

import itertools
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple, TypedDict

from hypothesis import strategies as st

from dpspec.definitions import KaryTree, LabelledClass
from dpspec.definitions._reducing_trees import LEAF

from ..._claim import Effort, Profile
from ...strategies import labelled_classes, structured_classes

PAPER = "Golowich (2021)"
SPEC = "The literal specification"
REPAIR = "This project's repair"

POSITIVE = "positive dimension"

CLASSES = st.one_of(structured_classes(), labelled_classes())


class Efforts(TypedDict):
    """The two keywords of a Claim that say how hard to try."""

    quick: Effort
    thorough: Effort


def efforts(*tags: str, quick: int = 40, thorough: int = 400, least: int = 10) -> Efforts:
    """Return both profiles' efforts. Each asks for `least` non-trivial cases, or 10 times that.

    The thorough profile also asks for `least` cases with each tag.
    """
    return {
        "quick": Effort(generated=quick, nontrivial=least),
        "thorough": Effort(
            generated=thorough, nontrivial=10 * least, tagged=dict.fromkeys(tags, least)
        ),
    }


def only_listed(quick: int = 1, thorough: int = 1) -> Efforts:
    """Return the efforts of a row that generates nothing, given its least non-trivial counts."""
    return {
        "quick": Effort(generated=0, nontrivial=quick),
        "thorough": Effort(generated=0, nontrivial=thorough),
    }


def tagged(conditions: dict[str, object]) -> list[str]:
    """Return the tags whose conditions are true."""
    return [tag for tag, condition in conditions.items() if condition]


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
