"""DP-SGD with nothing but its privacy: Poisson sampling, clipping to 1 and Gaussian noise."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st
from numpy.typing import NDArray

from dpspec.audit import datasets

Floats = NDArray[np.float64]
_LEARNING_RATE = 0.05


@attrs.frozen
class Training:
    """`released` is "sum" or "steps" of the noisy gradients, or the "weights" of a descent.

    A record is its own gradient, except in the descent, which fits a mean by squared loss.
    """

    released: str
    noise: float
    rate: float
    steps: int
    dimension: int = 1
    batched: bool = True

    def domain(self) -> Any:
        records = st.tuples(*[st.floats(-2, 2)] * self.dimension)
        return datasets(records, relation="add-remove")

    def mechanism(self, seed: int) -> Callable[..., Floats]:
        rng = np.random.default_rng(seed)

        def train(data: list[tuple[float, ...]], n: int) -> Floats:
            records = np.array(data).reshape(-1, self.dimension)
            sampled = rng.random((n, self.steps, len(records))) < self.rate
            noise = rng.normal(0, self.noise, (n, self.steps, self.dimension))
            if self.released == "weights":
                return _descent(records, sampled, noise)
            gradients: Floats = sampled @ _clipped(records) + noise
            return gradients.sum(axis=1) if self.released == "sum" else gradients

        return train if self.batched else lambda data: train(data, 1)[0]


def _clipped(gradients: Floats) -> Floats:
    return np.asarray(gradients / np.maximum(np.linalg.norm(gradients, axis=-1, keepdims=True), 1))


def _descent(records: Floats, sampled: NDArray[np.bool_], noise: Floats) -> Floats:
    weights = np.zeros_like(noise[:, 0])
    for step in range(noise.shape[1]):
        gradients = _clipped(weights[:, None] - records) * sampled[:, step, :, None]
        weights -= _LEARNING_RATE * (gradients.sum(axis=1) + noise[:, step])
    return weights
