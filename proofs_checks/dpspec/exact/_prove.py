"""`prove`: checking its arguments, and choosing the interface to run the mechanism on."""

import contextlib
import gc
import time
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import attrs

from dpspec._calling.watchdog import Hung, Watchdog
from dpspec._values.objects import call_error
from dpspec.definitions import InputError, Relation
from dpspec.definitions._errors import brief
from dpspec.definitions._numbers import RationalLike, between, positive, whole

from ._claim import ExactClaim, as_typed
from ._domain import FiniteDomain, short_list
from ._interfaces import Interface, NeedsRandom
from ._paths import Mechanism, Runner
from ._proof import Proof
from ._search import ProofAttempt

_GRACE_SECONDS = 2
_MAX_OUTPUTS = 1_000_000
_YEAR = 365 * 86400
# Python's default is 10.
_COLLECTIONS_PER_FULL_ONE = 1000


@contextlib.contextmanager
def _fewer_full_collections() -> Iterator[None]:
    """The paths stay alive, and scanning them over and over takes a fifth of the time."""
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, max(old, _COLLECTIONS_PER_FULL_ONE))
    try:
        yield
    finally:
        gc.set_threshold(young, middle, old)


def _check_callable(mechanism: Mechanism) -> None:
    if not callable(mechanism):
        raise InputError(f"mechanism={brief(mechanism)} is not callable. Pass f(data, coins).")
    if error := call_error(mechanism, 2):
        raise InputError(f"Every run raises TypeError: {error}. Pass f(data, coins).")


def prove(
    mechanism: Mechanism,
    records: Iterable[Any],
    size: int,
    *,
    epsilon: RationalLike | float | None = None,
    delta: RationalLike | float = 0,
    rho: RationalLike | float | None = None,
    relation: str = "replace",
    min_size: int | None = None,
    outputs: Iterable[Any] | None = None,
    symmetric: bool = False,
    interface: str | None = None,
    leftover: RationalLike | float = "1e-12",
    max_runs: int = 2_000_000,
    max_seconds: float = 120,
) -> Proof:
    """Prove or refute that `mechanism(data, coins)` is (ε, δ)-DP on the lists of `size` `records`.

    Every outcome of the coins is followed, so probabilities are exact. Under "add-remove" the lists
    have `min_size` (0 unless given) to `size` records. `epsilon` may be text such as "ln(3)".
    `rho` claims ρ-zCDP instead, at every order.

    `interface` is "coins" or "random", for a mechanism that takes a `random.Random`. Mind that
    `Coins.choice` takes weights, and `Random.choice` items. If neither this nor an annotation says,
    it is "coins" unless the mechanism cannot run on them. If it could be written for either, a
    verdict must hold for both.

    A loop that may never end is cut once the unexplored probability is at most `leftover`. Those
    runs could give an unseen output, so δ = 0 then needs the possible `outputs`, and slack in ε.
    The tails of `discrete_laplace` and `discrete_gaussian` are covered without either, if the data
    only shifts that noise.
    `symmetric` declares that the order of the records does not matter; it is spot-checked.

    The verdict is "undecided" when a budget runs out, or if a proof would rest on the mechanism's
    exceptions. An InputError refuses a domain that the budget cannot cover, unless `max_runs` is at
    most 100,000, and a mechanism that is seen to use other randomness or to keep state.
    """
    _check_callable(mechanism)
    if min_size is None:
        min_size = 0 if relation == Relation.ADD_REMOVE else whole(size, "size")
    domain = FiniteDomain(records, min_size, size, Relation(relation), bool(symmetric))
    claim = ExactClaim.of(epsilon, delta, rho)
    if outputs is not None:
        outputs = short_list(outputs, "outputs", _MAX_OUTPUTS, ", or leave it out and allow a δ")
    cut_at = between(as_typed(leftover), 0, 1, "leftover")
    runs = whole(max_runs, "max_runs", least=1)
    seconds = float(min(Fraction(_YEAR), positive(as_typed(max_seconds), "max_seconds")))
    domain.check_within(runs, seconds)
    started = time.monotonic()

    def attempt(chosen: Interface) -> ProofAttempt:
        finest = min(cut_at, claim.privacy.delta or Fraction(1))
        runner = Runner(mechanism, domain.records, interface=chosen, leftover=finest)
        search = ProofAttempt(
            runner=runner,
            domain=domain,
            claim=claim,
            possible=None if outputs is None else dict.fromkeys(map(runner.key, outputs)),
            leftover=cut_at,
            max_runs=runs,
            max_seconds=seconds,
            started=started,
        )
        with contextlib.closing(Watchdog()) as watchdog, contextlib.suppress(Hung):
            left = started + seconds - time.monotonic()
            watchdog.deadline = time.perf_counter() + left + _GRACE_SECONDS
            with _fewer_full_collections():
                watchdog.run(search.run)
        return search

    first, on_random = Interface.of(mechanism, interface), Interface("random", is_declared=False)
    try:
        search = attempt(first)
    except InputError as error:
        if not (isinstance(error, NeedsRandom) or first.may_mean_items(mechanism, error)):
            raise
        return attempt(on_random).result()
    proof = search.result()
    if proof.verdict != "undecided" and first.is_a_guess(mechanism, search.runner.methods):
        with contextlib.suppress(InputError):  # Then it is not written for a Random.
            if (other := attempt(on_random).result().verdict) != proof.verdict:
                note = f"The verdict is {proof.verdict!r} on Coins, and {other!r} on a Random."
                return attrs.evolve(proof, verdict="undecided", notes=(*proof.notes, note))
    return proof
