"""Finding the Python functions that native code calls back through ctypes or cffi.

No exception gets out of one. The native caller is handed an unset or null result and goes on with
it, which can crash the process.
"""

import dis
import gc
import inspect
from collections.abc import Iterator
from functools import partial
from types import CodeType, FrameType, FunctionType, MethodType, WrapperDescriptorType
from typing import Any

_WAITS = ("sleep", "acquire")


def callbacks(*, only_new: bool = False) -> set[CodeType]:
    """Return the code with which any callback starts. Slow, unless `only_new`."""
    found: set[CodeType] = set()
    gc.unfreeze()  # Workers freeze their objects, which hides them.
    for each in gc.get_objects(0) + gc.get_objects(1) if only_new else gc.get_objects():
        if type(each) is tuple:
            # cffi keeps a callback in a tuple, after its signature.
            if len(each) > 1 and _is_filled(each) and type(each[0]).__module__ == "_cffi_backend":
                found.update(_first_code(each[1]))
        elif type(each).__name__ == "CThunkObject":
            found.update(_first_code(tuple(gc.get_referents(each))))
    return found


def _is_filled(values: tuple[Any, ...]) -> bool:
    """The collector also lists tuples that are being built. Reading an empty slot would crash."""
    return len(gc.get_referents(values)) == len(values)


def _first_code(called: Any) -> Iterator[CodeType]:
    kind = type(called)
    if kind is FunctionType:
        yield called.__code__
    elif kind is tuple:
        for each in called:
            yield from _first_code(each)
    elif kind in (MethodType, staticmethod, classmethod):
        yield from _first_code(called.__func__)
    elif issubclass(kind, partial):
        yield from _first_code(called.func)
    elif callable(called):
        # ctypes also calls the classes of a callback's arguments.
        names = ("__new__", "__init__") if issubclass(kind, type) else ("__call__", "__wrapped__")
        for name in names:
            inner = inspect.getattr_static(called, name, None)
            if type(inner) is not WrapperDescriptorType:  # Its own __call__ is another, for ever.
                yield from _first_code(inner)


def outermost_callback(frames: list[FrameType], known: set[CodeType]) -> int | None:
    """Return its position among `frames`, which are listed from the innermost."""
    return max((at for at, frame in enumerate(frames) if frame.f_code in known), default=None)


def safe_pauses(code: CodeType) -> set[int]:
    """Return the offsets at which a paused thread cannot be in native code that calls back."""
    safe = set()
    # A call begins at the same line and column as the name that it calls.
    names: dict[object, str] = {}
    for each in dis.get_instructions(code):
        start = each.positions and (each.positions.lineno, each.positions.col_offset)
        if each.opcode in dis.hasname:
            names[start] = each.argval
        waits = each.opname in ("PRECALL", "CALL", "CALL_KW") and names.get(start) in _WAITS
        if waits or each.opname == "RESUME" or "JUMP_BACKWARD" in each.opname:
            safe.add(each.offset)
    return safe
