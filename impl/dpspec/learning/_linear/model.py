"""A fitted linear model: its predictions, its words and its file."""

from collections.abc import Sequence
from typing import Any, Literal

import attrs
import numpy as np

from dpspec.definitions import InputError, Privacy

from .._columns import Column, Floats, Numeric, Values, check_columns, read_table, size
from .._model import MODEL_KINDS, Model, ModelFile, summable
from .._trees.words import category, name_of, number, paragraph, place, sum_heading
from .._values import Notation


def centred(column: Numeric, values: Floats) -> Floats:
    """Return the values, clipped to the column's bounds, on a scale from -1 to 1."""
    low, high = float(column.min), float(column.max)
    # With numpy told to raise on underflow, one tiny value would give itself away.
    with np.errstate(under="ignore"):
        return 2 * (np.clip(values, low, high) - low) / (high - low) - 1


@attrs.frozen(kw_only=True)
class _LinearModelFile(ModelFile):
    method: Literal["linear"]
    constant: float
    effects: tuple[tuple[float, ...], ...]


@attrs.frozen(kw_only=True)
class LinearModel(Model):
    """Predicts a constant plus an effect of each feature, clipped to the target's bounds.

    A categorical feature has an effect for each category. A numeric one has an effect at its `min`
    and one at its `max`, with a straight line between. Only the constant and the effects depend on
    the training data. They are (ε, δ)-DP under `relation`, unless the coins were `seeded`.
    """

    _KIND = "linear-model"
    _FILE = _LinearModelFile

    method: Literal["linear"] = attrs.field(default="linear", init=False)
    fallback: bool = attrs.field(default=False, init=False, repr=False)
    predictions: tuple[float, ...] = attrs.field(default=(), init=False, repr=False)
    _constant: float
    _effects: tuple[tuple[float, ...], ...]

    def __attrs_post_init__(self) -> None:
        Privacy(self.epsilon, self.delta)
        check_columns(self.features, self.target)
        counts = [2 if isinstance(feature, Numeric) else size(feature) for feature in self.features]
        if list(map(len, self._effects)) != counts:
            raise InputError(
                "The effects do not fit the features. Give a list for each feature, in order: two "
                "numbers if it is numeric, and else one for each category."
            )
        for value in (self._constant, *(value for row in self._effects for value in row)):
            summable(value)

    def _predict_columns(self, columns: Sequence[Values], notation: Notation) -> Floats:
        X = read_table(self.features, columns, notation)
        total = np.full(len(X), self._constant)
        for feature, effects, values in zip(self.features, self._effects, X.T, strict=True):
            if isinstance(feature, Numeric):
                total += np.interp(centred(feature, values), (-1, 1), effects)
            else:
                total += np.array(effects)[values.astype(np.int64)]
        return total.clip(float(self.target.min), float(self.target.max))

    def __str__(self) -> str:
        """Return the whole model in words."""
        lines = [sum_heading(self._constant, self.target)]
        for feature, effects in zip(self.features, self._effects, strict=True):
            lines += paragraph(*_heading_and_places(feature, effects), effects, signed=True)
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        """Return the document that `save` writes."""
        effects = list(map(list, self._effects))
        return super().to_json() | {"constant": self._constant, "effects": effects}


def _heading_and_places(feature: Column, effects: Sequence[float]) -> tuple[str, list[str]]:
    if not isinstance(feature, Numeric):
        return f"By {name_of(feature)}:", [category(feature, at) for at in range(len(effects))]
    low, high = float(feature.min), float(feature.max)
    slope = number(float(f"{(effects[1] - effects[0]) / (high - low):.4g}"), signed=True)
    heading = f"By {name_of(feature)}, in a straight line of about {slope} for each unit:"
    return heading, [f"{place(low)} or less", f"{place(high)} or more"]


MODEL_KINDS[LinearModel._KIND] = LinearModel
