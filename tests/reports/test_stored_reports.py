"""One codec stores the reports of audits and traces, with the keys of the released formats."""

import json
from pathlib import Path

import attrs
import pytest

from dpspec import audit, trace
from dpspec._pages._html import page
from dpspec._pytest_plugin._witnesses import PAIRS, WITNESSES
from dpspec._reports.record import ABSENT_BY_DEFAULT
from dpspec.definitions import InputError
from tests.trace_reports.built import WITHIN

FORMATS = Path(__file__).parents[1] / "formats"
# The earliest reports lack these keys.
ADDED_LATER = {"reach": None, "date": None, "commit": None}
UNCERTIFIED = {"certified": None, "certificate": None, "not_certified": None}


def sample(name):
    return json.loads((FORMATS / f"{name}.json").read_text())


@pytest.mark.parametrize(
    ("kind", "stored", "added"),
    [
        (audit.Witness, sample("witness-1"), {}),
        (audit.Report, sample("report-1"), ADDED_LATER),
        (audit.Report, sample("report-curve-1"), ADDED_LATER),
        *((audit.Report, each, ADDED_LATER) for each in sample("audit-run-1")["audits"]),
        *((trace.Report, each, UNCERTIFIED) for each in sample("trace-run-1")["traces"]),
        *((trace.Report, each, {}) for each in sample("trace-run-1-certified")["traces"]),
    ],
)
def test_a_released_report_is_written_as_it_was_read(kind, stored, added):
    own = {key: part for key, part in stored.items() if key != "source"}
    assert kind.from_json(stored).to_json() == added | own


@pytest.mark.parametrize("store", [WITNESSES, PAIRS], ids=lambda store: store.kind)
def test_a_released_file_of_witnesses_is_written_as_it_was_read(store, tmp_path):
    stored, path = sample(f"{store.kind}-1"), tmp_path / "saved.json"
    for entry in reversed(store.load(FORMATS / f"{store.kind}-1.json")):
        store.save(path, stored["test"], entry)
    assert json.loads(path.read_text()) == stored


def test_a_new_field_needs_only_its_declaration():
    @attrs.frozen(kw_only=True)
    class Extended(trace.Report):
        bound: float | None = attrs.field(default=None, metadata=ABSENT_BY_DEFAULT)

    earlier = Extended.from_json(WITHIN.to_json())
    assert earlier.to_json() == WITHIN.to_json()
    later = attrs.evolve(earlier, bound=float("inf"))
    assert Extended.from_json(json.loads(json.dumps(later.to_json(), allow_nan=False))) == later


def test_a_slight_violation_does_not_read_as_the_claim():
    report = audit.Report.from_json(sample("report-1"))
    witness = attrs.evolve(report.witness, epsilon=1.0, epsilon_lower=1.00004)
    assert "epsilon >= 1.00004 " in str(attrs.evolve(report, witness=witness))


def test_a_witness_of_frames_is_stored_checked_and_shown_as_tables():
    stored = sample("report-1")
    column = {
        "name": "ward",
        "dtype": "category",
        "categories": [{"$tuple": [1]}],
        "ordered": False,
    }
    frame = {"library": "pandas", "columns": [column]}
    stored["witness"] |= {"first": [{"ward": {"$tuple": [1]}}], "second": [], "frame": frame}
    report = audit.Report.from_json(stored)
    assert report.witness.frame.columns[0].categories == [(1,)]
    assert report.to_json()["witness"] == stored["witness"]
    assert "<code>(1,)</code>" in page({"kind": "audit", "audits": [stored]})
    stored["witness"]["second"] = [{"other": 1}]
    with pytest.raises(InputError, match="is no row of"):
        audit.Report.from_json(stored)
