"""FilterStep and SOAFilter as printed: Golowich (2021), Algorithms 1 and 2.

Lemmas 14 and 18 are false of them. They are here so that the counterexamples run.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache

import attrs

from ._classes import as_function
from ._errors import InputError, brief
from ._irreducibility import LabelledClass, Labelling, agrees, distance
from ._numbers import whole
from ._reducing_trees import TreeChoice, reducing_tree, shallowest_tree
from ._trees import Pair


def filter_levels(lbar: int, r: int, dimension: int) -> list[int]:
    """Return l(r, t) = l-bar (r + 2)^t, for t = 0, ..., d."""
    return [lbar * (r + 2) ** t for t in range(dimension + 1)]


@attrs.frozen(slots=False)
class Filter:
    """What the printed and the repaired filter are both given: a nonempty class F, l-bar and χ."""

    labelled: LabelledClass
    lbar: int = attrs.field(kw_only=True)
    chi: int = attrs.field(kw_only=True)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.labelled, LabelledClass) or not self.labelled:
            raise InputError(
                f"{brief(self.labelled)} is not a nonempty LabelledClass. "
                "Pass LabelledClass.of(rows)."
            )
        whole(self.lbar, "lbar", least=1)
        whole(self.chi, "chi", least=1)

    def _levels(self, r: int) -> list[int]:
        return filter_levels(self.lbar, r, self.labelled.dimension)


def as_labelling(g: Iterable[int], points: int) -> Labelling:
    """Return `g` as a function from `points` points to labels."""
    labelling = tuple(whole(label, "label", least=1) for label in as_function(g))
    if len(labelling) != points:
        raise InputError(f"g={brief(labelling)} does not fit. Give it {points} labels.")
    return labelling


@attrs.frozen
class Visit:
    """A set A in Q(j, s), which SOAFilter reached in round j after s reducing trees."""

    j: int
    s: int
    pairs: frozenset[Pair]


@attrs.frozen(slots=False)
class PrintedFilter(Filter):
    """The filter of F, with r_max = d + 1, tau_max = (2 + 2χ)(d + 1) and l(r, t) = l-bar (r + 2)^t.

    What the paper leaves free is an argument. FilterStep takes the classes of one (r, t) in the
    order of their places in `first`, and the others after them, by their members. `choose_kept`
    picks among the kept classes that qualify, `choose_point` among the points where SOA is far
    from g, and `choose_tree` gives a tree of at most a given depth that reduces a class.
    """

    first: Sequence[LabelledClass] = attrs.field(default=(), kw_only=True)
    choose_kept: Callable[[list[LabelledClass]], LabelledClass] = attrs.field(
        default=operator.itemgetter(0), kw_only=True
    )
    choose_point: Callable[[list[int]], int] = attrs.field(default=min, kw_only=True)
    choose_tree: TreeChoice = attrs.field(default=shallowest_tree, kw_only=True)

    @cached_property
    def representatives(self) -> Mapping[LabelledClass, LabelledClass]:
        """FilterStep: the map H -> L_rep(H). The kept classes are those that it fixes.

        For t = 0..d and r = d + 1 down to 0, each restriction H of dimension d - t and level
        >= l(r, t) is seen once. A kept L of that dimension represents H if some set A of fewer than
        l(r, t) pairs has dim F|A = d - t, and SOA_L and SOA_H agree with A. Otherwise H is kept.
        """
        d = self.labelled.dimension
        places = {h: place for place, h in enumerate(self.first)}
        ordered = sorted(
            self.labelled.restrictions(),
            key=lambda h: (places.get(h, len(places)), list(h)),
        )
        found: dict[LabelledClass, LabelledClass] = {}
        for t in range(d + 1):
            kept: list[LabelledClass] = []
            for r in range(d + 1, -1, -1):
                level = self._levels(r)[t]
                for h in ordered:
                    if h not in found and h.dimension == d - t and h.level >= level:
                        found[h] = self._represent(h, kept, level)
                        kept += [h] if found[h] == h else []
        return found

    @cached_property
    def kept(self) -> tuple[LabelledClass, ...]:
        """The classes that FilterStep keeps, in the order in which it kept them."""
        return tuple(h for h, kept in self.representatives.items() if h == kept)

    def visits(self, g: Iterable[int]) -> Iterator[Visit]:
        """Step 4 of SOAFilter: yield each set A of each Q(j, s).

        It takes SOA_F, so it raises InputError if F is reducible.
        """
        target = as_labelling(g, self.labelled.points)
        for j in range(self.labelled.dimension + 1):
            queue: list[frozenset[Pair]] = [frozenset()]
            for s in range(self.labelled.dimension + 1):
                yield from (Visit(j, s, pairs) for pairs in queue)
                queue = [a | more for a in queue for more in self._extensions(a, target, j)]

    def __call__(self, g: Iterable[int]) -> frozenset[LabelledClass]:
        """SOAFilter: return the set R_g of kept classes."""
        target, d = as_labelling(g, self.labelled.points), self.labelled.dimension
        outputs = set()
        for visit in self.visits(target):
            b = self.labelled.restrict(visit.pairs)
            if distance(b.soa, target) <= self._tau(visit.j):
                level = self._levels(d - visit.j)[d - b.dimension]
                if fitting := self.kept_agreeing(visit.pairs, level):
                    outputs.add(self.choose_kept(fitting))
        radius = (2 + 2 * self.chi) * (d + 1)
        return frozenset(kept for kept in outputs if distance(kept.soa, target) <= radius)

    def kept_agreeing(self, pairs: Iterable[Pair], level: int) -> list[LabelledClass]:
        """Return the kept L with dim L = dim F|A and level >= `level` whose SOA agrees with A."""
        a = list(pairs)
        dimension = self.labelled.restrict(a).dimension
        return [
            kept
            for kept in self.kept
            if kept.dimension == dimension and kept.level >= level and agrees(kept.soa, a)
        ]

    def _tau(self, j: int) -> int:
        return j * (2 + 2 * self.chi) + 2 + self.chi

    def _represent(self, h: LabelledClass, kept: list[LabelledClass], level: int) -> LabelledClass:
        own = frozenset(enumerate(h.soa))

        def qualifies(other: LabelledClass) -> bool:
            shared = own.intersection(enumerate(other.soa))
            return _reaches(self.labelled, shared, h.dimension, level - 1)

        fitting = list(filter(qualifies, kept))
        return self.choose_kept(fitting) if fitting else h

    def _extensions(self, a: frozenset[Pair], g: Labelling, j: int) -> Iterator[frozenset[Pair]]:
        """Steps 4(a)iii and iv: the ancestor sets that are added to A."""
        b, tau, d = self.labelled.restrict(a), self._tau(j), self.labelled.dimension
        far = [x for x, label in enumerate(b.soa) if abs(label - g[x]) > tau]
        if not far:
            return
        x, levels = self.choose_point(far), self._levels(d - j)[d - b.dimension :]
        for y in b.parts(x):
            if abs(y - g[x]) <= tau - 1:
                tree = reducing_tree(b, (x, y), levels, choose=self.choose_tree)
                paths = (path for path, _ in tree.leaves(b))
                yield from (frozenset(path) for path in paths if agrees(g, path, within=tau - 1))


@lru_cache(maxsize=2**12)
def _reaches(labelled: LabelledClass, pairs: frozenset[Pair], dimension: int, size: int) -> bool:
    """Return whether some set A of at most `size` of the `pairs` has dim F|A = `dimension`."""
    if labelled.restrict(pairs).dimension > dimension:
        return False
    reached = {labelled}
    for _ in range(min(size, len(pairs))):
        if any(part.dimension == dimension for part in reached):
            return True
        larger = (part for part in reached if part.dimension > dimension)
        reached = {part.restrict([pair]) for part in larger for pair in pairs}
    return any(part.dimension == dimension for part in reached)
