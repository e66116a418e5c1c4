"""diffprivlib's tools."""

import numpy as np
from diffprivlib import tools
from hypothesis import strategies as st

from dpspec.audit import datasets

from .case import Case


def waiting_times(minutes: list[float], seed: int | None) -> tuple[float, np.ndarray]:
    waits = np.array(minutes)
    median = tools.median(waits, epsilon=0.5, bounds=(0, 240), random_state=seed)
    counts, _ = tools.histogram(waits, epsilon=0.5, bins=4, range=(0, 240), random_state=seed)
    return median, counts


def seeded_to_be_reproducible(minutes: list[float]) -> tuple[float, np.ndarray]:
    return waiting_times(minutes, 42)


def unseeded(minutes: list[float]) -> tuple[float, np.ndarray]:
    return waiting_times(minutes, None)


CASES = {
    "fixed seed": Case(
        seeded_to_be_reproducible,
        unseeded,
        # The library's median raises on 6,000 equal values, which a trace finds if it may.
        datasets(st.floats(0, 400), relation="add-remove", min_size=1, max_size=1000),
        {"epsilon": 1},
    ),
}
