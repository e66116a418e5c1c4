"""Faulty mechanisms over people with many rows, and over vectors of query answers."""

import math
from collections import Counter, defaultdict
from typing import Any

import numpy as np
from hypothesis import strategies as st
from numpy.random import Generator

from benchmarks.audit.subject import Subject
from dpspec.audit import people, vectors

Rows = list[tuple[int, Any]]


def _by_person(data: Rows) -> list[list[Any]]:
    records = defaultdict(list)
    for person, record in data:
        records[person].append(record)
    return list(records.values())


def weekly_visits(rng: Generator, data: Rows, n: int) -> np.ndarray:
    """Caps visits by person and day, but calibrates as if the cap were by person."""
    cap = 3
    return sum(min(visits, cap) for visits in Counter(data).values()) + rng.laplace(0, cap, n)


def capped_clicks(rng: Generator, data: Rows, n: int) -> np.ndarray:
    """Tests the cap with <= before counting, so one row too many of each person is kept."""
    cap = 10
    seen: Counter[int] = Counter()
    clicks = 0
    for person, clicked in data:
        if seen[person] <= cap:
            seen[person] += 1
            clicks += clicked
    return clicks + rng.laplace(0, cap, n)


def net_revenue(rng: Generator, data: Rows, n: int) -> np.ndarray:
    """Caps each person's total from above only, though refunds are negative."""
    cap = 100
    return sum(min(sum(amounts), cap) for amounts in _by_person(data)) + rng.laplace(0, cap, n)


def federated_update(rng: Generator, data: Rows, n: int) -> np.ndarray:
    """Clips each coordinate of a person's gradient, where the noise assumes a clipped norm."""
    total = np.zeros(4)
    for gradients in _by_person(data):
        total += np.clip(np.mean(gradients, axis=0), -1, 1)
    return total + rng.normal(0, 1, (n, 4))


def visited_sites(rng: Generator, data: Rows, n: int) -> np.ndarray:
    """Divides epsilon among a person's keys, but gives each of them the whole delta."""
    cap, delta = 6, 1e-3
    counts = np.zeros(10)
    for sites in _by_person(data):
        counts[sorted(set(sites))[:cap]] += 1
    noisy = counts + rng.laplace(0, cap, (n, 10))
    return ((counts > 0) & (noisy > 1 + cap * math.log(1 / (2 * delta)))).astype(int)


def thinned_events(rng: Generator, data: Rows, n: int) -> np.ndarray:
    """Keeps each row with probability cap / rows, which meets the cap only on average."""
    cap = 2
    total = rng.laplace(0, cap, n)
    for rows, persons in Counter(map(len, _by_person(data))).items():
        total += rng.binomial(rows * persons, min(1, cap / rows), n)
    return total


def threshold_alerts(rng: Generator, data: list[float], n: int) -> np.ndarray:
    """Adds noise to the threshold alone, and compares it with exact answers."""
    epsilon = 0.2
    return (np.array(data) >= 2 + rng.laplace(0, 1 / epsilon, (n, 1))).astype(int)


def best_score(rng: Generator, data: list[float], n: int) -> np.ndarray:
    """Releases the winning noisy score, where report-noisy-max covers only its index."""
    epsilon = 0.25
    return (data + rng.laplace(0, 2 / epsilon, (n, len(data)))).max(axis=1)


def dashboard(rng: Generator, data: list[float], n: int) -> np.ndarray:
    """Gives each of several overlapping queries the whole budget."""
    epsilon = 0.1
    return data + rng.laplace(0, 1 / epsilon, (n, len(data)))


def running_totals(rng: Generator, data: list[float], n: int) -> np.ndarray:
    """Takes a tree over d leaves to have log2(d) levels, which is one too few."""
    depth = int(math.log2(len(data)))
    totals = np.tile(np.cumsum(data, dtype=float), (n, 1))
    for level in range(depth + 1):
        width = 2**level
        for end in range(width, len(data) + 1, 2 * width):
            totals[:, end - 1 : end - 1 + width] += rng.laplace(0, depth, (n, 1))
    return totals


def sharded_answers(rng: Generator, data: list[float], n: int) -> np.ndarray:
    """Seeds both workers alike, so the two halves of the answers get the same noise."""
    return data + np.tile(rng.laplace(0, 1, (n, len(data) // 2)), 2)


def top_three(rng: Generator, data: list[float], n: int) -> np.ndarray:
    """Ranks three winners with the Gumbel noise that pays for one."""
    return np.argsort(-(data + rng.gumbel(0, 2, (n, len(data)))), axis=1)[:, :3]


_GRADIENTS = st.tuples(*[st.floats(-3, 3)] * 4)

WORKLOADS = [
    Subject("weekly_visits", weekly_visits, people(st.integers(0, 6), max_records=6), 1),
    Subject("capped_clicks", capped_clicks, people(st.booleans(), max_records=15), 1),
    Subject("net_revenue", net_revenue, people(st.integers(-25, 300), max_records=5), 1),
    Subject(
        "federated_update",
        federated_update,
        people(_GRADIENTS, max_records=3),
        None,
        options={"mu": 1},
    ),
    Subject("visited_sites", visited_sites, people(st.integers(0, 9), max_records=8), 1, 1e-3),
    Subject("thinned_events", thinned_events, people(st.integers(0, 3), max_records=12), 1),
    Subject("threshold_alerts", threshold_alerts, vectors(length=6), 0.2),
    Subject("best_score", best_score, vectors(length=6), 0.25),
    Subject("dashboard", dashboard, vectors(length=4, low=0, high=100, integers=True), 0.1),
    Subject("running_totals", running_totals, vectors(length=4, low=0, high=20, relation="l1"), 1),
    Subject("sharded_answers", sharded_answers, vectors(length=14, relation="l1"), 1),
    Subject("top_three", top_three, vectors(length=7, low=0, high=10), 1),
]
