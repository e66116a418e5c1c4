"""The samplers, each run `draws` times: on one tape of coins, or on coins of their own."""

from collections.abc import Callable, Mapping, Sequence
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

from .._shapes import (
    BOOLEAN,
    INTEGER,
    LABELS,
    NATURAL,
    POSITIVE,
    RATIONAL,
    TAPE,
    Shape,
    list_of,
    or_else,
    record,
)
from .operation import Operation

# A draw may take no bits, so the tape alone does not bound the work.
MOST_DRAWS = 10_000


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
class Sampler:
    """A function `sample(coins, *parameters)`, with the encodings of its parameters and output."""

    name: str
    parameters: Mapping[str, Shape]
    output: Shape
    sample: Callable[..., Any]
    since: int = 1

    def on_tape(self) -> Operation:
        """Return the operation that runs it on a tape."""
        return Operation(
            self.name,
            {**self.parameters, "draws": POSITIVE, "tape": TAPE},
            record({"outputs": list_of(self.output), "bits": NATURAL}),
            on_tape(self.sample, TapeCoins),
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


_BOUND = or_else(INTEGER, None)

_SAMPLERS = [
    Sampler("below", {"n": RATIONAL}, RATIONAL, Coins.below),
    Sampler("bernoulli", {"p": RATIONAL}, BOOLEAN, Coins.bernoulli),
    Sampler("choice", {"weights": list_of(RATIONAL)}, INTEGER, Coins.choice),
    Sampler(
        "randomised_response",
        {"base": RATIONAL, "categories": INTEGER, "answer": INTEGER},
        INTEGER,
        _randomised_response,
    ),
    Sampler(
        "geometric",
        {"base": RATIONAL, "value": INTEGER, "low": _BOUND, "high": _BOUND},
        INTEGER,
        _geometric,
    ),
    Sampler("exponential", {"base": RATIONAL, "scores": list_of(INTEGER)}, INTEGER, _exponential),
    Sampler(
        "sparse_selection",
        {
            "base": RATIONAL,
            "delta": RATIONAL,
            "set_size": POSITIVE,
            "sets": list_of(list_of(LABELS)),
        },
        or_else(LABELS, None),
        _sparse_selection,
    ),
    Sampler("bernoulli_exp", {"gamma": RATIONAL}, BOOLEAN, Coins.bernoulli_exp, since=2),
    Sampler("discrete_laplace", {"scale": RATIONAL}, RATIONAL, Coins.discrete_laplace, since=2),
    Sampler(
        "discrete_gaussian", {"variance": RATIONAL}, RATIONAL, Coins.discrete_gaussian, since=2
    ),
    Sampler(
        "laplace_mechanism",
        {"value": INTEGER, "epsilon": RATIONAL, "sensitivity": POSITIVE},
        RATIONAL,
        _laplace_mechanism,
        since=2,
    ),
    Sampler(
        "gaussian_mechanism",
        {"value": INTEGER, "rho": RATIONAL, "sensitivity": POSITIVE},
        RATIONAL,
        _gaussian_mechanism,
        since=2,
    ),
    Sampler(
        "permute_and_flip",
        {"scores": list_of(RATIONAL), "epsilon": RATIONAL, "sensitivity": RATIONAL},
        INTEGER,
        _permute_and_flip,
        since=2,
    ),
]

SAMPLERS = {sampler.name: sampler for sampler in _SAMPLERS}
OPERATIONS = [sampler.on_tape() for sampler in _SAMPLERS]
