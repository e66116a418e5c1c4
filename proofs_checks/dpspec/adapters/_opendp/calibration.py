"""Not repeating OpenDP's searches for a scale or a threshold, which take seconds.

A binary search returns the place at which a monotonic predicate changes. So if this call's own
predicate holds at an earlier answer, and fails at the number next to it, the search would give that
answer again. Nothing is assumed about what the predicate reads: if the data moves that place, the
search is made anew.
"""

import contextlib
import math
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import attrs

from dpspec.trace._core.following.run import Run

from .records import text_of

_ANSWERS_KEPT = 3


@attrs.frozen
class _Answer:
    returned: Any
    holds_at: float
    fails_at: float


class Calibration:
    """What one trace has learnt. Its methods are handlers."""

    def __init__(self) -> None:
        self._answers = defaultdict[Hashable, deque[_Answer]](partial(deque, maxlen=_ANSWERS_KEPT))
        self._refusals: dict[str, Any] = {}

    def search(self, run: Run, real: Any, /, predicate: Any, *args: Any, **options: Any) -> Any:
        site = run.here("binary_search")
        run.occurrences[site] += 1
        answers = self._answers[site, run.occurrences[site], repr((args, options))]
        failed, randomness = [], (len(run.steps), len(run.draws))

        def noted(number: float) -> Any:
            if not (holds := predicate(number)):
                failed.append(number)
            return holds

        with run.users_work():
            for answer in answers:
                if _is_repeated(answer, predicate):
                    return answer.returned
            returned = real(noted, *args, **options)
        found = returned[0] if isinstance(returned, tuple) else returned
        beside = [number for number in failed if _are_adjacent(number, found)]
        if beside and randomness == (len(run.steps), len(run.draws)):
            answers.appendleft(_Answer(returned, found, beside[0]))
        return returned

    def build(self, run: Run, real: Any, /, *args: Any, **options: Any) -> Any:
        """A query is tried without a threshold first, and a native error takes long to make."""
        with run.own_work(real.__name__):
            key = repr((text_of(args), list(options), text_of(options)))
        with run.users_work():
            if (known := self._refusals.get(key)) is not None:
                raise type(known)(known.variant, known.message, known.raw_traceback)
            try:
                return real(*args, **options)
            except Exception as error:
                if hasattr(error, "raw_traceback"):
                    self._refusals[key] = type(error)(*error.args)
                raise


def _is_repeated(answer: _Answer, predicate: Callable[[float], Any]) -> bool:
    with contextlib.suppress(Exception):
        return bool(predicate(answer.holds_at)) and not predicate(answer.fails_at)
    return False


def _are_adjacent(one: float, other: float) -> bool:
    if type(one) is not type(other):
        return False
    return abs(one - other) == 1 if type(one) is int else math.nextafter(one, other) == other != one
