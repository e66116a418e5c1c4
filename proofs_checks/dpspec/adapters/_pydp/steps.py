"""Taking a step in place of a native call, with a result that follows from the trace's seed."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np

from dpspec._registry import adapter_of
from dpspec.trace._core.following import marks
from dpspec.trace._core.following.patching import Patches
from dpspec.trace._core.following.run import Run, followed
from dpspec.trace._core.following.steps import NoisySum, StepInput
from dpspec.trace._core.kinds import Family

_UNIFORM_BITS = 52


def follow_method(patches: Patches, kind: type, name: str, handler: Callable[..., Any]) -> None:
    """Answer a method with `handler(run, real, ...)`, also where it is bound already."""

    def checked(run: Run, real: Any, /, *args: Any, **options: Any) -> Any:
        with run.own_work(name):
            if adapter := adapter_of("pydp"):
                adapter.check_release()
                # Some native methods do not name their module, so `followed` would not note this.
                run.facts.trusted[str(adapter.trusted)] = None
        options = {key: marks.plain(value) for key, value in options.items()}
        return handler(run, real, *map(marks.plain, args), **options)

    held, stand_in = vars(kind)[name], followed(getattr(kind, name), checked)
    patches.set(kind, name, stand_in)
    # Some native classes name no real module, and are taken for the user's, whose state is reset.
    patches.stand_ins[id(held)] = stand_in
    patches.rebound_types += (kind,)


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
    return take_step(run, "add_noise", given, noisy)
