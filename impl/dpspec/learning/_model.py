"""A fitted model, and its file."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, ClassVar, Literal, TypeAlias

import attrs
import numpy as np

from dpspec._files._documents import check_format, read_json, write_json
from dpspec._files._structure import errors_at, structure
from dpspec._files._text import StrPath
from dpspec.definitions import InputError, Privacy, Relation

from ._arrays import feature_columns
from ._columns import (
    Column,
    Floats,
    Numeric,
    Values,
    column_from,
    column_to_json,
    count_points,
    read_points,
    to_json_number,
)
from ._values import Notation

Method: TypeAlias = Literal["exponential", "reglearn", "trees", "curve", "linear"]

NAMED_NOTHING = (
    "RegLearn named no hypothesis, so the model predicts the middle of the bounds. The budget is "
    "spent."
)
# Sums of such numbers stay finite.
_LARGEST = 1e200


@attrs.frozen(kw_only=True)
class ModelFile:
    """The keys that every kind of model stores. A subclass adds those of one kind."""

    format: int
    kind: str
    epsilon: Fraction
    delta: Fraction
    relation: Literal["replace"]
    seeded: bool
    features: list[Any]
    target: Any

    def converted(self, features: Sequence[Column], path: StrPath) -> dict[str, Any]:
        """Return those of the model's arguments that this kind of file holds in another form."""
        return {}


@attrs.frozen(kw_only=True)
class _TableModelFile(ModelFile):
    method: Literal["exponential", "reglearn"]
    fallback: bool
    predictions: tuple[float, ...]


@attrs.frozen(kw_only=True)
class Model:
    """One prediction for each combination of the features' bins, the last feature running fastest.

    Only `predictions` and `fallback` depend on the training data, and they are (ε, δ)-DP under
    `relation`, unless the coins were `seeded`. `fallback` says that RegLearn named no hypothesis,
    so that the predictions are the middle of the target's bounds.
    """

    _KIND: ClassVar[str] = "model"
    _FILE: ClassVar[type[ModelFile]] = _TableModelFile

    method: Method
    epsilon: Fraction
    delta: Fraction
    relation: Relation = attrs.field(default=Relation.REPLACE, init=False)
    seeded: bool
    fallback: bool
    features: tuple[Column, ...]
    target: Numeric
    predictions: tuple[float, ...]

    def __attrs_post_init__(self) -> None:
        Privacy(self.epsilon, self.delta)
        points = count_points(self.features, self.target)
        if len(self.predictions) != points or not all(map(math.isfinite, self.predictions)):
            raise InputError(
                f"The model has {len(self.predictions)} predictions for {points} combinations of "
                "bins. Give one finite number for each."
            )

    def predict(self, X: Any) -> Floats:
        """Return a prediction for each record of `X`, which is given as to `fit`."""
        return self._predict_columns(feature_columns(X, self.features), Notation())

    def _predict_columns(self, columns: Sequence[Values], notation: Notation) -> Floats:
        return np.array(self.predictions)[read_points(self.features, columns, notation)]

    def to_json(self) -> dict[str, Any]:
        """Return the document that `save` writes."""
        document = {
            "format": 1,
            "kind": self._KIND,
            "method": self.method,
            "epsilon": to_json_number(self.epsilon),
            "delta": to_json_number(self.delta),
            "relation": str(self.relation),
            "seeded": self.seeded,
            "fallback": self.fallback,
            "features": list(map(column_to_json, self.features)),
            "target": column_to_json(self.target),
            "predictions": list(self.predictions),
        }
        return {key: part for key, part in document.items() if key in attrs.fields_dict(self._FILE)}

    def save(self, path: StrPath) -> None:
        """Write the model as JSON."""
        write_json(path, self.to_json())

    @classmethod
    def load(cls, path: StrPath) -> "Model":
        """Return the model that `save` or `dpspec learn` wrote, of any kind."""
        document = read_json(path)
        check_format(document, path, "model")
        model = MODEL_KINDS.get(str(document.get("kind")))
        if model is None:
            raise InputError(f"{path} is no model. Pass a file that `dpspec learn` wrote.")
        stored = structure(document, model._FILE, path)
        features, target = columns_from(stored.features, stored.target, path)
        given = attrs.asdict(stored, recurse=False)
        given.update(stored.converted(features, path), features=features, target=target)
        arguments = {field.alias: given[field.alias] for field in attrs.fields(model) if field.init}
        with errors_at(path):
            return (cls if cls._KIND == model._KIND else model)(**arguments)


# By the `kind` in a file. The subclasses add themselves, and the package imports them all.
MODEL_KINDS: dict[str, type[Model]] = {Model._KIND: Model}


def summable(value: float, where: str = "") -> float:
    """Return a number that a model adds up, or refuse it with an error that starts with `where`."""
    if not abs(value) <= _LARGEST:
        cause = f"{value} is out of range. Write a number within ±{_LARGEST}."
        raise InputError(f"{where}: {cause}" if where else cause)
    return value


def columns_from(
    features: list[Any], target: object, path: StrPath
) -> tuple[tuple[Column, ...], Numeric]:
    """Return the features and the target that the tables of a config or model file describe."""
    numbered = enumerate(features, start=1)
    columns = tuple(column_from(table, f"{path}, at feature #{n}") for n, table in numbered)
    if not isinstance(last := column_from(target, f"{path}, at target"), Numeric):
        raise InputError(f"{path}: the target has categories. Give it `min` and `max`.")
    return columns, last
