"""A frame with a row for each record, or for each person."""

import ast
import functools
import operator
import re
from typing import Any

import attrs
import pandas as pd

from dpspec.definitions._bounds import Condition
from dpspec.trace._certifying.derivation import StandIn, because, current, require
from dpspec.trace._certifying.flow import Flow

from . import cells
from .cells import Cells
from .operands import Indexer, listed, public
from .rows import Labelled, Rows, Table, other_keys
from .series import Series
from .totals import Totals, unwrapped

_TESTS = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne"}
_LOCAL = "local__"
_JOINS_KEEP_ORDER = tuple(map(int, pd.__version__.split(".")[:2])) >= (2, 2)


class Permutation(StandIn):
    """A random order of some rows."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows


class Frame(Labelled):
    _kind, _noun = "frame", "a private table"

    def __getitem__(self, key: Any) -> Any:
        if type(key) is list:
            require(len(set(public(key))) == len(key), "A column is picked twice.")
            rows = attrs.evolve(self._rows, has_column_order=True)
            return Frame(rows, {name: self._columns[name] for name in key})
        if type(key) in (str, int):
            return Series(self._rows, {key: self._live(key)})
        return self._where(key)

    def __getattr__(self, name: str) -> Any:
        is_column = name in self._columns and not hasattr(pd.DataFrame, name)
        return self[name] if is_column else Labelled.__getattr__(self, name)

    def __setitem__(self, name: Any, value: Any) -> None:
        """An empty frame would take on all the rows of a longer column, so that is refused."""
        require(
            (type(name) is str and not callable(value)) or isinstance(value, Table),
            "Set one column.",
        )
        self._columns = self._columns | {public(name): cells.constant(self._aligned(value))}

    @property
    def columns(self) -> Any:
        self._rows.require_column_order()
        return pd.Index(list(self._columns))

    @property
    def loc(self) -> Indexer:
        def get(key: Any) -> Any:
            rows, *names = key if type(key) is tuple else (key,)
            require([*map(type, names)] in ([], [str], [list]), "Pick columns by name.")
            frame = self if type(rows) is slice and rows == slice(None) else self._where(rows)
            return frame[names[0]] if names else frame.copy()

        def put(key: Any, value: Any) -> None:
            mask, name = key
            old, new = self._live(name), cells.constant(public(value))
            require(
                old.kind == new.kind
                and old.dtype is not None
                and (old.has(cells.FLOAT) or old.kind != "number" or new.has(cells.INT)),
                "Setting a value of another type raises for some tables. Use `where` or `mask`.",
            )
            self[name] = self[name].mask(mask, value)
            current().overwritten.add(old.memory)

        return Indexer(get, put)

    @property
    def iloc(self) -> Indexer:
        return Indexer(self._shuffled)

    def _shuffled(self, order: Any) -> Any:
        require(
            isinstance(order, Permutation) and order._rows.name == self._rows.name,
            "A row's position depends on the other rows. Pick rows by a mask.",
        )
        order._rows = self._rows.derived()  # One shuffle is as good as secret, and two are not.
        return self.sample(frac=1)

    def assign(self, **columns: Any) -> Any:
        frame = self.copy()
        for name, value in columns.items():
            frame._columns[name] = cells.constant(frame._aligned(frame._called(value)))
        return frame

    def drop(self, *, columns: Any) -> Any:
        dropped = listed(public(columns))
        require(self._columns.keys() >= set(dropped), "List columns that the table has.")
        require(self._columns.keys() >= set(dropped), "Drop only columns that the table has.")
        return self._like(self._rows, {n: c for n, c in self._columns.items() if n not in dropped})

    def rename(self, *, columns: dict[Any, Any]) -> Any:
        renamed = {public(columns).get(name, name): each for name, each in self._columns.items()}
        require(
            type(columns) is dict and len(renamed) == len(self._columns),
            "Two columns get one name.",
        )
        return Frame(self._rows, renamed)

    def fillna(self, value: Any) -> Any:
        values = value if type(public(value)) is dict else dict.fromkeys(self._columns, value)
        frame = self.copy()
        for name in values.keys() & self._columns.keys():
            frame._columns[name] = cells.filled(self._live(name), values[name])
        return frame

    def sum(self) -> Any:
        return Totals(pd.Series({name: unwrapped(self[name].sum()) for name in self.columns}))

    def value_counts(self, subset: Any = None, *, sort: bool = True) -> Any:
        require(
            all(each.kind != "category" for each in self._subset(subset)), "Use `groupby` here."
        )
        keys = subset or list(self.columns)
        require(type(keys) is str or len(keys) > 1, "Count one column as a series.")
        return self.groupby(keys, sort=False)._counts(sort)

    def pivot_table(
        self,
        values: str,
        index: Any,
        columns: Any,
        aggfunc: str,
        *,
        fill_value: Any = None,
        observed: Any = None,
    ) -> Any:
        require(
            type(values) is str and type(aggfunc) is str,
            "Take one column, and one function's name.",
        )
        public(observed)
        groups = self.groupby([*listed(index), *listed(columns)], observed=True)
        return (
            groups[values]
            .agg(aggfunc)
            ._pivoted(len(listed(columns)), fill_value, has_fixed_dtype=False)
        )

    def query(self, expr: str) -> Any:
        """In a query `&` and `|` bind as loosely as `and` and `or`."""
        parts = re.split(r"""('[^'\\]*'|"[^"\\]*")""", public(expr))
        for old, new in (("&", " and "), ("|", " or "), ("@", _LOCAL)):
            parts[::2] = [part.replace(old, new) for part in parts[::2]]
        require("\\" not in expr, "There is no rule for this query. Write it as a mask.")
        return self._where(self._evaluated(ast.parse("".join(parts).strip(), mode="eval").body))

    def _evaluated(self, node: ast.expr) -> Any:
        if isinstance(node, ast.BoolOp):
            join = operator.and_ if isinstance(node.op, ast.And) else operator.or_
            return functools.reduce(join, map(self._evaluated, node.values))
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not | ast.Invert):
            return ~self._evaluated(node.operand)
        if isinstance(node, ast.Compare):
            sides = list(map(self._evaluated, [node.left, *node.comparators]))
            return functools.reduce(operator.and_, map(_tested, node.ops, sides, sides[1:]))
        if isinstance(node, ast.Name) and node.id.startswith(_LOCAL):
            influence = current().influence
            require(not influence.is_in_a_comprehension(), "Use a mask here, or a `for` loop.")
            value, flow = influence.variable(node.id.removeprefix(_LOCAL))
            require(flow is Flow.PUBLIC, "The query uses a value that is noisy or private.")
            return value
        return self[node.id] if isinstance(node, ast.Name) else ast.literal_eval(node)

    def merge(
        self,
        right: Any,
        how: str = "inner",
        on: Any = None,
        *,
        left_on: Any = None,
        right_on: Any = None,
        validate: Any = None,
    ) -> Any:
        require(public(how) in ("left", "inner"), "Only a left or an inner join has a rule.")
        require(public(validate) in (None, "m:1", "many_to_one"), "This raises for some tables.")
        is_private = isinstance(right, Frame)
        require(is_private or type(public(right)) is pd.DataFrame, "Join with a frame.")
        require(not (is_private and (validate or right._rows.index)), "Call `reset_index()` first.")
        names = list(right._columns if is_private else right.columns)
        shared = [name for name in names if name in self._columns]
        mine, theirs = (
            listed(public(side) or public(on) or shared) for side in (left_on, right_on)
        )
        keys = dict(zip(theirs, map(self._live, mine), strict=True))
        merged = {name for name, other in zip(mine, theirs, strict=True) if name == other}
        require(keys and set(shared) <= merged, "Both tables have a column of one name. Rename it.")
        join = _with_own_rows if is_private else _with_public_rows
        matches, added = join(keys, right, [name for name in names if name not in merged], how)
        columns, part = self._columns | added, self._rows.contribution
        if matches > 1:
            # A rank no longer counts rows.
            columns = {name: _without_rank(each) for name, each in columns.items()}
        if how == "inner":
            part = part.filtered([Condition.equal(current().name(), "has a match")])
        part = part.joined(current().name(), matches)
        is_ordered = self._rows.is_ordered and not (is_private and matches > 1)
        is_ordered &= how == "left" or (_JOINS_KEEP_ORDER and matches <= 1)
        reasons = self._rows.reasons + because(f"joined to up to {matches:,} rows") * (matches > 1)
        rows = self._rows.derived(
            contribution=part, is_ordered=is_ordered, reasons=reasons, index={}, sources=frozenset()
        )
        return Frame(attrs.evolve(rows, has_column_order=_JOINS_KEEP_ORDER), columns)


def _tested(test: ast.cmpop, left: Any, right: Any) -> Any:
    if isinstance(test, ast.Eq | ast.NotEq) and (isinstance(left, str) or isinstance(right, str)):
        # pandas reads this as `in`, which matches no time.
        left, right = (right, [left]) if isinstance(left, str) else (left, [right])
    if isinstance(test, ast.In | ast.NotIn) or type(right) is list:
        require(
            type(right) in (list, tuple)
            and isinstance(test, ast.In | ast.NotIn | ast.Eq | ast.NotEq),
            "Use a list.",
        )
        return left.isin(right) if isinstance(test, ast.In | ast.Eq) else ~left.isin(right)
    return getattr(operator, _TESTS[type(test)])(left, right)


def _without_rank(each: Cells) -> Cells:
    name = each.name if isinstance(each.name, int | str) else current().name()
    own = cells.flag(name, []) if each.kind == "flag" else cells.constant(1)
    return attrs.evolve(each, name=name, if_true=own.if_true, if_false=own.if_false)


def _with_public_rows(
    keys: dict[Any, Cells], right: Any, names: list[Any], how: str
) -> tuple[int, dict[Any, Cells]]:
    for name, key in keys.items():
        is_alike = (
            key.dtype is not None
            and key.kind in ("text", "number")
            and key.dtype == right[name].dtype
        )
        require(is_alike, "A join can raise unless both keys are text, or numbers, of one dtype.")
        cells.among(key, right[name].dropna().tolist())
    added = {}
    for name in names:
        each = cells.looked_up([], right[name])
        if how == "inner" and right[name].dtype == cells.BOOL:
            each = cells.flag(each.name, [])
        elif how == "inner" and each.kind == "number":
            bounds = attrs.evolve(each.bounds, may_be_missing=bool(right[name].hasnans))
            each = attrs.evolve(each, dtype=right[name].dtype, bounds=bounds, is_loose=False)
        added[name] = each
    return max(right.groupby(list(keys), dropna=False).size().tolist(), default=1), added


def _with_own_rows(
    keys: dict[Any, Cells], right: Frame, names: list[Any], how: str
) -> tuple[int, dict[Any, Cells]]:
    """Join each person's rows with other rows of the same person."""
    is_alike = all(
        right._live(name).name == key.name and key.dtype is not None for name, key in keys.items()
    )
    require(is_alike, "Two private tables can be joined only on the same columns.")
    added = {}
    for name in names:
        each = right._live(name)
        same = cells.derived(None, [each], each.kind, each.dtype, each.bounds)
        added[name] = cells.where_found(each) if how == "left" else same
    return right._rows.contribution.most_alike(other_keys(keys.values())), added


Table.kinds["frame"] = Frame
