"""The values of a table's columns, and the encoding of its rows as strings."""

from collections.abc import Mapping, Sequence
from typing import Any

from dpspec._calling.watchdog import note_headway
from dpspec._values.frames import Column, FrameType, Library
from dpspec._values.identity import Index
from dpspec.definitions._errors import InputError, brief

from ._columns import ColumnValues, distinct, simplest_first
from ._constants import Constant, with_adjacent
from ._dtypes import check_buildable, held_by, inferred, is_missing
from ._space import Field, Row, Space


class RowEncoding:
    """Any choice of a value for each column is a row, and so is each full row to `include`.

    A row to include that lacks some columns adds its values to the others instead.
    """

    def __init__(
        self,
        described: Sequence[ColumnValues],
        include: Sequence[Mapping[Any, Any]],
        library: Library,
        constants: Sequence[Constant],
        seconds: float,
    ) -> None:
        self.columns: list[Column] = []
        self.caveats = [each.caveat for each in described if each.caveat]
        self._library = library
        self._values: list[list[Any]] = []
        self._free: list[int] = []
        whole = [row for row in include if len(row) == len(described) > 1]
        partial = [row for row in include if not len(row) == len(described) > 1]
        wanted = with_adjacent(constants)
        holding = [{c: held[0] for c in wanted if (held := d.holding(c))} for d in described]
        for each, held_constants in zip(described, holding, strict=True):
            added = [row[each.name] for row in partial if each.name in row]
            values = [*each.values(seconds), *held_constants.values(), *each.distinct(constants)]
            self._add(each, values, added, [row[each.name] for row in whole])
        self._indexes = [Index(values) for values in self._values]
        self.constant_codes = [
            {
                constant: code
                for constant, v in held_constants.items()
                if (code := self._code(column, v))
            }
            for column, held_constants in enumerate(holding)
        ]
        """For each column, the character for each of the constants that it can hold."""
        self.space = Space(
            [Field.of(values[:free]) for values, free in zip(self._values, self._free, strict=True)]
        )
        plainest = self.record(self.space.simplest)
        self.included = [row for record in include if (row := self.encoded({**plainest, **record}))]
        self._whole = set(self.included)

    @property
    def names_of_text(self) -> list[Any]:
        return [
            column.name
            for column, values in zip(self.columns, self._values, strict=True)
            if all(type(value) is str or is_missing(value) for value in values)
        ]

    def _add(
        self, described: ColumnValues, values: list[Any], added: list[Any], of_whole_rows: list[Any]
    ) -> None:
        note_headway()
        name, library = described.name, self._library
        column = described.column or inferred(name, [*values, *added, *of_whole_rows], library)
        for value in (*added, *of_whole_rows):
            if not held_by(column, [value], library):
                raise InputError(
                    f"include has {brief(value)} for {name!r}, which its dtype {column.dtype} "
                    "cannot hold. Change the value, or the sample's dtype."
                )
        held = held_by(column, values, library)
        if not held:
            raise InputError(
                f"No value of {name!r}, such as {brief(values[0])}, fits its dtype {column.dtype}. "
                "Narrow its range."
            )
        if len(held) < len(values):
            self.caveats.append(f"No value of {name!r} beyond what {column.dtype} holds was tried.")
        free = simplest_first(held + held_by(column, added, library))
        every = distinct(free + held_by(column, of_whole_rows, library))
        check_buildable(FrameType(library, (column,)), [{name: value} for value in every])
        self.columns.append(column)
        self._free.append(len(free))
        self._values.append(every)

    def holds(self, row: Row) -> bool:
        is_free = all(ord(code) < free for code, free in zip(row, self._free, strict=True))
        return is_free or row in self._whole

    def record(self, row: Row) -> dict[Any, Any]:
        cells = zip(self.columns, self._values, row, strict=True)
        return {column.name: values[ord(code)] for column, values, code in cells}

    def encoded(self, record: Mapping[Any, Any]) -> Row | None:
        """Return None unless each of the record's cells is a known value."""
        codes = [self._code(at, record[column.name]) for at, column in enumerate(self.columns)]
        return "".join(codes) if all(codes) else None

    def _code(self, column: int, value: Any) -> str:
        held = held_by(self.columns[column], [value], self._library)
        position = self._indexes[column].position(held[0]) if held else None
        return "" if position is None else chr(position)
