"""A tree model in words. The numbers are the model's own, not roundings of them."""

import itertools
from collections.abc import Iterator, Sequence

from dpspec._files._text import printable

from .._columns import Categorical, Column, Numeric
from .terms import Curve, Question, Split, Terms, Tree


def number(value: float, *, signed: bool = False) -> str:
    """Return a number in full."""
    return f"{value + 0.0:{'+' if signed else ''},.15g}"


def place(value: float) -> str:
    """Return a feature's value. One of four digits could be a year, and gets no comma."""
    return number(value).replace(",", "") if abs(value) < 10_000 else number(value)


def name_of(column: Column) -> str:
    """Return a column's name, on one line."""
    return _one_line(column.name)


def category(feature: Categorical, at: int) -> str:
    """Return a category, on one line."""
    return _one_line(feature.categories[at])


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def is_sum(terms: Terms) -> bool:
    """Return whether values are added to something, or are the predictions themselves."""
    return terms.constant != 0 or len(terms.curves) + len(terms.trees) != 1


def heading(terms: Terms, target: Numeric) -> str:
    """Return the sentence that says how the terms make a prediction."""
    name, constant = name_of(target), number(terms.constant)
    if not is_sum(terms):
        return f"The prediction of {name}:"
    if not (terms.curves or terms.trees):
        return f"The prediction of {name} is {constant}."
    return sum_heading(terms.constant, target)


def sum_heading(constant: float, target: Numeric) -> str:
    """Return the heading of a model that adds parts to a constant."""
    start = f"The prediction of {name_of(target)} is {number(constant)}"
    bounds = f"{number(float(target.min))} and {number(float(target.max))}"
    return f"{start} plus each part below, kept between {bounds}."


def conditions(question: Question, features: Sequence[Column]) -> tuple[str, str]:
    """Return what the answers yes and no say."""
    feature = features[question.feature]
    name = name_of(feature)
    if isinstance(feature, Numeric):
        return f"{name} < {place(question.high)}", f"{name} >= {place(question.high)}"
    at = int(question.low)
    asked = category(feature, at)
    other = category(feature, 1 - at) if len(feature.categories) == 2 else f"not {asked}"
    return f"{name} is {asked}", f"{name} is {other}"


def curve_titles(curve: Curve, features: Sequence[Column]) -> list[str]:
    """Return the feature and the combination of categories for each row of a curve's values."""
    choices = [
        [f"{name_of(feature)} is {category(feature, at)}" for at in range(len(feature.categories))]
        for feature in map(features.__getitem__, curve.by)
        if isinstance(feature, Categorical)
    ]
    name, groups = name_of(features[curve.feature]), map(" and ".join, itertools.product(*choices))
    return [f"By {name}{group and ', where '}{group}" for group in groups]


def paragraph(
    title: str, places: Sequence[str], values: Sequence[float], *, signed: bool
) -> list[str]:
    """Return an empty line, the title, and each place beside its value, in two columns."""
    shown = [number(value, signed=signed) for value in values]
    left, right = max(map(len, places)), max(map(len, shown))
    rows = zip(places, shown, strict=True)
    return ["", title, *(f"  {where:{left}}  {value:>{right}}" for where, value in rows)]


def model_lines(terms: Terms, features: Sequence[Column], target: Numeric) -> Iterator[str]:
    """Yield the heading, and a paragraph for each term."""
    yield heading(terms, target)
    signed = is_sum(terms)
    for curve in terms.curves:
        feature = features[curve.feature]
        for title, values in zip(curve_titles(curve, features), curve.values, strict=True):
            yield from paragraph(f"{title}:", *_steps(feature, curve, values), signed=signed)
    for count, tree in enumerate(terms.trees, start=1):
        if signed:
            yield from ("", f"Tree {count}:")
        yield from _tree_lines(tree, features, "  ", signed)


def _steps(feature: Column, curve: Curve, values: Sequence[float]) -> tuple[list[str], list[float]]:
    if isinstance(feature, Categorical):
        return [category(feature, at) for at in range(len(values))], list(values)
    changes = [at for at in range(len(curve.cuts)) if values[at] != values[at + 1]]
    if not changes:
        return ["any"], [values[0]]
    cuts = [place(curve.cuts[at]) for at in changes]
    between = (f"{low} to under {high}" for low, high in itertools.pairwise(cuts))
    places = [f"under {cuts[0]}", *between, f"{cuts[-1]} or more"]
    return places, [*(values[at] for at in changes), values[-1]]


def _tree_lines(tree: Tree, features: Sequence[Column], indent: str, signed: bool) -> Iterator[str]:
    if not isinstance(tree, Split):
        yield f"{indent}always {number(tree, signed=signed)}"
        return
    for condition, below in zip(
        conditions(tree.question, features), (tree.yes, tree.no), strict=True
    ):
        if isinstance(below, Split):
            yield f"{indent}if {condition}:"
            yield from _tree_lines(below, features, indent + "  ", signed)
        else:
            yield f"{indent}if {condition}: {number(below, signed=signed)}"
