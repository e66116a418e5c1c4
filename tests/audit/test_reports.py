"""Options, reports, stored witnesses and `assert_private`."""

import copy
import datetime
import json
import math
import pickle
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import attrs
import numpy as np
import pytest
from hypothesis import strategies as st

from dpspec._values.outputs import flat_of, snapshot
from dpspec._values.record_source import dataset_source
from dpspec._values.records import decode, encode
from dpspec.audit import Report, Witness, assert_private, audit, datasets, pairs, replay
from dpspec.audit._sampling.tabulation import tabulate, tabulate_array
from dpspec.definitions import InputError
from tests.audit.noise import COUNTED, ONE_PAIR, UNIT, noisy, seeded_audit

FORMATS = Path(__file__).parents[1] / "formats"
QUICK = {"max_seconds": None, "max_draws": 20_000, "seed": 0}


@pytest.fixture(scope="module")
def found():
    return seeded_audit(noisy(len, 3), COUNTED, batched=True)


def stored(value):
    return json.loads(json.dumps(value, allow_nan=False))


@pytest.mark.parametrize(
    "epsilon", [0.5, np.float32(0.5), Fraction(1, 2), "1/2", "0.5", Decimal("0.5")]
)
def test_epsilon_may_be_any_kind_of_number(epsilon):
    assert seeded_audit(len, ONE_PAIR, epsilon=epsilon, max_draws=200).claim.epsilon == 0.5


@pytest.mark.parametrize(
    "options",
    [
        {"epsilon": None},
        {"epsilon": -1},
        {"epsilon": math.nan},
        {"epsilon": True},
        {"epsilon": "one"},
        {"rho": 1},
        {"delta": 1},
        {"confidence": 95},
        {"confidence": 0.05},
        {"max_draws": 0},
        {"max_draws": 2.5},
        {"max_seconds": 0},
        {"max_draws": None, "max_seconds": None},
        {"float_bits": "no"},
        {"workers": 0},
        {"workers": -1},
        {"seed": "x"},
        {"extract": 3},
        {"witnesses": [None]},
    ],
)
def test_a_bad_option_is_refused_by_name(options):
    with pytest.raises(InputError, match=next(iter(options))):
        audit(len, ONE_PAIR, **{"epsilon": 1, **options})


RECORDS = [
    *(None, True, 1, -0.0, math.nan, -math.inf, 2**70, 10**700, "é\ud800", b"\0", 1j),
    *((1, [2.5]), {"$float": 1}, {"a": (None,)}, {(1, 2): {3}}, frozenset({1})),
    *(Fraction(1, 3), Fraction(2), Decimal("0.10"), datetime.date(2020, 2, 29)),
    *(np.float32(0.1), np.array([[1, np.nan]]), np.zeros((0, 2), dtype=np.int8)),
]


@pytest.mark.parametrize("record", RECORDS, ids=range(len(RECORDS)))
def test_a_record_survives_json(record):
    again = decode(stored(encode(record)))
    assert (type(again), repr(again)) == (type(record), repr(record))


def test_a_dataset_is_printed_as_source_that_rebuilds_it():
    data = [1.0, *[(math.inf,)] * 80, {"x": math.nan}, None]
    assert dataset_source(data) == '[1.0] + [(float("inf"),)] * 80 + [{\'x\': float("nan")}, None]'
    assert dataset_source([]) == "[]"


@pytest.mark.parametrize(
    "array",
    [np.array([[1.5, np.nan], [np.inf, -0.0]]), np.array([2**60 + 1, 3]), np.ones((2, 2, 3), bool)],
)
def test_an_output_has_the_same_columns_however_it_comes(array):
    def entries(table, row):
        return {n: v for n, v in zip(table.names, table.values[:, row], strict=True) if v == v}

    together = [tabulate_array(array), tabulate([snapshot(each) for each in array.tolist()])]
    for row, output in enumerate(array):
        alone = entries(tabulate([flat_of(output)]), 0)
        assert [entries(table, row) for table in together] == [alone, alone]


def test_a_report_survives_json_and_pickle(found):
    assert Report.from_json(stored(found.to_json())) == found == pickle.loads(pickle.dumps(found))
    assert Witness.from_json(stored(found.witness.to_json())) == found.witness


def test_a_learnt_score_survives_json():
    rng = np.random.default_rng(0)
    report = seeded_audit(
        lambda d, n: rng.laplace(len(d), 2, (n, 9)), ONE_PAIR, batched=True, stop_early=False
    )
    assert len(report.witness.event.feature.columns()) > 1
    assert Report.from_json(stored(report.to_json())) == report


def test_the_stored_samples_open_and_replay():
    report = Report.from_json(json.loads((FORMATS / "report-1.json").read_text()))
    witness = Witness.from_json(json.loads((FORMATS / "witness-1.json").read_text()))
    assert report.witness == witness
    assert replay(noisy(len, 3), report, **QUICK).verdict == "violation"


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        (["format"], 2, "Upgrade"),
        (["verdict"], "fine", "verdict"),
        (["claim", "epsilon"], -1, "epsilon"),
        (["witness", "first"], [{"$import": "os"}], "no stored record"),
        (["witness", "first_hits"], -1, "hits"),
        (["witness", "event", "feature", "op"], "eval", "no operation"),
        (["witness", "event", "feature", "op"], "weighted", "wrong arguments"),
    ],
)
def test_a_damaged_report_is_refused(found, path, value, words):
    document = place = copy.deepcopy(found.to_json())
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    with pytest.raises(InputError, match=words):
        Report.from_json(document)


def test_replay_tells_a_fault_from_its_fix(found):
    again = replay(noisy(len, 3, seed=1), found, **QUICK)
    assert (again.verdict, again.witness.first) == ("violation", found.witness.first)
    assert replay(noisy(len, 1), found, **QUICK).verdict == "none-found"
    assert replay(noisy(len, 3), found, epsilon=3, **QUICK).verdict == "none-found"


def test_replay_needs_a_witness_that_can_be_rebuilt(found):
    with pytest.raises(InputError, match="no witness"):
        replay(len, attrs.evolve(found, witness=None))
    custom = seeded_audit(len, pairs([([], [Path("a")])]))
    assert replay(len, custom, **QUICK).verdict == "violation"
    with pytest.raises(InputError, match="only as text"):
        replay(len, Report.from_json(stored(custom.to_json())))


def test_a_saved_witness_is_tried_first(found):
    again = seeded_audit(noisy(len, 3), COUNTED, batched=True, witnesses=[found.witness])
    assert (again.verdict, again.inputs) == ("violation", 2)


@pytest.mark.parametrize(
    "narrower", [datasets(st.integers(0, 1)), datasets(st.integers(0, 9), min_size=2, max_size=2)]
)
def test_a_saved_witness_outside_the_domain_is_skipped(narrower):
    wide = seeded_audit(noisy(sum), pairs([([0], [9])]), batched=True)
    mechanism = noisy(lambda data: sum(data) if len(data) != 2 or max(data) < 2 else 1)
    report = seeded_audit(mechanism, narrower, epsilon=2, batched=True, witnesses=[wide.witness])
    assert report.verdict == "none-found"
    assert "skipped" in report.notes[0]


def test_none_found_says_what_was_tried_and_what_would_have_shown():
    progress = []
    report = seeded_audit(noisy(len), COUNTED, batched=True, progress=progress.append)
    assert (report.witness, report.largest) == (None, 20)
    assert report.pairs > 20
    assert "does not prove" in str(report)
    assert "a true epsilon of 1." in report.detectable
    assert report.versions["numpy"] == np.__version__
    assert 0 < progress[0].draws <= progress[-1].draws <= report.draws


def test_the_plot_marks_the_event(found):
    inside = [each for each in found.plot.bins if each.in_event]
    assert sum(each.first for each in inside) == found.witness.first_hits
    assert sum(each.second for each in inside) == found.witness.second_hits
    assert found.plot.claimed[0] == found.plot.measured[0] == (0, 1)
    assert any(math.e * q + miss < 1 for q, miss in found.plot.measured)


def test_a_failure_gives_the_witness_and_a_snippet_that_repeats_it():
    def total(data):
        return sum(data)

    with pytest.raises(AssertionError) as failure:
        assert_private(total, datasets(st.floats()), epsilon=1, **QUICK)
    assert failure.value.report.witness.event.words in str(failure.value)
    snippet = str(failure.value).partition("To repeat it:\n\n")[2]
    with pytest.raises(AssertionError, match="violation"):
        exec(snippet, {"total": total})


def test_a_failure_from_float_bits_explains_the_switch():
    rng = np.random.default_rng(0)

    def total(data, n):
        return rng.laplace(sum(data), 1, n)

    with pytest.raises(AssertionError, match="float_bits=False"):
        assert_private(total, UNIT, epsilon=1, batched=True, **QUICK)
    passed = assert_private(total, UNIT, epsilon=1, batched=True, float_bits=False, **QUICK)
    assert passed.verdict == "none-found"


def test_could_not_test_fails_too():
    with pytest.raises(AssertionError, match="could-not-test"):
        assert_private(lambda data: object(), ONE_PAIR, epsilon=1)


def test_control_characters_stay_text():
    report = seeded_audit(len, ONE_PAIR, name="\x1b[2Jname")
    assert "\x1b" not in str(report)
