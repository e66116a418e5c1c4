"""Giving the random generators of a worker's process states of their own.

The garbage collector lists them, wherever they are held: in a module, a closure, a default
argument or an object. Only a worker calls this, in a process that exists for one audit.
"""

import contextlib
import gc
import random
import secrets
import sys
from typing import Any

import numpy as np

from .packing import pickled

_KINDS = (random.Random, np.random.BitGenerator, np.random.RandomState, np.random.SeedSequence)


class Generators:
    """Reseeds each generator of this process once, from the operating system's entropy."""

    def __init__(self) -> None:
        self._waiting: dict[int, tuple[object, bytes | None]] = {}
        self._reseeded: dict[int, object] = {}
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
        kinds = {kind for kind in set(map(type, everything)) if issubclass(kind, _KINDS)}
        found = [item for item in everything if type(item) in kinds]
        if (torch := getattr(sys.modules.get("torch"), "default_generator", None)) is not None:
            found.append(torch)
        known = self._reseeded.keys() | self._waiting.keys()
        return [generator for generator in found if id(generator) not in known]


def _reseed(generator: Any) -> None:
    if isinstance(generator, random.Random):
        generator.seed(secrets.randbits(128))
    elif isinstance(generator, np.random.BitGenerator):
        generator.state = type(generator)().state
    elif isinstance(generator, np.random.RandomState):
        # Its bit generator is listed by itself. What is left is a normal variate kept in stock.
        generator.set_state({**generator.get_state(legacy=False), "has_gauss": 0})
    elif isinstance(generator, np.random.SeedSequence):
        # Only its future children change: to seed from it on every call stays deterministic.
        state: Any = {**generator.state, "n_children_spawned": secrets.randbits(31)}
        np.random.SeedSequence.__init__(generator, **state)
    else:
        generator.seed()
