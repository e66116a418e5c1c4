"""The rows that a domain has, field by field, and the persons and neighbours made of them.

A row is encoded as a string with one character for each field, whose code point is the index of
that field's value. chr(0) is the simplest value. Strings are compact, and quick to splice and hash.
"""

import datetime
import math
import numbers
import operator
from collections.abc import Sequence
from decimal import Decimal
from random import Random
from typing import Any

import attrs

from dpspec._values.outputs import flattened

from ._sequences import early_index, repeated, weighted_choice

Row = str
# The rows that are added or replaced together. If a domain has no people, each row is one person.
Person = tuple[Row, ...]
# Two neighbouring datasets, as strings with one character for each person.
EncodedPair = tuple[str, str]

# A number with no more values than this may well be a code for a category.
_MAX_CODES = 32
_NUMBER_SHARES = {"bound": 0.6, "special": 0.15, "any": 0.25}
_QUANTITIES = (numbers.Real, Decimal, datetime.date, datetime.time, datetime.timedelta)
_MAX_FIELDS = 24


@attrs.frozen
class Field:
    """The values of a field: the `usual` ones, ascending if it `is_ordered`, and `special` ones.

    Missing values and infinities are special. A number's simplest value counts as both.
    """

    usual: str
    special: str
    is_ordered: bool

    @classmethod
    def of(cls, values: Sequence[Any]) -> "Field":
        special = "".join(chr(code) for code, value in enumerate(values) if is_special(value))
        usual = [code for code, value in enumerate(values) if not is_special(value)]
        if not usual:
            return cls(special, "", False)
        ordered = ascending([values[code] for code in usual])
        if ordered is None:
            return cls("".join(map(chr, usual)), special, False)
        return cls("".join(chr(usual[place]) for place in ordered), special + chr(usual[0]), True)

    @property
    def low(self) -> str:
        return self.usual[0]

    @property
    def high(self) -> str:
        return self.usual[-1]

    @property
    def is_category(self) -> bool:
        return not self.is_ordered or len(self.usual) <= _MAX_CODES

    def any(self, random: Random) -> str:
        """Return a value: categories are equally likely, and a number is most often a bound."""
        kind = weighted_choice(random, _NUMBER_SHARES) if self.is_ordered else "category"
        if kind == "bound":
            return random.choice([self.low, self.high])
        options = {"special": self.special, "any": self.usual}
        return random.choice(options.get(kind, self.usual + self.special))

    def spread(self, count: int) -> str:
        """Return `count` values as distinct as can be, each about equally often."""
        size = len(self.usual)
        if self.is_category or count >= size:
            return repeated(self.usual, count)
        steps = max(count - 1, 1)
        return "".join(self.usual[(size - 1) * (steps - step) // steps] for step in range(count))

    def opposite(self, value: str) -> str:
        """Return the farther bound of a number, or the next category."""
        place = self.usual.find(value)
        if self.is_ordered:
            return self.high if 2 * place < len(self.usual) - 1 else self.low
        return self.usual[(place + 1) % len(self.usual)]


def is_special(value: Any) -> bool:
    if isinstance(value, Decimal):
        return not value.is_finite()
    return value is None or (isinstance(value, float) and not math.isfinite(value))


def ascending(values: Sequence[Any]) -> list[int] | None:
    """Return the positions of numbers or times from least to greatest; None for other values."""
    if not all(type(value) is not bool and isinstance(value, _QUANTITIES) for value in values):
        return None
    try:
        return sorted(range(len(values)), key=values.__getitem__)
    except TypeError:
        return None


class Space:
    """Rows whose fields are independent: any choice of a value for each makes one."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self.fields = fields

    @property
    def simplest(self) -> Row:
        return chr(0) * len(self.fields)

    def any(self, random: Random) -> Row:
        return "".join(field.any(random) for field in self.fields)

    def put(self, row: Row, column: int, value: str) -> Row:
        """Return the row that has this value, and is otherwise most like `row`."""
        return row[:column] + value + row[column + 1 :]

    def filled(self, rows: Person, column: int, values: str) -> Person:
        """Return the rows with these values down a column, repeated as need be."""
        return tuple(
            self.put(row, column, values[place % len(values)]) for place, row in enumerate(rows)
        )

    def opposite(self, rows: Person, columns: Sequence[int]) -> Person:
        for column in columns:
            values = "".join(self.fields[column].opposite(row[column]) for row in rows)
            rows = self.filled(rows, column, values)
        return rows

    def crossed(self, rows: Person, column: int, others: Sequence[int]) -> Person:
        """Spread a column evenly, and so that rows which agree in the `others` differ in it."""
        groups: dict[str, list[int]] = {}
        for place, row in enumerate(rows):
            groups.setdefault("".join(row[other] for other in others), []).append(place)
        places = [place for group in groups.values() for place in group]
        values = dict(zip(places, self.fields[column].spread(len(rows)), strict=True))
        return tuple(self.put(row, column, values[place]) for place, row in enumerate(rows))


@attrs.frozen
class Neighbours:
    """The `shared` persons, with `old` at `place` on one side and `new` on the other.

    `old` is empty where `new` is added.
    """

    shared: tuple[Person, ...]
    place: int
    old: Person
    new: Person

    @classmethod
    def last(cls, shared: Sequence[Person], old: Person, new: Person) -> "Neighbours":
        return cls(tuple(shared), len(shared), old, new)

    def sharing(self, shared: Sequence[Person]) -> "Neighbours":
        """Return the same change to other persons. If the change came last, it still does."""
        is_last = self.place == len(self.shared)
        place = len(shared) if is_last else min(self.place, len(shared))
        return Neighbours(tuple(shared), place, self.old, self.new)

    def side(self, rows: Person) -> tuple[Person, ...]:
        return (*self.shared[: self.place], *([rows] if rows else []), *self.shared[self.place :])


@attrs.frozen
class Sizes:
    """An input has `least` to `most` persons, each with up to `rows` rows.

    Its neighbour `adds` a person, or else replaces one.
    """

    least: int
    most: int
    rows: int
    adds: bool

    @property
    def smallest(self) -> int:
        """The least size of an input in which a person can be added or replaced."""
        return self.least if self.adds else max(self.least, 1)

    @property
    def largest(self) -> int:
        return self.most - 1 if self.adds else self.most

    @property
    def min_shared(self) -> int:
        """The fewest persons that two neighbours have in common."""
        return self.least if self.adds else self.smallest - 1

    @property
    def max_shared(self) -> int:
        return self.most - 1

    def any_shared(self, random: Random) -> int:
        """Return a number of persons to share, most often a small one."""
        return self.min_shared + early_index(random, self.max_shared - self.min_shared + 1)

    def nearest(self, size: int) -> int:
        return min(max(size, self.smallest), self.largest)

    def changed(self, base: str, new: str, place: int | None = None) -> EncodedPair:
        """Return `base`, and its neighbour with `new` at `place` or else at the end."""
        last = len(base) if self.adds else len(base) - 1
        place = last if place is None else min(place, last)
        return base, base[:place] + new + base[place + (not self.adds) :]


def fields_of(record: Any) -> dict[str, float | str]:
    try:
        return {n: v for n, v in flattened(record).items() if not n.startswith(("ord(", "("))}
    except Exception:
        return {}


def in_order(records: Sequence[Any]) -> list[int]:
    """Return the positions of the records from least to greatest, field by field."""

    def fields(position: int) -> list[tuple[bool, float | str]]:
        return [(isinstance(v, str), v) for v in fields_of(records[position]).values()]

    return sorted(range(len(records)), key=fields)


class RecordSpace(Space):
    """Only the given records are rows, since a strategy may tie its fields together.

    A row's last field is its record's position, which tells apart those that look alike.
    """

    def __init__(self, records: Sequence[Any]) -> None:
        flat = [fields_of(record) for record in records]
        fields: list[Field] = []
        columns = []
        for name in dict.fromkeys(name for each in flat for name in each):
            values = list(dict.fromkeys(each.get(name) for each in flat))
            if len(values) > 1:
                codes = {value: chr(code) for code, value in enumerate(values)}
                fields.append(Field.of(values))
                columns.append([codes[each.get(name)] for each in flat])
            if len(fields) == _MAX_FIELDS:
                break
        positions = "".join(map(chr, range(len(records))))
        super().__init__([*fields, Field(positions, "", False)])
        self.rows = ["".join(row) for row in zip(*columns, positions, strict=True)]
        self._having: dict[tuple[int, str], list[Row]] = {}
        for row in self.rows:
            for cell in enumerate(row):
                self._having.setdefault(cell, []).append(row)
        self._nearest: dict[tuple[Row, int, str], Row] = {}

    def any(self, random: Random) -> Row:
        return self.rows[early_index(random, len(self.rows))]

    def put(self, row: Row, column: int, value: str) -> Row:
        if (row, column, value) not in self._nearest:
            self._nearest[row, column, value] = max(
                self._having[column, value], key=lambda other: sum(map(operator.eq, row, other))
            )
        return self._nearest[row, column, value]
