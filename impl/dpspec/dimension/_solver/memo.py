"""What is known of the subclasses seen so far, within a limit on memory."""

import attrs
import numpy as np

from .subclass import Subclass, Tree, floor_log2

_BYTES_PER_ENTRY = 300


@attrs.define
class Bounds:
    """lower <= sfat <= upper for some class, with a tree of depth `lower`."""

    lower: int
    upper: int
    tree: Tree = None


class Memo:
    """Bounds by subclass. When it is full, it forgets those that were not used lately."""

    def __init__(self, most_bytes: float) -> None:
        self._most_bytes = most_bytes
        self._recent: dict[bytes, Bounds] = {}
        self._older: dict[bytes, Bounds] = {}
        self._recent_bytes = 0

    def __getitem__(self, subclass: Subclass) -> Bounds:
        members = subclass.members if subclass.cells is None else np.sort(subclass.members)
        key = members.tobytes()
        if (bounds := self._recent.get(key)) is None:
            bounds = self._older.get(key) or Bounds(0, floor_log2(len(members)))
            self._recent_bytes += len(key) + _BYTES_PER_ENTRY
            if 2 * self._recent_bytes > self._most_bytes:
                self._older, self._recent, self._recent_bytes = self._recent, {}, 0
            self._recent[key] = bounds
        return bounds
