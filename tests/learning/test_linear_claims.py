"""The linear method's guarantee holds in exact numbers, and its rows fail on planted faults."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from dpspec.claims._ledger import linear
from dpspec.definitions import ConcentratedPrivacy, Privacy
from dpspec.learning._linear import descent, task
from dpspec.learning._linear.descent import ONE, _typical_length, largest_rho
from dpspec.mechanisms import DiscreteGaussian

ROWS = {claim.id: claim for claim in linear.CLAIMS}
CALIBRATED = DiscreteGaussian.calibrated

FAULTS = {
    "no clipping": (
        (descent, "_steepest_slopes", lambda lengths, _: np.full_like(lengths, descent._SLOPE_ONE)),
        "linear-traced",
        "overspent",
    ),
    "2.5% too little noise": (
        (task, "largest_rho", lambda claim: largest_rho(claim) * Fraction(21, 20)),
        "linear-traced",
        "overspent",
    ),
    "too little noise on the radius": (
        (
            descent,
            "_typical_length",
            lambda *given: _typical_length(*given[:2], 100 * given[2], given[3]),
        ),
        "linear-traced",
        "overspent",
    ),
    "a radius that grows with the dimension": (
        (descent, "_typical_length", lambda _, width, *others: ONE * math.isqrt(width)),
        "l2-ball-measured",
        "excess error",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_caught(fault, monkeypatch):
    planted, row, words = FAULTS[fault]
    monkeypatch.setattr(*planted)
    (case,) = ROWS[row].listed("quick")
    outcome = ROWS[row].check(case)
    assert not outcome.holds and words in outcome.note


def test_a_wrong_conversion_to_rho_is_caught_though_the_row_shares_it(monkeypatch):
    for module in task, linear:
        monkeypatch.setattr(module, "largest_rho", lambda claim: largest_rho(claim) * 2)
    (case,) = ROWS["linear-traced"].listed("quick")
    outcome = ROWS["linear-traced"].check(case)
    assert not outcome.holds and "more than ε and δ allow" in outcome.note


@pytest.mark.parametrize(("epsilon", "delta"), [(1, "1e-6"), ("1e-3", "1e-30"), (500, "1/2")])
def test_rho_is_nearly_the_largest_that_the_claim_allows(epsilon, delta):
    rho = largest_rho(Privacy(epsilon, delta))
    assert ConcentratedPrivacy(rho).delta_bounds(epsilon)[1] <= Fraction(delta)
    assert ConcentratedPrivacy(rho * Fraction("1.001")).delta_bounds(epsilon)[0] > Fraction(delta)


def noisy_sums(table, rho, seed):
    """Return each step's noise and sums. What is released depends on the seed alone."""
    rng, steps = np.random.default_rng(seed), []

    def add_noise(noise, sums):
        steps.append((noise, sums))
        size = rng.choice([0, 1, 1e12]) * math.sqrt(noise.variance)
        return rng.normal(0, size, len(sums))

    table = np.array(table)
    descent.descend(csr_array(table[:, :-1]), table[:, -1], rho, add_noise)
    return steps


entries = st.sampled_from([-ONE, 0, ONE]) | st.integers(-ONE, ONE)
records = st.lists(entries, min_size=5, max_size=5)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(records, max_size=4), records, records, st.integers(0, 99))
@example([], [0] * 5, [ONE] * 5, 0)
@example([], [ONE] * 5, [ONE] * 4 + [-ONE], 0)
def test_no_step_passes_its_sensitivity_and_the_shares_add_up_to_rho(shared, old, new, seed):
    rho, declared = Fraction(7, 3), {}

    def calibrated(*, rho, sensitivity):
        noise = CALIBRATED(rho=rho, sensitivity=sensitivity)
        declared[noise] = rho, sensitivity
        return noise

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(DiscreteGaussian, "calibrated", calibrated)
        first, second = (noisy_sums([*shared, record], rho, seed) for record in (old, new))
    for (noise, sums), (other_noise, other_sums) in zip(first, second, strict=True):
        assert noise == other_noise and sums.dtype == np.int64
        assert sum(shift**2 for shift in (sums - other_sums).tolist()) <= declared[noise][1] ** 2
    assert sum(declared[noise][0] for noise, _ in first) == rho
