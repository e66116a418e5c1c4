"""Faults in a narrow stretch of a draw, on one dataset alone, or in a rare mix of coins."""

import math
import random

import numpy as np
import pandas as pd
import pytest

from tests.trace.tracing import traced

rng = np.random.default_rng()
BITS = ([0], [1])
LIE = 1 / (math.e + 1)


def laplace_of(u):
    return -np.sign(u - 0.5) * np.log(1 - 2 * np.abs(u - 0.5))


def box_muller(wave):
    return np.sqrt(-2 * np.log(rng.random(2))) * wave(2 * np.pi * rng.random(2))


def plus(count, noise, low=-np.inf, high=np.inf):
    """No comparison is seen in this clip, and the noise is then recognised by its values."""
    return pd.Series([count, 0.0]) + pd.Series(np.clip(noise, low, high))


@pytest.mark.parametrize(("wave", "low", "high"), [(np.sin, -np.inf, 4), (np.cos, -4, np.inf)])
def test_noise_of_two_uniforms_is_tried_in_both_tails(wave, low, high):
    assert traced(lambda d: plus(len(d), box_muller(wave)), mu=1).verdict == "within-claim"
    report = traced(lambda d: plus(len(d), box_muller(wave), low, high), mu=1)
    assert report.verdict in ("uncovered", "could-not-trace")


def test_a_ratio_of_two_vectors_of_uniforms_passes():
    report = traced(lambda d: plus(len(d), np.log(rng.random(2) / rng.random(2))))
    assert report.verdict == "within-claim"


GAPS = {
    "in a sampler's noise": lambda: 0 if 2 < (z := rng.laplace()) < 2.001 else z,
    "in a uniform": lambda: 0 if 0.3 < (u := rng.random()) < 0.3001 else laplace_of(u),
    "in a formula": lambda: 0 if abs((u := rng.random()) - 0.3) < 1e-4 else laplace_of(u),
    "with no branch": lambda: laplace_of(u := rng.random()) * np.sign((u - 0.3) * (u - 0.31)),
}


@pytest.mark.parametrize("name", GAPS)
def test_noise_with_a_narrow_gap_does_not_pass(name):
    assert traced(lambda d: len(d) + GAPS[name]()).verdict in ("uncovered", "could-not-trace")


def test_a_guard_against_the_logarithm_of_zero_passes():
    def release(data):
        while abs(u := random.random() - 0.5) >= 0.5:
            pass
        return len(data) - math.copysign(1, u) * math.log(max(1 - 2 * abs(u), 1e-300))

    assert traced(release).verdict == "within-claim"


@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize("moves", [True, False])
def test_a_fixed_seed_on_one_dataset_alone_is_found(size, moves):
    def release(data):
        noise = np.random.default_rng(0).laplace() if len(data) == size else rng.laplace()
        return len(data) + rng.laplace(), 5 + moves * len(data) + noise

    assert [each.kind for each in traced(release, epsilon=2).findings] == ["noise-repeats"]


def test_a_fixed_seed_after_an_early_exit_is_found():
    def release(data):
        return len(data) + rng.laplace() if data else np.random.default_rng(0).laplace()

    assert [each.kind for each in traced(release, ([], [1])).findings] == ["noise-repeats"]


@pytest.mark.parametrize(("size", "moves"), [(2, True), (3, False)])
def test_a_clip_on_one_dataset_alone_is_found(size, moves):
    def release(data):
        noise, bound = laplace_of(rng.random(2)), 9 if len(data) == size else np.inf
        return len(data) + rng.laplace(), plus(5 + moves * len(data), noise, -bound, bound)

    assert traced(release, epsilon=2).verdict == "uncovered"


@pytest.mark.parametrize("count", [None, 0, 21])
def test_a_unary_encoding_may_not_look_at_its_count_of_ones(count):
    def release(data):
        bits = (np.arange(24) == data[0]) ^ (rng.random(24) < LIE)
        bits[data[0]] ^= bits.sum() == count
        return bits

    assert (traced(release, BITS, epsilon=2).verdict == "within-claim") == (count is None)


def test_a_listed_coin_may_not_be_compared_through_a_formula():
    def release(data):
        u = random.random()
        return data[0] ^ (u < LIE), data[0] * (abs(u - 0.1) < 1e-4)

    assert traced(release, BITS).verdict in ("uncovered", "could-not-trace")


def test_the_coins_of_other_rows_are_forced_too():
    def release(data):
        bits = np.array(data) ^ (rng.random(len(data)) < LIE)
        return np.array(data) if bits.all() else bits

    assert traced(release, ([0] * 8, [0] * 7 + [1])).verdict in ("uncovered", "overspent")


def test_a_sample_whose_coins_are_also_compared_through_a_formula_earns_no_credit():
    def release(data):
        u = rng.random(len(data))
        return np.dot(data, (u < 0.05) | (np.abs(u - 0.83) < 1e-4)) + rng.laplace()

    assert traced(release, epsilon=math.log1p(0.05 * math.expm1(1))).verdict != "within-claim"


def binary_search(size, boost):
    def release(data):
        scores = np.sin(np.arange(size)) * len(data) / 10
        scores[[5, 77]] = -15, -12 + boost * len(data)
        ends = np.cumsum(np.exp(scores) / np.exp(scores).sum()).tolist()
        u, low, high = random.random(), 0, size - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if u < ends[middle] else (middle + 1, high)
        return low

    return release


@pytest.mark.parametrize(("boost", "verdict"), [(0.5, "within-claim"), (2, "overspent")])
def test_every_outcome_of_a_binary_search_is_tried(boost, verdict):
    report = traced(binary_search(200, boost))
    assert (report.verdict, report.epsilon) == (verdict, pytest.approx(boost, abs=0.05))


def test_a_binary_search_with_too_many_outcomes_does_not_pass(monkeypatch):
    monkeypatch.setattr("dpspec.trace._core.bisections._MOST_INTERVALS", 50)
    report = traced(binary_search(200, 0.5))
    assert report.verdict == "could-not-trace" and "bisect" in report.cause
