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
from .seeded_on_import import FROM_THE_SYSTEM, Line, SeededOnImport
from .source import OwnCode

# Fewer bits than this can all be tried. A random 64-bit seed has fewer once in 10⁷ times.
_LEAST_BITS = 41
_CLOCK_UNITS, _CLOCK_SECONDS = (10**3, 10**6, 10**9), 3600
# numpy asks the system for 128 bits, of which the first few may be 0.
_SYSTEM_BITS = range(81, 129)
# numpy's older way of seeding takes one number of this many bits, and keeps no record of it.
_LEGACY_SEED = [2**32 - 1]


class Seeds:
    def __init__(self, code: OwnCode) -> None:
        self._on_import = SeededOnImport(code.namespaces)
        words = " ".join(code.words)
        self._asks_the_system = bool(FROM_THE_SYSTEM.search(f"{self._on_import.text} {words}"))
        self._wound_back: dict[random.Random, list[int] | None] = {}

    def weakness(self, draw: Draw, output: Output, *, is_played_back: bool) -> WeakSeed | None:
        """Return what is wrong with the seed behind a draw, in the call that gave `output`."""
        generator, text = draw.generator, self._on_import.text
        is_global = any(generator is each for each in global_generators().values())
        is_stateless = isinstance(generator, random.SystemRandom)
        if output.reader.has_met(generator) and not (is_global or is_stateless):
            return WeakSeed("published")
        if draw.seeding is not None:
            line = next(((at.file, at.line) for at in draw.seeding.site.positions), None)
            seed, numbers = draw.seeding.seed, _numbers(draw.seeding.seed)
            # A seed that we played back comes from a generator, which answers for itself.
            is_explained = is_played_back or self._asks_the_system or not numbers
            is_explained |= _is_like_the_systems(numbers) and not isinstance(seed, int)
            weak = _flaw(numbers, line, text, output)
            return weak or (None if is_explained else WeakSeed("unexplained", line))
        given = self._on_import.seedings.get(id(generator))
        line = given.line if given else None
        if given is not None and given.origin == "fixed":
            return WeakSeed("fixed", line)
        # Only the source can say whether it was the user who seeded a global one.
        if (is_global and given is None) or not (numbers := self._seed_of(generator)):
            return None
        is_secret = self._asks_the_system
        is_secret |= _is_like_the_systems(numbers) and (given is None or given.origin != "given")
        weak = _flaw(numbers, line, text, output)
        return weak or (None if is_secret else WeakSeed("unexplained", line))

    def _seed_of(self, generator: Any) -> list[int] | None:
        """Return the seed that a generator has had since before the call, if it was given one."""
        if isinstance(generator, np.random.Generator | np.random.RandomState):
            return _numbers(_bit_generator(generator))
        if isinstance(generator, random.Random) and not isinstance(generator, random.SystemRandom):
            if generator not in self._wound_back:
                self._wound_back[generator] = mersenne.given_seed(generator)
            return self._wound_back[generator]
        if not hasattr(generator, "initial_seed"):
            return None
        # Each of torch's that is not given a seed has the same.
        seed = generator.initial_seed()
        return [0 if seed == type(generator)().initial_seed() else seed]


def _is_like_the_systems(numbers: list[int] | None) -> bool:
    return numbers is not None and len(numbers) == 1 and numbers[0].bit_length() in _SYSTEM_BITS


def _flaw(
    numbers: list[int] | None, line: Line | None, source: str, output: Output
) -> WeakSeed | None:
    if not numbers:
        return None
    if sum(abs(number).bit_length() for number in numbers) < _LEAST_BITS:
        return WeakSeed("short", line)
    seed = max(numbers)
    if any(abs(seed - int(time.time() * unit)) < _CLOCK_SECONDS * unit for unit in _CLOCK_UNITS):
        return WeakSeed("clock", line)
    if seed.bit_length() < _LEAST_BITS:
        return None
    if _is_written(seed, source):
        return WeakSeed("fixed", line)
    return WeakSeed("published", line) if _is_written(seed, " ".join(output.texts())) else None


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
    text = text.replace("_", "").replace("-", "")
    is_printable = seed.bit_length() <= np.finfo(float).maxexp
    return f"{seed:x}" in text.lower() or (is_printable and str(seed) in text)
