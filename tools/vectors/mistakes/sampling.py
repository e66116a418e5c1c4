"""Mistakes in the samplers. Each replaces one step of the literal ones."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any

from dpspec.conformance._operations import OPERATIONS
from dpspec.definitions._numbers import Exact

from ..literal.sampling import Samplers
from .mistake import TINY_GAP, Mistake, in_floats

_HALF = Fraction(1, 2)


def with_steps(op: str, right: type[Samplers] = Samplers, **steps: Any) -> Callable[..., Any]:
    """Return the operation `op` of `right`, with these methods replaced."""
    faulty: Any = type("Faulty", (right,), steps)
    answer: Callable[..., Any] = faulty.operation(op)
    return answer


def _low_bit_first(self: Samplers, tape: bytes) -> None:
    self.tape, self.used = "".join(f"{byte:08b}"[::-1] for byte in tape), 0


def _whole_bytes(self: Samplers, count: int) -> int:
    return Samplers.bits(self, count + -count % 8) >> (-count % 8)


def _accepts_n(self: Samplers, n: int) -> int:
    return next(u for u in map(self.bits, itertools.repeat(self.width(n))) if u <= n)


def _unreduced(self: Samplers, weights: Sequence[Exact]) -> list[int]:
    return [int(w * math.lcm(*(w.denominator for w in weights))) for w in weights]


def _reaches(self: Samplers, weights: Sequence[Exact]) -> int:
    integers = self.integers(weights)
    u = self.below(sum(integers))
    return next(i for i, total in enumerate(itertools.accumulate(integers)) if total >= u)


def _keep_or_change(self: Samplers, base: Exact, categories: int, answer: int) -> int:
    if self.bernoulli(Fraction(base) / (base + categories - 1)):
        return answer
    return [k for k in range(categories) if k != answer][self.below(categories - 1)]


def _rounded_weights(self: Samplers, weights: Sequence[Exact]) -> list[int]:
    return Samplers.integers(self, [Fraction(repr(float(weight))) for weight in weights])


def _as_float(number: Exact) -> Fraction:
    return Fraction(float(number))


def _fraction_first(self: Samplers, gamma: Exact) -> Iterator[Exact]:
    yield gamma % 1
    yield from (1 for _ in range(math.floor(gamma)))


def _unreduced_toss(self: Samplers, gamma: Exact, k: int) -> bool:
    return self.below(gamma.denominator * k) < gamma.numerator


def _every_part(self: Samplers, gamma: Exact) -> bool:
    tosses = [self.series(part) for part in self.parts(gamma)]
    return all(tosses)


def _sign_first(self: Samplers, scale: Exact) -> int:
    while True:
        negative, y = self.bernoulli(_HALF), self.size(scale)
        if y or not negative:
            return -y if negative else y


def _rounded_size(self: Samplers, scale: Exact) -> int:
    t, s = scale.as_integer_ratio()
    return (2 * (self.remainder(t) + t * self.quotient()) + s) // (2 * s)


def _shuffled_first(self: Samplers, n: int) -> Iterator[int]:
    return iter(list(Samplers.visits(self, n)))


def _without_swapping(self: Samplers, n: int) -> Iterator[int]:
    left = list(range(n))
    return (left.pop(self.below(len(left))) for _ in range(n))


_FIRST_VERSION: dict[str, tuple[str, dict[str, Any]]] = {
    "modulo-bias": (
        "Takes a remainder, where a value that is too large must be drawn again.",
        {"below": lambda self, n: self.bits(self.width(n)) % n},
    ),
    "low-bit-first": ("Reads each byte from its lowest bit.", {"__init__": _low_bit_first}),
    "whole-bytes": ("Starts each read at a fresh byte.", {"bits": _whole_bytes}),
    "width-of-n": (
        "Reads as many bits as n has, not n - 1: one too many when n is a power of 2.",
        {"width": lambda self, n: n.bit_length()},
    ),
    "bit-for-a-certainty": (
        "Reads a bit when there is only one outcome.",
        {"width": lambda self, n: max(1, (n - 1).bit_length())},
    ),
    "accepts-n": ("Accepts the value n itself.", {"below": _accepts_n}),
    "thirty-two-bits": (
        "Keeps only the low 32 bits of a read.",
        {"bits": lambda self, count: Samplers.bits(self, count) % 2**32},
    ),
    "floats": (
        "Holds a read in a float, which keeps 53 bits.",
        {"bits": lambda self, count: int(float(Samplers.bits(self, count)))},
    ),
    "at-most-a": (
        "Returns true when below(b) <= a.",
        {"bernoulli": lambda self, p: self.below(p.denominator) <= p.numerator},
    ),
    "true-at-the-top": (
        "Gives true the highest values of below(b), not the lowest.",
        {"bernoulli": lambda self, p: not Samplers.bernoulli(self, 1 - p)},
    ),
    "weights-unreduced": ("Leaves a common factor in the weights.", {"integers": _unreduced}),
    "weights-rounded": ("Holds the weights in floats.", {"integers": _rounded_weights}),
    "total-reaches": ("Stops at a running total that only equals the draw.", {"choice": _reaches}),
    "keep-or-change": (
        "Tosses whether to keep the answer, then picks another: the right law from other coins.",
        {"randomised_response": _keep_or_change},
    ),
    "signs-swapped": (
        "Offers the signs in the order +1, 0, -1.",
        {"sign": lambda self, q: -Samplers.sign(self, q)},
    ),
    "zero-counted-twice": (
        "Gives the noise 0 twice its weight, as a fair sign on a one-sided geometric does.",
        {"sign": lambda self, q: self.choice([q, 2 * (1 - q), q]) - 1},
    ),
    "tosses-past-the-bound": (
        "Goes on tossing at a bound, and clamps afterwards.",
        {"goes_on": lambda self, q, noisy, sign, bound: self.bernoulli(q)},
    ),
    "zero-is-no-bound": (
        "Takes a bound of 0 for null.",
        {
            "geometric": lambda self, base, value, low, high: Samplers.geometric(
                self, base, value, low or None, high or None
            )
        },
    ),
    "lowest-score-wins": (
        "Treats scores as losses.",
        {
            "exponential": lambda self, b, scores: Samplers.exponential(
                self, b, [-s for s in scores]
            )
        },
    ),
    "threshold-one-short": (
        "Takes the least T with s b^-T <= delta/2.",
        {"threshold": lambda self, *given: Samplers.threshold(self, *given) - 1},
    ),
    "threshold-strict": (
        "Asks for s b^(1-T) < delta/2.",
        {
            "threshold": lambda self, base, delta, size: Samplers.threshold(
                self, base, delta - TINY_GAP, size
            )
        },
    ),
    "repeats-counted": (
        "Counts an item as often as a set lists it.",
        {"counts": lambda self, sets: Counter(item for held in sets for item in held)},
    ),
    "nothing-first": (
        "Offers null before the items.",
        {"offered": lambda self, items: [None, *sorted(items)]},
    ),
    "items-unsorted": (
        "Offers the items in the order in which they came.",
        {"offered": lambda self, items: [*items, None]},
    ),
    "sorted-as-text": (
        "Sorts the items as text, so that 10 comes before 2.",
        {"offered": lambda self, items: [*sorted(items, key=str), None]},
    ),
}

# A name that is in both tables is the same mistake, made in another step.
_SECOND_VERSION: dict[str, tuple[str, dict[str, Any]]] = {
    "parity-swapped": (
        "Returns true when k is even.",
        {"series": lambda self, gamma: not Samplers.series(self, gamma)},
    ),
    "no-division-by-k": (
        "Tosses bernoulli(gamma) each time, not bernoulli(gamma/k).",
        {"toss": lambda self, gamma, k: self.bernoulli(gamma if gamma < 1 else Fraction(1, k))},
    ),
    "toss-unreduced": ("Does not put gamma/k in lowest terms.", {"toss": _unreduced_toss}),
    "gamma-capped": (
        "Treats a gamma above 1 as 1.",
        {"parts": lambda self, gamma: iter([min(gamma, 1)])},
    ),
    "fraction-first": (
        "Tosses for the fractional part of gamma before the whole part.",
        {"parts": _fraction_first},
    ),
    "no-early-stop": (
        "Goes on tossing after a part of gamma has failed.",
        {"bernoulli_exp": _every_part},
    ),
    "gamma-rounded": (
        "Holds gamma in a float.",
        {"bernoulli_exp": lambda self, gamma: Samplers.bernoulli_exp(self, _as_float(gamma))},
    ),
    "zero-counted-twice": (
        "Keeps a negative zero, so that 0 has twice its weight.",
        {"signed": lambda self, y: -y if self.bernoulli(_HALF) else y},
    ),
    "no-sign-for-zero": (
        "Returns 0 without tossing for its sign, so that 0 has twice its weight.",
        {"signed": lambda self, y: y and Samplers.signed(self, y)},
    ),
    "signs-swapped": (
        "Takes a true toss for the positive sign.",
        {"signed": lambda self, y: y if self.bernoulli(_HALF) else (-y or None)},
    ),
    "sign-first": ("Tosses for the sign before the size.", {"discrete_laplace": _sign_first}),
    "remainder-uniform": (
        "Keeps every u, where it must be kept with probability exp(-u/t).",
        {"remainder": lambda self, t: self.below(t)},
    ),
    "quotient-from-one": (
        "Counts the toss that fails into v.",
        {"quotient": lambda self: Samplers.quotient(self) + 1},
    ),
    "rounded-to-nearest": ("Rounds (u + t v)/s to the nearest integer.", {"size": _rounded_size}),
    "scale-inverted": (
        "Takes the scale for s/t.",
        {"size": lambda self, scale: Samplers.size(self, 1 / Fraction(scale))},
    ),
    "output-rounded": (
        "Holds the noise in a float, which keeps 53 bits.",
        {"size": lambda self, scale: int(float(Samplers.size(self, scale)))},
    ),
    "variance-as-sigma": (
        "Takes the argument for sigma, not its square.",
        {"discrete_gaussian": lambda self, variance: Samplers.discrete_gaussian(self, variance**2)},
    ),
    "root-rounded-up": (
        "Takes t = ceil(sigma), which is one too small when sigma is whole.",
        {"proposal_scale": lambda self, variance: math.isqrt(math.ceil(variance) - 1) + 1},
    ),
    "root-in-floats": (
        "Takes the square root in floats.",
        {"proposal_scale": lambda self, variance: math.floor(math.sqrt(variance)) + 1},
    ),
    "variance-rounded-up": (
        "Rounds the variance up before it takes the root.",
        {"proposal_scale": lambda self, variance: math.isqrt(math.ceil(variance)) + 1},
    ),
    "no-absolute-value": (
        "Uses y for |y| in the chance of keeping it.",
        {"excess": lambda self, y, variance, t: (y - variance / t) ** 2 / (2 * variance)},
    ),
    "no-factor-of-two": (
        "Divides by sigma^2, not 2 sigma^2.",
        {"excess": lambda self, *given: 2 * Samplers.excess(self, *given)},
    ),
    "integer-division": (
        "Rounds sigma^2/t down to an integer.",
        {"excess": lambda self, y, variance, t: (abs(y) - variance // t) ** 2 / (2 * variance)},
    ),
    "value-dropped": (
        "Returns the noise without the value.",
        {"added": lambda self, value, noise: noise},
    ),
    "sum-rounded": (
        "Adds the noise in floats, which keep 53 bits.",
        {"added": lambda self, value, noise: int(float(value + noise))},
    ),
    "sensitivity-ignored": (
        "Calibrates as if the sensitivity were 1.",
        {
            "scale": lambda self, epsilon, sensitivity: 1 / epsilon,
            "variance": lambda self, rho, sensitivity: 1 / (2 * rho),
        },
    ),
    "epsilon-as-scale": (
        "Multiplies the sensitivity by epsilon, where it must divide.",
        {"scale": lambda self, epsilon, sensitivity: sensitivity * epsilon},
    ),
    "calibrated-in-floats": (
        "Works out the size of the noise in floats.",
        {
            "scale": lambda self, *given: _as_float(Samplers.scale(self, *given)),
            "variance": lambda self, *given: _as_float(Samplers.variance(self, *given)),
        },
    ),
    "sensitivity-not-squared": (
        "Takes the variance to be the sensitivity over 2 rho.",
        {"variance": lambda self, rho, sensitivity: sensitivity / (2 * rho)},
    ),
    "rho-not-doubled": (
        "Divides by rho, not 2 rho.",
        {"variance": lambda self, rho, sensitivity: sensitivity**2 / rho},
    ),
    "sensitivity-not-doubled": (
        "Leaves out the factor of 2, which is safe only if all scores move one way.",
        {"scale": lambda self, epsilon, sensitivity: sensitivity / epsilon / 2},
    ),
    "shuffled-first": (
        "Shuffles all the indices before the first flip.",
        {"visits": _shuffled_first},
    ),
    "removed-not-swapped": (
        "Removes a visited index and closes the gap, where it must swap.",
        {"visits": _without_swapping},
    ),
    "with-replacement": (
        "May visit an index again, which gives the exponential mechanism.",
        {"visits": lambda self, n: map(self.below, itertools.repeat(n))},
    ),
    "not-permuted": (
        "Visits the indices in their order.",
        {"visits": lambda self, n: iter(range(n))},
    ),
    "lowest-score-wins": (
        "Treats scores as losses.",
        {"gaps": lambda self, scores: [score - min(scores) for score in scores]},
    ),
    "scores-rounded": (
        "Holds the scores in floats.",
        {"gaps": lambda self, scores: Samplers.gaps(self, in_floats(scores))},
    ),
}

_BY_OPERATION = {
    "below": "modulo-bias low-bit-first whole-bytes width-of-n bit-for-a-certainty accepts-n "
    "thirty-two-bits floats",
    "bernoulli": "modulo-bias at-most-a true-at-the-top bit-for-a-certainty",
    "choice": "modulo-bias weights-unreduced weights-rounded total-reaches bit-for-a-certainty",
    "randomised_response": "modulo-bias total-reaches keep-or-change",
    "geometric": "modulo-bias signs-swapped zero-counted-twice tosses-past-the-bound "
    "zero-is-no-bound true-at-the-top",
    "exponential": "modulo-bias weights-rounded total-reaches lowest-score-wins",
    "sparse_selection": "threshold-one-short threshold-strict repeats-counted nothing-first "
    "items-unsorted sorted-as-text",
    "bernoulli_exp": "modulo-bias bit-for-a-certainty parity-swapped no-division-by-k "
    "toss-unreduced gamma-capped fraction-first no-early-stop gamma-rounded",
    "discrete_laplace": "modulo-bias toss-unreduced zero-counted-twice no-sign-for-zero "
    "signs-swapped sign-first remainder-uniform quotient-from-one rounded-to-nearest "
    "scale-inverted output-rounded",
    "discrete_gaussian": "zero-counted-twice gamma-capped variance-as-sigma root-rounded-up "
    "root-in-floats variance-rounded-up no-absolute-value no-factor-of-two integer-division",
    "laplace_mechanism": "value-dropped sum-rounded sensitivity-ignored epsilon-as-scale "
    "calibrated-in-floats",
    "gaussian_mechanism": "value-dropped sum-rounded sensitivity-ignored sensitivity-not-squared "
    "rho-not-doubled calibrated-in-floats",
    "permute_and_flip": "sensitivity-ignored sensitivity-not-doubled shuffled-first "
    "removed-not-swapped with-replacement not-permuted lowest-score-wins scores-rounded",
}


def _mistake(op: str, name: str) -> Mistake:
    known = _FIRST_VERSION | (_SECOND_VERSION if OPERATIONS[op].since == 2 else {})
    description, steps = known[name]
    return Mistake(name, description, with_steps(op, **steps))


MISTAKES = {op: [_mistake(op, n) for n in names.split()] for op, names in _BY_OPERATION.items()}
