"""Partitions that come from the data, in PipelineDP and in loops over PyDP's strategies."""

import pytest
from hypothesis import strategies as st

from dpspec.audit import people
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

# The added person has a new key that sorts first, and a known one.
MIXED_KEYS = (OTHERS, [(0, (movie, 9)) for movie in "AAAAbbbb"] + OTHERS)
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
@pytest.mark.parametrize("pair", [KNOWN_KEYS, MIXED_KEYS, NEW_KEYS], ids=["known", "mixed", "new"])
def test_private_partitions(selection, pair):
    metrics = [Metrics.PRIVACY_ID_COUNT, Metrics.SUM]
    options = SELECTIONS[selection] | VALUES | {"public": None}
    right, wrong = (
        traced(releasing(metrics, columns=extractors(unit), **options), pair, **CLAIM)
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


def test_what_is_released_for_a_kept_partition_is_checked():
    """No partition of such small data is likely to be kept."""

    def release(data):
        rows = dict(releasing([Metrics.COUNT], public=None)(data))
        return [(movie, sum(seen == movie for _, (seen, _) in data)) for movie in rows]

    assert traced(release, KNOWN_KEYS, **CLAIM).verdict == "uncovered"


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
