"""Private releases from a general insurer's claims and policy tables, with faulty twins."""

import math
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from dpspec.audit import tables

from .case import Case

rng = np.random.default_rng()

PERILS = ["fire", "flood", "theft", "storm", "liability"]
REGIONS = ["north", "south", "east", "west"]
AGE_EDGES = [17, 25, 35, 50, 65, 120]
AGE_LABELS = ["17-24", "25-34", "35-49", "50-64", "65+"]
ACCIDENT_YEARS = [2021, 2022, 2023]
LAGS = [0, 1, 2]


def claims_by_peril(claims: pd.DataFrame) -> pd.Series:
    """Claim counts by peril, from at most three claims of each policyholder."""
    epsilon, max_claims = 1.0, 3
    kept = claims.groupby("policyholder").head(max_claims)
    counts = kept["peril"].value_counts().reindex(PERILS, fill_value=0)
    noisy = counts + rng.laplace(0, max_claims / epsilon, size=len(counts))
    return noisy.round().clip(lower=0).astype(int)


def claims_by_peril_faulty(claims: pd.DataFrame) -> pd.Series:
    """Lists only the perils that occur in the data."""
    epsilon, max_claims = 1.0, 3
    kept = claims.groupby("policyholder").head(max_claims)
    counts = kept["peril"].value_counts().sort_index()
    noisy = counts + rng.laplace(0, max_claims / epsilon, size=len(counts))
    return noisy.round().clip(lower=0).astype(int)


def settled_total(claims: pd.DataFrame, epsilon: float = 0.5) -> float:
    """Total paid on settled claims, with each policyholder capped at 50,000."""
    cap = 50_000
    settled = claims.query("status == 'settled'")
    paid = settled.groupby("policyholder")["paid"].sum().clip(0, cap)
    return round(float(paid.sum() + rng.laplace(scale=cap / epsilon)), 2)


def settled_total_faulty(claims: pd.DataFrame, epsilon: float = 0.5) -> float:
    """Caps each claim instead of each policyholder's total."""
    cap = 50_000
    settled = claims.query("status == 'settled'")
    paid = settled["paid"].clip(0, cap).groupby(settled["policyholder"]).sum()
    return round(float(paid.sum() + rng.laplace(scale=cap / epsilon)), 2)


def loss_ratio(policies: pd.DataFrame) -> pd.DataFrame:
    """Premium, incurred and their ratio by region. A changed policy can touch two regions."""
    caps = {"premium": 3_000.0, "incurred": 20_000.0}
    book = policies.copy()
    for column, cap in caps.items():
        book[column] = book[column].fillna(0).clip(0, cap)
    out = book.groupby("region")[list(caps)].sum().reindex(REGIONS, fill_value=0.0)
    for column, cap in caps.items():
        out[column] += rng.laplace(scale=2 * cap / 0.5, size=len(out))
    out["loss_ratio"] = out["incurred"].clip(lower=0) / out["premium"].clip(lower=1)
    return out


def loss_ratio_faulty(policies: pd.DataFrame) -> pd.DataFrame:
    """Forgets that a changed policy can leave one region and enter another."""
    caps = {"premium": 3_000.0, "incurred": 20_000.0}
    book = policies.copy()
    for column, cap in caps.items():
        book[column] = book[column].fillna(0).clip(0, cap)
    out = book.groupby("region")[list(caps)].sum().reindex(REGIONS, fill_value=0.0)
    for column, cap in caps.items():
        out[column] += rng.laplace(scale=cap / 0.5, size=len(out))
    out["loss_ratio"] = out["incurred"].clip(lower=0) / out["premium"].clip(lower=1)
    return out


def _two_sided_geometric(epsilon: float, size: int) -> Any:
    p = 1 - math.exp(-epsilon)
    return rng.geometric(p, size) - rng.geometric(p, size)


def driver_ages(drivers: pd.DataFrame) -> dict[str, int]:
    """Whole-number counts of drivers in the rating age bands."""
    bands = pd.cut(drivers["age"], AGE_EDGES, labels=AGE_LABELS, right=False)
    counts = bands.value_counts(sort=False)
    noisy = counts + _two_sided_geometric(0.8, len(counts))
    return {str(band): max(int(n), 0) for band, n in noisy.items()}


def driver_ages_faulty(drivers: pd.DataFrame) -> dict[str, int]:
    """Adds noise only to the bands that hold somebody, so empty bands stay exactly zero."""
    bands = pd.cut(drivers["age"], AGE_EDGES, labels=AGE_LABELS, right=False)
    counts = bands.value_counts(sort=False)
    noisy = (counts + _two_sided_geometric(0.8, len(counts))).where(counts > 0, 0)
    return {str(band): max(int(n), 0) for band, n in noisy.items()}


def monthly_claimants(notices: pd.DataFrame) -> pd.DataFrame:
    """Claimants in each month of 2024. Each counts in four months at most: L2 sensitivity 2."""
    months = pd.period_range("2024-01", "2024-12", freq="M", name="month")
    counts = (
        notices.assign(month=lambda d: d["reported"].dt.to_period("M"))
        .loc[lambda d: d["reported"].dt.year == 2024]
        .drop_duplicates(["policyholder", "month"])
        .groupby("policyholder")
        .head(4)
        .groupby("month")
        .size()
        .reindex(months, fill_value=0)
    )
    report = (counts + rng.normal(0, 8.0, len(months))).to_frame("claimants")
    report["trend"] = report["claimants"].rolling(3, min_periods=1).mean()
    return report


def monthly_claimants_faulty(notices: pd.DataFrame) -> pd.DataFrame:
    """Omits the de-duplication, so four notices in one month give L2 sensitivity 4."""
    months = pd.period_range("2024-01", "2024-12", freq="M", name="month")
    counts = (
        notices.assign(month=lambda d: d["reported"].dt.to_period("M"))
        .loc[lambda d: d["reported"].dt.year == 2024]
        .groupby("policyholder")
        .head(4)
        .groupby("month")
        .size()
        .reindex(months, fill_value=0)
    )
    report = (counts + rng.normal(0, 8.0, len(months))).to_frame("claimants")
    report["trend"] = report["claimants"].rolling(3, min_periods=1).mean()
    return report


def median_days_to_settle(files: pd.DataFrame, epsilon: float = 1.0) -> int:
    """Median settlement time on a ten-day grid, by the exponential mechanism."""
    grid = np.arange(0, 181, 10)
    days = np.sort(files["days_to_settle"].to_numpy())
    utility = -np.abs(np.searchsorted(days, grid, side="right") - len(days) / 2)
    weights = np.exp(epsilon * (utility - utility.max()) / 2)
    return int(rng.choice(grid, p=weights / weights.sum()))


def median_days_to_settle_faulty(files: pd.DataFrame, epsilon: float = 1.0) -> int:
    """Drops the exponential mechanism's factor of two, though the utility is not monotone."""
    grid = np.arange(0, 181, 10)
    days = np.sort(files["days_to_settle"].to_numpy())
    utility = -np.abs(np.searchsorted(days, grid, side="right") - len(days) / 2)
    weights = np.exp(epsilon * (utility - utility.max()))
    return int(rng.choice(grid, p=weights / weights.sum()))


def _triangle(payments: pd.DataFrame) -> pd.DataFrame:
    cells = payments.pivot_table(
        index="accident_year", columns="lag", values="amount", aggfunc="sum"
    )
    return cells.reindex(index=ACCIDENT_YEARS, columns=LAGS).astype(float).fillna(0.0)


def paid_triangle(payments: pd.DataFrame) -> pd.DataFrame:
    """Cumulative paid triangle, net of recoveries, with each claimant scaled to 25,000 gross."""
    limit = 25_000.0
    amount = payments["amount"].fillna(0).clip(-limit, limit)
    gross = amount.abs().groupby(payments["claimant"]).transform("sum")
    incremental = _triangle(payments.assign(amount=amount * limit / gross.clip(lower=limit)))
    incremental += rng.laplace(scale=limit / 1.5, size=incremental.shape)
    return incremental.cumsum(axis=1)


def paid_triangle_faulty(payments: pd.DataFrame) -> pd.DataFrame:
    """Scales by a claimant's net total, in which recoveries cancel payments."""
    limit = 25_000.0
    amount = payments["amount"].fillna(0).clip(-limit, limit)
    gross = amount.groupby(payments["claimant"]).transform("sum").abs()
    incremental = _triangle(payments.assign(amount=amount * limit / gross.clip(lower=limit)))
    incremental += rng.laplace(scale=limit / 1.5, size=incremental.shape)
    return incremental.cumsum(axis=1)


def common_vehicles(quotes: pd.DataFrame) -> dict[str, float]:
    """Customers by make of vehicle. There is no public list of makes, so rare ones are dropped."""
    epsilon, delta = 2.0, 1e-5
    threshold = math.ceil(1 + math.log(1 / (2 * delta)) / epsilon)
    latest = quotes.dropna(subset=["make"]).drop_duplicates("customer", keep="last")
    counts = latest.groupby(latest["make"].str.strip().str.lower()).size()
    noisy = counts + rng.laplace(scale=1 / epsilon, size=len(counts))
    return noisy[noisy > threshold].to_dict()


def common_vehicles_faulty(quotes: pd.DataFrame) -> dict[str, float]:
    """Compares the true count with the threshold."""
    epsilon, delta = 2.0, 1e-5
    threshold = math.ceil(1 + math.log(1 / (2 * delta)) / epsilon)
    latest = quotes.dropna(subset=["make"]).drop_duplicates("customer", keep="last")
    counts = latest.groupby(latest["make"].str.strip().str.lower()).size()
    noisy = counts + rng.laplace(scale=1 / epsilon, size=len(counts))
    return noisy[counts > threshold].to_dict()


def smoker_share(applicants: pd.DataFrame) -> float:
    """Share of life applicants who smoke, by randomised response that is right 3 times in 4."""
    truth = applicants["smoker"].to_numpy(dtype=bool)
    honest = rng.random(len(truth)) < 0.75
    answers = np.where(honest, truth, ~truth)
    return float((answers.mean() - 0.25) / 0.5)


def smoker_share_faulty(applicants: pd.DataFrame) -> float:
    """Tosses a coin where it should flip the answer, so the answer is right 7 times in 8."""
    truth = applicants["smoker"].to_numpy(dtype=bool)
    honest = rng.random(len(truth)) < 0.75
    answers = np.where(honest, truth, rng.random(len(truth)) < 0.5)
    return float((answers.mean() - 0.125) / 0.75)


class Budget:
    """Hands out Laplace noise until the budget is gone."""

    def __init__(self, epsilon: float) -> None:
        self.left = epsilon
        self.rng = np.random.default_rng()

    def laplace(self, value: float, sensitivity: float, epsilon: float) -> float:
        if epsilon > self.left + 1e-9:
            raise RuntimeError("privacy budget exhausted")
        self.left -= epsilon
        return float(self.rng.laplace(value, sensitivity / epsilon))


def average_reserve(open_claims: pd.DataFrame) -> dict[str, float]:
    """Open claims and their reserves. A claim not yet assessed takes the standard reserve."""
    budget = Budget(1.0)
    reserve = open_claims["reserve"].fillna(2_500).clip(0, 40_000)
    count = budget.laplace(len(reserve), 1, 0.3)
    total = budget.laplace(reserve.sum(), 40_000, 0.7)
    return {"claims": count, "reserves": total, "average": total / max(count, 1.0)}


def average_reserve_faulty(open_claims: pd.DataFrame) -> dict[str, float]:
    """Fills the missing reserves with the data's own median, which one claim can move."""
    budget = Budget(1.0)
    reserve = open_claims["reserve"].fillna(open_claims["reserve"].median()).clip(0, 40_000)
    count = budget.laplace(len(reserve), 1, 0.3)
    total = budget.laplace(reserve.sum(), 40_000, 0.7)
    return {"claims": count, "reserves": total, "average": total / max(count, 1.0)}


CLAIMS = tables(
    {
        "peril": st.sampled_from(PERILS),
        "status": st.sampled_from(["open", "settled", "declined"]),
        "paid": st.floats(-5_000, 120_000) | st.none(),
    },
    person="policyholder",
    max_rows_per_person=8,
)
POLICIES = tables(
    {
        "region": st.sampled_from(REGIONS),
        "premium": st.floats(0, 8_000),
        "incurred": st.floats(-1_000, 90_000) | st.none(),
    }
)
DRIVERS = tables({"age": st.integers(16, 99)}, relation="add-remove")
NOTICES = tables(
    pd.DataFrame(
        {
            "policyholder": [1, 1, 2, 3],
            "reported": pd.to_datetime(["2023-12-04", "2024-03-18", "2024-07-02", "2025-01-20"]),
        }
    ),
    person="policyholder",
    max_rows_per_person=10,
)
FILES = tables({"days_to_settle": st.integers(0, 400)})
PAYMENTS = tables(
    {
        "accident_year": st.sampled_from(ACCIDENT_YEARS),
        "lag": st.integers(0, 3),
        "amount": st.floats(-40_000, 80_000),
    },
    person="claimant",
    max_rows_per_person=6,
)
QUOTES = tables(
    {"make": st.sampled_from(["Ford", "ford ", "Toyota", "Kia", "Morgan"]) | st.none()},
    person="customer",
    max_rows_per_person=4,
)
APPLICANTS = tables({"smoker": st.booleans()}, min_size=1)
OPEN_CLAIMS = tables({"reserve": st.floats(0, 100_000) | st.none()}, relation="add-remove")

CASES = [
    Case(claims_by_peril, claims_by_peril_faulty, CLAIMS, epsilon=1.0),
    Case(settled_total, settled_total_faulty, CLAIMS, epsilon=0.5),
    Case(loss_ratio, loss_ratio_faulty, POLICIES, epsilon=1.0),
    Case(driver_ages, driver_ages_faulty, DRIVERS, epsilon=0.8),
    # Gaussian DP with mu = 2 / 8.
    Case(monthly_claimants, monthly_claimants_faulty, NOTICES, epsilon=1.060702, delta=1e-6),
    # A supremum, approached as the table grows.
    Case(median_days_to_settle, median_days_to_settle_faulty, FILES, epsilon=1.0),
    Case(paid_triangle, paid_triangle_faulty, PAYMENTS, epsilon=1.5),
    # A new make shows with probability 3.1e-6; an old one follows the Laplace curve.
    Case(
        common_vehicles,
        common_vehicles_faulty,
        QUOTES,
        epsilon=2.0 + 2 * math.log1p(-1e-5),
        delta=1e-5,
    ),
    Case(smoker_share, smoker_share_faulty, APPLICANTS, epsilon=math.log(3)),
    Case(average_reserve, average_reserve_faulty, OPEN_CLAIMS, epsilon=1.0),
]
