"""Trees, shattering and sfat: the solver and the recursion against the literal definition."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from hypothesis import strategies as st

from dpspec import definitions, dimension
from dpspec.definitions import BinaryTree, FiniteClass, KaryTree, Node, shatters

from ... import strategies
from ..._claim import VACUOUS, Claim, Effort, Outcome, Profile

_LABELS, _POINTS = 3, 3


class Scaled(NamedTuple):
    """A class H and a scale α."""

    H: FiniteClass
    alpha: Fraction


def sfat(hypotheses: FiniteClass, alpha: Fraction | int) -> int:
    """Return the solver's sfat_α(H). It has no budget, so its two bounds meet."""
    return dimension.sfat(hypotheses, alpha).upper


@st.composite
def scales_for(draw: st.DrawFn, hypotheses: FiniteClass) -> Fraction:
    """Scales, most of them exactly a gap between two values at a point, where sfat can jump."""
    columns = zip(*hypotheses, strict=True)
    gaps = sorted({Fraction(a - b) for column in columns for a in column for b in column if a > b})
    on_a_gap = gaps and draw(st.integers(0, 3)) < 3
    return draw(st.sampled_from(gaps) if on_a_gap else strategies.scales())


@st.composite
def scaled(draw: st.DrawFn, *, min_points: int = 1, max_size: int = 10) -> Scaled:
    """Small classes of hypotheses, each with a scale that suits it."""
    hypotheses = draw(strategies.classes(min_points=min_points, max_size=max_size))
    return Scaled(hypotheses, draw(scales_for(hypotheses)))


def all_tiny(profile: Profile) -> Iterator[Scaled]:
    """Yield every class on two points with three values, and on one with seven, at each gap."""
    shapes = [(2, 3), (1, 7)] if profile == "quick" else [(2, 3), (1, 9), (3, 2)]
    for points, values in shapes:
        functions = list(itertools.product(range(values), repeat=points))
        for kept in itertools.product((False, True), repeat=len(functions)):
            hypotheses = FiniteClass(points, itertools.compress(functions, kept))
            yield from (Scaled(hypotheses, Fraction(gap)) for gap in range(1, min(values, 3)))


_trees = st.recursive(
    st.just(KaryTree()),
    lambda below: st.builds(KaryTree, st.integers(0, _POINTS - 1), st.tuples(*[below] * _LABELS)),
    max_leaves=15,
)


def _one_leaf_each(tree: KaryTree) -> Outcome:
    functions = itertools.product(range(1, _LABELS + 1), repeat=_POINTS)
    leaves = list(tree.ancestor_sets())
    reached = {sum(all(f[x] == k for x, k in pairs) for pairs in leaves) for f in functions}
    return Outcome(reached == {1}, nontrivial=tree.depth > 1)


def _solver_is_literal(case: Scaled) -> Outcome:
    found, wanted = dimension.sfat(*case), definitions.sfat(*case)
    note = f"the solver gives {found.lower} to {found.upper}, and the definition {wanted}"
    if found.certificate is None:
        return Outcome(found.lower == found.upper == wanted == -1, nontrivial=False, note=note)
    certified = found.certificate.certifies(case.H) and shatters(
        case.H, found.certificate.tree, case.alpha
    )
    agrees = found.lower == found.upper == found.certificate.depth == wanted
    return Outcome(agrees and certified, nontrivial=wanted > 0, note=note)


def _midpoint_nodes(case: Scaled) -> Iterator[Node]:
    """Yield a node midway between each two values α apart. Any cut is part of one of theirs."""
    for x in range(case.H.points):
        pairs = itertools.combinations(sorted({h[x] for h in case.H}), 2)
        yield from {Node(x, Fraction(a + b, 2)) for a, b in pairs if b - a >= case.alpha}


def _no_deeper_tree(case: Scaled) -> Outcome:
    depth, nodes = definitions.sfat(*case), list(_midpoint_nodes(case))

    def some_tree_is_shattered(depth: int) -> bool:
        trees = map(BinaryTree, itertools.product(nodes, repeat=2**depth - 1))
        return any(shatters(case.H, tree, case.alpha) for tree in trees)

    deeper = 2 ** (depth + 1) <= len(case.H)
    holds = some_tree_is_shattered(depth) and not (deeper and some_tree_is_shattered(depth + 1))
    return Outcome(holds, nontrivial=depth > 1 or (depth == 1 and deeper))


def _recursion(case: Scaled) -> Outcome:
    if not case.H:
        return VACUOUS

    def side(node: Node, edge: int) -> int:
        kept = (h for h in case.H if edge * (h[node.point] - node.witness) >= case.alpha / 2)
        return sfat(FiniteClass(case.H.points, kept), case.alpha)

    best = max((1 + min(side(n, -1), side(n, 1)) for n in _midpoint_nodes(case)), default=0)
    return Outcome(best == sfat(*case), nontrivial=best > 0, note=f"the recursion gives {best}")


CLAIMS = [
    Claim(
        id="definition-5",
        statement="In a K-ary X-valued tree, each f: X -> [K] agrees with exactly one leaf's path.",
        source="Definition 5",
        check=_one_leaf_each,
        generated=_trees,
        quick=Effort(generated=80, nontrivial=5),
        thorough=Effort(generated=500, nontrivial=40),
        code=["dpspec.definitions.KaryTree"],
    ),
    Claim(
        id="definition-6",
        statement="sfat_α(H) is the largest depth of an α-shattered tree, trying every tree.",
        source="Definition 6, and the talk",
        check=_no_deeper_tree,
        generated=scaled(max_size=5),
        quick=Effort(generated=200, nontrivial=3),
        thorough=Effort(generated=800, nontrivial=30),
        code=["dpspec.definitions.sfat", "dpspec.definitions.shatters"],
    ),
    Claim(
        id="sfat-solver-is-exact",
        statement="The solver gives the sfat of the definition, and a shattered tree that deep.",
        source="Definition 6",
        check=_solver_is_literal,
        generated=scaled(max_size=14),
        listed=all_tiny,
        quick=Effort(generated=150, nontrivial=500),
        thorough=Effort(generated=3000, nontrivial=2000),
        code=["dpspec.dimension.sfat", "dpspec.definitions.ShatteringCertificate"],
    ),
    Claim(
        id="sfat-recursion",
        statement=(
            "For nonempty H, sfat_α(H) is the maximum over x and s of "
            "1 + min(sfat_α{h(x) >= s + α/2}, sfat_α{h(x) <= s - α/2})."
        ),
        source="Follows from Definition 6",
        check=_recursion,
        generated=scaled(max_size=8),
        code=["dpspec.dimension.sfat"],
    ),
]
