"""Running a strategy on choices that favour bounds and special values.

Hypothesis alone seldom puts every field of a record at a bound at once. Here the strategy still
builds and filters each record itself, from choices that meet its own constraints, so no record
can leave it. This leans on Hypothesis's internals, so it is first tried on a strategy
whose extremes are known, and ends the audit if they do not come.
"""

import inspect
import math
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

import hypothesis
from hypothesis import strategies as st

from dpspec.audit._core.errors import CouldNotTest

_HUGE = sys.float_info.max
_GOLDEN = (math.sqrt(5) - 1) / 2
# Positions in the lists of options below: the two bounds come up most often.
_WEIGHTS = (9, 9, 3, 3, 3, 2, 2, 2, 1, 1, 1, 1, 1, 1)
# About one draw in forty reaches the corner that the check waits for.
_MAX_CHECK_DRAWS = 600
_KNOWN_TO_WORK = "6.177.3"


def _float_options(low: float, high: float) -> list[float]:
    least, greatest = max(low, -_HUGE), min(high, _HUGE)
    middle = least / 2 + greatest / 2
    if greatest / 2 - least / 2 > 1e300:
        bounds, middle = [max(least, -1e6), min(greatest, 1e6)], 0.5
    else:
        bounds = [least, greatest]
    special = [0.0, math.nan, math.inf, -math.inf, 1.0, middle]
    return [*bounds, *special, greatest, least, -1.0, 10.0, 5e-324, -0.0]


def _integer_options(low: int | None, high: int | None) -> list[int]:
    least = min(-(10**6), (high or 0) - 1) if low is None else low
    greatest = max(10**6, least + 1) if high is None else high
    special = [0, 1, (least + greatest) // 2, -1, least + 1, greatest - 1]
    return [least, greatest, *special, 2**63 - 1, -(2**63), 2**31 - 1, 2**63, 2, 100]


class _Choices:
    """Stands in front of Hypothesis's own source of choices for one record.

    Given a `spread` in [0, 1), it puts the first number that far along its range and later ones
    anywhere, since Hypothesis's own numbers crowd round zero.
    """

    def __init__(self, usual: Any, random: Random, spread: float | None) -> None:
        self._usual = usual
        self._random = random
        self._spread = spread
        # With one option for every choice, a record of many fields reaches its corners too.
        self._mood = self._option() if random.random() < 0.3 else None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._usual, name)

    def _option(self) -> int:
        return self._random.choices(range(len(_WEIGHTS)), _WEIGHTS)[0]

    def _anywhere(self) -> float:
        share, self._spread = self._spread or 0.0, self._random.random()
        return share

    def _pick(self, options: list[Any], allowed: Any) -> Any:
        first = self._option() if self._mood is None else self._mood
        tries = [first, self._option(), self._option(), 0, 1]
        return next((options[index] for index in tries if allowed(options[index])), None)

    def draw_boolean(self, p: float = 0.5, **rest: Any) -> bool:
        if 0 < p < 1 and rest.get("forced") is None and self._mood in (0, 1):
            return self._mood == 1 and self._random.random() < 0.97
        return bool(self._usual.draw_boolean(p, **rest))

    def draw_integer(self, min_value: Any = None, max_value: Any = None, **rest: Any) -> int:
        low = -math.inf if min_value is None else min_value
        high = math.inf if max_value is None else max_value
        # A wide range comes with weights on its bounds; other weights may rule values out.
        if rest.get("forced") is None and (high - low > 127 or not rest.get("weights")):
            if self._spread is not None and min_value is not None and max_value is not None:
                steps = int(self._anywhere() * 2**53)
                exact = int(min_value + (max_value - min_value + 1) * steps // 2**53)
                short = round(exact, self._random.choice([1, 2]) - len(str(abs(exact))))
                return short if high - low > 200 and low <= short <= high and steps % 3 else exact
            # A short range is most likely a choice among categories, each of which matters.
            if high - low < 64 and self._mood is None and self._random.random() < 0.5:
                return self._random.randint(min_value, max_value)
            options = _integer_options(min_value, max_value)
            if (choice := self._pick(options, lambda value: low <= value <= high)) is not None:
                return int(choice)
        return int(self._usual.draw_integer(min_value, max_value, **rest))

    def draw_float(self, **limits: Any) -> float:
        low, high = limits["min_value"], limits["max_value"]

        def allowed(value: float) -> bool:
            if math.isnan(value):
                return bool(limits["allow_nan"])
            too_small = 0 < abs(value) < limits["smallest_nonzero_magnitude"]
            return _signed(low) <= _signed(value) <= _signed(high) and not too_small

        if limits.get("forced") is None:
            if self._spread is not None:
                start, stop = (low, high) if high - low < 1e300 else (max(low, -99), min(high, 99))
                # Round numbers are where bins and thresholds have their edges.
                digits = self._random.choice([1, 2, 2, 3])
                choice = float(f"{start + (stop - start) * self._anywhere():.{digits}g}")
                if allowed(choice):
                    return choice
            if (special := self._pick(_float_options(low, high), allowed)) is not None:
                return float(special)
        return float(self._usual.draw_float(**limits))


def _signed(value: float) -> tuple[float, float]:
    """Order floats as Hypothesis does, with -0.0 below 0.0."""
    return value, math.copysign(1.0, value)


def extreme_records(
    strategy: st.SearchStrategy[Any], attempts: int, seconds: float
) -> Iterator[Any]:
    """Yield records, the more extreme the more often, for `seconds` after the first."""
    _check_that_choices_steer()
    from hypothesis.errors import StopTest

    draw = _steered_drawing()
    stop = math.inf
    for attempt in range(attempts):
        try:
            record = draw(strategy, attempt)
        except (Exception, StopTest) as error:
            # The strategy's filters and functions may refuse an extreme; this file must not fail.
            *_, (innermost, _) = traceback.walk_tb(error.__traceback__)
            if innermost.f_globals is globals():
                raise _unsupported(f"{type(error).__name__}: {error}") from error
            continue
        yield record
        stop = min(stop, time.perf_counter() + seconds)
        if time.perf_counter() > stop:
            return


def _steered_drawing() -> Callable[[st.SearchStrategy[Any], int], Any]:
    """Return a function that draws a record: at the extremes, or on odd attempts anywhere."""
    from hypothesis.control import BuildContext
    from hypothesis.internal.conjecture.data import ConjectureData

    older = "max_length" in inspect.signature(ConjectureData).parameters
    arguments: dict[str, Any] = {"max_length": 8192, "prefix": b""} if older else {}
    named = "wrapped_test" in inspect.signature(BuildContext).parameters
    context: dict[str, Any] = {"wrapped_test": extreme_records} if named else {}
    random = Random(0)

    def draw(strategy: st.SearchStrategy[Any], attempt: int) -> Any:
        spread = attempt // 2 * _GOLDEN % 1 if attempt % 2 else None
        data: Any = ConjectureData(random=random, **arguments)
        data.provider = _Choices(data.provider, random, spread)
        with BuildContext(data, **context):
            return data.draw(strategy)

    return draw


def _check_that_choices_steer() -> None:
    """Draw on each kind of choice, and expect a corner that chance would not reach."""
    known = st.tuples(*[st.floats(2, 3)] * 12, *[st.integers(5, 100)] * 4, *[st.booleans()] * 16)
    corner = (3.0,) * 12 + (100,) * 4 + (True,) * 16
    try:
        draw = _steered_drawing()
        reached = any(draw(known, attempt) == corner for attempt in range(_MAX_CHECK_DRAWS))
    except Exception as error:
        raise _unsupported(f"{type(error).__name__}: {error}") from error
    if not reached:
        raise _unsupported("its draws no longer follow the choices given to it")


def _unsupported(cause: str) -> CouldNotTest:
    return CouldNotTest(
        f"With Hypothesis {hypothesis.__version__}, dpspec cannot steer a strategy to its bounds "
        f"({cause}), so an audit would miss faults there. Upgrade dpspec, or install "
        f"hypothesis=={_KNOWN_TO_WORK}."
    )
