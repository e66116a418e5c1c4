"""Totals whose keys come from the data, until they are laid on public keys or pass a threshold."""

import copy
import functools
import math
from typing import Any

import attrs
import numpy as np
import pandas as pd

from dpspec.definitions._bounds import Bounds, Condition
from dpspec.definitions._sensitivity import Query, gaussian_tail, laplace_tail, threshold_delta
from dpspec.trace._certifying.derivation import StandIn, because, charge, current, require

from . import cells
from .cells import Cells
from .entries import Noise
from .mixed import Flaws, released
from .operands import OVERWRITTEN, Indexer, Operand, listed, public
from .rows import Measure, Rows
from .totals import MAX_ENTRIES, LookedUp, Totals

_PRIVATE_KEYS = (
    "Which keys there are depends on the data. Lay the totals on public keys with "
    "`.reindex(KEYS, fill_value=0)`, or add noise to each and keep those above a threshold."
)
_TAILS = {"laplace": laplace_tail, "gaussian": gaussian_tail}
_INFERS_TEXT = int(pd.__version__.split(".")[0]) >= 3


@attrs.frozen(eq=False)
class Layout:
    """Two with one `name` have the same keys in the same order."""

    name: int
    rows: Rows
    keys: dict[Any, Cells]
    is_sorted: bool
    is_flat: bool = False
    """Whether the keys are columns, and the index counts the rows."""
    across: int = 0
    """How many of the last keys label the columns."""
    labels: tuple[Any, Any] = (None, None)
    """The public labels that the rows and the columns have been laid on."""
    drops_rows: bool = False
    """Whether rows with a missing key are left out."""
    has_all_categories: bool = False
    has_gaps: bool = False
    has_fixed_dtype: bool = True


@attrs.frozen(eq=False)
class Noisy:
    """A total for each key, with noise."""

    query: Query
    most_a_key: int
    noise: Noise


class KeyCount(StandIn):
    """The number of keys, as the size of noise; or that noise."""

    _noun = "a private number of keys"

    def __init__(self, name: int, noise: Noise | None = None) -> None:
        self._name, self._noise = name, noise


class Threshold(StandIn):
    _noun = "a test of noisy totals"

    def __init__(self, layout: Layout, total: Noisy, least: float) -> None:
        tail = functools.partial(_TAILS[total.noise.law], total.noise.scale)
        self._name = layout.name
        delta = threshold_delta(total.query, total.most_a_key, least, tail)
        require(delta < 1, "A key that only one person has could pass this threshold. Raise it.")
        charge("threshold", delta, layout.rows.reasons + because(f"shown from {least:,.6g}"))


class ByKey(Operand):
    _noun = "totals whose keys are private"

    def __init__(self, layout: Layout, columns: dict[Any, Any], is_series: bool) -> None:
        self._layout, self._columns, self._is_series = layout, columns, is_series

    def _require_unchanged(self) -> None:
        require(current().overwritten.isdisjoint(self._columns.values()), OVERWRITTEN)

    def _with(self, **changes: Any) -> Any:
        return ByKey(attrs.evolve(self._layout, **changes), dict(self._columns), self._is_series)

    def _require_plain(self) -> None:
        require(not self._layout.across, _PRIVATE_KEYS)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, Threshold):
            return self._above(key)
        require(not self._is_series, _PRIVATE_KEYS)
        columns = {name: self._columns[name] for name in listed(public(key))}
        require(type(key) is not list or not self._layout.is_flat, _PRIVATE_KEYS)
        return ByKey(self._layout, columns, type(key) is not list)

    def __getattr__(self, name: str) -> Any:
        is_column = (
            not self._is_series and name in self._columns and not hasattr(pd.DataFrame, name)
        )
        require(is_column, _PRIVATE_KEYS)
        return self[name]

    def __setitem__(self, name: str, value: Any) -> None:
        is_alike = isinstance(value, ByKey) and value._is_series and not value._layout.across
        require(is_alike and value._layout.name == self._layout.name, _PRIVATE_KEYS)
        require(
            type(name) is str and not self._is_series and name not in self._layout.keys,
            _PRIVATE_KEYS,
        )
        [total] = value._columns.values()
        self._columns = self._columns | {name: total}

    @property
    def loc(self) -> Indexer:
        return Indexer(
            lambda key: self._above(key[0])[key[1]] if type(key) is tuple else self._above(key)
        )

    def _shape(self) -> Any:
        self._require_plain()
        width = len(self._columns) + len(self._layout.keys) * self._layout.is_flat
        return (KeyCount(self._layout.name), width)[: 1 if self._is_series else 2]

    @property
    def shape(self) -> Any:
        return self._shape()

    @property
    def size(self) -> Any:
        [count] = self._shape()
        return count

    def copy(self) -> Any:
        return self._with()

    def astype(self, dtype: Any) -> Any:
        require(np.dtype(dtype) == cells.FLOAT, "Convert totals after laying them on public keys.")
        self._require_unchanged()
        result = self._with()
        result._columns = {
            name: attrs.evolve(m, dtype="float") for name, m in self._columns.items()
        }
        return result

    def fillna(self, value: Any) -> Any:
        require(cells.is_number(value) and value == 0, "Fill the totals of empty groups with 0.")
        return self._with(has_gaps=False)

    def rename(self, name: str) -> Any:
        self._require_plain()
        require(
            type(name) is str and self._is_series, "Rename totals after laying them on public keys."
        )
        return ByKey(self._layout, {name: next(iter(self._columns.values()))}, True)

    def to_frame(self, name: Any = None) -> Any:
        return ByKey(self._layout, self.rename(name or next(iter(self._columns)))._columns, False)

    def sort_index(self) -> Any:
        self._require_plain()
        require(not self._layout.is_flat, _PRIVATE_KEYS)
        if self._layout.has_all_categories:
            return self._on_all_categories()
        if self._layout.is_sorted:
            return self.copy()
        return self._with(name=current().name(self._layout.name), is_sorted=True)

    def reset_index(self, *, name: Any = None) -> Any:
        frame = self.to_frame(name) if self._is_series else self
        require(
            not self._layout.is_flat and frame._columns.keys().isdisjoint(self._layout.keys),
            _PRIVATE_KEYS,
        )
        return frame._with(name=current().name("flat", self._layout.name), is_flat=True)

    def set_index(self, keys: Any) -> Any:
        require(
            self._layout.is_flat and listed(public(keys)) == list(self._layout.keys), _PRIVATE_KEYS
        )
        require(
            any(key.kind != "number" for key in self._layout.keys.values()),
            "pandas makes a range of evenly spaced numbers here. Group with `as_index=True`.",
        )
        return self._with(name=current().name("keyed", self._layout.name), is_flat=False)

    def _pivoted(self, across: int, fill_value: Any, *, has_fixed_dtype: bool) -> Any:
        self._require_plain()
        require(self._is_series and across < len(self._layout.keys), "Spread one column of totals.")
        require(fill_value is None or public(fill_value) == 0, "Fill empty groups with 0.")
        has_gaps = fill_value is None
        return self._with(
            across=across, has_gaps=has_gaps, has_fixed_dtype=has_fixed_dtype and not has_gaps
        )

    def unstack(self, level: Any = -1, fill_value: Any = None) -> Any:
        require(public(level) in (-1, list(self._layout.keys)[-1]), "Unstack the last key.")
        return self._pivoted(1, fill_value, has_fixed_dtype=False)

    def to_dict(self) -> Any:
        require(self._is_series, _PRIVATE_KEYS)
        return self.copy()

    def get(self, key: Any, default: Any) -> Any:
        require(self._is_series and len(self._layout.keys) == 1, _PRIVATE_KEYS)
        require(default is not None, "Pass a default of 0.")
        total = self.reindex([key], fill_value=default).iloc[0]._real
        is_alike = total.dtype == type(default).__name__
        return LookedUp(total if is_alike else attrs.evolve(total, dtype="either"))

    def reindex(
        self, labels: Any = None, *, index: Any = None, columns: Any = None, fill_value: Any = None
    ) -> Any:
        layout, given = self._layout, (index if labels is None else labels, columns)
        require(not layout.is_flat and (layout.across or columns is None), _PRIVATE_KEYS)
        is_filled = fill_value is not None
        require(
            not is_filled or (cells.is_number(fill_value) and fill_value == 0),
            "Fill empty groups with 0.",
        )
        require(
            all(old is None or new is None for old, new in zip(layout.labels, given, strict=True)),
            _PRIVATE_KEYS,
        )
        laid = [
            old if new is None else copy.copy(public(new))
            for old, new in zip(layout.labels, given, strict=True)
        ]
        is_fixed = layout.has_fixed_dtype and type(fill_value) is int
        result = self._with(
            labels=tuple(laid), has_gaps=layout.has_gaps or not is_filled, has_fixed_dtype=is_fixed
        )
        is_laid = laid[0] is not None and (laid[1] is not None or not layout.across)
        return result._on_public_keys() if is_laid else result

    def _on_all_categories(self) -> Any:
        levels = [
            pd.CategoricalIndex(key.dtype.categories, dtype=key.dtype, name=name)
            for name, key in self._layout.keys.items()
        ]
        return self.reindex(
            pd.MultiIndex.from_product(levels) if levels[1:] else levels[0], fill_value=0
        )

    def _axis(self, labels: Any, names: list[Any]) -> tuple[Any, list[list[Condition]]]:
        """Return an axis of the result, and what holds of the rows under each of its labels."""
        require(
            isinstance(labels, pd.MultiIndex) == (len(names) > 1), "Several keys need a MultiIndex."
        )
        is_index = isinstance(labels, pd.Index | pd.Series | pd.api.extensions.ExtensionArray)
        require(
            is_index or isinstance(labels, list | tuple | range | np.ndarray),
            "Pass a list of keys.",
        )
        axis = (
            labels
            if isinstance(labels, pd.Index)
            else pd.Index(labels, name=getattr(labels, "name", names[0]))
        )
        keys = [self._layout.keys[name] for name in names]
        if list(axis.names) == names and len(names) > 1:
            self._require_public_levels(axis)
        for level, key in enumerate(keys):
            cells.require_unit(key, axis.get_level_values(level))
        parts = (each if len(names) > 1 else [each] for each in axis)
        return axis, [
            [
                Condition.equal(key.name, cells.label(key, part))
                for key, part in zip(keys, label, strict=True)
            ]
            for label in parts
        ]

    def _require_public_levels(self, axis: Any) -> None:
        """If the data has just these labels in this order, `reindex` keeps its own levels."""
        layout = self._layout
        are_listed = [key.kind == "category" for key in layout.keys.values()]
        is_in_order = layout.is_sorted and all(
            level.is_monotonic_increasing for level in axis.levels
        )
        require(
            all(are_listed)
            or (is_in_order and not layout.drops_rows)
            or (layout.is_sorted and not any(are_listed) and not axis.is_monotonic_increasing),
            "The levels of the result's index could come from the data, and list other keys. Group "
            "with `dropna=False`, or leave the `names` out of the MultiIndex.",
        )

    def _on_public_keys(self) -> Totals:
        layout, names = self._layout, list(self._layout.keys)
        self._require_unchanged()
        require(all(isinstance(each, Measure) for each in self._columns.values()), _PRIVATE_KEYS)
        index, down = self._axis(layout.labels[0], names[: len(names) - layout.across])
        heads, across = list(self._columns), [(measure, []) for measure in self._columns.values()]  # type: ignore[var-annotated]
        if layout.across:
            heads, conditions = self._axis(layout.labels[1], names[-layout.across :])
            across = [(across[0][0], each) for each in conditions]
        require(0 < len(down) * len(across) <= MAX_ENTRIES, f"Ask for 1 to {MAX_ENTRIES:,} totals.")
        changes: dict[str, Any] = {"may_be_missing": layout.has_gaps}
        are_floats = not layout.across and all(measure.dtype == "float" for measure, _ in across)
        if not (layout.has_fixed_dtype or are_floats):
            changes["dtype"] = "either"
        changes["may_be_int32"] = any(measure.dtype == "either" for measure, _ in across)
        totals = [
            [m.total(layout.rows, [*row, *column], **changes) for m, column in across]
            for row in down
        ]
        frame = pd.DataFrame(np.array(totals, dtype=object), index)
        if self._is_series and not layout.across:
            return Totals(frame[0].rename(heads[0]))
        return Totals(frame.set_axis(heads, axis=1))

    def _operate(self, name: str, other: Any, is_reflected: bool) -> Any:
        self._require_plain()
        require(self._is_series, _PRIVATE_KEYS)
        layout, [(head, total)] = self._layout, self._columns.items()
        if name in ("gt", "ge") and not is_reflected and isinstance(total, Noisy):
            require(
                cells.is_number(other) and math.isfinite(other),
                "The threshold must be a public number.",
            )
            return Threshold(layout, total, other)
        is_noise = (
            isinstance(other, KeyCount) and other._noise is not None and other._name == layout.name
        )
        require(name == "add" and is_noise and isinstance(total, Measure), _PRIVATE_KEYS)
        self._require_unchanged()
        part, noise = layout.rows.contribution, other._noise
        require(
            noise.law in _TAILS and not noise.power,
            "A threshold has a rule for Laplace and Gaussian noise.",
        )
        most = (
            1 if total.counts_people else part.most_alike(key.name for key in layout.keys.values())
        )
        query = Query(part, total.each, part.most_alike(), is_by_key=True)
        one_key = total.each.summed(most).either(Bounds.of(0))
        reach = one_key.high - one_key.low if current().schema.replaces else one_key.size
        noise.charge(total.exact(layout.rows, query), reach)
        return ByKey(layout, {head: Noisy(query, most, noise)}, True)

    def _overwrite(self, result: Any) -> None:
        current().overwritten.update(self._columns.values())

    def _above(self, test: Any) -> Any:
        layout = self._layout
        self._require_plain()
        require(isinstance(test, Threshold) and test._name == layout.name, _PRIVATE_KEYS)
        levels = [pd.Index([_example(key)], name=name) for name, key in layout.keys.items()]
        index = pd.MultiIndex.from_arrays(levels) if levels[1:] else levels[0]
        real = pd.DataFrame(current().level, index, range(len(self._columns)))
        exact = frozenset(
            name for name, each in self._columns.items() if not isinstance(each, Noisy)
        )
        real = real.set_axis(list(self._columns), axis=1)
        real = real.reset_index() if layout.is_flat else real
        real = real.iloc[:, -1].rename(*self._columns) if self._is_series else real
        return released(
            real,
            Flaws(
                exact, layout.is_flat, bool(levels[1:]) and not layout.is_flat, not layout.is_sorted
            ),
        )


def _example(key: Cells) -> Any:
    """The type of the index, and how a key is written, must not depend on the data."""
    if (
        key.kind == "text"
        and key.dtype is not None
        and not (_INFERS_TEXT and key.has(cells.OBJECT))
    ):
        return "key"
    require(
        key.has(cells.INT) or key.kind == "time",
        "A threshold has a rule only for a column of text, integers or times as the key.",
    )
    return 1 if key.has(cells.INT) else pd.Timestamp(0)
