"""Records as Python source. Unlike a repr it runs, given the imports that it asks for."""

import ast
import collections
import dataclasses
import datetime
import enum
import itertools
import math
import sys
from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np

from .identity import Opaque
from .libraries import adapter_of
from .records import array_values, dtype_name, is_plain_array, taken_apart

_SHORTEST_RUN = 5
# Python refuses to print or read more than 4,300 decimal digits.
_MOST_DECIMAL_BITS = 10_000


def dataset_source(records: list[Any]) -> str:
    """Return Python source for a dataset, with long runs written as `[x] * 80`."""
    return SourceWriter().dataset(records)


class SourceWriter:
    """Writes values, and gathers the `imports` they need and the `blanks` left to the reader."""

    def __init__(self) -> None:
        self.imports: set[str] = set()
        self.blanks: set[str] = set()

    def dataset(self, records: list[Any]) -> str:
        pieces: list[str] = []
        runs = [
            (text, len(list(run))) for text, run in itertools.groupby(map(self.record, records))
        ]
        for is_long, group in itertools.groupby(runs, lambda run: run[1] >= _SHORTEST_RUN):
            if is_long:
                pieces += [f"[{text}] * {count}" for text, count in group]
            else:
                pieces.append(f"[{', '.join(text for text, count in group for _ in range(count))}]")
        return " + ".join(pieces) or "[]"

    def record(self, value: Any) -> str:
        try:
            return self._source(value)
        except (RecursionError, AttributeError):  # It holds itself, or lacks one of its fields.
            return self._blank(value)

    def _source(self, value: Any) -> str:
        writers = (self._scalar, self._container, self._numpy, self._time, self._instance)
        return next(filter(None, (write(value) for write in writers)), None) or self._repr(value)

    def _listed(self, values: Iterable[Any]) -> str:
        return ", ".join(map(self._source, values))

    def call(self, function: str, /, *arguments: Any, **keywords: Any) -> str:
        named = [f"{name}={self._source(value)}" for name, value in keywords.items()]
        return f"{function}({', '.join([*map(self._source, arguments), *named])})"

    def _scalar(self, value: Any) -> str | None:
        kind = type(value)
        if kind is float and not math.isfinite(value):
            return f'float("{value}")'
        if kind is int and value.bit_length() > _MOST_DECIMAL_BITS:
            return hex(value)
        if kind is complex:
            return self.call("complex", value.real, value.imag)
        return repr(value) if value is None or kind in (bool, int, float, str, bytes) else None

    def _container(self, value: Any) -> str | None:
        kind = type(value)
        if kind is list:
            return f"[{self._listed(value)}]"
        if kind is tuple:
            return f"({self._listed(value)}{',' if len(value) == 1 else ''})"
        if kind is dict:
            items = (f"{self._source(key)}: {self._source(part)}" for key, part in value.items())
            return f"{{{', '.join(items)}}}"
        if kind in (set, frozenset) and value:
            members = f"{{{', '.join(sorted(map(self._source, value)))}}}"
            return members if kind is set else f"frozenset({members})"
        if kind in (collections.OrderedDict, collections.Counter):
            return self.call(self._name(kind), dict(value))
        if kind is collections.deque:
            return self.call(self._name(kind), list(value), value.maxlen)
        return None

    def _numpy(self, value: Any) -> str | None:
        holds_objects = type(value) is np.ndarray and value.dtype == object
        if not (is_plain_array(value) or (holds_objects and all(map(_is_atom, value.flat)))):
            return None
        self.imports.add("import numpy as np")
        values, kind = array_values(value), value.dtype.kind
        if isinstance(value, np.ndarray):
            text = self.call("np.array", values, dtype=dtype_name(value))
            return text if value.size else f"{text}.reshape{value.shape}"
        name = "np.bool_" if kind == "b" else f"np.{type(value).__name__}"
        if kind not in "mM":
            return self.call(name, values)
        unit, step = np.datetime_data(value.dtype)
        amount = str(value) if np.isnat(value) or (kind == "M" and step == 1) else values
        return self.call(name, amount, unit if step == 1 else f"{step}{unit}")

    def _time(self, value: Any) -> str | None:
        kind = type(value)
        if kind in (datetime.date, datetime.timedelta, datetime.timezone):
            self.imports.add("import datetime")
            return repr(value)
        if kind in (datetime.time, datetime.datetime):
            self.imports.add("import datetime")
            zone = "" if value.tzinfo is None else f", tzinfo={self._source(value.tzinfo)}"
            return f"{repr(value.replace(tzinfo=None)).removesuffix(')')}{zone})"
        name, parts = taken_apart(value) or ("", [])
        if name == "ZoneInfo":
            return self.call(self._name(kind), *parts)
        adapter = adapter_of(value)
        return adapter.scalars.source(name, parts, self) if name and adapter else None

    def _instance(self, value: Any) -> str | None:
        """Write an enum's member, or a value that its fields make."""
        kind = type(value)
        if isinstance(value, enum.Enum):
            if value.name in kind.__members__:
                return f"{self._name(kind)}[{value.name!r}]"
            return self.call(self._name(kind), value.value)
        if isinstance(value, tuple) and hasattr(kind, "_fields"):
            return self.call(self._name(kind), **dict(zip(kind._fields, value, strict=True)))
        if dataclasses.is_dataclass(kind):
            names = {field.name: field.name for field in dataclasses.fields(kind) if field.init}
        elif attrs.has(kind) and kind is not Opaque:
            names = {field.alias: field.name for field in attrs.fields(kind) if field.init}
        else:
            return None
        fields = {keyword: getattr(value, name) for keyword, name in names.items()}
        return self.call(self._name(kind), **fields)

    def _repr(self, value: Any) -> str:
        """Use a repr that calls its class on literals, as those of Decimal and UUID do."""
        kind, text = type(value), repr(value)
        try:
            nodes = list(ast.walk(ast.parse(text, mode="eval")))
        except (SyntaxError, ValueError, MemoryError):
            return self._blank(value)
        names = [node.id for node in nodes if isinstance(node, ast.Name)]
        is_cut = any(isinstance(node, ast.Constant) and node.value is ... for node in nodes)
        if names != [kind.__name__] or not text.startswith(f"{kind.__name__}(") or is_cut:
            return self._blank(value)
        return self._name(kind) + text.removeprefix(kind.__name__)

    def _blank(self, value: Any) -> str:
        self.blanks.add(f"write each {type(value).__name__} below as the code that makes it")
        return repr(value)

    def _name(self, kind: type) -> str:
        """Return what the source calls a class, which is imported if it can be."""
        module, outermost = kind.__module__, kind.__qualname__.partition(".")[0]
        if module == "builtins":
            return kind.__name__
        is_reachable = hasattr(sys.modules.get(module), outermost) and "<" not in kind.__qualname__
        if is_reachable and module != "__main__" and all(map(str.isidentifier, module.split("."))):
            self.imports.add(f"from {module} import {outermost}")
            return kind.__qualname__
        self.blanks.add(f"define or import {kind.__name__}")
        return kind.__name__


def _is_atom(value: Any) -> bool:
    """Whether numpy would keep it whole, and not take it for a row."""
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")
