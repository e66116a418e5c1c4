"""OpenDP: two chains of the core API, and the Context API on a list and on polars."""

from typing import Any

import numpy as np
import opendp.prelude as dp
import polars as pl
from hypothesis import strategies as st

from dpspec.audit import datasets, tables

from .case import Case

dp.enable_features("contrib")

FLOATS = dp.vector_domain(dp.atom_domain(T=float, nan=False)), dp.symmetric_distance()
ANSWERS = ["yes", "no", "unsure"]


def mean_age(ages: list[float], size: int, epsilon: float) -> float:
    mean = (
        FLOATS
        >> dp.t.then_clamp((18.0, 90.0))
        >> dp.t.then_resize(size=size, constant=40.0)
        >> dp.t.then_mean()
    )
    noisy_mean = dp.binary_search_chain(
        lambda scale: mean >> dp.m.then_laplace(scale), d_in=1, d_out=epsilon
    )
    return noisy_mean(ages)


def mean_resized_to_true_count(ages: list[float]) -> float:
    return mean_age(ages, max(len(ages), 1), epsilon=1.0)


def mean_resized_to_noisy_count(ages: list[float]) -> float:
    count = FLOATS >> dp.t.then_count() >> dp.m.then_laplace(scale=4.0)
    return mean_age(ages, max(count(ages), 1), epsilon=0.75)


def median_salary(salaries: list[float], candidates: list[float]) -> float:
    def median(scale: float) -> Any:
        return FLOATS >> dp.m.then_private_quantile(dp.max_divergence(), candidates, 0.5, scale)

    return dp.binary_search_chain(median, d_in=1, d_out=1.0)(salaries)


def median_up_to_top_salary(salaries: list[float]) -> float:
    top = max([*salaries, 100_000.0])
    return median_salary(salaries, np.linspace(0, top, 21).tolist())


def median_on_public_grid(salaries: list[float]) -> float:
    return median_salary(salaries, np.linspace(0, 200_000, 21).tolist())


def answer_counts(answers: list[str]) -> list[int]:
    context = dp.Context.compositor(
        data=answers,
        privacy_unit=dp.unit_of(contributions=1),
        privacy_loss=dp.loss_of(rho=0.1),
        domain=dp.domain_of(list[str]),
        split_evenly_over=1,
    )
    counts = context.query().count_by_categories(categories=ANSWERS, MO=dp.L2Distance[int])
    return counts.gaussian().release()


def shares_of_true_total(answers: list[str]) -> list[float]:
    return [round(count / max(len(answers), 1), 2) for count in answer_counts(answers)]


def shares_of_noisy_total(answers: list[str]) -> list[float]:
    counts = answer_counts(answers)
    return [round(count / max(sum(counts), 1), 2) for count in counts]


def shift_query(shifts: pl.DataFrame, unit: Any) -> Any:
    context = dp.Context.compositor(
        data=shifts.lazy(),
        privacy_unit=unit,
        privacy_loss=dp.loss_of(epsilon=1.0),
        split_evenly_over=1,
        margins=[dp.polars.Margin(max_length=1_000_000)],
    )
    return context.query()


def hours_by_site(query: Any) -> pl.DataFrame:
    hours = pl.col("hours").cast(int).fill_null(8).dp.sum((0, 12))
    sites = pl.LazyFrame({"site": ["north", "south"]})
    return query.group_by("site").agg(hours).with_keys(sites).release().collect().sort("site")


def hours_with_row_as_unit(shifts: pl.DataFrame) -> pl.DataFrame:
    return hours_by_site(shift_query(shifts, dp.unit_of(contributions=1)))


def hours_with_worker_as_unit(shifts: pl.DataFrame) -> pl.DataFrame:
    query = shift_query(shifts, dp.unit_of(contributions=1, identifier="worker"))
    return hours_by_site(query.truncate_per_group(3))


CASES = {
    "size from the data": Case(
        mean_resized_to_true_count,
        mean_resized_to_noisy_count,
        datasets(st.floats(0, 110), relation="add-remove"),
        {"epsilon": 1},
    ),
    "candidates from the data": Case(
        median_up_to_top_salary,
        median_on_public_grid,
        datasets(st.floats(0, 500_000), relation="add-remove"),
        {"epsilon": 1},
    ),
    "true total in the post-processing": Case(
        shares_of_true_total,
        shares_of_noisy_total,
        datasets(st.sampled_from([*ANSWERS, "refused"]), relation="add-remove"),
        {"rho": 0.1},
    ),
    "row as the unit": Case(
        hours_with_row_as_unit,
        hours_with_worker_as_unit,
        tables(
            {"site": st.sampled_from(["north", "south", "depot"]), "hours": st.integers(0, 16)},
            person="worker",
            max_rows_per_person=6,
            library="polars",
        ),
        {"epsilon": 1},
    ),
}
