"""The benchmark mechanisms have the distributions that their definitions give them."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

from benchmarks.audit import mechanisms as m
from benchmarks.audit import tight
from benchmarks.audit.catalogue import CATALOGUE
from benchmarks.audit.means import FAULTY_MEANS, PRIVATE_MEANS
from benchmarks.criteria import Criterion, seed_range
from benchmarks.faults import answer_keys
from benchmarks.faults.catalogue import CATALOGUE as FAULTS

N = 200_000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def assert_frequency(hits, probability):
    assert stats.binomtest(int(hits.sum()), len(hits), probability).pvalue > 1e-5


def assert_law(sample, cdf):
    assert stats.kstest(sample[:50_000], cdf).pvalue > 1e-5


@pytest.mark.parametrize("name", CATALOGUE)
def test_a_row_gives_as_many_outputs_as_asked_and_leaves_its_input(name):
    row = CATALOGUE[name]
    answers = [1] * row.length
    assert [len(row.subject.mechanism(0)(answers, n)) for n in (1, 7)] == [1, 7]
    assert answers == [1] * row.length


@pytest.mark.parametrize(
    ("sample", "answers", "column", "scale"),
    [
        (m.noisy_hist_1, [0, 3, 0, 0, 0], 1, 10),
        (m.noisy_hist_2, [0, 0, 0, 0, 3], 4, 0.1),
        (m.laplace_parallel, [3], 19, 200),
    ],
)
def test_additive_noise(rng, sample, answers, column, scale):
    assert_law(sample(rng, answers, N)[:, column], stats.laplace(3, scale).cdf)


def test_laplace_and_prefix_sums(rng):
    assert_law(m.laplace(rng, [3], N), stats.laplace(3, 10).cdf)
    assert_law(np.diff(m.prefix_sum(rng, range(10), N))[:, 6], stats.laplace(7, 10).cdf)


def test_truncated_geometric(rng):
    ratio, outputs = 8 / 9, m.truncated_geometric(rng, [1], N)
    assert_frequency(outputs == 0, ratio / (1 + ratio))
    assert_frequency(outputs == 3, ratio**2 * (1 - ratio) / (1 + ratio))


@pytest.mark.parametrize(
    ("index", "value", "noise"),
    [
        (m.report_noisy_max_1, m.report_noisy_max_3, stats.laplace(0, 20)),
        (m.report_noisy_max_2, m.report_noisy_max_4, stats.expon(0, 20)),
    ],
)
def test_noisy_max(rng, index, value, noise):
    answers = [10, 0, 0, 0, 0]
    assert_law(value(rng, answers, N), lambda x: noise.cdf(x - 10) * noise.cdf(x) ** 4)
    grid = np.linspace(-400, 400, 160_001)
    wins = integrate.trapezoid(noise.pdf(grid - 10) * noise.cdf(grid) ** 4, grid)
    assert_frequency(index(rng, answers, N) == 0, wins)


def pattern_probability(answers, pattern, threshold, threshold_scale, query_scale):
    """The chance that the first queries are above (1) and below (0) as in the pattern."""
    grid = np.linspace(-1500, 1500, 30_001)
    density = stats.laplace.pdf(grid, threshold, threshold_scale)
    for answer, above in zip(answers, pattern, strict=False):
        below = stats.laplace.cdf(grid, answer, query_scale)
        density *= 1 - below if above else below
    return integrate.trapezoid(density, grid)


ANSWERS = [-10, 5, 10, -3, 0, 0, 2, 2, -10, 10]


@pytest.mark.parametrize(
    ("sample", "parameters", "pattern", "below", "halted"),
    [
        (m.svt_1, (0.5, 20, 40), [0, 0, 1], 0, -1),
        (m.svt_2, (1, 20, 40), [0, 0, 1], 0, -1),
        (m.svt_3, (1, 20, 20), [0, 0, 1], -1000, -2000),
        (m.svt_4, (1, 40, 40 / 3), [0, 0, 1], 0, -1),
        (m.svt_6, (1, 20, 20), [0, 1, 1, 0, 0, 0, 0, 0, 0, 1], 0, -1),
        (m.numerical_svt, (1, 30, 120), [0, 1, 0, 1], 0, -1000),
        (lambda *a: m.svt_34_parallel(*a)[:, :10], (1, 20, 40), [0, 1, 0, 1], -1000, -2000),
        (lambda *a: m.svt_34_parallel(*a)[:, 10:], (1, 40, 40 / 3), [0, 1, 0, 1], 0, -1),
    ],
)
def test_sparse_vector(rng, sample, parameters, pattern, below, halted):
    outputs = sample(rng, ANSWERS, N)
    symbols = np.select([outputs == below, outputs == halted], [0, -1], 1)
    expected = pattern + [-1] * (10 - len(pattern))
    probability = pattern_probability(ANSWERS, pattern, *parameters)
    assert_frequency((symbols == expected).all(axis=1), probability)


def test_svt_5_compares_bare_answers_with_one_noisy_threshold(rng):
    hits = (m.svt_5(rng, ANSWERS, N) == (np.array(ANSWERS) > 2)).all(axis=1)
    assert_frequency(hits, stats.laplace.cdf(5, 1, 20) - stats.laplace.cdf(2, 1, 20))


def test_bloom_filters():
    set_bits = [set(np.flatnonzero(m.bloom_filter(value))) for value in (0, 1, 2)]
    assert set_bits == [{0, 11, 18}, {3, 10, 13}, {7, 10, 11, 19}]
    assert max((m.bloom_filter(v) != m.bloom_filter(v + 1)).sum() for v in range(-10, 10)) == 8


def test_rappor(rng):
    assert_frequency(m.one_time_rappor(rng, [0], N)[:, 11], 0.05 + 0.95 / 2)
    still_set = 0.75 / 2
    assert_frequency(m.rappor(rng, [0], N)[:, 1], still_set * 0.55 + (1 - still_set) * 0.45)


def test_snapping(rng):
    outputs = m.snapping(rng, [1], N)
    assert set(outputs) <= {-100, 100, *range(-96, 97, 16)}
    assert_frequency(outputs == 0, stats.laplace.cdf(8, 1, 10) - stats.laplace.cdf(-8, 1, 10))


def test_means():
    means = {subject.name: subject.mechanism(0) for subject in FAULTY_MEANS + PRIVATE_MEANS}
    assert_law(means["NonDPLaplace1@0.1"]([0, 1], N), stats.laplace(0.5, 10).cdf)
    deviation = 10 * math.sqrt(2 * math.log(1.25e5))
    assert_law(means["NonDPGaussian1@0.1"]([0, 1], N), stats.norm(0.5, deviation).cdf)
    # The private mean is a noisy sum over a positive number, so it has the noisy sum's sign.
    assert_frequency(means["DPLaplace@0.1"]([1] * 9, N) > 0, stats.laplace.sf(0, 9, 20))
    assert_frequency(abs(means["NonDPLaplace2@0.1"]([1], N)) > 1e8, stats.laplace.cdf(0, 1, 20))


@pytest.mark.parametrize(
    ("name", "left", "right", "event"),
    [
        ("RandomisedResponse", [1], [0], lambda out: out),
        ("GeometricCount", [0], [], lambda out: out >= 1),
        ("LaplaceSum", [1.0], [0.0], lambda out: out >= 1),
        ("VectorL1", [1, 0, 0], [0, 0, 0], lambda out: out[:, 0] >= 1),
        ("VectorLinf", [1, 1, 1], [0, 0, 0], lambda out: (out >= 1).all(axis=1)),
        ("GaussianCount", [0], [], lambda out: out >= 1.5),
        ("LeakyResponse", [1], [0], lambda out: out % 2 == 1),
    ],
)
def test_the_tight_claims_are_attained(name, left, right, event):
    (subject,) = [subject for subject in tight.TIGHT if subject.name == name]
    mechanism = subject.mechanism(0)
    likely, unlikely = (event(mechanism(data, 2 * N)).mean() for data in (left, right))
    assert math.log((likely - subject.delta) / unlikely) == pytest.approx(subject.epsilon, abs=0.04)


def test_every_fault_and_no_control_has_a_key_and_a_source():
    faults = {name for name, entry in FAULTS.items() if entry.fault}
    assert faults == set(answer_keys.KEYS) == {n for n, entry in FAULTS.items() if entry.source}


def test_a_missed_target_is_called_missed():
    assert str(Criterion("Alarms", 124, at_most=123)) == "Alarms: 124 (at most 123: MISSED)"
    assert Criterion("Rows", 17, at_least=17).met
    assert (seed_range("2"), seed_range("5-7")) == ([0, 1], [5, 6, 7])
