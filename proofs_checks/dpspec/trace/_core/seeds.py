"""Whether a generator's seed is secret. Whoever can guess it can subtract the noise."""

import random
import time
from typing import Any

import numpy as np

from . import mersenne
from .following.global_generators import global_generators
from .following.outputs import Output
from .following.run import Draw
from .following.script import WeakSeed
from .seeded_on_import import SeededOnImport
from .source import OwnCode

# Fewer bits than this can all be tried. A random 64-bit seed has fewer once in 10⁷ times.
_LEAST_BITS = 41
_CLOCK_UNITS, _CLOCK_SECONDS = (1e3, 1e6, 1e9), 3600
# numpy's older way of seeding takes one number of this many bits, and keeps no record of it.
_LEGACY_SEED = [2**32 - 1]


class Seeds:
    def __init__(self, code: OwnCode) -> None:
        self._on_import = SeededOnImport(code.namespaces)
        self._wound_back: dict[random.Random, list[int] | None] = {}

    def weakness(self, draw: Draw, output: Output) -> WeakSeed | None:
        """Return what is wrong with the seed behind a draw, in the call that gave `output`."""
        if draw.seeding is not None:
            own = draw.seeding.site.positions[:1]
            line = next(((at.file, at.line) for at in own), None)
            numbers = _numbers(draw.seeding.seed)
        elif (line := self._on_import.lines.get(id(draw.generator))) is not None:
            return WeakSeed("fixed", line)
        else:
            numbers = self._seed_of(draw.generator)
        if not numbers:
            return None
        if sum(abs(number).bit_length() for number in numbers) < _LEAST_BITS:
            return WeakSeed("short", line)
        seed = max(numbers)
        if any(abs(seed - time.time() * unit) < _CLOCK_SECONDS * unit for unit in _CLOCK_UNITS):
            return WeakSeed("clock", line)
        if len(numbers) == 1 and _is_written(seed, self._on_import.text.replace("_", "")):
            return WeakSeed("fixed", line)
        shown = (each for each in output.scalars if isinstance(each, int | np.integer | str))
        is_published = seed.bit_length() >= _LEAST_BITS and any(
            _is_written(seed, each if isinstance(each, str) else hex(each)) for each in shown
        )
        return WeakSeed("published", line) if is_published else None

    def _seed_of(self, generator: Any) -> list[int] | None:
        """Return the seed that a generator has had since before the call, if it was given one."""
        # Only the source can say whether it was the user who seeded a global one.
        if any(generator is each for each in global_generators().values()):
            return None
        if isinstance(generator, np.random.Generator | np.random.RandomState):
            return _numbers(_bit_generator(generator))
        if isinstance(generator, random.Random) and not isinstance(generator, random.SystemRandom):
            if generator not in self._wound_back:
                self._wound_back[generator] = mersenne.given_seed(generator)
            return self._wound_back[generator]
        return [generator.initial_seed()] if hasattr(generator, "initial_seed") else None


def _bit_generator(generator: Any) -> Any:
    return getattr(generator, "bit_generator", None) or generator._bit_generator


def _numbers(seed: Any) -> list[int] | None:
    """Return the integers of a seed, in any of the forms that a generator takes."""
    if isinstance(seed, np.random.BitGenerator):
        return _LEGACY_SEED if seed.seed_seq is None else _numbers(seed.seed_seq)
    if isinstance(seed, np.random.SeedSequence):
        return _numbers(seed.entropy)
    if isinstance(seed, str | bytes | bytearray):
        return [int.from_bytes(seed.encode() if isinstance(seed, str) else seed)]
    if isinstance(seed, list | tuple | np.ndarray):
        return [number for part in seed for number in _numbers(part) or ()]
    return [int(seed)] if hasattr(seed, "__int__") else None


def _is_written(seed: int, text: str) -> bool:
    is_printable = seed.bit_length() <= np.finfo(float).maxexp
    return f"{seed:x}" in text.lower() or (is_printable and str(seed) in text)
