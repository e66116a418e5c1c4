"""The argument for the tails against enumeration, on generated programs."""

import math
import operator
import random
from fractions import Fraction

import pytest

from dpspec.definitions import Relation
from dpspec.exact._claim import ExactClaim
from dpspec.exact._comparison import compare
from dpspec.exact._domain import FiniteDomain
from dpspec.exact._exploration import Exploration
from dpspec.exact._paths import Runner
from dpspec.exact._tails.argument import bound_tails

DOMAIN = FiniteDomain([0, 1], 1, 1, Relation.REPLACE, False)
JOINS = operator.add, operator.sub, operator.mul, max, min, operator.floordiv


def program(rng, depth, draws):
    """Return a function of a bit and the coins, with no more draws than the list `draws` holds."""
    kind = rng.choice(["noisy", "noisy", "number"] + ["join", "if", "toss", "toss"] * (depth > 0))
    if kind == "noisy" and draws:
        draw, offset = draws.pop(), program(rng, depth - 1, [])
        return lambda bit, coins: offset(bit, coins) + draw(coins)
    if kind in ("noisy", "number"):
        table = rng.choices(range(1, 4), k=2) if kind == "noisy" else [rng.randrange(1, 4)] * 2
        return lambda bit, coins: table[bit]
    one, other, test = (program(rng, depth - 1, draws) for _ in range(3))
    if kind == "join":
        join = rng.choice(JOINS)
        return lambda bit, coins: join(one(bit, coins), other(bit, coins))
    if kind == "if":
        return lambda bit, coins: (one if test(bit, coins) > 2 else other)(bit, coins)
    odds = [Fraction(rng.randrange(1, 4), 4) for _ in range(2)]
    toss = [operator.methodcaller(rng.choice(["bernoulli", "bernoulli_exp"]), p) for p in odds]
    return lambda bit, coins: (one if toss[bit](coins) else other)(bit, coins)


def bounds(seed, *claim):
    """Return the argument, and what enumeration alone finds."""
    rng = random.Random(seed)
    laws = ["discrete_laplace"] + ["discrete_gaussian"] * (claim[0] is None)
    draws = [operator.methodcaller(rng.choice(laws), rng.choice(["1/2", 1])) for _ in range(2)]
    function = program(rng, 3, draws)
    runner, exact = Runner(lambda data, coins: function(data[0], coins)), ExactClaim.of(*claim)
    explored = {(bit,): Exploration(runner, lambda bit=bit: [bit]) for bit in (0, 1)}
    for each in explored.values():
        each.advance(1000, lambda: False)
    found = compare(exact, DOMAIN, explored, None, lambda: False)
    return bound_tails(runner, DOMAIN, exact, lambda: False), found


@pytest.mark.parametrize("unit", ["ratio", "rho"])
def test_no_bound_lies_below_what_enumeration_finds(unit, seeds=range(40)):
    met = 0
    for seed in seeds:
        argument, found = bounds(seed, *((1, 0) if unit == "ratio" else (None, 0, 1)))
        upper, lower = getattr(argument, unit), getattr(found, f"{unit}_lower")
        assert lower <= upper, seed
        met += upper < math.inf and lower not in (0, 1) and lower > 0.99 * upper
    assert met >= len(seeds) // 10
