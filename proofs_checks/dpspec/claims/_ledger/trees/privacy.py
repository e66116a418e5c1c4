"""Privacy of trees, sums and curves: proved on tiny tables, and audited on larger ones.

The steps of a full-sized fit add up to ε, whichever way its private choices go.

A record is (x, y) for y in [0, 1], or (x, None), which has no target. Its number is high if x = 1,
and its category is the second if x = 2. The plans have far fewer levels than the rule's, or their
coins could not be followed.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, Literal, NamedTuple
from unittest import mock

import numpy as np

from dpspec.definitions import Privacy
from dpspec.exact import prove
from dpspec.learning import Categorical, Numeric, fit
from dpspec.learning._trees.boosting import Booster, fit_sum, sample_median
from dpspec.learning._trees.curves import sample_curves
from dpspec.learning._trees.mechanism import Mechanism
from dpspec.learning._trees.one_tree import fit_one_tree, prefers_one_tree
from dpspec.learning._trees.rule import Scoring, SumOrTree, SumPlan, TreePlan, TreeShape
from dpspec.learning._trees.terms import Question
from dpspec.learning._trees.weights import ROUNDING
from dpspec.mechanisms import Coins

from ..._claim import Claim, Effort, Outcome, Profile, only_listed
from ..foundations.audited_privacy import audit_pair
from .laws import SOURCE

Record = tuple[int, float | None]
Step = Literal[
    "one tree",
    "median",
    "feature",
    "steps",
    "categories",
    "tree round",
    "choice",
    "sum",
    "sum or tree",
    "curves",
    "fit",
]

_NUMBER, _CATEGORY = Numeric("x", 0, 1, bins=2), Categorical("kind", [0, 1])
_QUESTIONS = [Question.below(0, 0.5)]

_GAVE_WAY, _KEPT = "a sum gave way to one tree", "a sum was finished"
# Each base is rounded down, which leaves a little of ε unspent.
_LEAST_SHARE = 0.999
_FLOAT_ERROR = 1e-15


class FitStep(NamedTuple):
    """A step of a fit, or a whole one, with its claim and its sizes."""

    step: Step
    epsilon: Fraction
    levels: int = 2
    depth: int = 1

    def __call__(self, data: Sequence[Record], coins: Coins) -> Any:
        """Return all that it releases."""
        if self.step == "fit":
            return self._fit(data, coins)
        x, y = np.array([z for z in data if z[1] is not None], np.float64).reshape(-1, 2).T
        X, levels = np.column_stack([x == 1, x == 2]) * 1.0, np.linspace(0, 1, self.levels)
        epsilon, shape = self.epsilon, TreeShape(self.depth, _QUESTIONS)
        booster = functools.partial(
            Booster, X, [_NUMBER, _CATEGORY], len(data), levels - 0.5, coins
        )
        match self.step:
            case "one tree":
                cap = max(1, self.levels // 2)
                return fit_one_tree(X, y, TreePlan(shape, self.levels, cap, epsilon), coins)
            case "median":
                return sample_median(y, levels, epsilon, coins)
            case "feature":
                return booster().feature(y - 0.5, epsilon, Fraction(1000))
            case "steps" | "categories":
                return booster().curve(y - 0.5, int(self.step == "categories"), epsilon)
            case "tree round":
                return booster().tree(y - 0.5, shape, epsilon)
            case "choice":
                choice = SumOrTree(TreePlan(shape, self.levels, 1, epsilon), epsilon)
                # With 5 levels the largest error is past the cap, so a missing cap would show.
                scoring = Scoring(ignored=1, cap=2, handicap=1)
                return prefers_one_tree(X, y, X[:, 1], choice, scoring, coins)
            case "sum or tree":
                # The last step has nearly all of ε, so that the proof is nearly tight.
                little, rest = epsilon / 300, epsilon * 99 / 100
                choice = SumOrTree(TreePlan(shape, self.levels, 1, little), little)
                plan = SumPlan(shape, little, [], [rest], choice, centres=1, spreads=1, levels=2)
                return fit_sum(X[:, :1], y, [_NUMBER], len(data), plan, coins)
            case "sum":
                share = epsilon / 4
                plan = SumPlan(
                    shape, share, [share], [share], centres=2, spreads=2, levels=self.levels
                )
                return fit_sum(X[:, :1], y, [_NUMBER], len(data), plan, coins)
        counts = np.zeros((1, 2, self.levels), np.int64)
        np.add.at(counts[0], (X[:, 0].astype(int), np.rint(y * (self.levels - 1)).astype(int)), 1)
        return sample_curves(counts, [range(self.levels)], epsilon, coins)

    def _fit(self, data: Sequence[Record], coins: Coins) -> list[float]:
        x, y = zip(*data, strict=True)
        model = fit(
            x,
            y,
            features=[_NUMBER],
            target=Numeric("y", 0, 1),
            epsilon=self.epsilon,
            method="trees",
            trees={"depth": self.depth},
            seed=coins.below(1 << 64),
        )
        return list(model.predict([0, 1]))


class TinyTables(NamedTuple):
    """A learner, on every table that has the `shared` records and `size` of the `others`."""

    learner: FitStep
    shared: Sequence[Record]
    others: Sequence[Record]
    size: int = 1


def _is_private(case: TinyTables) -> Outcome:
    """A case is non-trivial if the tight ε is over half the claim, so that twice the loss fails."""
    epsilon = case.learner.epsilon
    proof = prove(
        lambda data, coins: case.learner([*case.shared, *data], coins),
        case.others,
        case.size,
        epsilon=epsilon,
        interface="coins",
        leftover=0,
        max_seconds=3600,
    )
    if proof.verdict == "undecided":
        raise RuntimeError(str(proof))
    return Outcome(
        proof.verdict == "proved", nontrivial=proof.epsilon_lower > epsilon / 2, note=str(proof)
    )


_LOW, _HIGH = (0, 0.0), (0, 1.0)
_ALL: list[Record] = [_LOW, _HIGH, (1, 0.0), (1, 1.0), (1, None)]


def _tiny_trees(profile: Profile) -> Iterator[TinyTables]:
    two, lean = Fraction(2), [_LOW] * 6
    yield TinyTables(FitStep("one tree", two, levels=3), lean, [_LOW, _HIGH, (1, None)])
    yield TinyTables(FitStep("steps", two), lean, [_LOW, _HIGH])
    # Only the number explains the high records, so the category is a poor choice.
    by_number = [*lean, *[(1, 1.0)] * 4]
    yield TinyTables(FitStep("feature", two), by_number, [(1, 1.0), (2, 1.0)])
    # The predictions are right for the second category alone, and a tree for the number alone.
    yield TinyTables(
        FitStep("choice", two, levels=5), [*lean, *[(2, 1.0)] * 4], [(2, 1.0), (1, 1.0)]
    )
    yield TinyTables(FitStep("sum or tree", two), lean, [_LOW, _HIGH])
    if profile == "thorough":
        yield TinyTables(FitStep("choice", two, levels=5, depth=3), by_number, _ALL, size=2)
        yield TinyTables(FitStep("median", two, levels=3), lean, [_LOW, _HIGH, (0, 0.5)])
        yield TinyTables(FitStep("one tree", two, depth=2), lean, _ALL, size=2)
        yield TinyTables(FitStep("one tree", Fraction(300), levels=4), [], _ALL, size=2)
        yield TinyTables(FitStep("steps", two, levels=3), lean, _ALL, size=2)
        yield TinyTables(FitStep("categories", two, levels=3), lean, _ALL, size=2)
        yield TinyTables(FitStep("tree round", two), lean, _ALL, size=2)
        yield TinyTables(FitStep("sum", Fraction(4)), lean, [_LOW, _HIGH, (1, 1.0), (1, None)])


def _tiny_curves(profile: Profile) -> Iterator[TinyTables]:
    yield TinyTables(FitStep("curves", Fraction(2), levels=3), [_LOW] * 6, _ALL)
    if profile == "thorough":
        yield TinyTables(FitStep("curves", Fraction(1), levels=4), [_LOW] * 9, _ALL, size=2)
        yield TinyTables(FitStep("curves", Fraction(300), levels=3), [], _ALL, size=3)


class AuditedFit(NamedTuple):
    """A learner, a table, and a number of draws. One of the high records is made low."""

    learner: FitStep
    each: int
    draws: int


def _survives_an_audit(case: AuditedFit) -> Outcome:
    def release(data: Sequence[Record], coins: Coins) -> Any:
        # A tree or a sum becomes its text, so that each is one value to the audit.
        released = case.learner(data, coins)
        return released if isinstance(released, list) else repr(released)

    # Low and high tie at x = 0, so one record tips the balance.
    table = [_HIGH, _LOW, (1, 1.0)] * case.each
    return audit_pair(
        release, (table, [_LOW, *table[1:]]), Privacy(case.learner.epsilon), case.draws
    )


def _larger_tables(profile: Profile) -> Iterator[AuditedFit]:
    yield AuditedFit(FitStep("one tree", Fraction(3), levels=5), 20, 1000)
    if profile == "thorough":
        yield AuditedFit(FitStep("one tree", Fraction(2), levels=9, depth=2), 100, 20_000)
        yield AuditedFit(FitStep("curves", Fraction(2), levels=4), 100, 20_000)
        yield AuditedFit(FitStep("sum", Fraction(4), levels=3), 20, 8000)
        yield AuditedFit(FitStep("fit", Fraction(2)), 100, 5000)


class Fitted(NamedTuple):
    """A fit to a target that is a sum of effects, or else one interaction."""

    rows: int
    epsilon: float
    options: dict[str, Any]
    interaction: bool = False
    bands: int = 40


def _spends_epsilon(case: Fitted) -> Outcome:
    spent: list[float] = []
    make = Mechanism.__init__

    def recording(
        self: Mechanism, epsilon: Fraction, sensitivity: int, roundings: int, coins: Coins
    ) -> None:
        make(self, epsilon, sensitivity, roundings, coins)
        spent.append(2 * sensitivity * math.log1p(self.base - 1) + 2 * roundings * ROUNDING)

    chance = np.random.default_rng(0)
    x, band = chance.random(case.rows), chance.integers(case.bands, size=case.rows)
    with mock.patch.object(Mechanism, "__init__", recording):
        model = fit(
            np.column_stack([x, band]),
            0.5 + ((x < 0.5) == band) + x / 4 if case.interaction else x + band % 2,
            features=[Numeric("x", 0, 1), Categorical("band", range(case.bands))],
            target=Numeric("y", 0, 2),
            **{"epsilon": case.epsilon, "method": "trees", "seed": 0, **case.options},
        )
    share = math.fsum(spent) / case.epsilon
    return Outcome(
        _LEAST_SHARE < share <= 1 + _FLOAT_ERROR,
        tags=[_KEPT if model.to_json()["curves"] else _GAVE_WAY] * (len(spent) > 1),
        note=f"The {len(spent)} steps spent {share!r} of ε.",
    )


def _fits(profile: Profile) -> Iterator[Fitted]:
    yield Fitted(50, 1, {})
    yield Fitted(3000, 1, {})
    yield Fitted(1500, 1, {}, interaction=True, bands=2)
    yield Fitted(3000, 1, {}, interaction=True, bands=2)
    yield Fitted(40, 5000, {}, bands=2)
    yield Fitted(100, 0.001, {"trees": {"rounds": 5}})
    yield Fitted(3000, 1, {"trees": {"rounds": 30, "depth": 3}})
    yield Fitted(500, 1, {"method": "curve", "curve": {"max_slope": 2}})
    if profile == "thorough":
        for rows in range(1400, 12_000, 400):
            yield Fitted(rows, 1, {}, bands=100)
            yield Fitted(rows, 1, {}, interaction=True, bands=2)


_row = functools.partial(Claim, source=SOURCE)

CLAIMS = [
    _row(
        id="trees-private",
        statement="One tree, a sum of curves and trees, or the choice between them, is (ε, 0)-DP "
        "as computed when one record is replaced (proved on each tiny table).",
        check=_is_private,
        listed=_tiny_trees,
        code=[
            "dpspec.learning._trees.one_tree.fit_one_tree",
            "dpspec.learning._trees.one_tree.prefers_one_tree",
            "dpspec.learning._trees.boosting.fit_sum",
        ],
        **only_listed(5, 10),
    ),
    _row(
        id="curves-private",
        statement="A monotone curve is (ε, 0)-DP as computed when one record is replaced (proved "
        "on each tiny table).",
        check=_is_private,
        listed=_tiny_curves,
        code=["dpspec.learning._trees.curves.sample_curves"],
        **only_listed(1, 3),
    ),
    _row(
        id="trees-audited",
        statement="An audit of the trees on a table of 60 records or more finds no violation.",
        check=_survives_an_audit,
        listed=_larger_tables,
        code=["dpspec.learning._trees.one_tree.fit_one_tree", "dpspec.learning.fit"],
        **only_listed(1, 4),
    ),
    _row(
        id="trees-spend-epsilon",
        statement="The exponential mechanisms in a fit of trees or curves have ε that add up to "
        "the fit's own, also when a sum gives way to one tree (tested on each listed fit).",
        check=_spends_epsilon,
        listed=_fits,
        quick=Effort(generated=0, nontrivial=8, tagged={_GAVE_WAY: 2, _KEPT: 2}),
        thorough=Effort(generated=0, nontrivial=60, tagged={_GAVE_WAY: 10, _KEPT: 10}),
        code=["dpspec.learning._trees.rule.plan", "dpspec.learning._trees.boosting.fit_sum"],
    ),
]
