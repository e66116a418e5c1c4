"""Which lines of the user's own code have run."""

import dis
import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FrameType
from typing import Any, Self

from dpspec._values.objects import is_installed

Line = tuple[str, int]

_SETTING_UP = ("mkdir", "makedirs", "addHandler", "setFormatter", "setLevel")


class LineCoverage:
    """A context that notes the lines which run in it.

    Python has one tracing function for each thread, so coverage.py or a debugger is set aside
    meanwhile. `has_displaced` says so, and the caller can then run the same lines again for it.
    """

    def __init__(self, own: Iterable[CodeType]) -> None:
        self._code = {id(code): code for code in own if not is_installed(code.co_filename)}
        self._unseen = {key: _lines_of(code) for key, code in self._code.items()}
        self._entered: set[int] = set()
        self.seen: set[Line] = set()
        self.has_displaced = False

    @property
    def never_ran(self) -> list[Line]:
        """The lines that did not run, of the functions that did."""
        lines = {(self._code[k].co_filename, n) for k in self._entered for n in self._unseen[k]}
        return sorted(lines - self.seen)

    def may_keep_data(self) -> set[Line]:
        """Return the lines that ran, and read a variable that may hold the data."""
        entered = map(self._code.__getitem__, self._entered)
        return self.seen & {(code.co_filename, n) for code in entered for n in _with_data(code)}

    @property
    def has_seen_all(self) -> bool:
        """Whether the functions that have run have no line left, which could lead to others."""
        return bool(self._entered) and not any(map(self._unseen.get, self._entered))

    def __enter__(self) -> Self:
        self._outer = sys.gettrace()
        self.has_displaced = self._outer is not None
        unseen, entered, seen = self._unseen, self._entered, self.seen

        def on_line(frame: FrameType, event: str, _: Any) -> Any:
            if event == "line" and frame.f_lineno in (left := unseen[id(frame.f_code)]):
                left.discard(frame.f_lineno)
                seen.add((frame.f_code.co_filename, frame.f_lineno))
            return on_line

        # This runs on every call inside a library too, and `*args` would make it slower.
        def on_call(frame: FrameType, _event: str, _: Any) -> Any:
            if (key := id(frame.f_code)) in unseen and unseen[key]:
                entered.add(key)
                return on_line
            return None

        self._own = on_call
        sys.settrace(on_call)
        return self

    def __exit__(self, *_: object) -> None:
        if sys.gettrace() is self._own:  # or `breakpoint()` has taken over
            sys.settrace(self._outer)


def _with_data(code: CodeType) -> set[int]:
    """Return the lines that read a parameter, or a variable that has been set on such a line."""
    count = code.co_argcount + code.co_kwonlyargcount + bool(code.co_flags & inspect.CO_VARARGS)
    names, lines = {*code.co_varnames[:count], *code.co_freevars}, set[int]()
    steps = [((i.positions and i.positions.lineno) or 0, i) for i in dis.get_instructions(code)]
    for line, each in steps * 2:  # twice, for loops
        for action, variable in _uses_of_variables(each):
            if action == "LOAD" and variable in names:
                lines.add(line)
            elif action == "STORE" and line in lines:
                names.add(variable)
    named = ((line, each.argval) for line, each in steps if each.opcode in dis.hasname)
    return lines - {line for line, name in named if name.endswith(_SETTING_UP)}


def _uses_of_variables(step: dis.Instruction) -> Iterator[tuple[str, str]]:
    """Pair "LOAD" or "STORE" with a name. From Python 3.13 one instruction may do two."""
    actions = re.findall("(LOAD|STORE)_(?:FAST|DEREF|CLOSURE)", step.opname)
    return zip(actions, step.argval if len(actions) > 1 else [step.argval], strict=False)


def _lines_of(code: CodeType) -> set[int]:
    lines = {line for _, _, line in code.co_lines() if line}
    # Nothing runs on the line of a `def`, but all of a lambda may stand on its first.
    return lines if code.co_name.startswith("<") else lines - {code.co_firstlineno}
