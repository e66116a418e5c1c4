"""The generators that a whole process shares, and leaving them as a trace found them."""

import random
import sys
import threading
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np


def global_generators() -> dict[str, Any]:
    """Return those of the libraries that are loaded, by the library's name."""
    found = {"random": vars(random)["_inst"], "numpy": np.random.mtrand._rand}
    return found | (
        {"torch": sys.modules["torch"].default_generator} if "torch" in sys.modules else {}
    )


def _has_other_threads() -> bool:
    others = (each for each in threading.enumerate() if each is not threading.current_thread())
    return any(not each.name.startswith("dpspec") for each in others)


def _rewinder(generator: Any) -> Callable[[], Any]:
    if isinstance(generator, random.Random):
        return partial(generator.setstate, generator.getstate())
    options = {"legacy": False} if isinstance(generator, np.random.RandomState) else {}
    return partial(generator.set_state, generator.get_state(**options))


class GlobalGenerators:
    """They are wound back, unless another thread may have drawn: its noise would come again."""

    def __init__(self) -> None:
        self._rewinders = [(each, _rewinder(each)) for each in global_generators().values()]
        self._is_shared = _has_other_threads()
        self._seeded: set[int] = set()

    def note_seeding(self, generator_ids: Collection[int]) -> None:
        self._seeded.update(id(each) for each, _ in self._rewinders if id(each) in generator_ids)

    def put_back(self) -> None:
        is_shared = self._is_shared or _has_other_threads()
        for generator, rewind in self._rewinders:
            if not is_shared:
                rewind()
            elif id(generator) in self._seeded:
                generator.seed()
