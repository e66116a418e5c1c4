"""The bound on μ of Gaussian DP (Mahloujifar, Melis and Chaudhuri, 2024).

Their test needs a number of guesses that is fixed before the run: even a choice made on held-out
canaries depends on the output, and a mechanism could steer it. But the number may depend on the μ
that is tested. So each μ gives most of its error to the way to guess that best exposes Gaussian
noise with a larger μ, and shares the rest among all the ways. The bound is the least μ that is
not refuted, and it is too high only if the true μ is refuted.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache, partial
from statistics import NormalDist

import numpy as np

from dpspec._claim.claim import MAX_EPSILON, gaussian_delta

from .canaries import Canaries, Guesses, guessed, ways_to_guess

_FAVOURED_SHARE = 0.75
_MAX_MU, _HALVINGS = 16.0, 32
# The μ from one of these to the next favour the same way to guess.
_MU_STEPS = np.concatenate([[0.0], np.geomspace(0.01, _MAX_MU, 80)])
# A way to guess is judged as if it made so many standard deviations more mistakes than expected.
_CAUTION = 2.0
# A step of the recursion that adds less than this share ends it, which only favours the claim.
_NEGLIGIBLE_STEP = 1e-12

_quantile = NormalDist().inv_cdf


def mu_bound(canaries: Canaries, error: float) -> float:
    """Return a μ below which every claim of μ-Gaussian DP is refuted."""
    count, odds = len(canaries.included), canaries.bias_odds()
    tried = {way: guessed(canaries.included, *way, odds) for way in ways_to_guess(count)}
    shared = error * (1 - _FAVOURED_SHARE) / len(tried)

    @cache
    def greatest_refuted(way: tuple[int, int], level: float) -> float:
        return _greatest(partial(refutes, tried[way], count, error=level), _MAX_MU)

    bound = 0.0
    for way, guesses in tried.items():
        if refutes(guesses, count, bound, shared):
            bound = max(bound, greatest_refuted(way, shared))
    for end, way in zip(_MU_STEPS[1:].tolist(), favoured_ways(count, error), strict=True):
        if bound < end:
            bound = max(bound, min(greatest_refuted(way, shared + error * _FAVOURED_SHARE), end))
        if bound < end:
            break
    return bound


@lru_cache(maxsize=16)
def favoured_ways(canaries: int, error: float) -> tuple[tuple[int, int], ...]:
    """Return for each step of μ the way that would refute it on the least leaky Gaussian noise.

    This sees nothing of the run, so it may be rough: a poor choice costs only power.
    """
    from scipy.special import ndtr, ndtri

    ways = [way for way in ways_to_guess(canaries) if way[0] == way[1]] or ways_to_guess(canaries)
    counts, shifts = np.sum(ways, axis=1)[:, None], np.geomspace(0.01, _MAX_MU, 1000)
    # Scores are N(±shift / 2, 1), and those further than `cut` from 0 are guessed on.
    cut, step = np.full((len(ways), len(shifts)), _MAX_MU / 2), _MAX_MU / 4
    for _ in range(_HALVINGS // 2):
        too_many = canaries * (ndtr(shifts / 2 - cut) + ndtr(-shifts / 2 - cut)) > counts
        cut, step = np.where(too_many, cut + step, cut - step), step / 2
    expected = canaries * ndtr(-shifts / 2 - cut)
    deviation = np.sqrt(np.maximum(expected * (1 - expected / counts), 0))
    wrong = np.minimum(expected + _CAUTION * deviation + 1, counts / 2)
    shown = ndtri(error * (counts - wrong) / canaries) - ndtri(error * wrong / canaries)
    least = np.minimum(np.searchsorted(shown.max(axis=0), _MU_STEPS[1:]), len(shifts) - 1)
    return tuple(ways[best] for best in shown[:, least].argmax(axis=0))


def refutes(guesses: Guesses, canaries: int, mu: float, error: float) -> bool:
    """Return whether μ-GDP gives so many correct guesses with probability under `error`.

    Suppose that it is `error`. `right` and `wrong` are the chances that a random canary is guessed
    rightly, and wrongly, in a run with at least i correct. The trade-off curve demands a least
    `wrong` for each `right`, which forces probability onto runs with one fewer correct, and so on
    down. The claim is refuted if that takes more guesses than are made.
    """
    right = error * guesses.correct / canaries
    wrong = error * (guesses.count - guesses.correct) / canaries
    for i in range(guesses.correct - 1, -1, -1):
        step = math.erfc((mu - _quantile(right)) / math.sqrt(2)) / 2 - wrong
        if step <= _NEGLIGIBLE_STEP * wrong:
            break
        right, wrong = right + step * i / (guesses.count - i), wrong + step
        if right + wrong > guesses.count / canaries:
            return True
    return False


def gaussian_epsilon(mu: float, delta: float) -> float:
    """Return the ε of the μ-GDP curve at δ. At δ = 0 it has none that is finite."""
    if mu == 0 or delta == 0:
        return math.inf if mu else 0.0
    return _greatest(lambda e: gaussian_delta(mu, np.array([e]))[0] > delta, MAX_EPSILON)


def _greatest(holds: Callable[[float], bool], most: float) -> float:
    """Return, from below, where a condition that holds for small numbers ends; 0 if none does."""
    low, high = 0.0, most
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
