"""SmartNoise SQL on data frames."""

from typing import Any

import pandas as pd
import snsql
from hypothesis import strategies as st

from dpspec.audit import tables

from .case import Case


def reader(orders: pd.DataFrame, epsilon: float, **options: Any) -> Any:
    columns = {
        "customer": {"type": "int", "private_id": True},
        "region": {"type": "string"},
        "amount": {"type": "int", "lower": 0, "upper": 200},
    }
    metadata = {"shop": {"sales": {"orders": {**options, **columns}}}}
    privacy = snsql.Privacy(epsilon=epsilon, delta=1e-6)
    return snsql.from_df(orders, privacy=privacy, metadata=metadata)


def summary(orders: pd.DataFrame, epsilon: float) -> Any:
    query = "SELECT COUNT(*) AS n, SUM(amount) AS total FROM sales.orders WHERE region = 'eu'"
    return reader(orders, epsilon, max_ids=2, censor_dims=False).execute(query)


def epsilon_taken_for_the_query(orders: pd.DataFrame) -> Any:
    return summary(orders, 1.0)


def epsilon_split_over_columns(orders: pd.DataFrame) -> Any:
    return summary(orders, 0.5)


def takings(orders: pd.DataFrame, *, sample: bool) -> pd.DataFrame:
    query = "SELECT region, SUM(amount) AS total FROM sales.orders GROUP BY region ORDER BY region"
    return reader(orders, 0.5, max_ids=1, sample_max_ids=sample).execute_df(query)


def max_ids_not_enforced(orders: pd.DataFrame) -> pd.DataFrame:
    return takings(orders, sample=False)


def max_ids_enforced(orders: pd.DataFrame) -> pd.DataFrame:
    return takings(orders, sample=True)


ORDERS = tables(
    {"region": st.sampled_from(["eu", "us"]), "amount": st.integers(0, 500)},
    person="customer",
    max_rows_per_person=4,
)
CASES = {
    "epsilon is for each column": Case(
        epsilon_taken_for_the_query,
        epsilon_split_over_columns,
        ORDERS,
        {"epsilon": 1, "delta": 1e-6},
    ),
    "max_ids is not enforced": Case(
        max_ids_not_enforced, max_ids_enforced, ORDERS, {"epsilon": 1, "delta": 1e-5}
    ),
}
