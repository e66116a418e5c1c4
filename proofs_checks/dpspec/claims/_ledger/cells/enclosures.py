"""The tracer's integrals and tails, against quadrature and scipy."""

import math
from collections.abc import Sequence
from functools import partial

import attrs
import numpy as np
from hypothesis import strategies as st

from dpspec.trace._core.accounting.distributions import Distribution
from dpspec.trace._core.cells.integrals import SPACINGS, Node, loss_bounds

from ..._claim import VACUOUS, Claim, Effort, Outcome, Profile, efforts, tagged
from .quadrature import FAMILIES, Floats, Quadrature, standard

Forest = tuple[Node, ...]

# Quadrature counts only if panels of both widths agree this well. The bounds get the same slack.
_WIDTHS, _TOLERANCE = (1.0, 0.6), 1e-8
# A smaller probability may have lost digits on its way.
_LEAST_CHANCE = 1e-250
_FAR_TAIL = 1e-9
# At the finest spacing, bounds this close are called narrow.
_NARROW = 1e-4


def _density(node: Node, dataset: int, rule: Quadrature) -> Floats:
    is_allowed = (node.low <= rule.points) & (rule.points <= node.high)
    density = rule.density(node.laws[dataset]) * is_allowed
    for child in node.children:
        own = _density(child, dataset, rule)
        # On a grid, a face includes the ties.
        density = density * (rule.beside(own, child.side) + own * bool(child.laws[0].grid))
    return density


def _chance(tree: Node, dataset: int, width: float) -> float:
    nodes = list(tree.nodes())
    bounds = [end for node in nodes for end in (node.low, node.high)]
    rule = Quadrature([node.laws[dataset] for node in nodes], bounds, width)
    return rule.total(_density(tree, dataset, rule))


def _encloses(forest: Forest, *, with_lower_bound: bool = False) -> Outcome:
    """Non-trivial if the loss is not 0, and the bounds on it end up narrow."""
    rough, chances = (
        np.array([[_chance(tree, dataset, width) for tree in forest] for dataset in (0, 1)])
        for width in _WIDTHS
    )
    nodes = [node for tree in forest for node in tree.nodes()]
    families = {node.laws[0].family for node in nodes}
    # A Gumbel's thin tail underflows. Without one, a chance of 0 is exact.
    is_known = (chances > _LEAST_CHANCE) | ((chances == 0) & ("gumbel" not in families))
    if not is_known.all() or not np.allclose(rough, chances, rtol=_TOLERANCE / 10, atol=0):
        return VACUOUS
    with np.errstate(divide="ignore"):
        first, second = np.log(chances).sum(axis=1).tolist()
    exact = 0.0 if first == second else abs(first - second)
    bounds = [loss_bounds(forest, spacing) for spacing in SPACINGS]
    tags = {
        "chain": any(child.children for node in nodes for child in node.children),
        "bounded": any(math.isfinite(end) for node in nodes for end in (node.low, node.high)),
        "far tail": max(first, second) < math.log(_FAR_TAIL),
        "mixed scales": len({node.laws[0].scale for node in nodes}) > 1,
        "mirrored": any(node.laws[0].sign < 0 for node in nodes),
    }
    least, most = bounds[-1]
    return Outcome(
        all(
            low - _TOLERANCE <= exact <= (low if with_lower_bound else high) + _TOLERANCE
            for low, high in bounds
        ),
        nontrivial=exact > _TOLERANCE and most <= least + _NARROW,
        tags=[*families, *tagged(dict(tags))],
        note=f"quadrature gives {exact}, and the bounds are {bounds}",
    )


_CENTRES = st.sampled_from([0, 1, -1, 2, 3, -4, 25, -40])
_MOVES = st.sampled_from([1, -1, 0, 2])
_SCALES = st.sampled_from([1.0, 2.0, 0.5, 3.5])
_ENDS = st.sampled_from([None] * 12 + [0, 1, -2, 3, 30, -30])


@st.composite
def _trees(draw: st.DrawFn) -> Node:
    families = draw(
        st.sampled_from(
            [*([family] for family in FAMILIES), ["laplace", "gumbel", "exponential"]],
        )
    )
    grid = draw(st.sampled_from([1.0, 0.5])) if families == ["discrete-laplace"] else 0.0
    # Half steps put discrete sums on grids that do not meet.
    unit = draw(st.sampled_from([grid, grid, grid / 2] if grid else [1.0, 0.3]))
    scales = _SCALES if draw(st.booleans()) else st.just(draw(_SCALES))

    def grown(size: int, side: int) -> Node:
        family = draw(st.sampled_from(families))
        sign = 1.0 if family.endswith("laplace") else draw(st.sampled_from([1.0, -1.0]))
        law = Distribution(family, draw(_CENTRES) * unit, draw(scales), sign, grid)
        moved = attrs.evolve(law, centre=law.centre + draw(_MOVES) * (grid or unit))
        ends = [draw(_ENDS), draw(_ENDS)]
        low = -math.inf if ends[0] is None else ends[0] * unit
        high = math.inf if ends[1] is None else ends[1] * unit
        children: list[Node] = []
        while size > 1:
            taken = draw(st.integers(1, size - 1))
            child = grown(taken, draw(st.sampled_from([-1, 1])))
            # Equal children are integrated once.
            children += [child] * draw(st.sampled_from([1, 1, 1, 3]))
            size -= taken
        return Node((law, moved), min(low, high), max(low, high), side, tuple(children))

    return grown(draw(st.sampled_from([2, 3, 4, 1, 5])), 0)


def _chain(family: str, centres: Sequence[float], sign: float, low: float) -> Forest:
    """Return sums in falling order, of which the first rises by 1 and the others fall by 1."""
    grid, nodes = float(family == "discrete-laplace"), tuple[Node, ...]()
    for at, centre in reversed(list(enumerate(centres))):
        law = Distribution(family, centre, 1 + at / 2, sign, grid)
        laws = law, attrs.evolve(law, centre=centre + (-1 if at else 1))
        nodes = (Node(laws, -math.inf if at else low, math.inf, -(at > 0), nodes),)
    return nodes


def _chains(_: Profile) -> list[Forest]:
    return [
        *(_chain(family, (0, 1, 0), 1, -math.inf) for family in FAMILIES),
        _chain("gumbel", (0, 1), -1, -1),
        _chain("laplace", (0, 30), 1, 25),
        _chain("discrete-laplace", (0, 1.5), 1, -math.inf),
        _chain("discrete-laplace", (0,), 1, 0.5),
    ]


@attrs.frozen
class _Tail:
    law: Distribution
    steps: int
    """From the centre to the point: in grid steps, or else in tenths of the scale."""
    side: int


def _exact_tail(case: _Tail) -> float:
    from scipy import stats

    law, steps = case.law, case.steps * case.side
    if law.family == "discrete-laplace":
        return float(stats.dlaplace.cdf(-steps, law.grid / law.scale))
    if law.family == "discrete-gaussian":
        every = np.arange(-1000, 1001)
        weights = stats.norm.pdf(every * law.grid, scale=law.scale)
        return float(weights[every >= steps].sum() / weights.sum())
    noise = standard(law.family)
    tail = noise.sf if case.side * law.sign > 0 else noise.cdf
    return float(tail(case.steps / 10 * law.sign))


def _tail_matches(case: _Tail) -> Outcome:
    """The chance of leaving a box that ends up to a step short of the point must be the same."""
    law, side, exact = case.law, case.side, _exact_tail(case)
    if exact < _LEAST_CHANCE:
        return VACUOUS
    point = law.centre + case.steps * (law.grid or law.scale / 10)
    with np.errstate(all="ignore"):
        tail = math.exp(law.log_tail(point, side))
    ends = (point - side * law.grid * share for share in (1, 0.5))
    outside = [law.chance_outside(*sorted([end, -side * math.inf])) for end in ends]
    return Outcome(
        all(math.isclose(each, exact, rel_tol=_TOLERANCE) for each in (tail, *outside)),
        nontrivial=exact < 1,
        tags=[law.family, *tagged({"far tail": exact < _FAR_TAIL})],
        note=f"scipy gives {exact}, the tail is {tail}, and the chance outside is {outside}",
    )


_TAIL_FAMILIES = (*FAMILIES, "gaussian", "discrete-gaussian")


def _laws(family: str, centre: float, scale: float) -> list[Distribution]:
    if family.startswith("discrete"):
        return [Distribution(family, centre, scale, grid=grid) for grid in (1.0, 0.5)]
    signs = (1.0, -1.0) if family in ("gumbel", "exponential") else (1.0,)
    return [Distribution(family, centre, scale, sign) for sign in signs]


def _tails(_: Profile) -> list[_Tail]:
    return [
        _Tail(law, steps, side)
        for family in _TAIL_FAMILIES
        for law in _laws(family, 3.0, 2.0)
        for steps in (-300, -20, -1, 0, 1, 20, 300)
        for side in (-1, 1)
    ]


_LAWS = st.builds(_laws, st.sampled_from(_TAIL_FAMILIES), _CENTRES, st.floats(0.25, 8))
_FOREST_TAGS = (*FAMILIES, "chain", "bounded", "far tail", "mixed scales", "mirrored")
_LOSS_BOUNDS = "dpspec.trace._core.cells.integrals.loss_bounds"
_own = partial(Claim, source="This project")

CLAIMS = [
    _own(
        id="tracer-integrals",
        statement="At every spacing, the bounds on a cell's loss enclose its loss by quadrature.",
        check=_encloses,
        listed=_chains,
        generated=st.sampled_from([1, 1, 1, 2]).flatmap(lambda n: st.tuples(*[_trees()] * n)),
        quick=Effort(generated=60, nontrivial=15, tagged=dict.fromkeys(_FOREST_TAGS, 1)),
        thorough=Effort(generated=600, nontrivial=150, tagged=dict.fromkeys(_FOREST_TAGS, 10)),
        code=[_LOSS_BOUNDS],
    ),
    _own(
        id="false-tracer-lower-integral",
        statement="The lower bound on a cell's loss is at least its loss by quadrature.",
        expected="refuted",
        check=partial(_encloses, with_lower_bound=True),
        listed=_chains,
        code=[_LOSS_BOUNDS],
    ),
    _own(
        id="tracer-tails",
        statement="The chance that a noisy sum passes a threshold is the one that scipy gives.",
        check=_tail_matches,
        listed=_tails,
        generated=st.builds(
            _Tail, _LAWS.flatmap(st.sampled_from), st.integers(-400, 400), st.sampled_from([-1, 1])
        ),
        code=["dpspec.trace._core.accounting.distributions.Distribution"],
        **efforts(*_TAIL_FAMILIES, "far tail"),
    ),
]
