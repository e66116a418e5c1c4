"""Randomised response: the outcomes of a few coins are listed, and charged as one choice."""

import math
import random
import secrets

import numpy as np
import pandas as pd
import pytest

from tests.trace.tracing import traced

rng = np.random.default_rng()
BITS = ([True, False, True], [True, True, True])
DIGITS = ([0, 1, 3], [0, 2, 3])


def two_coins(bit):
    return bit if random.random() < 0.5 else random.random() < 0.5


def a_coin_for_each_answer(bit):
    if bit:
        return rng.random() < 0.75
    return rng.random() < 0.25


def one_hot(data):
    return np.eye(7, dtype=bool)[data]


def rappor(bits):
    kept = np.where(rng.random(bits.shape) < 0.75, rng.random(bits.shape) < 0.5, bits)
    return (rng.random(bits.shape) < np.where(kept, 0.55, 0.45)).astype(int)


def rappor_in_loops(bits):
    kept = [random.getrandbits(1) if random.random() < 0.75 else bit for bit in bits]
    return [int(random.random() < (0.55 if bit else 0.45)) for bit in kept]


RAPPOR_ODDS = (0.5125 / 0.4875) ** 2
RESPONSES = {
    "a flip": (lambda d: [x if random.random() < 0.75 else not x for x in d], BITS, 3),
    "xor": (lambda d: np.array(d) ^ (rng.random(3) > 0.8), BITS, 4),
    "binomial": (lambda d: np.array(d) ^ rng.binomial(1, 0.2, 3), BITS, 4),
    "weights": (lambda d: [rng.choice([x, not x], p=[0.8, 0.2]) for x in d], BITS, 4),
    "a die": (lambda d: [x != (secrets.randbelow(6) == 0) for x in d], BITS, 5),
    "two coins": (lambda d: [two_coins(x) for x in d], BITS, 3),
    "two branches": (lambda d: [a_coin_for_each_answer(x) for x in d], BITS, 3),
    "an estimate": (lambda d: 2 * pd.Series(d).map(two_coins).mean() - 0.5, BITS, 3),
    "one answer": (lambda d: "yes" if two_coins(all(d)) else "no", ([True], [True, False]), 3),
    "another digit": (
        lambda d: [x if rng.random() < 0.7 else rng.choice(list({0, 1, 2, 3} - {x})) for x in d],
        DIGITS,
        7,
    ),
    "any digit": (
        lambda d: [x if random.random() < 0.5 else random.randrange(4) for x in d],
        DIGITS,
        5,
    ),
    "any digits": (lambda d: np.where(rng.random(3) < 0.5, d, rng.integers(4, size=3)), DIGITS, 5),
    "unary": (lambda d: (one_hot(d) ^ (rng.random((3, 7)) < 0.25)).sum(axis=0), DIGITS, 9),
    "RAPPOR": (lambda d: rappor(one_hot(d[1])), DIGITS, RAPPOR_ODDS),
    "RAPPOR in loops": (
        lambda d: rappor_in_loops([int(d[1] == k) for k in range(3)]),
        DIGITS,
        RAPPOR_ODDS,
    ),
    "beside a sum": (
        lambda d: (sum(d) + rng.laplace(), [two_coins(x) for x in d]),
        BITS,
        3 * math.e,
    ),
}


@pytest.mark.parametrize("name", RESPONSES)
def test_a_response_is_charged_its_exact_loss(name):
    mechanism, pair, odds = RESPONSES[name]
    report = traced(mechanism, pair, epsilon=math.log(odds) * 1.001)
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(math.log(odds)))


@pytest.mark.parametrize("name", ["a flip"])
def test_a_response_over_its_claim_is_overspent(name):
    mechanism, pair, odds = RESPONSES[name]
    report = traced(mechanism, pair, epsilon=math.log(odds) * 0.99)
    assert report.verdict == "overspent"
    assert "weighted choice" in str(report)


def coin_released(data):
    coins = rng.random(3) < 0.25
    return np.array(data) ^ coins, coins


def uniform_read_again(data):
    draws = rng.random(3)
    return (np.array(data) ^ (draws < 0.25)) + 2 * (np.log(draws) < -30)


def seeded(data):
    return np.array(data) ^ (np.random.default_rng(1).random(3) < 0.25)


def second_coin_seeded(data):
    coins = random.Random(1)
    return [x if random.random() < 0.5 else coins.random() < 0.5 for x in data]


def another_rows_coin_differs(data):
    return np.array(data) ^ (rng.random(3) < [0.25 + 1e-7 * data[1], 0.25, 0.25])


def noise_released_on_a_rare_outcome(data):
    noise = rng.laplace()
    answers = [
        (x if (u := rng.random()) < 0.75 else not x, noise * (0.8 < u < 0.8001)) for x in data
    ]
    return sum(data) + noise, answers[1]


def lanes_that_meet(data):
    flips = rng.random(7) < 0.25
    flips[2] = flips[1]
    return one_hot(int(data[1]) + 1) ^ flips ^ (np.arange(7) == 1) * (data[1] and flips[5])


FAULTS = {
    "two uniforms compared": lambda d: [
        int(x) + 2 if rng.random() > rng.random() else int(two_coins(x)) for x in d
    ],
    "noise released on a rare outcome": noise_released_on_a_rare_outcome,
    "lanes that meet": lanes_that_meet,
    "only yes is hidden": lambda d: [x and random.random() < 0.75 for x in d],
    "one coin for all": lambda d: np.array(d) ^ (rng.random() < 0.25),
    "the type tells": lambda d: [x if random.random() < 0.5 else random.randrange(2) for x in d],
    "the count too": lambda d: ([two_coins(x) for x in d], sum(d)),
    "a rare leak": lambda d: ([two_coins(x) for x in d], sum(d) * (rng.normal() > 5)),
    "a rare choice": lambda d: (
        [two_coins(x) for x in d],
        sum(d) * (rng.choice(3, p=[0.5, 1e-6, 0.5 - 1e-6]) == 1),
    ),
} | {each.__name__: each for each in (coin_released, seeded, second_coin_seeded)}


@pytest.mark.parametrize("name", FAULTS)
def test_a_faulty_response_does_not_pass(name):
    assert traced(FAULTS[name], BITS, epsilon=20).verdict in ("overspent", "uncovered")


def coin_made_into_noise(data):
    draw = rng.random()
    return data[1] != (draw < 0.25), 1 - np.log(draw)


def coin_made_into_a_sign(data):
    coin = rng.integers(2)
    return data[1] != coin, 5 + (2 * coin - 1) * rng.exponential(), sum(data) + rng.laplace()


@pytest.mark.parametrize(
    "mechanism", [uniform_read_again, coin_made_into_noise, coin_made_into_a_sign]
)
def test_a_coin_that_is_also_transformed_does_not_pass(mechanism):
    assert traced(mechanism, BITS, epsilon=20).verdict != "within-claim"


def test_every_coin_that_the_data_sets_is_charged():
    report = traced(another_rows_coin_differs, BITS, epsilon=2)
    assert report.verdict == "within-claim"
    assert report.epsilon == pytest.approx(math.log(3) + 4e-7, abs=2e-8)
