import random
from collections import Counter
from fractions import Fraction

import pytest

from dpspec.definitions import InputError
from dpspec.mechanisms import Coins, TapeCoins


def first_attempts(toss, width):
    """The outcome of every tape on which the first `width` bits are accepted."""
    outcomes = Counter()
    for value in range(2**width):
        coins = TapeCoins((value << (16 - width)).to_bytes(2, "big"))
        outcome = toss(coins)
        outcomes[outcome] += coins.used == width
    return outcomes


def test_every_toss_is_exact_over_all_tapes():
    assert first_attempts(lambda c: c.below(5), 3) == dict.fromkeys(range(5), 1)
    assert first_attempts(lambda c: c.bernoulli("4/14"), 3) == {True: 2, False: 5}
    assert first_attempts(lambda c: c.choice(["2/3", 0, 4]), 3) == {0: 1, 2: 6}


def test_a_tape_is_read_from_the_top_and_rejects():
    coins = TapeCoins(bytes([0b111_101_01, 0b1_0000000]))
    assert (coins.below(5), coins.used) == (3, 9)


def test_a_certain_outcome_takes_no_bits():
    coins = TapeCoins(b"")
    assert (coins.below(1), coins.bernoulli(1), coins.choice([0, 7])) == (0, True, 1)
    with pytest.raises(InputError, match="ran out"):
        coins.below(2)


def test_only_a_seed_makes_coins_repeat():
    assert Coins(seed=1).below(2**128) == Coins(seed=1).below(2**128)
    draws = set()
    for _ in range(2):
        random.seed(0)
        draws.add(Coins().below(2**128))
    assert len(draws) == 2


@pytest.mark.parametrize(
    ("method", "argument"),
    [
        ("below", 0),
        ("below", 2.0),
        ("bernoulli", 0.5),
        ("bernoulli", Fraction(3, 2)),
        ("choice", []),
        ("choice", [0, 0]),
        ("choice", [2, -1]),
        ("choice", [0.5, 0.5]),
        ("choice", {"a": 1}),
    ],
)
def test_bad_tosses_are_refused(method, argument):
    with pytest.raises(InputError):
        getattr(Coins(seed=0), method)(argument)
