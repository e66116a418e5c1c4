"""Following a mechanism's randomness, in whichever libraries it has loaded."""

import contextlib
import sys
from collections.abc import Callable, Iterable
from typing import Any

from dpspec._errors import CouldNotTest

from . import adapters, casts, frames, numpy_draws, opacus_books, random_draws, torch_draws
from .global_generators import GlobalGenerators
from .patching import Patches, rebind, rebound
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
        self._patches = Patches()
        self._waiting = dict(_LIBRARIES)
        self._generators = GlobalGenerators()
        self._patches.on_undo(self._generators.put_back)

    def patched(self, value: Any) -> Any:
        """Return a function or a generator's method as it is under the patches."""
        return self._patches.stand_ins.get(id(value)) or rebound(value)

    def start(self, reached: Iterable[Any]) -> None:
        numpy_draws.follow(self._patches)
        random_draws.follow(self._patches)
        rebind(self._patches, reached)

    def call(self, run: Run, work: Callable[[], Any]) -> Any:
        for name in [name for name in self._waiting if name in sys.modules]:
            try:
                self._waiting.pop(name)(self._patches, sys.modules[name])
            except Exception as error:
                raise CouldNotTest(
                    f"dpspec cannot follow this release of {name} ({type(error).__name__}: "
                    f"{error}). Upgrade one or the other."
                ) from None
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
            self._generators.note_seeding(run.seedings)
            run.finish()

    def close(self) -> None:
        self._patches.undo()
