"""Whether a generator's seed is secret. Whoever can guess it can subtract the noise."""

import time
from typing import Any

import numpy as np

from dpspec._registry import Generators, generators

from .following.outputs import Output
from .following.records import Draw
from .following.script import WeakSeed
from .lines import Line
from .seeded_on_import import FROM_THE_SYSTEM, SeededOnImport
from .source import OwnCode

# Fewer bits than this can all be tried. A random 64-bit seed has fewer once in 10⁷ times.
_MIN_SEED_BITS = 41
_CLOCK_UNITS, _CLOCK_SECONDS = (10**3, 10**6, 10**9), 3600
# numpy asks the system for 128 bits, of which the first few may be 0.
_SYSTEM_BITS = range(81, 129)
# numpy's older way of seeding takes one number of this many bits, and keeps no record of it.
_LEGACY_SEED = [2**32 - 1]


class Seeds:
    def __init__(self, code: OwnCode) -> None:
        self._on_import = SeededOnImport(code.namespaces)
        words = " ".join(code.words)
        self._uses_system_entropy = bool(FROM_THE_SYSTEM.search(f"{self._on_import.text} {words}"))
        self._known: dict[str, Generators] = {}

    @property
    def _libraries(self) -> list[Generators]:
        """The code may import one during any call. Those that were known keep what they found."""
        self._known = generators() | self._known
        return list(self._known.values())

    def weakness(self, draw: Draw, output: Output, *, is_played_back: bool) -> WeakSeed | None:
        """Return what is wrong with the seed behind a draw, in the call that gave `output`."""
        generator, text = draw.generator, self._on_import.text
        is_global = any(generator is library.shared for library in self._libraries)
        is_stateless = any(isinstance(generator, each.stateless) for each in self._libraries)
        if output.reader.has_met(generator) and not (is_global or is_stateless):
            return WeakSeed("published")
        if draw.seeding is not None:
            line = next(((at.file, at.line) for at in draw.seeding.site.positions), None)
            seed, numbers = draw.seeding.seed, _numbers(draw.seeding.seed)
            # A seed that we played back comes from a generator, whose own seed is checked.
            is_explained = is_played_back or self._uses_system_entropy or not numbers
            is_explained |= _looks_like_system_entropy(numbers) and not isinstance(seed, int)
            weak = _flaw(numbers, line, text, output)
            return weak or (None if is_explained else WeakSeed("unexplained", line))
        given = self._on_import.seedings.get(id(generator))
        line = given.line if given else None
        if given is not None and given.origin == "fixed":
            return WeakSeed("fixed", line)
        # A test runner may have seeded a global generator. Only the user's own source counts.
        if (is_global and given is None) or not (numbers := self._seed_of(generator)):
            return None
        is_secret = self._uses_system_entropy
        is_secret |= _looks_like_system_entropy(numbers) and (
            given is None or given.origin != "given"
        )
        weak = _flaw(numbers, line, text, output)
        return weak or (None if is_secret else WeakSeed("unexplained", line))

    def _seed_of(self, generator: Any) -> list[int] | None:
        """Return the seed that a generator has had since before the call, if it was given one."""
        seeds = (library.given_seed(generator) for library in self._libraries)
        return next((_numbers(seed) for seed in seeds if seed is not None), None)


def _looks_like_system_entropy(numbers: list[int] | None) -> bool:
    return numbers is not None and len(numbers) == 1 and numbers[0].bit_length() in _SYSTEM_BITS


def _flaw(
    numbers: list[int] | None, line: Line | None, source: str, output: Output
) -> WeakSeed | None:
    if not numbers:
        return None
    if sum(abs(number).bit_length() for number in numbers) < _MIN_SEED_BITS:
        return WeakSeed("short", line)
    seed = max(numbers)
    if any(abs(seed - int(time.time() * unit)) < _CLOCK_SECONDS * unit for unit in _CLOCK_UNITS):
        return WeakSeed("clock", line)
    if seed.bit_length() < _MIN_SEED_BITS:
        return None
    if _appears_in(seed, source):
        return WeakSeed("fixed", line)
    return WeakSeed("published", line) if _appears_in(seed, " ".join(output.texts())) else None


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


def _appears_in(seed: int, text: str) -> bool:
    text = text.replace("_", "").replace("-", "")
    is_printable = seed.bit_length() <= np.finfo(float).maxexp
    return f"{seed:x}" in text.lower() or (is_printable and str(seed) in text)
