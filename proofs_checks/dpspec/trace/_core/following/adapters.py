"""Libraries that hand a value to one call: each call is a step, with the noise's real scale."""

import math
import random
import sys
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import Any

import attrs
import numpy as np

from dpspec._errors import CouldNotTest
from dpspec.definitions import rational

from . import marks
from .contents import fingerprint
from .drawing import noisy
from .noise import Array, Law, Noise
from .parameters import Parameter
from .patching import Patches
from .paths import Placement
from .run import Run, current, followed
from .steps import Given, Measured, Mismatch, Pick, Sum

# Gauss-Legendre with this many points integrates a polynomial of twice the degree exactly.
_MOST_QUADRATURE_POINTS = 200
# Wider noise may not fit the 64 bits of a mark, and narrower has a loss beyond the floats.
_NARROWEST, _WIDEST = 1e-50, 1e15
_PROBE_RANGE = 2**53
# What is read off its mechanisms was checked against the source of these releases.
_DIFFPRIVLIB_RELEASES = ("0.6.",)
# A cumulative table of chances is no closer than this.
_TABLE_ROUNDING = 1e-12


def _adapt(patches: Patches, kind: type, name: str, describe: Callable[..., Given]) -> None:
    def handler(run: Run, real: Any, mechanism: Any, /, *args: Any, **options: Any) -> Any:
        args = tuple(map(marks.plain, args))
        call = partial(real, mechanism, *args, **options)
        return run.whole_step(name, call, partial(describe, mechanism, *args, **options))

    patches.set(kind, name, followed(getattr(kind, name), handler))


def _sum(family: Any, value: Any, scale: float) -> Sum:
    grid = np.asarray(float(family == "discrete-laplace"))
    number = np.asarray(value, dtype=value.dtype if isinstance(value, np.floating) else float)
    return Sum(family, number, np.asarray(abs(float(scale))), grid)


@attrs.frozen
class _IntegerSum:
    """Discrete Laplace noise on an integer, which a float may not hold, clamped to `bounds`."""

    value: int
    scale: float
    bounds: tuple[int | None, int | None] = (None, None)

    def against(self, recorded: "_IntegerSum", result: Any) -> Measured:
        if self.bounds != recorded.bounds:
            raise Mismatch("shape-differs", f"bounds {recorded.bounds} against {self.bounds}")
        shift = min(abs(self.value - recorded.value), sys.float_info.max)
        moved = _sum("discrete-laplace", shift, self.scale)
        return moved.against(_sum("discrete-laplace", 0, recorded.scale), result)

    def placed(self, result: Any, placement: Placement, random: random.Random) -> Any:
        if abs(self.value) > _WIDEST or not _NARROWEST < abs(self.scale) < _WIDEST:
            return result
        moved = _sum("discrete-laplace", self.value, self.scale).placed(result, placement, random)
        low, high = self.bounds
        return min(
            max(moved, moved if low is None else low), max(moved, result) if high is None else high
        )


def _laplace(mechanism: Any, value: Any) -> Given:
    scale = mechanism.sensitivity / (mechanism.epsilon - math.log1p(-mechanism.delta))
    return _sum("laplace", value, scale)


def _binary(mechanism: Any, value: Any) -> Given:
    kept = min(
        (math.exp(mechanism.epsilon) + mechanism.delta) / (math.exp(mechanism.epsilon) + 1), 1
    )
    chances = [kept, 1 - kept] if value == mechanism.value0 else [1 - kept, kept]
    return _labelled((mechanism.value0, mechanism.value1), np.log(chances))


def _labelled(outcomes: Any, logs: Any) -> Pick:
    """Return a choice among outcomes that are known by what they hold."""
    labels, merged = list(map(fingerprint, outcomes)), dict[str, float]()
    for label, log in zip(labels, logs, strict=True):
        merged[label] = float(np.logaddexp(merged.get(label, -np.inf), log))
    distinct = list(dict(zip(labels, outcomes, strict=True)).values())
    return Pick(
        np.array([list(merged.values())]),
        labels=tuple(merged),
        result_of=lambda indices: distinct[indices.item()],
    )


def _over_candidates(mechanism: Any, logs: Any) -> Given:
    return _labelled(mechanism.candidates, logs) if mechanism.candidates else Pick(np.array([logs]))


def _exponential(mechanism: Any, value: Any = None) -> Given:
    """It draws from a cumulative table, which has lost the small probabilities.

    So they are worked out again, unless its attributes have changed since it made the table.
    """
    gaps = np.array(mechanism.utility, dtype=float) - max(mechanism.utility)
    with np.errstate(all="ignore"):
        rate = np.float64(mechanism.epsilon) / mechanism.sensitivity / (2 - mechanism.monotonic)
        logs = np.where(gaps == 0, 0.0, rate * gaps) + np.log(mechanism.measure or 1.0)
        table = np.diff(mechanism._probabilities, prepend=0.0)
        chances = np.exp(logs - np.logaddexp.reduce(logs))
        if table.shape != chances.shape or not np.allclose(table, chances, 0, _TABLE_ROUNDING):
            logs = np.log(table)
    return _over_candidates(mechanism, logs)


def _permute_and_flip(mechanism: Any, value: Any = None) -> Given:
    return _over_candidates(mechanism, _flipped(np.asarray(mechanism._probabilities, dtype=float)))


def _flipped(logs: Array) -> Array:
    """Pr[i] = p_i ∫₀¹ ∏_{j≠i} (1 - t p_j) dt, where p_i is the chance that i's coin accepts."""
    count = min(len(logs) // 2 + 1, _MOST_QUADRATURE_POINTS)
    points, weights = np.polynomial.legendre.leggauss(count)
    misses = np.log1p(-np.outer((points + 1) / 2, np.exp(logs)))
    integrals = weights @ np.exp(misses.sum(axis=1, keepdims=True) - misses)
    return np.asarray(logs + np.log(integrals))


def follow_diffprivlib(patches: Patches, library: Any) -> None:
    """Its truncated and folded mechanisms call these, and then only post-process."""
    describers: dict[str, Callable[..., Given]] = {
        "Laplace": _laplace,
        "Geometric": lambda m, value: _IntegerSum(int(value), 1 / m._scale),
        "Gaussian": lambda m, value: _sum("gaussian", value, m._scale),
        "Exponential": _exponential,
        "PermuteAndFlip": _permute_and_flip,
        "Binary": _binary,
    }
    for name, describe in describers.items():
        if hasattr(library, name):
            _adapt(patches, getattr(library, name), "randomise", partial(_if_known, describe))


def _if_known(describe: Callable[..., Given], mechanism: Any, *args: Any, **options: Any) -> Given:
    if not (release := sys.modules["diffprivlib"].__version__).startswith(_DIFFPRIVLIB_RELEASES):
        raise CouldNotTest(f"dpspec knows diffprivlib 0.6, and this is {release}. Install 0.6.6.")
    kinds = type(mechanism).__mro__
    known = [kind for kind in kinds if kind.__module__.startswith("diffprivlib.")]
    for name in (name for kind in kinds[: kinds.index(known[0])] for name in vars(kind)):
        if name.endswith("_sampler") and hasattr(known[0], name):
            raise CouldNotTest(
                f"{kinds[0].__name__} replaces `{name}`, so its noise is not known. Declare it "
                "with @step."
            )
    return describe(mechanism, *args, **options)


def _log(number: Fraction | int) -> float:
    """Exact weights may be too large for a float."""
    top, bottom = number.as_integer_ratio()
    if bottom < 2 * top < 4 * bottom:
        return math.log1p((top - bottom) / bottom)
    return math.log(top) - math.log(bottom) if top else -math.inf


def _geometric(run: Run, real: Any, mechanism: Any, value: Any, coins: Any) -> Any:
    value = marks.plain(value)

    def given() -> Given:
        return _IntegerSum(int(value), 1 / _log(mechanism.base), (mechanism.low, mechanism.high))

    return run.whole_step("sample", partial(real, mechanism, value, coins), given)


def _replayable(members: Any) -> Any:
    return list(members) if isinstance(members, Iterator) else members


def _own_exponential(run: Run, real: Any, mechanism: Any, scores: Any, coins: Any) -> Any:
    scores = _replayable(scores)

    def given() -> Given:
        # numpy's integers would wrap round.
        best, rate = int(max(scores)), _log(mechanism.base)
        return Pick(np.array([[(int(score) - best) * rate for score in scores]]))

    return run.whole_step("sample", partial(real, mechanism, scores, coins), given)


def _sparse_selection(run: Run, real: Any, mechanism: Any, sets: Any, coins: Any) -> Any:
    sets = list(map(_replayable, sets))

    def given() -> Given:
        outputs, weights = mechanism._weighted_outputs(sets)
        return _labelled(outputs, map(_log, weights))

    return run.whole_step("sample", partial(real, mechanism, sets, coins), given)


def _rate(number: Fraction) -> float:
    return float(min(number, Fraction(sys.float_info.max)))


def _own_permute_and_flip(run: Run, real: Any, mechanism: Any, scores: Any, coins: Any) -> Any:
    scores = _replayable(scores)

    def given() -> Given:
        best = max(numbers := [rational(marks.plain(score)) for score in scores])
        logs = np.array([-_rate((best - number) / mechanism.scale) for number in numbers])
        return Pick(_flipped(logs)[None])

    return run.whole_step("sample", partial(real, mechanism, scores, coins), given)


def _bernoulli_exp(coins: Any, gamma: Any) -> Given:
    rate = rational(gamma)
    failure = -math.expm1(-_rate(rate))
    return Pick(np.array([[math.log(failure) if failure else _log(rate), -_rate(rate)]]))


def _own_noise(
    library: Any, law: Law, run: Run, real: Any, coins: Any, /, *a: Any, **k: Any
) -> Any:
    """The draw is marked, as numpy's noise is, and becomes a step where it is added."""
    generator = getattr(coins, "_source", coins)
    draw = run.draw(real.__name__, lambda: coins.below(_PROBE_RANGE) / _PROBE_RANGE, generator)
    source = coins if draw.seed is None else library.Coins(seed=draw.seed)
    sample = partial(real, source, *a, **k)
    drawn = sample()
    draw.parameters = [Parameter.exact(given := rational(*a, *k.values()))]
    parameter = _rate(given)
    scale = np.asarray(parameter if law == "discrete-laplace" else math.sqrt(parameter))
    if not _NARROWEST < scale < _WIDEST:
        return drawn
    outcome = noisy(run, draw, law, np.array(drawn), sample, scale, np.zeros(()))
    if isinstance(outcome, Noise):
        drawn = marks.carrying(run, outcome.values, drawn)
    return marks.carrying(run, outcome, drawn)


def _below(run: Run, real: Any, coins: Any, n: Any) -> Any:
    """The bits that it asks for are played back, but they show only how many digits n has."""
    draw, current.run = run.draw("below", None), run
    drawn = real(coins, n)
    draw.parameters = [Parameter.exact(marks.plain(n), is_population=True)]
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


def follow_own(patches: Patches, library: Any) -> None:
    patches.set(library.TapeCoins, "_bits", followed(library.TapeCoins._bits, _tape_bits))
    patches.set(library.Coins, "below", followed(library.Coins.below, _below))
    _adapt(patches, library.Coins, "_pick", lambda _, w: Pick(np.array([list(map(_log, w))])))
    _adapt(patches, library.Coins, "bernoulli_exp", _bernoulli_exp)
    for law in ("discrete-laplace", "discrete-gaussian"):
        name, handler = law.replace("-", "_"), partial(_own_noise, library, law)
        patches.set(library.Coins, name, followed(getattr(library.Coins, name), handler))
    handlers = {
        library.Geometric: _geometric,
        library.Exponential: _own_exponential,
        library.PermuteAndFlip: _own_permute_and_flip,
        library.SparseSelection: _sparse_selection,
    }
    for kind, step in handlers.items():
        patches.set(kind, "sample", followed(kind.sample, step))
