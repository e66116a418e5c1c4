"""Following a mechanism's randomness, in whichever libraries it has loaded."""

import contextlib
import random
import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from . import adapters, casts, frames, numpy_draws, opacus_books, random_draws, torch_draws
from .patching import Patches, rebind
from .run import Run, current

# By the module that must be loaded. None of these is ever imported here.
_LIBRARIES: dict[str, Callable[[Patches, Any], None]] = {
    "pandas": frames.follow,
    "torch": torch_draws.follow,
    "opacus": opacus_books.follow,
    "diffprivlib.mechanisms": adapters.follow_diffprivlib,
    "dpspec.mechanisms": adapters.follow_own,
}


class Follower:
    """Patches the libraries, and makes calls under them. `close` puts everything back."""

    def __init__(self) -> None:
        self._patches = patches = Patches()
        self._waiting = dict(_LIBRARIES)
        patches.on_undo(partial(random.setstate, random.getstate()))
        patches.on_undo(partial(np.random.set_state, np.random.get_state(legacy=False)))
        if (torch := sys.modules.get("torch")) is not None:
            patches.on_undo(partial(torch.set_rng_state, torch.get_rng_state()))

    def start(self, reached: Iterable[Any]) -> None:
        numpy_draws.follow(self._patches)
        random_draws.follow(self._patches)
        rebind(self._patches, reached)

    def call(self, run: Run, work: Callable[[], Any]) -> Any:
        for name in [name for name in self._waiting if name in sys.modules]:
            self._waiting.pop(name)(self._patches, sys.modules[name])
        shadows = Patches()
        try:
            if run.script.marking:
                casts.shadow(shadows, run.lessons.casting.values())
            with contextlib.ExitStack() as contexts:
                for context in self._patches.around_calls:
                    contexts.enter_context(context())
                run.outermost, current.run = sys._getframe(), run
                return work()
        finally:
            current.run = None
            shadows.undo()
            run.finish()

    def close(self) -> None:
        self._patches.undo()
