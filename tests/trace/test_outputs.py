"""All that the receiver of an output can find in it counts."""

import dataclasses
import functools
import logging
import sqlite3
import threading
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest

from dpspec.trace import step
from tests.trace.tracing import traced

rng = np.random.default_rng()


class Source:
    def __init__(self, rows):
        self.rows = rows

    def count(self):
        return len(self.rows)


class Quiet(Exception):
    def __str__(self):
        return "too few rows"


@dataclasses.dataclass
class Result:
    count: float


def attached(noisy, held):
    result = Result(noisy)
    result.held = held
    return result


def on_a_frame(noisy, held):
    frame = pd.DataFrame({"count": [noisy]})
    frame.source = Source(held)
    return frame


def failing(noisy, held):
    if noisy < 3:
        raise ValueError(f"only {len(held)} rows")
    return noisy


def chained(noisy, held):
    if noisy < 3:
        raise ValueError("too few rows") from KeyError(len(held))
    return noisy


CARRIERS = {
    "an attached object": lambda noisy, held: attached(noisy, Source(held)),
    "a closure": lambda noisy, held: attached(noisy, lambda: held),
    "a method": lambda noisy, held: attached(noisy, Source(held).count),
    "a partial": lambda noisy, held: attached(noisy, functools.partial(print, held)),
    "an iterator": lambda noisy, held: attached(noisy, iter(held)),
    "a default": lambda noisy, held: defaultdict(lambda: len(held), count=noisy),
    "a frame's attribute": on_a_frame,
    "a view's memory": lambda noisy, held: np.array([noisy, len(held)])[:1],
    "a returned error": lambda noisy, held: (noisy, ValueError(len(held))),
    "an error's arguments": lambda noisy, held: (noisy, Quiet(len(held))),
    "an error's message": failing,
    "an error's cause": chained,
    "the sign of a zero": lambda noisy, held: (noisy, 0.0 * (len(held) - 2.5)),
    "a container's type": lambda noisy, held: [noisy] if len(held) > 2 else (noisy,),
    "a field's type": lambda noisy, held: (noisy, Result(1 if len(held) > 2 else 1.0)),
}


@pytest.mark.parametrize("name", CARRIERS)
def test_what_an_output_carries_is_released(name):
    carry = CARRIERS[name]
    assert traced(lambda data: carry(len(data) + rng.laplace(), data)).verdict == "uncovered"
    public = traced(lambda data: carry(len(data) + 30 + rng.laplace(), [1, 2]))
    assert public.verdict == "within-claim", str(public)


def test_a_logger_a_lock_and_a_generator_hold_no_data():
    tools = logging.getLogger("report"), threading.Lock(), np.random.default_rng()
    assert traced(lambda data: attached(len(data) + rng.laplace(), tools)).verdict == "within-claim"


def test_the_noises_own_generator_gives_it_away():
    report = traced(lambda data: attached(len(data) + rng.laplace(), rng))
    assert report.findings[0].kind == "noise-repeats"


def test_what_cannot_be_looked_into_is_no_pass():
    report = traced(lambda data: attached(len(data) + rng.laplace(), (x for x in data)))
    assert report.verdict == "could-not-trace" and "output.held" in report.cause


@pytest.mark.parametrize(
    "name_of",
    [str, lambda path: path, lambda path: str(path.parent), lambda path: pd.Series([str(path)])],
)
@pytest.mark.parametrize(("is_raw", "verdict"), [(True, "uncovered"), (False, "within-claim")])
def test_a_file_that_the_output_names_is_released(tmp_path, name_of, is_raw, verdict):
    def release(data):
        (tmp_path / "report.txt").write_text(f"{len(data) + rng.laplace()} {is_raw and data}")
        return name_of(tmp_path / "report.txt")

    assert traced(release).verdict == verdict


@step(epsilon=1)
def select(value, score):
    return value + score() + rng.laplace()


class Pipeline:
    def __init__(self, data):
        self.data, self.offset = data, 5

    def size(self):
        return len(self.data)

    @step(epsilon=1)
    def peeking(self, value):
        return value + self.size() + rng.laplace()

    @step(epsilon=1)
    def honest(self, value):
        return value + self.offset + rng.laplace()


def by_closure(data):
    return step(epsilon=1)(lambda value: value + len(data) + rng.laplace())(len(data))


SHARED = {}


@step(epsilon=1)
def reading_a_global(value):
    return value + SHARED["size"] + rng.laplace()


@step(epsilon=1)
def popping(value, options):
    return value + options.pop("bound") + rng.laplace()


def by_a_global(data):
    SHARED["size"] = len(data)
    return reading_a_global(len(data))


@pytest.mark.parametrize(
    "mechanism",
    [
        lambda d: select(len(d), lambda: len(d)),
        lambda d: select(len(d), d.__len__),
        lambda d: select(len(d), Source(d).count),
        lambda d: select(len(d), functools.partial(len, d)),
        lambda d: Pipeline(d).peeking(len(d)),
        by_closure,
        by_a_global,
        lambda d: popping(len(d), {"bound": len(d)}),
    ],
)
def test_a_declared_step_may_read_the_data_only_through_its_input(mechanism):
    report = traced(mechanism)
    assert (report.verdict, report.findings[0].kind) == ("uncovered", "scale-differs")


@pytest.mark.parametrize(
    "mechanism", [lambda d: select(len(d), lambda: 3), lambda d: Pipeline(d).honest(len(d))]
)
def test_a_declared_step_is_not_blamed_for_what_it_does_not_read(mechanism):
    assert traced(mechanism).verdict == "within-claim"


@pytest.mark.parametrize("result", [None, "12", (3, None), {"hour": None}])
def test_a_declared_step_may_return_what_is_no_number(result):
    alert = step(epsilon=1)(lambda load: result)
    report = traced(lambda data: (alert(len(data)), len(data) + rng.laplace(scale=2)), epsilon=2)
    assert report.verdict == "within-claim"


def test_a_declared_step_may_keep_its_own_accounts():
    @step(epsilon=1)
    def counted(value):
        SHARED["spent"] = SHARED.get("spent", 0) + 1
        return value + rng.laplace()

    assert traced(lambda data: counted(len(data))).verdict == "within-claim"


def test_a_declared_step_that_reads_a_database_is_no_pass():
    def release(data):
        database = sqlite3.connect(":memory:")
        try:
            return select(len(data), lambda: database.total_changes)
        finally:
            database.close()

    assert "Connection" in traced(release).cause


def test_a_declared_step_sees_the_categories_of_its_records():
    count = step(epsilon=1, norm="records")(lambda rows: rng.random())
    assert traced(lambda data: count(pd.Series(data, dtype="category"))).verdict == "uncovered"
    assert traced(lambda data: count(pd.Series(data))).verdict == "within-claim"


def test_a_declared_step_sees_masks_labels_and_files(tmp_path):
    on_numbers = step(epsilon=1)(lambda value, path=None: rng.random())
    on_records = step(epsilon=1, norm="records")(lambda rows: rng.random())

    def by_a_file(data):
        (tmp_path / "bound").write_text(str(max(data)))
        return on_numbers(len(data), tmp_path / "bound")

    assert traced(by_a_file).verdict == "uncovered"
    assert traced(lambda d: on_numbers(np.ma.masked_less([len(d)], 3))).verdict == "uncovered"
    relabelled = traced(lambda d: on_records(pd.Series(d, index=[f"of {len(d)}"] * len(d))))
    assert (relabelled.verdict, relabelled.epsilon) == ("overspent", 5)


def test_records_that_print_alike_still_differ():
    count = step(epsilon=1, norm="records", sensitivity=1)(lambda rows: rng.random())
    report = traced(lambda data: count([Source(x) for x in data]), ([0], [1]))
    assert (report.verdict, report.epsilon) == ("overspent", 2)


def test_an_errors_message_is_released_where_it_is_more_than_its_arguments():
    class Skipped(Exception):
        def __str__(self):
            return f"{sizes[-1]} rows"

    def release(data):
        sizes[:] = [len(data)]
        return Skipped(), len(data) + rng.laplace()

    sizes = []
    assert traced(release).verdict == "uncovered"
