import functools
import itertools
import random
import secrets
from fractions import Fraction

import numpy as np
import pytest

from dpspec.definitions import InputError
from dpspec.exact import prove
from dpspec.mechanisms import Coins

GENERATOR = np.random.default_rng(0)
made_late = functools.cache(lambda: np.random.RandomState(0))


def counting(use):
    calls = itertools.count()
    return lambda data, coins: use(next(calls), coins)


DISHONEST = {
    "random": lambda data, coins: random.random() < 1e-12,
    "numpy": lambda data, coins: np.random.random() < 1e-12,
    "the system": lambda data, coins: secrets.randbelow(10**12) == 0,
    "coins of its own": lambda data, coins: Coins().below(10**12) == 0,
    "a Generator": lambda data, coins: int(GENERATOR.integers(2)),
    "a Generator that seldom matters": lambda data, coins: GENERATOR.random() < 1e-12,
    "a generator made by the first run": lambda data, coins: made_late().rand() < 1e-12,
    "state in the output": counting(lambda call, coins: call > 100),
    "state in the tosses": counting(lambda call, coins: coins.below(2 + call % 3) > 9),
    "more tosses": counting(lambda call, coins: call > 50 and coins.below(2) > 9),
    "fewer tosses": counting(lambda call, coins: call < 3 and coins.below(2) > 9),
}


@pytest.mark.parametrize("mechanism", DISHONEST.values(), ids=DISHONEST)
def test_other_randomness_and_state_are_refused(mechanism):
    with pytest.raises(InputError, match="all randomness from `coins`"):
        prove(mechanism, [0, 1], 2, epsilon=1)


def test_a_generator_seeded_afresh_in_each_run_is_a_constant():
    proof = prove(lambda data, coins: np.random.default_rng(0).random(), [0, 1], 1, epsilon=0)
    assert proof.verdict == "proved"


def hides_its_error(data, coins):
    try:
        return coins.bernoulli(0.3)
    except Exception:
        return 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"mechanism": lambda data: 0}, "Every run raises TypeError"),
        ({"mechanism": hides_its_error}, "is a float"),
        ({"mechanism": lambda data, coins: coins.bernoulli([Fraction(1), 1.0][data[0]])}, "float"),
        ({"mechanism": lambda data, coins: coins.choice([1, [1, 1.0][data[0]]])}, "float"),
        ({"mechanism": lambda data, coins: object()}, "cannot be compared"),
        ({"mechanism": lambda data, coins: data[0], "symmetric": True}, "symmetric=True is false"),
        ({"records": [0]}, "hold trivially"),
        ({"records": [0, 5], "relation": "l1"}, "hold trivially"),
        ({"records": [0, 0]}, "repeats"),
        ({"records": ["a", "b"], "relation": "linf"}, "not a number"),
        ({"size": 10**9}, "out of range"),
        ({"relation": "swap"}, "unknown"),
        ({"epsilon": -1}, "out of range"),
        ({"epsilon": float("nan")}, "not a number"),
    ],
)
def test_bad_requests_name_their_cause(options, cause):
    usual = {"mechanism": lambda data, coins: 0, "records": [0, 1], "size": 2, "epsilon": 1}
    with pytest.raises(InputError, match=cause):
        prove(**(usual | options))
