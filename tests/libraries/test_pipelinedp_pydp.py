"""PyDP's mechanisms, partition selection, algorithms and quantile trees, on the real library."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import strategies as st
from scipy import stats

from dpspec.audit import audit, datasets, pairs, people
from dpspec.trace._core.following import Follower
from dpspec.trace._core.following.run import Run
from dpspec.trace._core.following.script import Script, SiteFacts
from tests.libraries.recipes import run_recipe
from tests.trace.tracing import searched, source_at, traced

pydp = pytest.importorskip("pydp")
from pydp.algorithms import laplacian as dp  # noqa: E402
from pydp.algorithms.numerical_mechanisms import GaussianMechanism, LaplaceMechanism  # noqa: E402
from pydp.algorithms.partition_selection import create_partition_strategy  # noqa: E402
from pydp.algorithms.quantile_tree import QuantileTree  # noqa: E402
from pydp.distributions import GaussianDistribution, LaplaceDistribution  # noqa: E402
from pydp.util import UniformDouble  # noqa: E402

ONE_MORE = ([3, 4], [3, 4, 10])
BOUNDS = {"lower_bound": 0, "upper_bound": 10}
FLOATS = BOUNDS | {"dtype": "float"}
ORDER_STATISTICS = [dp.Max, dp.Min, dp.Median, dp.Percentile]
BOUNDED = [dp.BoundedSum, dp.BoundedMean, dp.BoundedVariance, dp.BoundedStandardDeviation]
# PyDP's generator takes no seed, so tests of its real draws fail by chance this seldom.
BY_CHANCE = 1e-9


def quantiles(data, epsilon=1, delta=0, noise="laplace", upper=10, ranks=(0.5,), shape=(1, 2)):
    tree = QuantileTree(0, upper, *shape)
    for value in data:
        tree.add_entry(value)
    return tree.compute_quantiles(epsilon, delta, 1, 1, list(ranks), noise)


def strategy(name, delta=0.01, partitions=1, pre_threshold=None):
    return create_partition_strategy(name, 1, delta, partitions, pre_threshold)


def test_the_recipe_passes_and_can_fail(tmp_path):
    run_recipe("pydp_recipe.py", tmp_path, ("linf_sensitivity=3", "linf_sensitivity=1"))


# For each kind of step: a call, the claim's δ, and the share of its loss that an audit can show.
CALLS = {
    "laplace": (lambda d: LaplaceMechanism(1, 10).add_noise(float(sum(d))), 0, 0.7),
    "integers": (lambda d: LaplaceMechanism(1, 1).add_noise(len(d)), 0, 0.7),
    "gaussian": (lambda d: GaussianMechanism(1, 0.05, 1).add_noise(float(len(d))), 0.05, 0.6),
    "bare noise": (lambda d: len(d) + LaplaceDistribution(1, 1).sample(), 0, 0.7),
    "bare gaussian": (lambda d: len(d) + GaussianDistribution(0.5).sample(2), 0.05, 0.6),
    "above": (lambda d: LaplaceMechanism(1).noised_value_above_threshold(len(d), 3), 0, 0.7),
    "coin": (lambda d: strategy("truncated_geometric").should_keep(len(d)), 0, 0.6),
    "laplace coin": (lambda d: strategy("laplace", 0.1).should_keep(len(d)), 0, 0.6),
    "gaussian coin": (lambda d: strategy("gaussian", 0.4).should_keep(len(d)), 0, 0.5),
    "threshold": (lambda d: strategy("laplace", 0.2).noised_value_if_should_keep(len(d)), 0, 0.7),
    "count": (lambda d: dp.Count(2, l0_sensitivity=2).quick_result(d), 0, 0.7),
    "sum": (lambda d: dp.BoundedSum(1, **BOUNDS).quick_result(d), 0, 0.7),
    "mean": (lambda d: dp.BoundedMean(2, **FLOATS).quick_result(d), 0, 0.2),
    "variance": (lambda d: dp.BoundedVariance(3, **FLOATS).quick_result(d), 0, 0.1),
    "median": (lambda d: dp.Median(3, **FLOATS).quick_result(d), 0, 0.05),
    "tree": (lambda d: quantiles(d, epsilon=2), 0, 0.3),
}


@pytest.mark.parametrize("kind", CALLS)
def test_the_charged_loss_agrees_with_an_audit(kind):
    call, delta, share = CALLS[kind]
    report = traced(call, ONE_MORE, epsilon=10, delta=delta)
    assert report.verdict == "within-claim" and "PyDP's native code" in report.assumed[-1]

    def audited(epsilon, draws):
        options = {"delta": delta, "float_bits": False, "seed": 0, "confidence": 1 - BY_CHANCE}
        budget = {"max_draws": draws, "max_seconds": None}
        return audit(call, pairs([ONE_MORE]), epsilon=epsilon, **budget | options).verdict

    assert audited(report.epsilon, 20_000) != "violation"
    assert audited(share * report.epsilon, 500_000) == "violation"


def drawn_in_a_trace(call, count):
    follower, run = Follower(), Run(SiteFacts(), Script(seed=0))
    try:
        return follower.call(run, lambda: [call() for _ in range(count)])
    finally:
        follower.close()
        assert len(run.steps) >= count


@pytest.mark.parametrize("kind", BOUNDED)
@pytest.mark.parametrize(("dtype", "lower"), [("float", -3), ("int", -9), ("int64", 1)])
def test_the_results_in_a_trace_have_the_native_distribution(kind, dtype, lower):
    def call():
        algorithm = kind(60, 0, lower, 4, l0_sensitivity=2, linf_sensitivity=3, dtype=dtype)
        return algorithm.quick_result([-20, -1, 0, 2, 2, 3, 3, 9] * 3)

    ours, theirs = drawn_in_a_trace(call, 1500), [call() for _ in range(5000)]
    assert type(ours[0]) is type(theirs[0])
    assert stats.ks_2samp(np.round(ours, 9), np.round(theirs, 9), method="asymp")[1] > BY_CHANCE


@pytest.mark.parametrize("name", ["laplace", "gaussian"])
def test_a_thresholds_scale_is_the_one_behind_its_chance_of_keeping(name):
    chooser = strategy(name, 1e-6, partitions=3)
    report = traced(lambda data: chooser.noised_value_if_should_keep(len(data)), delta=1e-6)
    law = stats.laplace if name == "laplace" else stats.norm
    chance = law.sf(chooser.threshold, 10, report.steps[0].scale)
    assert chance == pytest.approx(chooser.probability_of_keep(10))


@pytest.mark.parametrize("name", ["truncated_geometric", "laplace", "gaussian"])
@pytest.mark.parametrize("pre_threshold", [None, 3])
def test_partition_selection_is_for_one_count_of_each_person(name, pre_threshold):
    chooser = strategy(name, 1e-4, pre_threshold=pre_threshold)
    domain = pairs([([0] * size, [0] * (size + 1)) for size in range(0, 40, 2)])
    right = searched(lambda data: chooser.should_keep(len(data)), domain, delta=1e-4)
    wrong = searched(lambda data: chooser.should_keep(3 * len(data)), domain, delta=1e-4)
    assert (right.verdict, wrong.verdict) == ("within-claim", "overspent")


@pytest.mark.parametrize("kind", [dp.Count, *BOUNDED, *ORDER_STATISTICS])
def test_an_algorithm_is_charged_for_each_record_of_a_person(kind):
    def release(data):
        algorithm = kind(1, **{"dtype": "float"} if kind is dp.Count else FLOATS)
        algorithm.add_entries(data[:1])
        for value in data[1:]:
            algorithm.add_entry(value)
        return algorithm.result()

    assert traced(release, ONE_MORE).epsilon == pytest.approx(1)
    wrong = traced(release, ([3], [3, 10, 10]))
    assert (wrong.verdict, wrong.epsilon) == ("overspent", pytest.approx(2))
    assert "algorithm.result()" in source_at(wrong.steps[0])


@pytest.mark.parametrize("kind", [*BOUNDED, *ORDER_STATISTICS])
@pytest.mark.parametrize("lower", [lambda data: 0, lambda data: max(data) - 10])
def test_bounds_from_the_data_are_caught(kind, lower):
    def release(data):
        bounds = {"lower_bound": lower(data), "upper_bound": max(data)}
        return kind(1, **FLOATS | bounds).quick_result(data)

    assert traced(release, ONE_MORE).verdict == "uncovered"


def test_a_replaced_record_is_charged_for_how_far_it_moves_the_totals():
    def release(data):
        total = dp.BoundedSum(1, **BOUNDS).quick_result(data)
        return total, dp.Count(5).quick_result(data)

    report = searched(release, datasets(st.integers(-20, 20), max_size=5))
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(1))


@pytest.mark.parametrize(("days", "verdict"), [(3, "within-claim"), (1, "overspent")])
def test_one_algorithm_serves_several_partitions(days, verdict):
    def release(visits):
        count = dp.Count(1, l0_sensitivity=days)
        return [count.quick_result([1 for _, day in set(visits) if day == at]) for at in range(5)]

    assert (
        searched(release, people(st.integers(0, 4), max_records=3, max_size=3)).verdict == verdict
    )


@pytest.mark.parametrize(("other", "epsilon"), [(0.1 + 0.2, 1), (0.3 + 1e-9, 3)])
def test_an_entry_that_differs_by_rounding_is_the_same(other, epsilon):
    report = traced(dp.Median(1, **FLOATS).quick_result, ([0.3, 7], [7, 5, other]))
    assert report.epsilon == pytest.approx(epsilon)


def test_merged_entries_count():
    def release(data, copies):
        whole, part = dp.BoundedSum(1, **BOUNDS), dp.BoundedSum(1, **BOUNDS)
        part.add_entries(data)
        for _ in range(copies):
            whole.merge(part.serialize())
        return whole.result()

    losses = [traced(lambda data, n=n: release(data, n), ONE_MORE).epsilon for n in (1, 2)]
    assert losses == pytest.approx([1, 2])


@pytest.mark.parametrize("kind", [*BOUNDED, dp.Median])
@pytest.mark.parametrize("dtype", ["float", "int"])
def test_algorithms_that_are_older_than_the_trace(kind, dtype):
    one, other = (kind(1, 0, lower, lower + 8, dtype=dtype).quick_result for lower in (2, 4))
    assert traced(lambda data: one(data), ONE_MORE).epsilon == pytest.approx(1)
    chosen = traced(lambda data: (one if len(data) < 3 else other)(data), ONE_MORE)
    assert chosen.verdict == "uncovered"


def test_the_mean_of_integers_reveals_whether_their_number_is_odd():
    def release(data):
        return dp.BoundedMean(1, lower_bound=0, upper_bound=5).quick_result(data)

    [finding] = traced(release, ONE_MORE).findings
    assert finding.kind == "off-grid" and "bug in PyDP" in finding.advice
    midpoints = [sum(release(data) == 2.5 for _ in range(3000)) for data in ONE_MORE]
    assert midpoints[0] > 100 and midpoints[1] == 0


def test_a_sum_that_overflows_is_caught():
    def release(data):
        return dp.BoundedMean(1, lower_bound=0, upper_bound=2 * 10**9).quick_result(data)

    assert traced(release, ([2 * 10**9], [2 * 10**9] * 2)).verdict == "overspent"


@pytest.mark.parametrize("pair", [([], [0.5]), ([2**31 - 1], [2**31 - 1, 1])])
def test_the_type_that_add_noise_picks_for_the_value_shows(pair):
    add_noise = LaplaceMechanism(1).add_noise
    assert traced(lambda data: add_noise(float(sum(data))), pair).verdict == "within-claim"
    assert traced(lambda data: float(add_noise(sum(data))), pair).verdict == "uncovered"


@pytest.mark.parametrize(("noise", "delta"), [("laplace", 0), ("gaussian", 1e-5)])
def test_a_quantile_tree_is_charged_for_its_counts(noise, delta):
    def release(data):
        return quantiles(data, 1, delta, noise, ranks=(0.1, 0.9), shape=(4, 16))

    right = traced(release, ONE_MORE, delta=delta)
    assert (right.verdict, right.epsilon) == ("within-claim", pytest.approx(1, abs=0.02))
    assert traced(release, ([3], [3, 5, 5]), delta=delta).verdict == "overspent"


@pytest.mark.parametrize(
    "release",
    [
        lambda data: quantiles(data, upper=max(data)),
        lambda data: quantiles(data, ranks=[1 / len(data)]),
        lambda data: quantiles(data, shape=(1, len(data))),
        lambda data: dp.Percentile(1, 1 / len(data), **BOUNDS).quick_result(data),
        lambda data: (dp.Max if len(data) < 3 else dp.Min)(1, **BOUNDS).quick_result(data),
        lambda data: LaplaceMechanism(1, max(data)).add_noise(len(data)),
    ],
)
def test_parameters_from_the_data_are_caught(release):
    assert traced(release, ONE_MORE).verdict == "uncovered"


def kept_in_a_thread(data):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(lambda: strategy("laplace", 1e-12).should_keep(len(data))).result()


def with_intervals(data):
    tree = QuantileTree(0, 10, 2, 2)
    return len(tree.compute_quantiles_and_confidence_intervals(1, 0, 1, 1, [0.5], 0.9))


@pytest.mark.parametrize(
    ("draw", "named"),
    [
        (lambda data: dp.BoundedMean(1).quick_result(data), "infers its bounds"),
        (lambda data: UniformDouble() < 2, "UniformDouble"),
        (lambda data: pydp.util.Geometric() < 0, "Geometric"),
        (lambda data: pydp.distributions.GeometricDistribution(1).sample() < 0, "sample"),
        (lambda data: pydp._pydp._algorithms.CountInt(1).result(data) < -math.inf, "CountInt"),
        (kept_in_a_thread, "another thread"),
        (with_intervals, "confidence_intervals"),
    ],
)
def test_other_native_draws_are_refused_with_their_line(draw, named):
    report = traced(lambda data: (dp.Count(1).quick_result(data), draw(data)), ONE_MORE)
    assert report.verdict == "could-not-trace"
    assert named in report.cause and "test_pipelinedp_pydp.py:" in report.cause


def test_another_release_is_refused(monkeypatch):
    monkeypatch.setattr(pydp, "__version__", "1.2.0")
    assert "this is 1.2.0" in traced(lambda data: dp.Count(1).quick_result(data), ONE_MORE).cause


def test_the_quantiles_of_a_tree_are_tried_far_apart_and_in_order():
    def release(data, instead):
        high, low = quantiles(data, upper=100, ranks=(0.9, 0.1), shape=(4, 16))
        return len(data) if high < low else (low, instead if high - low > 60 else high)

    assert traced(lambda data: release(data, 0), ONE_MORE).verdict == "within-claim"
    wrong = traced(lambda data: release(data, len(data)), ONE_MORE)
    assert [finding.kind for finding in wrong.findings] == ["output-differs"]
