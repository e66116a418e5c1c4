"""The turn that the traced code's loops have reached. It is a guess at the key of a step."""

import datetime
import dis
import itertools
import sys
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any

from .sites import is_watched

_NUMBERS = (int, float)
_LABELS = (str, bytes, datetime.date, type(None))


@lru_cache(maxsize=1024)
def _loop_variables(code: CodeType, offset: int) -> list[list[str]]:
    """Return the variables of each loop around an instruction."""
    instructions, loops = list(dis.get_instructions(code)), []
    for at, loop in enumerate(instructions):
        if loop.opname == "FOR_ITER" and loop.offset < offset < loop.argval:
            names: list[str] = []
            for each in itertools.islice(instructions, at + 1, None):
                # Python may fuse a store with the next store or load.
                if each.opname.startswith("STORE_"):
                    stored = each.argval if isinstance(each.argval, tuple) else (each.argval,)
                    names += stored[: each.opname.count("STORE_")]
                if "LOAD_" in each.opname:
                    break
            loops.append(names)
    return loops


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    value = value.item() if hasattr(value, "item") and getattr(value, "ndim", 1) == 0 else value
    return value if isinstance(value, (*_LABELS, *_NUMBERS)) else None


def loop_keys(outermost: FrameType | None) -> str:
    """Return a variable of each loop that is running: its first that is no number, if any is."""
    keys: list[Any] = []
    frame = sys._getframe(1).f_back
    while frame is not None and frame is not outermost:
        for names in _loop_variables(frame.f_code, frame.f_lasti) if is_watched(frame) else ():
            scope = frame.f_locals
            values = [_plain(scope.get(name)) for name in names]
            keys += [each for each in values if isinstance(each, str)][:1] or values[:1]
        frame = frame.f_back
    return repr(keys)
