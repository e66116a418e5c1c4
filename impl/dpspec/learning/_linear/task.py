"""The method "linear", from the columns as read to a model in the target's units."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpspec.definitions import InputError, Privacy
from dpspec.mechanisms import Coins

from .._columns import Column, Floats, Numeric, size
from .._sample import Integers
from .._task import LearningTask
from .descent import ONE, Rows, descend, exact_noise, largest_rho
from .model import LinearModel, centred

# Each weight takes an exact draw in each step, so this many can take five minutes.
MAX_WEIGHTS = 20_000


class LinearTask(LearningTask):
    """The constant, each numeric feature and each category has a weight."""

    _DIGITS = 6

    def __init__(self, features: tuple[Column, ...], target: Numeric, privacy: Privacy) -> None:
        super().__init__(features, target, privacy)
        widths = [1 if isinstance(feature, Numeric) else size(feature) for feature in features]
        if sum(widths) > MAX_WEIGHTS:
            raise InputError(
                f"There are {sum(widths):,} numeric features and categories, and the limit is "
                f"{MAX_WEIGHTS:,}. Use fewer."
            )
        # Weight 0 is the constant's.
        *self._starts, self._width = np.cumsum([1, *widths]).tolist()
        self._rho = largest_rho(privacy)

    def _learn(self, sample: Floats, coins: Coins, **public: Any) -> LinearModel:
        has_target = ~np.isnan(sample[:, -1])
        targets = _as_integers(self.target, np.where(has_target, sample[:, -1], 0))
        add_noise = exact_noise(coins)
        weights = descend(self._rows(sample, has_target), targets, self._rho, add_noise)
        return self._model(weights, **public)

    def _rows(self, sample: Floats, has_target: NDArray[np.bool_]) -> Rows:
        """Return the records. One without a target is all zeros, so that it has no gradient."""
        from scipy.sparse import csr_array

        shape = len(sample), 1 + len(self.features)
        values, places = np.full(shape, ONE, np.int64), np.tile([0, *self._starts], (shape[0], 1))
        for at, feature in enumerate(self.features):
            if isinstance(feature, Numeric):
                values[:, 1 + at] = _as_integers(feature, sample[:, at])
            else:
                places[:, 1 + at] += sample[:, at].astype(np.int64)
        values[~has_target] = 0
        row_starts = np.arange(shape[0] + 1) * shape[1]
        return csr_array((values.ravel(), places.ravel(), row_starts), (shape[0], self._width))

    def _model(self, weights: Floats, **public: Any) -> LinearModel:
        low, high = float(self.target.min), float(self.target.max)
        (constant,), *parts = np.split(weights * ((high - low) / 2), self._starts)
        effects = []
        for feature, part in zip(self.features, parts, strict=True):
            if isinstance(feature, Numeric):
                effects.append([-part[0], part[0]])
            else:
                # Categories are easier to read as differences from the first.
                constant += part[0]
                effects.append(part - part[0])
        return LinearModel(
            delta=self.privacy.delta,
            constant=self._rounded((low + high) / 2 + constant),
            effects=tuple(tuple(map(self._rounded, row)) for row in effects),
            **public,
        )


def _as_integers(column: Numeric, values: Floats) -> Integers:
    return np.rint(ONE * centred(column, values)).astype(np.int64)
