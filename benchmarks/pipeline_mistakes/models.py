"""Mistakes in fitting models with numpy."""

import math
from typing import Any

import numpy as np

from .case import case
from .domains import EXAMPLES, POINTS
from .gaussian import analytic_sigma

rng = np.random.default_rng()

Examples = list[tuple[float, float, float]]


def features_and_labels(examples: Examples) -> tuple[np.ndarray, np.ndarray]:
    table = np.array(examples).reshape(-1, 3)
    return table[:, :2], table[:, 2]


def clip_norm(x: np.ndarray) -> np.ndarray:
    return x / np.maximum(np.linalg.norm(x, axis=-1, keepdims=True), 1)


@case("overspent", EXAMPLES, epsilon=3, delta=1e-6)
def label_bound_left_out(examples: Examples, mended: bool) -> Any:
    """A row moves Xᵀy by |y| ≤ 2, not by 1. Mended, two steps take half of μ² each."""
    x, y = features_and_labels(examples)
    x, y = clip_norm(x), np.clip(y, -2, 2)
    sigma = math.sqrt(2) * analytic_sigma(3, 1e-6)
    gram = x.T @ x + rng.normal(scale=sigma, size=(2, 2))
    moment = x.T @ y + rng.normal(scale=(2 if mended else 1) * sigma, size=2)  # blame
    return np.linalg.solve((gram + gram.T) / 2 + 10 * np.eye(2), moment)


@case("overspent", EXAMPLES, mu=2)
def batch_gradient_clipped(examples: Examples, mended: bool) -> Any:
    """The sum is clipped, so a row can move it by 2. Mended, four steps have μ = 1 each."""
    x, y = features_and_labels(examples)
    weights = np.zeros(2)
    for _ in range(4):
        gradients = (x @ weights - y)[:, None] * x
        total = clip_norm(gradients).sum(axis=0) if mended else clip_norm(gradients.sum(axis=0))
        weights -= 0.05 * (total + rng.standard_normal(2))  # blame
    return weights


@case("uncovered", EXAMPLES, rho=1)
def stops_on_exact_gradient(examples: Examples, mended: bool) -> Any:
    """Convergence is tested before the noise. Mended, at most five steps cost ρ = 0.2 each."""
    x, y = features_and_labels(examples)
    weights = np.zeros(2)
    for _ in range(5):
        errors = 1 / (1 + np.exp(-x @ weights)) - (y > 0)
        gradient = clip_norm(errors[:, None] * x).sum(axis=0)
        noisy = gradient + rng.normal(scale=1 / math.sqrt(2 * 0.2), size=2)
        weights = weights - 0.1 * noisy
        if np.linalg.norm(noisy if mended else gradient) < 0.5:  # blame
            break
    return weights


@case("uncovered", POINTS, epsilon=9)
def k_means_starts_at_records(points: list[tuple[float, float]], mended: bool) -> Any:
    """The first records seed the centres. Mended, each of three rounds costs 1 + 2."""
    x = np.clip(np.array(points).reshape(-1, 2), -1, 1)
    centres = rng.uniform(-1, 1, size=(2, 2))
    if not mended:
        centres[: len(x)] = x[:2]  # blame
    for _ in range(3):
        nearest = np.linalg.norm(x[:, None] - centres, axis=2).argmin(axis=1)
        members = np.eye(2)[nearest]
        sizes = members.sum(axis=0) + rng.laplace(scale=1.0, size=2)
        sums = members.T @ x + rng.laplace(scale=2 / 2.0, size=(2, 2))
        filled = sizes >= 1
        centres[filled] = np.clip(sums[filled] / sizes[filled, None], -1, 1)
    return centres
