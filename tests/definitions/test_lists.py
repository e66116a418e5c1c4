from collections import Counter

import numpy as np
import pytest

from dpspec import definitions, dimension
from dpspec.definitions import Distribution, FiniteClass, InputError, least_delta
from dpspec.exact import prove
from dpspec.mechanisms import Coins, Exponential, Geometric, SparseSelection, TapeCoins

TAKES_A_LIST = {
    "a row": lambda value: FiniteClass.of([value]),
    "a row for the solver": lambda value: dimension.sfat([value], 1),
    "weights": lambda value: Coins(seed=0).choice(value),
    "weights in a proof": lambda value: prove(lambda _, c: c.choice(value), [0, 1], 1, epsilon=1),
    "scores": lambda value: Exponential(2).sample(value, Coins(seed=0)),
}


@pytest.mark.parametrize("use", TAKES_A_LIST.values(), ids=TAKES_A_LIST)
@pytest.mark.parametrize("value", [Counter([1, 2, 2]), {1, 2}, frozenset([1, 2]), b"12", "12", 12])
def test_keys_characters_and_unordered_values_are_not_taken_for_a_list(use, value):
    use(np.array([1, 2]))
    with pytest.raises(InputError):
        use(value)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: FiniteClass.of({(1, 2): "f"}), "not a class"),
        (lambda: dimension.sfat({(1, 2): "f"}, 1), "not a class"),
        (lambda: SparseSelection(2, "1/2", 5).distribution(["cat"]), "not a set of items"),
        (lambda: SparseSelection(2, "1/2", 5).distribution([1, 2]), "not a set of items"),
        (lambda: TapeCoins(5), "not bytes"),
        (lambda: Distribution([1]), "not a dict"),
        (lambda: Distribution.weighted({(0, 1): 5}), "not a list of pairs"),
        (lambda: least_delta({0: 1}, {1: 1}, ratio=1), "not a distribution"),
    ],
)
def test_another_container_is_refused_with_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_the_literal_dimensions_take_plain_rows():
    rows = [["-1"], ["1"]]
    assert definitions.sfat(rows, 2) == definitions.fat(rows, 2) == 1
    assert definitions.littlestone(rows) == 1
    assert definitions.shatters(rows, definitions.BinaryTree([definitions.Node(0, 0)]), 2)


def test_the_type_of_an_output_does_not_show_that_it_was_clamped():
    noise = Geometric(2, low=np.int64(0), high=np.int64(1))
    assert {type(noise.sample(value, Coins(seed=0))) for value in (-50, 0, 50)} == {int}
