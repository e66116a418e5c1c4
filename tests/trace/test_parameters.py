"""Samplers whose parameters depend on the data, though their draws nearly always agree."""

import random

import numpy as np
import pytest

from dpspec.mechanisms import Coins
from tests.trace.tracing import traced

rng = np.random.default_rng()
BIT = ([0], [1])
TINY, MANY = 1e-9, 10**9

OF_A_BIT = {
    "geometric": lambda x: np.random.geometric(1 - x * TINY),
    "geometrics": lambda x: rng.geometric([0.5, 1 - (1 + x) * TINY])[1],
    "exponential": lambda x: rng.exponential(1 + x) > 200,
    "expovariate": lambda x: random.expovariate(1 + x) > 200,
    "poisson": lambda x: rng.poisson(x * TINY),
    "by keyword": lambda x: rng.poisson(lam=x * TINY, size=2),
    "with a size": lambda x: np.random.negative_binomial(1, 1 - x * TINY, (2, 2)),
    "binomial": lambda x: rng.binomial(5, x * TINY),
    "logistic": lambda x: rng.logistic(x) > 200,
    "dirichlet": lambda x: rng.dirichlet([1, 1 + x])[0] < TINY,
    "covariance": lambda x: rng.multivariate_normal([0, 0], [[2 + x, 1], [1, 2]])[0] > 200,
    "gammavariate": lambda x: random.gammavariate(1, 1 + x) > 200,
}
POPULATIONS = {
    "integers": lambda x: rng.integers(MANY + x) == MANY,
    "randrange": lambda x: random.randrange(MANY + x) == MANY,
    "below": lambda x: Coins().below(MANY + x) == MANY,
    "trials": lambda x: rng.binomial(2 + x, TINY),
    "numpy's choice": lambda x: rng.choice(np.append(np.zeros(10**4), x)),
    "choice": lambda x: random.choice(["no"] * 10**4 + [["no", "yes"][x]]),
    "sample": lambda x: random.sample(range(MANY + x), 1) == [MANY],
    "uniform": lambda x: int(rng.uniform(0, 1 + x * TINY)),
}


@pytest.mark.parametrize("release", (OF_A_BIT | POPULATIONS).values(), ids=OF_A_BIT | POPULATIONS)
def test_a_parameter_that_depends_on_the_data_is_uncovered(release):
    report = traced(lambda data: (data[0] + rng.laplace(), release(data[0])), BIT)
    assert (report.verdict, report.findings[0].kind) == ("uncovered", "scale-differs")
    public = traced(lambda data: (data[0] + rng.laplace(), release(1)), BIT)
    assert (public.verdict, public.epsilon) == ("within-claim", pytest.approx(1))


@pytest.mark.parametrize("release", OF_A_BIT.values(), ids=OF_A_BIT)
def test_later_noise_does_not_excuse_it(release):
    report = traced(lambda data: (release(data[0]), data[0] + rng.laplace()), BIT)
    assert report.verdict == "uncovered"


def test_a_bare_geometric_is_uncovered():
    assert traced(lambda data: np.random.geometric(1 - data[0] / 1e6), BIT).verdict == "uncovered"


@pytest.mark.parametrize(
    "statistic",
    [
        lambda d: d[rng.integers(len(d))],
        lambda d: d[Coins().below(len(d))],
        lambda d: random.choice(d),
        lambda d: rng.choice(d, len(d)).mean(),
        lambda d: rng.binomial(len(d), 0.5) > 1,
        lambda d: rng.beta(2, 3, len(d)).mean(),
        lambda d: rng.beta(np.full(len(d), 2), 3).mean(),
    ],
)
def test_records_may_be_drawn_from_before_noise_is_added(statistic):
    report = traced(lambda data: float(statistic(data)) + rng.laplace())
    assert report.verdict == "within-claim"
