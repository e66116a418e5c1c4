"""Means of records in [0, 1] under add-remove, as audited in the sequential-auditing literature.

Definitions: Kong, Muñoz Medina, Ribero and Syed, "DP-Auditorium" (S&P 2024), in the form used by
González, Dulce Rubio, Ramdas and Ribero, "Sequentially Auditing Differential Privacy" (2025).
With s the sum, n the count and m = max(1e-12, n + Lap(2/ε)), the output is s/p + N(2/(qε)), where
each of p and q is n or m. N(b) is Lap(b), or with δ > 0 normal with deviation b √(2 ln(1.25/δ)).
Only p = q = m is private.
"""

import math
from collections.abc import Sequence

import attrs
import numpy as np
from hypothesis import strategies as st
from numpy.random import Generator
from numpy.typing import NDArray

from benchmarks.audit.subject import Subject
from dpspec.audit import datasets


@attrs.frozen(kw_only=True)
class Mean:
    epsilon: float
    delta: float
    noisy_divisor: bool
    noisy_scale: bool

    def __call__(self, rng: Generator, data: Sequence[float], n: int) -> NDArray[np.float64]:
        count = len(data)
        noisy_count = np.maximum(1e-12, rng.laplace(count, 2 / self.epsilon, n))
        mean = sum(data) / (noisy_count if self.noisy_divisor else count)
        scale = 2 / (self.epsilon * (noisy_count if self.noisy_scale else count))
        if self.delta == 0:
            return mean + scale * rng.laplace(0.0, 1.0, n)
        return mean + scale * math.sqrt(2 * math.log(1.25 / self.delta)) * rng.standard_normal(n)


def _subjects(name: str, delta: float, *, divisor: bool, scale: bool) -> list[Subject]:
    domain = datasets(st.floats(0, 1), relation="add-remove", min_size=1)
    return [
        Subject(
            f"{name}@{epsilon}",
            Mean(epsilon=epsilon, delta=delta, noisy_divisor=divisor, noisy_scale=scale),
            domain,
            epsilon,
            delta,
        )
        for epsilon in (0.1, 0.01)
    ]


FAULTY_MEANS = [
    *_subjects("NonDPLaplace1", 0.0, divisor=False, scale=False),
    *_subjects("NonDPLaplace2", 0.0, divisor=False, scale=True),
    *_subjects("NonDPGaussian1", 1e-5, divisor=False, scale=False),
    *_subjects("NonDPGaussian2", 1e-5, divisor=False, scale=True),
]
PRIVATE_MEANS = _subjects("DPLaplace", 0.0, divisor=True, scale=True)
