"""The one source of randomness."""

import bisect
import itertools
import math
import random
from collections.abc import Iterable, Sequence

from dpspec.definitions import InputError
from dpspec.definitions._internal import RationalLike, between, brief, exact, is_list, whole


class Coins:
    """Exact random choices, made from fair bits with no float in between.

    The bits are the operating system's. A `seed` makes them repeatable, which is for tests only:
    whoever knows the seed can subtract the noise.
    """

    def __init__(self, *, seed: int | None = None) -> None:
        self._source = (
            random.SystemRandom()
            if seed is None
            else random.Random(whole(seed, "seed", least=None))
        )

    def below(self, n: int) -> int:
        """Return each of 0, ..., n - 1 with probability 1/n."""
        return self._uniform(whole(n, "n", least=1))

    def bernoulli(self, p: RationalLike) -> bool:
        """Return True with probability p. For p = a/b in lowest terms, this is below(b) < a."""
        chance = between(p, 0, 1, "p")
        return self._pick((chance.numerator, chance.denominator - chance.numerator)) == 0

    def choice(self, weights: Iterable[RationalLike]) -> int:
        """Return the index i with probability weights[i] / sum(weights).

        The weights are scaled to integers with no common factor. The answer is the first index
        whose running total exceeds below(total).
        """
        if not is_list(weights):
            raise InputError(f"weights={brief(weights)} is not a list. Pass one such as [3, 1].")
        numbers = [exact(weight, "weight") for weight in weights]
        if not any(numbers) or min(numbers) < 0:
            raise InputError(
                f"weights={brief(numbers)} are not a distribution. Pass weights >= 0, one above 0."
            )
        denominator = math.lcm(*(number.denominator for number in numbers))
        integers = [n.numerator * (denominator // n.denominator) for n in numbers]
        divisor = math.gcd(*integers)
        return self._pick([integer // divisor for integer in integers])

    def _pick(self, weights: Sequence[int]) -> int:
        totals = list(itertools.accumulate(weights))
        return bisect.bisect_right(totals, self._uniform(totals[-1]))

    def _uniform(self, n: int) -> int:
        # Rejection, since a remainder would favour small values. n = 1 takes no bits.
        width = (n - 1).bit_length()
        while (value := self._bits(width)) >= n:
            pass
        return value

    def _bits(self, count: int) -> int:
        return self._source.getrandbits(count)


class TapeCoins(Coins):
    """Coins that read their bits from `tape`, each byte from its most significant bit down."""

    def __init__(self, tape: bytes) -> None:
        if not isinstance(tape, bytes | bytearray | memoryview):
            raise InputError(f"tape={brief(tape)} is not bytes. Pass bytes.fromhex('c0ffee').")
        self._tape = bytes(tape)
        self._used = 0

    @property
    def used(self) -> int:
        """The number of bits read so far."""
        return self._used

    def _bits(self, count: int) -> int:
        start, end = self._used, self._used + count
        if end > 8 * len(self._tape):
            raise InputError(f"The tape ran out after {start} bits. Pass a longer one.")
        self._used = end
        covering = int.from_bytes(self._tape[start // 8 : (end + 7) // 8], "big")
        return (covering >> (-end % 8)) & ((1 << count) - 1)
