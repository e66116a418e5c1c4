"""Classes of functions X -> {1, ..., K}, with the structure that the paper's lemmas turn on.

Small random classes have level 0 or dimension 0, and labels too close for a filter to tell apart.
So these have high levels (point functions), ties between top labels (a jitter of 1), and gaps of
every size up to K.
"""

import itertools
from collections.abc import Iterable
from functools import cache

from hypothesis import strategies as st

from dpspec.definitions import LabelledClass
from dpspec.definitions._irreducibility import Labelling
from dpspec.definitions._numbers import whole

# The radii of the filters are between 3 and about 35, so most gaps should be too.
_NEAR = 24


@cache
def _gaps(largest: int) -> st.SearchStrategy[int]:
    return st.one_of(
        [st.integers(2, min(bound, largest)) for bound in (4, _NEAR // 2, _NEAR, largest)]
    )


@cache
def _digits(count: int, base: int) -> st.SearchStrategy[list[int]]:
    # One draw for them all: Hypothesis charges by the draw, and these are most of a class.
    return st.binary(min_size=count, max_size=count).map(lambda raw: [b % base for b in raw])


@cache
@st.composite
def _rows(draw: st.DrawFn, count: int, points: int, base: int) -> list[Labelling]:
    digits = draw(_digits(count * points, base))
    return [tuple(digits[i * points : (i + 1) * points]) for i in range(count)]


@cache
@st.composite
def _palette(draw: st.DrawFn, max_labels: int) -> tuple[int, int, int]:
    """Three labels at least 2 apart, each of which leaves room for a jitter of 1."""
    low, high = draw(st.tuples(*[_gaps((max_labels - 2) // 2)] * 2))
    first, second, third = draw(st.permutations([1, 1 + low, 1 + low + high]))
    return first, second, third


def _plus(f: Iterable[int], g: Iterable[int]) -> Labelling:
    return tuple(a + b for a, b in zip(f, g, strict=True))


def spikes(count: int, floor: int = 1, spike: int = 3) -> list[Labelling]:
    """Return the `count` point functions on `count` points."""
    return [tuple(spike if x == at else floor for x in range(count)) for at in range(count)]


@st.composite
def labelled_classes(
    draw: st.DrawFn, *, max_points: int = 3, max_labels: int = 5, max_size: int = 10
) -> LabelledClass:
    """Nonempty classes with no structure, and few labels."""
    points = draw(st.integers(1, whole(max_points, "max_points", least=1)))
    size = draw(st.integers(1, whole(max_size, "max_size", least=1)))
    rows = draw(_rows(size, points, whole(max_labels, "max_labels", least=1)))
    return LabelledClass.of(_plus(row, [1] * points) for row in rows)


@st.composite
def clustered_classes(
    draw: st.DrawFn, *, max_points: int = 4, max_labels: int = 150, max_size: int = 12
) -> LabelledClass:
    """Nonempty classes whose members lie 0 or 1 above one of a few far-apart centres."""
    points = draw(st.integers(1, whole(max_points, "max_points", least=1)))
    palette = draw(_palette(whole(max_labels, "max_labels", least=6)))
    size = draw(st.integers(1, whole(max_size, "max_size", least=1)))
    picks = draw(_rows(draw(st.integers(2, 5)), points, draw(st.integers(2, 3))))
    centres = itertools.cycle([palette[i] for i in pick] for pick in picks)
    return LabelledClass.of(map(_plus, centres, draw(_rows(size, points, 2))))


@st.composite
def point_function_classes(
    draw: st.DrawFn, *, max_labels: int = 150, max_size: int = 8
) -> LabelledClass:
    """Functions that leave a constant at one point each, by 2 or more; perhaps with the constant.

    They have dimension 1, and a level near their number.
    """
    size = draw(st.integers(2, whole(max_size, "max_size", least=2)))
    floor, spike, _ = draw(_palette(whole(max_labels, "max_labels", least=6)))
    if draw(st.booleans()):
        return LabelledClass.of([(floor,) * (size - 1), *spikes(size - 1, floor, spike)])
    return LabelledClass.of(spikes(size, floor, spike))


@st.composite
def product_classes(
    draw: st.DrawFn,
    first: st.SearchStrategy[LabelledClass],
    second: st.SearchStrategy[LabelledClass],
) -> LabelledClass:
    """Products on disjoint domains, whose dimensions add."""
    return LabelledClass.of(f + g for f, g in itertools.product(draw(first), draw(second)))


@st.composite
def _glued_classes(draw: st.DrawFn, max_labels: int, max_size: int) -> LabelledClass:
    """Unions of point-function families, which a few more points tell apart, by 1 or by far."""
    floor, spike, other = draw(_palette(max_labels))
    families, heads = draw(st.integers(2, min(4, max_size))), draw(st.integers(1, 3))
    width = draw(st.integers(1, min(7, max_size - families + 1)))
    head_labels = (floor, floor + 1, floor + 1, floor, other, other + 1, spike)
    rows: list[Labelling] = []
    for after, head in zip(
        reversed(range(families)), draw(_rows(families, heads, len(head_labels))), strict=True
    ):
        room = min(width, max_size - len(rows) - after)
        size = draw(st.integers(1, room)) if rows else room
        lift = draw(st.integers(0, 1))
        family = draw(st.permutations(spikes(width, floor + lift, spike)))[:size]
        rows += [(*(head_labels[i] for i in head), *tail) for tail in family]
    return LabelledClass.of(rows)


@st.composite
def orbited_classes(draw: st.DrawFn, max_labels: int, *, width: int = 0) -> LabelledClass:
    """An irreducible core, and a jittered satellite that is far from it at two or three points.

    The satellite can be cut out at any of those points, so the filter's cells overlap. With a
    `width`, it has level `width` - 1 and dimension 1, and the core has dimension 2.
    """
    floor, spike, far = draw(_palette(max_labels - 1))
    core, tails = spikes(3, floor, spike), [(floor,) * width, *spikes(width, floor, spike)]
    if width:
        core = [f + g for f, g in itertools.product(core, repeat=2)]
    heads, spread = draw(st.integers(2, 3)), draw(st.integers(2, 3))
    jitters = st.tuples(*[st.integers(0, spread - 1)] * heads)
    lifts = draw(st.lists(jitters, min_size=2, max_size=2 if width else 3, unique=True))
    satellite = [
        (*(far + up for up in lift), *[floor] * len(core[0]), *tail)
        for lift, tail in itertools.product(lifts, tails)
    ]
    return LabelledClass.of([(*[floor] * heads, *f, *[floor] * width) for f in core] + satellite)


@st.composite
def _jittered(
    draw: st.DrawFn, source: st.SearchStrategy[LabelledClass], extra: int
) -> LabelledClass:
    """The classes with up to `extra` more members, each 0 or 1 above an old one at each point."""
    labelled = draw(source)
    originals = draw(st.lists(st.sampled_from(list(labelled)), max_size=extra))
    jitters = draw(_rows(len(originals), labelled.points, 2))
    return LabelledClass.of([*labelled, *map(_plus, originals, jitters)])


def structured_classes(
    *, max_labels: int = 150, max_size: int = 14
) -> st.SearchStrategy[LabelledClass]:
    """Clusters, point functions, and their unions and products; most have a jitter of 1."""
    whole(max_labels, "max_labels", least=7)
    half = whole(max_size, "max_size", least=6) // 2
    extra = max_size // 4

    def families(size: int) -> st.SearchStrategy[LabelledClass]:
        return point_function_classes(max_labels=max_labels, max_size=min(size, 8))

    def clusters(points: int, size: int) -> st.SearchStrategy[LabelledClass]:
        return clustered_classes(max_points=points, max_labels=max_labels, max_size=size)

    return st.one_of(
        _glued_classes(max_labels, max_size),
        clusters(4, max_size),
        orbited_classes(max_labels),
        _jittered(families(max_size - extra), extra),
        product_classes(families(half), clusters(2, 2)),
        product_classes(families(3), clusters(2, max_size // 3) | families(max_size // 3)),
    )
