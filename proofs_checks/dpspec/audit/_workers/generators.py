"""Giving the random generators of a worker's process states of their own.

The garbage collector lists them, wherever they are held: in a module, a closure, a default
argument or an object. Only a worker calls this, in a process that exists for one audit.
"""

import contextlib
import gc

from dpspec import _registry

from .packing import pickled


class Generators:
    """Reseeds each generator of this process once, from the operating system's entropy."""

    def __init__(self) -> None:
        self._waiting: dict[int, tuple[object, bytes | None]] = {}
        self._reseeded: dict[int, object] = {}
        _registry.generators()  # Their modules are imported now, and are frozen with the rest.
        gc.collect()
        self._waiting |= {id(found): (found, pickled(found)) for found in self._new()}
        # Frozen objects are no longer listed, which makes every later look quick.
        gc.freeze()

    def reseed(self, *, unused_too: bool) -> bool:
        """Reseed the generators that calls have made or used, and say whether there were any.

        One that never moves may be a template which the mechanism copies on every call. Reseeding
        it would turn a deterministic mechanism into a random one.
        """
        self._waiting |= {id(found): (found, b"") for found in self._new()}
        used = [key for key, (found, state) in self._waiting.items() if pickled(found) != state]
        for key in list(self._waiting) if unused_too else used:
            self._reseeded[key] = generator = self._waiting.pop(key)[0]
            # A generator that refuses is caught by its outputs, as is one of an unknown kind.
            with contextlib.suppress(Exception):
                _reseed(generator)
        return bool(used)

    def _new(self) -> list[object]:
        everything = gc.get_objects()
        libraries = _registry.generators().values()
        wanted = tuple(kind for library in libraries for kind in library.reseeded)
        kinds = {kind for kind in set(map(type, everything)) if issubclass(kind, wanted)}
        found = [item for item in everything if type(item) in kinds]
        # The garbage collector does not list a generator that is written in C++.
        found += [library.shared for library in libraries if library.shared is not None]
        known = self._reseeded.keys() | self._waiting.keys()
        return [generator for generator in found if id(generator) not in known]


def _reseed(generator: object) -> None:
    for library in _registry.generators().values():
        if isinstance(generator, library.reseeded) or generator is library.shared:
            library.reseed(generator)
