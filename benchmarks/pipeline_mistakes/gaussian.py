"""Mistakes in calibrating Gaussian noise, under (ε, δ), ρ and μ."""

import functools
import math
import random
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, stats

from dpspec.audit import vectors

from .case import case
from .domains import CLICKS, MAX_CLICKS, ORDERS, PAGES, POINTS, REGIONS, VISITS

rng = np.random.default_rng()


@functools.cache
def analytic_sigma(epsilon: float, delta: float) -> float:
    """The least σ for sensitivity 1, from δ = Φ(μ/2 - ε/μ) - e^ε Φ(-μ/2 - ε/μ) with μ = 1/σ."""

    def excess(mu: float) -> float:
        first, second = stats.norm.cdf([mu / 2 - epsilon / mu, -mu / 2 - epsilon / mu])
        return first - math.exp(epsilon) * second - delta

    return 1 / optimize.brentq(excess, 1e-3, 1e2)


@case("overspent", ORDERS, epsilon=16, delta=1e-5)
def classical_formula_at_large_epsilon(orders: pd.DataFrame, mended: bool) -> Any:
    """The textbook σ holds only for ε < 1. Mended, σ is exact for one count moved by 1."""
    textbook = math.sqrt(2 * math.log(1.25 / 1e-5)) / 16
    sigma = analytic_sigma(16, 1e-5) if mended else textbook
    counts = orders.groupby("region").size().reindex(REGIONS, fill_value=0)
    return counts + rng.normal(0, sigma, len(counts))  # blame


@case("overspent", VISITS, rho=2)
def variance_for_deviation(visits: pd.DataFrame, mended: bool) -> Any:
    """One step passes σ² as σ. Mended, each of two steps costs ρ = 1."""
    variance = 1 / (2 * 1.0)
    stays = visits.groupby("patient").size()
    patients = len(stays) + random.gauss(0, math.sqrt(variance))
    sigma = math.sqrt(variance) if mended else variance
    readmitted = int((stays > 1).sum()) + random.gauss(0, sigma)  # blame
    return readmitted / max(patients, 1)


@case("overspent", vectors(length=17, low=0, high=50), mu=1)
def seventeenth_metric(metrics: list[float], mended: bool) -> Any:
    """σ was set for 16 metrics, so μ is 3% over. Mended, σ is the l2 sensitivity √17."""
    sigma = math.sqrt(len(metrics)) if mended else 4.0
    return [random.normalvariate(metric, sigma) for metric in metrics]  # blame


@case("overspent", POINTS, rho=0.5)
def clipped_by_coordinate(points: list[tuple[float, float]], mended: bool) -> Any:
    """Clipping each coordinate to 1 leaves a norm of √2. Mended: ρ = 0.125 + 0.375."""
    x = np.array(points).reshape(-1, 2)
    norms = np.linalg.norm(x, axis=1, keepdims=True)
    clipped = x / np.maximum(norms, 1) if mended else np.clip(x, -1, 1)
    count = len(x) + rng.normal(scale=1 / math.sqrt(2 * 0.125))
    total = clipped.sum(axis=0) + rng.normal(scale=1 / math.sqrt(2 * 0.375), size=2)  # blame
    return total / max(count, 1)


@case("overspent", CLICKS, epsilon=2, delta=1e-6)
def clicks_in_one_bin(clicks: list[tuple[int, str]], mended: bool) -> Any:
    """The sensitivity √k needs k distinct pages. Mended, a person's repeats are dropped."""
    views = Counter(page for _, page in (set(clicks) if mended else clicks))
    sigma = math.sqrt(MAX_CLICKS) * analytic_sigma(2, 1e-6)
    noisy = stats.norm.rvs(loc=[views[page] for page in PAGES], scale=sigma)  # blame
    return dict(zip(PAGES, noisy, strict=True))
