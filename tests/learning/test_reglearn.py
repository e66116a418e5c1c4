import itertools
import random
from fractions import Fraction

import numpy as np
import pytest

from dpspec.definitions import InputError
from dpspec.exact import prove
from dpspec.learning import ExponentialLearner, RegLearn
from dpspec.learning._sample import UNLABELLED, summed_errors
from dpspec.mechanisms import Coins, Geometric

TINY = {"labels": 3, "delta": "1/2", "first_part": 1, "groups": 2, "set_size": 1, "rounds": 0}
RECORDS = [(0, 1), (0, 3)]


def tiny(**options):
    return RegLearn([(1,), (3,)], **{**TINY, "step": "1/4", "slack": "1/2", **options})


def verdict(learner, size, epsilon, delta=0):
    claim = {"relation": "replace", "epsilon": epsilon, "delta": delta}
    return prove(learner.sample, records=RECORDS, size=size, **claim).verdict


def test_reglearn_is_private_on_a_tiny_instance_and_not_by_a_wide_margin():
    learner = tiny(epsilon=1, delta="1/20", groups=4)
    assert verdict(learner, 5, 1, "1/20") == "proved"
    assert verdict(learner, 5, "1/10", "1/1000") == "violation"


def test_too_little_noise_on_the_first_part_is_a_violation():
    learner = tiny(epsilon=2, delta="1/4", groups=4, slack="-1/2")
    learner._least_error = lambda first: int(first[0, 1]) - 1  # The widest move that F could give.
    assert verdict(learner, 5, 2, "1/4") == "proved"
    learner._noise = Geometric(1000, low=0, high=2)
    assert verdict(learner, 5, 2, "1/4") == "violation"


def test_the_exponential_learner_is_private_and_uses_its_budget():
    learner = ExponentialLearner([(1,), (2,), (3,)], labels=3, epsilon=1)
    assert verdict(learner, 4, 1) == "proved"
    assert verdict(learner, 4, "7/10") == "violation"


def test_the_noise_is_calibrated_to_the_range_of_the_labels():
    learner = tiny(epsilon=1, labels=11, first_part=7)
    assert float(learner._noise.base) ** 10 == pytest.approx(np.e, rel=1e-5)
    assert float(learner._selection.base) ** 2 == pytest.approx(np.e, rel=1e-5)
    assert (learner._noise.low, learner._noise.high) == (0, 70)


def test_the_parts_are_consecutive_and_disjoint():
    first, groups = tiny(epsilon=1, first_part=2, groups=3)._split(np.arange(10)[:, None])
    parts = [part.ravel().tolist() for part in (first, *groups)]
    assert parts == [[0, 1], [2, 3], [4, 5], [6, 7]]


def test_the_first_threshold_leaves_room_for_d_plus_one_rounds():
    learner = tiny(epsilon=1, slack=None, step=18, first_part=2)
    assert learner._threshold(3) == Fraction(3, 2) + 9 + 2 * 18


def test_a_set_is_cut_to_the_least_errors_and_then_lexicographically():
    rows, group = [(1, 9), (5, 5), (9, 1), (9, 9)], np.array([[0, 9]])
    learner = RegLearn(rows, **{**TINY, "labels": 9, "set_size": 3, "rounds": None}, epsilon=1)
    assert learner._group_set(group, Fraction(100)) == [(9, 1), (9, 9), (5, 5)]


def test_a_planted_centre_is_found_with_the_filter_at_full_strength():
    centres = [(20,) * 6, (235,) * 6, (20, 235) * 3, (235, 20) * 3]
    shifts = list(itertools.product((0, 1), repeat=6))
    rows = [tuple(np.add(centre, shift).tolist()) for centre in centres for shift in shifts]
    learner = RegLearn(
        rows, labels=256, epsilon=1, delta="1e-6", first_part=200, groups=80, set_size=20
    )
    for seed, centre in enumerate(centres):
        rng = random.Random(seed)
        examples = [(x, centre[x] + rng.randint(-9, 9)) for x in rng.choices(range(6), k=2200)]
        assert np.abs(np.subtract(learner.sample(examples, Coins(seed=seed)), centre)).max() <= 1


def test_groups_that_disagree_give_nothing():
    learner = tiny(epsilon=1, delta="1e-9", groups=20)
    assert learner.sample(RECORDS * 11, Coins(seed=0)) is None


@pytest.mark.parametrize("count", [0, 5, 3000])
def test_summed_errors_are_the_plain_sums_and_skip_the_unlabelled(count):
    rng = np.random.default_rng(count)
    table = rng.integers(1, 40, (50, 6))
    sample = np.column_stack([rng.integers(0, 5, count), rng.integers(0, 30, count)])
    plain = [sum(abs(f[x] - y) for x, y in sample if y != UNLABELLED) for f in table]
    assert summed_errors(table, sample).tolist() == plain


@pytest.mark.parametrize(
    ("options", "examples", "words"),
    [
        ({}, RECORDS * 2, "Pass epsilon"),
        ({"epsilon": 1, "bases": (2, 2)}, RECORDS * 2, "Pass epsilon"),
        ({"epsilon": 1, "labels": 2}, RECORDS * 2, "label 3"),
        ({"epsilon": 1}, RECORDS, "too few"),
        ({"epsilon": 1}, [], "no examples"),
        ({"epsilon": 1}, [(0, 77)] * 3, "outside the domain"),
        ({"epsilon": 1}, [(0, 1), (77,)], "not pairs"),
        ({"epsilon": 1}, [(0, 77.5)] * 3, "not pairs"),
    ],
)
def test_bad_input_is_refused_without_quoting_an_example(options, examples, words):
    with pytest.raises(InputError, match=words) as refusal:
        tiny(**options).sample(examples, Coins(seed=0))
    assert "77" not in str(refusal.value)
