"""All that an object holds, part by part, so that two runs can be compared on it."""

import contextlib
import enum
import hashlib
import logging
import numbers
import os
import random
import re
import sys
import threading
import types
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from dpspec._calling.reach import wrapped
from dpspec._errors import CouldNotTest
from dpspec._values.objects import CONTAINERS, attributes, is_a, is_library, is_transparent, members
from dpspec._values.outputs import flat_of

from .marks import is_tensor, numbers_of

Contents = dict[str, str]

_DIGEST_BYTES, _LONGEST_TEXT = 16, 80
_MOST_CELLS = 200
_PICKLE_PROTOCOL = 4
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_TEXTS = (str, bytes, bytearray, type(None), enum.Enum, range, np.dtype)
_HOLDING_NO_DATA = (
    *(logging.Logger, logging.LoggerAdapter, type(threading.Lock()), type(threading.RLock())),
    *(np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random),
)
# Their insides have caches, and are read through what they show instead.
_TABLE_LIBRARIES = ("pandas", "polars", "pyarrow")
_READING_ANYTHING = {"getattr", "vars", "__dict__", "globals", "asdict", "attrgetter"}


def digest(data: bytes) -> str:
    return f"hashed as {hashlib.blake2b(data, digest_size=_DIGEST_BYTES).hexdigest()}"


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else digest(text.encode(errors="backslashreplace"))


def _scalar(value: Any) -> str | None:
    """Python's numbers and numpy's are alike, but an integer is no float."""
    if isinstance(value, float | np.floating):
        return f"the float {float(value)!r}"
    if isinstance(value, bool | np.bool_):
        return str(bool(value))
    if isinstance(value, numbers.Integral) and not isinstance(value, np.timedelta64):
        return f"the integer {int(value)}" if abs(int(value)) < 2**64 else hex(int(value))
    if isinstance(value, str):
        return str.__repr__(value)
    return repr(value) if isinstance(value, (*_TEXTS, numbers.Number, np.generic)) else None


class Reader:
    """Describes objects, or raises CouldNotTest on one whose contents it cannot see.

    `shown` is given for an output: its objects whose values have been compared already.
    Given `words`, it reads only what code can reach by those names, and adds the names that this
    code uses in turn.
    """

    def __init__(self, shown: Collection[int] | None = None, words: set[str] | None = None) -> None:
        self._shown, self._words = shown or (), words
        self._is_output = shown is not None
        self._seen: dict[int, Any] = {}
        self.contents: Contents = {}
        self.texts: list[Any] = []
        """The strings, paths and other scalars that were met one by one."""

    def has_met(self, value: Any) -> bool:
        return id(value) in self._seen

    def read(self, value: Any, path: str) -> Contents:
        try:
            self._read(value, path)
        except RecursionError:
            raise CouldNotTest(f"`{path}` nests too deeply to compare.") from None
        return self.contents

    def _read(self, value: Any, path: str) -> None:
        if (text := _scalar(value)) is not None:
            self.contents[path] = _short(text)
            self.texts.append(value)
            if not hasattr(value, "__dict__") or isinstance(value, enum.Enum):
                return
        if isinstance(value, os.PathLike):
            self.texts.append(value)
        self.contents.setdefault(path, f"a {type(value).__name__}")
        # A tuple may be met twice by the accident of being a constant.
        if type(value) is tuple or id(value) not in self._seen:
            self._seen[id(value)] = value
            for name, part in self._parts(value, path):
                self._read(part, path + name)

    def _parts(self, value: Any, path: str) -> Iterator[tuple[str, Any]]:
        kind = type(value)
        library = kind.__module__.partition(".")[0]
        if is_a(value, _HOLDING_NO_DATA) or (library, kind.__name__) == ("torch", "Generator"):
            return
        if is_a(value, (types.FunctionType, types.ModuleType, type)):
            yield from self._of_definition(value)
        elif made_of := wrapped(value):
            yield from ((f".{name}", part) for name, part in made_of.items())
        elif is_tensor(value):
            yield from _of_tensor(value)
            yield from _behind_tensor(value) if self._is_output else ()
        elif library in _TABLE_LIBRARIES or hasattr(kind, "iloc") or hasattr(kind, "tocoo"):
            yield from self._of_table(value)
        else:
            yield from self._of_instance(value, path)
            own = attributes(value).items()
            is_own = not is_library(kind.__module__)
            yield from ((f".{n}", part) for n, part in own if not is_own or self._is_named(n))
            if is_own and self._words is not None:
                yield ".__class__", kind

    def _of_instance(self, value: Any, path: str) -> Iterator[tuple[str, Any]]:
        if isinstance(value, np.ndarray):
            plain = np.asarray(value)
            yield from ((".dtype", plain.dtype), (".shape", plain.shape))
            yield "", plain.ravel().tolist() if plain.dtype.hasobject else digest(plain.tobytes())
            self._note_cells(plain)
            is_part = isinstance(value.base, np.ndarray) and value.base.nbytes > plain.nbytes
            yield ".base", value.base if is_part and self._is_output else None
        elif is_a(value, dict):
            yield ".keys()", list(value)
            for place, (key, part) in enumerate(dict.items(value)):
                yield f"[{repr(key) if type(key) is str else place}]", part
        elif is_a(value, CONTAINERS):
            yield from self._of_container(value, path)
        elif isinstance(value, BaseException):
            yield from _of_exception(value)
        elif not (is_transparent(value) or _scalar(value) or id(value) in self._shown):
            yield ".__reduce__()", _recipe(value, path)

    def _of_container(self, value: Any, path: str) -> Iterator[tuple[str, Any]]:
        held = members(value)
        if is_a(value, (set, frozenset)):
            held.sort(key=lambda part: repr(Reader(words=self._words).read(part, path)))
        texts = list(map(_scalar, held)) if len(held) > _LONGEST_TEXT else [None]
        if None in texts:
            yield ".__len__()", len(held)
            yield from ((f"[{place}]", part) for place, part in enumerate(held))
        else:
            yield "[:]", repr(texts)
            self.texts += held[:_MOST_CELLS]

    def _note_cells(self, cells: Any) -> None:
        if cells.dtype.kind in "OUSiu":
            self.texts += cells.ravel()[:_MOST_CELLS].tolist()

    def _of_table(self, value: Any) -> Iterator[tuple[str, Any]]:
        kind = type(value)
        if id(value) not in self._shown:
            flat = flat_of(value)
            yield "[:]", repr((flat.parts, flat.places, [digest(a.tobytes()) for a in flat.arrays]))
        if hasattr(kind, "iloc"):
            self._note_cells(value.head(_MOST_CELLS).to_numpy(dtype=object))
        elif hasattr(kind, "iter_rows"):
            self._note_cells(np.array(value.head(_MOST_CELLS).rows(), dtype=object))
        if hasattr(kind, "dtype"):
            yield ".dtype", str(value.dtype)
        elif hasattr(kind, "dtypes"):
            yield ".dtypes", list(map(str, value.dtypes))
        if hasattr(kind, "iloc"):
            yield ".axes", [(*axis.names, str(axis.dtype)) for axis in value.axes]
            yield ".attrs", value.attrs or None
            own = vars(value).items()
            yield from ((f".{n}", part) for n, part in own if n[0] != "_" and not hasattr(kind, n))

    def _is_named(self, name: str) -> bool:
        words = self._words
        return words is None or name in words or not _READING_ANYTHING.isdisjoint(words)

    def _of_definition(self, value: Any) -> Iterator[tuple[str, Any]]:
        yield ".__name__", value.__name__
        is_function = is_a(value, types.FunctionType)
        if is_function and value.__globals__.get("__name__", "").startswith("dpspec."):
            yield ".__wrapped__", getattr(value, "__wrapped__", None)
        elif is_function:
            yield from self._of_function(value)
        elif self._words is not None and not is_library(
            getattr(value, "__module__", value.__name__)
        ):
            for base in getattr(value, "__mro__", [value]):
                for name, part in list(vars(base).items()):
                    is_operator = name.startswith("__") and is_a(part, types.FunctionType)
                    is_slot = is_a(part, (types.MemberDescriptorType, types.GetSetDescriptorType))
                    if (name in self._words or is_operator) and not is_slot and name != "__init__":
                        yield f".{name}", part

    def _of_function(self, function: Any) -> Iterator[tuple[str, Any]]:
        code, space = function.__code__, function.__globals__
        if code.co_filename.startswith(("<string>", "<attrs")) and code.co_name.startswith("__"):
            return  # Generated for a dataclass, it names every field.
        yield from ((".__line__", code.co_firstlineno), (".__defaults__", function.__defaults__))
        yield from ((".__kwdefaults__", function.__kwdefaults__), (".__dict__", vars(function)))
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            if cell != types.CellType():
                yield f", which reads {name}", cell.cell_contents
        if self._words is not None and not is_library(space.get("__name__")):
            self._words.update(names := names_in(code))
            yield from ((f", which reads {name}", space[name]) for name in names if name in space)


def names_in(code: types.CodeType) -> list[str]:
    inner = (names_in(each) for each in code.co_consts if isinstance(each, types.CodeType))
    return [*code.co_names, *(name for names in inner for name in names)]


def _of_tensor(tensor: Any) -> Iterator[tuple[str, Any]]:
    yield from ((".dtype", str(tensor.dtype)), (".data", numbers_of(tensor)))
    # Opacus leaves the sum of gradients, before noise, on each parameter.
    yield ".grad", tensor.grad if tensor.is_leaf else None
    yield from ((f".{name}", part) for name, part in vars(tensor).items())


def _behind_tensor(tensor: Any) -> Iterator[tuple[str, Any]]:
    # `torch.save` writes all the memory behind a view.
    if tensor.layout == sys.modules["torch"].strided:
        size = tensor.untyped_storage().nbytes() // tensor.element_size()
        whole = tensor.detach().as_strided([size], [1], 0)
        yield ".untyped_storage()", numbers_of(whole) if size > tensor.numel() else None
    yield ".grad_fn", list(_saved_by(tensor.grad_fn))


def _saved_by(node: Any) -> Iterator[Any]:
    """Yield the numbers that a tensor's graph keeps for its backward pass."""
    waiting, seen = [node], set()
    while waiting:
        if (node := waiting.pop()) is not None and node not in seen:
            seen.add(node)
            waiting += [each for each, _ in node.next_functions]
            for name in (name for name in dir(node) if name.startswith("_saved_")):
                with contextlib.suppress(RuntimeError):  # A backward pass has freed it.
                    yield numbers_of(saved) if is_tensor(saved := getattr(node, name)) else None


def _of_exception(error: BaseException) -> Iterator[tuple[str, Any]]:
    yield "'s message", _ADDRESS.sub("", str(error))
    yield ".args", error.args
    yield ".__cause__", error.__cause__
    yield ".__context__", None if error.__suppress_context__ else error.__context__


def _recipe(value: Any, path: str) -> Any:
    """Return what pickle would save of an object."""
    try:
        recipe = value.__reduce_ex__(_PICKLE_PROTOCOL)
    except Exception:
        raise CouldNotTest(
            f"`{path}` is a {type(value).__name__} object, which may hold data and cannot be "
            "looked into. Leave it out, or make it a list, an array or a frame."
        ) from None
    if isinstance(recipe, str):
        return recipe
    return [list(part) if isinstance(part, Iterator) else part for part in recipe[1:]]


def fingerprint(value: Any) -> str:
    """Return a text that two objects share only if they hold the same."""
    return _scalar(value) or repr(Reader().read(value, ""))
