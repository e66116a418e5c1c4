"""The unit ball of l2 is privately learnable; the linear method's error on it, and its privacy."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st
from numpy.typing import NDArray

from dpspec.audit import datasets, pairs
from dpspec.definitions import ConcentratedPrivacy, Privacy
from dpspec.domains._base import Domain
from dpspec.learning import Categorical, Model, Numeric, fit
from dpspec.learning._linear.descent import ONE, AddNoise, descend, largest_rho
from dpspec.learning._sample import Integers
from dpspec.mechanisms import DiscreteGaussian
from dpspec.trace import trace

from .._claim import Claim, Outcome, Profile, only_listed
from .paper.cases import PAPER

PRIVACY = Privacy(1, Fraction(1, 10**6))
DIMENSIONS = (10**2, 10**4, 10**6)
_TOLERANCE = 0.2
# Errors that agree only because nothing was learnt must not pass.
_MOST_SHARE_OF_GUESSING = 0.1

# A point has one entry among the first coordinates, which decide the label, and four anywhere else.
_DECIDING = 5
_ENTRIES = np.array([0.8, 0.3, 0.3, 0.3, 0.3])
_LABEL_NOISE = 0.1
_TEST_POINTS = 5000

_FEATURES = Numeric("x", -1, 1), Categorical("kind", ["p", "q"])
# A case counts only if it spends this share of the budget, so that too little noise would show.
_NEARLY_ALL = 0.9


def rounded_normal_noise(seed: int) -> AddNoise:
    """Return a stand-in for the exact sampler, which would take minutes a fit on 10^6 weights.

    Each call has a generator of its own, so that the first weights get the same noise in every
    dimension, and a few runs are enough to compare them.
    """
    parent = np.random.default_rng(seed)

    def add(noise: DiscreteGaussian, sums: Integers) -> NDArray[np.float64]:
        return sums + parent.spawn(1)[0].normal(0, math.sqrt(noise.variance), len(sums)).round()

    return add


def excess_errors(records: int, dimension: int, seed: int, add_noise: AddNoise) -> list[float]:
    """Return the test error above the best in the ball: of the learner, and of predicting 0."""
    from scipy.sparse import csr_array

    rng, count = np.random.default_rng(seed), records + _TEST_POINTS
    values = rng.choice([-1, 1], (count, len(_ENTRIES))) * _ENTRIES
    best = values[:, 0] / math.sqrt(_DECIDING)
    y = best + rng.uniform(-_LABEL_NOISE, _LABEL_NOISE, count)
    # Each entry has a stretch of coordinates to itself, so the point's length is exactly 1.
    ends = np.linspace(_DECIDING, dimension, len(_ENTRIES)).astype(int)
    places = np.column_stack(
        [rng.integers(low, high, count) for low, high in zip([0, *ends[:-1]], ends, strict=True)]
    )
    row_starts = np.arange(count + 1) * len(_ENTRIES)
    X = csr_array((values.ravel(), places.ravel(), row_starts), (count, dimension))
    rows, targets = (ONE * X[:records]).astype(np.int64), (ONE * y[:records]).astype(np.int64)
    predictions = (X @ descend(rows, targets, largest_rho(PRIVACY), add_noise)).clip(-1, 1)
    least, *errors = (np.abs(guess - y)[records:].mean() for guess in (best, predictions, 0))
    return [float(error - least) for error in errors]


class RepeatedFits(NamedTuple):
    """So many fits on so many records, in each dimension."""

    fits: int
    records: int

    def mean_excess(self, dimension: int) -> NDArray[np.float64]:
        """Return the means of `excess_errors`."""
        runs = [
            excess_errors(self.records, dimension, seed, rounded_normal_noise(seed))
            for seed in range(self.fits)
        ]
        return np.asarray(np.mean(runs, axis=0))


def _error_ignores_the_dimension(runs: RepeatedFits) -> Outcome:
    learnt, guessed = np.transpose([runs.mean_excess(d) for d in DIMENSIONS])
    figure = (learnt.min() + learnt.max()) / 2
    found = ", ".join(f"{e:.3f} at {d:,}" for e, d in zip(learnt, DIMENSIONS, strict=True))
    return Outcome(
        bool(
            learnt.max() <= (1 + _TOLERANCE) * figure
            and learnt.max() <= _MOST_SHARE_OF_GUESSING * guessed.min()
        ),
        note=f"From {runs.records:,} records the excess error, by dimension, is {found}: within "
        f"{learnt.max() / figure - 1:.0%} of {figure:.3f}. Predicting 0 has {guessed.min():.3f}.",
        measured=True,
    )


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
            delta=PRIVACY.delta,
            method="linear",
        )


def _is_within_its_claim(case: Traced) -> Outcome:
    rho = largest_rho(Privacy(case.epsilon, PRIVACY.delta))
    report = trace(case.fit, case.tables, rho=rho, max_seconds=None, seed=0, confirm=False)
    if report.interrupted:
        raise KeyboardInterrupt
    if report.verdict == "could-not-trace":
        raise RuntimeError(report.cause)
    if report.verdict != "within-claim":
        return Outcome(False, note=str(report))
    # `fit` converts its budget by the same function, so the ρ that was seen is converted back.
    spent = Fraction(report.spent or 0)
    if spent and ConcentratedPrivacy(spent).delta_bounds(case.epsilon)[0] > PRIVACY.delta:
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
        id="l2-ball-learnable",
        statement="The unit ball of l2, whose sfat_α is of order 1/α^2, is privately learnable. So "
        "the growth condition is not necessary.",
        source="Arora, Bassily, Guzmán, Menart and Ullah (NeurIPS 2022), abstract; asked in "
        f"{PAPER}, Section 7",
        expected="cited",
        reason="For linear predictors with a convex Lipschitz loss, they give an excess risk of "
        "‖w‖ (1/√n + 1/√(nε)) up to logarithms, with no dimension in it. That this covers the "
        "absolute error in infinite dimension is our reading of their abstract; we have not read "
        "the proof. l2-ball-measured runs a learner.",
    ),
    Claim(
        id="l2-ball-measured",
        statement="On sparse points of the unit ball, from 1,000 records at ε = 1 and δ = 10^-6, "
        "the linear method's excess error is within 20% of one figure at dimensions 10^2, 10^4 "
        "and 10^6, and under a tenth of that of predicting 0.",
        source="This project",
        check=_error_ignores_the_dimension,
        listed=lambda profile: [RepeatedFits(5 if profile == "quick" else 30, records=1000)],
        code=["dpspec.learning._linear.descent.descend"],
        caveat="It measures one distribution. For speed it hands the descent sparse rows, which "
        "`fit` does not take, and rounded normal noise of the exact sampler's variance. With more "
        "records all the errors are smaller, but that at 10^2 can be further from the other two.",
        **only_listed(),
    ),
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
