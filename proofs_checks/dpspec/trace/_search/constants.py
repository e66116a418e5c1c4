"""The numbers, texts and dates that a mechanism's code mentions, to be tried as inputs."""

import contextlib
import datetime
import dis
import enum
import functools
import inspect
import itertools
import numbers
import re
import sys
from collections import Counter, deque
from collections.abc import Hashable, Iterator, Sized
from decimal import Decimal
from types import FrameType
from typing import Any

import attrs
import numpy as np

from dpspec._values.objects import CONTAINERS, attributes, closure, is_a, is_installed, signature
from dpspec.domains._constants import Constant
from dpspec.trace._core.calls import Caller
from dpspec.trace._core.following.marks import is_marked
from dpspec.trace._core.following.script import Script
from dpspec.trace._core.source import OwnCode, is_infrastructure

_MOST_CONSTANTS, _LONGEST_TEXT, _LARGEST_NUMBER = 300, 100, 1e30
# A longer list is taken to be a lookup table, and not a list of thresholds.
_MOST_LIMITS_IN_A_LIST = 12
_FEW_ROWS, _MOST_ROWS, _MOST_COLUMNS = 40, 200_000, 20
_MOST_OF_A_KIND = 4
_DEEPEST = 3
_NAMES_BEFORE = 3
_MOST_WORDS = 6
_SEPARATORS = (" ", ",", ";", "|")
_LOADS_BY_NUMBER = ("LOAD_COMMON_CONSTANT", "LOAD_SPECIAL")
_SIDES = {">": 1, "<": -1}
_PATTERN_SYNTAX = re.compile(r"\\[dwsb.]|\[.+\]|\.[*+]")
_LITERALS, _MOST_LITERALS = re.compile(r"'([^']+)'|(?<![\w.:{-])(-?\d+\.?\d*)(?![\w:}-])"), 10
_DATE_PARTS = 3
_YEARS, _LEAP_YEAR = range(1900, 2200), 2024
# Where a count stops being exact, by the names of its type.
_LIMITS_OF_TYPES = {
    "float16": 2**11,
    "half": 2**11,
    "int16": 2**15,
    "short": 2**15,
    "uint16": 2**16,
}


@attrs.frozen
class Constants:
    """`values` are in the code's own order. `limits` are numbers that may be thresholds."""

    values: list[Constant]
    limits: list[float]


def constants_of(code: OwnCode, computed: list[tuple[str, list[Any]]]) -> Constants:
    """`computed` has the cells of the variables that a call works out without the data."""
    named, values, limits = _by_name(code), list[Constant](), list[float]()
    own = [each for each in code.code if not is_installed(each.co_filename)] or code.code
    for each in own:
        before: deque[str] = deque(maxlen=_NAMES_BEFORE)
        for instruction, following in itertools.pairwise(dis.get_instructions(each)):
            side = _SIDES.get(following.argval, 0) if following.opname == "COMPARE_OP" else 0
            read = _read_by(instruction)
            is_name = instruction.opcode not in dis.hasconst and not isinstance(read, int)
            names = [n for n in (read if type(read) is tuple else [read]) if isinstance(n, str)]
            for held in [v for name in names for v in named.get(name, ())] if is_name else [read]:
                cells = [cell for each in _notable_cells(held) for cell in _plain(each)]
                values += [Constant(cell, tuple(before), side) for cell in cells]
                if len(cells) <= _MOST_LIMITS_IN_A_LIST:
                    limits += [cell for cell in cells if isinstance(cell, int | float)]
            for name in names:
                before.append(name)
                limits += [_LIMITS_OF_TYPES[n] for n in [name.lower()] if n in _LIMITS_OF_TYPES]
    values = [*_joined_texts(values), *_dates(values), *values]
    known = {each.value for each in values}
    for name, held in computed:
        cells = [cell for each in held for cell in _plain(each) if cell not in known]
        values += [Constant(cell, (name,)) for cell in cells]
        if len(held) == 1:
            limits += [cell for cell in cells if isinstance(cell, int | float)]
    values = list(dict.fromkeys(values))
    return Constants(values[:_MOST_CONSTANTS], list(dict.fromkeys(limits)))


def computed_values(caller: Caller, datasets: list[list[Any]]) -> list[tuple[str, list[Any]]]:
    """Return the variables that depend on neither the data nor the noise, such as bin edges."""
    seen = []
    for seed, data in enumerate(datasets):
        variables: dict[tuple[int, str], Any] = {}
        caller.call(data, Script(seed=seed), None, _recording(caller.code, variables))
        seen.append({k: list(_notable_cells(v)) for k, v in variables.items() if not is_marked(v)})
    first, *others = seen
    return [
        (key[1], cells)
        for key, cells in first.items()
        if all(repr(other.get(key)) == repr(cells) for other in others)
    ]


@contextlib.contextmanager
def _recording(code: OwnCode, variables: dict[tuple[int, str], Any]) -> Iterator[None]:
    """Put the local variables of each user function in `variables`, when it first returns."""
    waiting = {id(each) for each in code.code if not is_installed(each.co_filename)}

    def on_event(frame: FrameType, event: str, _: Any) -> Any:
        if event == "return":
            variables.update({(id(frame.f_code), name): v for name, v in frame.f_locals.items()})
        return on_event

    def on_call(frame: FrameType, *_: Any) -> Any:
        if id(frame.f_code) not in waiting:
            return None
        waiting.remove(id(frame.f_code))
        frame.f_trace_lines = False
        return on_event

    outer = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(outer)


def _read_by(instruction: dis.Instruction) -> Any:
    """Return the constant, name or names that it loads, as Python 3.11 would have them."""
    name, read = instruction.opname, instruction.argval
    if "LOAD_" not in name or name in _LOADS_BY_NUMBER:
        return None
    if name == "STORE_FAST_LOAD_FAST":
        return read[1]
    return (read.start, read.stop, read.step) if type(read) is slice else read


def _by_name(code: OwnCode) -> dict[str, list[Any]]:
    """Return what each global, attribute, parameter or variable of a closure may stand for."""
    spaces: list[Any] = [
        {word: space[word] for word in code.words & space.keys()} for space in code.namespaces
    ]
    for value in code.objects.values():
        if is_a(value, type):
            spaces.append(vars(value))
        elif is_a(value, functools.partial):
            with contextlib.suppress(TypeError, ValueError):
                bound = signature(value.func).bind_partial(*value.args, **value.keywords)
                spaces.append(bound.arguments)
        elif not is_infrastructure(value) and not inspect.ismodule(value):
            spaces.append(attributes(value))
    for function in code.functions:
        parameters = signature(function, follow_wrapped=False).parameters.values()
        spaces.append({each.name: each.default for each in parameters})
        spaces.append(closure(function))
    named: dict[str, list[Any]] = {}
    for name, value in (item for space in spaces for item in list(space.items())):
        if not str(name).startswith("__"):
            named.setdefault(name, []).append(value)
    return named


def _plain(value: Any) -> Iterator[Any]:
    """Yield a constant as Python's own number, text or date, and what a text spells."""
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]")
    value = value.item() if isinstance(value, np.generic) else value
    value = value.value if isinstance(value, enum.Enum) else value
    value = value.pattern if isinstance(value, re.Pattern) else value
    # A query has its constants inside its text.
    for quoted, number in _LITERALS.findall(value)[:_MOST_LITERALS] if type(value) is str else ():
        yield from _plain(float(number) if number else quoted)
    if isinstance(value, str) and len(value) <= _LONGEST_TEXT:
        # It loads Hypothesis, which is slow.
        from dpspec.domains._constant_records import matching_text

        yield from matching_text(value) if _PATTERN_SYNTAX.search(value) else [str(value)]
        with contextlib.suppress(ValueError):
            yield datetime.datetime.fromisoformat(value).replace(tzinfo=None)
        if 1 < len(words := re.findall(r"\w\w+", value)) <= _MOST_WORDS:
            yield from words
    elif isinstance(value, datetime.date) and value == value:
        time = value.time() if isinstance(value, datetime.datetime) else datetime.time()
        yield datetime.datetime.combine(value, time)
    elif _is_number(value) and value == value and abs(value) < _LARGEST_NUMBER:
        yield int(value) if value == int(value) else float(value)


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool)


def _joined_texts(values: list[Constant]) -> list[Constant]:
    """One text may hold several keywords."""
    texts = list(dict.fromkeys(c.value for c in values if isinstance(c.value, str)))
    words = [text for text in texts if len(text.split()) < _MOST_WORDS]
    separators = [each for each in _SEPARATORS if each == " " or each in texts]
    return [Constant(each.join(words)) for each in separators] if len(words) > 1 else []


def _dates(values: list[Constant]) -> Iterator[Constant]:
    """As in `date(2024, 2, 29)`, or in tests of a year, a month and a day."""
    for at, first in enumerate(values):
        parts = [each.value for each in values[at : at + _DATE_PARTS]]
        for date in (parts, [parts[0], 1, 1], [_LEAP_YEAR, *parts[:2]]):
            with contextlib.suppress(TypeError, ValueError, OverflowError):
                if date[0] in _YEARS:
                    yield Constant(datetime.datetime(*date), first.names)


def _notable_cells(value: Any, depth: int = _DEEPEST) -> Iterator[Any]:
    """Yield the value itself, unless it is a container, an array or a frame.

    Of such a table, yield all the cells if it is small, or else those that stand out.
    """
    if (columns := _columns(value)) is None:
        yield value
        return
    count = len(columns[0]) if columns and depth else 0
    rows: Any = range(count)
    if count > _FEW_ROWS:
        # A key that is written with a stray zero or space stands out by its length.
        widths = [list(map(len, each)) for each in columns if set(map(type, each)) == {str}]
        odd = [row for column in (*columns, *widths) for row in _odd_rows(column)]
        rows = dict.fromkeys([*odd, 0, count - 1])
        yield from (key for column in columns for key in _gaps(column))
    for row, column in itertools.product(rows, columns):
        yield from _notable_cells(column[row], depth - 1)


def _columns(value: Any) -> list[list[Any]] | None:
    kind = type(value)
    is_table = hasattr(kind, "to_numpy") and hasattr(kind, "__len__")
    if not (is_table or is_a(value, (*CONTAINERS, range)) or (kind is np.ndarray and value.ndim)):
        return None
    if len(value) > _MOST_ROWS:
        return []
    if is_a(value, dict):
        return [list(value), list(value.values())]
    if is_table or kind is np.ndarray:
        cells = np.asarray(value.to_numpy() if is_table else value)
        columns: Any = cells.reshape(len(cells), -1).T[:_MOST_COLUMNS] if cells.size else []
        is_labelled = hasattr(kind, "iloc") and type(value.index).__name__ != "RangeIndex"
        return list(map(list, [*([value.index] if is_labelled else []), *columns]))
    # A set of texts comes in another order in every process.
    rows = sorted(value, key=repr) if is_a(value, (set, frozenset)) else list(value)
    widths = {len(row) if is_a(row, (tuple, list, dict)) else 0 for row in rows}
    if len(widths) > 1 or not any(widths):
        return [rows]
    listed = (row.values() if is_a(row, dict) else row for row in rows)
    return list(map(list, zip(*listed, strict=True)))[:_MOST_COLUMNS]


def _odd_rows(column: list[Any]) -> list[int]:
    """Return rows whose cell repeats unlike the others do, is missing, or is least or greatest."""
    cells = [len(c) if isinstance(c, Sized) and not isinstance(c, str) else c for c in column]
    cells = [cell if isinstance(cell, Hashable) else None for cell in cells]
    counts = Counter(cells)
    usual = Counter(counts.values()).most_common(1)[0][0]
    rare = sorted((cell for cell in counts if counts[cell] != usual), key=counts.__getitem__)
    numbers = [c for c in counts if isinstance(c, int | float | np.number) and c == c]
    missing = [c for c in counts if c is None or (isinstance(c, float) and c != c)]
    ends = [min(numbers), max(numbers)] if numbers else []
    rows = dict(zip(cells, itertools.count()))
    return [rows[cell] for cell in (*rare[:_MOST_OF_A_KIND], *missing[:1], *ends)]


def _gaps(column: list[Any]) -> list[int]:
    """Return a few keys that a column of whole numbers skips."""
    keys = sorted({int(cell) for cell in column if isinstance(cell, int | np.integer)})
    return [low + 1 for low, high in itertools.pairwise(keys) if high > low + 1][:_MOST_OF_A_KIND]
