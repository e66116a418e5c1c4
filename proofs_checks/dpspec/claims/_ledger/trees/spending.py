"""The steps of a full-sized fit add up to ε, whichever way its private choices go."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

from dpspec.learning import Categorical, Numeric, fit
from dpspec.learning._trees.mechanism import Mechanism
from dpspec.learning._trees.weights import ROUNDING
from dpspec.mechanisms import Coins

from ..._claim import Claim, Effort, Outcome, Profile
from .laws import SOURCE

_GAVE_WAY, _KEPT = "a sum gave way to one tree", "a sum was finished"
# Each base is rounded down, which leaves a little of ε unspent.
_LEAST_SHARE = 0.999
_FLOAT_ERROR = 1e-15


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


CLAIMS = [
    Claim(
        id="trees-spend-epsilon",
        statement="The exponential mechanisms in a fit of trees or curves have ε that add up to "
        "the fit's own, also when a sum gives way to one tree (tested on each listed fit).",
        source=SOURCE,
        check=_spends_epsilon,
        listed=_fits,
        quick=Effort(generated=0, nontrivial=8, tagged={_GAVE_WAY: 2, _KEPT: 2}),
        thorough=Effort(generated=0, nontrivial=60, tagged={_GAVE_WAY: 10, _KEPT: 10}),
        code=["dpspec.learning._trees.rule.plan", "dpspec.learning._trees.boosting.fit_sum"],
    ),
]
