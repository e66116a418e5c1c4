"""A fitted sum of trees and curves."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import attrs
import numpy as np

from dpspec.definitions import Privacy

from .._columns import Floats, Values, check_columns, read_table
from .._model import MODEL_KINDS, Model
from .._values import Notation
from .picture import model_svg
from .storing import TreeModelFile, terms_to_json
from .terms import Terms, tree_values
from .words import model_lines


@attrs.frozen(kw_only=True)
class TreeModel(Model):
    """Predicts a constant plus some curves and trees, clipped to the target's bounds.

    Only those terms depend on the training data. They are (ε, 0)-DP under `relation`, unless the
    coins were `seeded`. There is no table of the bins' combinations, so `predictions` is empty.
    """

    _KIND = "tree-model"
    _FILE = TreeModelFile

    delta: Fraction = attrs.field(default=Fraction(0), init=False)
    fallback: bool = attrs.field(default=False, init=False, repr=False)
    predictions: tuple[float, ...] = attrs.field(default=(), init=False, repr=False)
    _terms: Terms

    def __attrs_post_init__(self) -> None:
        Privacy(self.epsilon)
        check_columns(self.features, self.target)

    def _predict_columns(self, columns: Sequence[Values], notation: Notation) -> Floats:
        X = read_table(self.features, columns, notation)
        total = np.full(len(X), self._terms.constant)
        for curve in self._terms.curves:
            total += curve(X, self.features)
        for tree in self._terms.trees:
            total += tree_values(tree, X)
        return total.clip(float(self.target.min), float(self.target.max))

    def __str__(self) -> str:
        """Return the whole model in words."""
        return "\n".join(model_lines(self._terms, self.features, self.target))

    def to_svg(self) -> str:
        """Return the whole model as a picture."""
        return model_svg(self._terms, self.features, self.target)

    _repr_svg_ = to_svg

    def to_json(self) -> dict[str, Any]:
        """Return the document that `save` writes."""
        return super().to_json() | terms_to_json(self._terms, self.features)


MODEL_KINDS[TreeModel._KIND] = TreeModel
