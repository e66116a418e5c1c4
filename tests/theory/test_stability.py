from fractions import Fraction

import pytest

from dpspec.claims.strategies._labelled import spikes
from dpspec.definitions import (
    Distribution,
    Example,
    FiniteClass,
    Hypothesis,
    InputError,
    LabelledClass,
    PrintedFilter,
    Privacy,
)
from dpspec.definitions._learnability import GrowthRate, LearningGoal, samples
from dpspec.definitions._repaired_filter import RepairedFilter, meets
from dpspec.definitions._stability import (
    Schedule,
    ball,
    is_weakly_stable,
    reduce_tree_reg,
    strongly_stable_outputs,
    target_classes,
)

FAR = LabelledClass.of([(1, 2, 2), (1, 9, 9), (2, 1, 2), (2, 2, 1), (9, 1, 1)])
LOW, HIGH = Example(0, -1), Example(0, 1)


def test_the_order_decides_whether_the_printed_filter_fails():
    g, tied = (9, 1, 1), FAR.restrict([(0, 2)])
    alone = FAR.subclass([g])
    assert PrintedFilter(FAR, lbar=1, chi=1, first=[alone])(g) == {alone}
    assert PrintedFilter(FAR, lbar=1, chi=1, first=[tied])(g) == frozenset()


def test_the_printed_filter_asks_the_chosen_point():
    f = LabelledClass.of([*((1, 1, *row) for row in spikes(3)), (20, 20, 1, 1, 1)])
    for choose, pair in [(min, (0, 20)), (max, (1, 20))]:
        visits = PrintedFilter(f, lbar=1, chi=1, choose_point=choose).visits((20, 20, 1, 1, 1))
        assert {visit.pairs for visit in visits if visit.s} == {frozenset([pair])}


def test_the_printed_filter_is_undefined_on_a_reducible_class():
    with pytest.raises(InputError, match="no top label"):
        PrintedFilter(LabelledClass.of([(1,), (3,)]), lbar=1, chi=1)((1,))


@pytest.mark.parametrize("kind", [PrintedFilter, RepairedFilter])
def test_a_filter_refuses_bad_input(kind):
    for call in (
        lambda: kind([(1, 2)], lbar=1, chi=1),
        lambda: kind(LabelledClass.of([]), lbar=1, chi=1),
        lambda: kind(FAR, lbar=0, chi=1),
        lambda: kind(FAR, lbar=1, chi=0),
        lambda: kind(FAR, lbar=1, chi=1)((1, 1)),
        lambda: kind(FAR, lbar=1, chi=1)(7),
    ):
        with pytest.raises(InputError):
            call()


def test_overlapping_cells_share_an_owner():
    cluster = [(30, 30, 1, 1, 1), (30, 31, 1, 1, 1), (31, 30, 1, 1, 1)]
    f = LabelledClass.of([*((1, 1, *row) for row in spikes(3)), *cluster])
    repaired = RepairedFilter(f, lbar=1, chi=1)
    across, down = f.restrict([(0, 30)]), f.restrict([(1, 30)])
    assert meets(across, down) and not meets(across, f)
    assert repaired.owners[across] == repaired.owners[down]
    assert strongly_stable_outputs(repaired, ball(cluster[0], 1, 31)) >= {repaired.owners[down]}


def test_rounding_to_the_nearest_is_not_strongly_stable():
    assert list(ball((1, 3), 1, 3)) == [(1, 2), (1, 3), (2, 2), (2, 3)]
    assert not strongly_stable_outputs(lambda g: [g[0] // 10], ball((10,), 1, 20))
    assert strongly_stable_outputs(lambda g: [g[0] // 10], ball((15,), 1, 20)) == {1}


def test_reduce_tree_reg_by_hand():
    # The errors are 0, 4 and 8. Round 1 has {1, 5} below a_1 - D = 4, and one question reduces it.
    f, truth = LabelledClass.of([(1,), (5,), (9,)]), Distribution({(0, 1): 1})
    schedule = Schedule(8, 4, 1)
    run = reduce_tree_reg(f, truth, schedule)
    assert (run.stopping_round, run.best) == (2, (((0, 1),), ((0, 5),)))
    assert [g.soa for g in run.outputs] == [(1,)]
    assert [g.soa for g in target_classes(f, truth, schedule, 2)] == [(1,)]
    assert is_weakly_stable([(6,)], (1,)) and not is_weakly_stable([(7,)], (1,))
    assert reduce_tree_reg(f, truth, Schedule(-1, 4, 1)) is None


def test_a_good_dataset_is_within_a_sixth_of_the_step():
    f, truth = LabelledClass.of([(1,)]), Distribution({(0, 1): 1})
    assert Schedule(0, 6, 1).is_good(f, truth, Distribution({(0, 2): 1}))
    assert not Schedule(0, 5, 1).is_good(f, truth, Distribution({(0, 2): 1}))


def test_samples_are_multinomial():
    drawn = samples(Distribution({LOW: "1/3", HIGH: "2/3"}), 2)
    assert sorted(mass for _, mass in drawn.items()) == [Fraction(n, 9) for n in (1, 4, 4)]


def test_a_majority_vote_is_accurate_but_not_private_and_a_constant_is_the_reverse():
    def vote(data):
        return Distribution({Hypothesis([1 if sum(z.label for z in data.examples) > 0 else -1]): 1})

    def constant(_):
        return Distribution({Hypothesis([-1]): 1})

    goal = LearningGoal(privacy=Privacy(1), eta="1/2", beta="1/5", size=3)
    hypotheses, truth = FiniteClass.of([[-1], [1]]), Distribution({LOW: "1/4", HIGH: "3/4"})
    assert goal.failure_probability(vote, hypotheses, truth) == Fraction(10, 64)
    assert goal.is_accurate(vote, hypotheses, truth) and not goal.is_private(vote, [LOW, HIGH])
    assert goal.is_private(constant, [LOW, HIGH])
    assert not goal.is_accurate(constant, hypotheses, truth)


@pytest.mark.parametrize(
    ("power", "log_power", "meets_it", "below_powers"),
    [
        (0, 0, True, True),
        (0, 1, True, True),
        ("1/2", 9, True, False),
        (1, -1, True, False),
        (1, 0, False, False),
        (2, 0, False, False),
    ],
)
def test_growth_rates(power, log_power, meets_it, below_powers):
    rate = GrowthRate(power=power, log_power=log_power)
    assert (rate.meets_growth_condition(), rate.is_below_every_power()) == (meets_it, below_powers)
