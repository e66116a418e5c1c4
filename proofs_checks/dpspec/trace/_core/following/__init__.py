"""Following a mechanism's randomness, in whichever libraries it has loaded."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterable
from typing import Any

from dpspec._errors import CouldNotTest
from dpspec._registry import generators, load_entry_points, loaded

from . import library_steps, marks
from .patching import Patches, rebind
from .run import Run, current


class Follower:
    """Patches the libraries, and makes calls under them. `close` puts everything back."""

    def __init__(self) -> None:
        self._patches = Patches()
        self._followed: set[str] = set()
        self._restorers = [(each.shared, each.restorer()) for each in generators().values()]
        self._had_other_threads = _has_other_threads()
        self._seeded: set[int] = set()
        self._reached: list[Any] = []
        self._patches.on_undo(self._restore_global_generators)

    def patched(self, value: Any) -> Any:
        """Return a function or a generator's method as it is under the patches."""
        return self._patches.stand_ins.get(id(value)) or self._patches.rebound(value)

    def start(self, reached: Iterable[Any]) -> None:
        load_entry_points(tuple(sys.path))
        self._follow_new_libraries()
        self._reached = list(reached)
        rebind(self._patches, self._reached)

    def _follow_new_libraries(self) -> None:
        for adapter, library in loaded():
            if adapter.library in self._followed:
                continue
            self._followed.add(adapter.library)
            try:
                library_steps.follow(self._patches, adapter, library)
                if adapter.follow is not None:
                    adapter.follow(self._patches, library)
            except Exception as error:
                raise CouldNotTest(
                    f"The adapter {adapter.source} cannot follow this release of {adapter.library} "
                    f"({type(error).__name__}: {error}). Fix the adapter, or install a release "
                    f"that it was tested with: {', '.join(adapter.tested_with)}."
                ) from None

    def call(self, run: Run, work: Callable[[], Any]) -> Any:
        self._follow_new_libraries()
        if run.facts.loses_noise and self._patches.for_lost_noise:
            while self._patches.for_lost_noise:
                self._patches.for_lost_noise.pop()(self._patches)
            rebind(self._patches, self._reached)
        shadows = Patches()
        try:
            if run.script.marking:
                _shadow_casts(shadows, run.facts.casting.values())
            with contextlib.ExitStack() as contexts:
                for context in self._patches.around_calls:
                    contexts.enter_context(context())
                run.outermost, current.run = sys._getframe(), run
                return work()
        finally:
            current.run = None
            shadows.undo()
            self._seeded |= run.seedings.keys() & {id(each) for each, _ in self._restorers}
            run.finish()

    def close(self) -> None:
        self._patches.undo()

    def _restore_global_generators(self) -> None:
        """Restore their states, unless another thread may have drawn: its noise would repeat."""
        is_shared = self._had_other_threads or _has_other_threads()
        for generator, restore in self._restorers:
            if not is_shared:
                restore()
            elif id(generator) in self._seeded:
                generator.seed()


def _has_other_threads() -> bool:
    others = (each for each in threading.enumerate() if each is not threading.current_thread())
    return any(not each.name.startswith("dpspec") for each in others)


def _shadow_casts(patches: Patches, namespaces: Iterable[dict[str, Any]]) -> None:
    for names in namespaces:
        for kind in marks.CASTS:
            if kind.__name__ not in names:
                patches.set_item(names, kind.__name__, kind)
