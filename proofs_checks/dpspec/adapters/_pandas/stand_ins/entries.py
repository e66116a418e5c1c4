"""Single numbers that are private or are noise. pandas and numpy move them about as objects."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, Literal, NoReturn

import attrs
import numpy as np

from dpspec.definitions._sensitivity import Statistic, choice_epsilon
from dpspec.trace._certifying.derivation import (
    READING,
    Reason,
    charge,
    current,
    refuse,
    require,
)
from dpspec.trace._certifying.flow import Flow

from .cells import is_number

MAX_ROWS = 2**30
# So that a sum of integers over all the rows cannot overflow.
MAX_INTEGER_A_ROW = 2**33
MAX_TERMS = 5000
_OVERFLOW = "This could overflow on some tables. Use `.astype(float)` first."
_DIFFERENCES = {"exponential": "laplace", "geometric": "discrete-laplace"}
# Made-up values differ from each other, with no draw that would count as the code's own.
_WOBBLES = (math.sin(count) ** 2 for count in itertools.count(1))


_read: Any = lambda *_: refuse(READING)  # noqa: E731


class Entry:
    """Subtraction and division are made of `_plus` and `_times`."""

    is_overwritten = False
    viewed: "Entry | None" = None
    """The entry whose memory this one may share."""

    __bool__ = __float__ = __int__ = __hash__ = __repr__ = __abs__ = __rtruediv__ = _read
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _read
    _plus = _times = exp = _read

    def __add__(self, other: Any) -> Any:
        return self._plus(other)

    def __sub__(self, other: Any) -> Any:
        return self._plus(-other)

    def __rsub__(self, other: Any) -> Any:
        return (-self)._plus(other)

    def __neg__(self) -> Any:
        return self._times(-1, 0)

    def __mul__(self, other: Any) -> Any:
        return self._times(*_factor(other))

    def __truediv__(self, other: Any) -> Any:
        factor, power = _factor(other)
        return self._times(1 / factor, -power)

    __radd__, __rmul__ = __add__, __mul__


@attrs.define(eq=False, repr=False)
class Monomial(Entry):
    """`factor` · n^`power`, where n is the table's size, which is public but may be any."""

    factor: float
    power: int

    def _times(self, factor: float, power: int) -> "Monomial":
        return Monomial(self.factor * factor, self.power + power)


def _factor(value: Any) -> tuple[float, int]:
    if isinstance(value, Monomial):
        return value.factor, value.power
    require(
        is_number(value) and math.isfinite(value),
        "A total can be multiplied or divided only by a public number. For a mean or a ratio, add "
        "noise to each total, and divide afterwards.",
    )
    return value, 0


@attrs.define(eq=False, repr=False)
class Exact(Entry):
    """A statistic times n^`power`. If it `may_be_missing`, it is NaN where it has no rows."""

    statistic: Statistic
    reasons: tuple[Reason, ...]
    dtype: Literal["int", "float", "either"]
    is_whole_number: bool
    may_be_missing: bool = False
    power: int = 0
    may_be_int32: bool = False
    offset: float = 0.0
    """A bound on the size of the statistic's constant."""

    def __attrs_post_init__(self) -> None:
        terms = self.statistic.terms
        require(len(terms) <= MAX_TERMS, f"One number is made of over {MAX_TERMS:,} totals.")
        most = math.inf if self.dtype == "float" else MAX_INTEGER_A_ROW
        a_row = sum(abs(factor) * query.each.size for factor, query in terms)
        require(
            a_row + self.offset / MAX_ROWS < most,
            "One person can move this total without limit, or make it overflow. Clip the column "
            "first, as by `.clip(0, 100)`; very large integers need `.astype(float)` too.",
        )

    def present(self) -> Statistic:
        require(
            not self.may_be_missing,
            "A key with no rows gives NaN here, which shows. Use `fill_value=0` or `.fillna(0)`.",
        )
        return self.statistic

    def _beside(self, other: Any, **changes: Any) -> "Exact":
        """Return the result of arithmetic with another number."""
        is_exact = isinstance(other, Exact)
        is_whole = other.is_whole_number if is_exact else isinstance(other, int | np.integer)
        dtypes = {self.dtype, other.dtype if is_exact else "int" if is_whole else "float"}
        dtype: Any = "float" if "float" in dtypes else "int" if dtypes == {"int"} else "either"
        require(
            dtype == "float" or not (self.may_be_int32 or (is_exact and other.may_be_int32)),
            _OVERFLOW,
        )
        is_whole = is_whole and self.is_whole_number
        return attrs.evolve(self, dtype=dtype, is_whole_number=is_whole, **changes)

    def _times(self, factor: float, power: int) -> "Exact":
        require(power <= 0 or self.dtype == "float" or isinstance(factor, float), _OVERFLOW)
        terms = tuple((factor * each, query) for each, query in self.present().terms)
        statistic = attrs.evolve(self.statistic, terms=terms)
        changes = {"power": self.power + power, "offset": self.offset * abs(factor)}
        return self._beside(1.0 if power else factor, statistic=statistic, **changes)

    def _plus(self, other: Any) -> Any:
        mine = self.present()
        if isinstance(other, Noise):
            return other.added_to(self)
        if isinstance(other, Largest):
            require(other.factor == -1, READING)
            return BelowLargest(self, other.among, 1.0)
        if not isinstance(other, Exact):
            require(is_number(other) or isinstance(other, Monomial), READING)
            size = other.factor * MAX_ROWS**other.power if isinstance(other, Monomial) else other
            return self._beside(
                getattr(other, "factor", other), offset=self.offset + abs(float(size))
            )
        is_linear = mine.is_linear and other.present().is_linear and self.power == other.power
        require(is_linear, "There is no rule for adding these totals. Add noise to each.")
        statistic = Statistic(mine.terms + other.statistic.terms)
        reasons, offset = (
            (*dict.fromkeys(self.reasons + other.reasons),),
            self.offset + other.offset,
        )
        return self._beside(other, statistic=statistic, reasons=reasons, offset=offset)

    def __abs__(self) -> "Exact":
        return self._beside(1, statistic=Statistic(self.present().terms, is_linear=False))

    def exp(self) -> NoReturn:
        refuse("`exp` overflows on a large table. Subtract `scores.max()` from the scores first.")


def made_up(is_integer: bool = False) -> float:
    """Return a stand-in for a noisy value, which is an ordinary number."""
    run = current()
    run.flow |= Flow.NOISY
    value = run.level * (1 + next(_WOBBLES) / 10)
    return round(value) if is_integer else value


@attrs.define(eq=False, repr=False)
class Noise(Entry):
    """One draw of a law, times `scale` · n^`power`. All multiples of it share their `uses`."""

    law: str
    scale: float
    power: int = 0
    uses: list[None] = attrs.field(factory=list)

    def spend(self) -> None:
        require(
            not self.uses,
            "One draw of noise is used twice. Draw one for each number, with `size=`.",
        )
        self.uses.append(None)

    def _times(self, factor: float, power: int) -> "Noise":
        is_integral = self.law in ("geometric", "discrete-laplace")
        require(
            not is_integral or (factor in (1, -1) and not power),
            "Scaled integer noise leaves gaps that show.",
        )
        return attrs.evolve(self, scale=self.scale * factor, power=self.power + power)

    def _plus(self, other: Any) -> Any:
        if isinstance(other, Exact | HalfNoisy):
            return other + self
        self.spend()
        if not isinstance(other, Noise):
            require(is_number(other), READING)
            return made_up()
        other.spend()
        is_opposite = (other.law, other.scale, other.power) == (self.law, -self.scale, self.power)
        require(is_opposite and self.law in _DIFFERENCES, "There is no rule for this sum of noise.")
        return Noise(_DIFFERENCES[self.law], abs(self.scale), self.power)

    def added_to(self, exact: Exact) -> Any:
        if self.law not in ("laplace", "discrete-laplace", "gaussian"):
            return HalfNoisy(exact, self)
        is_integer = self.law == "discrete-laplace"
        require(
            not is_integer or (exact.is_whole_number and exact.dtype != "either"),
            "Integer noise hides only an integer. Use a count, with `.astype(int)` after `fillna`.",
        )
        self.charge(exact, exact.present().shift(current().schema.replaces))
        return made_up(is_integer and exact.dtype == "int")

    def charge(self, exact: Exact, reach: float) -> None:
        self.spend()
        scale = _for_every_size(abs(self.scale), self.power - exact.power)
        charge(self.law, scale, exact.reasons, exact.statistic, reach)  # type: ignore[arg-type]


def _for_every_size(scale: float, power: int) -> float:
    require(power >= 0, "The noise shrinks faster than the total does, as the table grows.")
    require(0 < scale < math.inf, f"The noise has a scale of {scale}.")
    return float(scale * max(current().schema.least_size, 1) ** power)


@attrs.define(eq=False, repr=False)
class HalfNoisy(Entry):
    """A total plus noise that does not hide it: a one-sided draw, or Gumbel's."""

    exact: Exact
    noise: Noise

    def _plus(self, other: Any) -> Any:
        refuse("Put the two draws in brackets, and add their difference: `total + (a - b)`.")


@attrs.define(eq=False, repr=False)
class Largest(Entry):
    """`factor` times the largest of some totals."""

    among: tuple[Exact, ...]
    factor: float = 1

    def _times(self, factor: float, power: int) -> "Largest":
        require(not power, READING)
        return Largest(self.among, self.factor * factor)


@attrs.define(eq=False, repr=False)
class BelowLargest(Entry):
    """`factor` · (`score` - the largest `among` some scores)."""

    score: Exact
    among: tuple[Exact, ...]
    factor: float

    def _times(self, factor: float, power: int) -> "BelowLargest":
        require(not power, READING)
        return attrs.evolve(self, factor=self.factor * factor)

    def exp(self) -> "Weight":
        require(self.factor > 0, "`exp` overflows on a large table. Negate the scores first.")
        return Weight((self,))


@attrs.define(eq=False, repr=False)
class Weight(Entry):
    """The sum of exp over `exponents`, divided by the `total` if there is one."""

    exponents: tuple[BelowLargest, ...]
    total: "Weight | None" = None

    def _plus(self, other: Any) -> "Weight":
        if is_number(other) and other == 0:
            return self
        require(isinstance(other, Weight) and self.total is other.total is None, READING)
        return Weight(self.exponents + other.exponents)

    def __truediv__(self, other: Any) -> "Weight":
        require(isinstance(other, Weight) and self.total is other.total is None, READING)
        return Weight(self.exponents, other)


def _are_the_same(first: Sequence[Any], second: Sequence[Any]) -> bool:
    return sorted(map(id, first)) == sorted(map(id, second))


def _chosen(scores: list[Exact]) -> int:
    require(all(score.power <= 0 for score in scores), "The scores grow with the table's size.")
    epsilon = choice_epsilon([score.present() for score in scores], current().schema.replaces)
    charge("choice", epsilon, tuple(dict.fromkeys(r for score in scores for r in score.reasons)))
    return int(made_up()) % len(scores)


def choose_by_weight(weights: list[Any], *, must_sum_to_one: bool) -> int:
    """The exponential mechanism. The largest weight is 1, so that their sum is a number."""
    words = "A choice has a rule only with the weights exp(c * (scores - scores.max()))."
    require(all(isinstance(each, Weight) and len(each.exponents) == 1 for each in weights), words)
    exponents, total = [each.exponents[0] for each in weights], weights[0].total
    among, factor = exponents[0].among, exponents[0].factor
    require(all(each.total is total for each in weights), words)
    require(
        all(each.factor == factor and _are_the_same(each.among, among) for each in exponents), words
    )
    require(_are_the_same([each.score for each in exponents], among), words)
    is_normalised = total is not None and _are_the_same(total.exponents, exponents)
    require(
        is_normalised or (total is None and not must_sum_to_one), "Divide the weights by their sum."
    )
    return _chosen([each.score * float(factor) for each in exponents])


def choose_largest(scores: list[Any], count: int = 1) -> int:
    """The largest of scores with Gumbel noise of scale b is a choice by exp(score / b).

    The next largest is the same choice among the rest, and so on.
    """
    require(all(isinstance(s, HalfNoisy) and s.noise.law == "gumbel" for s in scores), READING)
    scale = scores[0].noise.scale
    for each in scores:
        require((each.noise.scale, each.noise.power) == (scale, 0) and scale > 0, READING)
        each.noise.spend()
    return _chosen([each.exact * (count / scale) for each in scores])
