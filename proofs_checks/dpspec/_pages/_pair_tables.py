"""Two neighbouring datasets side by side, with the rows in which they differ marked."""

from collections import Counter
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from dpspec._files._markup import tag
from dpspec._reports.wording import counted
from dpspec._values.record_source import dataset_source
from dpspec._values.records import identity

# A longer table shows only the differing rows, with a few on each side.
_WHOLE_UP_TO = 12
_CONTEXT = 2
_MOST_ROWS = 200
_MOST_COLUMNS = 40
_LONGEST_CELL = 300


def pair_tables(first: list[Any], second: list[Any]) -> Element:
    """Return a table for each dataset. Records that are dicts with the same keys get columns."""
    columns = _columns([*first, *second])
    marks = differing(first, second)
    return tag(
        "div",
        _table("First", first, marks[0], columns),
        _table("Second", second, marks[1], columns),
        class_="pair",
    )


def differing(first: list[Any], second: list[Any]) -> tuple[set[int], set[int]]:
    """Return the positions in each dataset of the rows that the other lacks."""
    left, right = [*map(identity, first)], [*map(identity, second)]
    if len(left) > len(right):
        of_second, of_first = differing(second, first)
        return of_first, of_second
    if len(left) == len(right):
        changed = {
            at for at, (one, other) in enumerate(zip(left, right, strict=True)) if one != other
        }
        return changed, changed
    added: set[int] = set()
    for at, row in enumerate(right):
        if left[at - len(added) : at - len(added) + 1] != [row]:
            added.add(at)
    if len(added) == len(right) - len(left):
        return set(), added
    return _unmatched(left, right), _unmatched(right, left)


def _unmatched(rows: list[str], others: list[str]) -> set[int]:
    unmatched, positions = Counter(others), set()
    for at, row in enumerate(rows):
        unmatched[row] -= 1
        if unmatched[row] < 0:
            positions.add(at)
    return positions


def _columns(records: list[Any]) -> list[str] | None:
    if not records or not all(type(record) is dict for record in records):
        return None
    names = list(records[0])
    named = 0 < len(names) <= _MOST_COLUMNS and all(isinstance(name, str) for name in names)
    return names if named and all(list(record) == names for record in records) else None


def _table(title: str, records: list[Any], marks: set[int], columns: list[str] | None) -> Element:
    names = columns or ["record"]
    head = tag("tr", *(tag("th", name, scope="col") for name in ["row", *names]))
    body = tag("tbody", *_rows(records, marks, columns))
    size = counted(len(records), "row")
    table = tag("table", tag("thead", head), body)
    return tag("div", tag("p", f"{title}, {size}", class_="legend"), table, class_="overview")


def _rows(records: list[Any], marks: set[int], columns: list[str] | None) -> Iterator[Element]:
    near = {at + by for at in marks or {0} for by in range(-_CONTEXT, _CONTEXT + 1)}
    shown = [at for at in range(len(records)) if at in near or len(records) <= _WHOLE_UP_TO]
    shown = sorted(sorted(shown, key=lambda at: at not in marks)[:_MOST_ROWS])
    for before, at in zip([-1, *shown], [*shown, len(records)], strict=True):
        if left_out := at - before - 1:
            gap = f"… {counted(left_out, 'more row')}"
            yield tag("tr", tag("td", gap, colspan=1 + len(columns or [0]), class_="quiet"))
        if at < len(records):
            values = records[at].values() if columns else [records[at]]
            number = tag("th", f"{at + 1}{' ≠' * (at in marks)}", scope="row")
            cells = (tag("td", tag("code", _cell(value))) for value in values)
            yield tag("tr", number, *cells, class_="differs" if at in marks else "same")


def _cell(value: Any) -> str:
    text = dataset_source([value])[1:-1]
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…"
