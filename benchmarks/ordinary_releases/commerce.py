"""Private releases from an online retailer's analytics team, each with a faulty twin."""

import math
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from dpspec.audit import tables

from .case import Case

rng = np.random.default_rng()


def add_laplace(values: Any, sensitivity: float, epsilon: float) -> Any:
    return values + rng.laplace(0.0, sensitivity / epsilon, size=np.shape(values))


# Daily orders during the spring campaign

CAMPAIGN_DAYS = pd.date_range("2024-03-01", "2024-03-14", freq="D")


def daily_orders(orders: pd.DataFrame) -> pd.DataFrame:
    orders = orders.assign(day=pd.to_datetime(orders["placed_at"]).dt.normalize())
    orders = orders[orders["day"].between(CAMPAIGN_DAYS[0], CAMPAIGN_DAYS[-1])]
    kept = orders.groupby("customer_id").head(3)
    counts = kept.groupby("day").size().reindex(CAMPAIGN_DAYS, fill_value=0)
    report = add_laplace(counts, sensitivity=3, epsilon=1.0).to_frame("orders")
    report["trend"] = report["orders"].rolling(7, min_periods=1).mean()
    return report


def daily_orders_faulty(orders: pd.DataFrame) -> pd.DataFrame:
    """Caps each customer's orders per day instead of over the whole campaign."""
    orders = orders.assign(day=pd.to_datetime(orders["placed_at"]).dt.normalize())
    orders = orders[orders["day"].between(CAMPAIGN_DAYS[0], CAMPAIGN_DAYS[-1])]
    kept = orders.groupby(["customer_id", "day"]).head(3)
    counts = kept.groupby("day").size().reindex(CAMPAIGN_DAYS, fill_value=0)
    report = add_laplace(counts, sensitivity=3, epsilon=1.0).to_frame("orders")
    report["trend"] = report["orders"].rolling(7, min_periods=1).mean()
    return report


# Net revenue by region; refunds are negative amounts

REGIONS = ["AMER", "APAC", "EMEA"]
MAX_PAYMENTS = 5
MAX_AMOUNT = 200.0


def net_revenue(payments: pd.DataFrame) -> dict[str, float]:
    revenue = (
        payments.dropna(subset=["amount"])
        .loc[lambda d: d.groupby("customer_id").cumcount() < MAX_PAYMENTS]
        .assign(amount=lambda d: d["amount"].clip(-MAX_AMOUNT, MAX_AMOUNT))
        .groupby("region")["amount"]
        .sum()
        .reindex(REGIONS, fill_value=0.0)
        .pipe(add_laplace, MAX_PAYMENTS * MAX_AMOUNT, 0.5)
    )
    return revenue.round(2).to_dict()


def net_revenue_faulty(payments: pd.DataFrame) -> dict[str, float]:
    """Clips amounts from above only, so a large refund is unbounded."""
    revenue = (
        payments.dropna(subset=["amount"])
        .loc[lambda d: d.groupby("customer_id").cumcount() < MAX_PAYMENTS]
        .assign(amount=lambda d: d["amount"].clip(upper=MAX_AMOUNT))
        .groupby("region")["amount"]
        .sum()
        .reindex(REGIONS, fill_value=0.0)
        .pipe(add_laplace, MAX_PAYMENTS * MAX_AMOUNT, 0.5)
    )
    return revenue.round(2).to_dict()


# Average spend per paying customer


def spend_per_customer(orders: pd.DataFrame) -> dict[str, Any]:
    paid = orders.query("status == 'paid'")
    spend = paid.groupby("customer_id")["total"].sum().clip(0, 750)
    total = spend.sum() + rng.laplace(scale=750 / 0.6)
    customers = len(spend) + rng.laplace(scale=1 / 0.4)
    return {
        "customers": max(0, round(customers)),
        "average_spend": float(np.clip(total / max(customers, 1.0), 0, 750)),
    }


def spend_per_customer_faulty(orders: pd.DataFrame) -> dict[str, Any]:
    """Divides by the exact number of customers instead of the noisy one."""
    paid = orders.query("status == 'paid'")
    spend = paid.groupby("customer_id")["total"].sum().clip(0, 750)
    total = spend.sum() + rng.laplace(scale=750 / 0.6)
    customers = len(spend) + rng.laplace(scale=1 / 0.4)
    return {
        "customers": max(0, round(customers)),
        "average_spend": float(np.clip(total / max(len(spend), 1.0), 0, 750)),
    }


# The category with the most buyers

CATEGORIES = ["books", "electronics", "garden", "grocery", "toys"]


def pick_best(scores: pd.Series, epsilon: float) -> str:
    """Exponential mechanism for monotone scores of sensitivity 1, which need no factor 2."""
    weights = np.exp(epsilon * (scores - scores.max()))
    return str(rng.choice(scores.index, p=(weights / weights.sum()).to_numpy()))


def top_category(items: pd.DataFrame) -> str:
    buyers = items.groupby("category")["customer_id"].nunique()
    return pick_best(buyers.reindex(CATEGORIES, fill_value=0), epsilon=0.7)


def top_category_faulty(items: pd.DataFrame) -> str:
    """Scores a category by its purchases rather than by its distinct buyers."""
    buyers = items.groupby("category")["customer_id"].count()
    return pick_best(buyers.reindex(CATEGORIES, fill_value=0), epsilon=0.7)


# Units by department, through the public catalogue, where one product is listed twice

CATALOGUE = pd.DataFrame(
    [
        ("K-100", "kitchen", True),
        ("K-200", "kitchen", True),
        ("K-200", "outdoor", False),
        ("O-300", "outdoor", True),
        ("B-400", "bedroom", True),
    ],
    columns=["sku", "department", "is_primary"],
)
DEPARTMENTS = sorted(CATALOGUE["department"].unique())
MAX_UNITS = 12


def limit_units(lines: pd.DataFrame) -> pd.DataFrame:
    """Scale each customer's lines down so that they add up to at most MAX_UNITS."""
    lines = lines[lines["quantity"] > 0].copy()
    basket = lines.groupby("customer_id")["quantity"].transform("sum")
    lines["units"] = lines["quantity"] * np.minimum(1.0, MAX_UNITS / basket)
    return lines


def department_units(lines: pd.DataFrame) -> pd.DataFrame:
    joined = limit_units(lines).merge(CATALOGUE[CATALOGUE["is_primary"]], on="sku", how="inner")
    units = joined.groupby("department")["units"].sum().reindex(DEPARTMENTS, fill_value=0.0)
    noisy = add_laplace(units, MAX_UNITS, 1.5).clip(lower=0)
    return noisy.sort_values(ascending=False).reset_index()


def department_units_faulty(lines: pd.DataFrame) -> pd.DataFrame:
    """Joins the whole catalogue after the cap, so a cross-listed product counts twice."""
    joined = limit_units(lines).merge(CATALOGUE, on="sku", how="inner")
    units = joined.groupby("department")["units"].sum().reindex(DEPARTMENTS, fill_value=0.0)
    noisy = add_laplace(units, MAX_UNITS, 1.5).clip(lower=0)
    return noisy.sort_values(ascending=False).reset_index()


# Checkout funnel

STAGES = ["view", "cart", "checkout", "purchase"]


def funnel(events: pd.DataFrame, epsilon: float = 2.0) -> list[dict[str, Any]]:
    per_stage = epsilon / len(STAGES)
    rows: list[dict[str, Any]] = []
    previous = None
    for stage in STAGES:
        users = events.loc[events["event"] == stage, "user_id"].nunique()
        noisy = max(0, int(round(users + rng.laplace(0, 1 / per_stage))))
        rows.append({"stage": stage, "users": noisy, "kept": noisy / previous if previous else 0.0})
        previous = noisy
    return rows


def funnel_faulty(events: pd.DataFrame, epsilon: float = 2.0) -> list[dict[str, Any]]:
    """Splits the budget over the three transitions although four counts are released."""
    per_stage = epsilon / (len(STAGES) - 1)
    rows: list[dict[str, Any]] = []
    previous = None
    for stage in STAGES:
        users = events.loc[events["event"] == stage, "user_id"].nunique()
        noisy = max(0, int(round(users + rng.laplace(0, 1 / per_stage))))
        rows.append({"stage": stage, "users": noisy, "kept": noisy / previous if previous else 0.0})
        previous = noisy
    return rows


# Popular search terms, which are not known in advance

SEARCH_EPSILON = 1.0
SEARCH_THRESHOLD = 15  # one user's own term shows with probability exp(-14) / 2 < 1e-6


def popular_searches(searches: pd.DataFrame) -> dict[str, int]:
    latest = searches.drop_duplicates("user_id", keep="last")
    counts = latest["term"].str.strip().str.lower().value_counts().sort_index()
    noisy = counts + rng.laplace(scale=1 / SEARCH_EPSILON, size=len(counts))
    return noisy[noisy > SEARCH_THRESHOLD].round().astype(int).to_dict()


def popular_searches_faulty(searches: pd.DataFrame) -> dict[str, int]:
    """Applies the threshold to the true counts rather than to the noisy ones."""
    latest = searches.drop_duplicates("user_id", keep="last")
    counts = latest["term"].str.strip().str.lower().value_counts().sort_index()
    noisy = counts + rng.laplace(scale=1 / SEARCH_EPSILON, size=len(counts))
    return noisy[counts > SEARCH_THRESHOLD].round().astype(int).to_dict()


# Revenue attributed to marketing channels, with Gaussian noise

CHANNELS = ["display", "email", "search", "social"]
L2_BOUND = 500.0
NOISE_MULTIPLIER = 4.0


def channel_matrix(conversions: pd.DataFrame) -> np.ndarray:
    wide = conversions.pivot_table(
        index="user_id", columns="channel", values="value", aggfunc="sum", fill_value=0.0
    )
    return wide.reindex(columns=CHANNELS, fill_value=0.0).to_numpy(dtype=float)


def attribution(conversions: pd.DataFrame) -> pd.Series:
    x = channel_matrix(conversions)
    norms = np.linalg.norm(x, axis=1, keepdims=True)
    x = x / np.maximum(1.0, norms / L2_BOUND)
    noise = rng.normal(0.0, NOISE_MULTIPLIER * L2_BOUND, len(CHANNELS))
    return pd.Series(x.sum(axis=0) + noise, index=CHANNELS, name="revenue")


def attribution_faulty(conversions: pd.DataFrame) -> pd.Series:
    """Clips each channel to the bound instead of the norm of the user's whole vector."""
    x = channel_matrix(conversions)
    x = np.clip(x, -L2_BOUND, L2_BOUND)
    noise = rng.normal(0.0, NOISE_MULTIPLIER * L2_BOUND, len(CHANNELS))
    return pd.Series(x.sum(axis=0) + noise, index=CHANNELS, name="revenue")


# A/B test; one row per visitor, and the number of visitors is public

ARMS = ["control", "treatment"]


def arm_counts(visitors: pd.DataFrame) -> pd.DataFrame:
    table = visitors.groupby("arm")["converted"].agg(yes="sum", n="size")
    table = table.reindex(ARMS, fill_value=0)
    table["no"] = table["n"] - table["yes"]
    return table[["yes", "no"]].astype(float)


def summarise_test(cells: pd.DataFrame) -> dict[str, Any]:
    cells = cells.clip(lower=0.5)
    n = cells.sum(axis=1)
    rate = cells["yes"] / n
    return {
        "visitors": n.to_dict(),
        "rate": rate.to_dict(),
        "lift": rate["treatment"] - rate["control"],
        "standard_error": math.sqrt((rate * (1 - rate) / n).sum()),
    }


def ab_test(visitors: pd.DataFrame) -> dict[str, Any]:
    return summarise_test(add_laplace(arm_counts(visitors), sensitivity=2, epsilon=0.8))


def ab_test_faulty(visitors: pd.DataFrame) -> dict[str, Any]:
    """Uses sensitivity 1, though replacing a visitor changes two cells."""
    return summarise_test(add_laplace(arm_counts(visitors), sensitivity=1, epsilon=0.8))


# Subscription dashboard, driven by a config

KPIS: dict[str, dict[str, Any]] = {
    "billed": {"column": "invoice", "agg": "sum", "cap": 1200.0, "epsilon": 0.5},
    "seats": {"column": "seats", "agg": "max", "cap": 25, "epsilon": 0.3},
    "tickets": {"column": "tickets", "agg": "sum", "cap": 10, "epsilon": 0.2},
}


def dashboard(invoices: pd.DataFrame) -> dict[str, Any]:
    accounts = invoices.groupby("account_id")
    out: dict[str, Any] = {"period": "2024-Q2"}
    for name, kpi in KPIS.items():
        per_account = accounts[kpi["column"]].agg(kpi["agg"]).fillna(0).clip(0, kpi["cap"])
        out[name] = float(add_laplace(per_account.sum(), kpi["cap"], kpi["epsilon"]))
    out["billed_per_seat"] = out["billed"] / max(out["seats"], 1.0)
    return out


def dashboard_faulty(invoices: pd.DataFrame) -> dict[str, Any]:
    """Clips each invoice before adding up an account's invoices, instead of afterwards."""
    out: dict[str, Any] = {"period": "2024-Q2"}
    for name, kpi in KPIS.items():
        clipped = invoices[kpi["column"]].fillna(0).clip(0, kpi["cap"])
        per_account = clipped.groupby(invoices["account_id"]).agg(kpi["agg"])
        out[name] = float(add_laplace(per_account.sum(), kpi["cap"], kpi["epsilon"]))
    out["billed_per_seat"] = out["billed"] / max(out["seats"], 1.0)
    return out


def by(person: str, **columns: Any) -> Any:
    return tables(columns, person=person, max_rows_per_person=12)


CASES = [
    Case(
        daily_orders,
        daily_orders_faulty,
        by("customer_id", placed_at=st.datetimes(datetime(2024, 2, 27), datetime(2024, 3, 17))),
        epsilon=1.0,
    ),
    Case(
        net_revenue,
        net_revenue_faulty,
        by(
            "customer_id",
            region=st.sampled_from(REGIONS),
            amount=st.floats(-2000, 2000) | st.none(),
        ),
        epsilon=0.5,
    ),
    Case(
        spend_per_customer,
        spend_per_customer_faulty,
        by("customer_id", status=st.sampled_from(["paid", "cancelled"]), total=st.floats(0, 1500)),
        epsilon=1.0,
    ),
    Case(
        top_category,
        top_category_faulty,
        by("customer_id", category=st.sampled_from(CATEGORIES)),
        epsilon=0.7,
    ),
    Case(
        department_units,
        department_units_faulty,
        by(
            "customer_id",
            sku=st.sampled_from(["K-100", "K-200", "O-300", "B-400", "GIFT-CARD"]),
            quantity=st.integers(0, 30),
        ),
        epsilon=1.5,
    ),
    Case(funnel, funnel_faulty, by("user_id", event=st.sampled_from(STAGES)), epsilon=2.0),
    Case(
        popular_searches,
        popular_searches_faulty,
        by("user_id", term=st.sampled_from(["Laptop", "laptop ", "sofa", "air fryer", "tent"])),
        epsilon=SEARCH_EPSILON + 2 * math.log1p(-1e-6),  # Laplace's exact curve
        delta=1e-6,
    ),
    Case(
        attribution,
        attribution_faulty,
        by("user_id", channel=st.sampled_from(CHANNELS), value=st.floats(0, 2000)),
        epsilon=1.0607019,  # mu = 1 / 4
        delta=1e-6,
    ),
    Case(
        ab_test,
        ab_test_faulty,
        tables({"arm": st.sampled_from(ARMS), "converted": st.booleans()}, relation="replace"),
        epsilon=0.8,
    ),
    Case(
        dashboard,
        dashboard_faulty,
        by(
            "account_id",
            invoice=st.floats(0, 5000) | st.none(),
            seats=st.integers(1, 100),
            tickets=st.integers(0, 20),
        ),
        epsilon=1.0,
    ),
]
