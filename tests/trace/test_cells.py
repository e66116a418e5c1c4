"""Noisy sums that are only compared: noisy max, top-k and sparse vector."""

import heapq
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st
from scipy import integrate, special, stats

from dpspec.audit import datasets
from tests.trace.tracing import searched, traced

rng = np.random.default_rng()
# Every count but the first rises by 1.
COUNTS = ([0.0, 9.0, 8.0, 9.0], [0.0, 10.0, 9.0, 10.0])


def laplace(counts, scale):
    return np.array(counts) + rng.laplace(scale=scale, size=len(counts))


def gumbel(counts, scale):
    return np.array(counts) + rng.gumbel(scale=scale, size=len(counts))


def integers(counts, scale):
    rate, size = -math.expm1(-1 / scale), len(counts)
    return np.array(counts, int) + (rng.geometric(rate, size) - rng.geometric(rate, size))


def above_threshold(counts, scale):
    threshold = 9 + rng.laplace(scale=2 * scale)
    for place, count in enumerate([*counts[1:], *counts[1:], counts[0]]):
        if count + rng.laplace(scale=2 * scale) >= threshold:
            return place
    return None


def above_threshold_at_once(counts, scale):
    is_above = laplace([*counts[1:], *counts[1:], 0], 2 * scale) - rng.laplace(9, 2 * scale) >= 0.5
    return int(is_above.argmax()) if is_above.any() else None


def best_if_large(counts, scale):
    noisy = laplace(counts, 3 * scale)
    return int(noisy.argmax()) if noisy.max() > 7 else None


# With a scale of 1, each has a loss of just about 1 on COUNTS.
TIGHT = {
    "noisy max": lambda c, b: int(laplace(c, b).argmax()),
    "noisy min": lambda c, b: int(laplace(-np.array(c), b).argmin()),
    "by Python's max": lambda c, b: max(range(4), key=lambda i: c[i] + rng.laplace(scale=b)),
    "by pandas": lambda c, b: (pd.Series(c, list("abcd")) + rng.laplace(0, b, 4)).idxmax(),
    "with a prior": lambda c, b: int((laplace(c, b) + np.log([1, 2, 3, 4])).argmax()),
    "Gumbel": lambda c, b: int(gumbel(c, b).argmax()),
    "Gumbel, taken away": lambda c, b: int((-np.array(c) - rng.gumbel(0, b, 4)).argmin()),
    "Gumbel with a loc": lambda c, b: int(rng.gumbel(c, b).argmax()),
    "exponential": lambda c, b: int((c + rng.exponential(b, 4)).argmax()),
    "the same for several winners": lambda c, b: "abbb"[laplace(c, b).argmax()],
    "integers": lambda c, b: int(integers(c, b).argmax()),
    "beside a rounded ratio": lambda c, b: (
        int(laplace(c, 2 * b).argmax()),
        round((c[1] + rng.laplace(scale=4 * b)) / max(1, c[2] + rng.laplace(scale=4 * b)), 1),
    ),
}


@pytest.mark.parametrize("name", TIGHT)
def test_a_noisy_maximum_passes_at_its_claim_and_not_with_less_noise(name):
    right = traced(lambda counts: TIGHT[name](counts, 1), COUNTS)
    assert (right.verdict, right.epsilon) == ("within-claim", pytest.approx(1, abs=0.03)), right
    assert right.steps[0].compared and "comparisons" in str(right)
    assert traced(lambda counts: TIGHT[name](counts, 0.95), COUNTS).verdict == "overspent"


@pytest.mark.parametrize("release", [above_threshold, above_threshold_at_once, best_if_large])
def test_a_threshold_passes_at_its_claim_and_not_with_half_the_noise(release):
    assert traced(lambda counts: release(counts, 1), COUNTS).verdict == "within-claim"
    assert traced(lambda counts: release(counts, 0.5), COUNTS).verdict == "overspent"


TOP_TWO = {
    "in order": lambda y: np.argsort(-y)[:2].tolist(),
    "by a heap": lambda y: heapq.nlargest(2, range(len(y)), key=y.__getitem__),
    "in no order": lambda y: sorted(np.argsort(-y)[:2].tolist()),
}


@pytest.mark.parametrize("noisy", [laplace, gumbel])
@pytest.mark.parametrize("name", TOP_TWO)
def test_the_top_two_cost_twice_as_much(name, noisy):
    pair = ([0.0, 1.0, 9.0, 9.0, 9.0], [0.0, 1.0, 10.0, 10.0, 10.0])
    assert traced(lambda c: TOP_TWO[name](noisy(c, 2)), pair).verdict == "within-claim"
    assert traced(lambda c: TOP_TWO[name](noisy(c, 1.5)), pair).verdict == "overspent"


def test_the_only_sum_that_moves_may_be_the_runner_up():
    def release(counts):
        return np.argsort(-gumbel(counts, 2))[:2].tolist()

    assert traced(release, ([90.0, 0.0, -90.0], [90.0, 1.0, -90.0])).verdict == "within-claim"


def test_the_loss_is_that_of_the_worst_outcome_by_quadrature():
    pair = ([0.0, 0.5, 1.0], [1.0, -0.5, 0.0])

    def chances(counts):
        def density(y, winner):
            others = np.delete(counts, winner)
            return stats.laplace.pdf(y, counts[winner]) * stats.laplace.cdf(y, others).prod()

        return np.log([integrate.quad(density, -40, 40, (i,), points=counts)[0] for i in range(3)])

    exact = np.abs(chances(pair[0]) - chances(pair[1])).max()
    report = traced(lambda c: int(laplace(c, 1).argmax()), pair, epsilon=exact * (1 + 1e-4))
    assert report.verdict == "within-claim" and exact <= report.epsilon
    assert (
        traced(lambda c: int(laplace(c, 1).argmax()), pair, epsilon=exact * 0.999).verdict
        == "overspent"
    )


def test_a_gumbel_maximum_is_the_exponential_mechanism():
    pair = ([0.0, 0.5, 1.0], [1.0, -0.5, 0.0])
    exact = np.abs(np.subtract(*map(special.log_softmax, pair))).max()
    report = traced(lambda c: int(gumbel(c, 1).argmax()), pair)
    assert report.verdict == "overspent" and exact - 1e-9 <= report.epsilon <= exact * 1.002


@pytest.mark.parametrize("count", [1, 2])
def test_each_gumbel_choice_has_the_rho_of_the_exponential_mechanism(count):
    pair = ([0.0] * 6, [0.0, 1.0] * 3)

    def release(counts, scale):
        return np.argsort(-gumbel(counts, scale))[:count].tolist()

    assert traced(lambda c: release(c, 1), pair, rho=count / 8).verdict == "within-claim"
    assert traced(lambda c: release(c, 0.9), pair, rho=count / 8).verdict == "overspent"


def with_noise_shown(counts):
    noise = rng.laplace(size=4)
    return int((counts + noise).argmax()), float(noise[0])


def with_the_threshold_shown(counts):
    threshold = 9 + (noise := rng.laplace(scale=2))
    found = (i for i, count in enumerate(counts[1:] * 2) if count + rng.laplace(0, 2) > threshold)
    return next(found, None), float(noise)


def with_a_seeded_threshold(counts):
    threshold = 9 + np.random.default_rng(0).laplace(scale=2)
    return next(
        (i for i, c in enumerate(counts[1:] * 2) if c + rng.laplace(0, 2) > threshold), None
    )


def steering_later_noise(counts):
    noisy = laplace(counts, 1)
    return int(noisy.argmax()), rng.laplace(noisy, 1e-3)


SHOWS_MORE = {
    "the maximum itself": lambda c: laplace(c, 1).max(),
    "the maximum, rounded": lambda c: round(laplace(c, 1).max()),
    "each over a threshold": lambda c: (laplace(c, 1) > 5).tolist(),
    "any over a threshold": lambda c: bool((laplace(c, 1) > 5).any()),
    "how many are over": lambda c: int((laplace(c, 1) > 5).sum()),
    "all, if the first wins": lambda c: y if (y := laplace(c, 1)).argmax() == 0 else y.argmax(),
    "all, in a narrow band": lambda c: y if 700 < (y := laplace(c, 1))[0] < 701 else y.argmax(),
    "a comparison of sums": lambda c: bool(laplace(c, 1).sum() > 5),
    "the winner's noise": with_noise_shown,
    "the threshold's noise": with_the_threshold_shown,
    "a threshold with a fixed seed": with_a_seeded_threshold,
    "the sums, through later noise": steering_later_noise,
}


@pytest.mark.parametrize("name", SHOWS_MORE)
def test_code_that_shows_more_than_the_winner_does_not_pass(name):
    assert traced(SHOWS_MORE[name], COUNTS).verdict in ("overspent", "uncovered")


@pytest.mark.parametrize("noise", [rng.exponential, rng.gumbel])
def test_a_published_sum_with_skewed_noise_has_no_epsilon(noise):
    report = traced(lambda data: len(data) + noise(scale=10))
    assert (report.verdict, report.epsilon) == ("overspent", math.inf)


def test_one_sided_noise_costs_the_chance_of_the_gap_as_delta():
    def release(data):
        return len(data) + rng.exponential(100)

    assert traced(release, delta=0.01).verdict == "within-claim"
    assert traced(release, delta=0.009).verdict == "overspent"


def test_skewed_jitter_on_the_records_is_no_step():
    def release(data):
        return np.clip(data + rng.exponential(0.01, len(data)), 0, 1).sum() + rng.laplace()

    assert traced(release, ([0.25, 0.5], [0.25, 0.5, 1.0])).verdict == "within-claim"


@pytest.mark.parametrize("claim", [{"rho": 0.55}, {"epsilon": 2.2, "delta": 1e-6}])
def test_a_noisy_maximum_composes_with_gaussian_noise(claim):
    def release(counts, scale):
        return counts[int(laplace(counts, scale).argmax())] + rng.normal(0, 4)

    pair = ([0.0, 9.0, 8.0, 9.0, 9.0], [0.0, 10.0, 9.0, 10.0, 10.0])
    assert traced(lambda counts: release(counts, 1), pair, **claim).verdict == "within-claim"
    assert traced(lambda counts: release(counts, 0.4), pair, **claim).verdict == "overspent"


def test_the_worst_pair_and_path_are_found_among_many_candidates():
    def release(data, scale):
        return int(laplace(np.less.outer(data, np.linspace(0, 1, 60)).sum(axis=0), scale).argmax())

    domain = datasets(st.floats(0, 1), relation="add-remove", max_size=12)
    assert searched(lambda data: release(data, 1), domain).verdict == "within-claim"
    assert searched(lambda data: release(data, 0.95), domain).verdict == "overspent"


def test_a_value_that_shows_is_tried_far_out_with_those_that_it_was_compared_with():
    def release(answers):
        threshold = rng.laplace(scale=2) + 1
        noisy = (answer + rng.laplace(scale=2) for answer in answers)
        return next(((at, y) for at, y in enumerate(noisy) if y >= threshold), None)

    report = traced(release, ([0.0] * 6, [1.0] * 6), epsilon=2.5)
    assert (report.verdict, report.epsilon) == ("overspent", pytest.approx(3, rel=1e-3))


def test_a_loop_that_draws_again_ends_on_every_path():
    def release(counts):
        while ((noisy := laplace(counts, 1).round()) < 0).any():
            pass
        return noisy

    domain = datasets(st.floats(0, 3), relation="replace", min_size=2, max_size=2)
    assert searched(release, domain, epsilon=3).verdict == "overspent"
