"""The methods "trees" and "curve", from the columns as read to a model in the target's units."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from dpspec.definitions import InputError, Privacy
from dpspec.definitions._errors import brief
from dpspec.mechanisms import Coins

from .._columns import Column, Floats, Numeric, bin_numbers, edges, size
from .._task import LearningTask
from .boosting import fit_sum
from .curves import CurveClass, CurveSettings, sample_curves
from .cuts import cuts_of
from .model import TreeModel
from .one_tree import fit_one_tree
from .rule import MOST_TREE_BINS, TreePlan, TreeSettings, plan
from .terms import Curve, Split, Terms, Tree, group_numbers, map_leaves, pruned, step_numbers

MAX_QUESTIONS = 20_000


class _TermsTask(LearningTask):
    """A task whose model is a sum of curves and trees."""

    method: Literal["trees", "curve"]

    def _learn(self, sample: Floats, coins: Coins, **public: Any) -> TreeModel:
        """An example without a target costs nothing."""
        kept = sample[~np.isnan(sample[:, -1])]
        y = kept[:, -1].clip(float(self.target.min), float(self.target.max))
        # With numpy told to raise on underflow, one tiny value would give itself away.
        with np.errstate(under="ignore"):
            terms = self._fit(kept[:, :-1], y, len(sample), coins)
        return TreeModel(method=self.method, terms=terms, **public)

    def _fit(self, X: Floats, y: Floats, rows: int, coins: Coins) -> Terms:
        raise NotImplementedError


class TreeTask(_TermsTask):
    """One tree, or a sum of curves and trees."""

    method = "trees"

    def __init__(
        self,
        features: tuple[Column, ...],
        target: Numeric,
        privacy: Privacy,
        settings: TreeSettings,
    ) -> None:
        super().__init__(features, target, privacy)
        self._settings = settings
        count = sum(len(cuts_of(feature, MOST_TREE_BINS)) for feature in features)
        if count > MAX_QUESTIONS:
            raise InputError(
                f"The features have {count:,} cuts and categories, and the limit is "
                f"{MAX_QUESTIONS:,}. Use fewer features or categories."
            )

    def _fit(self, X: Floats, y: Floats, rows: int, coins: Coins) -> Terms:
        low, span = float(self.target.min), float(self.target.max) - float(self.target.min)
        chosen = plan(self.features, rows, self.privacy.epsilon, self._settings)
        fitted = (
            fit_one_tree(X, (y - low) / span, chosen, coins)
            if isinstance(chosen, TreePlan)
            else fit_sum(X, (y - low) / span, self.features, rows, chosen, coins)
        )
        if not isinstance(fitted, Terms):
            return Terms(0.0, (), (self._in_units(fitted, low, span),))
        constant, curves, trees = fitted
        used = dict.fromkeys(curve.feature for curve in curves)
        scaled = [self._in_units(tree, 0, span) for tree in trees]
        flat = sum(tree for tree in scaled if not isinstance(tree, Split))
        return Terms(
            self._rounded(low + span * constant + flat),
            tuple(self._added([c for c in curves if c.feature == at], span) for at in used),
            tuple(tree for tree in scaled if isinstance(tree, Split)),
        )

    def _in_units(self, tree: Tree, start: float, span: float) -> Tree:
        scaled = map_leaves(tree, lambda value: self._rounded(start + span * value))
        return pruned(scaled, self.features)

    def _added(self, curves: Sequence[Curve], span: float) -> Curve:
        """Return the sum of curves of one feature, in the target's units."""
        cuts = sorted({cut for curve in curves for cut in curve.cuts})
        starts = np.array([-math.inf, *cuts])
        parts = [np.array(curve.values[0])[step_numbers(curve.cuts, starts)] for curve in curves]
        values = tuple(map(self._rounded, span * np.sum(parts, axis=0)))
        return Curve(curves[0].feature, tuple(cuts), (values,))


class CurveTask(_TermsTask):
    """A curve of the one numeric feature, for each combination of the others."""

    method = "curve"

    def __init__(
        self,
        features: tuple[Column, ...],
        target: Numeric,
        privacy: Privacy,
        settings: CurveSettings,
    ) -> None:
        super().__init__(features, target, privacy)
        numeric = [feature for feature in features if isinstance(feature, Numeric)]
        if len(numeric) != 1:
            raise InputError(
                f"A curve has one numeric feature, not {brief([f.name for f in numeric])}. Give "
                'one, with any categorical ones, or use the method "trees".'
            )
        self._at = features.index(numeric[0])
        self._by = tuple(at for at in range(len(features)) if at != self._at)
        groups = math.prod(size(features[at]) for at in self._by)
        self._class = CurveClass(settings, numeric[0], target, groups)

    def _fit(self, X: Floats, y: Floats, rows: int, coins: Coins) -> Terms:
        cuts, target, jumps = self._class.grid(rows * self.privacy.epsilon)
        counts = np.zeros((self._class.groups, len(cuts) + 1, size(target)), np.int64)
        places = group_numbers(X, self.features, self._by), step_numbers(cuts, X[:, self._at])
        np.add.at(counts, (*places, bin_numbers(target, y)), 1)
        middles = (edges(target)[:-1] + edges(target)[1:]) / 2
        chosen = sample_curves(counts, jumps, self.privacy.epsilon, coins)
        values = tuple(tuple(map(self._rounded, middles[levels])) for levels in chosen)
        return Terms(0.0, (Curve(self._at, cuts, values, self._by),), ())
