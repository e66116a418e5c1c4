"""Groups of rows. Those of one person make rows again, and any others make totals by key."""

import math
from collections.abc import Hashable
from typing import Any

import attrs
import pandas as pd

from dpspec.definitions._bounds import Bounds, Condition
from dpspec.definitions._contributions import Contribution
from dpspec.trace._certifying.derivation import StandIn, because, current, require, rule

from . import cells
from .by_key import ByKey, Layout
from .cells import Cells
from .operands import listed, public, whole_number
from .rows import PERSON, Measure, Rank, Rows, Table, live, other_keys

_OBSERVES_BY_DEFAULT = int(pd.__version__.split(".")[0]) >= 3
_AGGREGATES = (
    "size",
    "count",
    "sum",
    "nunique",
    "mean",
    "median",
    "min",
    "max",
    "first",
    "last",
    "any",
    "all",
)


class Groups(StandIn):
    _noun = "private groups"

    def __init__(
        self,
        table: Table,
        keys: dict[Any, Cells],
        keys_are_columns: bool = False,
        *,
        as_index: bool = True,
        sort: bool = True,
        dropna: bool = True,
        observed: bool = _OBSERVES_BY_DEFAULT,
        group_keys: bool = True,
    ) -> None:
        self._table, self._columns, self._keys = table, table._columns, keys
        self._options = {"as_index": as_index, "sort": sort, "dropna": dropna, "observed": observed}
        self._names, self._keys_are_columns = list(table._columns), keys_are_columns
        require(as_index or keys_are_columns, "pandas may drop these keys. Use `reset_index()`.")
        self._is_series = table._kind == "series"
        self._is_picked = self._is_series
        kinds = {cells.settled(key).kind for key in keys.values()}
        self._lists_all_keys = "category" in kinds and not observed
        self._drops_rows = dropna and any(key.bounds.may_be_missing for key in keys.values())
        self._is_by_person = any(key.name == PERSON for key in keys.values())
        require(
            not (self._lists_all_keys and (self._is_by_person or not dropna)),
            "Here every category gets a row, used or not. Pass `observed=True`.",
        )

    def _values(self, name: Any) -> Cells:
        require(
            self._table._columns is self._columns, "The table has changed since it was grouped."
        )
        return self._table._live(name)

    def _require_plain(self, name: Any) -> None:
        """Even the size of a group has a nullable dtype if the column has one."""
        values = self._values(name)
        is_unknown = values.kind == "other" and values.dtype is None
        require(
            not is_unknown and getattr(values.dtype, "na_value", None) is not pd.NA,
            "There is no rule for groups of a nullable column. Use `.astype(float)` first.",
        )

    def __getitem__(self, names: Any) -> "Groups":
        picked = Groups(self._table, self._keys, self._keys_are_columns, **self._options)
        picked._columns, picked._names = self._columns, listed(public(names))
        picked._is_series, picked._is_picked = type(names) is not list, True
        return picked

    def __getattr__(self, name: str) -> Any:
        is_column = name in self._columns and not hasattr(pd.core.groupby.DataFrameGroupBy, name)
        return self[name] if is_column else StandIn.__getattr__(self, name)

    @property
    def _rows(self) -> Rows:
        for key in self._keys.values():
            live(key)
        return self._table._rows

    def _grouped_rows(self) -> Contribution:
        present = [Condition.equal(key.name, None).negated() for key in self._keys.values()]
        part = self._rows.contribution
        return part.filtered(present) if self._drops_rows else part

    def _like(self, rows: Rows, columns: dict[Any, Cells], is_series: bool) -> Any:
        return Table.kinds["series" if is_series else "frame"](rows, columns)

    def head(self, n: int = 5) -> Any:
        variables = other_keys(self._keys.values())
        self._rows.require_order()
        rows = self._rows.derived(contribution=self._grouped_rows())
        columns = {name: self._values(name) for name in self._names}
        return self._like(rows.capped(variables, whole_number(n)), columns, self._is_series)

    tail = head

    def _for_each_row(self, values: Cells, first: int | None = None) -> Any:
        """Return a value for each row. A row with a missing key is in no group, and gets NaN."""
        if first is not None:
            ranks = range(first, first + self._most)
            rank = Rank(current().name(), other_keys(self._keys.values()), ranks)
            values = attrs.evolve(values, name=rank)
        if self._drops_rows:
            dtype = values.dtype if values.has(cells.FLOAT) else None
            values = attrs.evolve(
                cells.of_kind(values, "number"), dtype=dtype, bounds=values.bounds.with_gaps()
            )
        return self._like(self._rows, {self._names[0] if self._is_series else None: values}, True)

    def cumcount(self, ascending: bool = True) -> Any:
        public(ascending)
        self._rows.require_order()
        ranks = cells.derived(None, [], "number", cells.INT, Bounds.of(0, self._most))
        return self._like(self._rows, {None: self._for_each_row(ranks, 0)._cells}, True)

    def rank(self, method: str = "average", ascending: bool = True) -> Any:
        require(self._is_series, "Rank one column.")
        public(ascending)
        values = cells.settled(cells.of_kind(self._values(*self._names), "number", "time"))
        require(
            not self._drops_rows or values.has(cells.FLOAT) or _is_exact_in_a_float(values),
            "If any row lacks a key, pandas ranks these as floats. Pass `dropna=False`.",
        )
        if is_first := public(method) == "first":
            self._rows.require_order()
        bounds = Bounds(1, max(self._most, 1), values.bounds.may_be_missing)
        return self._for_each_row(
            cells.derived(None, [], "number", cells.FLOAT, bounds), is_first or None
        )

    def transform(self, func: str) -> Any:
        require(
            self._is_series and type(func) is str, "Transform one column, by a function's name."
        )
        self._require_plain(*self._names)
        return self._for_each_row(self._of_a_person(self._names[0], func), func == "size" or None)

    @property
    def _most(self) -> int:
        return self._rows.contribution.most_alike(other_keys(self._keys.values()))

    def _of_a_person(self, name: Any, how: str) -> Cells:
        most = self._most
        if how in ("size", "count", "nunique"):
            parts = [cells.settled(self._values(name))] if how == "nunique" else []
            counts = cells.derived(None, parts, "number", cells.INT, Bounds.of(how == "size", most))
            return attrs.evolve(counts, reasons=())
        values = cells.settled(self._values(name))
        if how in ("first", "last"):
            self._rows.require_order()
            return cells.derived(
                None,
                [values],
                values.kind,
                None if values.has(cells.OBJECT) else values.dtype,
                values.bounds,
            )
        if values.kind != "time" or how not in ("min", "max"):
            cells.of_kind(values, "number", "flag")
        bounds = values.bounds
        if how in ("any", "all") or (values.kind == "flag" and how in ("min", "max")):
            return cells.flag(current().name(), [])
        values = values if self._rows.is_ordered else cells.any_of_equals(values)
        if how in ("min", "max"):
            return cells.derived(None, [values], values.kind, values.dtype, bounds)
        if how != "median" and values.kind == "number" and not values.has(cells.INT):
            self._rows.require_order()  # The rounding of a sum depends on the order.
        parts = [values, cells.constant(0)]
        if how == "sum":
            return cells.number(None, parts, bounds.summed(most))
        require(how in ("mean", "median"), f"There is no rule for `{how}`.")
        # The sum behind a mean may overflow.
        is_safe = math.isfinite(bounds.size * 2 * most)
        return cells.number(None, parts, bounds if is_safe else Bounds(), is_float=True)

    def _aggregated(
        self, wanted: dict[Any, tuple[Any, Any]], is_series: bool, order: Hashable = None
    ) -> Any:
        """`wanted` has each result's column and function. An `order` replaces the groups' own."""
        require(
            all(how in _AGGREGATES for _, how in public(wanted).values()),
            "Name a function such as 'sum'.",
        )
        columns = [column for column, _ in wanted.values() if column is not None]
        for column in self._names if self._is_series else columns:
            self._require_plain(column)
        run, part = current(), self._grouped_rows()
        keys = {label: self._as_a_label(key) for label, key in self._keys.items()}
        name = run.name(
            self._rows.name, order, *(key.name for key in keys.values()), *self._options.items()
        )
        if self._is_by_person:
            part = part.aggregated(name, other_keys(keys.values()))
            each = f"each {run.schema.person}{' and key' * (len(keys) > 1)}"
            reasons = self._rows.reasons + because(f"one row for {each}")
            is_ordered = self._options["sort"] or (self._rows.is_ordered and order is None)
            rows = Rows(name, part, reasons, is_ordered, index=keys)
            result = self._like(
                rows, {out: self._of_a_person(*how) for out, how in wanted.items()}, is_series
            )
        else:
            measures = {
                out: Measure.of(how, None if how == "size" else self._values(column))
                for out, (column, how) in wanted.items()
            }
            rows, is_sorted = attrs.evolve(self._rows, contribution=part), self._options["sort"]
            has_all = self._lists_all_keys and all(key.kind == "category" for key in keys.values())
            result = ByKey(
                Layout(
                    name,
                    rows,
                    keys,
                    is_sorted,
                    drops_rows=self._drops_rows,
                    has_all_categories=has_all,
                ),
                measures,
                is_series,
            )
            result = result.sort_index() if is_sorted else result
        return result if self._options["as_index"] else result.reset_index()

    def _as_a_label(self, key: Cells) -> Cells:
        """An index of objects that are all missing becomes one of floats."""
        is_inferred = key.has(cells.OBJECT) and key.name != PERSON and not self._options["dropna"]
        return cells.any_of_equals(attrs.evolve(key, dtype=None) if is_inferred else key)

    def _counts(self, sort: Any) -> Any:
        """Series and frames order their counts differently."""
        return self._aggregated({"count": (None, "size")}, True, (self._table._kind, public(sort)))

    def size(self) -> Any:
        name = (
            "size" if not self._options["as_index"] else self._names[0] if self._is_series else None
        )
        return self._aggregated({name: (None, "size")}, True)

    def agg(self, func: Any = None, **named: Any) -> Any:
        require(func is None or not named, "There is no rule for options of a function.")
        if type(public(func)) is str:
            if not self._is_picked and func != "size":
                self._rows.require_column_order()
                require(
                    self._keys_are_columns or self._keys.keys().isdisjoint(self._names),
                    "A column has a key's name, and may be aggregated too. Pick the columns.",
                )
            names = [name for name in self._names if self._is_picked or name not in self._keys]
            wanted = {name: (name, func) for name in names}
            return self.size() if func == "size" else self._aggregated(wanted, self._is_series)
        if self._is_series:
            hows = named if func is None else {how: how for how in func}
            require(
                func is None or (type(func) is list and len(hows) == len(func)),
                "List each function once.",
            )
            return self._aggregated(
                {out: (self._names[0], how) for out, how in hows.items()}, False
            )
        wanted = {name: (name, how) for name, how in (func or {}).items()}
        wanted |= {out: tuple(public(pair)) for out, pair in named.items()}
        return self._aggregated(wanted, False)


def _is_exact_in_a_float(values: Cells) -> bool:
    return values.kind == "number" and values.bounds.size <= cells.EXACT_IN_A_FLOAT


def _aggregate(how: str) -> Any:
    return rule(lambda self: self.agg(how), how)


for _how in _AGGREGATES[1:]:
    setattr(Groups, _how, _aggregate(_how))
Table.kinds["groups"] = Groups
