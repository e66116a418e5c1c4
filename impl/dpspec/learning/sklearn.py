"""The private learners as a scikit-learn estimator. Only this module needs scikit-learn."""

# mypy: disable-error-code="import-not-found, import-untyped"

import contextlib
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from dpspec.definitions._errors import InputError, brief, is_list

from ._arrays import feature_columns, unmasked, usual_width
from ._columns import Categorical, Column, Floats, Number, Numeric
from ._fit import fit
from ._model import Method

__all__ = ["PrivateRegressor"]

_Bounds = tuple[Number, Number]

_RANDOM_STATE_IS_SET = (
    "random_state does not fix PrivateRegressor's noise. In a test, call fit(X, y, seed=0). If an "
    "ensemble set it, the ensemble is not private at this epsilon: bagging spends it on each copy "
    "of a row in each fit, and boosting has no guarantee."
)


class PrivateRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """`dpspec.learning.fit` as an estimator. Each fit is (ε, δ)-DP when one record is replaced.

    `features` lists a column, or a pair (min, max), for each feature; one pair stands for all.
    `target` is a `Numeric` or a pair. The method "linear" needs a `delta`; trees and curves spend
    none. The fitted `model_` can be printed and saved.

    `random_state` has no effect: ensembles set it unasked, and it is pickled with the model, so it
    must not fix the noise. The guarantee is about one call of `fit` and the rows that it is handed.
    It does not cover a wrapper or a pipeline around it.
    """

    delta: Number | None = None  # An estimator may have been pickled without one.

    def __init__(
        self,
        *,
        features: Sequence[Column | _Bounds] | _Bounds | None = None,
        target: Numeric | _Bounds | None = None,
        epsilon: Number = 1,
        delta: Number | None = None,
        method: Method = "trees",
        trees: Mapping[str, int] | None = None,
        curve: Mapping[str, Number] | None = None,
        random_state: Any = None,
    ) -> None:
        self.features = features
        self.target = target
        self.epsilon = epsilon
        self.delta = delta
        self.method = method
        self.trees = trees
        self.curve = curve
        self.random_state = random_state

    def fit(self, X: Any, y: Any, *, seed: int | None = None) -> Self:
        """Spend ε on the records. Their shape can cause an error, but no value in them can.

        A `seed` is for tests: whoever knows it can undo the noise. It is not stored.
        """
        if self.random_state is not None:
            warnings.warn(_RANDOM_STATE_IS_SET, stacklevel=2)
        if y is None:
            raise InputError("A regressor requires y to be passed, but the target y is None.")
        with _quoting_no_record():
            X = self._table(X, reset=True)
            y = y if _is_plain_list(y) else column_or_1d(unmasked(y), warn=True)
        features = self._features()
        self._by_name = (
            _is_frame(X)
            and self._lists_features()
            and all(isinstance(f, Column) for f in self.features or ())
        )
        if not self._by_name and len(features) != self.n_features_in_:
            raise InputError(
                f"X has {self.n_features_in_} columns for {len(features)} features. Describe each "
                "column, in order."
            )
        self.model_ = fit(
            self._for_model(X),
            y,
            features=features,
            target=_column(self.target, "y", "target"),
            epsilon=self.epsilon,
            delta=self.delta,
            method=self.method,
            trees=self.trees,
            curve=self.curve,
            seed=seed,
        )
        return self

    def predict(self, X: Any) -> Floats:
        """Return a prediction for each record."""
        check_is_fitted(self, "model_")
        return self.model_.predict(self._for_model(self._table(X, reset=False)))

    def _table(self, X: Any, *, reset: bool) -> Any:
        if _is_frame(X):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        if _is_plain_list(X):
            width = self._width(X) if reset else self.n_features_in_
            unnamed = [Numeric(f"x{at}", 0, 1) for at in range(width)]
            columns = feature_columns(X, unnamed, private=reset)
            X = np.column_stack([np.fromiter(column, object) for column in columns])
        return validate_data(self, unmasked(X), reset=reset, dtype=None, ensure_all_finite=False)

    def _width(self, rows: Sequence[Any]) -> int:
        return len(self.features or ()) if self._lists_features() else usual_width(rows)

    def _for_model(self, X: Any) -> Any:
        return np.asarray(X, dtype=object) if _is_frame(X) and not self._by_name else X

    def _lists_features(self) -> bool:
        return isinstance(self.features, list | tuple) and not _is_bounds(self.features)

    def _features(self) -> list[Column]:
        given: Any = self.features
        if not self._lists_features():
            given = [given] * self.n_features_in_
        names = getattr(self, "feature_names_in_", ())
        return [
            feature
            if isinstance(feature, Categorical)
            else _column(feature, names[at] if at < len(names) else f"x{at}", "features")
            for at, feature in enumerate(given)
        ]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.non_deterministic = True
        return tags


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns")


def _is_plain_list(values: Any) -> bool:
    """Return whether numpy would take a shape and a type from the values, so that one sways all."""
    return isinstance(values, Sequence) and is_list(values)


@contextlib.contextmanager
def _quoting_no_record() -> Iterator[None]:
    """Keep the first line of scikit-learn's refusal. It goes on to print the array."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        cause = str(error).partition("\n")[0].rstrip(":. ")
        raise InputError(f"{cause}. Give each record a row of X and a value of y.") from None


def _is_bounds(given: Any) -> bool:
    return (
        isinstance(given, list | tuple | np.ndarray)
        and len(given) == 2
        and not any(isinstance(bound, Column | list | tuple | np.ndarray) for bound in given)
    )


def _column(given: Any, name: str, argument: str) -> Numeric:
    if isinstance(given, Numeric):
        return given
    if not _is_bounds(given):
        raise InputError(
            f"{brief(given)} is unusable in `{argument}`. Give public bounds, as (0, 100) or a "
            "Numeric: none is taken from the data."
        )
    return Numeric(name, *given)
