"""The method "linear", from the columns as read to a model in the target's units."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpspec.definitions import InputError, Privacy
from dpspec.mechanisms import Coins

from .._columns import Column, Floats, Numeric, Values, check_columns, read_numbers, size
from .._sample import Integers
from .._trees.terms import read_table
from .._values import Notation
from .descent import ONE, Rows, descend, exact_noise, largest_rho
from .model import LinearModel, centred

# Each weight takes an exact draw in each step, so this many can take five minutes.
MAX_WEIGHTS = 20_000
# Effects are rounded to about this many digits of the target's range, so that they can be read.
_DIGITS = 6


class LinearTask:
    """The columns and the budget. The constant, each number and each category has a weight."""

    doubt: str | None = None

    def __init__(self, features: tuple[Column, ...], target: Numeric, privacy: Privacy) -> None:
        check_columns(features, target)
        self.features, self.target, self.privacy = features, target, privacy
        widths = [1 if isinstance(feature, Numeric) else size(feature) for feature in features]
        if sum(widths) > MAX_WEIGHTS:
            raise InputError(
                f"There are {sum(widths):,} numeric features and categories, and the limit is "
                f"{MAX_WEIGHTS:,}. Use fewer."
            )
        # Weight 0 is the constant's.
        *self._starts, self._width = np.cumsum([1, *widths]).tolist()
        self._rho = largest_rho(privacy)

    def examples(self, columns: Sequence[Values], notation: Notation) -> Floats:
        """Return the table of features with the targets last, NaN where they are unusable."""
        targets = read_numbers(self.target, columns[-1], notation)
        return np.column_stack([read_table(self.features, columns[:-1], notation), targets])

    def learn(self, sample: NDArray[Any], seed: int | None) -> LinearModel:
        """Spend the budget on the examples."""
        if not len(sample):
            raise InputError("There are no records, so there is nothing to learn from. Give some.")
        has_target = ~np.isnan(sample[:, -1])
        targets = _as_integers(self.target, np.where(has_target, sample[:, -1], 0))
        add_noise = exact_noise(Coins(seed=seed))
        weights = descend(self._rows(sample, has_target), targets, self._rho, add_noise)
        return self._model(weights, seeded=seed is not None)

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

    def _model(self, weights: Floats, *, seeded: bool) -> LinearModel:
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
            epsilon=self.privacy.epsilon,
            delta=self.privacy.delta,
            seeded=seeded,
            features=self.features,
            target=self.target,
            constant=self._rounded((low + high) / 2 + constant),
            effects=tuple(tuple(map(self._rounded, row)) for row in effects),
        )

    def _rounded(self, value: float) -> float:
        decimals = _DIGITS - 1 - math.floor(math.log10(self.target.max - self.target.min))
        # Adding 0.0 turns -0.0 into 0.0.
        return round(float(value), decimals) + 0.0


def _as_integers(column: Numeric, values: Floats) -> Integers:
    return np.rint(ONE * centred(column, values)).astype(np.int64)
