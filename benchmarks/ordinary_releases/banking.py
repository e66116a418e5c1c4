"""Private releases from a retail bank's risk, cards and branch teams, with faulty twins."""

import math
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from dpspec.audit import tables

from .case import Case

rng = np.random.default_rng()

CHANNELS = ["atm", "branch", "mobile", "web"]
REGIONS = ["north", "south", "east", "west"]
GRADES = ["A", "B", "C", "D"]
DPD_EDGES = [-np.inf, 0, 30, 90, np.inf]
DPD_LABELS = ["current", "1-30", "31-90", "90+"]
SPEND_CATEGORIES = ["dining", "fuel", "grocery", "travel"]
COMPLAINT_REASONS = ["app", "fees", "fraud", "service", "waiting"]


def channel_usage(txns: pd.DataFrame) -> pd.Series:
    """Transactions per channel, counting each customer's first five."""
    max_txns, epsilon = 5, 1.0
    kept = txns.groupby("customer_id").head(max_txns)
    counts = kept["channel"].value_counts().reindex(CHANNELS, fill_value=0)
    noisy = counts + rng.laplace(0, max_txns / epsilon, size=len(counts))
    return noisy.round().clip(lower=0).astype(int)


def channel_usage_faulty(txns: pd.DataFrame) -> pd.Series:
    """Caps rows per customer and channel, not per customer."""
    max_txns, epsilon = 5, 1.0
    kept = txns.groupby(["customer_id", "channel"]).head(max_txns)
    counts = kept["channel"].value_counts().reindex(CHANNELS, fill_value=0)
    noisy = counts + rng.laplace(0, max_txns / epsilon, size=len(counts))
    return noisy.round().clip(lower=0).astype(int)


def deposits_by_region(accounts: pd.DataFrame) -> pd.DataFrame:
    """Deposits by the region of each customer's first account."""
    cap, epsilon = 100_000, 0.5
    customers = accounts.groupby("customer_id").agg(
        region=("region", "first"), balance=("balance", "sum")
    )
    customers["balance"] = customers["balance"].clip(0, cap)
    totals = customers.groupby("region")["balance"].sum().reindex(REGIONS, fill_value=0.0)
    report = totals.rename("deposits").reset_index()
    report["deposits"] += rng.laplace(scale=cap / epsilon, size=len(report))
    report["deposits_m"] = (report["deposits"] / 1e6).round(2)
    return report


def deposits_by_region_faulty(accounts: pd.DataFrame) -> pd.DataFrame:
    """Clips each account's balance instead of each customer's total."""
    cap, epsilon = 100_000, 0.5
    accounts = accounts.assign(balance=accounts["balance"].clip(0, cap))
    customers = accounts.groupby("customer_id").agg(
        region=("region", "first"), balance=("balance", "sum")
    )
    totals = customers.groupby("region")["balance"].sum().reindex(REGIONS, fill_value=0.0)
    report = totals.rename("deposits").reset_index()
    report["deposits"] += rng.laplace(scale=cap / epsilon, size=len(report))
    report["deposits_m"] = (report["deposits"] / 1e6).round(2)
    return report


def mean_credit_score(applicants: pd.DataFrame) -> float:
    """Average bureau score; the number of applicants is public."""
    low, high, epsilon = 300, 850, 1.0
    n = len(applicants)
    if n == 0:
        return float("nan")
    scores = applicants["score"].fillna(650).clip(low, high)
    return float(scores.mean() + rng.laplace(scale=(high - low) / (n * epsilon)))


def mean_credit_score_faulty(applicants: pd.DataFrame) -> float:
    """Fills missing scores with 0 after clipping, outside the assumed range."""
    low, high, epsilon = 300, 850, 1.0
    n = len(applicants)
    if n == 0:
        return float("nan")
    scores = applicants["score"].clip(low, high).fillna(0)
    return float(scores.mean() + rng.laplace(scale=(high - low) / (n * epsilon)))


def default_rates(loans: pd.DataFrame) -> pd.DataFrame:
    """Loans, defaults and default rate for each grade."""
    book = loans.groupby("grade")["defaulted"].agg(loans="size", defaults="sum")
    book = book.reindex(GRADES, fill_value=0).astype(float)
    book["loans"] += rng.laplace(scale=1 / 0.25, size=len(book))
    book["defaults"] += rng.laplace(scale=1 / 0.75, size=len(book))
    book["rate"] = (book["defaults"] / book["loans"].clip(lower=1)).clip(0, 1)
    return book


def default_rates_faulty(loans: pd.DataFrame) -> pd.DataFrame:
    """Computes the rate from the exact counts, before the noise is added."""
    book = loans.groupby("grade")["defaulted"].agg(loans="size", defaults="sum")
    book = book.reindex(GRADES, fill_value=0).astype(float)
    book["rate"] = (book["defaults"] / book["loans"].clip(lower=1)).clip(0, 1)
    book["loans"] += rng.laplace(scale=1 / 0.25, size=len(book))
    book["defaults"] += rng.laplace(scale=1 / 0.75, size=len(book))
    return book


def net_flow(payments: pd.DataFrame) -> dict[str, float]:
    """Credits less debits across all customers."""
    floor, ceiling, epsilon = -20_000, 8_000, 0.8
    signed = payments["amount"].where(payments["direction"] == "credit", -payments["amount"])
    per_customer = signed.groupby(payments["customer_id"]).sum().clip(floor, ceiling)
    scale = max(abs(floor), abs(ceiling)) / epsilon
    estimate = per_customer.sum() + rng.laplace(scale=scale)
    margin = scale * math.log(20)
    return {"net_flow": estimate, "low95": estimate - margin, "high95": estimate + margin}


def net_flow_faulty(payments: pd.DataFrame) -> dict[str, float]:
    """Takes the upper bound as the sensitivity, though the lower bound is larger in size."""
    floor, ceiling, epsilon = -20_000, 8_000, 0.8
    signed = payments["amount"].where(payments["direction"] == "credit", -payments["amount"])
    per_customer = signed.groupby(payments["customer_id"]).sum().clip(floor, ceiling)
    scale = ceiling / epsilon
    estimate = per_customer.sum() + rng.laplace(scale=scale)
    margin = scale * math.log(20)
    return {"net_flow": estimate, "low95": estimate - margin, "high95": estimate + margin}


def _transitions(loans: pd.DataFrame) -> pd.DataFrame:
    before = pd.cut(loans["dpd_last_month"], DPD_EDGES, labels=DPD_LABELS)
    after = pd.cut(loans["dpd_now"], DPD_EDGES, labels=DPD_LABELS)
    return pd.crosstab(before, after).reindex(index=DPD_LABELS, columns=DPD_LABELS, fill_value=0)


def roll_rates(loans: pd.DataFrame) -> pd.DataFrame:
    """Month-on-month delinquency transition matrix for a book of known size."""
    epsilon = 1.0
    counts = _transitions(loans)
    noisy = (counts + rng.laplace(scale=2 / epsilon, size=counts.shape)).clip(lower=0)
    return noisy.div(noisy.sum(axis=1).clip(lower=1), axis=0).round(3)


def roll_rates_faulty(loans: pd.DataFrame) -> pd.DataFrame:
    """Uses sensitivity 1, though replacing a loan changes two cells."""
    epsilon = 1.0
    counts = _transitions(loans)
    noisy = (counts + rng.laplace(scale=1 / epsilon, size=counts.shape)).clip(lower=0)
    return noisy.div(noisy.sum(axis=1).clip(lower=1), axis=0).round(3)


def popular_merchants(txns: pd.DataFrame) -> dict[str, int]:
    """Customers by the merchant of their largest purchase; the merchants are not public."""
    epsilon, delta = 1.0, 1e-5
    threshold = math.ceil(1 + math.log(1 / (2 * delta)) / epsilon)
    largest = txns.sort_values("amount", ascending=False, kind="stable")
    counts = largest.drop_duplicates("customer_id").groupby("merchant").size()
    noisy = counts + rng.laplace(scale=1 / epsilon, size=len(counts))
    return noisy[noisy > threshold].round().astype(int).to_dict()


def popular_merchants_faulty(txns: pd.DataFrame) -> dict[str, int]:
    """Applies the threshold to the exact counts rather than the noisy ones."""
    epsilon, delta = 1.0, 1e-5
    threshold = math.ceil(1 + math.log(1 / (2 * delta)) / epsilon)
    largest = txns.sort_values("amount", ascending=False, kind="stable")
    counts = largest.drop_duplicates("customer_id").groupby("merchant").size()
    noisy = counts + rng.laplace(scale=1 / epsilon, size=len(counts))
    return noisy[counts > threshold].round().astype(int).to_dict()


def _wallets(txns: pd.DataFrame) -> pd.DataFrame:
    txns = txns.assign(amount=txns["amount"].clip(0, 10_000))
    wide = txns.pivot_table(
        index="customer_id", columns="category", values="amount", aggfunc="sum", fill_value=0.0
    )
    return wide.reindex(columns=SPEND_CATEGORIES, fill_value=0.0).astype(float)


def card_spend(txns: pd.DataFrame) -> pd.Series:
    """Spend per category, with each customer's vector clipped in L2 norm."""
    max_norm, multiplier = 2_000.0, 4.0
    wallets = _wallets(txns)
    norms = np.linalg.norm(wallets.to_numpy(), axis=1)
    clipped = wallets.mul(max_norm / np.maximum(norms, max_norm), axis=0)
    return clipped.sum() + rng.normal(0, multiplier * max_norm, len(SPEND_CATEGORIES))


def card_spend_faulty(txns: pd.DataFrame) -> pd.Series:
    """Clips each category to the norm bound instead of clipping the whole vector."""
    max_norm, multiplier = 2_000.0, 4.0
    clipped = _wallets(txns).clip(upper=max_norm)
    return clipped.sum() + rng.normal(0, multiplier * max_norm, len(SPEND_CATEGORIES))


def top_complaint(complaints: pd.DataFrame) -> str:
    """The most common reason, by each customer's latest complaint."""
    latest = complaints.drop_duplicates("customer_id", keep="last")
    votes = latest["reason"].value_counts().reindex(COMPLAINT_REASONS, fill_value=0)
    return str((votes + rng.laplace(scale=2.0, size=len(votes))).idxmax())


def top_complaint_faulty(complaints: pd.DataFrame) -> str:
    """Drops only identical rows, so a repeat complainant votes many times."""
    latest = complaints.drop_duplicates(keep="last")
    votes = latest["reason"].value_counts().reindex(COMPLAINT_REASONS, fill_value=0)
    return str((votes + rng.laplace(scale=2.0, size=len(votes))).idxmax())


def hardship_extract(survey: pd.DataFrame) -> dict[str, Any]:
    """Randomised hardship flags for a panel of known size, and their debiased total."""
    flip_probability = 0.25
    flags = survey["in_hardship"].to_numpy(dtype=bool)
    flip = rng.random(len(flags)) < flip_probability
    reported = np.where(flip, ~flags, flags)
    total = (reported.sum() - flip_probability * len(flags)) / (1 - 2 * flip_probability)
    return {"reported": reported.tolist(), "estimated_total": float(total)}


def hardship_extract_faulty(survey: pd.DataFrame) -> dict[str, Any]:
    """Redraws a quarter of the flags instead of flipping them, so only an eighth change."""
    flip_probability = 0.25
    flags = survey["in_hardship"].to_numpy(dtype=bool)
    flip = rng.random(len(flags)) < flip_probability
    reported = np.where(flip, rng.random(len(flags)) < 0.5, flags)
    total = (reported.sum() - flip_probability * len(flags)) / (1 - 2 * flip_probability)
    return {"reported": reported.tolist(), "estimated_total": float(total)}


def _customers(**columns: Any) -> Any:
    return tables(columns, person="customer_id", max_rows_per_person=20)


CASES = [
    Case(
        channel_usage,
        channel_usage_faulty,
        _customers(channel=st.sampled_from(CHANNELS)),
        epsilon=1.0,
    ),
    Case(
        deposits_by_region,
        deposits_by_region_faulty,
        _customers(region=st.sampled_from(REGIONS), balance=st.floats(-5e3, 5e5) | st.none()),
        epsilon=0.5,
    ),
    Case(
        mean_credit_score,
        mean_credit_score_faulty,
        tables({"score": st.floats(250, 900) | st.none()}, relation="replace"),
        epsilon=1.0,
    ),
    Case(
        default_rates,
        default_rates_faulty,
        tables(
            {"grade": st.sampled_from(GRADES), "defaulted": st.booleans()}, relation="add-remove"
        ),
        epsilon=1.0,
    ),
    Case(
        net_flow,
        net_flow_faulty,
        _customers(direction=st.sampled_from(["credit", "debit"]), amount=st.floats(0, 50_000)),
        epsilon=0.8,
    ),
    Case(
        roll_rates,
        roll_rates_faulty,
        tables(
            {"dpd_last_month": st.integers(0, 180), "dpd_now": st.integers(0, 180)},
            relation="replace",
        ),
        epsilon=1.0,
    ),
    # A lone merchant shows with probability 8.4e-6 < delta; the rest is the Laplace curve.
    Case(
        popular_merchants,
        popular_merchants_faulty,
        _customers(
            merchant=st.sampled_from(["Aldi", "Boots", "Costa", "Shell"]), amount=st.floats(0, 900)
        ),
        epsilon=1.0 + 2 * math.log1p(-1e-5),
        delta=1e-5,
    ),
    # Gaussian DP with mu = 1/4.
    Case(
        card_spend,
        card_spend_faulty,
        _customers(category=st.sampled_from(SPEND_CATEGORIES), amount=st.floats(-500, 15_000)),
        epsilon=1.06070187,
        delta=1e-6,
    ),
    # Noisy max of counts that all move the same way: 1 / scale.
    Case(
        top_complaint,
        top_complaint_faulty,
        _customers(reason=st.sampled_from(COMPLAINT_REASONS), days_open=st.integers(0, 60)),
        epsilon=0.5,
    ),
    Case(
        hardship_extract,
        hardship_extract_faulty,
        tables({"in_hardship": st.booleans()}, relation="replace"),
        epsilon=math.log(3),
    ),
]
