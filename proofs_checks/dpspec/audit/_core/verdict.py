"""Which verdict an audit's tests support.

A violation needs one look that refutes the claim. "none-found" needs an audit that could have
failed: the real code ran, and both the search and a test were long enough to refute a mechanism
with no privacy.
"""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal

import attrs

from dpspec._claim.claim import PrivacyClaim

from .bounds import strongest_bound
from .testing import LookResult, Tester

Verdict = Literal["violation", "none-found", "could-not-test"]

# If a smaller share of calls return, the real code hardly ran. The second limit applies if the
# largest inputs always raise: code that works only on small ones is running its guard clauses.
_MIN_RETURN_RATE, _MIN_RETURN_RATE_IF_LARGEST_RAISE = 0.1, 0.5
# The last look of an audit that found nothing has at least about this share of the whole error.
_LAST_LOOK_SHARE = 1 / 8
# In so many draws a side, a part with no noise stands out among millions: C(32, 16) is 6e8.
MIN_SEARCH_DRAWS = 16
# A budget covers a test's two inputs with as much to spare, and a wide output's first search.
_BUDGET_PER_TEST_DRAW, _BUDGET_PER_SEARCH_DRAW = 4, 6
_MAX_DRAWS = 10**13


@attrs.frozen
class CallSummary:
    """What the calls showed apart from their outputs.

    `return_rates` has the share of calls that did not raise, for each length of input tried.
    `stopped` says why the mechanism seems to have stopped working midway, if it does.
    """

    return_rates: Mapping[int, float]
    traceback: str | None
    stopped: str | None
    seconds_each: float


@attrs.frozen
class Decision:
    """`shown` is the look that refutes the claim, or else the one that came closest."""

    verdict: Verdict
    cause: str | None = None
    shown: LookResult | None = None


def decide(
    tester: Tester, calls: CallSummary, *, searched: float, failure: str | None, interrupted: bool
) -> Decision:
    """Return the verdict. A `failure` puts the draws in doubt, and so overrides every test.

    `searched` is the most draws a side in which an event was looked for; infinite for a replay.
    """
    if failure is not None:
        return Decision("could-not-test", failure)
    # If no call returned, different exceptions on two inputs show a broken set-up, not a leak.
    works = any(calls.return_rates.values())
    if works and (refutation := tester.refutation(bits=False) or tester.refutation()):
        return Decision("violation", shown=refutation)
    if interrupted:
        return Decision("could-not-test", "The audit was interrupted.")
    if cause := calls.stopped or seldom_returns(calls):
        return Decision("could-not-test", cause)
    tested = any(could_refute(tester.claim, r.draws, r.error) for r in tester.results)
    if not tested or searched < MIN_SEARCH_DRAWS:
        return Decision("could-not-test", _too_few_draws(tester, calls), tester.closest())
    return Decision("none-found", shown=tester.closest())


def seldom_returns(calls: CallSummary) -> str | None:
    """Return the cause if the real code hardly ran. Every length of input has equal weight."""
    rates = calls.return_rates
    if not rates:
        return None
    if not any(rates.values()):
        return f"Every call raised an exception.\n{calls.traceback}"
    rate, longest = sum(rates.values()) / len(rates), max(rates)
    least = _MIN_RETURN_RATE if rates[longest] else _MIN_RETURN_RATE_IF_LARGEST_RAISE
    if rate > least:
        return None
    returning = max(length for length in rates if rates[length])
    where = "" if rates[longest] else f", and never on an input longer than {returning:,}"
    return (
        f"The mechanism hardly ever returned: in {100 * rate:.3g}% of calls, taking all lengths of "
        f"input alike{where}. Fix it, or narrow the domain to what it accepts. If raising is a "
        f"proper outcome, catch the exception and return a value.\n{calls.traceback}"
    )


def could_refute(claim: PrivacyClaim, draws: int, error: float) -> bool:
    """Return whether such a look refutes a mechanism that publishes its input."""
    return strongest_bound(draws, 0, draws, claim, error).refutes


@lru_cache(maxsize=64)
def min_test_draws(claim: PrivacyClaim, confidence: float) -> float:
    """Return the draws a side, to within a tenth, that let an audit's last look refute anything."""
    draws, error = 1, (1 - confidence) * _LAST_LOOK_SHARE
    for growth in (4, 1.1):
        while not could_refute(claim, larger := math.ceil(draws * growth), error):
            draws = larger
            if draws > _MAX_DRAWS:
                return math.inf
    return larger


def min_budget(claim: PrivacyClaim, confidence: float) -> float:
    search = _BUDGET_PER_SEARCH_DRAW * MIN_SEARCH_DRAWS
    return search + _BUDGET_PER_TEST_DRAW * min_test_draws(claim, confidence)


def _too_few_draws(tester: Tester, calls: CallSummary) -> str:
    longest = max((result.draws for result in tester.results), default=0)
    what = (
        f"The search and the longest test, of {longest:,} draws a side, were too short to refute "
        "even a mechanism that publishes its input."
        if longest
        else "The budget ran out before any test was finished."
    )
    draws = min_budget(tester.claim, tester.confidence)
    if draws == math.inf:
        return f"{what} No budget can test so weak a claim. Audit with a smaller one."
    # Twice the time of the calls alone, since they vary and the search needs some too.
    seconds = math.ceil(2 * draws * calls.seconds_each) + 1
    return (
        f"{what} This claim needs a budget of at least max_draws={draws:.0f} and, at this speed, "
        f"max_seconds={seconds}. A smaller leak needs far more."
    )
