"""Mechanisms on finite noise, each with a claim and the verdict that it deserves."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from dpspec.exact import Proof, prove
from dpspec.mechanisms import Coins, Exponential, Geometric, RandomisedResponse


class Case(NamedTuple):
    """A call of `prove`, its right verdict, and e^ε where that has a closed form."""

    mechanism: Callable[[list[int], Coins], object]
    options: dict[str, Any]
    verdict: str
    ratio: Fraction | float | None = None

    def run(self) -> Proof:
        """Make the call."""
        return prove(self.mechanism, **self.options)


def randomised_response(data: list[int], coins: Coins) -> list[int]:
    """Each answer is true with weight 3."""
    return [RandomisedResponse(3).sample(answer, coins) for answer in data]


def truncated_geometric(data: list[int], coins: Coins) -> int:
    """The sum, with noise of base 9/8, clamped to 0..5."""
    return Geometric("9/8", low=0, high=5).sample(sum(data), coins)


def exponential(data: list[int], coins: Coins) -> int:
    """A vote among three with base 2.

    Of four votes, all for another or all but one, the loser's chance goes from 1/18 to 2/11.
    """
    return Exponential(2).sample([data.count(option) for option in range(3)], coins)


@cache
def _noisy(value: int, base: Fraction, low: int, high: int) -> list[Fraction]:
    """The weights of low..high for `value` plus clamped geometric noise."""
    return [Geometric(base, low=low, high=high).probability(value, k) for k in range(low, high + 1)]


def noisy_max(queries: list[int], coins: Coins) -> int:
    """The first index of the largest noisy query, each clamped to -1..3.

    By composition it is (4 ln 3/2)-DP. The textbook's 2 ln 3/2 shifts the winner's noise by 2,
    which the clamp does not allow.
    """
    noisy = [coins.choice(_noisy(query, Fraction(3, 2), -1, 3)) for query in queries]
    return noisy.index(max(noisy))


def sparse_vector(
    threshold_base: Fraction, query_base: Fraction | None, cutoff: float
) -> Callable[[list[int], Coins], list[bool]]:
    """One draw of the threshold, then one toss for each query: is its noisy value above it?"""

    @cache
    def above(gap: int) -> Fraction:
        if query_base is None:
            return Fraction(gap <= 0)
        return Geometric(query_base, high=gap).probability(0, gap)

    def mechanism(queries: list[int], coins: Coins) -> list[bool]:
        threshold = coins.choice(_noisy(1, threshold_base, -12, 14)) - 12
        answers: list[bool] = []
        for query in queries:
            if sum(answers) < cutoff:
                answers.append(coins.bernoulli(above(threshold - query)))
        return answers

    return mechanism


def _queries(epsilon: str) -> dict[str, Any]:
    return {"records": [0, 1, 2], "size": 4, "relation": "linf", "epsilon": epsilon}


# With e^(ε/4) = u, SVT1 has the bases u^2 and u, SVT4 u and u^3, and SVT6 u^2 and u^2.
_U = Fraction(5, 4)
_SVT = _queries(f"ln({_U**4})")
_BITS = {"records": [0, 1], "size": 3}

CASES = {
    "randomised response": Case(
        randomised_response, _BITS | {"epsilon": "ln(3)"}, "proved", Fraction(3)
    ),
    "truncated geometric": Case(
        truncated_geometric,
        {"records": [0, 1], "size": 5, "epsilon": "ln(9/8)"},
        "proved",
        Fraction(9, 8),
    ),
    "exponential mechanism": Case(
        exponential,
        {"records": [0, 1, 2], "size": 4, "epsilon": "ln(4)"},
        "proved",
        Fraction(2, 11) / Fraction(1, 18),
    ),
    "report noisy max": Case(noisy_max, _queries("ln(81/16)"), "proved"),
    "the same, claiming the unclamped bound": Case(noisy_max, _queries("ln(9/4)"), "violation"),
    "sparse vector (SVT1)": Case(sparse_vector(_U**2, _U, 1), _SVT, "proved"),
    "SVT4": Case(sparse_vector(_U, _U**3, 1), _SVT, "violation"),
    "SVT5": Case(sparse_vector(_U**2, None, math.inf), _SVT, "violation", math.inf),
    "SVT6": Case(sparse_vector(_U**2, _U**2, math.inf), _SVT, "violation"),
    "ε one part in a million too small": Case(
        randomised_response, _BITS | {"epsilon": math.log(3) * (1 - 1e-6)}, "violation", Fraction(3)
    ),
}
