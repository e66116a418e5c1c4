"""Each sampler's exact law, from its formula and not its code, and the settings to test it at."""

import functools
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from dpspec.definitions._enclosures import Enclosure
from dpspec.definitions._numbers import Exact

from .._operations import Dice
from .law import Law, ListedLaw, TailLaw

_BITS, _KEPT_LAWS = 64, 16
# Outcomes are listed out to where their weight is e^-64 of the likeliest one's. Noise that would
# take a longer list than this is bounded range by range.
_DECAY, _LONGEST_LIST = 64, 2000
# So the unlisted mass is less than this.
_REST = 1e-26


def _exp(x: Exact) -> Enclosure:
    return Enclosure.of(x).exp(_BITS)


def _weighted(weights: Mapping[int, Enclosure | Exact], rest: float = 0.0) -> ListedLaw:
    listed = Enclosure.sum(weights.values())
    total = Enclosure(listed.low, listed.high / (1 - Fraction(rest))).rounded(_BITS)
    return ListedLaw.of({z: Enclosure.of(w) / total for z, w in weights.items()}, rest)


def _around(centre: int, weights: Sequence[Enclosure]) -> ListedLaw:
    both = {centre + sign * k: weight for k, weight in enumerate(weights) for sign in (1, -1)}
    return _weighted(both, _REST)


def _below(n: int) -> Law:
    if n <= _LONGEST_LIST:
        return _choice([1] * n)
    edges = [n * k // 32 for k in range(33)]
    return TailLaw(edges, lambda z: Enclosure.of(1 - Fraction(z, n)), Fraction(1, n))


def _bernoulli(p: Enclosure | Exact) -> Law:
    return _weighted({0: 1 - p, 1: p})


def _choice(weights: Sequence[Exact]) -> Law:
    return _weighted(dict(enumerate(weights)))


def _randomised_response(base: Exact, categories: int, answer: int) -> Law:
    return _choice([base if k == answer else 1 for k in range(categories)])


def _geometric(base: Exact, value: int, low: int | None, high: int | None) -> Law:
    """The settings have both bounds or neither, and the value between them."""
    q = 1 / Fraction(base)
    if low is None or high is None:
        return _around(value, [Enclosure.of(q**k) for k in range(math.ceil(_DECAY / (1 - q)))])
    beyond = {low: 1 - q, high: 1 - q}
    return _weighted({z: q ** abs(z - value) / beyond.get(z, 1) for z in range(low, high + 1)})


def _exponential(base: Exact, scores: Sequence[int]) -> Law:
    return _choice([Fraction(base) ** (score - max(scores)) for score in scores])


@functools.lru_cache(maxsize=_KEPT_LAWS)
def _laplace(scale: Exact, centre: int = 0) -> Law:
    """With q = e^(-1/scale), Pr[Z >= z] = q^z / (1 + q) for z >= 0."""
    rate, reach = 1 / Fraction(scale), math.ceil(_DECAY * scale)
    if reach <= _LONGEST_LIST or centre:
        return _around(centre, [_exp(-k * rate) for k in range(reach + 1)])
    return TailLaw.symmetric(lambda z: _exp(-z * rate) / (1 + _exp(-rate)), rate, reach // 2)


@functools.lru_cache(maxsize=_KEPT_LAWS)
def _gaussian(variance: Exact, centre: int = 0) -> Law:
    """A sum of falling weights lies between two integrals, so Φ(-z/σ) is nearly Pr[Z >= z]."""
    reach = math.isqrt(math.ceil(2 * _DECAY * variance)) + 1
    if reach <= _LONGEST_LIST or centre:
        return _around(centre, [_exp(-Fraction(k * k) / (2 * variance)) for k in range(reach + 1)])
    sigma = Enclosure.of(variance).sqrt(_BITS)
    # The weights' sum is within 1 of their integral, which exceeds 2σ.
    peak = 1 / sigma.low

    def tail(z: int) -> Enclosure:
        integrals = (Enclosure(Fraction(-z), Fraction(1 - z)) / sigma).normal_cdf(_BITS)
        return integrals / Enclosure(1 - peak, 1 + peak)

    return TailLaw.symmetric(tail, peak, reach)


def _permute_and_flip(scores: Sequence[Exact], epsilon: Exact, sensitivity: Exact) -> Law:
    heads = [_exp(Fraction(score - max(scores)) * epsilon / (2 * sensitivity)) for score in scores]
    weights = dict.fromkeys(range(len(scores)), Enclosure.of(0))
    for order in itertools.permutations(weights):
        all_tails = Enclosure.of(1)
        for i in order:
            weights[i] += all_tails * heads[i]
            all_tails *= 1 - heads[i]
    return _weighted(weights)


LAWS: dict[str, Callable[..., Law]] = {
    "sample_below": _below,
    "sample_bernoulli": _bernoulli,
    "sample_choice": _choice,
    "sample_randomised_response": _randomised_response,
    "sample_geometric": _geometric,
    "sample_exponential": _exponential,
    "sample_bernoulli_exp": lambda gamma: _bernoulli(_exp(-gamma)),
    "sample_discrete_laplace": _laplace,
    "sample_discrete_gaussian": _gaussian,
    "sample_laplace_mechanism": lambda value, epsilon, sensitivity: _laplace(
        Fraction(sensitivity) / epsilon, value
    ),
    "sample_gaussian_mechanism": lambda value, rho, sensitivity: _gaussian(
        Fraction(sensitivity**2) / (2 * rho), value
    ),
    "sample_permute_and_flip": _permute_and_flip,
}


def settings(op: str, seed: int) -> list[tuple[Any, ...]]:
    """Return the parameters to test at. The last setting depends on the seed.

    Noise is tried below 1, at 1, at a fraction, at whole numbers and at a million.
    """
    dice = Dice.seeded(f"{op} {seed}")
    n, x = dice.between(2, 9), Fraction(dice.between(2, 24), dice.between(1, 4))
    listed: dict[str, list[tuple[Any, ...]]] = {
        "below": [(1,), (6,), (1000,), (3 * 2**30,), (n + 8,)],
        "bernoulli": [(0,), (1,), ("1/3",), ("1/1000",), (1 / (1 + x),)],
        "choice": [([1, 2, 3],), (["1/2", 0, "5/2", "1/100"],), ([n, x, 1],)],
        "randomised_response": [(3, 2, 0), ("3/2", 5, 3), (1 + x, n, 1)],
        "geometric": [(2, 0, None, None), ("11/10", 3, -2, 8), (1 + 1 / x, n, None, None)],
        "exponential": [(2, [0, 1, 3, 3]), ("11/10", [2000, 1990, 2010]), (1 + 1 / x, [n, 0, 4])],
        "bernoulli_exp": [(0,), ("1/3",), (1,), ("5/2",), (7,), (x / 8,)],
        "discrete_laplace": [("1/3",), (1,), ("3/2",), (5,), (20,), (10**6,), (x,)],
        "discrete_gaussian": [("1/4",), (1,), ("5/2",), (25,), (400,), (10**12,), (x,)],
        "laplace_mechanism": [(0, 1, 1), (100, "1/2", 3), (-n, 1 / x, 1)],
        "gaussian_mechanism": [(0, "1/2", 1), (100, "1/8", 3), (-n, 1 / x, 2)],
        "permute_and_flip": [
            ([0, 1], 1, 1),
            ([3, 0, 3, "5/2", -9], 2, "1/2"),
            ([0, n, 2, 5], 1, x),
        ],
    }
    return listed[op.removeprefix("sample_")]
