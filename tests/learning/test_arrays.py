import numpy as np
import pytest

from dpspec.definitions import InputError
from dpspec.learning import Categorical, Numeric, fit

TASK = {
    "features": [Numeric("dose", 0, 10), Categorical("sex", ["f", "m"])],
    "target": Numeric("effect", 0, 12),
    "epsilon": 5,
    "steps": 4,
    "seed": 0,
}
ROWS = [(1, "f"), (9, "f"), (1, "m"), (9, "m")] * 100
DOSES, SEXES = zip(*ROWS, strict=True)
EFFECTS = [0, 6, 3, 9] * 100


@pytest.mark.parametrize(
    ("X", "y"),
    [
        (ROWS, EFFECTS),
        (ROWS, [[effect] for effect in EFFECTS]),
        (ROWS, list(np.array(EFFECTS)[:, None])),
        (np.array(ROWS, dtype="S1"), np.array(EFFECTS, dtype="S1")),
        (np.array([row[::-1] for row in ROWS], dtype=[("sex", "S1"), ("dose", "f8")]), EFFECTS),
        ({"dose": DOSES, "DOSE": [5] * 400, "Sex": SEXES}, EFFECTS),
    ],
)
def test_every_usual_shape_of_one_table_gives_one_model(X, y):
    assert fit(X, y, **TASK).predict(ROWS[:4]) == pytest.approx([0, 6, 3, 9])


def test_a_shape_that_would_be_read_as_all_missing_or_by_chance_is_refused():
    with pytest.raises(InputError, match="list of dicts"):
        fit([{"dose": 1}], [1], **(TASK | {"features": TASK["features"][:1]}))
    with pytest.raises(InputError, match="2 columns called 'dose'"):
        fit({"Dose": DOSES, "DOSE": DOSES, "sex": SEXES}, EFFECTS, **TASK)
