"""A cell's loss, and a key's chance, depend on where the values lie. A pass must cover that."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import strategies as st

from benchmarks.compared import faulty
from dpspec.audit import datasets, vectors
from tests.trace.tracing import searched, traced

rng = np.random.default_rng()
FEW = datasets(st.booleans(), relation="add-remove", max_size=3)


def first_over(rows, threshold_noise):
    bar = threshold_noise()
    return next((at for at in range(3) if len(rows) - 99 + rng.laplace(scale=2) > bar), None)


def test_counts_that_stay_far_below_an_exact_threshold_are_no_pass():
    exact = searched(lambda rows: first_over(rows, lambda: 0), FEW, epsilon=1)
    assert exact.verdict == "overspent"
    report = searched(lambda rows: first_over(rows, lambda: rng.laplace(scale=0.2)), FEW, epsilon=1)
    assert report.verdict == "could-not-trace" and "other totals" in report.cause
    right = searched(lambda rows: first_over(rows, lambda: rng.laplace(scale=2)), FEW, epsilon=1)
    assert right.verdict == "within-claim"


def test_answers_are_moved_to_the_ends_at_which_their_shifts_cost_most():
    further = set(vectors(length=3).pairs_further_out(((0, 0, 0), (1, -1, 0)), None))
    assert {((9, -9, 10), (10, -10, 10)), ((-10, 10, 10), (-9, 9, 10))} <= further


@pytest.mark.parametrize(
    ("name", "length"), [("winner_and_borderline", 5), ("winner_or_review", 6)]
)
def test_a_narrow_strip_inside_a_cell_is_found(name, length):
    report = traced(faulty.CASES[name][0], ([0] * length, [1] * length), epsilon=1.5)
    assert (report.verdict, report.epsilon) == ("overspent", pytest.approx(length / 2))


@pytest.mark.parametrize(("growth", "verdict"), [(0, "within-claim"), (1e-5, "uncovered")])
def test_a_threshold_that_moves_a_little_with_the_data_is_caught(growth, verdict):
    def release(words):
        noisy = {word: count + rng.laplace() for word, count in sorted(Counter(words).items())}
        return [count for count in noisy.values() if count > 15 + growth * len(words)]

    assert traced(release, (list("aa"), list("aab")), delta=faulty.DELTA).verdict == verdict


def test_a_short_list_that_is_picked_before_the_noise_is_caught():
    mechanism, domain, claim = faulty.CASES["most_common_first"]
    assert searched(mechanism, domain, **claim).verdict == "overspent"


def test_a_noisy_threshold_that_is_far_above_every_count_passes():
    def release(rows):
        bar = 5000 + rng.laplace(scale=2)
        return next((at for at in range(3) if len(rows) + rng.laplace(scale=2) > bar), None)

    assert searched(release, FEW, epsilon=1).verdict == "within-claim"
