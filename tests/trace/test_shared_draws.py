"""With δ > 0, paths must meet the claim together only if they share their shuffles and samples."""

import numpy as np
import pytest

from tests.trace.tracing import traced

rng = np.random.default_rng()
DELTA = 1e-3


def either(value, is_coin):
    """Each branch spends nearly all of (1, δ), in its own way."""
    if is_coin:
        return rng.choice(2, p=[1 - 0.99 * DELTA * value, 0.99 * DELTA * value])
    return value + rng.normal(scale=2.6)


def by_a_shuffle(data):
    return either(len(data), rng.permutation(2)[0])


def by_a_noisy_value(data):
    return either(len(data), len(data) + rng.laplace(scale=1000) > 0)


def by_a_noisy_value_beside_a_shuffle(data):
    return by_a_noisy_value(data), rng.permutation(2)


@pytest.mark.parametrize(
    ("mechanism", "verdict"),
    [
        (by_a_shuffle, "within-claim"),
        (by_a_noisy_value, "could-not-trace"),
        (by_a_noisy_value_beside_a_shuffle, "could-not-trace"),
    ],
)
def test_only_noisy_values_choose_a_branch_at_a_cost(mechanism, verdict):
    report = traced(mechanism, ([], [1]), delta=DELTA)
    assert report.verdict == verdict
    assert verdict == "within-claim" or "may exceed it together" in report.cause
