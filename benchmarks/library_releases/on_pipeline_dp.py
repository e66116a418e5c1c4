"""PipelineDP on its local backend. A row is (guest, (day, euros))."""

from typing import Any

import pipeline_dp as dp
from hypothesis import strategies as st

from dpspec.audit import people

from .case import Case

Visits = list[tuple[int, tuple[str, int]]]

DAYS = ["mon", "tue", "wed", "thu"]
COLUMNS = dp.DataExtractors(
    privacy_id_extractor=lambda row: row[0],
    partition_extractor=lambda row: row[1][0],
    value_extractor=lambda row: row[1][1],
)
LIMITS = {"max_partitions_contributed": 2, "max_contributions_per_partition": 2}


def aggregate(visits: Visits, budget: Any, days: list[str] | None, **params: Any) -> Any:
    engine = dp.DPEngine(budget, dp.LocalBackend())
    return engine.aggregate(visits, dp.AggregateParams(**LIMITS, **params), COLUMNS, days)


def guests_and_takings(visits: Visits, first: Any, second: Any) -> tuple[Any, Any]:
    guests = aggregate(visits, first, DAYS, metrics=[dp.Metrics.PRIVACY_ID_COUNT])
    takings = aggregate(visits, second, DAYS, metrics=[dp.Metrics.SUM], min_value=0, max_value=60)
    return guests, takings


def accountant_for_each_query(visits: Visits) -> tuple[Any, Any]:
    first = dp.NaiveBudgetAccountant(total_epsilon=1, total_delta=0)
    second = dp.NaiveBudgetAccountant(total_epsilon=1, total_delta=0)
    guests, takings = guests_and_takings(visits, first, second)
    first.compute_budgets()
    second.compute_budgets()
    return sorted(guests), sorted(takings)


def one_accountant(visits: Visits) -> tuple[Any, Any]:
    budget = dp.NaiveBudgetAccountant(total_epsilon=1, total_delta=0)
    guests, takings = guests_and_takings(visits, budget, budget)
    budget.compute_budgets()
    return sorted(guests), sorted(takings)


def daily_visits(visits: Visits, *, bound_days: bool) -> dict[str, int]:
    budget = dp.NaiveBudgetAccountant(total_epsilon=1, total_delta=1e-6)
    counts = aggregate(
        visits,
        budget,
        DAYS,
        metrics=[dp.Metrics.COUNT],
        noise_kind=dp.NoiseKind.GAUSSIAN,
        perform_cross_partition_contribution_bounding=bound_days,
    )
    budget.compute_budgets()
    return {day: round(metrics.count) for day, metrics in sorted(counts)}


def days_not_bounded(visits: Visits) -> dict[str, int]:
    return daily_visits(visits, bound_days=False)


def days_bounded(visits: Visits) -> dict[str, int]:
    return daily_visits(visits, bound_days=True)


def mean_bill(visits: Visits, largest: int) -> list[tuple[str, float]]:
    budget = dp.NaiveBudgetAccountant(total_epsilon=1, total_delta=1e-5)
    metrics = [dp.Metrics.MEAN, dp.Metrics.COUNT]
    means = aggregate(visits, budget, None, metrics=metrics, min_value=0, max_value=largest)
    budget.compute_budgets()
    return sorted((day, metrics.mean) for day, metrics in means)


def mean_up_to_largest_bill(visits: Visits) -> list[tuple[str, float]]:
    return mean_bill(visits, max(euros for _, (_, euros) in visits))


def mean_up_to_public_bound(visits: Visits) -> list[tuple[str, float]]:
    return mean_bill(visits, 60)


VISITS = people(st.tuples(st.sampled_from(DAYS), st.integers(1, 150)), max_records=8, min_size=1)
CASES = {
    "whole budget for each query": Case(
        accountant_for_each_query, one_accountant, VISITS, {"epsilon": 1}
    ),
    "bounding turned off": Case(
        days_not_bounded, days_bounded, VISITS, {"epsilon": 1, "delta": 1e-6}
    ),
    "bound from the data": Case(
        mean_up_to_largest_bill, mean_up_to_public_bound, VISITS, {"epsilon": 1, "delta": 1e-5}
    ),
}
