"""Tables that differ in one row or one person. The mechanism gets them as data frames."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from random import Random
from typing import Any

import attrs

from dpspec._arguments import one_of, whole_number
from dpspec._files._structure import loosely, suggestion
from dpspec._values.frames import Column, FrameType, Library, imported, plain
from dpspec._values.identity import identity
from dpspec._values.objects import without_addresses
from dpspec.definitions._errors import InputError, brief

from ._base import Chain, Pair
from ._columns import ColumnValues, from_sample, from_strategies
from ._constants import assignments
from ._csv_sample import read_sample
from ._dtypes import columns_of, inferred, is_missing, library_of
from ._personal import Sample, refuse_personal
from ._sized import MAX_TRIED_SIZE, SizedDomain, listed_records
from ._space import Neighbours, Person, Space
from ._table_pairs import TablePairs
from ._table_rows import RowEncoding

MAX_COLUMNS = 500
_LIBRARIES = ("pandas", "polars")
_MAX_WORDS = 2000
# Where people have several rows, some in the real data have more than any in its sample.
_LEAST_ROWS_TRIED = 100
# Ids in text have a fixed width, so that they sort as their numbers do.
_TEXT_ID = "p{:06d}"
_ID_DTYPES = (
    "int32",
    "int64",
    "uint32",
    "uint64",
    "float64",
    "str",
    "string",
    "large_string",
    "object",
)
SAMPLE_CAVEAT = (
    "Columns come from a sample: their rounded ranges and their categories can appear in this "
    "report. Numbers beyond the sample were tried too, but no other category or date. To set a "
    "column's values yourself, describe it."
)


def tables(
    columns: Any = None,
    *,
    sample: Any = None,
    person: str | None = None,
    max_rows_per_person: int | None = None,
    relation: str | None = None,
    min_size: int = 0,
    max_size: int | None = None,
    include: Any = (),
    library: str | None = None,
) -> "Tables":
    """Return tables of `min_size` to `max_size` rows (20 unless told), or people if there are any.

    The mechanism gets a new DataFrame on each call, whose dtypes never depend on its rows.

    Args:
        columns: a dict of a Hypothesis strategy for each column; or else the `sample`.
        sample: a DataFrame or the path of a CSV file, for the columns that have no strategy. Its
            rounded ranges and its categories can appear in reports, so a column that seems to
            identify people is refused.
        person: the column that says whose a row is. A sample must have it; otherwise it is added.
            Neighbours then differ in all the rows of one person.
        max_rows_per_person: needed with `person`, unless there is a sample: then it is well above
            the sample's most, or 1 if nobody there has two rows.
        relation: "add-remove", the default with `person`, or "replace", the default without.
        include: rows that must be tried, as dicts or a DataFrame. One that names only some
            columns adds its values to them.
        library: "pandas" or "polars". The default is pandas, or that of the sample.
    """
    if sample is None and columns is not None and not isinstance(columns, Mapping):
        columns, sample = {}, columns
    columns = {} if columns is None else columns
    if not isinstance(columns, Mapping):
        raise InputError(
            f"Beside a sample, columns={brief(columns)} is not allowed. Pass a dict of strategies."
        )
    own = library_of(sample)
    name = one_of((own or "pandas") if library is None else library, "library", _LIBRARIES)
    chosen: Library = "polars" if name == "polars" else "pandas"
    imported(chosen)
    if person is not None and type(person) is not str:
        raise InputError(f"person={brief(person)} is no name of a column. Pass one, as text.")
    if person is not None and _matching(person, list(columns)):
        raise InputError(
            f"{person!r} is the person's column, whose ids dpspec makes up. Give it no strategy."
        )
    described, owners = from_strategies(columns, chosen), None
    if sample is not None:
        described, owners = _of_sample(_sampled(sample, chosen), described, person, chosen)
    if not 1 <= len(described) <= MAX_COLUMNS:
        raise InputError(
            f"The table has {len(described):,} columns{' beside the person' * bool(person)}. "
            f"Describe from 1 to {MAX_COLUMNS}."
        )
    if person is None and max_rows_per_person is not None:
        raise InputError(
            "max_rows_per_person is given, but no column says whose a row is. Name one with "
            "`person`."
        )
    if person is not None:
        owners = owners or _Owners(inferred(person, [0], chosen))
        if max_rows_per_person is not None:
            most = whole_number(max_rows_per_person, "max_rows_per_person", 1)
            owners = attrs.evolve(owners, most_rows=most, is_limit_guessed=False)
        if not owners.most_rows:
            raise InputError(
                f"Nothing says how many rows one {person!r} may have. Give max_rows_per_person: "
                "the most that the data can hold, which may be more than the mechanism keeps."
            )
    if relation is None:
        relation = "replace" if person is None else "add-remove"
    rows = _included(include, [each.name for each in described], owners)
    sampled = len(described) > len(columns)
    return Tables(described, owners, rows, chosen, sampled, relation, min_size, max_size)


@attrs.frozen
class _Owners:
    """The column of persons, and its `place` among the others. Ids are made up, never sampled."""

    column: Column
    place: int = 0
    is_text: bool = False
    most_rows: int = 0
    is_limit_guessed: bool = False

    def id_of(self, number: int) -> int | str:
        return _TEXT_ID.format(number) if self.is_text else number

    def number_of(self, cell: object) -> int | None:
        digits = str(cell).removeprefix("p") if isinstance(cell, int | str) else ""
        is_number = re.fullmatch("[0-9]{1,6}", digits) and int(digits) <= MAX_TRIED_SIZE
        return int(digits) if is_number and self.id_of(int(digits)) == cell else None


def _matching(wanted: Any, names: Sequence[Any]) -> list[Any]:
    """Return the name itself, or else those that differ only in case, spaces and dashes."""
    if wanted in names:
        return [wanted]
    return [name for name in names if loosely(str(name)) == loosely(str(wanted))]


def _column_called(wanted: Any, names: Sequence[Any], asker: str) -> Any:
    matching = _matching(wanted, names)
    if not matching:
        remedy = suggestion(str(wanted), map(str, names))
        raise InputError(f"{asker} has the unknown column {brief(wanted)}. {remedy}")
    if len(matching) > 1:
        raise InputError(
            f"{asker} has the column {brief(wanted)}, which could be any of {brief(matching)}. "
            "Write it exactly."
        )
    return matching[0]


def _by_column(given: Mapping[Any, Any], names: Sequence[Any], asker: str) -> dict[Any, Any]:
    found = {_column_called(name, names, asker): value for name, value in given.items()}
    if len(found) < len(given):
        raise InputError(f"{asker} names a column twice, in {brief(list(given))}. Remove one.")
    return found


def _sampled(sample: Any, library: Library) -> Sample:
    if isinstance(sample, str | os.PathLike):
        return [(name, cells, None) for name, cells in read_sample(os.fspath(sample)).items()]
    if library_of(sample) is None:
        raise InputError(
            f"{brief(sample)} describes no table. Pass a dict of strategies, such as "
            "{'cost': st.floats(0, 100)}, a sample DataFrame, or the path of a CSV file."
        )
    is_own = library_of(sample) == library
    return [(each.name, cells, each if is_own else None) for each, cells in columns_of(sample)]


def _of_sample(
    sample: Sample, given: list[ColumnValues], person: str | None, library: Library
) -> tuple[list[ColumnValues], _Owners | None]:
    """Return the sample's columns in its own order, with those that are `given` in their places."""
    names = [name for name, _, _ in sample]
    by_name = _by_column({each.name: each for each in given}, names, "`columns`")
    owners, persons = None, None
    if person is not None:
        place = names.index(_column_called(person, names, "`person`"))
        name, cells, column = sample[place]
        sample, persons = sample[:place] + sample[place + 1 :], list(map(identity, cells))
        owners = _owners_of(name, cells, column, place, library)
    refuse_personal([each for each in sample if each[0] not in by_name], persons)
    return [
        attrs.evolve(by_name[name], name=name)
        if name in by_name
        else from_sample(name, cells, column, library)
        for name, cells, column in sample
    ], owners


def _owners_of(
    name: Any, cells: list[Any], column: Column | None, place: int, library: Library
) -> _Owners:
    rows = Counter(identity(cell) for cell in cells if not is_missing(cell))
    is_text = any(type(cell) is str for cell in cells)
    # A categorical dtype would list the ids, and a narrow one would run out of them.
    if column is None or column.dtype.lower().removesuffix("[pyarrow]") not in _ID_DTYPES:
        column = inferred(name, ["" if is_text else 0], library)
    is_text |= "str" in column.dtype.lower()
    most = max(rows.values(), default=0)
    if most > 1:
        most = max(2 * most, _LEAST_ROWS_TRIED)
    return _Owners(column, place, is_text, most, is_limit_guessed=True)


def _included(include: Any, names: list[Any], owners: _Owners | None) -> list[dict[Any, Any]]:
    if library_of(include):
        cells = {column.name: cells for column, cells in columns_of(include)}
        include = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
    person = [owners.column.name] if owners else []
    rows = []
    for row in listed_records(include):
        if not isinstance(row, Mapping):
            raise InputError(
                f"include has {brief(row)}, which is no row. Pass a list of dicts, such as "
                f"[{{{names[0]!r}: ...}}]."
            )
        named = _by_column(row, [*names, *person], "include")
        rows.append({name: plain(cell) for name, cell in named.items() if name not in person})
    return rows


class Tables(SizedDomain):
    """A key encodes each row in turn: its owner's number, or chr(0) if none, and then its cells."""

    def __init__(
        self,
        described: Sequence[ColumnValues],
        owners: _Owners | None,
        include: list[dict[Any, Any]],
        library: Library,
        sampled: bool,
        relation: str,
        least: int,
        most: int | None,
    ) -> None:
        super().__init__(relation, least, most)
        self._described, self._owners, self._include = described, owners, include
        self._library, self._sampled = library, sampled
        if owners:
            self.allow_rows(owners.most_rows, "max_rows_per_person")

    @property
    def person(self) -> Any:
        """The name of the column that says whose a row is, or None."""
        return self._owners.column.name if self._owners else None

    @property
    def max_rows_per_person(self) -> int:
        return self._max_records

    @property
    def min_size(self) -> int:
        return self._least

    @property
    def objects_of_text(self) -> list[Any]:
        """The columns whose dtype is object, and whose values are all text or missing."""
        names = self._contents.names_of_text
        if self._owners and self._owners.is_text:
            names.append(self.person)
        return [c.name for c in self.frame.columns if c.name in names and c.dtype == "object"]

    def __str__(self) -> str:
        unit = "rows"
        if self._owners:
            unit = f"people in {self.person!r}, each with up to "
            unit += f"{self._max_records:,} row{'s' * (self._max_records > 1)}"
        columns = "; ".join(f"{each.name}: {each.words}" for each in self._described)
        columns += f"; and {self._include!r}" if self._include else ""
        words = without_addresses(columns)[:_MAX_WORDS]
        return f"{self._library} tables of {self._size_words} {unit} ({words})"

    def caveats(self) -> tuple[str, ...]:
        # Collecting may have failed, and the report on that asks for the caveats too.
        of_columns = self._contents.caveats if "_contents" in vars(self) else ()
        of_sample = [SAMPLE_CAVEAT] * self._sampled
        if self._owners and self._owners.is_limit_guessed:
            of_sample.append(
                f"No person with more rows than {self._max_records:,} was tried. Give "
                "max_rows_per_person to change that."
            )
        return (*super().caveats(), *of_sample, *of_columns)

    @cached_property
    def _contents(self) -> RowEncoding:
        constants, seconds = self._constants, self._seconds_of_draws
        return RowEncoding(self._described, self._include, self._library, constants, seconds)

    @property
    def _space(self) -> Space:
        return self._contents.space

    def _persons_with_constants(self, template: Person, random: Random) -> Iterator[Person]:
        places = {each.name: place for place, each in enumerate(self._described)}
        codes = dict(zip(places, self._contents.constant_codes, strict=True))
        for values in assignments(self._constants, [*places], lambda n, v: v in codes[n], random):
            rows = template
            for name, value in values.items():
                rows = self._space.filled(rows, places[name], codes[name][value])
            yield rows

    def _owner(self, record: Any) -> Hashable:
        owners = self._owners if type(record) is dict else None
        return owners and owners.number_of(record.get(owners.column.name))

    def length(self, key: str) -> int:
        return len(key) // (len(self._described) + 1)

    @property
    def frame(self) -> FrameType:
        columns = list(self._contents.columns)
        if self._owners:
            columns.insert(self._owners.place, self._owners.column)
        return FrameType(self._library, tuple(columns))

    def _rows(self, key: str) -> list[str]:
        width = len(self._described) + 1
        return [key[start : start + width] for start in range(0, len(key), width)]

    def data(self, key: str) -> list[Any]:
        rows, names = self._rows(key), [column.name for column in self.frame.columns]
        records = {}
        for row in set(rows):
            cells = list(self._contents.record(row[1:]).values())
            if self._owners:
                cells.insert(self._owners.place, self._owners.id_of(ord(row[0])))
            records[row] = dict(zip(names, cells, strict=True))
        return [records[row].copy() for row in rows]

    def key_of(self, data: list[Any]) -> str | None:
        names, rows, owners = {column.name for column in self.frame.columns}, [], self._owners
        for record in data:
            if type(record) is not dict or record.keys() != names:
                return None
            number = owners.number_of(record[owners.column.name]) if owners else 0
            if number is None or (row := self._contents.encoded(record)) is None:
                return None
            rows.append(chr(number) + row)
        key = "".join(rows)
        return key if self._holds(self._split(key)) else None

    def _split(self, key: str) -> list[Person]:
        """Return the rows of each person, with their owner's number."""
        rows = self._rows(key)
        if not self._owners:
            return [(row,) for row in rows]
        return [tuple(own) for _, own in itertools.groupby(rows, lambda row: row[0])]

    def _holds(self, persons: Sequence[Person]) -> bool:
        is_apart = not self._owners or len({rows[0][0] for rows in persons}) == len(persons)
        cells = {row[1:] for rows in persons for row in rows}
        return (
            self._fits(len(persons))
            and is_apart
            and all(len(rows) <= self._max_records for rows in persons)
            and all(map(self._contents.holds, cells))
        )

    def _are_swappable(self, old: Person, new: Person) -> bool:
        """A person's rows may be replaced, but their id stays."""
        return old[0][0] == new[0][0]

    def _rows_of(self, part: Person) -> Person:
        return tuple(row[1:] for row in part)

    def _encoded(self, persons: Iterable[Person], first_number: int = 0) -> str:
        numbers = itertools.count(first_number) if self._owners else itertools.repeat(0)
        numbered = zip(map(chr, numbers), persons, strict=False)
        return "".join(number + row for number, rows in numbered for row in rows)

    def _pair(self, pair: Neighbours) -> Pair:
        """The person who differs gets the highest number, wherever their rows are."""
        old, new = (self._encoded([rows], len(pair.shared)) for rows in (pair.old, pair.new))
        before = self._encoded(pair.shared[: pair.place])
        after = self._encoded(pair.shared[pair.place :], pair.place)
        return before + old + after, before + new + after

    @cached_property
    def _proposer(self) -> TablePairs:
        return TablePairs(self._space, self._sizes, self._contents.included)

    def pairs(self, random: Random) -> Iterator[Pair]:
        pairs = self._valid(map(self._pair, self._proposer.pairs(random)))
        if (first := next(pairs, None)) is None:
            raise InputError(
                "Each column has only one value, so nothing can replace a row. Widen a column, "
                "or pass relation='add-remove'."
            )
        return itertools.chain([first], pairs)

    def chains(self, random: Random) -> Iterator[Chain]:
        return map(self._chain, self._proposer.full_tables(random))

    def _chain(self, end: tuple[Person, ...]) -> Chain:
        """Return the path to a full table: from the fewest persons, or from their opposites."""
        least, space = self._least, self._space
        if self._adds:
            return Chain(len(end) - least, lambda step: self._encoded(end[: least + step]))
        opposites = {rows: space.opposite(rows, range(len(space.fields))) for rows in set(end)}
        start = tuple(opposites[rows] for rows in end)
        return Chain(len(end), lambda step: self._encoded(end[:step] + start[step:]))
