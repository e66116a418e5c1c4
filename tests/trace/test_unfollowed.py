"""What cannot be followed is "could-not-trace", with its line. A leak that was seen is not."""

import random
import secrets
from decimal import Decimal

import numpy as np
import pytest

from tests.trace.tracing import traced

rng = np.random.default_rng()


def as_decimal(data):
    return len(data) + Decimal(rng.laplace())


def logistic(data):
    return len(data) + rng.logistic()


def gammas(data):
    return np.round(len(data) + rng.gamma(1, 1, 40) - rng.gamma(1, 1, 40))


def cauchy_by_hand(data):
    return f"{len(data) + np.tan(np.pi * (rng.random() - 0.5))}"


def only_compared(data):
    return len(data) - 2.5 + 1e2 * np.tan(np.pi * (rng.random() - 0.5)) > 0, len(
        data
    ) + rng.laplace()


def from_coins(data):
    return len(data) + geometric() - geometric()


def geometric():
    return next(count for count in range(999) if secrets.randbelow(3) == 0)


@pytest.mark.parametrize(
    "release", [as_decimal, logistic, gammas, cauchy_by_hand, only_compared, from_coins]
)
def test_noise_that_is_not_followed_is_named(release):
    report = traced(release)
    assert (report.verdict, report.findings) == ("could-not-trace", ())
    drawing = geometric if release is from_coins else release
    assert f"test_unfollowed.py:{drawing.__code__.co_firstlineno + 1}" in report.cause


SEEN = {
    "beside it": lambda d: (logistic(d), len(d)),
    "in one entry": lambda d: len(d) + rng.logistic(size=40) * (np.arange(40) > 0),
    "unused noise": lambda d: (rng.laplace(), len(d)),
    "clipped noise": lambda d: len(d) + np.clip(rng.laplace(), -9, 9),
    "bounded noise": lambda d: len(d) + rng.uniform(-9, 9),
    "seeded noise": lambda d: len(d) + np.random.default_rng(0).logistic(),
    "a parameter": lambda d: rng.logistic(scale=len(d)) * 0,
    "a gate": lambda d: len(d) if rng.poisson(1) else None,
    "a sample": lambda d: sum(x for x in d if random.random() < 0.5),
    "a shuffle": lambda d: random.sample(d, 2),
}


@pytest.mark.parametrize("name", SEEN)
def test_a_leak_that_was_seen_stays_uncovered(name):
    assert traced(SEEN[name]).verdict == "uncovered"
