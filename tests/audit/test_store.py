"""The store of draws reuses what it holds, and holds only so much."""

import math

import numpy as np
import pytest

from dpspec.audit._sampling import store as store_module
from dpspec.audit._sampling.budget import Allowance, Meter
from dpspec.audit._sampling.executor import DrawResult
from dpspec.audit._sampling.sampler import OutputSampler
from dpspec.audit._sampling.table import joined
from dpspec.audit._sampling.tabulation import tabulate_array

INPUTS = [(float(value),) for value in range(4)]


class Noise:
    parallelism = 1

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def draw(self, requests):
        return [
            DrawResult(tabulate_array(self.rng.normal(r.data[0], 1, r.n)), 1e-6) for r in requests
        ]


def store_and_allowance(on_draw=lambda: None):
    whole = Allowance.of(Meter(), 10**6, math.inf)
    return store_module.SampleStore(OutputSampler(list, Noise(), whole, on_draw)), whole


@pytest.mark.parametrize("outputs", [10, 100_000])
def test_joining_keeps_every_value_in_order(outputs):
    values = np.random.default_rng(0).normal(size=(outputs, 3))
    table = joined([tabulate_array(part) for part in np.array_split(values, 3)])
    assert np.array_equal(table.values, tabulate_array(values).values)


def test_a_larger_sample_extends_the_stored_one():
    store, whole = store_and_allowance()
    key = INPUTS[0]
    small, large = (store.samples([key, key], n, whole)[key] for n in (100, 300))
    assert np.array_equal(large.rows(0, 100).values, small.values)
    assert len(large) == whole.meter.draws == 300


def test_the_oldest_sample_makes_room_before_a_new_one_is_drawn(monkeypatch):
    monkeypatch.setattr(store_module, "_MAX_OUTPUTS", 300)
    held_while_drawing = []
    store, whole = store_and_allowance(
        lambda: held_while_drawing.append(sum(map(store.held, INPUTS)))
    )
    for key in INPUTS:
        store.samples([key], 100, whole)
    assert [store.held(key) for key in INPUTS] == [0, 100, 100, 100]
    assert max(held_while_drawing) == 200
