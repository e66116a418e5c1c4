"""The terms of a tree model as JSON."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, Literal

import attrs

from dpspec._files._structure import structure, suggestion
from dpspec._files._text import StrPath
from dpspec.definitions._errors import InputError, brief

from .._columns import Categorical, Column, Numeric, size
from .._model import ModelFile, summable
from .terms import Curve, Question, Split, Terms, Tree


@attrs.frozen(kw_only=True)
class _StoredCurve:
    feature: str
    by: list[str]
    cuts: list[float] | None = None
    values: list[list[float]]


@attrs.frozen(kw_only=True)
class _StoredSplit:
    feature: str
    below: float | None = None
    is_: str | None = None
    yes: Any
    no: Any


@attrs.frozen(kw_only=True)
class TreeModelFile(ModelFile):
    """The file of a model that is made of trees and curves."""

    method: Literal["trees", "curve"]
    delta: Literal[0]  # type: ignore[assignment]
    constant: float
    curves: list[_StoredCurve]
    trees: list[Any]

    def converted(self, features: Sequence[Column], path: StrPath) -> dict[str, Any]:
        """Return the terms, after checking them against the features."""
        curves, trees = enumerate(self.curves, start=1), enumerate(self.trees, start=1)
        terms = Terms(
            summable(self.constant, f"{path}, at constant"),
            tuple(_curve_from(curve, features, f"{path}, at curves #{n}") for n, curve in curves),
            tuple(_tree_from(tree, features, f"{path}, at trees #{n}") for n, tree in trees),
        )
        return {"terms": terms}


def terms_to_json(terms: Terms, features: Sequence[Column]) -> dict[str, Any]:
    """Return the keys of a `TreeModelFile` that hold the terms."""
    return {
        "constant": terms.constant,
        "curves": [_curve_to_json(curve, features) for curve in terms.curves],
        "trees": [_tree_to_json(tree, features) for tree in terms.trees],
    }


def _curve_to_json(curve: Curve, features: Sequence[Column]) -> dict[str, Any]:
    feature = features[curve.feature]
    return {
        "feature": feature.name,
        "by": [features[at].name for at in curve.by],
        **({"cuts": list(curve.cuts)} if isinstance(feature, Numeric) else {}),
        "values": list(map(list, curve.values)),
    }


def _tree_to_json(tree: Tree, features: Sequence[Column]) -> Any:
    if not isinstance(tree, Split):
        return tree
    feature = features[tree.question.feature]
    asked: dict[str, object] = (
        {"below": tree.question.high}
        if isinstance(feature, Numeric)
        else {"is": feature.categories[int(tree.question.low)]}
    )
    yes, no = _tree_to_json(tree.yes, features), _tree_to_json(tree.no, features)
    return {"feature": feature.name, **asked, "yes": yes, "no": no}


def _position(name: str, names: Sequence[str], kind: str, where: str) -> int:
    if name not in names:
        raise InputError(f"{where}: there is no {kind} {brief(name)}. {suggestion(name, names)}")
    return names.index(name)


def _curve_from(stored: _StoredCurve, features: Sequence[Column], where: str) -> Curve:
    names = [feature.name for feature in features]
    at, *by = (_position(name, names, "feature", where) for name in (stored.feature, *stored.by))
    if any(isinstance(features[other], Numeric) for other in by):
        raise InputError(f"{where}: by={brief(stored.by)} names a number. List only categories.")
    if isinstance(features[at], Numeric) == (stored.cuts is None):
        raise InputError(f"{where}: give `cuts` if {stored.feature!r} is numeric, and only then.")
    given = range(1, size(features[at])) if stored.cuts is None else stored.cuts
    cuts = tuple(summable(float(cut), where) for cut in given)
    if any(low >= high for low, high in itertools.pairwise(cuts)):
        raise InputError(f"{where}: the cuts {brief(cuts)} are out of order. Make them increase.")
    rows = math.prod(size(features[other]) for other in by)
    if len(stored.values) != rows or any(len(row) != len(cuts) + 1 for row in stored.values):
        raise InputError(
            f"{where}: the values do not fit. Give {brief(rows)} lists of {len(cuts) + 1} numbers."
        )
    values = tuple(tuple(summable(value, where) for value in row) for row in stored.values)
    return Curve(at, cuts, values, tuple(by))


def _tree_from(node: object, features: Sequence[Column], where: str) -> Tree:
    if not isinstance(node, dict):
        return summable(structure(node, float, where), where)
    stored = structure(node, _StoredSplit, where)
    at = _position(stored.feature, [feature.name for feature in features], "feature", where)
    match features[at], stored.below, stored.is_:
        case Numeric(), float(cut), None:
            question = Question.below(at, summable(cut, where))
        case Categorical(categories=categories), None, str(category):
            question = Question.is_category(at, _position(category, categories, "category", where))
        case _:
            raise InputError(
                f"{where}: the question about {stored.feature!r} is unusable. Give `below` for a "
                "number, or `is` for a category."
            )
    yes = _tree_from(stored.yes, features, f"{where}.yes")
    return Split(question, yes, _tree_from(stored.no, features, f"{where}.no"))
