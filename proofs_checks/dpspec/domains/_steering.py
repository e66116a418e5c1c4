"""Steering a strategy: to bounds and special values, or to a given place in its range.

Hypothesis alone seldom puts every field of a record at a bound at once. Here the strategy still
builds and filters each record itself, from choices that meet its own constraints, so no record
can leave it. This relies on Hypothesis's internals, so `check_steering` tries it on a known
strategy, and ends the audit if they have changed.
"""

import inspect
import math
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import cache, partial
from random import Random
from typing import Any

import attrs
import hypothesis
from hypothesis import strategies as st

from dpspec._calling.watchdog import note_headway
from dpspec._errors import CouldNotTest
from dpspec._seeding import cases_fixed_by_seed

# Where a choice is made: its turn within its strategy, that strategy's within the next, and so on.
# So a field keeps its site however many choices the fields before it took.
Site = tuple[int, ...]

_HUGE = sys.float_info.max
_GOLDEN = (math.sqrt(5) - 1) / 2
# Positions in the lists of options below: the two bounds come up most often.
_WEIGHTS = (9, 9, 3, 3, 3, 2, 2, 2, 1, 1, 1, 1, 1, 1)
_LOWER, _UPPER = 0, 1
_CORNER_SHARE = 0.3
# A list that is to be as long as allowed must still end if it has no limit.
_GO_ON_SHARE = 0.97
_MAX_PLACED_YESES = 64
_MAX_CATEGORIES = 64
# Hypothesis's own weights on a longer range only favour its bounds.
_MAX_WEIGHTED_RANGE = 127
_MAX_UNROUNDED_RANGE = 200
# A longer range is as good as unbounded, and gets a large and an everyday stand-in for its bounds.
_MAX_BOUNDED_RANGE = 1e300
_LARGE, _EVERYDAY = 10**6, 99
_KNOWN_TO_WORK = "6.177.3"


def _float_options(low: float, high: float) -> list[float]:
    least, greatest = max(low, -_HUGE), min(high, _HUGE)
    middle = least / 2 + greatest / 2
    if greatest / 2 - least / 2 > _MAX_BOUNDED_RANGE:
        bounds, middle = [max(least, -_LARGE), min(greatest, _LARGE)], 0.5
    else:
        bounds = [least, greatest]
    special = [0.0, math.nan, math.inf, -math.inf, 1.0, middle]
    return [*bounds, *special, greatest, least, -1.0, 10.0, 5e-324, -0.0]


def _integer_options(low: int | None, high: int | None) -> list[int]:
    least = min(-_LARGE, (high or 0) - 1) if low is None else low
    greatest = max(_LARGE, least + 1) if high is None else high
    special = [0, 1, (least + greatest) // 2, -1, least + 1, greatest - 1]
    return [least, greatest, *special, 2**63 - 1, -(2**63), 2**31 - 1, 2**63, 2, 100]


def _window(low: float, high: float) -> tuple[float, float]:
    if high - low < _MAX_BOUNDED_RANGE:
        return low, high
    return max(low, -_EVERYDAY), min(high, _EVERYDAY)


class Steering:
    """Makes the choices for one record, or returns None to leave one to Hypothesis."""

    def boolean(self, site: Site) -> bool | None:
        return None

    def integer(self, site: Site, low: int | None, high: int | None) -> int | None:
        return None

    def real(
        self, site: Site, low: float, high: float, allowed: Callable[[float], bool]
    ) -> float | None:
        return None

    def text(self, site: Site, allowed: Callable[[str], bool]) -> str | None:
        return None

    def whole(self, site: Site, strategy: st.SearchStrategy[Any]) -> Any:
        """Return a value of an inner strategy, in place of all its choices."""
        return None


class _Extreme(Steering):
    """Chooses bounds and special values.

    Given a `spread` in [0, 1), it puts the first number that far along its range and later ones
    anywhere, since Hypothesis's own numbers crowd round zero.
    """

    def __init__(self, random: Random, spread: float | None) -> None:
        self._random = random
        self._spread = spread
        # With one option for every choice, a record of many fields reaches its corners too.
        self._corner = self._option() if random.random() < _CORNER_SHARE else None

    def _option(self) -> int:
        return self._random.choices(range(len(_WEIGHTS)), _WEIGHTS)[0]

    def _anywhere(self) -> float:
        share, self._spread = self._spread or 0.0, self._random.random()
        return share

    def _pick(self, options: list[Any], allowed: Callable[[Any], bool]) -> Any:
        first = self._option() if self._corner is None else self._corner
        tries = [first, self._option(), self._option(), _LOWER, _UPPER]
        return next((options[index] for index in tries if allowed(options[index])), None)

    def boolean(self, site: Site) -> bool | None:
        if self._corner in (_LOWER, _UPPER):
            return self._corner == _UPPER and self._random.random() < _GO_ON_SHARE
        return None

    def integer(self, site: Site, low: int | None, high: int | None) -> int | None:
        if low is not None and high is not None:
            if self._spread is not None:
                steps = int(self._anywhere() * 2**53)
                exact = int(low + (high - low + 1) * steps // 2**53)
                short = round(exact, self._random.choice([1, 2]) - len(str(abs(exact))))
                rounds = high - low > _MAX_UNROUNDED_RANGE and low <= short <= high and steps % 3
                return short if rounds else exact
            # A short range is most likely a choice among categories, each of which matters.
            is_short = high - low < _MAX_CATEGORIES
            if is_short and self._corner is None and self._random.random() < 1 / 2:
                return self._random.randint(low, high)
        choice: int | None = self._pick(
            _integer_options(low, high),
            lambda value: (low is None or low <= value) and (high is None or value <= high),
        )
        return choice

    def real(
        self, site: Site, low: float, high: float, allowed: Callable[[float], bool]
    ) -> float | None:
        if self._spread is not None:
            start, stop = _window(low, high)
            # Round numbers are where bins and thresholds have their edges.
            digits = self._random.choice([1, 2, 2, 3])
            choice = float(f"{start + (stop - start) * self._anywhere():.{digits}g}")
            if allowed(choice):
                return choice
        special: float | None = self._pick(_float_options(low, high), allowed)
        return special


@attrs.define
class AtPositions(Steering):
    """Puts a choice `shares[site]` of the way along its range, or else at `level`.

    Afterwards `sizes` has the number of values that each choice had.
    """

    level: float
    shares: Mapping[Site, float | Fraction]
    sizes: dict[Site, float] = attrs.field(factory=dict)

    def _share(self, site: Site, size: float) -> Fraction:
        self.sizes[site] = size
        return Fraction(self.shares.get(site, self.level))

    def boolean(self, site: Site) -> bool:
        return self._share(site, 2) > 1 / 2 and len(self.sizes) <= _MAX_PLACED_YESES

    def integer(self, site: Site, low: int | None, high: int | None) -> int:
        if low is None:
            low = -_EVERYDAY if high is None else min(-_EVERYDAY, high - _EVERYDAY)
        if high is None:
            high = max(_EVERYDAY, low + _EVERYDAY)
        return low + round((high - low) * self._share(site, high - low + 1))

    def real(
        self, site: Site, low: float, high: float, allowed: Callable[[float], bool]
    ) -> float | None:
        start, stop = _window(low, high)
        share = float(self._share(site, math.inf))
        exact = start * (1 - share) + stop * share
        # Without the rounding error of the line above, unless it is to be a bound.
        tidy = float(f"{exact:.12g}") if 0 < share < 1 else exact
        return next(filter(allowed, (tidy, exact, start, stop)), None)


class _Choices:
    """Stands in front of Hypothesis's own source of choices, and asks the steering first."""

    def __init__(self, usual: Any, steering: Steering) -> None:
        self._usual = usual
        self._steering = steering
        self._turns = [0]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._usual, name)

    def nested(self, draw: Callable[..., Any], strategy: Any, *rest: Any, **options: Any) -> Any:
        """Draw from an inner strategy."""
        if (value := self._steering.whole(self._next_site(), strategy)) is not None:
            return value
        self._turns.append(0)
        try:
            return draw(strategy, *rest, **options)
        finally:
            self._turns.pop()

    def _next_site(self) -> Site:
        self._turns[-1] += 1
        return tuple(self._turns)

    def draw_boolean(self, p: float = 0.5, **rest: Any) -> bool:
        site = self._next_site()
        choice = self._steering.boolean(site) if 0 < p < 1 and rest.get("forced") is None else None
        return bool(self._usual.draw_boolean(p, **rest) if choice is None else choice)

    def draw_integer(self, min_value: Any = None, max_value: Any = None, **rest: Any) -> int:
        site = self._next_site()
        is_long = None in (min_value, max_value) or max_value - min_value > _MAX_WEIGHTED_RANGE
        # Weights on a short range may rule values out.
        is_free = rest.get("forced") is None and (is_long or not rest.get("weights"))
        choice = self._steering.integer(site, min_value, max_value) if is_free else None
        if choice is None:
            choice = self._usual.draw_integer(min_value, max_value, **rest)
        return int(choice)

    def draw_float(self, **limits: Any) -> float:
        site = self._next_site()
        low, high = limits["min_value"], limits["max_value"]
        allow_nan, least_size = limits["allow_nan"], limits["smallest_nonzero_magnitude"]

        def allowed(value: float) -> bool:
            if math.isnan(value):
                return bool(allow_nan)
            too_small = 0 < abs(value) < least_size
            return _signed(low) <= _signed(value) <= _signed(high) and not too_small

        choice = (
            self._steering.real(site, low, high, allowed) if limits.get("forced") is None else None
        )
        return float(self._usual.draw_float(**limits) if choice is None else choice)

    def draw_string(self, intervals: Any, **limits: Any) -> str:
        def allowed(text: str) -> bool:
            fits = limits["min_size"] <= len(text) <= limits["max_size"]
            return fits and all(ord(character) in intervals for character in text)

        site, is_free = self._next_site(), limits.get("forced") is None
        choice = self._steering.text(site, allowed) if is_free else None
        return str(self._usual.draw_string(intervals, **limits) if choice is None else choice)


def _signed(value: float) -> tuple[float, float]:
    """Order floats as Hypothesis does, with -0.0 below 0.0."""
    return value, math.copysign(1.0, value)


def extreme_records(
    strategy: st.SearchStrategy[Any], attempts: int, seconds: float
) -> Iterator[Any]:
    """Yield records, the more extreme the more often, for `seconds` after the first."""
    random = Random(0)
    stop = math.inf
    for attempt in range(attempts):
        spread = attempt // 2 * _GOLDEN % 1 if attempt % 2 else None
        for record in steered(strategy, _Extreme(random, spread), random):
            yield record
            stop = min(stop, time.perf_counter() + seconds)
        if time.perf_counter() > stop:
            return


def steered(strategy: st.SearchStrategy[Any], steering: Steering, random: Random) -> list[Any]:
    """Return the record that these choices make, or none if the strategy refuses them."""
    from hypothesis.errors import StopTest

    note_headway()
    try:
        return [_draw(strategy, steering, random)]
    except (Exception, StopTest) as error:
        # The strategy's filters and functions may refuse an extreme; this file must not fail.
        *_, (innermost, _) = traceback.walk_tb(error.__traceback__)
        if innermost.f_globals is globals() and not isinstance(error, RecursionError):
            raise _unsupported(f"{type(error).__name__}: {error}") from error
        return []


@cache
def _takes(function: Callable[..., Any], parameter: str) -> bool:
    return parameter in inspect.signature(function).parameters


def _draw(strategy: st.SearchStrategy[Any], steering: Steering, random: Random) -> Any:
    from hypothesis.internal.conjecture.data import ConjectureData

    older = _takes(ConjectureData, "max_length")
    arguments: dict[str, Any] = {"max_length": 8192, "prefix": b""} if older else {}
    data: Any = ConjectureData(random=random, **arguments)
    data.provider = _Choices(data.provider, steering)
    data.draw = partial(data.provider.nested, data.draw)
    # The choices that are left to Hypothesis may be constants too.
    with cases_fixed_by_seed():
        return drawn_from(strategy, data)


def drawn_from(strategy: st.SearchStrategy[Any], data: Any) -> Any:
    """Return the record that Hypothesis's `data`, its source of choices, makes."""
    from hypothesis.control import BuildContext

    context: dict[str, Any] = (
        {"wrapped_test": drawn_from} if _takes(BuildContext, "wrapped_test") else {}
    )
    with BuildContext(data, **context):
        return data.draw(strategy)


def check_steering() -> None:
    """Raise CouldNotTest unless each kind of choice goes where it is put."""
    repeats = 20  # too many for chance
    known = st.tuples(*[st.floats(2, 3), st.integers(0, 100), st.booleans()] * repeats)
    try:
        drawn = steered(known, AtPositions(0.75, {}), Random(0))
    except ImportError as error:
        raise _unsupported(str(error)) from error
    if drawn != [(2.75, 75, True) * repeats]:
        raise _unsupported("its draws no longer follow the choices given to it")


def _unsupported(cause: str) -> CouldNotTest:
    return CouldNotTest(
        f"With Hypothesis {hypothesis.__version__}, dpspec cannot steer a strategy to its bounds "
        f"({cause}), so an audit would miss faults there. Upgrade dpspec, or install "
        f"hypothesis=={_KNOWN_TO_WORK}."
    )
