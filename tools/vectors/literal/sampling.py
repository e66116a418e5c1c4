"""The samplers, as spec/SPEC.md words them. Each step is a method, for a mistake to replace."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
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


_NAMES = "below bernoulli choice randomised_response geometric exponential sparse_selection"
LITERAL = {name: Samplers.operation(name) for name in _NAMES.split()}
