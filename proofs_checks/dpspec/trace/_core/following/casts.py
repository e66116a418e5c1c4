"""Letting a mark through `float(noise)` and `int(noise)`, which can only return the exact type.

The two names are shadowed in the modules that need it, for the length of one call. Each pair is
then also run without the shadows, to show that the code does the same.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from . import marks
from .patching import Patches


class _MarkKeepingType(type):
    real: type

    def __call__(cls, *args: Any, **options: Any) -> Any:
        if len(args) == 1 and marks.is_marked(args[0]):
            return marks.cast(cls.real, args[0])
        return cls.real(*args, **options)

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, cls.real)

    def __subclasscheck__(cls, kind: type) -> bool:
        return issubclass(kind, cls.real)

    def __eq__(cls, other: object) -> bool:
        return other is cls or other == cls.real

    def __hash__(cls) -> int:
        return hash(cls.real)


_SHADOWS = [
    _MarkKeepingType(kind.__name__, (kind,), {"real": kind, "dtype": np.dtype(kind)})
    for kind in (float, int)
]


def shadow(patches: Patches, namespaces: Iterable[dict[str, Any]]) -> None:
    for names in namespaces:
        for kind in _SHADOWS:
            if kind.__name__ not in names:
                patches.set_item(names, kind.__name__, kind)
