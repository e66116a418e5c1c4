"""Sizing tests, giving each its error, and keeping their results.

Every test takes its error from one ErrorBudget before its first draw, so the chance that any of
them raises a false alarm is at most 1 - confidence, however the tests were chosen.
"""

import time

import attrs

from dpspec.audit._sampling.budget import Allowance, ErrorBudget

from .confirm import Confirmer, Lead, Look, Result, looks


@attrs.define
class Tester:
    """`grace` is the time that the first test gets even if the search overran."""

    confirmer: Confirmer
    errors: ErrorBudget
    grace: float
    results: list[Result] = attrs.field(factory=list)
    busy: bool = False

    def best(self, *, bits: bool | None = None) -> Result | None:
        """Return the look that came off worst for the claim, among those of the given kind."""
        kind = [r for r in self.results if bits in (None, r.witness.event.float_bits)]
        return max(kind, key=lambda result: (result.margin, result.witness.draws), default=None)

    def refutation(self, *, bits: bool | None = None) -> Result | None:
        best = self.best(bits=bits)
        return best if best is not None and best.witness.refutes else None

    def affords(self, lead: Lead, allowance: Allowance, stretch: float = 1) -> bool:
        error = self.errors.left * self.errors.usual_share
        needed = lead.draws_needed(self.confirmer.claim, error)
        return needed <= stretch * allowance.buys(self._cost(lead))

    def test(self, lead: Lead, allowance: Allowance, share: float | None = None) -> None:
        """Test until the claim is refuted, or until it is plain that this lead will not do it."""
        most = allowance.buys(self._cost(lead) * 1.1) // 2
        if most == 0:
            return
        error = self.errors.take(share or self.errors.usual_share)
        needed = lead.draws_needed(self.confirmer.claim, error / 5)
        # A few more draws than are needed make a more telling bound, if they cost next to nothing.
        last = min(max(4 * needed, min(4096, most / 50)), most)
        # A strong lead cannot be settled in fewer draws than its own counts would need.
        fewest = 1.4 * lead.draws_at_best(self.confirmer.claim, error / 7)
        first = min(max(fewest, min(256, most / 800)), last) if fewest < 4 * lead.n else last / 16
        sizes = [first * (last / first) ** (step / 4) for step in range(4)]
        plan = looks([*sizes, last], [2, 2, 3, 3, 4], error)
        self._follow(lead, plan, allowance, to_the_end=False)

    def measure(self, lead: Lead, allowance: Allowance) -> None:
        """Spend the allowance on the highest bound that one lead gives."""
        before = len(self.results)
        for _ in range(2):  # once more if a batch raised before the first look
            allowance = self.with_grace(allowance)
            if len(self.results) == before and allowance.draws >= 2:
                self._follow(lead, self._plan_to_spend(lead, allowance), allowance, to_the_end=True)

    def with_grace(self, allowance: Allowance) -> Allowance:
        if self.results:
            return allowance
        deadline = max(allowance.deadline, time.perf_counter() + self.grace)
        return attrs.evolve(allowance, deadline=deadline)

    def _plan_to_spend(self, lead: Lead, allowance: Allowance) -> list[Look]:
        most = allowance.buys(self._cost(lead) * 1.1) // 2
        # Where time may run out first, the earlier looks get more of the error.
        timed = allowance.buys(self._cost(lead) * 4) < allowance.draws
        weights = [1, 4, 15, 30, 50] if timed else [0.5, 0.5, 1, 2, 96]
        sizes = [most * share for share in (1 / 64, 1 / 8, 0.4, 0.7, 1)]
        return looks(sizes, weights, self.errors.take(0.97))

    def _follow(
        self, lead: Lead, plan: list[Look], allowance: Allowance, *, to_the_end: bool
    ) -> None:
        self.busy = True
        for result in self.confirmer.results(lead, plan, allowance):
            self.results.append(result)
            if not to_the_end and (
                result.witness.refutes or self.confirmer.is_futile(result, plan[-1])
            ):
                break
        self.busy = False

    def _cost(self, lead: Lead) -> float:
        return self.confirmer.sampler.pair_cost(lead.pair)
