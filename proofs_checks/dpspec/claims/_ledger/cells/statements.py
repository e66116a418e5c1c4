"""What cells and keys rest on, checked on finite pipelines in exact numbers."""

import itertools
import math
from collections.abc import Hashable, Iterator
from fractions import Fraction
from functools import partial

import attrs
from hypothesis import strategies as st

from dpspec.definitions import Distribution, least_delta
from dpspec.definitions._tracing import Cell, Pipeline, Results, TracedPair, reveals_as_much

from ..._claim import VACUOUS, Claim, Outcome, Profile, efforts, tagged

Weights = tuple[int, ...]

_PATHS = list(itertools.product(range(2), range(3)))
_RATIOS = [Fraction(1), Fraction(3, 2), Fraction(2), Fraction(5)]


def _drawn(weights: Weights) -> Distribution[Hashable]:
    return Distribution.weighted(enumerate(weights))


def _weights(size: int) -> st.SearchStrategy[Weights]:
    """Mostly positive, since a result that only one side can give makes most ratios infinite."""
    every = [each for each in itertools.product(range(5), repeat=size) if any(each)]
    return st.sampled_from([each for each in every if all(each)] * 8 + every)


@attrs.frozen
class CellCase:
    """For each side, the weights of a first step, and then those of the second after each result.

    Where there are none, the first step is the only one.
    """

    sides: tuple[tuple[Weights, ...], tuple[Weights, ...]]
    outputs: tuple[tuple[Results, int], ...]
    cells: frozenset[Cell]

    def pair(self) -> TracedPair:
        output = dict(self.outputs).__getitem__
        return TracedPair(*(Pipeline(partial(self._step, side), output) for side in self.sides))

    @staticmethod
    def _step(side: tuple[Weights, ...], y: Results) -> Distribution[Hashable] | None:
        steps: dict[Results, Weights] = {(at,): each for at, each in enumerate(side[1:])}
        steps[()] = side[0]
        return _drawn(steps[y]) if y in steps else None


@st.composite
def _cell_cases(draw: st.DrawFn) -> CellCase:
    """Each path is a leaf of a tree whose first level is the output. Its cell is a node above."""
    side = st.tuples(_weights(2), _weights(3), _weights(3))
    leaves = {y: draw(st.sampled_from(list(itertools.product(range(2), repeat=3)))) for y in _PATHS}
    nodes = {leaf[: draw(st.integers(1, 3))] for leaf in leaves.values()}
    cells = (frozenset(y for y in _PATHS if leaves[y][: len(node)] == node) for node in nodes)
    outputs = tuple((y, leaf[0]) for y, leaf in leaves.items())
    return CellCase((draw(side), draw(side)), outputs, frozenset(cells))


def one_step(first: Weights, second: Weights, *cells: tuple[int, ...]) -> CellCase:
    """Return one step with four results, of which the output tells only the last from the rest."""
    outputs = tuple(((result,), int(result == 3)) for result in range(4))
    paths = frozenset(frozenset[Results]((result,) for result in cell) for cell in cells)
    return CellCase(((first,), (second,)), outputs, paths)


def _unfit_cells(_: Profile) -> list[CellCase]:
    """Sets that overlap, that mix two outputs, and that miss some paths. Each would understate."""
    families = [((0, 1), (1, 2), (3,)), ((0, 1), (2, 3)), ((0, 1), (3,))]
    return [one_step((2, 1, 2, 5), (1, 2, 1, 6), *cells) for cells in families]


def _overlapping_cells(_: Profile) -> Iterator[CellCase]:
    weights = list(itertools.product((1, 2), (1, 2), (1, 2), (5, 6)))
    for first, second in itertools.combinations(weights, 2):
        yield one_step(first, second, (0, 1), (1, 2), (3,))


def _cells_bound(case: CellCase, *, may_overlap: bool = False) -> Outcome:
    """Non-trivial if the outputs differ, and the cells are charged less than the steps."""
    pair, cells = case.pair(), case.cells
    if not pair.are_cells(cells) or (pair.overlap(cells) and not may_overlap):
        return VACUOUS
    bound, outputs = pair.cell_ratio(cells), (pair.first.outputs(), pair.second.outputs())
    if bound == math.inf:
        return VACUOUS
    left = least_delta(*outputs, ratio=Fraction(bound))
    is_nested = any(one < other for one, other in itertools.permutations(cells, 2))
    return Outcome(
        left == 0,
        nontrivial=outputs[0] != outputs[1] and bound < max(map(pair.ratio, pair.paths())),
        tags=["nested" if is_nested else "partition"],
        note=f"no cell has a ratio over {bound}, but at that ratio the outputs need δ = {left}",
    )


@attrs.frozen
class KeySide:
    """One shared step, and then a toss for each of the side's own keys.

    `keys` gives the chance that each shows, after each shared result. A key that shows is released
    in place of that result: under its own name, or else as the last shared result.
    """

    weights: Weights
    keys: tuple[tuple[Fraction, ...], ...] = ()
    name: str | None = None

    def shared(self) -> Pipeline:
        return Pipeline(lambda y: None if y else _drawn(self.weights), lambda y: y[0])

    def whole(self) -> Pipeline:
        return Pipeline(self._step, self._output)

    def average_chance(self) -> Fraction:
        return self.whole().paths().expectation(lambda y: self._output(y) != y[0])

    def _step(self, y: Results) -> Distribution[Hashable] | None:
        if not y:
            return _drawn(self.weights)
        if len(y) > len(self.keys):
            return None
        chance = dict[Hashable, Fraction](enumerate(self.keys[len(y) - 1]))[y[0]]
        return Distribution({True: chance, False: 1 - chance})

    def _output(self, y: Results) -> Hashable:
        return (self.name or len(self.weights) - 1) if any(y[1:]) else y[0]


KeyCase = tuple[KeySide, KeySide]

_KEY_CHANCES = [Fraction(1, 10), Fraction(1, 4), Fraction(1, 2), Fraction(0)]


def _key_sides(name: str, least: int) -> st.SearchStrategy[KeySide]:
    chances = st.sampled_from(_KEY_CHANCES)
    key = st.one_of(chances.map(lambda chance: (chance,) * 3), st.tuples(chances, chances, chances))
    keys = st.lists(key, min_size=least, max_size=2).map(tuple)
    return st.builds(KeySide, _weights(3), keys, st.sampled_from([name, None]))


def _one_key(_: Profile) -> Iterator[KeyCase]:
    for chances in itertools.product(_KEY_CHANCES, repeat=2):
        plain, keyed = KeySide((1, 1)), KeySide((3, 1), (chances,), "key")
        yield from ((plain, keyed), (keyed, plain))


def _keys_bound(case: KeyCase, *, on_average: bool = False) -> Outcome:
    """Non-trivial if at some ratio the keys raise δ."""
    pair = TracedPair(*(side.whole() for side in case))
    shared = TracedPair(*(side.shared() for side in case))
    outputs = pair.first.outputs(), pair.second.outputs()
    exact = [least_delta(*outputs, ratio=r) for r in _RATIOS]
    before = [least_delta(shared.first.paths(), shared.second.paths(), ratio=r) for r in _RATIOS]
    if on_average:
        delta = max(side.average_chance() for side in case)
        bounds, dominates = [delta + each for each in before], True
    else:
        delta, composed = pair.key_chance(shared), pair.with_keys(shared)
        bounds = [delta + (1 - delta) * each for each in before]
        dominates = all(reveals_as_much(composed[::way], outputs[::way]) for way in (1, -1))  # type: ignore[arg-type]
        dominates &= bounds == [least_delta(*composed, ratio=r) for r in _RATIOS]
    rows = list(zip(_RATIOS, before, exact, bounds, strict=True))
    over = [f"δ({r}) = {new} > {bound}" for r, _, new, bound in rows if new > bound]
    return Outcome(
        dominates and not over,
        nontrivial=any(new > old for _, old, new, _ in rows),
        tags=tagged(
            {
                "both sides": all(side.keys for side in case),
                "tight": any(new == bound for *_, new, bound in rows),
            }
        ),
        note=f"keys show with chance {delta}, and {over[0] if over else 'are not dominated'}",
    )


_TRACED_PAIR = "dpspec.definitions._tracing.TracedPair"
_own = partial(Claim, source="This project")

CLAIMS = [
    _own(
        id="tracing-cells",
        statement=(
            "If cells with one output each hold all the paths, and are disjoint or nested, their "
            "largest ratio is at least that of any event."
        ),
        check=_cells_bound,
        listed=_unfit_cells,
        generated=_cell_cases(),
        code=[f"{_TRACED_PAIR}.{name}" for name in ("are_cells", "overlap", "cell_ratio")],
        **efforts("nested", "partition", quick=100, thorough=1000),
    ),
    _own(
        id="false-tracing-overlapping-cells",
        statement=(
            "If cells with one output each hold all the paths, their largest ratio is at least "
            "that of any event."
        ),
        expected="refuted",
        check=partial(_cells_bound, may_overlap=True),
        listed=_overlapping_cells,
        code=[f"{_TRACED_PAIR}.cell_ratio"],
    ),
    _own(
        id="tracing-keys",
        statement=(
            "If, after every shared path, each side's own steps change the output with chance at "
            "most δ, the shared steps composed with a (0, δ) step dominate the outputs."
        ),
        check=_keys_bound,
        listed=_one_key,
        generated=st.tuples(_key_sides("old", 0), _key_sides("new", 1)),
        code=[f"{_TRACED_PAIR}.key_chance", f"{_TRACED_PAIR}.with_keys"],
        **efforts("both sides", "tight"),
    ),
    _own(
        id="false-tracing-keys-on-average",
        statement=(
            "If each side's own steps change the output with chance at most δ on average, they "
            "add at most δ to that of the shared steps."
        ),
        expected="refuted",
        check=partial(_keys_bound, on_average=True),
        listed=_one_key,
    ),
]
