"""A choice of an interval and a uniform inside it are one step, with a density."""

import random

import numpy as np
import pytest

from tests.trace.tracing import traced

rng = np.random.default_rng()
REPLACED = ([0.2, 0.5, 0.5, 0.7], [0.2, 0.5, 0.5, 0.1])
ADDED = ([0.2, 0.5, 0.5], [0.2, 0.5, 0.9, 0.5])


def intervals(data):
    ends = np.array([0, *sorted(data), 1])
    weights = np.diff(ends) * np.exp(-abs(np.arange(len(data) + 1) - len(data) / 2) / 2)
    return ends, weights / weights.sum()


def exact_loss(pair):
    grid = np.linspace(0.005, 0.995, 100)
    densities = []
    for ends, chances in map(intervals, pair):
        at = np.searchsorted(ends, grid) - 1
        densities.append(chances[at] / np.diff(ends)[at])
    return np.abs(np.log(densities[0] / densities[1])).max()


def by_uniform(data):
    ends, chances = intervals(data)
    at = rng.choice(len(chances), p=chances)
    return rng.uniform(ends[at], ends[at + 1])


def by_arithmetic(data):
    ends, chances = intervals(data)
    lows, highs = ends[:-1], ends[1:]
    del ends
    [at] = np.random.choice(range(len(chances)), 1, False, chances)
    return round(100 * (lows[at] + (highs[at] - lows[at]) * rng.random()))


def by_pairs(data):
    spans = [(a, b) for a, b in zip(intervals(data)[0], intervals(data)[0][1:], strict=False)]
    [(low, high)] = random.choices(spans, intervals(data)[1].tolist())
    return random.uniform(low, high)


@pytest.mark.parametrize(
    ("median", "pair"), [(by_uniform, REPLACED), (by_arithmetic, ADDED), (by_pairs, ADDED)]
)
def test_a_quantile_is_charged_the_ratio_of_its_densities(median, pair):
    loss = exact_loss(pair)
    report = traced(median, pair, epsilon=loss * 1.001)
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(loss))
    assert traced(median, pair, epsilon=loss * 0.99).verdict == "overspent"


def faulty(finish, change=lambda ends, chances: (ends, chances)):
    def release(data):
        ends, chances = change(*intervals(data))
        at = rng.choice(len(chances), p=chances)
        draw = rng.random()
        return finish(ends[at] + draw * (ends[at + 1] - ends[at]), at, draw, ends)

    return release


FAULTS = {
    "the index too": faulty(lambda value, at, draw, ends: (value, at)),
    "the uniform too": faulty(lambda value, at, draw, ends: (value, draw)),
    "an end too": faulty(lambda value, at, draw, ends: (value, ends[at])),
    "an end of the first": faulty(lambda value, at, draw, ends: value if at else ends[1]),
    "a record": faulty(lambda value, at, draw, ends: ends[at]),
    "no widths": faulty(lambda value, *_: value, lambda e, c: (e, np.full(len(c), 1 / len(c)))),
    "bounds from the data": faulty(
        lambda value, *_: value, lambda e, c: (e[1:-1], c[1:-1] / c[1:-1].sum())
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_faulty_quantile_does_not_pass(name):
    pair = ([0.2, 0.5, 0.6, 0.7], [0.2, 0.5, 0.5, 0.1])
    assert traced(FAULTS[name], pair, epsilon=20).verdict in ("overspent", "uncovered")


def test_public_bins_may_be_released_with_the_number():
    def release(data):
        ends, weights = np.array([0, 0.5, 1]), np.exp(np.histogram(data, [0, 0.5, 1])[0] / 2)
        at = rng.choice(2, p=weights / weights.sum())
        return at, rng.uniform(ends[at], ends[at + 1])

    assert traced(release, ADDED).verdict == "within-claim"
