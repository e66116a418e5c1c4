import random
from fractions import Fraction

import pytest

from dpspec.definitions import InputError
from dpspec.dimension import sfat
from dpspec.learning import OnlineSOA, shattering_adversary
from tests.learning.classes import some_class

THRESHOLDS = [[1 if x >= at else -1 for x in range(7)] for at in range(8)]


def most_errors(learner):
    """The most errors of alpha or more that any realisable sequence causes."""
    members, worst = learner.version_space, 0
    for x in range(members.points):
        if len(values := {h[x] for h in members}) > 1:
            guess = learner.predict(x)
            for y in values:
                erred = abs(guess - y) >= learner.alpha
                worst = max(worst, erred + most_errors(learner.after(x, y)))
    return worst


def test_the_learner_errs_at_most_sfat_times():
    assert most_errors(OnlineSOA(THRESHOLDS, 2)) == 3
    for seed in range(0, 80, 4):
        rows = some_class(seed)
        assert most_errors(OnlineSOA(rows, 2)) <= sfat(rows, 2).lower


def test_of_equal_values_the_smallest_is_predicted():
    assert OnlineSOA([["1/2"], ["-1/2"]], 1).predict(0) == Fraction(-1, 2)


def test_the_adversary_forces_sfat_errors_on_any_learner():
    for seed in range(60):
        rows, rng = some_class(seed), random.Random(seed)
        found = sfat(rows, 2)
        h, predictions = shattering_adversary(
            found.certificate, lambda x, _, rows=rows, rng=rng: rng.choice(rows)[x]
        )
        assert h in rows
        assert sum(abs(h[x] - guess) >= 1 for x, guess in predictions) == found.lower


def test_the_adversary_tells_the_edges_taken():
    told = []
    h, _ = shattering_adversary(sfat(THRESHOLDS, 2).certificate, lambda _, a: told.append(a) or 0)
    assert [len(answers) for answers in told] == [0, 1, 2]
    assert all(h[node.point] == edge == 1 for node, edge in told[-1])


@pytest.mark.parametrize(
    "call",
    [
        lambda: OnlineSOA([], 1),
        lambda: OnlineSOA(THRESHOLDS, 0),
        lambda: OnlineSOA(THRESHOLDS, 1).predict(7),
        lambda: OnlineSOA(THRESHOLDS, 1).after(0, 1).after(1, -1),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(InputError):
        call()
