"""Mechanisms with a known curve, each as a function from the canaries' coins to their scores."""

import math
from collections.abc import Callable

import attrs
import numpy as np
from numpy.typing import NDArray

Coins, Scores = NDArray[np.bool_], NDArray[np.float64]


@attrs.frozen
class Game:
    """The mechanism has exactly this `epsilon` at `delta`, and this `mu` if it is not None."""

    score: Callable[[np.random.Generator, Coins], Scores]
    epsilon: float
    delta: float
    mu: float | None

    def play(self, canaries: int, seed: int) -> tuple[Scores, Coins]:
        rng = np.random.default_rng(seed)
        included = rng.random(canaries) < 0.5
        return self.score(rng, included), included


def _response(rng: np.random.Generator, included: Coins) -> Scores:
    """Randomised response at ε = 1, on which every guess is right as often as ε allows."""
    truthful = rng.random(len(included)) < math.e / (1 + math.e)
    return np.where(included == truthful, 1.0, -1.0)


def _revealing(runs: float, share: float) -> Callable[[np.random.Generator, Coins], Scores]:
    """In so many `runs`, a `share` of the canaries is published, so δ is their product."""

    def score(rng: np.random.Generator, included: Coins) -> Scores:
        published = (rng.random(len(included)) < share) & (rng.random() < runs)
        return np.where(published, 4.0 * included - 2, _response(rng, included))

    return score


GAUSSIAN = Game(lambda rng, included: included + rng.normal(size=len(included)), 4.3772, 1e-5, 1)
GAMES = {
    "no signal": Game(lambda rng, included: rng.normal(size=len(included)), 0, 1e-5, 0),
    "no signal, all scores tied": Game(lambda _, included: np.zeros(len(included)), 0, 0, 0),
    "randomised response": Game(_response, 1, 0, None),
    "the same, publishing 1% of canaries": Game(_revealing(1, 0.01), 1, 0.01, None),
    "the same, publishing 1% in a tenth of runs": Game(_revealing(0.1, 0.01), 1, 0.001, None),
    "Gaussian noise": GAUSSIAN,
}
