"""PipelineDP's local backend, on the real library."""

import numpy as np
import pytest
from hypothesis import strategies as st

from dpspec.audit import audit, pairs, people
from tests.libraries.recipes import run_recipe
from tests.trace.tracing import searched, source_at, traced

pdp = pytest.importorskip("pipeline_dp")
Metrics, Noise, Strategy = pdp.Metrics, pdp.NoiseKind, pdp.PartitionSelectionStrategy

CLAIM = {"epsilon": 1, "delta": 1e-6}
MOVIES = ["a", "b", "c"]
RATINGS = people(
    st.tuples(st.sampled_from(MOVIES), st.integers(0, 9)), max_records=4, min_size=1, max_size=4
)
# The others have more rows than are kept, and the added person comes first.
OTHERS = [(user, (movie, user + at)) for user in (1, 2, 3) for at, movie in enumerate("abbba")]
KNOWN_KEYS = (OTHERS, [(0, (movie, 9)) for movie in "aaabbb"] + OTHERS)
NEW_KEYS = (OTHERS, [(0, (movie, 9)) for movie in "xyz" * 6] + OTHERS)
VALUES = {"min_value": 0, "max_value": 5}
LIMITS = {"max_partitions_contributed": 2, "max_contributions_per_partition": 2}


def extractors(unit=1, value=lambda rating: rating):
    return pdp.DataExtractors(lambda row: row[unit], lambda row: row[2], lambda row: value(row[3]))


def numbered(data):
    return [(at, user, *rating) for at, (user, rating) in enumerate(data)]


def aggregated(data, metrics, public=MOVIES, columns=None, budget=None, limits=LIMITS, **params):
    budget = (budget or pdp.NaiveBudgetAccountant)(1, 1e-6)
    engine = pdp.DPEngine(budget, pdp.LocalBackend())
    params = pdp.AggregateParams(metrics=metrics, **limits | params)
    result = engine.aggregate(numbered(data), params, columns or extractors(), public)
    budget.compute_budgets()
    return result


def releasing(metrics, **options):
    return lambda data: sorted(aggregated(data, metrics, **options))


def assert_only_the_person_is_a_unit(metrics, pair=KNOWN_KEYS, value=lambda x: x, **options):
    right, wrong = (
        traced(releasing(metrics, columns=extractors(unit, value), **options), pair, **CLAIM)
        for unit in (1, 0)
    )
    assert (right.verdict, wrong.verdict) == ("within-claim", "overspent"), (right, wrong)
    assert "engine.aggregate(" in source_at(max(wrong.steps, key=lambda step: step.loss))


def test_the_recipe_passes_and_can_fail(tmp_path):
    run_recipe("pipeline_dp_recipe.py", tmp_path, ("lambda row: row[0]", "lambda row: row"))


METRICS = {
    "count": ([Metrics.COUNT], {}),
    "people": ([Metrics.PRIVACY_ID_COUNT], {}),
    "sum": ([Metrics.SUM], VALUES),
    "sum per partition": ([Metrics.SUM], {"min_sum_per_partition": 0, "max_sum_per_partition": 7}),
    "mean": ([Metrics.MEAN, Metrics.COUNT], VALUES),
    "variance": ([Metrics.VARIANCE], VALUES),
    "percentiles": ([Metrics.PERCENTILE(10), Metrics.PERCENTILE(90)], VALUES),
    "one limit": ([Metrics.COUNT, Metrics.SUM], VALUES | {"limits": {"max_contributions": 2}}),
}


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("noise", Noise)
def test_metrics_of_public_partitions(name, noise):
    metrics, params = METRICS[name]
    heavy = (OTHERS, [(0, (movie, 9)) for movie in "ab" * 6] + OTHERS)
    assert_only_the_person_is_a_unit(metrics, heavy, noise_kind=noise, **params)


@pytest.mark.parametrize(("noise", "norm"), [(Noise.LAPLACE, "l1"), (Noise.GAUSSIAN, "l2")])
def test_vector_sums(noise, norm):
    vector = {"vector_size": 2, "vector_max_norm": 3}
    vector["vector_norm_kind"] = pdp.aggregate_params.NormKind(norm)
    options = {"public": ["a", "b"], "public_partitions_already_filtered": True}
    assert_only_the_person_is_a_unit(
        [Metrics.VECTOR_SUM],
        value=lambda rating: np.array([rating, 1.0]),
        noise_kind=noise,
        **vector | options | {"public": None},
    )


@pytest.mark.parametrize("noise", Noise)
def test_the_pld_accountant(noise):
    def budget(epsilon, delta):
        return pdp.PLDBudgetAccountant(epsilon, delta, pld_discretization=1e-3)

    metrics = [Metrics.COUNT, Metrics.SUM]
    assert_only_the_person_is_a_unit(metrics, budget=budget, noise_kind=noise, **VALUES)


def test_a_search_passes_at_the_whole_budget():
    report = searched(releasing([Metrics.COUNT, Metrics.SUM], **VALUES), RATINGS, **CLAIM)
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(1, abs=0.01))


def test_the_charged_loss_agrees_with_an_audit():
    def release(data):
        result = aggregated(data, [Metrics.COUNT], ["a"], extractors(unit=0))
        return dict(result)["a"].count

    pair = ([(1, ("a", 0))], [(1, ("a", 0)), *[(0, ("a", 0))] * 8])
    assert traced(release, pair).epsilon == pytest.approx(2)
    options = {"float_bits": False, "max_seconds": None, "confidence": 1 - 1e-9, "seed": 0}
    verdicts = [
        audit(release, pairs([pair]), epsilon=epsilon, max_draws=draws, **options).verdict
        for epsilon, draws in ((2, 5000), (1, 100_000))
    ]
    assert [verdict == "violation" for verdict in verdicts] == [False, True]


def test_the_order_of_the_partitions_reveals_the_data():
    def release(data):
        return [movie for movie, _ in aggregated(data, [Metrics.COUNT])]

    pair = (OTHERS, [(0, ("b", 1)), *OTHERS])
    [finding] = traced(release, pair, **CLAIM).findings
    assert finding.kind == "output-differs" and "sorted(result)" in finding.advice
    assert finding.file.endswith("test_pipelinedp.py")


def test_the_variance_of_values_around_zero_is_overspent_by_the_library():
    """It squares the centred values, and takes their range for half of what it is."""
    report = traced(releasing([Metrics.VARIANCE], min_value=-5, max_value=5), KNOWN_KEYS)
    assert (report.verdict, report.epsilon) == ("overspent", pytest.approx(4 / 3))


@pytest.mark.parametrize(
    "params",
    [
        lambda data: VALUES | {"max_value": max(rating for _, (_, rating) in data)},
        lambda data: VALUES | {"public": sorted({movie for _, (movie, _) in data})},
    ],
)
def test_bounds_and_partitions_from_the_data_are_caught(params):
    def release(data):
        return sorted(aggregated(data, [Metrics.SUM], **params(data)))

    [finding] = traced(release, (OTHERS, [(0, ("c", 9)), *OTHERS]), **CLAIM).findings
    assert "engine.aggregate(" in source_at(finding)


@pytest.mark.parametrize(("is_shared", "epsilon"), [(True, 1), (False, 2)])
def test_two_queries_need_one_accountant(is_shared, epsilon):
    def release(data):
        budgets = [pdp.NaiveBudgetAccountant(1, 0) for _ in range(1 if is_shared else 2)]
        params = pdp.AggregateParams(metrics=[Metrics.COUNT], **LIMITS)
        engines = [pdp.DPEngine(budget, pdp.LocalBackend()) for budget in (budgets * 2)[:2]]
        results = [each.aggregate(numbered(data), params, extractors(), MOVIES) for each in engines]
        for budget in budgets:
            budget.compute_budgets()
        return list(map(sorted, results))

    assert traced(release, KNOWN_KEYS).epsilon == pytest.approx(epsilon)


def test_a_bug_in_the_librarys_contribution_bounding_is_caught(monkeypatch):
    def one_too_many(self, col, n, stage_name=None):
        for key, values in self.group_by_key(col):
            kept = np.random.choice(len(values), min(len(values), n + 1), replace=False)
            yield key, [values[at] for at in kept]

    monkeypatch.setattr(pdp.LocalBackend, "sample_fixed_per_key", one_too_many)
    assert traced(releasing([Metrics.COUNT]), KNOWN_KEYS, **CLAIM).verdict == "overspent"


def test_bounding_with_a_fixed_seed_does_not_pass():
    """One more person then changes the samples of all who come later."""

    def release(data):
        np.random.seed(1)
        limits = dict.fromkeys(LIMITS, 1)
        return sorted(aggregated(data, [Metrics.SUM], limits=limits, **VALUES))

    ratings = 9 * np.random.default_rng(0).integers(2, size=(30, 4))
    others = [(user, ("a", int(each))) for user in range(1, 30) for each in ratings[user]]
    added = [[(0, ("a", 0))] * count + others for count in (3, 4)]
    report = searched(release, pairs([(others, each) for each in added]), **CLAIM)
    assert report.verdict != "within-claim"


@pytest.mark.parametrize(("sensitivity", "verdict"), [(3, "within-claim"), (1, "overspent")])
def test_noise_on_given_totals(sensitivity, verdict):
    def release(data):
        budget = pdp.NaiveBudgetAccountant(1, 0)
        params = pdp.AddDPNoiseParams(Noise.LAPLACE, l0_sensitivity=2, linf_sensitivity=sensitivity)
        counts = [(movie, sum(seen == movie for _, (seen, _) in data)) for movie in MOVIES]
        result = pdp.DPEngine(budget, pdp.LocalBackend()).add_dp_noise(counts, params)
        budget.compute_budgets()
        return list(result)

    assert traced(release, KNOWN_KEYS).verdict == verdict


def test_another_release_is_refused(monkeypatch):
    monkeypatch.setattr(pdp, "__version__", "0.4.0")
    assert "this is 0.4.0" in traced(releasing([Metrics.COUNT]), KNOWN_KEYS).cause
