"""Private regression on arrays."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from dpspec._files._structure import structure
from dpspec.definitions import InputError

from ._arrays import as_values, feature_columns
from ._columns import Column, Number, Numeric
from ._methods import task_for
from ._model import NAMED_NOTHING, Method, Model
from ._trees.curves import CurveSettings
from ._trees.rule import TreeSettings
from ._tuning import Tuning
from ._values import Notation


def fit(
    X: Any,
    y: Any,
    *,
    features: Iterable[Column],
    target: Numeric,
    epsilon: Number,
    delta: Number | None = None,
    method: Method | None = None,
    hypotheses: Iterable[Iterable[Number]] | None = None,
    steps: int | None = None,
    reglearn: Mapping[str, Number] | None = None,
    trees: Mapping[str, int] | None = None,
    curve: Mapping[str, Number] | None = None,
    seed: int | None = None,
) -> Model:
    """Return a model of low absolute error that is (ε, δ)-DP when one record is replaced.

    `X` has a record to a row and a feature to a column; a data frame or dict is read by name. Only
    `X` and `y` are private, and their length is not. No value in them causes an error: numbers are
    clipped to their bounds, an unusable feature counts as its `missing`, and a record with an
    unusable target is not learnt from.

    The method "trees" fits one tree or a sum, and "curve" the monotone or Lipschitz curves that
    `curve` describes. Both return a `TreeModel`. "linear" fits a linear model by noisy gradient
    descent, and needs a `delta`. The other two list their class: it is linear on a grid of `steps`,
    or else `hypotheses`, rows in the target's units with a value for each combination of bins.
    "reglearn" needs a `delta`, and takes its parameters from `reglearn`. With no `method` it is
    "exponential", or "trees" if there are too many features for a useful grid.

    A `seed` is for tests: whoever knows it can undo the noise.
    """
    task = task_for(
        method,
        features=features,
        target=target,
        epsilon=epsilon,
        delta=delta,
        hypotheses=hypotheses,
        steps=steps,
        reglearn=structure(reglearn or {}, Tuning, "reglearn"),
        trees=structure(trees or {}, TreeSettings, "trees"),
        curve=structure(curve or {}, CurveSettings, "curve"),
    )
    for name, settings in ("trees", trees), ("curve", curve):
        if settings and method != name:
            raise InputError(f'`{name}` is given, but {method=}. Pass method="{name}", or drop it.')
    if method in ("trees", "curve", "linear") and (hypotheses is not None or steps is not None):
        raise InputError(f"{method=} lists no class. Drop `hypotheses` and `steps`.")
    if task.doubt:
        warnings.warn(task.doubt, stacklevel=2)
    columns = [*feature_columns(X, task.features, private=True), as_values(y, "y")]
    if len(columns[0]) != len(columns[-1]):
        raise InputError("X and y differ in length. Give each record one target.")
    model = task.learn(task.examples(columns, Notation()), seed)
    if model.fallback:
        warnings.warn(NAMED_NOTHING, stacklevel=2)
    return model
