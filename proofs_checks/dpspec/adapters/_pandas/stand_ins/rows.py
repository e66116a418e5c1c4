"""Which rows a table has, and what series and frames have in common."""

import math
from collections.abc import Callable, Hashable, Iterable
from typing import Any, ClassVar

import attrs
import numpy as np

from dpspec.definitions._bounds import Bounds, Condition
from dpspec.definitions._contributions import Contribution, Variables
from dpspec.definitions._sensitivity import Query, Statistic
from dpspec.trace._certifying.derivation import Reason, StandIn, because, current, require

from . import cells
from .cells import Cells
from .entries import Exact, Monomial
from .operands import OVERWRITTEN, Operand, listed, public
from .size import Size
from .totals import Totals

PERSON = "person"
"""The name of the cells that say whose a row is."""
_STABLE_SORTS = ("stable", "mergesort")


@attrs.frozen
class Rank:
    """Names cells that number a person's rows by `ranks`, among those alike in `variables`."""

    name: int
    variables: Variables
    ranks: range


@attrs.frozen(eq=False)
class Rows:
    """Two with one `name` are the same rows, with the same labels, in the same order."""

    name: int
    contribution: Contribution
    reasons: tuple[Reason, ...] = ()
    is_ordered: bool = True
    """Whether the order of each person's rows is independent of everyone else."""
    sources: frozenset[int] = frozenset()
    """The rows of which these are some, under the same unique labels."""
    index: dict[Any, Cells] = attrs.field(factory=dict)
    """The keys, if the rows are labelled by them."""
    has_column_order: bool = True
    """Whether a frame of these rows has its columns in one order on every table."""

    def derived(self, *recipe: Hashable, **changes: Any) -> "Rows":
        name = current().name(self.name, *recipe) if recipe else current().name()
        sources = frozenset() if self.index else self.sources | {self.name}
        return attrs.evolve(attrs.evolve(self, name=name, sources=sources), **changes)

    def capped(self, variables: Variables, count: int) -> "Rows":
        contribution = self.contribution.capped(self.name, variables, count)
        each = f"each {current().schema.person}{' and key' * bool(variables)}"
        reasons = because(f"at most {count:,} row{'s' * (count != 1)} for {each}")
        return attrs.evolve(self, contribution=contribution, reasons=self.reasons + reasons)

    def filtered(self, mask: Cells) -> "Rows":
        # Rows under the same conditions count as the same rows, so the mask itself is one of them.
        own = Condition.equal(mask.name, True)
        contribution = self.contribution.filtered(mask.if_true | {own})
        index = {key: each.given(mask.if_true) for key, each in self.index.items()}
        rows = self.derived("filter", mask.name, contribution=contribution, index=index)
        for each in mask.if_true:
            if isinstance(rank := each.variable, Rank) and not each.admits(None):
                # A group's size is a rank that all of its rows share.
                count = max(
                    (place for place, r in enumerate(rank.ranks, 1) if each.admits(r)), default=0
                )
                rows = rows.capped(rank.variables, count)
        return rows

    def require_order(self) -> None:
        require(
            self.is_ordered,
            "Which of a person's rows come first depends on other people here. Sort with "
            '`kind="stable"`, and keep a person\'s rows before an inner join.',
        )

    def require_column_order(self) -> None:
        require(
            self.has_column_order,
            "Before pandas 2.2, a join with no rows puts its columns in another order. List the "
            "columns first, as by `table[['age', 'fee']]`.",
        )

    @property
    def has_public_size(self) -> bool:
        return (
            current().schema.replaces and self.contribution.is_whole and self.contribution.most == 1
        )


def live(column: Cells) -> Cells:
    require(column.memory not in current().overwritten, OVERWRITTEN)
    return column


def other_keys(keys: Iterable[Cells]) -> Variables:
    """Return the keys of groups besides the person, who must be one of them."""
    names = {cells.settled(key).name for key in keys}
    require(
        PERSON in names,
        "One person's rows could change or displace another's here. Group by the person too.",
    )
    return frozenset(names - {PERSON})


@attrs.frozen(eq=False)
class Measure:
    """What each row adds to a total. With `counts_people`, a person adds at most 1 in all."""

    each: Bounds
    dtype: Any = "int"
    conditions: frozenset[Condition] = frozenset()
    reasons: tuple[Reason, ...] = ()
    counts_people: bool = False

    @classmethod
    def of(cls, how: str, values: Cells | None, *, skips_missing: bool = True) -> "Measure":
        if how == "size" or values is None:
            return cls(Bounds.of(1))
        if how == "count":
            return cls(Bounds.of(1).either(Bounds.of(not values.bounds.may_be_missing)))
        if how == "nunique":
            return cls(Bounds.of(0, 1), counts_people=cells.settled(values).name == PERSON)
        require(
            how == "sum",
            f"One person can move `{how}` too far, or make it NaN. Add noise to sums and counts, "
            "and work it out from those.",
        )
        bounds = cells.of_kind(values, "number", "flag").bounds
        require(
            skips_missing or not bounds.may_be_missing, "One NaN would spoil the sum. Use `fillna`."
        )
        is_integer = values.kind == "flag" or values.has(cells.INT)
        dtype = "int" if is_integer else "float" if values.has(cells.FLOAT) else "either"
        return cls(bounds.filled(Bounds.of(0)), dtype, values.if_true, values.reasons)

    def total(self, rows: Rows, conditions: Iterable[Condition] = (), **changes: Any) -> Exact:
        met = self.conditions.union(conditions)
        part = rows.contribution.filtered(met) if met else rows.contribution
        most = min(part.most_alike(), 1 if self.counts_people else math.inf)
        return self.exact(rows, Query(part, self.each, int(most)), **changes)

    def exact(self, rows: Rows, query: Query, **changes: Any) -> Exact:
        reasons = self.reasons if self.counts_people else rows.reasons + self.reasons
        exact = Exact(Statistic(((1, query),)), reasons, self.dtype, self.dtype == "int")
        return attrs.evolve(exact, **changes)


class Table(Operand):
    """A series or a frame with a row for each record, or for each person."""

    kinds: ClassVar[dict[str, Any]] = {}
    """The stand-ins that make each other: "series", "frame", "array" and "groups"."""
    _kind: ClassVar[str]

    def __init__(self, rows: Rows, columns: dict[Any, Cells]) -> None:
        self._rows, self._columns = rows, columns

    def _live(self, name: Any) -> Cells:
        return live(self._columns[name])

    def _like(self, rows: Rows, columns: dict[Any, Cells] | None = None) -> Any:
        return type(self)(rows, dict(self._columns if columns is None else columns))

    def _each(self, function: Callable[[Cells], Cells]) -> Any:
        return self._like(self._rows, {name: function(self._live(name)) for name in self._columns})

    def _aligned(self, other: Any, *, may_be_longer: bool = False) -> Any:
        """Return another column's cells for these rows, or else a public value."""
        if not isinstance(other, Operand):
            return public(other)
        require(
            isinstance(other, Table) and other._kind != "frame",
            "A total goes into every row, so one person could move them all. Use a public number.",
        )
        is_labelled = may_be_longer and "array" not in (self._kind, other._kind)
        require(
            other._rows.name
            in ({self._rows.name} | (self._rows.sources if is_labelled else set())),
            "These columns come from different rows. Take both from one table.",
        )
        return other._live(*other._columns)

    def _called(self, value: Any) -> Any:
        """Some methods take a function of the table in place of a value."""
        return value(self) if callable(value) and not isinstance(value, Operand) else value

    def _key(self, key: Any) -> tuple[Any, Cells]:
        if isinstance(key, Table):
            return next(iter(key._columns)), self._aligned(key, may_be_longer=True)
        is_column = public(key) in self._columns and self._kind == "frame"
        return key, self._live(key) if is_column else self._rows.index[key]

    def _where(self, mask: Any) -> Any:
        mask = (
            mask
            if isinstance(mask, Cells)
            else self._aligned(self._called(mask), may_be_longer=True)
        )
        require(
            isinstance(mask, Cells) and mask.kind == "flag",
            "Rows can be picked only by a test of each row. A position depends on the other rows.",
        )
        columns = {name: each.given(mask.if_true) for name, each in self._columns.items()}
        return self._like(self._rows.filtered(mask), columns)

    def _length(self) -> Any:
        if self._rows.has_public_size:
            return Size(Monomial(1, 1), self._rows)
        count = Totals(Measure.of("size", None).total(self._rows))
        count._counted = self._rows
        return count

    def _shape(self) -> Any:
        return (self._length(), len(self._columns))[: 1 + (self._kind == "frame")]

    @property
    def shape(self) -> Any:
        return self._shape()

    def copy(self, deep: bool = True) -> Any:
        require(deep is True and self._kind, "There is no rule for a shallow copy.")
        return self._like(self._rows)

    def astype(self, dtype: Any) -> Any:
        return self._each(lambda each: cells.converted(each, public(dtype)))

    def clip(self, lower: Any = None, upper: Any = None) -> Any:
        return self._each(lambda each: cells.clipped(each, public(lower), public(upper)))

    def round(self, decimals: int = 0) -> Any:
        require(public(decimals) in range(10), "Round to 0 to 9 decimals.")
        return self._each(lambda each: cells.increasing(np.round, each, decimals))


class RowLabels(StandIn):
    _noun = "the labels of private rows"

    def __init__(self, rows: Rows) -> None:
        self._rows = rows


class Labelled(Table):
    """What pandas's series and frames have, and numpy's arrays lack."""

    @property
    def index(self) -> RowLabels:
        return RowLabels(self._rows)

    @property
    def empty(self) -> Any:
        return self._length() == 0 or not self._columns

    def groupby(self, by: Any = None, *, level: Any = None, **options: Any) -> Any:
        names = list(self._rows.index)
        levels = [names[each] if type(each) is int else each for each in listed(public(level))]
        keys = [(each, self._rows.index[each]) for each in levels] if by is None else None
        require(by is None or level is None, "Group by `by` or by `level`.")
        keys = keys or list(map(self._key, listed(by)))
        require(len(dict(keys)) == len(keys), "Two keys have one name. Rename one.")
        are_columns = all(type(key) in (str, int) and key in self._columns for key in listed(by))
        are_columns &= self._kind == "frame"
        return self.kinds["groups"](self, dict(keys), are_columns, **public(options))

    def _subset(self, names: Any) -> list[Cells]:
        return [
            self._live(name) for name in (self._columns if names is None else listed(public(names)))
        ]

    def dropna(self, *, subset: Any = None) -> Any:
        table = self._like(self._rows)
        for each in self._subset(subset):
            table = (
                table._where(cells.negated(cells.missing(each)))
                if each.bounds.may_be_missing
                else table
            )
        return table

    def _duplicated(self, subset: Any, keep: Any) -> tuple[Rank, Cells]:
        keys, most = self._subset(subset), self._rows.contribution.most
        rank = Rank(current().name(), other_keys(keys), range(most))
        require(public(keep) in ("first", "last"), 'Keep the "first" or the "last".')
        if subset is not None:
            self._rows.require_order()
        return rank, cells.negated(cells.tested(Condition(rank, "<", 1)))

    def duplicated(self, subset: Any = None, keep: Any = "first") -> Any:
        self._rows.require_order()
        return self.kinds["series"](self._rows, {None: self._duplicated(subset, keep)[1]})

    def drop_duplicates(self, subset: Any = None, *, keep: Any = "first") -> Any:
        rank, _ = self._duplicated(subset, keep)
        # Not a filter, since every person keeps a row.
        rows = self._rows.derived(rank).capped(rank.variables, 1)
        if rows.is_ordered:
            return self._like(rows)
        # Other people decide which copy stays, and so its label.
        columns = {name: cells.any_of_equals(each) for name, each in self._columns.items()}
        return self._like(attrs.evolve(rows, sources=frozenset()), columns)

    def sort_values(
        self, by: Any = None, *, ascending: Any = True, kind: Any = None, na_position: Any = "last"
    ) -> Any:
        keys = (
            self._subset(None)
            if by is None
            else [self._key(name)[1] for name in listed(public(by))]
        )
        is_stable = len([*map(cells.settled, keys)]) > 1 or public(kind) in _STABLE_SORTS
        public((ascending, na_position))
        return self._like(self._rows.derived(is_ordered=self._rows.is_ordered and is_stable))

    def sample(self, *, frac: Any, random_state: Any = None) -> Any:
        require(public(frac) == 1, "`sample` has a rule only as a shuffle, with `frac=1`.")
        require(
            random_state is None or type(random_state) is np.random.Generator,
            "With a fixed seed, one person changes how all are shuffled. Leave out `random_state`.",
        )
        return self._like(self._rows.derived(is_ordered=True))

    def reset_index(self, *, drop: bool = False, name: Any = None) -> Any:
        index = self._rows.index
        require(
            public(drop) or index, "A row's number depends on the other rows. Pass `drop=True`."
        )
        rows = self._rows.derived("reset", index={}, sources=frozenset())
        if drop:
            return self._like(rows)
        columns = self._columns
        if self._kind == "series":
            [(own, values)] = columns.items()
            columns = {public(name) or (0 if own is None else own): values}
        require(index.keys().isdisjoint(columns), "A key and a column have one name.")
        return self.kinds["frame"](rows, index | columns)
