"""Correct mechanisms whose claims have no slack, on which a false alarm is likeliest."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from hypothesis import strategies as st
from numpy.random import Generator
from numpy.typing import NDArray

from benchmarks.audit.subject import Subject
from dpspec.audit import datasets, vectors

Outputs = NDArray[Any]


def randomised_response(rng: Generator, data: Sequence[int], n: int) -> Outputs:
    """The one bit, kept with probability e/(1 + e): ε = 1."""
    return (rng.random(n) < 1 / (1 + math.e)) ^ bool(data[0])


def geometric_count(rng: Generator, data: Sequence[int], n: int) -> Outputs:
    """The count plus two-sided geometric noise of ratio e^(-1/2): ε = 1/2."""
    stop = 1 - math.exp(-0.5)
    return len(data) + rng.geometric(stop, n) - rng.geometric(stop, n)


def laplace_sum(rng: Generator, data: Sequence[float], n: int) -> Outputs:
    """The sum of records in [0, 1] plus Lap(1): ε = 1."""
    return rng.laplace(sum(data), 1.0, n)


def laplace_vector(rng: Generator, a: Sequence[float], n: int) -> Outputs:
    """Every a_i + Lap(2): ε = 1/2 when the entries move by 1 in all, 3/2 when all three do."""
    return rng.laplace(a, 2.0, (n, len(a)))


def gaussian_count(rng: Generator, data: Sequence[int], n: int) -> Outputs:
    """The count plus standard normal noise."""
    return rng.normal(len(data), 1.0, n)


def gaussian_delta(epsilon: float) -> float:
    """The least δ of `gaussian_count`: Φ(1/2 - ε) - e^ε Φ(-1/2 - ε) (Balle and Wang, 2018)."""
    cdf = NormalDist().cdf
    return cdf(0.5 - epsilon) - math.exp(epsilon) * cdf(-0.5 - epsilon)


def leaky_response(rng: Generator, data: Sequence[int], n: int) -> Outputs:
    """Randomised response that with probability 1/20 shows 2 + the bit: (1, 1/20)-DP exactly."""
    return np.where(rng.random(n) < 0.05, 2 + data[0], randomised_response(rng, data, n))


def constant_noise(rng: Generator, data: Sequence[int], n: int) -> Outputs:
    """A die that ignores the data: ε = 0."""
    return rng.integers(0, 6, n)


_BIT = datasets(st.integers(0, 1), relation="replace", min_size=1, max_size=1)
_COUNTED = datasets(st.integers(0, 3), relation="add-remove")
_UNIT = datasets(st.floats(0, 1), relation="replace")

TIGHT = [
    Subject("RandomisedResponse", randomised_response, _BIT, 1.0),
    Subject("GeometricCount", geometric_count, _COUNTED, 0.5),
    Subject("LaplaceSum", laplace_sum, _UNIT, 1.0),
    Subject("VectorL1", laplace_vector, vectors(length=3, low=0, high=5, relation="l1"), 0.5),
    Subject("VectorLinf", laplace_vector, vectors(length=3, low=0, high=5, relation="linf"), 1.5),
    Subject("GaussianCount", gaussian_count, _COUNTED, 1.0, gaussian_delta(1.0)),
    Subject("LeakyResponse", leaky_response, _BIT, 1.0, 0.05),
    Subject("IgnoresData", constant_noise, _COUNTED, 0.0),
]
