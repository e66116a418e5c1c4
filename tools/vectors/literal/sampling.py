"""The samplers, as spec/SPEC.md words them. Each step is a method, for a mistake to replace."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

from dpspec.conformance._operations.sampling import on_tape
from dpspec.definitions import InputError
from dpspec.definitions._irreducibility import Labelling
from dpspec.definitions._numbers import Exact


class Samplers:
    """Every sampler, reading one tape."""

    def __init__(self, tape: bytes) -> None:
        self.tape = "".join(f"{byte:08b}" for byte in tape)
        self.used = 0

    @classmethod
    def operation(cls, name: str) -> Callable[..., Any]:
        """Return the operation of the protocol that runs the method `name`."""
        return on_tape(getattr(cls, name), cls)

    def bits(self, count: int) -> int:
        start, self.used = self.used, self.used + count
        if self.used > len(self.tape):
            raise InputError("The tape ran out.")
        return int("0" + self.tape[start : self.used], 2)

    def width(self, n: int) -> int:
        return next(w for w in itertools.count() if 2**w >= n)

    def below(self, n: int) -> int:
        return next(value for value in map(self.bits, itertools.repeat(self.width(n))) if value < n)

    def bernoulli(self, p: Exact) -> bool:
        return self.below(p.denominator) < p.numerator

    def integers(self, weights: Sequence[Exact]) -> list[int]:
        shares = [Fraction(weight) / sum(weights) for weight in weights]
        return [int(share * math.lcm(*(s.denominator for s in shares))) for share in shares]

    def choice(self, weights: Sequence[Exact]) -> int:
        integers = self.integers(weights)
        u = self.below(sum(integers))
        return next(i for i, total in enumerate(itertools.accumulate(integers)) if total > u)

    def randomised_response(self, base: Exact, categories: int, answer: int) -> int:
        return self.choice([base if i == answer else 1 for i in range(categories)])

    def sign(self, q: Fraction) -> int:
        return self.choice([q, 1 - q, q]) - 1

    def goes_on(self, q: Fraction, noisy: int, sign: int, bound: int | None) -> bool:
        return (bound is None or sign * (bound - noisy) > 0) and self.bernoulli(q)

    def geometric(self, base: Exact, value: int, low: int | None, high: int | None) -> int:
        q = 1 / Fraction(base)
        sign = self.sign(q)
        noisy = value + sign
        while sign and self.goes_on(q, noisy, sign, high if sign > 0 else low):
            noisy += sign
        if low is not None and noisy < low:
            return low
        return high if high is not None and noisy > high else noisy

    def exponential(self, base: Exact, scores: Sequence[int]) -> int:
        return self.choice([Fraction(base) ** (score - min(scores)) for score in scores])

    def threshold(self, base: Exact, delta: Exact, set_size: int) -> int:
        return next(t for t in itertools.count(1) if 2 * set_size <= delta * base ** (t - 1))

    def counts(self, sets: Iterable[Iterable[Labelling]]) -> Counter[Labelling]:
        return Counter(item for held in sets for item in dict.fromkeys(held))

    def offered(self, items: Iterable[Labelling]) -> list[Labelling | None]:
        return [*sorted(items), None]

    def sparse_selection(
        self, base: Exact, delta: Exact, set_size: int, sets: Iterable[Iterable[Labelling]]
    ) -> Labelling | None:
        counts, threshold = self.counts(sets), self.threshold(base, delta, set_size)
        offered = self.offered(counts)
        return offered[self.choice([base ** (counts[u] if u else threshold) for u in offered])]

    def parts(self, gamma: Exact) -> Iterator[Exact]:
        while gamma > 1:
            yield 1
            gamma -= 1
        yield gamma

    def toss(self, gamma: Exact, k: int) -> bool:
        return self.bernoulli(Fraction(gamma) / k)

    def series(self, gamma: Exact) -> bool:
        return next(k for k in itertools.count(1) if not self.toss(gamma, k)) % 2 == 1

    def bernoulli_exp(self, gamma: Exact) -> bool:
        return all(map(self.series, self.parts(gamma)))

    def remainder(self, t: int) -> int:
        return next(
            u for u in map(self.below, itertools.repeat(t)) if self.bernoulli_exp(Fraction(u, t))
        )

    def quotient(self) -> int:
        return next(v for v in itertools.count() if not self.bernoulli_exp(1))

    def size(self, scale: Exact) -> int:
        t, s = scale.as_integer_ratio()
        return (self.remainder(t) + t * self.quotient()) // s

    def signed(self, y: int) -> int | None:
        return (-y or None) if self.bernoulli(Fraction(1, 2)) else y

    def discrete_laplace(self, scale: Exact) -> int:
        while (z := self.signed(self.size(scale))) is None:
            pass
        return z

    def proposal_scale(self, variance: Exact) -> int:
        return math.isqrt(math.floor(variance)) + 1

    def excess(self, y: int, variance: Fraction, t: int) -> Fraction:
        return (abs(y) - variance / t) ** 2 / (2 * variance)

    def discrete_gaussian(self, variance: Exact) -> int:
        t = self.proposal_scale(variance)
        proposals = map(self.discrete_laplace, itertools.repeat(t))
        return next(
            y for y in proposals if self.bernoulli_exp(self.excess(y, Fraction(variance), t))
        )

    def added(self, value: int, noise: int) -> int:
        return value + noise

    def scale(self, epsilon: Fraction, sensitivity: Exact) -> Fraction:
        return sensitivity / epsilon

    def laplace_mechanism(self, value: int, epsilon: Exact, sensitivity: int) -> int:
        return self.added(value, self.discrete_laplace(self.scale(Fraction(epsilon), sensitivity)))

    def variance(self, rho: Fraction, sensitivity: int) -> Fraction:
        return sensitivity**2 / (2 * rho)

    def gaussian_mechanism(self, value: int, rho: Exact, sensitivity: int) -> int:
        return self.added(value, self.discrete_gaussian(self.variance(Fraction(rho), sensitivity)))

    def visits(self, n: int) -> Iterator[int]:
        order = list(range(n))
        for i in range(n):
            j = i + self.below(n - i)
            order[i], order[j] = order[j], order[i]
            yield order[i]

    def gaps(self, scores: Sequence[Exact]) -> list[Exact]:
        return [max(scores) - score for score in scores]

    def permute_and_flip(self, scores: Sequence[Exact], epsilon: Exact, sensitivity: Exact) -> int:
        gaps, scale = self.gaps(scores), 2 * self.scale(Fraction(epsilon), sensitivity)
        return next(i for i in self.visits(len(scores)) if self.bernoulli_exp(gaps[i] / scale))
