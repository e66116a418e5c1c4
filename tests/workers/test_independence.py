import copy
import os

import numpy as np
import pytest

from dpspec._errors import CouldNotTest
from dpspec._values.outputs import snapshot
from dpspec.audit._sampling.executor import Request
from dpspec.audit._sampling.tabulation import tabulate, tabulate_array
from dpspec.audit._workers.parallel import repeated_columns
from tests.workers.mechanisms import (
    HiddenStream,
    every_kind_of_generator,
    processes,
    repeating,
    rounds,
)


def test_draws_differ_across_tasks_workers_and_restarts(executor):
    mechanism = every_kind_of_generator()
    tables = []
    for _ in range(2):
        workers = executor(mechanism)
        # The very first draw of a run comes from the state that the user seeded.
        workers.draw([Request([], 1)])
        tables.append(rounds(workers))
        workers.close()
    assert [len(table) for table in tables] == [800, 800]
    assert len(processes(tables[0]) | processes(tables[1])) == 4
    assert repeating(*tables) == []


def test_the_check_for_repeats_can_fail():
    mechanisms = every_kind_of_generator(), every_kind_of_generator()
    tables = [tabulate([snapshot(mechanism([]))]) for mechanism in mechanisms]
    assert "output['closure']" in repeating(*tables)


@pytest.mark.parametrize(
    "output",
    [
        lambda stream: stream.random() < 0.5,
        lambda stream: (np.random.random(), stream.random()),
    ],
    ids=["coin", "beside a generator that is reseeded"],
)
def test_a_stream_that_cannot_be_reseeded_is_refused(executor, output):
    stream = HiddenStream()
    with pytest.raises(CouldNotTest, match="not independent"):
        rounds(executor(lambda data: output(stream)), n=401)


def test_a_hidden_stream_that_seldom_shows_is_not_counted_twice(executor):
    def rare(stream):
        return stream.random() < 0.002

    stream, alone = HiddenStream(), HiddenStream()
    drawn = rounds(executor(lambda data: rare(stream)), n=500).column("output")
    assert drawn.sum() > 0
    assert drawn.tolist() == [rare(alone) for _ in drawn]


def test_a_mechanism_that_seeds_itself_stays_deterministic(executor):
    template, reset = np.random.default_rng(0), np.random.RandomState()

    def mechanism(data):
        np.random.seed(0)
        reset.seed(0)
        copied, fresh = copy.deepcopy(template), np.random.default_rng(0)
        return [
            np.random.random(),
            reset.random(),
            copied.random(),
            fresh.random(),
            hash("a") % 999,
        ]

    table = rounds(executor(mechanism))
    assert (table.values == table.values[:, :1]).all()
    assert table.values[:4, 0].tolist() == mechanism([])[:4]


def test_a_batch_that_seeds_itself_is_not_blamed_on_the_workers(executor):
    workers = executor(lambda data, n: np.random.default_rng(0).random(n), batched=True)
    assert len(rounds(workers, n=300)) == 2400


def test_each_worker_draws_as_much_on_one_neighbour_as_on_the_other(executor):
    workers = executor(lambda data: (os.getpid(), hash("a") % 9999), workers=3)
    workers.draw([Request([], 1)])
    for drawn in workers.draw([Request([], 30), Request([1], 30)]):
        assert np.unique(drawn.table.values[0], return_counts=True)[1].tolist() == [10, 10, 10]
        assert len(set(drawn.table.values[1])) == 1


@pytest.mark.parametrize("chance", [0, 1e-3, 0.02, 0.5, 0.999, 1])
@pytest.mark.parametrize("n", [40, 300, 5000])
def test_independent_coins_are_never_taken_for_one_stream(chance, n):
    generator = np.random.default_rng(0)
    for _ in range(20):
        first, second = (tabulate_array(generator.random((n, 30)) < chance) for _ in range(2))
        assert list(repeated_columns(first, second)) == []


@pytest.mark.parametrize("lag", [0, 1, 37])
def test_one_stream_is_recognised_at_a_lag(lag):
    stream = np.random.default_rng(0).integers(4, size=300)
    first, second = tabulate_array(stream[lag : lag + 200]), tabulate_array(stream[:200])
    assert list(repeated_columns(first, second)) == ["output"]
    assert list(repeated_columns(second, first)) == ["output"]
