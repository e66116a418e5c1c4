"""A sales report that is ε-DP, with ε = 1, for adding or removing all of one customer's orders.

python release.py orders.csv
"""

import sys
from typing import Any

import numpy as np
import pandas as pd

REGIONS = ["north", "south", "east", "west"]
CHANNELS = ["shop", "web", "phone"]
MAX_ORDERS = 3  # kept for each customer
MAX_AMOUNT = 200.0
MIN_SHOWN = 10
BUDGET = {"orders": 0.4, "revenue": 0.4, "customers": 0.1, "channel": 0.1}

rng = np.random.default_rng()


def add_noise(value: Any, sensitivity: float, epsilon: float) -> Any:
    return value + rng.laplace(scale=sensitivity / epsilon, size=np.shape(value))


def choose(scores: pd.Series, sensitivity: float, epsilon: float) -> str:
    """The exponential mechanism."""
    weights = np.exp(epsilon * (scores - scores.max()) / (2 * sensitivity))
    return str(rng.choice(scores.index, p=weights / weights.sum()))


def bounded(orders: pd.DataFrame) -> pd.DataFrame:
    """Keep each customer's first orders, with their amounts clipped."""
    known = orders[orders["region"].isin(REGIONS)]
    # A stable sort, or one customer's orders could change how another's ties are broken.
    kept = known.sort_values("day", kind="stable").groupby("customer").head(MAX_ORDERS)
    return kept.assign(amount=kept["amount"].fillna(0).clip(0, MAX_AMOUNT))


def release(orders: pd.DataFrame) -> dict[str, Any]:
    orders = bounded(orders)
    totals = orders.groupby("region")["amount"].agg(["size", "sum"]).reindex(REGIONS, fill_value=0)
    counts = add_noise(totals["size"], MAX_ORDERS, BUDGET["orders"])
    revenue = add_noise(totals["sum"], MAX_ORDERS * MAX_AMOUNT, BUDGET["revenue"])
    customers = add_noise(orders["customer"].nunique(), 1, BUDGET["customers"])
    uses = orders["channel"].value_counts().reindex(CHANNELS, fill_value=0)
    channel = choose(uses, MAX_ORDERS, BUDGET["channel"])

    # From here on only noisy values are used, which costs nothing.
    regions = pd.DataFrame({"orders": counts.round(), "mean_amount": (revenue / counts).round(2)})
    return {
        "regions": regions[counts >= MIN_SHOWN],
        "customers": max(round(customers), 0),
        "top_channel": channel,
    }


if __name__ == "__main__":
    for title, part in release(pd.read_csv(sys.argv[1])).items():
        print(title, part, sep="\n")
