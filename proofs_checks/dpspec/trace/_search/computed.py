"""The values that a mechanism works out without the data, such as the edges of its bins."""

import sys
from types import FrameType
from typing import Any, Self

from dpspec._values.objects import is_installed
from dpspec.trace._core.calls import Caller
from dpspec.trace._core.following.marks import is_marked
from dpspec.trace._core.following.script import Script

from .lookups import notable_cells


class _Variables:
    """A context that keeps the variables of the user's functions, as each first returns."""

    def __init__(self, caller: Caller) -> None:
        own = (code for code in caller.code.code if not is_installed(code.co_filename))
        self._waiting = set(map(id, own))
        self.held: dict[tuple[int, str], Any] = {}

    def _on_call(self, frame: FrameType, *_: Any) -> Any:
        if id(frame.f_code) not in self._waiting:
            return None
        self._waiting.remove(id(frame.f_code))
        frame.f_trace_lines = False
        return self._on_event

    def _on_event(self, frame: FrameType, event: str, _: Any) -> Any:
        if event == "return":
            self.held |= {(id(frame.f_code), name): v for name, v in frame.f_locals.items()}
        return self._on_event

    def __enter__(self) -> Self:
        self._outer = sys.gettrace()
        sys.settrace(self._on_call)
        return self

    def __exit__(self, *_: object) -> None:
        sys.settrace(self._outer)


def computed_values(caller: Caller, datasets: list[list[Any]]) -> list[tuple[str, list[Any]]]:
    """Return the variables that are the same on these datasets and on other noise, by name."""
    seen = []
    for seed, data in enumerate(datasets):
        caller.call(data, Script(seed=seed), None, variables := _Variables(caller))
        held = ((key, value) for key, value in variables.held.items() if not is_marked(value))
        seen.append({key: list(notable_cells(value)) for key, value in held})
    first, *others = seen
    return [
        (key[1], cells)
        for key, cells in first.items()
        if all(repr(other.get(key)) == repr(cells) for other in others)
    ]
