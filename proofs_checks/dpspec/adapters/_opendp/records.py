"""How each of OpenDP's opaque objects was built.

Every constructor leaves its name and its arguments on what it returns, as `__opendp_dict__`. The
native object never changes, and depends on nothing else, except through Python callbacks. So two
objects with equal records and no callbacks are the same mechanism. The library keeps references to
the arguments, which the code could edit later, so during a trace they are copied at once.
"""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from dpspec._errors import CouldNotTest
from dpspec._values.libraries import library_name
from dpspec.definitions._errors import brief
from dpspec.trace._core.following.contents import digest, fingerprint
from dpspec.trace._core.following.patching import Patches

_ATTRIBUTE = "__opendp_dict__"
_FUNCTIONAL = ("Measurement", "Odometer", "Transformation", "Function")
_OPAQUE = (*_FUNCTIONAL, "Domain", "Metric", "Measure")

# polars packs a plan with MessagePack, and counts in it how often any schema has been looked up.
_NUMBER = rb"(?:[\x00-\x7f]|\xcc.|\xcd..|\xce....)"
_LOOKUP_COUNT = re.compile(
    rb"(\xa2IR\x82\xa3dsl\x82\xa3idx%b\xa7version%b\xa7version)%b" % ((_NUMBER,) * 3), re.DOTALL
)
_READS_ELSEWHERE = re.compile(rb"\x81(?:\xa4Scan|.PythonScan|.OpaquePython|.AnonymousFunction)")


class Record(dict[str, Any]):
    """The library's own note of a call, with a copy of the arguments as they were then."""

    def __init__(self, noted: Mapping[str, Any]) -> None:
        super().__init__(noted)
        self.name: str = noted["__function__"]
        self.module: str = noted["__module__"]
        self.arguments = {name: _copy(given) for name, given in noted["__kwargs__"].items()}

    @cached_property
    def digest(self) -> str:
        return digest(repr((self.name, text_of(self.arguments))).encode())

    @cached_property
    def parts(self) -> list["Record"]:
        """This record, and those of the functions that it is made of."""
        inner = (each for each in _leaves(self.arguments) if _is_one_of(each, _FUNCTIONAL))
        return [self, *(part for each in inner for part in record_of(each).parts)]

    @cached_property
    def calls_python(self) -> bool:
        return any(_is_callback(given) for part in self.parts for given in part.arguments.values())

    @cached_property
    def descriptors(self) -> dict[str, Any]:
        """The margins and bounds that anything in it was given, by their texts."""
        found: dict[str, Any] = {}
        for each in _leaves(self.arguments):
            if _is_one_of(each, _OPAQUE):
                found |= record_of(each).descriptors
            elif _is_one_of(each, ("Margin", "Bound")):
                found[text_of(each)] = each
        return found

    def difference(self, other: "Record") -> str | None:
        """Say in which argument two records first differ, if they do."""
        if self.digest == other.digest:
            return None
        if self.name != other.name:
            return f"{self.name} against {other.name}"
        name = next(
            name
            for name, given in self.arguments.items()
            if text_of(given) != text_of(other.arguments[name])
        )
        mine, theirs = self.arguments[name], other.arguments[name]
        for one, two in zip(_leaves(mine), _leaves(theirs), strict=False):
            are_opaque = _is_one_of(one, _OPAQUE) and _is_one_of(two, _OPAQUE)
            if are_opaque and (inner := record_of(one).difference(record_of(two))):
                return inner
        if library_name(mine) == "polars":
            return "the polars query has other keys, bounds, candidates or constants"
        return f"`{name}` of {self.name} is {brief(mine)} against {brief(theirs)}"


def record_of(native: Any) -> Record:
    """An object from before the trace is the same one on both sides, so a late copy will do."""
    noted = vars(native).get(_ATTRIBUTE)
    if noted is None:
        raise CouldNotTest(
            f"It is not known how this {type(native).__name__} of OpenDP was built. Make it with "
            "one of the library's constructors, or use audit."
        )
    if not isinstance(noted, Record):
        noted = vars(native)[_ATTRIBUTE] = Record(noted)
    return noted


def copy_arguments_at_once(patches: Patches, opendp: Any) -> None:
    def read(native: Any) -> Any:
        if _ATTRIBUTE not in vars(native):
            raise AttributeError(_ATTRIBUTE)
        return vars(native)[_ATTRIBUTE]

    def write(native: Any, noted: Mapping[str, Any]) -> None:
        vars(native)[_ATTRIBUTE] = Record(noted)

    for name in _OPAQUE:
        patches.set(getattr(opendp.mod, name), _ATTRIBUTE, property(read, write))


def _is_one_of(value: Any, names: tuple[str, ...]) -> bool:
    kinds = type(value).__mro__
    return any(kind.__name__ in names and kind.__module__.startswith("opendp.") for kind in kinds)


def _is_callback(value: Any) -> bool:
    return callable(value) and not isinstance(value, type) and not _is_one_of(value, _OPAQUE)


def _copy(value: Any) -> Any:
    if isinstance(value, str | bytes | int | float | type | Iterator) or _is_one_of(value, _OPAQUE):
        return value
    if _is_one_of(value, ("Margin", "Bound")):
        return dataclasses.replace(value, by=_copy(value.by))
    if isinstance(value, tuple):
        return tuple(map(_copy, value))
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(map(_copy, value)) if isinstance(value, Iterable) else value


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _leaves(each)
    else:
        yield value


def text_of(value: Any) -> str:
    """Return a text that two arguments share only if they build the same, callbacks aside."""
    if value is None or type(value) in (str, int, float, bool):
        return repr(value)
    if _is_one_of(value, _OPAQUE):
        return record_of(value).digest
    if isinstance(value, dict | list | tuple):
        return repr(list(map(text_of, value.values() if isinstance(value, dict) else value)))
    if _is_one_of(value, ("Margin", "Bound")):
        return text_of(vars(value))
    if isinstance(value, type) or _is_one_of(value, ("RuntimeType",)):
        return str(value)
    if library_name(value) == "polars" and type(value).__name__ in ("LazyFrame", "Expr"):
        return _plan_digest(value if type(value).__name__ == "LazyFrame" else value.meta)
    if isinstance(value, Iterator):
        raise CouldNotTest(
            f"OpenDP was given {brief(value)}, which can be read only once, so its contents are "
            "not known. Pass a list."
        )
    return "a callback" if _is_callback(value) else fingerprint(value)


def _plan_digest(plan: Any) -> str:
    packed = plan.serialize()
    if _READS_ELSEWHERE.search(packed):
        raise CouldNotTest(
            "A polars query that is given to OpenDP reads a file or calls a Python function, and "
            "either may hold the data. Collect that part first, and pass the frame."
        )
    return digest(_LOOKUP_COUNT.sub(rb"\1", packed))
