"""Where in the traced code something happens."""

import itertools
import sys
import zlib
from functools import cache
from types import CodeType, FrameType
from typing import NamedTuple

import attrs

from dpspec._registry import adapter_of
from dpspec._values.objects import is_installed

_OWN_MODULES = tuple(
    f"dpspec.{name}" for name in ("trace", "audit", "adapters", "domains", "mechanisms", "_")
)


class Position(NamedTuple):
    file: str
    line: int
    columns: tuple[int | None, int | None]
    function: str


@attrs.frozen(eq=False)
class Site:
    """The calls that lead to one action, innermost first. Equal sites are one object."""

    action: str
    positions: tuple[Position, ...]
    number: int
    """The same in every process, so that a seed repeats a trace."""


@cache
def _is_hidden(module: object, file: str) -> bool:
    """Such frames say nothing of the pipeline, and which run may depend on the data's size."""
    name, adapter = str(module), adapter_of(module)
    if file.startswith("<attrs generated") or name.startswith(_OWN_MODULES):
        return True
    is_standard = name.partition(".")[0] in sys.stdlib_module_names
    is_hidden = is_standard or (adapter is not None and adapter.hides_frames)
    return is_hidden and (is_installed(file) or file.startswith("<"))


def is_watched(frame: FrameType) -> bool:
    """Whether a frame runs the user's code or a library that may be at fault."""
    return not _is_hidden(frame.f_globals.get("__name__"), frame.f_code.co_filename)


class Sites:
    """The sites of one trace."""

    def __init__(self) -> None:
        self._sites: dict[tuple[str, tuple[Position, ...]], Site] = {}
        # By id, since hashing code is slow. The code is held, so that its id is not reused.
        self._positions: dict[tuple[int, int], tuple[CodeType, Position | None]] = {}

    def here(
        self, action: str, outermost: FrameType | None, callers: tuple[Position, ...] = ()
    ) -> Site:
        found = []
        frame: FrameType | None = sys._getframe(1)
        while frame is not None and frame is not outermost:
            key = id(frame.f_code), frame.f_lasti
            if key not in self._positions:
                self._positions[key] = frame.f_code, _position(frame)
            if (position := self._positions[key][1]) is not None:
                found.append(position)
            frame = frame.f_back
        positions = (*found, *callers)
        if (site := self._sites.get((action, positions))) is None:
            number = zlib.crc32(repr((action, [each[1:] for each in positions])).encode())
            # Two files may have a draw at the same line and column, and must not share numbers.
            twins = sum(other.number % 2**32 == number for other in self._sites.values())
            site = self._sites[action, positions] = Site(action, positions, number + twins * 2**32)
        return site


def _position(frame: FrameType) -> Position | None:
    if not is_watched(frame):
        return None
    code = frame.f_code
    spans = itertools.islice(code.co_positions(), frame.f_lasti // 2, None)
    columns = next(spans, (None,) * 4)[2:]
    return Position(code.co_filename, frame.f_lineno or 0, columns, code.co_name)
