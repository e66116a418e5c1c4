"""The samplers, each run `draws` times on one tape of coins."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dpspec.definitions import InputError
from dpspec.definitions._internal import Exact
from dpspec.mechanisms import (
    Coins,
    Exponential,
    Geometric,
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


def on_tape(sample: Callable[..., Any], coins_of: Callable[[bytes], Any]) -> Callable[..., Any]:
    """Return the operation (..., draws, tape) of `sample(coins, ...)`."""

    def run(*arguments: Any) -> dict[str, Any]:
        *parameters, draws, tape = arguments
        if draws > MOST_DRAWS:
            raise InputError(f"draws={draws} is too many. Ask for at most {MOST_DRAWS}.")
        coins = coins_of(tape)
        outputs = [sample(coins, *parameters) for _ in range(draws)]
        return {"outputs": outputs, "bits": coins.used}

    return run


def sampler(
    name: str, parameters: Mapping[str, Shape], output: Shape, sample: Callable[..., Any]
) -> Operation:
    """Return the operation that runs `sample(coins, *parameters)` on a tape."""
    return Operation(
        name,
        {**parameters, "draws": POSITIVE, "tape": TAPE},
        record({"outputs": list_of(output), "bits": NATURAL}),
        on_tape(sample, TapeCoins),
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


_BOUND = or_else(INTEGER, None)

OPERATIONS = [
    sampler("below", {"n": RATIONAL}, RATIONAL, Coins.below),
    sampler("bernoulli", {"p": RATIONAL}, BOOLEAN, Coins.bernoulli),
    sampler("choice", {"weights": list_of(RATIONAL)}, INTEGER, Coins.choice),
    sampler(
        "randomised_response",
        {"base": RATIONAL, "categories": INTEGER, "answer": INTEGER},
        INTEGER,
        _randomised_response,
    ),
    sampler(
        "geometric",
        {"base": RATIONAL, "value": INTEGER, "low": _BOUND, "high": _BOUND},
        INTEGER,
        _geometric,
    ),
    sampler("exponential", {"base": RATIONAL, "scores": list_of(INTEGER)}, INTEGER, _exponential),
    sampler(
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
]
