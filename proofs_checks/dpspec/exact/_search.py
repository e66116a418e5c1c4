"""Exploring every dataset in rounds of doubling depth, until the claim is decided."""

import contextlib
import functools
import time
from collections.abc import Callable, Collection, Hashable
from fractions import Fraction

import attrs

from dpspec.definitions._errors import InputError, brief

from . import _determinism
from ._claim import ExactClaim
from ._comparison import LossBounds, compare
from ._domain import FiniteDomain, Positions
from ._exploration import Exploration
from ._hashing import hash_order_doubt, hash_order_note
from ._loss import Law
from ._outputs import Raised
from ._paths import Runner
from ._proof import Proof
from ._raising import chance_of_raising, check_returns, doubt_from_bugs, doubt_from_raising
from ._tails.argument import TailBounds, bound_tails

_FIRST_TOSSES = 4096
# Once the verdict is known, runs beyond this many would only sharpen the bounds.
_MAX_RUNS_AFTER_VERDICT = 200_000
# Noise has infinitely many outcomes, so the two limits above are divided by this if there is any.
_NOISE_DIVISOR = 32
_RUNS_FOR_TAILS = 20_000
# The shares of the time by which bounding the tails, exploring and comparing must stop.
_BOUNDING_TAILS, _EXPLORING, _COMPARING = 0.5, 0.7, 0.95
# Noise is followed until the mass cut off is at most this share of the claimed δ.
_SHARE_OF_DELTA = Fraction(1, 10**6)
_OUT_OF_BUDGET = "The budget ran out. Raise max_runs or max_seconds, or shrink the domain."
_NOT_REPLAYED = "Time ran out while checking that runs are repeatable. Raise max_seconds."


@attrs.define(kw_only=True)
class ProofAttempt:
    """One attempt at a proof. `result` can be asked for even if `run` was interrupted."""

    runner: Runner
    domain: FiniteDomain
    claim: ExactClaim
    possible: Collection[Hashable] | None
    leftover: Fraction
    max_runs: int
    max_seconds: float
    started: float = attrs.field(factory=time.monotonic)
    _explored: dict[Positions, Exploration] = attrs.field(init=False, factory=dict)
    _begun: list[Exploration] = attrs.field(init=False, factory=list)
    _checked: Proof | None = attrs.field(init=False, default=None)
    _tail_bounds: TailBounds | None = attrs.field(init=False, default=None)

    def run(self) -> None:
        """Work until the result is final, or refuse the mechanism."""
        self.runner.out_of_budget = self._out_of_budget
        generators = _determinism.GeneratorStates()
        tosses, comparison = _FIRST_TOSSES, None
        is_watched = _determinism.mentions_a_source(self.runner.mechanism)
        while True:
            with _determinism.watching_calls() if is_watched else contextlib.nullcontext():
                settled = self._explore_all(tosses)
            self._check_outputs()
            latest = compare(
                self.claim, self.domain, self._explored, self.possible, self._after(_COMPARING)
            )
            # A comparison cut short must not replace an earlier one that decided.
            if comparison is None or latest.complete or comparison.verdict == "undecided":
                comparison = latest
            self._bound_tails(comparison)
            enough = self._reduced_for_noise(_MAX_RUNS_AFTER_VERDICT)
            sharp = comparison.verdict != "undecided" and self.runner.runs >= enough
            if settled or sharp or self._out_of_budget():
                break
            tosses *= 2
        doubt = self._doubt() if comparison.verdict == "proved" else None
        proof = self._proof(comparison, self._notes(comparison, settled))
        generators.find_new()
        if self.domain.symmetric:
            _determinism.check_symmetry(self.domain, self._explored, lambda d: self._law(d, tosses))
        is_repeatable = _determinism.check_replays(self.runner, self._begun, self._after(1))
        generators.check_unused()
        if proof.verdict == "proved" and (doubt or not is_repeatable):
            notes = (*proof.notes, doubt or _NOT_REPLAYED)
            proof = attrs.evolve(proof, verdict="undecided", notes=notes)
        self._checked = proof

    def result(self) -> Proof:
        """Return the proof, or "undecided" if `run` was interrupted."""
        stuck = f"A run of the mechanism had not returned after max_seconds={self.max_seconds:g}."
        why = stuck if self.runner.is_in_a_run else _OUT_OF_BUDGET
        return self._checked or self._proof(LossBounds(self.claim), [why], leftover=Fraction(1))

    def _doubt(self) -> str | None:
        """Say why bounds that meet the claim are still no proof of it, if they are not."""
        check_returns(self._explored)
        return (
            doubt_from_raising(self.domain, self._explored)
            or doubt_from_bugs(self._explored)
            or hash_order_doubt(self.runner.mechanism, self._values())
        )

    def _values(self) -> list[object]:
        return [*self.domain.records, *self._outputs().values()]

    def _bound_tails(self, comparison: LossBounds) -> None:
        """If enumeration cannot reach every outcome, try once to bound the rest symbolically."""
        if self._tail_bounds is None and self.runner.is_inexact and comparison.verdict != "proved":
            late, most_runs = self._after(_BOUNDING_TAILS), self.max_runs
            if comparison.verdict == "violation":  # It can only tell how large the loss is.
                most_runs = min(
                    most_runs, self.runner.runs + self._reduced_for_noise(_MAX_RUNS_AFTER_VERDICT)
                )
            self._tail_bounds = bound_tails(
                self.runner, self.domain, self.claim, lambda: late() or self.runner.runs > most_runs
            )
        comparison.take(self._tail_bounds or TailBounds())

    def _reduced_for_noise(self, amount: int) -> int:
        return amount // _NOISE_DIVISOR if self.runner.is_inexact else amount

    @property
    def _cut_at(self) -> Fraction:
        if not self.runner.is_inexact:
            return self.leftover
        # At δ = 0 a violation may lie far out, so noise is followed on while that is cheap.
        if (delta := self.claim.privacy.delta) or self.runner.runs < _RUNS_FOR_TAILS:
            return min(self.leftover, delta * _SHARE_OF_DELTA)
        return self.leftover

    def _after(self, share: float) -> Callable[[], bool]:
        deadline = self.started + share * self.max_seconds
        return lambda: time.monotonic() > deadline

    def _out_of_budget(self) -> bool:
        is_late = time.monotonic() > self.started + _EXPLORING * self.max_seconds
        return is_late or self.runner.runs >= self.max_runs

    def _exploration(self, dataset: Positions) -> Exploration:
        return Exploration(self.runner, functools.partial(self.domain.data, dataset))

    def _explore_all(self, tosses: int) -> bool:
        settled = True
        for dataset in self.domain.datasets():
            if self._out_of_budget():
                return False
            if self._tail_bounds and dataset in self._tail_bounds.alike:
                self._explored[dataset] = self._explored[self._tail_bounds.alike[dataset]]
            elif dataset not in self._explored:
                self._explored[dataset] = self._exploration(dataset)
                self._begun.append(self._explored[dataset])
            exploration = self._explored[dataset]
            if not exploration.is_settled(self._cut_at):
                # The first few runs show whether there is noise.
                exploration.advance(tosses // _NOISE_DIVISOR, self._out_of_budget)
                exploration.advance(self._reduced_for_noise(tosses), self._out_of_budget)
                settled &= exploration.is_settled(self._cut_at)
        return settled

    def _law(self, dataset: Positions, tosses: int) -> Law:
        exploration = self._exploration(dataset)
        exploration.advance(self._reduced_for_noise(tosses), self._after(1))
        return exploration.law()

    def _outputs(self) -> dict[Hashable, object]:
        return {k: o for each in self._begun for k, o in each.outputs.items()}

    def _check_outputs(self) -> None:
        outputs = self._outputs()
        raised = [output for output in outputs.values() if isinstance(output, Raised)]
        if raised and len(raised) == len(outputs):
            raise InputError(
                f"Every run {raised[0]}. Check that mechanism(data, coins) works on these records."
            )
        for key, output in outputs.items():
            if self.possible is not None and key not in self.possible:
                raise InputError(
                    f"The mechanism gave {brief(output)}, which is not among the `outputs`. "
                    "List every output, each with its own type."
                )

    def _notes(self, comparison: LossBounds, settled: bool) -> list[str]:
        raised = {o.kind: o.message for o in self._outputs().values() if isinstance(o, Raised)}
        laws = [each.law() for each in self._begun]
        notes = [
            f"Some runs raise {kind.__name__} ({message}), which counts as an output. "
            f"The chance is up to {float(max(chance_of_raising(law, kind) for law in laws)):.3g}."
            for kind, message in raised.items()
        ]
        notes += self.runner.interface.notes(self.runner.mechanism, self.runner.methods)
        if comparison.verdict == "proved" and comparison.tails.holds:
            notes.append("The tails of the noise are covered too, by exact symbolic execution.")
        elif comparison.verdict == "proved" and self.possible is not None and self._largest_cut():
            notes.append("This assumes that every run ends in one of the listed outputs.")
        if comparison.verdict != "undecided":
            return [*notes, *hash_order_note(self.runner.mechanism, self._values())]
        return [*notes, *self._why_undecided(comparison, settled)]

    def _why_undecided(self, comparison: LossBounds, settled: bool) -> list[str]:
        notes = []
        if self._tail_bounds and not self.claim.privacy.delta:
            obstacle = self._tail_bounds.obstacle or "The bound from its sensitivity is too high."
            notes.append(f"The tails of the noise could not be covered. {obstacle}")
        if not (settled and comparison.complete):
            remedy = _OUT_OF_BUDGET
        elif self.possible is None and not self.claim.privacy.delta:
            allow = "allow a δ" if self.claim.rho is None else "claim an ε with a δ"
            remedy = f"Unexplored runs could give an unseen output. List `outputs`, or {allow}."
        else:
            remedy = "The claim lies within the bounds. Lower `leftover`, or leave it some slack."
        return [*notes, remedy]

    def _largest_cut(self) -> Fraction:
        return max((e.law().leftover_mass for e in self._explored.values()), default=Fraction(1))

    def _proof(
        self, comparison: LossBounds, notes: list[str], *, leftover: Fraction | None = None
    ) -> Proof:
        ratio_upper, delta_upper, rho_upper = comparison.upper_bounds
        has_rho = self.claim.rho is not None
        return Proof(
            verdict=comparison.verdict,
            claim=str(self.claim),
            domain=str(self.domain),
            ratio_lower=comparison.ratio_lower,
            ratio_upper=ratio_upper,
            delta_lower=comparison.delta_lower,
            delta_upper=delta_upper,
            worst=comparison.worst,
            leftover=self._largest_cut() if leftover is None else leftover,
            datasets=len(self._explored),
            pairs=max(comparison.pairs, comparison.tails.pairs),
            runs=self.runner.runs,
            notes=tuple(notes),
            rho_lower=comparison.rho_lower if has_rho else None,
            rho_upper=rho_upper if has_rho else None,
            order=comparison.order,
        )
