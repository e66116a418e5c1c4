"""Taking a step in place of a native call, with a result that follows from the trace's seed."""

import contextlib
import functools
import math
import sys
import threading
from collections.abc import Callable, Iterator
from statistics import NormalDist
from typing import Any

import numpy as np

from dpspec._errors import CouldNotTest
from dpspec._registry import adapter_of
from dpspec.trace._core.following import marks
from dpspec.trace._core.following.patching import Patches
from dpspec.trace._core.following.run import Run, followed
from dpspec.trace._core.following.steps import NoisySum, StepInput
from dpspec.trace._core.kinds import Family

_UNIFORM_BITS = 52


class NativeCalls:
    """Replaces PyDP's functions for the length of a trace."""

    def __init__(self, patches: Patches) -> None:
        self._patches = patches
        self._traced_thread: int | None = None
        self._stray: str | None = None
        patches.around_calls.append(self._watching_other_threads)

    def follow(self, owner: Any, name: str, handler: Callable[..., Any]) -> None:
        """Answer a function or a method with `handler(run, real, ...)`, wherever it is held."""
        patches, held, real = self._patches, vars(owner)[name], getattr(owner, name)
        in_a_run = followed(real, functools.partial(_checked, handler))

        @functools.wraps(real)
        def stand_in(*args: Any, **options: Any) -> Any:
            if self._traced_thread not in (None, threading.get_ident()):
                caller = sys._getframe(1)
                self._stray = f"{caller.f_code.co_filename}:{caller.f_lineno}: PyDP's `{name}`"
            return in_a_run(*args, **options)

        patches.set(owner, name, stand_in)
        # Some native classes name no real module, and pass for the user's, whose state is reset.
        patches.stand_ins[id(held)] = patches.rebound_functions[id(real)] = stand_in
        if isinstance(owner, type):
            patches.rebound_types += (owner,)

    @contextlib.contextmanager
    def _watching_other_threads(self) -> Iterator[None]:
        """A partition that is seldom kept there would not show as a call that fails to repeat."""
        self._traced_thread, self._stray = threading.get_ident(), None
        try:
            yield
        finally:
            self._traced_thread = None
        if self._stray is not None:
            raise CouldNotTest(
                f"{self._stray} was called in another thread, where it is not followed. Trace "
                "the same code in one thread."
            )


def _checked(
    handler: Callable[..., Any], run: Run, real: Any, /, *args: Any, **options: Any
) -> Any:
    with run.own_work(real.__name__):
        if adapter := adapter_of("pydp"):
            adapter.check_release()
            # Some native methods do not name their module, so `followed` would not note this.
            run.facts.trusted[str(adapter.trusted)] = None
    options = {key: marks.plain(value) for key, value in options.items()}
    return handler(run, real, *map(marks.plain, args), **options)


def take_step(run: Run, action: str, given: StepInput, result_of: Callable[[float], Any]) -> Any:
    """Take one step, whose result is `result_of` a uniform draw from (0, 1)."""

    def drawn() -> Any:
        seed = run.draw(action, None).seed or 0
        return result_of((seed % 2**_UNIFORM_BITS + 1 / 2) / 2**_UNIFORM_BITS)

    return run.whole_step(action, drawn, lambda: given)


def add_noise(
    run: Run,
    family: Family,
    value: float,
    scale: float,
    *,
    action: str = "add_noise",
    is_rounded: bool = False,
    drawn_around: float | None = None,
) -> Any:
    """Return `value` plus noise, as a step. On integers, PyDP rounds the noise to an integer.

    On floats its grid is 2⁴⁰ times finer than the scale, or more, and it rounds the value to that
    grid too. We take that for a real number.
    """

    def noisy(uniform: float) -> float:
        if family == "gaussian":
            noise = scale * NormalDist().inv_cdf(uniform)
        else:
            noise = math.copysign(scale * math.log(2 * min(uniform, 1 - uniform)), uniform - 1 / 2)
        centre = value if drawn_around is None else drawn_around
        return centre + (round(noise) if is_rounded else noise)

    given = NoisySum(family, np.asarray(value), np.asarray(scale), np.asarray(float(is_rounded)))
    return take_step(run, action, given, noisy)
