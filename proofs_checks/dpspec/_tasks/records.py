"""The `records` table: a description of one record, turned into a Hypothesis strategy."""

import math
import sys
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import attrs
from hypothesis import strategies as st

from dpspec._files._structure import loosely, structure, suggestion
from dpspec.definitions._errors import InputError, brief

MAX_FIELDS = 500
MAX_STRING_LENGTH = 1000


@attrs.frozen
class Records:
    """Every record that a description allows.

    `usual` is any ordinary one. `special_values` are those asked for by name, such as NaN, and
    are sure to be tried.
    """

    strategy: st.SearchStrategy[Any]
    usual: Any
    special_values: Sequence[Any] = ()

    def allowing(self, special_values: Sequence[Any]) -> "Records":
        if not special_values:
            return self
        strategy = self.strategy | st.sampled_from(special_values)
        return Records(strategy, self.usual, [*self.special_values, *special_values])


@attrs.frozen(kw_only=True)
class _Description:
    type: str
    none: bool = False

    def records(self, where: str) -> Records:
        """Return the records of a type that has no options: the two booleans."""
        return Records(st.booleans(), True)


@attrs.frozen(kw_only=True)
class _Number(_Description):
    min: Any = None
    max: Any = None
    nan: bool = False
    infinity: bool = False
    out_of_range: bool = False

    def __attrs_post_init__(self) -> None:
        for bound in (self.min, self.max):
            if isinstance(bound, float) and not math.isfinite(bound):
                raise InputError(
                    f"the bound {bound} is not finite. Leave it out, and to allow such records "
                    "set `infinity = true` or `nan = true`."
                )
        if self.min is not None and self.max is not None and self.min > self.max:
            raise InputError(f"min = {self.min} is above max = {self.max}. Swap them.")
        if self.out_of_range and self.min is None and self.max is None:
            raise InputError("`out_of_range` is set, but there is no range. Give `min` or `max`.")

    def _with_special_values(
        self, ordinary: st.SearchStrategy[Any], one: Any, huge: Any
    ) -> Records:
        """Add what was asked for. Values out of range lie from just past a bound to `huge` past."""
        low, high = self.min, self.max
        width = high - low if low is not None and high is not None and high > low else one
        steps = dict.fromkeys([min(one, width), width, 1000 * width, huge])
        beyond = [] if low is None else [low - step for step in steps]
        beyond += [] if high is None else [high + step for step in steps]
        finite = [value for value in beyond if abs(value) <= sys.float_info.max]
        usual = next(value for value in (high, low, one) if value is not None)
        return Records(ordinary, usual).allowing(
            [math.nan] * self.nan
            + [math.inf, -math.inf] * self.infinity
            + finite * self.out_of_range
        )


@attrs.frozen(kw_only=True)
class _Float(_Number):
    min: float | None = None
    max: float | None = None

    def records(self, where: str) -> Records:
        # Adding zero turns -0.0 into 0.0; Hypothesis would refuse the range from 0.0 to -0.0.
        low, high = (None if bound is None else bound + 0.0 for bound in (self.min, self.max))
        finite = st.floats(low, high, allow_nan=False, allow_infinity=False)
        return self._with_special_values(finite, 1.0, 1e300)


@attrs.frozen(kw_only=True)
class _Integer(_Number):
    min: int | None = None
    max: int | None = None

    def records(self, where: str) -> Records:
        return self._with_special_values(st.integers(self.min, self.max), 1, 2**62)


@attrs.frozen(kw_only=True)
class _String(_Description):
    min_length: int = 0
    max_length: int | None = None
    alphabet: str | None = None

    @property
    def longest(self) -> int:
        return self.min_length + 20 if self.max_length is None else self.max_length

    def __attrs_post_init__(self) -> None:
        if not 0 <= self.min_length <= self.longest <= MAX_STRING_LENGTH:
            raise InputError(
                f"no string is drawn with a length from {self.min_length} to {self.longest}. "
                f"Keep 0 <= min_length <= max_length <= {MAX_STRING_LENGTH}."
            )
        if self.alphabet == "":
            raise InputError("the alphabet is empty. List its characters, or leave it out.")

    def records(self, where: str) -> Records:
        letters = self.alphabet or st.characters(codec="utf-8")
        strings = st.text(letters, min_size=self.min_length, max_size=self.longest)
        return Records(strings, (self.alphabet or "a")[0] * self.longest)


@attrs.frozen(kw_only=True)
class _Category(_Description):
    values: list[Any]
    out_of_range: bool = False

    def __attrs_post_init__(self) -> None:
        if not self.values:
            raise InputError("`values` is empty. List the categories.")

    def records(self, where: str) -> Records:
        values = [literal(value) for value in self.values]
        if all(type(value) is int for value in values):
            unlisted = [min(values) - 1, max(values) + 1]
        else:
            unlisted = ["not " + max(map(str, values), key=len)]
        listed = Records(st.sampled_from(values), values[0])
        return listed.allowing(unlisted if self.out_of_range else [])


@attrs.frozen(repr=False)
class _Named:
    """Makes a dict of a record's fields, in the columns' order. Reports show its repr."""

    names: tuple[str, ...]

    def __call__(self, values: tuple[Any, ...]) -> dict[str, Any]:
        return dict(zip(self.names, values, strict=True))

    def __repr__(self) -> str:
        return f"named{self.names}"


def _tuples(fields: Sequence[Records]) -> Records:
    """Records of several fields, with each special alone in an otherwise ordinary record."""
    usual = tuple(field.usual for field in fields)
    special_values = [
        (*usual[:place], special, *usual[place + 1 :])
        for place, field in enumerate(fields)
        for special in field.special_values
    ]
    return Records(st.tuples(*(field.strategy for field in fields)), usual, special_values)


def _check_fields(count: int, key: str) -> None:
    if not 1 <= count <= MAX_FIELDS:
        raise InputError(f"`{key}` has {count} entries. Describe from 1 to {MAX_FIELDS}.")


@attrs.frozen(kw_only=True)
class _Tuple(_Description):
    items: list[Any]

    def __attrs_post_init__(self) -> None:
        _check_fields(len(self.items), "items")

    def records(self, where: str) -> Records:
        numbered = enumerate(self.items, start=1)
        return _tuples([read_records(item, f"{where}.items #{n}") for n, item in numbered])


@attrs.frozen(kw_only=True)
class _Columns(_Description):
    columns: dict[str, Any]

    def __attrs_post_init__(self) -> None:
        _check_fields(len(self.columns), "columns")

    def records(self, where: str) -> Records:
        fields = [read_records(v, f"{where}.columns.{name}") for name, v in self.columns.items()]
        rows, named = _tuples(fields), _Named(tuple(self.columns))
        return Records(
            rows.strategy.map(named), named(rows.usual), [*map(named, rows.special_values)]
        )


_TYPES: dict[str, type[_Description]] = {
    "float": _Float,
    "integer": _Integer,
    "boolean": _Description,
    "string": _String,
    "category": _Category,
    "tuple": _Tuple,
    "columns": _Columns,
}
_PYTHON_NAMES = {"int": "integer", "bool": "boolean", "str": "string"}


def read_records(description: object, where: str) -> Records:
    """Return the records that a table describes. A type's name alone stands for its table."""
    table = {"type": description} if isinstance(description, str) else description
    keys = table.items() if isinstance(table, dict) else ()
    names = [value for key, value in keys if loosely(key) == "type" and isinstance(value, str)]
    if not names:
        raise InputError(
            f'{where}: no `type` is given. Write a table such as {{ type = "float" }}.'
        )
    name = loosely(names[0])
    if (kind := _TYPES.get(_PYTHON_NAMES.get(name, name))) is None:
        raise InputError(
            f"{where}: the type {brief(names[0])} is unknown. {suggestion(name, _TYPES)}"
        )
    described = structure(table, kind, where)
    return described.records(where).allowing([None] * described.none)


def literal(value: object) -> Any:
    """Return a float for a decimal, a tuple for a list, and None for `{}`, as TOML has no null."""
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, list):
        return tuple(map(literal, value))
    if isinstance(value, dict):
        return {key: literal(inner) for key, inner in value.items()} or None
    return value
