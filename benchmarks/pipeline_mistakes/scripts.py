"""Mistakes in short scripts: samplers' parameters, seeds, validation and tidying up."""

import math
import random
from typing import Any

import numpy as np
import pandas as pd

from .case import case
from .domains import AGES, CLICKS, INCOMES, MAX_CLICKS, STAFF

rng = np.random.default_rng()


def laplace_by_hand(value: float, scale: float, mended: bool) -> float:
    rate = 1 / scale if mended else scale
    return value + (random.expovariate(rate) - random.expovariate(rate))  # blame


@case("overspent", CLICKS, helpers=[laplace_by_hand], epsilon=1)
def scale_passed_as_rate(clicks: list[tuple[int, str]], mended: bool) -> Any:
    """`expovariate` takes a rate, and the helper gives it the scale. Mended: 0.5 + 0.5."""
    buyers = {person for person, page in clicks if page == "cart"}
    noisy_buyers = laplace_by_hand(len(buyers), 1 / 0.5, mended)  # blame
    noisy_clicks = laplace_by_hand(len(clicks), MAX_CLICKS / 0.5, mended)  # blame
    return {"buyers": round(noisy_buyers), "clicks": round(noisy_clicks)}


@case("overspent", AGES, epsilon=0.5)
def geometric_success_rate(ages: list[int], mended: bool) -> Any:
    """numpy takes 1 - e^-ε, and is given e^-ε. Mended, a record moves one count by 1."""
    decades = np.bincount(np.minimum(np.array(ages, dtype=int) // 10, 9), minlength=10)
    p = 1 - math.exp(-0.5) if mended else math.exp(-0.5)
    noisy = decades + rng.geometric(p, size=10) - rng.geometric(p, size=10)  # blame
    return np.maximum(noisy, 0)


@case("uncovered", STAFF, epsilon=1)
def seeded_for_reproducibility(staff: pd.DataFrame, mended: bool) -> Any:
    """The generator has a fixed seed. Mended, a row moves the payroll by 200,000."""
    generator = np.random.default_rng(None if mended else 42)  # blame
    payroll = staff["salary"].clip(0, 200_000).sum()
    return payroll + generator.laplace(scale=200_000)


@case("uncovered", INCOMES, epsilon=1)
def bins_fitted_to_the_data(incomes: list[float], mended: bool) -> Any:
    """Without `range`, the edges span the data. Mended, a record moves one count by 1."""
    counts, edges = np.histogram(incomes, bins=8, range=(0, 200_000) if mended else None)  # blame
    noisy = np.maximum(counts + rng.laplace(scale=1.0, size=8), 0)
    return pd.DataFrame({"from": edges[:-1], "to": edges[1:], "people": noisy})


@case("uncovered", AGES, epsilon=1)
def validation_raises(ages: list[int], mended: bool) -> Any:
    """A record out of range stops the job. Mended, it is clipped, and moves the sum by 100."""
    total = 0
    for age in ages:
        if not mended and age > 100:  # blame
            raise ValueError("implausible age")  # blame
        total += min(age, 100)
    return total + np.random.laplace(scale=100.0)


@case("uncovered", INCOMES, epsilon=1)
def clamped_to_the_exact_size(incomes: list[float], mended: bool) -> Any:
    """The noisy count is kept below the number of records. Mended, it is one count."""
    poor = sum(income < 15_000 for income in incomes)
    noisy = poor + rng.laplace(scale=1.0)
    plausible = np.clip(noisy, 0, None if mended else len(incomes))  # blame
    return round(float(plausible))
