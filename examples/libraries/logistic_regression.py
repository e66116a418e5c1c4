"""diffprivlib's logistic regression on one feature, with epsilon = 1."""

from typing import Any

from diffprivlib import BudgetAccountant
from diffprivlib.models import LogisticRegression


def coefficients(examples: list[tuple[float, int]]) -> Any:
    # The default accountant is shared, and would remember every fit of the audit.
    model = LogisticRegression(epsilon=1.0, data_norm=1.0, accountant=BudgetAccountant())
    model.fit([[feature] for feature, _ in examples], [label for _, label in examples])
    return model.coef_
