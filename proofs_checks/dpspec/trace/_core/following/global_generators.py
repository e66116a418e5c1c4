"""The generators that a whole process shares, and leaving them as a trace found them."""

import threading
from collections.abc import Collection
from typing import Any

from dpspec._registry import generators


def global_generators() -> dict[str, Any]:
    """Return those of the libraries that are loaded, by the library's name."""
    return {name: library.shared for name, library in generators().items()}


def _has_other_threads() -> bool:
    others = (each for each in threading.enumerate() if each is not threading.current_thread())
    return any(not each.name.startswith("dpspec") for each in others)


class GlobalGenerators:
    """Restores their states, unless another thread may have drawn: its noise would repeat."""

    def __init__(self) -> None:
        self._restorers = [(each.shared, each.restorer()) for each in generators().values()]
        self._is_shared = _has_other_threads()
        self._seeded: set[int] = set()

    def note_seeding(self, generator_ids: Collection[int]) -> None:
        self._seeded.update(id(each) for each, _ in self._restorers if id(each) in generator_ids)

    def put_back(self) -> None:
        is_shared = self._is_shared or _has_other_threads()
        for generator, restore in self._restorers:
            if not is_shared:
                restore()
            elif id(generator) in self._seeded:
                generator.seed()
