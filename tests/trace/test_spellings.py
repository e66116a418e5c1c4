"""Noise is followed however it is written, and each spelling has faulty twins that do not pass."""

import math
import random
import statistics
from math import log

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from tests.trace.tracing import source_at, traced

rng = np.random.default_rng()
FROM_NOTHING = ([], [0.5])


def counts(data):
    return np.array([len(data), 7, 7])


def by_sign(scale, size=None, guard=0.0):
    u = rng.random(size) - 0.5
    return -scale * np.sign(u) * np.log(1 - 2 * abs(u) + guard)


def by_copysign(scale, loc=0.0):
    u = random.uniform(-0.5, 0.5)
    return loc - math.copysign(scale, u) * math.log1p(-2 * math.fabs(u))


def by_branches(scale, turn=0.5, upper=1):
    u = random.random()
    return scale * log(2 * u) if u < turn else -upper * scale * log(2 - 2 * u)


def on_two_lines(value, scale):
    u = random.random() - 0.5
    if u < 0:
        return value + scale * math.log(1 + 2 * u)
    return value - scale * math.log(1 - 2 * u)


def by_where(scale, turn=0.5):
    u = rng.random(3)
    return scale * np.where(u < turn, np.log(2 * u), -np.log(2 * (1 - u)))


def coin(chance=0.5):
    return 1 if random.random() < chance else -1


def with_column(data, noise):
    return pd.DataFrame({"n": counts(data), "noise": noise})


def into_buffer(data, scale):
    noise = np.empty(3)
    rng.standard_normal(out=noise)
    np.multiply(noise, scale, out=noise)
    total = counts(data) * 1.0
    total += noise
    return total


def into_result(data, scale):
    total = np.zeros(3)
    np.add(counts(data), rng.laplace(scale=scale, size=3), out=total)
    return total


def box_muller():
    return math.sqrt(-2 * math.log(random.random())) * math.cos(2 * math.pi * random.random())


def exponentials(total, scale):
    return total + rng.exponential(scale, 3) - rng.exponential(scale, 3)


LAPLACE = {
    "np.sum": lambda d, b: np.sum([len(d), rng.laplace(scale=b)]),
    "np.sum of rows": lambda d, b: np.sum([counts(d), rng.laplace(0, b, 3)], axis=0),
    "array's sum": lambda d, b: np.array([rng.laplace(scale=b), len(d), 2]).sum(),
    "add.reduce": lambda d, b: np.add.reduce([len(d), rng.laplace(scale=b)]),
    "sum": lambda d, b: sum([len(d), rng.laplace(scale=b)]),
    "fsum": lambda d, b: math.fsum([len(d), rng.laplace(scale=b)]),
    "frame's sum": lambda d, b: with_column(d, rng.laplace(0, b, 3)).sum(axis=1),
    "cumsum": lambda d, b: np.cumsum(counts(d)) + np.cumsum(rng.laplace(0, b, 3)),
    "sign": lambda d, b: len(d) + by_sign(b),
    "sign, vector": lambda d, b: counts(d) + by_sign(np.array([b, 1, 2]), 3),
    "sign, pandas": lambda d, b: with_column(d, by_sign(b, 3)).sum(axis=1),
    "copysign": lambda d, b: len(d) + by_copysign(b),
    "copysign, loc": lambda d, b: by_copysign(b, len(d)),
    "branches": lambda d, b: len(d) + by_branches(b),
    "two lines": lambda d, b: on_two_lines(len(d), b),
    "where": lambda d, b: counts(d) + by_where(b),
    "ratio": lambda d, b: len(d) + b * math.log(random.random() / random.random()),
    "two logs": lambda d, b: len(d) + b * (log(1 - random.random()) - log(1 - random.random())),
    "coin": lambda d, b: len(d) + coin() * random.expovariate(1 / b),
    "choice": lambda d, b: len(d) - b * math.log(random.random()) * random.choice([-1, 1]),
    "choices": lambda d, b: counts(d) + rng.choice([-1, 1], 3) * rng.exponential(b, 3),
    "bits": lambda d, b: counts(d) + (2 * rng.integers(2, size=3) - 1) * rng.exponential(b, 3),
    "binomial": lambda d, b: len(d) + (2 * rng.binomial(1, 0.5) - 1) * rng.exponential(b),
    "ppf": lambda d, b: len(d) + stats.laplace.ppf(rng.random(), scale=b),
    "ppf, loc": lambda d, b: stats.laplace(counts(d), b).ppf(rng.random(3)),
    "rvs, loc": lambda d, b: stats.laplace.rvs(len(d), b),
    "dlaplace": lambda d, b: len(d) + stats.dlaplace.rvs(1 / b),
    "dlaplace, loc": lambda d, b: stats.dlaplace.rvs(1 / b, loc=len(d)),
    "out=": into_result,
    "float64": lambda d, b: np.float64(len(d)) + rng.laplace(scale=b),
    "exponentials": lambda d, b: exponentials(counts(d), b),
    "exponentials, pandas": lambda d, b: exponentials(pd.Series(counts(d)), b),
}
GAUSSIAN = {
    "ppf": lambda d, s: len(d) + s * stats.norm.ppf(rng.random()),
    "erfinv": lambda d, s: len(d) + s * math.sqrt(2) * special.erfinv(2 * rng.random() - 1),
    "inv_cdf": lambda d, s: statistics.NormalDist(len(d), s).inv_cdf(random.random()),
    "Box-Muller": lambda d, s: len(d) + s * box_muller(),
    "rvs, loc": lambda d, s: stats.norm.rvs(len(d), s),
    "out=": into_buffer,
}


@pytest.mark.parametrize("name", LAPLACE)
def test_laplace_noise_is_charged_its_loss(name):
    report = traced(lambda data: LAPLACE[name](data, 2.0), epsilon=0.5)
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(0.5)), str(report)


@pytest.mark.parametrize(
    "name", ["np.sum", "frame's sum", "cumsum", "sign", "branches", "dlaplace"]
)
def test_too_little_laplace_noise_is_overspent(name):
    assert traced(lambda data: LAPLACE[name](data, 1.9), epsilon=0.5).verdict == "overspent"


@pytest.mark.parametrize("name", GAUSSIAN)
def test_gaussian_noise_is_charged_its_loss(name):
    report = traced(lambda data: GAUSSIAN[name](data, 2.0), mu=0.5)
    assert (report.verdict, report.spent) == ("within-claim", pytest.approx(0.5)), str(report)


@pytest.mark.parametrize("name", ["ppf", "out="])
def test_too_little_gaussian_noise_is_overspent(name):
    assert traced(lambda data: GAUSSIAN[name](data, 1.9), mu=0.5).verdict == "overspent"


COVARIANCE = np.array([[4.0, 3.0], [3.0, 4.0]])
CORRELATED = {
    "mean": lambda value, cov: rng.multivariate_normal(value, cov),
    "added": lambda value, cov: value + rng.multivariate_normal([0, 0], cov),
    "cholesky": lambda value, cov: value + np.linalg.cholesky(cov) @ rng.normal(size=2),
}


@pytest.mark.parametrize("name", CORRELATED)
@pytest.mark.parametrize("way", [(1, 1), (1, -1)])
def test_correlated_noise_is_charged_the_mahalanobis_distance(name, way):
    report = traced(lambda d: CORRELATED[name](len(d) * np.array(way), COVARIANCE), mu=1)
    assert report.spent == pytest.approx(math.sqrt(way @ np.linalg.inv(COVARIANCE) @ way))
    assert report.verdict == ("within-claim" if way == (1, 1) else "overspent")


def early_exit(bare, added):
    return lambda data: 2 * sum(data) + added() if data else bare()


@pytest.mark.parametrize(
    ("bare", "added"),
    [
        (lambda: rng.laplace(scale=2), lambda: rng.laplace(scale=2)),
        (lambda: 0.0 + rng.laplace(scale=2), lambda: rng.laplace(scale=2)),
        (lambda: 2 * rng.laplace(), lambda: by_sign(2)),
        (lambda: by_sign(2), lambda: by_sign(2)),
    ],
)
def test_an_early_exit_may_draw_the_same_noise(bare, added):
    report = traced(early_exit(bare, added), FROM_NOTHING)
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(0.5))


@pytest.mark.parametrize(
    "bare",
    [
        lambda: rng.laplace(scale=2),
        lambda: rng.laplace() - 1,
        lambda: abs(rng.laplace()),
        lambda: 0.0 + (z if (z := rng.laplace()) > 0 else -z),
    ],
)
def test_an_early_exit_with_other_noise_does_not_pass(bare):
    report = traced(early_exit(bare, lambda: rng.laplace()), FROM_NOTHING)
    assert report.verdict in ("uncovered", "overspent")


def test_a_noisy_maximum_may_make_its_gumbel_noise_by_hand():
    def best(data, scale):
        gumbel = -np.log(-np.log(rng.random(2) + 1e-20) + 1e-20)
        return int(np.argmax(counts(data)[:2] + scale * gumbel))

    assert traced(lambda data: best(data, 1)).verdict == "within-claim"
    assert traced(lambda data: best(data, 0.5)).verdict == "overspent"


def both_of_box_muller(data):
    radius, angle = math.sqrt(-2 * math.log(random.random())), 2 * math.pi * random.random()
    return len(data) + radius * math.cos(angle), len(data) + radius * math.sin(angle)


def test_two_gaussians_from_one_pair_are_no_leak():
    assert "same two uniforms" in traced(both_of_box_muller, mu=2).cause


def releases_its_uniform(data):
    u = rng.random() - 0.5
    return len(data) - np.sign(u) * np.log(1 - 2 * abs(u)), u > 0


def clips_its_tail(data):
    return len(data) + max(-20, min(20, by_sign(1)))


def rejects_its_tail(data):
    while (u := random.random()) < 1e-6:
        pass
    return len(data) + math.log(u / random.random())


def releases_its_coin(data):
    sign = coin()
    return len(data) + sign * rng.exponential(), sign


def shares_its_coin(data):
    signs = rng.choice([-1, 1], 3)
    return counts(data)[::-1] + signs[0] * rng.exponential(size=3)


def shares_its_uniform(data):
    noise = by_sign(2)
    return len(data) + noise, len(data) % 2 + noise


def releases_a_term(data):
    noise = rng.laplace()
    return np.sum([len(data), noise]), noise


def one_sign_only(data):
    u = rng.random(3)
    size = -np.log(1 - 2 * abs(u - 0.5))
    return counts(data) + np.where((u < 0.5) | True, size, -size)


FAULTY = {
    "noise made positive": lambda d: len(d) + (z if (z := rng.laplace()) > 0 else -z),
    "sign taken twice": lambda d: (
        len(d) + (1 if (u := rng.random() - 0.5) > 0 else -1) * np.sign(u) * np.log(1 - 2 * abs(u))
    ),
    "the larger of two halves": lambda d: (
        len(d) + log(max(u := rng.random(), 1 - u) / rng.random())
    ),
    "guarded log": lambda d: len(d) + by_sign(1, guard=1e-12),
    "no factor 2": lambda d: len(d) - np.sign(u := rng.random() - 0.5) * np.log(1 - abs(u)),
    "not centred": lambda d: len(d) - np.sign(u := rng.random()) * np.log(1 - u),
    "nearly centred": lambda d: len(d) + np.sign(rng.random() - 0.4999) * np.log(rng.random()),
    "narrow uniform": lambda d: len(d) + stats.laplace.ppf(rng.uniform(1e-9, 1 - 1e-9)),
    "scale from the data": lambda d: len(d) + by_sign(len(d)),
    "branch off the middle": lambda d: len(d) + by_branches(1, turn=0.4999),
    "branches of two scales": lambda d: len(d) + by_branches(1, upper=2),
    "branches of one sign": lambda d: len(d) + by_branches(1, upper=-1),
    "where off the middle": lambda d: counts(d) + by_where(1, turn=0.5001),
    "biased coin": lambda d: len(d) + coin(0.5001) * rng.exponential(),
    "coin of three": lambda d: len(d) + random.choice([-1, 1, 1]) * rng.exponential(),
    "coin of 0 and 1": lambda d: len(d) + random.choice([0, 1]) * rng.exponential(),
    "ignored coin": lambda d: len(d) + abs(coin()) * rng.exponential(),
    "coin on one side": lambda d: len(d) + coin() ** len(d) * rng.exponential(),
    "seeded coin": lambda d: len(d) + random.Random(1).choice([-1, 1]) * rng.exponential(),
    "seeded uniform": lambda d: len(d) + stats.laplace.ppf(random.Random(1).random()),
    "clipped in a sum": lambda d: np.sum([len(d), np.clip(rng.laplace(), -9, 9)]),
    "one term for all": lambda d: with_column(d, rng.laplace()).sum(axis=1),
    "cumsum of the noise alone": lambda d: counts(d) + np.cumsum(rng.laplace(size=3)),
    "cumsum reversed": lambda d: np.cumsum(counts(d)) + np.cumsum(rng.laplace(size=3))[::-1],
    "singular covariance": lambda d: rng.multivariate_normal([len(d), 0], [[99, 99], [99, 99]]),
    "covariance from the data": lambda d: rng.multivariate_normal(
        [len(d), 0], [[99, len(d)], [len(d), 99]]
    ),
} | {
    each.__name__: each
    for each in (
        *(releases_its_uniform, clips_its_tail, rejects_its_tail, releases_its_coin),
        *(shares_its_coin, shares_its_uniform, releases_a_term, one_sign_only),
    )
}


@pytest.mark.parametrize("name", FAULTY)
def test_faulty_noise_does_not_pass(name):
    report = traced(FAULTY[name], epsilon=1.5, delta=1e-12)
    assert report.verdict != "within-claim"
    assert "dpspec could not follow" not in (report.cause or "")


def test_the_step_is_where_the_value_comes_in():
    def release(data):
        noise = by_copysign(1)
        return len(data) + noise  # here

    assert "# here" in source_at(traced(release).steps[0])


def test_the_libraries_are_put_back():
    before = math.log, math.fsum, np.ufunc.reduce, np.empty, stats.rv_continuous.ppf, log
    traced(lambda data: len(data) + by_branches(1))
    assert before == (math.log, math.fsum, np.ufunc.reduce, np.empty, stats.rv_continuous.ppf, log)
