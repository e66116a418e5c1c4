"""The samplers against their classes, written out in exact numbers."""

import itertools
import math
import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from dpspec.definitions import exp_bounds, rational
from dpspec.definitions._numbers import RationalLike
from dpspec.learning._trees.curves import sample_curves
from dpspec.learning._trees.mechanism import base_for, chain_roundings
from dpspec.learning._trees.terms import Question, Split, Tree
from dpspec.learning._trees.tree_sampler import sample_tree, tree_roundings
from dpspec.learning._trees.weights import ROUNDING
from dpspec.mechanisms import Coins

from ..._claim import Claim, Effort, Outcome, Profile

SOURCE = "The exponential mechanism (McSherry and Talwar 2007), by dynamic programming"

_BELOW_FLOATS = "an outcome whose probability is too small for a float"
_LEAST_FLOAT = Fraction(1, 2**1074)
_LEVELS = 3
_LOSS = [[0, 1, 2], [1, 0, 1], [2, 1, 0]]
_QUESTIONS = [Question.below(0, 1), Question.below(0, 2), Question.is_category(1, 1)]
# Two features, each chosen half of the time that a node is no leaf.
_QUESTION_PRIOR = dict(zip(_QUESTIONS, map(Fraction, ("1/8", "1/8", "1/4")), strict=True))


class SamplerCase(NamedTuple):
    """Records (bin, category, label), how many times each occurs, and which outcome to follow."""

    records: dict[tuple[int, int, int], int]
    epsilon: Fraction
    seed: int


class _Steered(Coins):
    """Coins that go where they are steered, however unlikely, and multiply up the probability."""

    def __init__(self, steer: Callable[[int], int]) -> None:
        self._steer = steer
        self.probability = Fraction(1)

    def choice(self, weights: Iterable[RationalLike]) -> int:
        offers = list(map(rational, weights))
        index = self._steer(len(offers))
        self.probability *= Fraction(offers[index], sum(offers))
        return index

    def bernoulli(self, p: RationalLike) -> bool:
        self.probability *= rational(p)
        return self.probability > 0


def _cases(profile: Profile) -> Iterator[SamplerCase]:
    kinds = list(itertools.product(range(3), range(2), range(_LEVELS)))
    for seed in range(12 if profile == "quick" else 200):
        chance = random.Random(seed)
        epsilon = Fraction((1, 5, 1600)[seed % 3])
        yield SamplerCase(Counter(chance.choices(kinds, k=12)), epsilon, seed)


def _compared(
    case: SamplerCase, found: Fraction, meant: Fraction, base: Fraction, roundings: int
) -> Outcome:
    error = roundings * ROUNDING
    paid = base ** (2 * (_LEVELS - 1)) <= exp_bounds(case.epsilon - 2 * error)[0]
    close = abs(found - meant) <= error * min(found, meant)
    tags = [_BELOW_FLOATS] * (meant < _LEAST_FLOAT)
    return Outcome(paid and close, tags=tags, note=f"Paid for: {paid}. Within the error: {close}.")


def _tree_has_its_law(case: SamplerCase) -> Outcome:
    depth, rows = 3 - case.seed % 4 // 2, list(Counter(case.records).elements())
    roundings = tree_roundings(_LEVELS, len(_QUESTIONS), depth)
    base = base_for(case.epsilon, _LEVELS - 1, roundings)

    def weight(tree: Tree | None, part: Sequence[tuple[int, ...]], left: int) -> Fraction:
        """Return the weight of a subtree, or for None the total of all that are allowed."""
        if tree is None:
            splits = [Split(q, None, None) for q in _QUESTIONS] * (left > 0)  # type: ignore[arg-type]
            return sum((weight(t, part, left) for t in [*range(_LEVELS), *splits]), Fraction(0))
        if not isinstance(tree, Split):
            cost = sum(_LOSS[row[-1]][int(tree)] for row in part)
            return base**-cost / _LEVELS / (2 if left else 1)
        feature, low, high = tree.question
        yes = weight(tree.yes, [row for row in part if low <= row[feature] < high], left - 1)
        no = weight(tree.no, [row for row in part if not low <= row[feature] < high], left - 1)
        return _QUESTION_PRIOR[tree.question] * yes * no

    coins, table = _Steered(random.Random(case.seed).randrange), np.array(rows)
    tree = sample_tree(
        table[:, :2].astype(float),
        table[:, 2],
        loss=np.array(_LOSS),
        questions=_QUESTIONS,
        depth=depth,
        epsilon=case.epsilon,
        coins=coins,
    )
    meant = weight(tree, rows, depth) / weight(None, rows, depth)
    return _compared(case, coins.probability, meant, base, roundings)


def _curves_have_their_law(case: SamplerCase) -> Outcome:
    jumps = [(range(3), range(3)), (range(-1, 2), range(-1, 1))][case.seed % 2]
    counts = np.zeros((2, 3, _LEVELS), np.int64)
    for (step, group, label), count in case.records.items():
        counts[group, step, label] = count
    roundings = chain_roundings(*counts.shape)
    base = base_for(case.epsilon, _LEVELS - 1, roundings)
    listed = [
        curve
        for curve in itertools.product(range(_LEVELS), repeat=3)
        if all(b - a in ok for (a, b), ok in zip(itertools.pairwise(curve), jumps, strict=True))
    ]

    def probability(group: int, chosen: list[int]) -> Fraction:
        own = [(x, y, n) for (x, g, y), n in case.records.items() if g == group]
        weights = {f: base ** -sum(n * abs(f[x] - y) for x, y, n in own) for f in listed}
        return Fraction(weights.get(tuple(chosen), 0)) / sum(weights.values())

    wanted = itertools.chain(*random.Random(case.seed).choices(listed, k=len(counts)))
    coins = _Steered(lambda _: next(wanted))
    curves = sample_curves(counts, jumps, case.epsilon, coins)
    meant = Fraction(math.prod(itertools.starmap(probability, enumerate(curves))))
    return _compared(case, coins.probability, meant, base, roundings)


_QUICK = Effort(generated=0, nontrivial=12, tagged={_BELOW_FLOATS: 1})
_THOROUGH = Effort(generated=0, nontrivial=200, tagged={_BELOW_FLOATS: 10})

_sampler_row = partial(Claim, source=SOURCE, listed=_cases, quick=_QUICK, thorough=_THOROUGH)

CLAIMS = [
    _sampler_row(
        id="tree-sampler-matches-spec",
        statement="A tree is drawn with weight prior times b^-cost, to within the rounding error "
        "that is charged to ε, however unlikely it is.",
        check=_tree_has_its_law,
        code=["dpspec.learning._trees.tree_sampler.sample_tree"],
    ),
    _sampler_row(
        id="curve-sampler-matches-spec",
        statement="Monotone or Lipschitz curves are drawn as from their listed class with weight "
        "b^-E, to within the rounding error that is charged to ε, however unlikely they are.",
        check=_curves_have_their_law,
        code=["dpspec.learning._trees.curves.sample_curves"],
    ),
]
