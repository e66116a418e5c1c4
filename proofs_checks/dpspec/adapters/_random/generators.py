"""Python's generators, and running one backwards to its seed, of which it keeps no record.

It is the Mersenne Twister (Matsumoto and Nishimura, 1998), whose recurrence and whose seeding can
both be run backwards. The names are those of their `mt19937ar.c`.
"""

import random
import secrets
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpspec._registry import Generators

Array = NDArray[Any]

_N, _M = 624, 397
_MATRIX_A, _UPPER_MASK = np.uint32(0x9908B0DF), np.uint32(0x80000000)
_FIRST_STATE, _MULTIPLIERS = 19650218, (1812433253, 1664525, 1566083941)
# Some 300,000 floats, which take a twentieth of a second to undo.
_MAX_BLOCKS = 1000
# The system's own seed fills the state. One that was given is shorter, and so it repeats.
_LONGEST_SEED = _N // 4


class PythonGenerators(Generators):
    shared = vars(random)["_inst"]
    stateless, reseeded = (random.SystemRandom,), (random.Random,)

    def __init__(self, library: Any) -> None:
        self._recovered_seed = cache(recovered_seed)

    def restorer(self) -> Callable[[], Any]:
        return partial(self.shared.setstate, self.shared.getstate())

    def reseed(self, generator: Any) -> None:
        generator.seed(secrets.randbits(128))

    def given_seed(self, generator: Any) -> list[int] | None:
        has_state = isinstance(generator, random.Random) and not isinstance(
            generator, self.stateless
        )
        return self._recovered_seed(generator) if has_state else None


def recovered_seed(generator: random.Random) -> list[int] | None:
    """Return roughly the 32-bit words of the seed that it was given, or None if none is found."""
    state = np.array(generator.getstate()[1][:_N], np.uint32)
    base = [_FIRST_STATE]
    for place in range(1, _N):
        base.append((_MULTIPLIERS[0] * (base[-1] ^ base[-1] >> 30) + place) % 2**32)
    places, start = np.arange(_N, dtype=np.uint32), np.array(base, np.uint32)
    for _ in range(_MAX_BLOCKS):
        mixed = (state + places) ^ _scrambled(state, _MULTIPLIERS[2])
        # The first few words are scrambled once more, and are left out.
        keys = (mixed - (start ^ _scrambled(mixed, _MULTIPLIERS[1])))[4:]
        if (keys[1 : _LONGEST_SEED + 1] == keys[0]).any():
            return list(set(keys.tolist()))
        state = _previous(state)
    return None


def _scrambled(words: Array, multiplier: int) -> Array:
    before = np.concatenate([words[-1:], words[:-1]])
    return np.asarray((before ^ (before >> 30)) * np.uint32(multiplier))


def _untwisted(later: Array, middle: Array) -> Array:
    """From x[k + N] and x[k + M], return the top bit of x[k] with the lower ones of x[k + 1]."""
    twisted = later ^ middle
    odd = twisted >> 31
    return np.asarray(((twisted ^ (odd * _MATRIX_A)) << 1) | odd)


def _previous(state: Array) -> Array:
    def words(halves: Array) -> Array:
        return np.asarray((halves[1:] & _UPPER_MASK) | (halves[:-1] & ~_UPPER_MASK))

    late = _untwisted(state[_N - _M :], state[:_M])
    known = words(late)
    early = _untwisted(np.append(known[-1:], state[: _N - _M]), known[2 * _M - _N - 2 :])
    return words(np.append(early, late))
