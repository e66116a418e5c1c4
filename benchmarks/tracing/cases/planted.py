"""A pandas release of ten Laplace calls that claims ε = 1 for a person, and six faults in it."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from benchmarks.faults.case import Case
from dpspec.audit import tables

COUNTRIES = ["DE", "FR", "GB", "US"]
MAX_ORDERS, MAX_AMOUNT, LARGE_MARKET = 2, 100.0, 50

rng = np.random.default_rng()


def laplace(value: float, sensitivity: float, epsilon: float) -> float:
    return value + rng.laplace(scale=sensitivity / epsilon)


def release(orders: pd.DataFrame, fault: str | None) -> dict[str, Any]:
    share = 0.12 if fault == "overspend" else 0.1
    # Under pandas' default, one person's rows change which of another's tied rows are kept.
    kind = "quicksort" if fault == "unstable_sort" else "stable"
    orders = orders[orders.country.isin(COUNTRIES)].sort_values("timestamp", kind=kind)
    orders = orders.groupby(["user_id", "country"]).head(MAX_ORDERS)
    amounts = orders.amount.fillna(0).clip(0, MAX_AMOUNT)
    by_country = amounts.groupby(orders.country)
    counts, sums = by_country.size(), by_country.sum()
    released = {}
    for country in COUNTRIES:
        if fault == "branch_empty" and country not in counts:
            continue
        sensitivity = 1 if fault == "sensitivity" else MAX_ORDERS
        released[f"count_{country}"] = laplace(counts.get(country, 0), sensitivity, share)
        spend = 2 * share if fault == "one_call" and country == "GB" else share
        if fault == "branch_big" and counts.get(country, 0) > LARGE_MARKET:
            spend = 2 * share
        released[f"sum_{country}"] = laplace(sums.get(country, 0.0), MAX_ORDERS * MAX_AMOUNT, spend)
    released["users"] = laplace(orders.user_id.nunique(), 1, share)
    released["total"] = laplace(amounts.sum(), len(COUNTRIES) * MAX_ORDERS * MAX_AMOUNT, share)
    return released


def pipeline(fault: str | None = None) -> Case:
    columns = {
        "country": st.sampled_from([*COUNTRIES, "other"]),
        "amount": st.floats(-50, 500) | st.none(),
        "timestamp": st.integers(0, 1000),
    }
    orders = tables(columns, person="user_id", max_rows_per_person=12, max_size=60)
    return Case(partial(release, fault=fault), orders)
