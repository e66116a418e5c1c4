"""Empirical audits of the mechanisms, on generated neighbouring datasets."""

from collections.abc import Callable, Hashable
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from hypothesis import strategies as st

from dpspec.audit import audit, pairs
from dpspec.definitions import Neighbours, Privacy
from dpspec.mechanisms import Coins, Exponential, Geometric, RandomisedResponse, SparseSelection

from ... import strategies
from ..._claim import Claim, Effort, Outcome

_EPSILON = 2
_DRAWS = 3000
# Over a whole run of the ledger, a false alarm then has a chance below one in a million.
_CONFIDENCE = 1 - 1e-9
# With the seeds fixed an audit always goes the same way; this covers a change of seed or library.
_FIXED_SEED_CONFIDENCE = 1 - 1e-7


class _SeededPair(NamedTuple):
    pair: Neighbours
    seed: int


def audit_pair(
    run: Callable[[Any, Coins], Any],
    pair: Any,
    claim: Privacy,
    draws: int,
    *,
    seed: int = 0,
    confidence: float = _FIXED_SEED_CONFIDENCE,
) -> Outcome:
    """A case is non-trivial if the audit has the power to see some of the loss that is allowed."""
    coins = Coins(seed=seed)
    report = audit(
        lambda data: run(data, coins),
        pairs([pair]),
        epsilon=claim.epsilon,
        delta=claim.delta,
        confidence=confidence,
        max_draws=draws,
        max_seconds=None,
        stop_early=False,
        seed=seed,
    )
    if report.interrupted:
        raise KeyboardInterrupt
    if report.verdict == "could-not-test":
        raise RuntimeError(report.cause)
    note = (
        f"{report.verdict} in {report.draws} draws, which show ε >= {report.epsilon_lower:.2f} "
        f"against the claimed {claim.epsilon}."
    )
    return Outcome(report.verdict == "none-found", nontrivial=report.epsilon_lower > 0, note=note)


def _audit(release: Callable[[Any, Coins], object], delta: Fraction, case: _SeededPair) -> Outcome:
    pair, claim = (list(case.pair.left), list(case.pair.right)), Privacy(_EPSILON, delta)
    return audit_pair(release, pair, claim, _DRAWS, seed=case.seed, confidence=_CONFIDENCE)


def _audited(
    name: str,
    kind: type,
    release: Callable[[Any, Coins], object],
    records: st.SearchStrategy[Hashable],
    *,
    max_size: int,
    delta: Fraction = Fraction(0),
) -> Claim:
    neighbours = strategies.neighbours(records, max_size=max_size)
    return Claim(
        id=f"{name}-audited",
        statement=f"An audit finds no violation of ({_EPSILON}, {delta})-DP by {kind.__name__}.",
        source="This project",
        check=partial(_audit, release, delta),
        generated=st.builds(_SeededPair, neighbours, st.integers(0, 2**32)),
        quick=Effort(generated=6, nontrivial=2),
        thorough=Effort(generated=50, nontrivial=15),
        code=[f"dpspec.mechanisms.{kind.__name__}"],
    )


_DELTA = Fraction(1, 100)
_response = RandomisedResponse.calibrated(_EPSILON, categories=3)
_noise = Geometric.calibrated(_EPSILON)
_vote = Exponential.calibrated(_EPSILON)
_selection = SparseSelection.calibrated(_EPSILON, _DELTA, 1)
_CROWD = [0, 1] * _selection.threshold  # other users, so that both items pass the threshold

CLAIMS = [
    _audited(
        "randomised-response",
        RandomisedResponse,
        lambda data, coins: tuple(_response.sample(answer, coins) for answer in data),
        st.integers(0, 2),
        max_size=2,
    ),
    _audited(
        "geometric",
        Geometric,
        lambda data, coins: _noise.sample(sum(data), coins),
        st.integers(0, 1),
        max_size=8,
    ),
    _audited(
        "exponential",
        Exponential,
        lambda data, coins: _vote.sample([data.count(option) for option in range(3)], coins),
        st.integers(0, 2),
        max_size=4,
    ),
    _audited(
        "sparse-selection",
        SparseSelection,
        lambda data, coins: _selection.sample([[u] for u in [*data, *_CROWD]], coins),
        st.integers(0, 1),
        max_size=2,
        delta=_DELTA,
    ),
]
