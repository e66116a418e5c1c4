"""Cases for the repaired filter: a class F, and a subclass G that meets a premise on its level."""

import copy
import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from hypothesis import strategies as st

from dpspec.definitions import LabelledClass
from dpspec.definitions._irreducibility import Labelling, distance
from dpspec.dimension._irreducibility.levels import LabelClass
from dpspec.learning import StabilityFilter

from ..._claim import Profile
from ...strategies import structured_classes
from ...strategies._labelled import orbited_classes, spikes
from .cases import large_subclasses, tiniest_classes

# Cells overlap in few other kinds of class. A width of 7 gives the level that Theorem R asks of a G
# with 0 < dim G < d; for dim G = d the filter has one output, whatever g is.
_KINDS = [structured_classes(), orbited_classes(150), orbited_classes(150, width=7)]
OVERLAPPING = st.sampled_from([0, 0, 0, 1, 1, 2]).flatmap(_KINDS.__getitem__)

Premise = Callable[[int, int], int]
"""The level asked of G when l-bar = 1, given d and dim G."""


def theorem_r_level(d: int, dimension: int) -> int:
    return int((d + 4) ** (d - dimension))


def lemma_18_level(d: int, _: int) -> int:
    return int((d + 3) ** d)


class FilterCells:
    """The implementation's filter, with its bit sets read back as classes."""

    def __init__(self, f: LabelledClass, *, chi: int = 1, lbar: int = 1) -> None:
        self.filter = StabilityFilter(f, chi=chi, lbar=lbar)
        table = self.filter._table
        self._cell = {mask: f.subclass(table.space.rows(mask)) for mask in table.cells}
        self.cells = frozenset(self._cell.values())
        self.soa = {self._cell[mask]: soa for mask, soa in table.soa.items()}
        self.owners, self.representatives = (
            {self._cell[mask]: self._cell[kept] for mask, kept in mapping.items()}
            for mapping in (table.owner, table.representative)
        )

    def __call__(self, g: Labelling) -> frozenset[LabelledClass]:
        """Return the classes that are output for g."""
        return frozenset(self._cell[mask] for mask in self.filter._classes(g))

    def after_each_round(self, g: Labelling) -> Iterator[frozenset[LabelledClass]]:
        """Yield the classes that are output for g by the first round, the first two, and so on."""
        for rounds in range(1, len(self.filter._radii) + 1):
            shorter = copy.copy(self.filter)
            shorter._radii = self.filter._radii[:rounds]
            yield frozenset(self._cell[mask] for mask in shorter._classes(g))


class Filtering(NamedTuple):
    """Classes G ⊂ F, and the filter's parameters."""

    F: LabelledClass
    G: LabelledClass
    chi: int = 1
    lbar: int = 1


@st.composite
def filterings(draw: st.DrawFn, premise: Premise) -> Filtering:
    """G is a leaf of a decomposition of part of F, so it meets the premise."""
    f, lbar = draw(OVERLAPPING), draw(st.sampled_from([1, 1, 1, 2]))
    space, d = LabelClass(f), f.dimension
    parts = [space.everything, space.mask(draw(large_subclasses(f)))]
    parts += [
        part for _, part in space.branches(space.everything, draw(st.integers(0, f.points - 1)))
    ]
    parts += [part for _, part in space.branches(space.everything, 0)]
    found = {
        f.subclass(space.rows(leaf.members))
        for part in parts
        for leaf in space.decompose(part, lambda dimension: lbar * premise(d, dimension))
    }
    ordered = sorted(found, key=lambda leaf: (-len(leaf), list(leaf)))
    g = draw(st.sampled_from([leaf for leaf in ordered if 0 < leaf.dimension < d] or ordered))
    # Outputs vary with g when a member is within χ of the last radius, 5 + χ + d (4 + 2χ), from G.
    gaps = {distance(h, g.least_soa) - 5 - 4 * d for h in f}
    sensitive = [chi for chi in range(1, 50) if any(0 < n - 2 * d * chi <= 2 * chi for n in gaps)]
    return Filtering(f, g, draw(st.sampled_from(sensitive or [1, 2, 5])), lbar)


def swept(profile: Profile) -> Iterator[Filtering]:
    """Yield a core with a jittered satellite G, of dimension 0 or 1, at gaps around the radii."""
    lifts = [((0, 0), (0, 1), (1, 0)), ((0, 1), (1, 0), (2, 1), (1, 1)), ((0, 0), (0, 1))]
    for d, chi in itertools.product((1, 2), (1, 2) if profile == "quick" else (1, 2, 3, 4, 5)):
        core = [sum(rows, ()) for rows in itertools.product(spikes(3, floor=6, spike=9), repeat=d)]
        tails = [()] if d == 1 else [(6,) * 7, *spikes(7, floor=6, spike=9)]
        radius = 5 + chi + d * (4 + 2 * chi)
        gaps = range(radius - chi + 1, radius + chi + 1)
        for gap, heads in itertools.product(gaps, lifts if d == 1 else lifts[2:]):
            g = [
                (6 + gap + a, 6 + gap + b, *[6] * 3 * d, *tail) for a, b in heads for tail in tails
            ]
            f = LabelledClass.of([(6, 6, *row, *tails[0]) for row in core] + g)
            if f.subclass(g).is_irreducible():
                yield Filtering(f, f.subclass(g), chi)
            if d == 1:
                yield from (Filtering(f, f.subclass([member]), chi) for member in g)


def chained() -> LabelledClass:
    """Return a class whose cells H and L both meet a cell B, and have SOAs at distance 2."""
    core = [(1, 1, 1, 1, *f, *g) for f, g in itertools.product(spikes(3), repeat=2)]
    chain = [(9, 10, 10, 1), (9, 9, 10, 2), (10, 9, 9, 3)]
    return LabelledClass.of(core + [(*row, *[1] * 6) for row in chain])


def crossed() -> Iterator[LabelledClass]:
    """Yield classes with two cells of dimension 1 that share few or many members.

    So they overlap without meeting, or meet with unequal levels.
    """
    core = [(1, 1, *f, *g, *[1] * 6) for f, g in itertools.product(spikes(3), repeat=2)]
    for sizes in itertools.product((1, 2, 4), (4, 6), (4, 6)):
        heads = zip([(9, 9), (9, 10), (10, 9)], sizes, strict=True)
        rows = [(*head, *[1] * 6, *tail) for head, size in heads for tail in spikes(6)[:size]]
        yield LabelledClass.of(core + rows)


def tiny_and_swept(profile: Profile) -> Iterator[Filtering]:
    """Yield the tiniest classes, the crossed and chained ones, and some of the swept ones."""
    for f in itertools.chain(tiniest_classes(profile), crossed(), [chained()]):
        yield Filtering(f, f.subclass(list(f)[-1:]))
    yield from itertools.islice(swept(profile), 0, None, 3 if profile == "quick" else 7)
