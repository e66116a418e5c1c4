"""The samplers, and random requests for them.

Each is run `draws` times: on one tape of coins, or on coins of its own.
"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import attrs

from dpspec.definitions import InputError
from dpspec.definitions._numbers import Exact
from dpspec.mechanisms import (
    Coins,
    DiscreteGaussian,
    DiscreteLaplace,
    Exponential,
    Geometric,
    PermuteAndFlip,
    RandomisedResponse,
    SparseSelection,
    TapeCoins,
)

from .._encodings import (
    BOOLEAN,
    INTEGER,
    LABELS,
    NATURAL,
    POSITIVE,
    RATIONAL,
    TAPE,
    Encoding,
    list_of,
    or_else,
    record,
)
from .dice import Dice
from .dimension import in_any_spelling
from .operation import Generator, Operation

# A draw may take no bits, so the tape alone does not bound the work.
MOST_DRAWS = 10_000
_BASES = ("2", "3", "3/2", "5/2", "4/3", "11/10", "1729/1024")


def _draws(sample: Callable[..., Any], coins: Any, *arguments: Any) -> list[Any]:
    *parameters, draws = arguments
    if draws > MOST_DRAWS:
        raise InputError(f"draws={draws} is too many. Ask for at most {MOST_DRAWS}.")
    return [sample(coins, *parameters) for _ in range(draws)]


def on_tape(sample: Callable[..., Any], coins_of: Callable[[bytes], Any]) -> Callable[..., Any]:
    """Return the operation (..., draws, tape) of `sample(coins, ...)`."""

    def run(*arguments: Any) -> dict[str, Any]:
        coins = coins_of(arguments[-1])
        return {"outputs": _draws(sample, coins, *arguments[:-1]), "bits": coins.used}

    return run


@attrs.frozen
class ExactSampler:
    """A function `sample(coins, *parameters)`, with the encodings of its parameters and output."""

    name: str
    parameters: Mapping[str, Encoding]
    output: Encoding
    sample: Callable[..., Any]
    generate: Generator
    since: int = 1

    def on_tape(self) -> Operation:
        """Return the operation that runs it on a tape."""
        return Operation(
            self.name,
            {**self.parameters, "draws": POSITIVE, "tape": TAPE},
            record({"outputs": list_of(self.output), "bits": NATURAL}),
            on_tape(self.sample, TapeCoins),
            self.generate,
            since=self.since,
        )

    def on_own_coins(self, coins: Coins) -> Operation:
        """Return the operation that runs it with no tape, so that only its law can be tested."""
        return Operation(
            f"sample_{self.name}",
            {**self.parameters, "draws": POSITIVE},
            list_of(self.output),
            lambda *arguments: _draws(self.sample, coins, *arguments),
            since=2,
        )


def _randomised_response(coins: Coins, base: Exact, categories: int, answer: int) -> int:
    if categories > MOST_DRAWS:
        raise InputError(f"categories={categories} is too many. Use at most {MOST_DRAWS}.")
    return RandomisedResponse(base, categories=categories).sample(answer, coins)


def _geometric(coins: Coins, base: Exact, value: int, low: int | None, high: int | None) -> int:
    return Geometric(base, low=low, high=high).sample(value, coins)


def _exponential(coins: Coins, base: Exact, scores: Sequence[int]) -> int:
    return Exponential(base).sample(scores, coins)


def _sparse_selection(
    coins: Coins, base: Exact, delta: Exact, set_size: int, sets: Sequence[Sequence[Any]]
) -> Any:
    return SparseSelection(base, delta, set_size).sample(sets, coins)


def _laplace_mechanism(coins: Coins, value: int, epsilon: Exact, sensitivity: int) -> int:
    return DiscreteLaplace.calibrated(epsilon, sensitivity=sensitivity).sample(value, coins)


def _gaussian_mechanism(coins: Coins, value: int, rho: Exact, sensitivity: int) -> int:
    return DiscreteGaussian.calibrated(rho=rho, sensitivity=sensitivity).sample(value, coins)


def _permute_and_flip(
    coins: Coins, scores: Sequence[Exact], epsilon: Exact, sensitivity: Exact
) -> int:
    return PermuteAndFlip.calibrated(epsilon, sensitivity=sensitivity).sample(scores, coins)


def _any_base(dice: Dice) -> Fraction:
    """Return the base of a mechanism's weights."""
    return Fraction(dice.pick(_BASES))


def random_tape(dice: Dice, *, most_draws: int = 6, length: int = 256) -> dict[str, Any]:
    """Return the arguments that every sampler has."""
    return {"draws": dice.between(1, most_draws), "tape": dice.tape(length)}


def _random_below(dice: Dice) -> dict[str, Any]:
    if dice.one_in(2):
        n = 2 ** dice.pick((0, 1, 3, 8, 16, 31, 32, 53, 64, 100)) + dice.between(0, 2) - 1
    else:
        n = dice.between(1, 20)
    return {"n": max(1, n), **random_tape(dice)}


def _random_bernoulli(dice: Dice) -> dict[str, Any]:
    denominator = dice.pick((1, 2, 3, 4, 5, 7, 10, 100, 10**20))
    p = Fraction(dice.between(0, denominator), denominator)
    return {"p": in_any_spelling(dice, p), **random_tape(dice)}


def _random_choice(dice: Dice) -> dict[str, Any]:
    unit = dice.pick((Fraction(1), Fraction(2), Fraction(1, 10), Fraction(6, 7)))
    weights = dice.several(1, 5, lambda: unit * dice.between(0, 4) / dice.pick((1, 1, 3)))
    weights[-1] += dice.pick((0, 0, 0, 1, 2**60)) or not any(weights)
    return {"weights": weights, **random_tape(dice)}


def _random_randomised_response(dice: Dice) -> dict[str, Any]:
    categories = dice.between(2, 6)
    answer = dice.between(0, categories - 1)
    return {
        "base": _any_base(dice),
        "categories": categories,
        "answer": answer,
        **random_tape(dice),
    }


def _random_geometric(dice: Dice) -> dict[str, Any]:
    low = dice.between(-3, 2)
    high = low + dice.between(0, 6)
    return {
        "base": _any_base(dice),
        "value": dice.between(-4, 6),
        "low": None if dice.one_in(3) else low,
        "high": None if dice.one_in(3) else high,
        **random_tape(dice),
    }


def _random_exponential(dice: Dice) -> dict[str, Any]:
    shift, spread = dice.pick((0, -3, 2000)), dice.pick((2, 5, 5, 40))
    scores = dice.several(1, 6, lambda: shift + dice.between(0, spread))
    return {"base": _any_base(dice), "scores": scores, **random_tape(dice, most_draws=4)}


def _random_sparse_selection(dice: Dice) -> dict[str, Any]:
    length, set_size = dice.between(1, 2), dice.between(1, 3)
    items = dice.several(1, 4, lambda: [dice.pick((1, 2, 10, 9)) for _ in range(length)])
    return {
        "base": Fraction(dice.pick(_BASES[:5])),
        "delta": Fraction(dice.pick(("1", "1/2", "1/4", "2/3", "1/10", "1/1000000"))),
        "set_size": set_size,
        "sets": dice.several(0, 8, lambda: dice.several(0, set_size, lambda: dice.pick(items))),
        **random_tape(dice),
    }


def _rate(dice: Dice) -> Fraction:
    return Fraction(dice.between(1, 12), dice.pick((1, 2, 3, 10)))


def _random_bernoulli_exp(dice: Dice) -> dict[str, Any]:
    denominator = dice.pick((1, 2, 3, 10, 10**20))
    gamma = Fraction(dice.between(0, dice.pick((1, 3, 3, 10**9)) * denominator), denominator)
    return {"gamma": in_any_spelling(dice, gamma), **random_tape(dice, length=512)}


def _random_discrete_laplace(dice: Dice) -> dict[str, Any]:
    scale = _rate(dice) * dice.pick((1, 1, 1, 10**6, 10**20 + 1))
    return {"scale": in_any_spelling(dice, scale), **random_tape(dice, most_draws=4, length=1024)}


def _random_discrete_gaussian(dice: Dice) -> dict[str, Any]:
    """Just below a large square, a root taken in floats is one too large."""
    if dice.one_in(3):
        root = dice.pick((1, 2, 3, 10**6, 10**9, 10**20)) + dice.between(0, 3)
        variance = root**2 - Fraction(dice.pick(("0", "1/2", "2/3")))
    else:
        variance = _rate(dice)
    return {
        "variance": in_any_spelling(dice, variance),
        **random_tape(dice, most_draws=4, length=2048),
    }


def _random_mechanism(budget: str, dice: Dice) -> dict[str, Any]:
    return {
        "value": dice.pick((0, 7, -3, 2**53 - 1)),
        budget: in_any_spelling(dice, _rate(dice) / dice.pick((1, 4, 1000))),
        "sensitivity": dice.pick((1, 2, 3, 100)),
        **random_tape(dice, most_draws=4, length=2048),
    }


def _random_permute_and_flip(dice: Dice) -> dict[str, Any]:
    shift, unit = dice.pick((0, -5, 10**20)), Fraction(1, dice.pick((1, 2, 3)))
    return {
        "scores": dice.several(dice.pick((1, 3)), 6, lambda: shift + unit * dice.between(0, 4)),
        "epsilon": _rate(dice),
        "sensitivity": Fraction(dice.pick(("1", "2", "1/2", "5/3"))),
        **random_tape(dice, length=512),
    }


_BOUND = or_else(INTEGER, None)

_FIRST_VERSION = [
    ExactSampler("below", {"n": RATIONAL}, RATIONAL, Coins.below, _random_below),
    ExactSampler("bernoulli", {"p": RATIONAL}, BOOLEAN, Coins.bernoulli, _random_bernoulli),
    ExactSampler("choice", {"weights": list_of(RATIONAL)}, INTEGER, Coins.choice, _random_choice),
    ExactSampler(
        "randomised_response",
        {"base": RATIONAL, "categories": INTEGER, "answer": INTEGER},
        INTEGER,
        _randomised_response,
        _random_randomised_response,
    ),
    ExactSampler(
        "geometric",
        {"base": RATIONAL, "value": INTEGER, "low": _BOUND, "high": _BOUND},
        INTEGER,
        _geometric,
        _random_geometric,
    ),
    ExactSampler(
        "exponential",
        {"base": RATIONAL, "scores": list_of(INTEGER)},
        INTEGER,
        _exponential,
        _random_exponential,
    ),
    ExactSampler(
        "sparse_selection",
        {
            "base": RATIONAL,
            "delta": RATIONAL,
            "set_size": POSITIVE,
            "sets": list_of(list_of(LABELS)),
        },
        or_else(LABELS, None),
        _sparse_selection,
        _random_sparse_selection,
    ),
]
_SECOND_VERSION = [
    ExactSampler(
        "bernoulli_exp", {"gamma": RATIONAL}, BOOLEAN, Coins.bernoulli_exp, _random_bernoulli_exp
    ),
    ExactSampler(
        "discrete_laplace",
        {"scale": RATIONAL},
        RATIONAL,
        Coins.discrete_laplace,
        _random_discrete_laplace,
    ),
    ExactSampler(
        "discrete_gaussian",
        {"variance": RATIONAL},
        RATIONAL,
        Coins.discrete_gaussian,
        _random_discrete_gaussian,
    ),
    ExactSampler(
        "laplace_mechanism",
        {"value": INTEGER, "epsilon": RATIONAL, "sensitivity": POSITIVE},
        RATIONAL,
        _laplace_mechanism,
        partial(_random_mechanism, "epsilon"),
    ),
    ExactSampler(
        "gaussian_mechanism",
        {"value": INTEGER, "rho": RATIONAL, "sensitivity": POSITIVE},
        RATIONAL,
        _gaussian_mechanism,
        partial(_random_mechanism, "rho"),
    ),
    ExactSampler(
        "permute_and_flip",
        {"scores": list_of(RATIONAL), "epsilon": RATIONAL, "sensitivity": RATIONAL},
        INTEGER,
        _permute_and_flip,
        _random_permute_and_flip,
    ),
]

_SAMPLERS = _FIRST_VERSION + [attrs.evolve(sampler, since=2) for sampler in _SECOND_VERSION]
SAMPLERS = {sampler.name: sampler for sampler in _SAMPLERS}
OPERATIONS = [sampler.on_tape() for sampler in _SAMPLERS]
