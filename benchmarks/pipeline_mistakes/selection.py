"""Mistakes in choosing: the exponential mechanism, randomised response and declared steps."""

import math
import random
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from dpspec.audit import vectors
from dpspec.trace import step

from .case import case
from .domains import AGES, ANSWERS, CLICKS, INCOMES, PAGES, VISITS, VOTES, WARDS

rng = np.random.default_rng()


def quantile(values: np.ndarray, q: float, candidates: np.ndarray, epsilon: float) -> float:
    """The exponential mechanism on |rank - qn|, which an added record moves by at most 1."""
    ranks = np.searchsorted(np.sort(values), candidates, side="right")
    return rng.choice(candidates, p=softmax(-epsilon / 2 * np.abs(ranks - q * len(values))))


@step(epsilon="epsilon", sensitivity="sensitivity", norm="linf")
def noisy_max(scores: np.ndarray, sensitivity: float, epsilon: float) -> int:
    return int(np.argmax(scores + rng.gumbel(scale=2 * sensitivity / epsilon, size=len(scores))))


@step(epsilon="epsilon", sensitivity=1, norm="linf")
def above_threshold(answers: list[float], threshold: float, epsilon: float) -> int | None:
    bar = threshold + rng.laplace(scale=2 / epsilon)
    above = (i for i, answer in enumerate(answers) if rng.laplace(answer, 4 / epsilon) >= bar)
    return next(above, None)


@case("overspent", VOTES, epsilon=1)
def exponent_not_halved(votes: list[str], mended: bool) -> Any:
    """A changed vote moves one score up and one down. Mended, the exponent is ε/2."""
    tally = Counter(votes)
    weights = [math.exp((0.5 if mended else 1.0) * tally[page]) for page in PAGES]
    return random.choices(PAGES, weights)[0]  # blame


@case("uncovered", AGES, epsilon=1)
def median_among_the_records(ages: list[int], mended: bool) -> Any:
    """The candidates are the ages that occur. Mended, it is one choice from a fixed grid."""
    values = np.array(ages, dtype=float)
    candidates = np.arange(0.0, 111, 5) if mended else np.union1d(values, [0, 110])  # blame
    return float(quantile(values, 0.5, candidates, 1.0))


@case("uncovered", INCOMES, epsilon=2)
def clipped_at_exact_percentile(incomes: list[float], mended: bool) -> Any:
    """The clipping bound is an exact percentile. Mended: 0.5 for the bound, then 1 + 0.5."""
    values = np.array(incomes, dtype=float)
    if mended:
        bound = quantile(values, 0.95, 1000.0 * 2 ** np.arange(10), 0.5)
    else:
        bound = np.percentile(np.append(values, 1000.0), 95)  # blame
    total = np.minimum(values, bound).sum() + rng.laplace(scale=bound / 1.0)
    count = len(values) + rng.laplace(scale=1 / 0.5)
    return total / max(count, 1)


@case("overspent", CLICKS, epsilon=9)
def top_three_at_full_budget(clicks: list[tuple[int, str]], mended: bool) -> Any:
    """Each round of peeling takes all of ε. Mended, three choices cost 3 each."""
    visitors = Counter(page for _, page in set(clicks))
    epsilon = 9 / 3 if mended else 9
    remaining, top = list(PAGES), []
    for _ in range(3):
        scores = np.array([visitors[page] for page in remaining])
        winner = rng.choice(len(remaining), p=softmax(epsilon * scores / 2))  # blame
        top.append(remaining.pop(winner))
    return top


@case("overspent", VISITS, epsilon=1)
def noisy_max_of_rows(visits: pd.DataFrame, mended: bool) -> Any:
    """The scores count visits, and the step is told 1. Mended, they count patients: 0.5 + 0.5."""
    by_ward = visits.groupby("ward")["patient"].agg("nunique" if mended else "count")
    scores = by_ward.reindex(WARDS, fill_value=0).to_numpy()
    busiest = WARDS[noisy_max(scores, sensitivity=1, epsilon=0.5)]  # blame
    patients = visits.loc[visits["ward"] == busiest, "patient"].nunique()
    return busiest, patients + rng.laplace(scale=1 / 0.5)


@case("uncovered", vectors(length=6, low=0, high=40), epsilon=2)
def alert_quotes_exact_load(loads: list[float], mended: bool) -> Any:
    """The alert gives the answer that crossed the threshold. Mended: 1 + 1."""
    hour = above_threshold(loads, threshold=25, epsilon=1.0)
    if hour is None:
        return "all quiet"
    load = loads[hour] + rng.laplace(scale=1.0) if mended else loads[hour]  # blame
    return f"load reached {load:.0f} in hour {hour}"


@case("overspent", ANSWERS, epsilon=1)
def two_coin_response(answers: list[bool], mended: bool) -> Any:
    """Telling the truth 3 times in 4 costs ln 3. Mended, the odds are e, for one answer."""
    truthful = math.e / (1 + math.e) if mended else 0.75
    responses = rng.binomial(1, np.where(answers, truthful, 1 - truthful))  # blame
    return (responses.mean() - (1 - truthful)) / (2 * truthful - 1)
