"""Public descriptions of columns. They map each record, on its own, to a point and a label."""

import itertools
import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import attrs
import numpy as np
from attrs.converters import optional
from numpy.typing import NDArray

from dpspec._files._structure import errors_at, loosely, structure
from dpspec.definitions import InputError, rational
from dpspec.definitions._errors import brief
from dpspec.definitions._numbers import RationalLike

from ._sample import Integers
from ._values import Notation, as_word

Floats: TypeAlias = NDArray[np.float64]
Values: TypeAlias = Sequence[object] | NDArray[Any]
Number: TypeAlias = RationalLike | float

DEFAULT_BINS = 4
MAX_BINS = 4096
MAX_POINTS = 65_536
_LARGEST_BOUND = 10**100


def as_written(value: object, name: str = "value") -> Fraction:
    """Return a public number exactly. A float is read as it prints, so 0.1 is 1/10."""
    return rational(str(value) if isinstance(value, float | np.floating) else value, name)


def to_json_number(value: Fraction) -> int | float | str:
    """Return a JSON number if `as_written` reads it back exactly, and else text such as "1/3"."""
    if value.denominator == 1:
        return value.numerator
    return float(value) if as_written(float(value)) == value else str(value)


def _bound(value: Number) -> Fraction:
    if abs(bound := as_written(value, "bound")) > _LARGEST_BOUND:
        raise InputError(f"The bound {brief(value)} is too large. Rescale the column.")
    return bound


def _bins(value: int | Iterable[Number]) -> int | tuple[Fraction, ...]:
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        bins: int | tuple[Fraction, ...] = tuple(map(_bound, value))
    elif isinstance(value, numbers.Integral) and not isinstance(value, bool):
        bins = int(value)
    else:
        raise InputError(f"bins={brief(value)} is unusable. Give a count, or a list of cuts.")
    if not 2 <= (count := bins if isinstance(bins, int) else len(bins) + 1) <= MAX_BINS:
        raise InputError(f"There are {brief(count)} bins. Use from 2 to {MAX_BINS}.")
    return bins


def _name(value: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"name={brief(value)} is no column's name. Give it as text.")
    return value


@attrs.frozen
class Numeric:
    """A column of numbers with public bounds. Values outside [min, max] are clipped.

    `bins` is a count of equal bins, or the increasing cuts between bins; a value on a cut goes to
    the bin above. A feature's missing or unreadable value counts as `missing`, by default the
    middle of the bounds.
    """

    name: str = attrs.field(converter=_name)
    min: Fraction = attrs.field(converter=_bound)
    max: Fraction = attrs.field(converter=_bound)
    bins: int | tuple[Fraction, ...] | None = attrs.field(
        default=None, converter=optional(_bins), kw_only=True
    )
    missing: Fraction | None = attrs.field(default=None, converter=optional(_bound), kw_only=True)

    def __attrs_post_init__(self) -> None:
        if any(float(low) >= float(high) for low, high in itertools.pairwise(self._edges())):
            raise InputError(
                f"{self.name!r} has min={to_json_number(self.min)} and "
                f"max={to_json_number(self.max)}. Make min, any cuts and max increase."
            )

    def _edges(self) -> list[Fraction]:
        if isinstance(self.bins, tuple):
            return [self.min, *self.bins, self.max]
        count = size(self)
        return [self.min + (self.max - self.min) * k / count for k in range(count + 1)]


def _categories(values: Iterable[object]) -> tuple[str, ...]:
    if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
        raise InputError(f"categories={brief(values)} is not a list. Give one, as ['no', 'yes'].")
    return tuple(map(_category, values))


def _category(value: object) -> str:
    if not isinstance(value, str | numbers.Real | Decimal | np.bool_) or not str(value).strip():
        raise InputError(f"The category {brief(value)} is unusable. Give text or a number.")
    return str(value)


@attrs.frozen
class Categorical:
    """A column with a public list of categories. Letter case and stray spaces do not matter.

    A missing or unlisted value counts as the category `missing`, by default the first.
    """

    name: str = attrs.field(converter=_name)
    categories: tuple[str, ...] = attrs.field(converter=_categories)
    missing: str | None = attrs.field(default=None, converter=optional(_category), kw_only=True)

    def __attrs_post_init__(self) -> None:
        words = list(map(as_word, self.categories))
        if not 2 <= len(set(words)) == len(words) <= MAX_BINS:
            raise InputError(
                f"{self.name!r} has the categories {brief(self.categories)}. List from 2 to "
                f"{MAX_BINS} that differ in more than letter case."
            )
        if self.missing is not None and as_word(self.missing) not in words:
            raise InputError(f"missing={self.missing!r} is no category of {self.name!r}. List it.")


Column: TypeAlias = Numeric | Categorical


def edges(column: Numeric) -> Floats:
    """Return min, the cuts and max, each rounded once, as a value written the same way is."""
    return np.array([float(edge) for edge in column._edges()])


def size(column: Column) -> int:
    """Return the number of bins or categories."""
    if isinstance(column, Categorical):
        return len(column.categories)
    return len(column.bins) + 1 if isinstance(column.bins, tuple) else column.bins or DEFAULT_BINS


def read_numbers(column: Numeric, values: Values, notation: Notation) -> Floats:
    """Return each value as a float, NaN if it is missing or unreadable."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        # A signalling NaN, or a long double out of range, would give itself away by a warning.
        with np.errstate(all="ignore"):
            return values.astype(np.float64)
    notation = notation.within(max(abs(column.min), abs(column.max)))
    return np.fromiter(map(notation.number, values), np.float64, len(values))


def bin_numbers(column: Numeric, values: Floats) -> Integers:
    """Return the bin of each value, counted from 0; -1 for NaN."""
    return np.where(np.isnan(values), -1, edges(column)[1:-1].searchsorted(values, side="right"))


def read_bins(column: Column, values: Values, notation: Notation) -> Integers:
    """Return the bin or category of each value, counted from 0; -1 if it has none."""
    if isinstance(column, Numeric):
        return bin_numbers(column, read_numbers(column, values, notation))
    listed = list(enumerate(column.categories))
    by_word = {as_word(category): index for index, category in listed}
    by_number = {Notation().number(category): index for index, category in reversed(listed)}

    def find(value: object) -> int:
        if (index := by_word.get(as_word(value))) is not None:
            return index
        return -1 if math.isnan(number := notation.number(value)) else by_number.get(number, -1)

    seen = {text: find(text) for text in {value for value in values if isinstance(value, str)}}
    found = (seen[value] if isinstance(value, str) else find(value) for value in values)
    return np.fromiter(found, np.int64, len(values))


def _read_feature(feature: Column, values: Values, notation: Notation) -> NDArray[Any]:
    """Return each number's value or each category's position, with `missing` if it is unusable."""
    if isinstance(feature, Categorical):
        (default,) = read_bins(feature, [feature.missing or feature.categories[0]], Notation())
        positions = read_bins(feature, values, notation)
        return np.where(positions < 0, default, positions)
    numbers = read_numbers(feature, values, notation)
    missing = (feature.min + feature.max) / 2 if feature.missing is None else feature.missing
    return np.where(np.isnan(numbers), float(missing), numbers)


def read_points(
    features: Sequence[Column], columns: Sequence[Values], notation: Notation
) -> Integers:
    """Return the point of each record. Points count through the last feature's bins fastest."""
    points = np.zeros(len(columns[0]), np.int64)
    for feature, values in zip(features, columns, strict=True):
        read = _read_feature(feature, values, notation)
        bins = bin_numbers(feature, read) if isinstance(feature, Numeric) else read
        points = points * size(feature) + bins
    return points


def read_table(features: Sequence[Column], columns: Sequence[Values], notation: Notation) -> Floats:
    """Return a record to a row, with each number's value and each category's position.

    A cell is read on its own, and an unusable one counts as `missing`.
    """
    table = np.empty((len(columns[0]), len(features)))
    for at, (feature, values) in enumerate(zip(features, columns, strict=True)):
        table[:, at] = _read_feature(feature, values, notation)
    return table


def check_columns(features: Sequence[Column], target: Numeric) -> None:
    """Refuse columns that do not fit together."""
    if not features or not all(isinstance(feature, Column) for feature in features):
        raise InputError(
            f"features={brief(features)} is unusable. List Numeric or Categorical ones."
        )
    if (
        not isinstance(target, Numeric)
        or isinstance(target.bins, tuple)
        or target.missing is not None
    ):
        raise InputError(
            "The target must be numeric, with equal bins and no `missing`. Give it a name, min and "
            "max."
        )
    names = [loosely(column.name) for column in (*features, target)]
    if len(set(names)) < len(names):
        raise InputError(f"The column {max(names, key=names.count)!r} is used twice. Use it once.")


def count_points(features: Sequence[Column], target: Numeric) -> int:
    """Return the size of the domain, after checking that the columns fit together."""
    check_columns(features, target)
    if (points := math.prod(map(size, features))) > MAX_POINTS:
        raise InputError(
            f"The features' bins have {brief(points)} combinations, and the limit is {MAX_POINTS}. "
            'Use fewer features or bins, or the method "trees".'
        )
    return points


@attrs.frozen
class _Described:
    name: str
    min: Fraction | None = None
    max: Fraction | None = None
    bins: Any = None
    categories: list[Any] | None = None
    missing: Any = None


def column_from(document: object, where: str) -> Column:
    """Return the column that a table in a config or model file describes."""
    found = structure(document, _Described, where)
    with errors_at(where):
        if found.categories is None and found.min is not None and found.max is not None:
            return Numeric(found.name, found.min, found.max, bins=found.bins, missing=found.missing)
        if found.categories is not None and (found.min, found.max, found.bins) == (None,) * 3:
            return Categorical(found.name, found.categories, missing=found.missing)
    raise InputError(
        f"{where}: give {found.name!r} either `min` and `max`, or `categories`. They must be "
        "public knowledge: none is taken from the data."
    )


def column_to_json(column: Column) -> dict[str, Any]:
    """Return the table that `column_from` reads."""

    def plain(value: object) -> object:
        if isinstance(value, tuple):
            return list(map(plain, value))
        return to_json_number(value) if isinstance(value, Fraction) else value

    fields = attrs.asdict(column, recurse=False)
    return {key: plain(value) for key, value in fields.items() if value is not None}
