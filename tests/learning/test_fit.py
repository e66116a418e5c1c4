import itertools
import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dpspec.definitions import InputError, Privacy
from dpspec.exact import prove
from dpspec.learning import Categorical, Numeric, fit
from dpspec.learning._columns import read_bins, read_points
from dpspec.learning._grid import grid_size, linear_grid
from dpspec.learning._task import ListedClassTask
from dpspec.learning._tuning import Tuning
from dpspec.learning._values import Notation

AGE, SMOKER = Numeric("age", 20, 60), Categorical("smoker", ["no", "yes"])
TASK = {"features": [AGE, SMOKER], "target": Numeric("cost", 0, 100), "epsilon": 1.0, "seed": 1}
CELLS = list(itertools.product([25, 35, 45, 55], ["no", "yes"]))


def cost(age, smoker):
    return age - 15 + 40 * (smoker == "yes")


X = sorted(CELLS * 250)
Y = [cost(*record) + n % 7 - 3 for n, record in enumerate(X)]


@pytest.mark.parametrize(("method", "tolerance"), [("exponential", 3), ("reglearn", 10)])
def test_a_line_is_learnt_from_a_sorted_table(method, tolerance):
    model = fit(X, Y, **TASK, method=method, delta=1e-6)
    assert model.predict(CELLS) == pytest.approx([cost(*cell) for cell in CELLS], abs=tolerance)
    assert (model.epsilon, model.relation, model.fallback) == (1, "replace", False)
    assert model.delta == (Fraction(1, 10**6) if method == "reglearn" else 0)


def test_frames_dicts_and_arrays_give_one_model():
    ages, smokers = zip(*X, strict=True)
    tables = [
        X,
        np.array(X),
        np.array(X, dtype=object),
        {"Smoker": smokers, "age": ages},
        pd.DataFrame({"other": 0, "smoker": smokers, "age": ages}),
    ]
    targets = [Y, np.array(Y), np.array(Y)[:, None], iter(Y), pd.Series(Y)]
    assert len({fit(*data, **TASK, steps=8) for data in zip(tables, targets, strict=True)}) == 1


def test_without_a_seed_the_coins_are_fresh():
    task = {**TASK, "seed": None, "epsilon": "1/1000", "steps": 20}
    models = {fit(X[:2], Y[:2], **task) for _ in range(8)}
    assert len(models) > 1
    assert not any(model.seeded for model in models)


def test_the_default_method_is_private_on_raw_cells_and_uses_its_budget():
    task = ListedClassTask(
        features=(SMOKER,),
        target=Numeric("cost", 0, 1, bins=3),
        privacy=Privacy(1),
        method="exponential",
        hypotheses=None,
        steps=1,
        tuning=Tuning(),
    )

    def mechanism(data, coins):
        sample = task.examples(list(zip(*data, strict=True)), Notation())
        return tuple(task._exponential(sample, coins))

    domain = {"records": [("no", "-9"), ("?", "inf"), ("yes", "1"), ("yes", "")], "size": 3}
    assert prove(mechanism, **domain, relation="replace", epsilon=1).verdict == "proved"
    assert prove(mechanism, **domain, relation="replace", epsilon="3/5").verdict == "violation"


def test_a_listed_class_gives_one_of_its_own_rows():
    rows = [[50] * 8, [cost(*cell) + 0.123 for cell in CELLS]]
    assert fit(X, Y, **TASK, hypotheses=rows).predictions == tuple(rows[1])


@pytest.mark.parametrize("method", ["exponential", "reglearn"])
def test_records_without_a_target_do_not_pull_the_model(method):
    targets = [90 if n % 4 == 0 else None for n in range(len(X))]
    model = fit(X, targets, **TASK, method=method, delta=1e-6, steps=8)
    assert min(model.predictions) > 80


def test_reglearn_says_when_it_names_nothing():
    with pytest.warns(UserWarning, match="named no hypothesis"):
        model = fit(X, Y, **TASK, method="reglearn", delta=1e-6, reglearn={"groups": 2})
    assert (model.fallback, set(model.predictions)) == (True, {50})


ODD = [
    None,
    "",
    "n/a",
    math.nan,
    pd.NA,
    object(),
    [1],
    {},
    b"x",
    1j,
    Decimal("sNaN"),
    "1/0",
    "9" * 999 + "%",
]


@pytest.mark.parametrize("odd", ODD, ids=lambda odd: type(odd).__name__)
def test_an_unusable_value_counts_as_missing_and_touches_no_other(odd):
    features = [Numeric("age", 20, 60, missing=59), Categorical("n", [1, 2.5, "x"], missing="X")]
    columns = [[21, odd, True], [1.0, odd, "2,5"]]
    assert read_points(features, columns, Notation()).tolist() == [0, 11, 1]
    assert not fit([(odd, odd), (30, "no")], [odd, odd], **TASK, steps=2).fallback


def test_numbers_are_clipped_and_a_value_on_a_cut_goes_up():
    column = Numeric("x", 0, 1, bins=10)
    values = [-math.inf, -(10**400), 0.3, "0.7", Fraction(3, 5), 0.29999, 1, 10**400, "inf"]
    assert read_bins(column, values, Notation()).tolist() == [0, 0, 3, 7, 6, 2, 9, 9, 9]


def test_masked_values_are_missing():
    masked = np.ma.array([[21.0, 1], [21.0, 1]], mask=[[0, 0], [1, 0]])
    features = [AGE, Categorical("smoker", [False, True])]
    model = fit(masked, [1, 2], **{**TASK, "features": features}, hypotheses=[range(8)])
    assert model.predict(masked).tolist() == [1, 5]


@pytest.mark.parametrize(
    ("text", "thousands", "number"),
    [
        ("1,234", ",", 1234),
        ("1,234", ".", 1.234),
        ("1.234", ",", 1.234),
        ("1.234", ".", 1234),
        *(
            (text, thousands, number)
            for thousands in ",."
            for text, number in {
                "1.234,5": 1234.5,
                " $1,234.50 ": 1234.5,
                "-$5": -5,
                "(5)": -5,
                "1 234,5 €": 1234.5,
                "−0,5": -0.5,
                "25 %": 0.25,
                "1/4": 0.25,
                "1,5E+3": 1500,
                "TRUE": 1,
            }.items()
        ),
    ],
)
def test_numbers_are_read_as_people_write_them(text, thousands, number):
    assert Notation(thousands).number(text) == number


@given(st.text("0123456789.,/%$()-+eE _'") | st.text(), st.sampled_from(",."))
def test_no_text_causes_an_error(text, thousands):
    assert isinstance(Notation(thousands).number(text), float)


def test_the_grid_is_every_line_within_the_bounds_once():
    features = [Numeric("x", 0, 10, bins=[2, 4]), Categorical("c", ["a", "b", "c"])]
    lines = {
        tuple(
            round((base + slope * z + effect) / 4, 9) for z in (0, 1 / 3, 1) for effect in (0, b, c)
        )
        for base, slope, b, c in itertools.product(range(-4, 5), repeat=4)
    }
    wanted = sorted(line for line in lines if min(line) >= 0 and max(line) <= 1)
    assert sorted(map(tuple, linear_grid(features, 4).round(9).tolist())) == wanted
    assert grid_size(features, 4) == len(wanted)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"epsilon": 0}, "not positive"),
        ({"epsilon": math.inf}, "not a number"),
        ({"delta": 2}, "out of range"),
        ({"method": "reglern"}, "Did you mean 'reglearn'"),
        ({"method": "reglearn"}, "delta"),
        ({"method": "reglearn", "delta": 1e-6, "epsilon": 0.01}, "too few records"),
        ({"reglearn": {"grups": 3}}, "Did you mean 'groups'"),
        ({"reglearn": {"first_share": 1}}, "out of range"),
        ({"features": []}, "unusable"),
        ({"features": [AGE, AGE]}, "twice"),
        ({"features": [AGE]}, "not a table of 1"),
        ({"features": [Numeric(name, 0, 1, bins=300) for name in "ab"]}, "combinations"),
        ({"features": [AGE, Categorical("c", range(60))]}, "fewer steps"),
        ({"target": SMOKER}, "must be numeric"),
        ({"steps": 0}, "too small"),
        ({"steps": 2, "hypotheses": [[0] * 8]}, "Keep one"),
        ({"hypotheses": [[0] * 7]}, "8 columns"),
        ({"hypotheses": [[0] * 7 + [101]]}, "Hypothesis 1 has 101"),
    ],
)
def test_a_bad_task_is_refused(changes, words):
    with pytest.raises(InputError, match=words):
        fit(X, Y, **{**TASK, **changes})


@pytest.mark.parametrize(
    ("records", "targets"), [(X, Y[1:]), ([], []), (None, Y), (X, None), ({"age": [1]}, [1])]
)
def test_data_of_the_wrong_shape_is_refused(records, targets):
    with pytest.raises(InputError):
        fit(records, targets, **TASK, steps=2)


@pytest.mark.parametrize(
    "column",
    [
        lambda: Numeric("x", 1, 1),
        lambda: Numeric("x", 0, math.nan),
        lambda: Numeric("x", 0, 1, bins=1),
        lambda: Numeric("x", 0, 1, bins=[2]),
        lambda: Numeric("x", 0, 1, bins=2.5),
        lambda: Numeric("", 0, 1),
        lambda: Categorical("x", "ab"),
        lambda: Categorical("x", {"a", "b"}),
        lambda: Categorical("x", ["a", "A"]),
        lambda: Categorical("x", ["a", None]),
        lambda: Categorical("x", ["a", "b"], missing="c"),
    ],
)
def test_a_bad_column_is_refused(column):
    with pytest.raises(InputError):
        column()
