"""Checking that the code which runs once noise is drawn cannot tell a symbol from an integer.

A symbol ends the run on any use that it cannot record. Some uses call no method of the symbol, so
the bytecode is searched for them: `type`, `id`, `is`, other introspection, and exception handlers.
"""

import contextlib
import dis
import functools
import gc
import itertools
import operator
import types
from collections.abc import Iterator
from typing import Any

from dpspec._calling.reach import ReachableObjects
from dpspec.exact._determinism import profiled, source_drawn_by
from dpspec.exact._interfaces import Interface

from .symbols import CannotBoundTails, SymbolicCoins

_INTROSPECTING_BUILTINS = (
    type,
    id,
    eval,
    exec,
    getattr,
    hasattr,
    globals,
    __import__,
    operator.is_,
    operator.is_not,
)
_INTROSPECTING_GLOBALS = {each.__name__ for each in _INTROSPECTING_BUILTINS}
_GLOBAL_LOADS = {"LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"}
# As attributes, `type` and `id` are more likely a record's, unless one of these is near.
_INTROSPECTING_ATTRIBUTES = {
    "is_",
    "is_not",
    "builtins",
    "__builtins__",
    "__getattribute__",
    "__self__",
}
# Native code that treats a number as Python code would. None stands for a method.
_PLAIN_MODULES = {None, "builtins", "math", "_bisect", "_functools", "_heapq", "_operator"}
# These ask a number for its value before they act on it, and catch nothing of a symbol's.
_TRUSTED = (
    *("dpspec.definitions.", "dpspec.exact.", "dpspec.mechanisms."),
    *("abc.", "collections.abc.", "fractions."),
)
_ENTRY = Interface.call.__code__


class IntrospectionCheck:
    """Checks the code that is running at the first draw, and all that is called after it."""

    def __init__(self, mechanism: Any) -> None:
        reached = ReachableObjects(mechanism).objects
        self._named = next(
            (each.__name__ for each in _INTROSPECTING_BUILTINS if id(each) in reached), None
        )
        self._coins: SymbolicCoins | None = None
        self._other_source: str | None = None
        self._unchecked: set[types.CodeType] = set()

    def start(self, coins: SymbolicCoins, frame: types.FrameType | None) -> None:
        """Begin at the first draw, which `frame` makes."""
        self._coins = coins
        while frame and frame.f_code is not _ENTRY:
            self._watch(frame, "call", None)
            frame = frame.f_back

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Watch one run. The garbage collector waits, since it would call code of its own."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            with profiled(self._watch):
                yield
        finally:
            if was_collecting:
                gc.enable()
        self._check()

    def _watch(self, frame: types.FrameType, event: str, function: Any) -> None:
        if event == "return" and frame.f_code is _ENTRY:
            self._coins = None
        if event == "c_call":
            self._other_source = self._other_source or source_drawn_by(function)
        if not self._coins or self._coins.is_tossing or event not in ("call", "c_call"):
            return
        if f"{frame.f_globals.get('__name__')}.".startswith(_TRUSTED):
            return
        self._unchecked.add(frame.f_code)
        if event == "c_call" and function.__module__ not in _PLAIN_MODULES:
            self._named = function.__qualname__

    def _check(self) -> None:
        if self._other_source:  # Perhaps on a branch that enumeration never reaches.
            raise CannotBoundTails(f"draws from {self._other_source}")
        while self._unchecked:
            code = self._unchecked.pop()
            if feature := self._named or _introspection_in(code):
                raise CannotBoundTails(
                    f"uses `{feature}` in or near {code.co_qualname}, which could inspect a noisy "
                    "value in a way that the proof cannot follow"
                )


@functools.lru_cache(maxsize=4096)
def _introspection_in(code: types.CodeType) -> str | None:
    if names := _INTROSPECTING_ATTRIBUTES.intersection(code.co_names):
        return min(names)
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    jumped_to = {step.argval for step in steps if step.opcode in dis.hasjrel}
    for before, step in itertools.pairwise(steps):
        if step.opname == "PUSH_EXC_INFO":
            return "try` or `with"
        if step.opname in _GLOBAL_LOADS and step.argval in _INTROSPECTING_GLOBALS:
            return str(step.argval)
        if step.opname == "IS_OP" and (step.offset in jumped_to or not _loads_no_number(before)):
            return "is"
    return None


def _loads_no_number(step: dis.Instruction) -> bool:
    """Whether it loads an object that neither a symbol nor an integer can be."""
    # From Python 3.14, `tuple(x for ...)`, `any` and `all` first ask if the name is the built-in.
    is_built_in = step.opname == "LOAD_COMMON_CONSTANT"
    return is_built_in or (step.opname == "LOAD_CONST" and isinstance(step.argval, bool | None))
