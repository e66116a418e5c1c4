"""`one_run`, and what it returns."""

import attrs

from dpspec._arguments import Number, real
from dpspec._reports.wording import bound_words, percent
from dpspec.definitions import InputError

from .any_curve import epsilon_bound
from .canaries import Canaries, Guesses, guessed, ways_between_ties
from .gaussian_curve import gaussian_epsilon, mu_bound


@attrs.frozen(kw_only=True)
class OneRunReport:
    """What one run shows. Each bound is too high with probability at most 1 - `confidence`.

    The mechanism is not (ε, `delta`)-DP for any ε below `epsilon_lower`, which comes from
    `correct` of so many `guesses`. No scores could have given more than `epsilon_ceiling`.

    It is not μ-Gaussian DP for any μ below `mu_lower`. `gaussian_epsilon_lower` is that curve's ε
    at `delta`. It bounds the mechanism's ε only if its curve is Gaussian, and may exceed it if not.
    """

    epsilon_lower: float
    mu_lower: float
    gaussian_epsilon_lower: float
    epsilon_ceiling: float
    delta: float
    confidence: float
    canaries: int
    included: int
    guesses: int
    correct: int
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        gaussian = f"  Gaussian DP needs mu >= {bound_words(self.mu_lower)}."
        if self.delta:
            gaussian += (
                " Only if the privacy curve is Gaussian does that mean "
                f"epsilon >= {bound_words(self.gaussian_epsilon_lower)}."
            )
        return "\n".join(
            [
                f"one run: epsilon >= {bound_words(self.epsilon_lower)} at delta = "
                f"{self.delta:.3g} with {percent(self.confidence)} confidence (add-remove)",
                f"  {self.correct:,} of {self.guesses:,} guesses were right, among "
                f"{self.canaries:,} canaries of which {self.included:,} were included.",
                gaussian,
                "  A low bound does not show privacy. With so many canaries it stops at about "
                f"{bound_words(self.epsilon_ceiling)}, whatever the leak.",
                *(f"  note: {note}" for note in self.notes),
            ]
        )


def one_run(
    scores: object,
    included: object,
    delta: Number = 1e-5,
    confidence: Number = 0.95,
) -> OneRunReport:
    """Bound ε from below, by how well the scores of one run tell which canaries were in it.

    The bounds hold if each canary is one record, was included by a fair coin of its own, and was
    scored without a look at any coin. How many guesses to make is chosen here, and paid for.

    Args:
        scores: a number for each canary, higher if it seems to have been included.
        included: for each canary, whether it was: True or False, 1 or 0, or 1 or -1.
        delta: the δ at which ε is bounded.
        confidence: the least probability that a bound is true.
    """
    delta, confidence = real(delta, "delta"), real(confidence, "confidence")
    if not 0 <= delta < 1:
        raise InputError(f"delta={delta} is not in [0, 1). Pass one such as 1e-5.")
    if not 0.5 <= confidence < 1:
        raise InputError(f"confidence={confidence} is not in [0.5, 1). Pass one such as 0.95.")
    canaries, error = Canaries.read(scores, included), 1 - confidence
    count, odds = len(canaries.included), canaries.bias_odds()
    tried = [guessed(canaries.included, *way, odds) for way in ways_between_ties(canaries.scores)]
    epsilon, best = epsilon_bound(tried, count, delta, error)
    mu = mu_bound(canaries, error)
    return OneRunReport(
        epsilon_lower=epsilon,
        mu_lower=mu,
        gaussian_epsilon_lower=gaussian_epsilon(mu, delta),
        epsilon_ceiling=epsilon_bound([Guesses(count, 0, correct=count)], count, delta, error)[0],
        delta=delta,
        confidence=confidence,
        canaries=count,
        included=int(canaries.included.sum()),
        guesses=best.count,
        correct=guessed(canaries.included, best.highest, best.lowest, odds=1).correct,
        notes=tuple(canaries.notes()),
    )
