"""Partitions that come from the data, in PipelineDP and in loops over PyDP's strategies."""

import pytest
from hypothesis import strategies as st

from dpspec.audit import audit, pairs, people
from tests.trace.tracing import searched, source_at, traced

pdp = pytest.importorskip("pipeline_dp")
from pydp.algorithms.laplacian import Count  # noqa: E402
from pydp.algorithms.partition_selection import create_partition_strategy  # noqa: E402

from tests.libraries.test_pipelinedp import (  # noqa: E402
    CLAIM,
    KNOWN_KEYS,
    NEW_KEYS,
    OTHERS,
    VALUES,
    Metrics,
    Noise,
    Strategy,
    extractors,
    numbered,
    releasing,
)

# The added person has more keys than are kept: two that are new and sort first, and a known one.
MIXED_KEYS = (OTHERS, [(0, (movie, 9)) for movie in "ABb" * 4] + OTHERS)
STRATEGIES = [
    Strategy.TRUNCATED_GEOMETRIC,
    Strategy.LAPLACE_THRESHOLDING,
    Strategy.GAUSSIAN_THRESHOLDING,
]
SELECTIONS = {
    **{each.name: {"partition_selection_strategy": each} for each in STRATEGIES},
    "laplace afterwards": {"post_aggregation_thresholding": True},
    "gaussian afterwards": {"post_aggregation_thresholding": True, "noise_kind": Noise.GAUSSIAN},
}


@pytest.mark.parametrize("selection", SELECTIONS)
def test_private_partitions(selection):
    metrics = [Metrics.PRIVACY_ID_COUNT, Metrics.SUM]
    options = SELECTIONS[selection] | VALUES | {"public": None}
    right, wrong = (
        traced(releasing(metrics, columns=extractors(unit), **options), MIXED_KEYS, **CLAIM)
        for unit in (1, 0)
    )
    assert (right.verdict, wrong.verdict) == ("within-claim", "overspent"), (right, wrong)
    assert "engine.aggregate(" in source_at(max(wrong.steps, key=lambda step: step.loss))


@pytest.mark.parametrize("strategy", Strategy)
def test_selecting_partitions(strategy):
    def release(data, unit):
        budget = pdp.NaiveBudgetAccountant(1, 1e-6)
        params = pdp.SelectPartitionsParams(2, partition_selection_strategy=strategy)
        engine = pdp.DPEngine(budget, pdp.LocalBackend())
        result = engine.select_partitions(numbered(data), params, extractors(unit))
        budget.compute_budgets()
        return sorted(result)

    right, wrong = (traced(lambda d, u=unit: release(d, u), NEW_KEYS, **CLAIM) for unit in (1, 0))
    assert (right.verdict, wrong.verdict) == ("within-claim", "overspent"), (right, wrong)


def test_the_chance_of_a_new_key_agrees_with_an_audit():
    def release(data):
        def budget(epsilon, _):
            return pdp.NaiveBudgetAccountant(epsilon, 0.1)

        return [key for key, _ in releasing([Metrics.COUNT], public=None, budget=budget)(data)]

    pair = ([(1, ("a", 0))], [(1, ("a", 0)), (0, ("x", 0)), (0, ("y", 0))])
    options = {"max_seconds": None, "confidence": 1 - 1e-9, "seed": 0, "epsilon": 1}
    for delta, draws, is_false in ((0.1, 4000, False), (0.02, 100_000, True)):
        report = audit(release, pairs([pair]), delta=delta, max_draws=draws, **options)
        assert (report.verdict == "violation") == is_false
    verdicts = [traced(release, pair, delta=delta).verdict for delta in (0.1, 0.099)]
    assert verdicts == ["within-claim", "overspent"]


def test_what_is_released_for_a_kept_partition_is_checked():
    """No partition of such small data is likely to be kept."""

    def release(data):
        rows = dict(releasing([Metrics.COUNT], public=None)(data))
        return [(movie, sum(seen == movie for _, (seen, _) in data)) for movie in rows]

    assert traced(release, KNOWN_KEYS, **CLAIM).verdict in ("uncovered", "overspent")


@pytest.mark.parametrize(("delta", "verdict"), [(1e-6, "within-claim"), (1.2e-6, "overspent")])
def test_a_loop_over_the_keys_with_pydp(delta, verdict):
    def release(visits):
        strategy = create_partition_strategy("truncated_geometric", 0.5, delta, 2)
        counts = {}
        for page in sorted({page for _, page in visits}):
            visitors = list({visitor for visitor, seen in visits if seen == page})
            if strategy.should_keep(len(visitors)):
                counts[page] = Count(0.5, l0_sensitivity=2).quick_result(visitors)
        return counts

    domain = people(st.sampled_from("abcd"), max_records=2, max_size=4)
    assert searched(release, domain, **CLAIM).verdict == verdict
