"""The one source of randomness."""

import bisect
import itertools
import math
import random
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any, TypeVar

from dpspec.definitions import InputError, rational
from dpspec.definitions._errors import brief, is_list
from dpspec.definitions._numbers import Exact, RationalLike, exact, positive, whole

T = TypeVar("T")

_HALF = Fraction(1, 2)
_NOT_ITEMS = "Unlike random.choice, coins.choice takes weights, not items, and returns an index."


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
        return self._uniform(n if type(n) is int and n >= 1 else whole(n, "n", least=1))

    def bernoulli(self, p: RationalLike) -> bool:
        """Return True with probability p. For p = a/b in lowest terms, this is below(b) < a."""
        top, bottom = rational(p, "p").as_integer_ratio()
        if not 0 <= top <= bottom:
            raise InputError(f"p={rational(p)} is out of range. Pass a value in [0, 1].")
        return self._pick((top, bottom - top)) == 0

    def choice(self, weights: Iterable[RationalLike]) -> int:
        """Return the index i with probability weights[i] / sum(weights).

        Unlike `random.choice`, it takes weights, not items: choice([1, 1, 0]) is 0 or 1, evenly.
        For an item, use items[coins.below(len(items))].

        The weights are scaled to integers with no common factor. The answer is the first index
        whose running total exceeds below(total).
        """
        try:
            numbers = _weights(weights)
        except InputError as error:
            raise InputError(f"{error} {_NOT_ITEMS}") from None
        denominator = math.lcm(*(number.denominator for number in numbers))
        integers = [n.numerator * (denominator // n.denominator) for n in numbers]
        divisor = math.gcd(*integers)
        return self._pick([integer // divisor for integer in integers])

    def bernoulli_exp(self, gamma: RationalLike) -> bool:
        """Return True with probability e^-γ, for γ >= 0.

        Canonne, Kamath and Steinke (2020), Algorithm 1. This and the next two samplers toss only
        through `below` and `bernoulli`, a number of times that is bounded in expectation.
        """
        return self.sample_from(_bernoulli_exp, *decay_rate(gamma).as_integer_ratio())

    def discrete_laplace(self, scale: RationalLike) -> int:
        """Return the integer z with probability proportional to exp(-|z| / scale).

        Canonne, Kamath and Steinke (2020), Algorithm 2.
        """
        t, s = positive(scale, "scale").as_integer_ratio()
        return self.sample_by_rejection(_try_laplace, t, s)

    def discrete_gaussian(self, variance: RationalLike) -> int:
        """Return the integer z with probability proportional to exp(-z^2 / (2 variance)).

        Canonne, Kamath and Steinke (2020), Algorithm 3. It takes σ^2, not σ.
        """
        top, bottom = positive(variance, "variance").as_integer_ratio()
        return self.sample_by_rejection(_try_gaussian, top, bottom)

    def sample_from(self, sampler: Callable[..., T], /, *args: Any) -> T:
        """Return `sampler(*args, coins)`.

        `prove` works out the sampler's law once, and then branches on its outcomes instead of its
        tosses. So it must change nothing, and return a number, text, or a tuple of those.
        """
        return sampler(*args, self)

    def sample_by_rejection(self, attempt: Callable[..., T | None], /, *args: Any) -> T:
        """Call `attempt(*args, coins)` until it returns something other than None, and return that.

        `prove` follows one attempt and conditions on its success, so the loop is never cut. The
        rules of `sample_from` apply.
        """
        while (outcome := attempt(*args, self)) is None:
            pass
        return outcome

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


def _weights(weights: Iterable[RationalLike]) -> list[Exact]:
    if not is_list(weights):
        raise InputError(f"weights={brief(weights)} is not a list. Pass one such as [3, 1].")
    numbers = [exact(weight, "weight") for weight in weights]
    if not any(numbers) or min(numbers) < 0:
        raise InputError(
            f"weights={brief(numbers)} are not a distribution. Pass weights >= 0, one above 0."
        )
    return numbers


def decay_rate(gamma: RationalLike) -> Fraction:
    """Return the γ of e^-γ, which must not be negative."""
    if (rate := rational(gamma, "gamma")) < 0:
        raise InputError(f"gamma={rate} is negative. For the probability e^-2, pass 2.")
    return rate


def _bernoulli_exp(top: int, bottom: int, coins: Coins) -> bool:
    while top > bottom:
        if not coins.sample_from(_bernoulli_exp, 1, 1):
            return False
        top -= bottom
    # Pr[k > n] = γ^n / n!, so Pr[k is odd] is the series of e^-γ.
    k = 1
    while coins.bernoulli(Fraction(top, bottom * k)):
        k += 1
    return k % 2 == 1


def _try_laplace(t: int, s: int, coins: Coins) -> int | None:
    u = coins.below(t)
    if not coins.sample_from(_bernoulli_exp, u, t):
        return None
    v = 0
    while coins.sample_from(_bernoulli_exp, 1, 1):
        v += 1
    # u + t v is geometric with the ratio e^(-1/t), so y is with the ratio e^(-s/t).
    y = (u + t * v) // s
    if not coins.bernoulli(_HALF):
        return y
    return -y if y else None  # Or 0 would be counted twice.


def _try_gaussian(top: int, bottom: int, coins: Coins) -> int | None:
    t = math.isqrt(top // bottom) + 1
    y = coins.sample_by_rejection(_try_laplace, t, 1)
    # (|y| - σ^2/t)^2 / (2 σ^2), with the fractions cleared.
    gamma = (abs(y) * t * bottom - top) ** 2, 2 * top * bottom * t * t
    return y if coins.sample_from(_bernoulli_exp, *gamma) else None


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
