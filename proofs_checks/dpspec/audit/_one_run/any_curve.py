"""The bound on ε that assumes nothing of the mechanism.

The game is that of Steinke, Nasr and Jagielski (2023): fair coins S_1, ..., S_m include the
canaries, and guesses depend on the output Y alone. The argument below charges less for δ than
theirs, and charges it once for all the ways to guess.

Let the mechanism be (ε, δ)-DP, p = e^ε / (1 + e^ε), and π_i = Pr[S_i = 1 | Y, S_1, ..., S_(i-1)].
Given the earlier coins, the laws P and Q of Y for S_i = 1 and S_i = 0 are mixtures over the later
coins, and so (ε, δ)-close. Hence

    E[max(π_i - p, 0)] = ∫ max((1 - p) dP - p dQ, 0) / 2 ≤ (1 - p) δ / 2,

and likewise for 1 - π_i. Write S_i = [U_i ≤ π_i], with U_i uniform and independent of each other
and of Y. Let F count the i with p < U_i ≤ π_i or π_i < U_i ≤ 1 - p, so E[F] ≤ m δ / (1 + e^ε).
Apart from those i, a guess "included" is correct only if U_i ≤ p, and "left out" only if
U_i > 1 - p. So every way to make r guesses has at most Bin(r, p) + F correct, with the same F.
That holds given Y, so r and the number of ways may depend on the scores, though not on the coins.

Markov's inequality bounds F with up to half of the error. The rest is shared among the ways to
guess, each of which gives a Clopper-Pearson bound on p.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from dpspec.audit._core.bounds import clopper_pearson

from .canaries import Guesses

# Each round's bound holds, and a few reach the limit.
_MAX_ROUNDS, _SETTLED = 50, 1e-6


def epsilon_bound(
    tried: Sequence[Guesses], canaries: int, delta: float, error: float
) -> tuple[float, Guesses]:
    """Return an ε below which every claim at this δ is refuted, and the guesses that do it.

    E[F] falls as ε rises, so its value at one bound serves for all the claims up to the next.
    """
    from scipy.special import betainc, betaincinv

    counts = np.array([guesses.count for guesses in tried])
    correct = np.array([guesses.correct for guesses in tried])
    epsilon = 0.0
    for _ in range(_MAX_ROUNDS):
        mean_failures = canaries * delta / (1 + math.exp(epsilon))
        failures = max(math.ceil(mean_failures / (error / 2)) - 1, 0)
        levels = np.full(len(tried), (error - min(mean_failures, error / 2)) / len(tried))
        credited = np.maximum(correct - float(failures), 1)
        shape = credited, counts - credited + 1
        tail, inverse = partial(betainc, *shape), partial(betaincinv, *shape)
        rates = clopper_pearson(tail, inverse, levels, safe_end=0.0) * (correct > failures)
        best = int(np.argmax(rates))
        rate = max(float(rates[best]), 0.5)
        previous, epsilon = epsilon, max(math.log(rate / (1 - rate)), epsilon)
        if epsilon - previous < _SETTLED:
            break
    return epsilon, tried[best]
