"""The ledger's rows on trees fail on planted faults."""

from fractions import Fraction

import attrs
import numpy as np
import pytest

from dpspec.claims._ledger.trees import laws, privacy
from dpspec.learning._trees import boosting, mechanism, one_tree, rule, tasks
from dpspec.learning._trees.tree_costs import LeafCosts
from dpspec.learning._trees.weights import Weights

ROWS = {claim.id: claim for claim in laws.CLAIMS + privacy.CLAIMS}
MAKE, PICK, POWERS = mechanism.Mechanism.__init__, mechanism.Mechanism.pick, Weights.powers
FEATURE, CAPPED_LOSS = boosting.Booster.feature, one_tree._capped_loss
RANK_COSTS, PAIR_COSTS = boosting._rank_costs, LeafCosts.pairs


def overspending(factor):
    def make(self, epsilon, *others):
        MAKE(self, factor * epsilon, *others)

    return mechanism.Mechanism, "__init__", make


def pick_from_floats(self, weights):
    return PICK(
        self, Weights.of(np.ldexp(weights.mantissas, weights.exponents - weights.exponents.max()))
    )


def single_precision(base, costs):
    powers = POWERS(base, costs)
    return Weights(powers.mantissas.astype("f4").astype("f8"), powers.exponents, powers.roundings)


def ignoring_the_cap(self, epsilon, sensitivity, *others):
    MAKE(self, epsilon, 1, *others)


def only_looking_back(own, link, chooser):
    chosen = [chooser.pick(own[0])]
    for at in range(1, len(own.mantissas)):
        chosen.append(chooser.pick(link(at - 1)[chosen[-1]] * own[at]))
    return chosen


def nearly_the_best_feature(self, residuals, epsilon, to_spend):
    return FEATURE(self, residuals, 2 * epsilon, to_spend)


def a_free_choice(*arguments):
    plan = rule.plan(*arguments)
    if not getattr(plan, "choice", None):
        return plan
    return attrs.evolve(plan, curves=[plan.curves[0] + plan.choice.epsilon, *plan.curves[1:]])


def a_richer_tree(X, y, plan, coins):
    richer = attrs.evolve(plan, epsilon=plan.epsilon * Fraction(21, 20))
    return one_tree.fit_one_tree(X, y, richer, coins)


def a_sharper_choice(costs, prior, epsilon, coins, sensitivity):
    return mechanism.sample_each(costs, prior, epsilon, coins)


def uncapped_in_the_choice(count, cap, ignored=0):
    return CAPPED_LOSS(count, count if ignored else cap, ignored)


LAWS = ["tree-sampler-matches-spec", "curve-sampler-matches-spec"]
FAULTS = {
    "no factor 2": (overspending(2), [*LAWS, "trees-private", "curves-private"]),
    "2% too much": (overspending(Fraction(51, 50)), ["trees-private", "curves-private"]),
    "four times too much": (overspending(4), ["trees-audited"]),
    "sensitivity 1": ((mechanism.Mechanism, "__init__", ignoring_the_cap), ["curves-private"]),
    "underflow": ((mechanism.Mechanism, "pick", pick_from_floats), LAWS),
    "float32 weights": ((Weights, "powers", single_precision), LAWS),
    "doubled ranks": ((boosting, "_rank_costs", lambda *a: 2 * RANK_COSTS(*a)), ["trees-private"]),
    "too little noise in the feature": (
        (boosting.Booster, "feature", nearly_the_best_feature),
        ["trees-private"],
    ),
    "the choice is not paid for": ((tasks, "plan", a_free_choice), ["trees-spend-epsilon"]),
    "5% too much for the tree that a sum gives way to": (
        (boosting, "fit_one_tree", a_richer_tree),
        ["trees-private", "trees-spend-epsilon"],
    ),
    "sensitivity 1 in the choice": ((one_tree, "sample_each", a_sharper_choice), ["trees-private"]),
    "no cap in the choice": ((one_tree, "_capped_loss", uncapped_in_the_choice), ["trees-private"]),
    "a greedy chain": ((mechanism, "_sample_chain", only_looking_back), LAWS[1:]),
    "a record left out of the totals": (
        (LeafCosts, "pairs", lambda self, rows: PAIR_COSTS(self, rows[1:])),
        LAWS[:1],
    ),
}


def holds(row):
    return all(ROWS[row].check(case).holds for case in ROWS[row].listed("quick"))


@pytest.mark.parametrize(
    ("fault", "row"), [(fault, row) for fault, (_, rows) in FAULTS.items() for row in rows]
)
def test_a_planted_fault_is_caught(fault, row, monkeypatch):
    monkeypatch.setattr(*FAULTS[fault][0])
    assert not holds(row)


@pytest.mark.parametrize("row", ROWS)
def test_the_rows_hold_without_one(row):
    assert holds(row)
