"""Following `dpspec.mechanisms`. Noise from `Coins` is marked, and a mechanism's call is a step."""

import math
import random
import sys
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from dpspec.definitions import rational
from dpspec.trace._core.following import marks
from dpspec.trace._core.following.drawing import noisy
from dpspec.trace._core.following.mechanisms import (
    NARROWEST_SCALE,
    WIDEST_SCALE,
    IntegerSum,
    follow_as_step,
    labelled_choice,
    permute_and_flip_logs,
    reusable,
)
from dpspec.trace._core.following.noise import Law, Parameter
from dpspec.trace._core.following.patching import Patches
from dpspec.trace._core.following.run import Run, current
from dpspec.trace._core.following.steps import StepInput, WeightedChoice

_PROBE_RANGE = 2**53


def _log(number: Fraction | int) -> float:
    """Exact weights may be too large for a float."""
    top, bottom = number.as_integer_ratio()
    if bottom < 2 * top < 4 * bottom:
        return math.log1p((top - bottom) / bottom)
    return math.log(top) - math.log(bottom) if top else -math.inf


def _as_float(number: Fraction) -> float:
    return float(min(number, Fraction(sys.float_info.max)))


def _geometric(mechanism: Any, value: Any, coins: Any) -> StepInput:
    return IntegerSum(int(value), 1 / _log(mechanism.base), (mechanism.low, mechanism.high))


def _exponential(mechanism: Any, scores: Any, coins: Any) -> StepInput:
    # numpy's integers would wrap round.
    best, rate = int(max(scores)), _log(mechanism.base)
    return WeightedChoice.of((int(score) - best) * rate for score in scores)


def _permute_and_flip(mechanism: Any, scores: Any, coins: Any) -> StepInput:
    best = max(numbers := [rational(marks.plain(score)) for score in scores])
    logs = np.array([-_as_float((best - number) / mechanism.scale) for number in numbers])
    return WeightedChoice.of(permute_and_flip_logs(logs))


def _sparse_selection(run: Run, real: Any, mechanism: Any, sets: Any, coins: Any) -> Any:
    sets = list(map(reusable, sets))

    def given() -> StepInput:
        outputs, weights = mechanism._weighted_outputs(sets)
        return labelled_choice(outputs, map(_log, weights))

    return run.whole_step("sample", partial(real, mechanism, sets, coins), given)


def _bernoulli_exp(coins: Any, gamma: Any) -> StepInput:
    rate = rational(gamma)
    failure = -math.expm1(-_as_float(rate))
    return WeightedChoice.of([math.log(failure) if failure else _log(rate), -_as_float(rate)])


def _noise(library: Any, law: Law, run: Run, real: Any, coins: Any, /, *a: Any, **k: Any) -> Any:
    """The draw is marked, as numpy's noise is, and becomes a step where it is added."""
    generator = getattr(coins, "_source", coins)
    draw = run.draw(real.__name__, lambda: coins.below(_PROBE_RANGE) / _PROBE_RANGE, generator)
    source = coins if draw.seed is None else library.Coins(seed=draw.seed)
    sample = partial(real, source, *a, **k)
    drawn = sample()
    draw.parameters = [Parameter(np.array(given := rational(*a, *k.values()), dtype=object))]
    parameter = _as_float(given)
    scale = np.asarray(parameter if law == "discrete-laplace" else math.sqrt(parameter))
    if not NARROWEST_SCALE < scale < WIDEST_SCALE:
        return drawn
    outcome = noisy(run, draw, law, np.array(drawn), sample, scale, np.zeros(()))
    return marks.with_outcome(run, outcome, drawn)


def _below(run: Run, real: Any, coins: Any, n: Any) -> Any:
    """Its bits are played back. They show only how many digits n has, so n is compared too."""
    draw, current.run = run.draw("below", None), run
    drawn = real(coins, n)
    draw.parameters = [Parameter(np.array(marks.plain(n), dtype=object), is_population=True)]
    index = None if draw.forcing == "none" else run.script.forced_index(marks.plain(n))
    return drawn if index is None else index


def _tape_bits(run: Run, real: Any, coins: Any, count: int) -> int:
    """A tape is a generator like any other, and its state is the place that it has reached."""
    if not count:
        return 0
    state = hash((coins._tape, coins.used))
    bits: int = real(coins, count)
    seed = run.draw("bits", lambda: float(state)).seed
    return bits if seed is None else random.Random(seed).getrandbits(count)


def follow(patches: Patches, library: Any) -> None:
    patches.follow(library.TapeCoins, "_bits", _tape_bits)
    patches.follow(library.Coins, "below", _below)
    for law in ("discrete-laplace", "discrete-gaussian"):
        name, handler = law.replace("-", "_"), partial(_noise, library, law)
        patches.follow(library.Coins, name, handler)
    follow_as_step(patches, library.Coins, "_pick", lambda _, w: WeightedChoice.of(map(_log, w)))
    follow_as_step(patches, library.Coins, "bernoulli_exp", _bernoulli_exp)
    follow_as_step(patches, library.Geometric, "sample", _geometric)
    follow_as_step(patches, library.Exponential, "sample", _exponential)
    follow_as_step(patches, library.PermuteAndFlip, "sample", _permute_and_flip)
    patches.follow(library.SparseSelection, "sample", _sparse_selection)
