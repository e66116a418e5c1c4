"""The linear method's privacy, as our own tracer measures it on `fit` itself."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from hypothesis import strategies as st

from dpspec.audit import datasets, pairs
from dpspec.definitions import ConcentratedPrivacy, Privacy
from dpspec.domains._base import Domain
from dpspec.learning import Categorical, Model, Numeric, fit
from dpspec.learning._linear.descent import largest_rho
from dpspec.trace import trace

from ..._claim import Claim, Outcome, Profile
from ..paper.cases import only_listed

_FEATURES = Numeric("x", -1, 1), Categorical("kind", ["p", "q"])
_DELTA = Fraction(1, 10**6)
# A case counts only if it spends this share of the budget, so that too little noise would show.
_NEARLY_ALL = 0.9


class Traced(NamedTuple):
    """A budget, and tables of records (x, kind, target)."""

    epsilon: Fraction
    tables: Domain

    def fit(self, table: Sequence[tuple[Any, Any, Any]]) -> Model:
        """Return all that a user is given."""
        return fit(
            [record[:-1] for record in table],
            [record[-1] for record in table],
            features=_FEATURES,
            target=Numeric("y", -1, 1),
            epsilon=self.epsilon,
            delta=_DELTA,
            method="linear",
        )


def _is_within_its_claim(case: Traced) -> Outcome:
    rho = largest_rho(Privacy(case.epsilon, _DELTA))
    report = trace(case.fit, case.tables, rho=rho, max_seconds=None, seed=0, confirm=False)
    if report.interrupted:
        raise KeyboardInterrupt
    if report.verdict == "could-not-trace":
        raise RuntimeError(report.cause)
    if report.verdict != "within-claim":
        return Outcome(False, note=str(report))
    # `fit` converts its budget by the same function, so the ρ that was seen is converted back.
    spent = Fraction(report.spent or 0)
    if spent and ConcentratedPrivacy(spent).delta_bounds(case.epsilon)[0] > _DELTA:
        return Outcome(False, note=f"A ρ of {float(spent):.3g} is more than ε and δ allow.")
    share = spent / rho
    note = f"The worst pair and path spend {float(share):.1%} of the ρ that is allowed."
    return Outcome(True, nontrivial=share > _NEARLY_ALL, note=note, measured=True)


def _cases(profile: Profile) -> Iterator[Traced]:
    # The longest record, with opposite targets. It is clipped whenever the noisy radius is short.
    shared = [(0, "p", 0)] * 3
    # Against a record with no target, which has no length, it moves the radius the most.
    others = [(1, "q", -1), (1, "q", None)]
    flipped = pairs([([*shared, (1, "q", 1)], [*shared, other]) for other in others])
    yield Traced(Fraction(2), flipped)
    if profile == "thorough":
        yield Traced(Fraction(20), flipped)
        numbers = st.floats() | st.sampled_from([None, "n/a", -1, 1, math.nan])
        records = st.tuples(numbers, st.sampled_from(["p", "q", "r", None]), numbers)
        yield Traced(Fraction(2), datasets(records, min_size=1, max_size=6))


CLAIMS = [
    Claim(
        id="linear-traced",
        statement="A trace of the linear method, on tables in which one record is replaced, finds "
        "no more than the ρ that its ε and δ allow.",
        source="This project",
        check=_is_within_its_claim,
        listed=_cases,
        code=["dpspec.learning._linear.descent.descend", "dpspec.learning.fit"],
        **only_listed(1, 3),
    ),
]
