"""Mistakes in dividing a budget among the steps."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from dpspec.audit import vectors

from .case import case
from .domains import AGES, MAX_VISITS, STAFF, SURVEY, VISITS, WARDS

rng = np.random.default_rng()


class Budget:
    def __init__(self, epsilon: float) -> None:
        self.epsilon = epsilon
        self.ledger: list[float] = []

    def release(self, value: Any, sensitivity: float, share: float) -> Any:
        self.ledger.append(share * self.epsilon)
        return rng.laplace(loc=value, scale=sensitivity / self.ledger[-1])


@case("overspent", VISITS, epsilon=3)
def shares_add_to_103_percent(visits: pd.DataFrame, mended: bool) -> Any:
    """The shares are 0.33 + 0.35 + 0.35. Mended, they add up to 1."""
    budget = Budget(3)
    shares = (0.30 if mended else 0.33, 0.35, 0.35)
    bills = visits.groupby("patient")["cost"].sum().clip(0, 3000)
    wards = np.array([(visits["ward"] == ward).sum() for ward in WARDS])
    patients = budget.release(len(bills), 1, shares[0])  # blame
    billed = budget.release(bills.sum(), 3000, shares[1])  # blame
    admissions = budget.release(wards, MAX_VISITS, shares[2])  # blame
    return patients, billed, admissions, budget.ledger


@case("overspent", STAFF, epsilon=12)
def split_by_column_not_by_query(staff: pd.DataFrame, mended: bool) -> Any:
    """Each column's part is spent on its mean and again on its square. Mended: 4 times 3."""
    bounds = {"age": (18, 68), "salary": (20_000, 200_000)}
    epsilon = 12 / (2 * len(bounds) if mended else len(bounds))
    noise = stats.laplace(scale=1 / len(staff) / epsilon)
    summary = {}
    for column, (low, high) in bounds.items():
        unit = (staff[column].clip(low, high) - low) / (high - low)
        mean = unit.mean() + noise.rvs()  # blame
        square = (unit**2).mean() + noise.rvs()  # blame
        spread = math.sqrt(max(square - mean**2, 0))
        summary[column] = (low + mean * (high - low), spread * (high - low))
    return summary


@case("overspent", SURVEY, epsilon=1)
def age_bands_overlap(survey: pd.DataFrame, mended: bool) -> Any:
    """Parallel composition, over bands that share their ends. Mended, a row is in one band."""
    counts = {}
    for low, high in [(18, 35), (35, 50), (50, 65), (65, 100)]:
        inside = survey["age"].between(low, high, inclusive="left" if mended else "both")
        counts[f"{low}-{high}"] = inside.sum() + rng.laplace(scale=1.0)  # blame
    return counts


@case("overspent", vectors(length=8, low=0, high=20, relation="l1", integers=True), epsilon=2)
def tree_has_one_more_level(stream: list[int], mended: bool) -> Any:
    """A tree over 8 days has 4 levels, not 3. Mended, an event is in 4 nodes of 0.5 each."""
    height = int(math.log2(len(stream)))
    scale = (height + 1 if mended else height) / 2
    tree = []
    for level in range(height + 1):
        nodes = np.reshape(stream, (-1, 2**level)).sum(axis=1)
        tree.append(nodes + rng.laplace(scale=scale, size=len(nodes)))  # blame
    return [
        sum(tree[level][(day >> level) - 1] for level in range(height + 1) if day >> level & 1)
        for day in range(1, len(stream) + 1)
    ]


@case("overspent", AGES, epsilon=1)
def redrawn_until_positive(ages: list[int], mended: bool) -> Any:
    """A negative answer is drawn again, at no charge. Mended, one answer is clamped."""
    centenarians = sum(age >= 100 for age in ages)
    while True:
        noisy = centenarians + rng.laplace(scale=1.0)  # blame
        if mended or noisy >= 0:
            return max(noisy, 0.0)


@case("overspent", vectors(length=31, low=0, high=100, integers=True), epsilon=20)
def month_of_thirty_days(daily_users: list[int], mended: bool) -> Any:
    """The month's budget is divided by 30 in January, which is 3% over. Mended: by 31."""
    per_day = 20 / (len(daily_users) if mended else 30)
    series = pd.Series(daily_users, index=pd.date_range("2024-01-01", periods=len(daily_users)))
    noisy = series + stats.laplace.rvs(scale=1 / per_day, size=len(series))  # blame
    return noisy.rolling(7, min_periods=1).mean().tolist()
