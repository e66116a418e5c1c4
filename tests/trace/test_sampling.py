"""Sampling under replacement, by one coin for each record, and of a fixed size."""

import math
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st

from dpspec.audit import datasets
from dpspec.trace import poisson_sample
from tests.trace.tracing import searched, traced

rng = np.random.default_rng()

RATE = 0.25
AMPLIFIED = math.log1p(RATE * math.expm1(1))
OTHERS = [0.5, 0.25, 0.75, 0.125, 0.5, 0.25, 0.75]
ADDED = OTHERS, [*OTHERS[:2], 1.0, *OTHERS[2:]]


def replacing(old, new, others=OTHERS):
    return tuple([*others[:2], value, *others[2:]] for value in (old, new))


@pytest.fixture(autouse=True)
def few_paths(monkeypatch):
    monkeypatch.setattr("dpspec.trace._search.plan._PATHS_PER_NAMED_PAIR", 2)
    monkeypatch.setattr("dpspec.trace._search.work._MAX_PAIRS", 60)


def in_a_loop(data):
    total = 0.0
    for x in data:
        if rng.uniform() >= RATE:
            continue
        total += x
    return total


SUMS = {
    "ours": lambda d: sum(poisson_sample(d, RATE)),
    "a mask": lambda d: np.array(d)[rng.random(len(d)) < RATE].sum(),
    "the complement": lambda d: np.array(d)[rng.random(len(d)) > 1 - RATE].sum(),
    "binomial": lambda d: np.array(d) @ rng.binomial(1, RATE, len(d)),
    "a coin each": lambda d: sum([x for x in d if random.random() < RATE]),
    "a loop": in_a_loop,
}


@pytest.mark.parametrize("pair", [ADDED, replacing(0.0, 1.0)], ids=["added", "replaced"])
@pytest.mark.parametrize("name", SUMS)
def test_poisson_sampling_amplifies_and_no_more(name, pair):
    report = traced(lambda d: SUMS[name](d) + rng.laplace(), pair, epsilon=0.358)
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(AMPLIFIED))
    assert report.steps[0].rate == RATE
    assert (
        traced(lambda d: SUMS[name](d) + rng.laplace(), pair, epsilon=0.35).verdict == "overspent"
    )


@pytest.mark.parametrize("relation", ["replace", "add-remove"])
def test_a_search_finds_the_worst_pair_for_coins(relation):
    domain = datasets(st.floats(0, 1), relation=relation, max_size=6)
    report = searched(lambda d: SUMS["a coin each"](d) + rng.laplace(), domain, epsilon=0.358)
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(AMPLIFIED))


def test_records_on_both_sides_of_nothing_cost_more():
    report = traced(lambda d: SUMS["a mask"](d) + rng.laplace(), replacing(-1.0, 1.0), epsilon=0.5)
    exact = AMPLIFIED - math.log1p(RATE * math.expm1(-1))
    assert (report.verdict, report.epsilon) == ("overspent", pytest.approx(exact))


def test_a_noisy_count_of_the_sample_costs_although_it_does_not_move():
    def release(data):
        batch = poisson_sample(data, RATE)
        return sum(batch) + rng.laplace(), len(batch) + rng.laplace()

    exact = math.log1p(RATE * math.expm1(2)) - AMPLIFIED
    assert traced(release, replacing(0.0, 1.0)).epsilon == pytest.approx(exact)


@pytest.mark.parametrize("pair", [ADDED, replacing(0.0, 1.0)], ids=["added", "replaced"])
def test_fresh_coins_in_each_round_amplify_each_and_one_batch_only_once(pair):
    def fresh(data):
        return [SUMS["a coin each"](data) + rng.laplace() for _ in range(3)]

    def reused(data):
        total = SUMS["a coin each"](data)
        return [total + rng.laplace() for _ in range(3)]

    assert traced(fresh, pair, epsilon=1.1).epsilon == pytest.approx(3 * AMPLIFIED)
    report = traced(reused, pair, epsilon=1.1)
    exact = math.log1p(RATE * math.expm1(3))
    assert (report.verdict, report.epsilon) == ("overspent", pytest.approx(exact))


def published_size(data):
    batch = poisson_sample(data, RATE)
    return sum(batch) + rng.laplace(), len(batch)


def both_halves(data):
    mask = rng.random(len(data)) < RATE
    return np.array(data)[mask].sum() + rng.laplace(), np.array(data)[~mask].sum() + rng.laplace()


def growing_batch(data):
    batch, totals = [], []
    for _ in range(2):
        batch += [x for x in data if random.random() < RATE / 10]
        totals.append(sum(batch) + rng.laplace(scale=0.5))
    return totals


def rarely(values):
    return np.array(values)[rng.random(len(values)) < 1e-4].sum()


def one_coin_for_all(data):
    return sum(data) * (random.random() < RATE) + rng.laplace()


def seeded_coins(data):
    coins = random.Random(1)
    return sum(x for x in data if coins.random() < 0.5) + rng.laplace(scale=0.5)


NOT_AMPLIFIED = {
    "the size is published": published_size,
    "the rest is used too": both_halves,
    "a batch is kept": growing_batch,
    "another order": lambda d: rarely(d[::-1]) + rng.laplace(scale=0.05),
    "others depend on it": lambda d: rarely(np.array(d) + max(d) / 9) + rng.laplace(scale=0.14),
    "a rate of its own": lambda d: (
        sum(x for x in d if random.random() < (0.9 if x == 1 else RATE)) + rng.laplace()
    ),
    "a weight from the coin": lambda d: (
        sum(x * (1 + 40 * u) for x in d if (u := random.random()) < RATE) + rng.laplace()
    ),
    "a seed": seeded_coins,
}


@pytest.mark.parametrize("pair", [ADDED, replacing(0.0, 1.0)], ids=["added", "replaced"])
@pytest.mark.parametrize("name", NOT_AMPLIFIED)
def test_what_only_looks_like_sampling_does_not_pass(name, pair):
    assert traced(NOT_AMPLIFIED[name], pair, epsilon=0.4).verdict != "within-claim"


@pytest.mark.parametrize("pair", [ADDED, replacing(0.0, 1.0)], ids=["added", "replaced"])
@pytest.mark.parametrize("name", ["a mask", "a coin each"])
def test_two_samples_that_cancel_do_not_hide_each_other(name, pair):
    def release(data):
        first = SUMS[name](data)
        return first - SUMS[name](data) + rng.laplace(scale=0.1), sum(data) + rng.laplace()

    assert traced(release, pair, epsilon=2).verdict != "within-claim"


def test_two_samples_in_one_sum_are_charged_as_if_both_drew_the_record():
    def release(data):
        return SUMS["a mask"](data) + SUMS["ours"](data) + rng.laplace()

    bound = math.log1p((1 - (1 - RATE) ** 2) * math.expm1(2))
    assert traced(release, ADDED, epsilon=2).epsilon == pytest.approx(bound)


def test_a_rate_from_the_size_is_named_for_coins_too():
    report = traced(lambda d: sum(x for x in d if random.random() < 1 / len(d)) + rng.laplace())
    assert report.findings[0].kind == "rate-differs"
    assert "public_size=True" in report.findings[0].advice


def test_one_coin_for_all_the_records_is_a_branch():
    assert traced(one_coin_for_all, ([0.0], [1.0]), epsilon=0.3).verdict == "overspent"


@pytest.mark.parametrize("name", ["a mask", "a coin each"])
@pytest.mark.parametrize("first", [[0.0, 0.0], [0.0], []])
def test_a_person_with_two_rows_gets_no_credit_for_one_coin(name, first):
    pair = [*OTHERS, *first], [*OTHERS, 1.0, 1.0]
    report = traced(lambda d: SUMS[name](d) + rng.laplace(), pair, epsilon=0.7)
    assert report.verdict == "could-not-trace" and "no credit" in report.cause


def test_sampling_never_costs_more_than_none():
    def release(data):
        batch = np.array(data)[rng.random(len(data)) < 0.9]
        return np.array([batch.sum(), 5 * len(batch)]) + rng.normal(size=2)

    assert traced(release, replacing(0.0, 1.0), rho=0.5).verdict == "within-claim"


PICKS = {
    "values": lambda d: rng.choice(d, 2, replace=False).sum(),
    "positions": lambda d: np.array(d)[rng.choice(len(d), 2, replace=False)].sum(),
    "python": lambda d: sum(random.sample(d, 2)),
    "pandas": lambda d: pd.Series(d).sample(2).sum(),
}


@pytest.mark.parametrize("name", PICKS)
def test_a_sample_of_a_fixed_size_amplifies_under_replacement(name):
    pair = replacing(0.0, 1.0, [0.0] * 7)
    report = traced(lambda d: PICKS[name](d) + rng.laplace(), pair, epsilon=0.358)
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(AMPLIFIED))
    assert (
        traced(lambda d: PICKS[name](d) + rng.laplace(), pair, epsilon=0.35).verdict == "overspent"
    )


@pytest.mark.parametrize(
    "picked",
    [
        lambda d: rng.choice(d, 2),
        lambda d: rng.choice(d[::-1], 2, replace=False),
        lambda d: rng.choice(d + d, 2, replace=False),
        lambda d: np.maximum(d, np.roll(d, 1))[rng.choice(len(d), 2, replace=False)],
        lambda d: np.array(d)[np.random.default_rng(3).choice(len(d), 499, replace=False)],
    ],
    ids=["with replacement", "another order", "twice", "its neighbour too", "a seed"],
)
def test_other_picks_get_no_credit(picked):
    pair = replacing(0.0, 1.0, [0.0] * 499)
    report = traced(lambda d: picked(d).sum() + rng.laplace(), pair, epsilon=0.5)
    assert report.verdict != "within-claim"
