"""OpenMined's PipelineDP."""

import pipeline_dp
from hypothesis import strategies as st
from pipeline_dp.aggregate_params import NormKind

from benchmarks.faults.case import Case
from dpspec.audit import datasets

_EPSILON, _DELTA = 1.0, 1e-5


def _sum_by_partition(values: list[float]) -> dict[str, float]:
    """Sum one vector of length 1 per user, in a single partition that is selected privately."""
    query = pipeline_dp.AggregateParams(
        metrics=[pipeline_dp.Metrics.VECTOR_SUM],
        noise_kind=pipeline_dp.NoiseKind.LAPLACE,
        max_partitions_contributed=1,
        max_contributions_per_partition=1,
        vector_size=1,
        vector_max_norm=10.0,
        vector_norm_kind=NormKind.Linf,
    )
    extractors = pipeline_dp.DataExtractors(
        privacy_id_extractor=lambda row: row[0],
        partition_extractor=lambda row: "all",
        value_extractor=lambda row: [row[1]],
    )
    accountant = pipeline_dp.NaiveBudgetAccountant(total_epsilon=_EPSILON, total_delta=_DELTA)
    engine = pipeline_dp.DPEngine(accountant, pipeline_dp.LocalBackend())
    lazy_result = engine.aggregate(list(enumerate(values)), query, extractors)
    accountant.compute_budgets()
    return {partition: float(metrics.vector_sum[0]) for partition, metrics in lazy_result}


def vector_sum(min_size: int = 0) -> Case:
    finite = st.floats(allow_nan=False, allow_infinity=False)
    domain = datasets(finite, relation="add-remove", min_size=min_size, max_size=200)
    return Case(_sum_by_partition, domain, _EPSILON, _DELTA)


def nonempty_vector_sum() -> Case:
    """The library raises on an empty dataset, and an audit that may try one stops at that leak."""
    return vector_sum(min_size=1)
