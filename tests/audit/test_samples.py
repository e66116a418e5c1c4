"""What a table takes from a sample: its dtypes and ranges, and nothing that identifies a person."""

import contextlib
import datetime
import json
import zoneinfo
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from dateutil import tz
from hypothesis import strategies as st

from dpspec.audit import Report, assert_private, pairs, replay, tables
from dpspec.definitions import InputError
from dpspec.domains._columns import rounded_out
from dpspec.trace import trace
from tests.audit.test_tables import QUICK, frames_of

IDS = ["MRN-48213", "MRN-48213", "MRN-99120"]
TIMES = pd.to_datetime(["2024-01-01 00:00", "2024-06-01 12:00", None])
PIPELINE = "def keys(visits): return sorted(map(str, visits.to_numpy().flat))"


def visits(**columns):
    return pd.DataFrame({"Patient ID": IDS, "Ward": ["a", "b", "a"], **columns})


def tried(domain):
    return pd.concat([frame for frame in frames_of(domain) if len(frame)])


@pytest.mark.parametrize("is_file", [False, True])
@pytest.mark.parametrize("person", ["Patient ID", "patient_id", " PATIENT-id"])
def test_names_match_in_any_case_and_spacing(tmp_path, is_file, person):
    visits().to_csv(path := tmp_path / "visits.csv", index=False)
    include = [{"ward": "z", "patient id": IDS[0]}]
    every = tried(tables(path if is_file else visits(), person=person, include=include))
    assert list(every) == ["Patient ID", "Ward"]
    assert set(every.Ward) == set("abz")
    assert not set(IDS) & set(every["Patient ID"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"person": "patient", "max_rows_per_person": 3}, "Did you mean 'Patient ID'"),
        ({"person": "WARD"}, "could be any of"),
        ({"columns": {"wart": st.booleans()}}, "unknown column 'wart'"),
    ],
)
def test_a_name_that_fits_no_column_or_two_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        tables(sample=visits(ward=[1, 2, 3]), **options)


def test_no_report_of_a_command_has_a_real_id_address_or_extreme(cli, tmp_path):
    emails = ["ann@example.org", "ann@example.org", "bob@example.org"]
    visits(contact=emails, pay=[21_456.78, 50_000, 184_733.21]).to_csv(tmp_path / "s.csv")
    (tmp_path / "m.py").write_text(PIPELINE)
    text = "[[audit]]\nmechanism = 'm.py:keys'\nepsilon = 1\nmax_size = 1\nmax_draws = 1500\n"
    text += "[audit.tables]\nsample = 's.csv'\nperson = 'patient_id'\n"
    (file := tmp_path / "a.toml").write_text(text)
    refused = cli("audit", file)
    assert (refused.status, "'contact'" in refused.err, "ann@" in refused.err) == (2, True, False)
    file.write_text(text + "columns.Contact = { type = 'category', values = ['x@y.z'] }")
    run = cli("audit", file, "--json", "--junit", page := tmp_path / "out.xml")
    written = json.dumps(run.json) + page.read_text(encoding="utf-8")
    assert (run.status, "x@y.z" in written, "0.0 to 185000000.0" in written) == (1, True, True)
    assert not any(secret in written for secret in ("MRN-", "example.org", "184733", "21456"))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("nick", [f"user{n}" for n in range(20)]),
        ("nick", pd.Categorical(range(20))),
        ("Last Name", ["Li", "Li", "Ng"]),
        ("patient_name", ["JOHN SMITH", "MARY JONES"]),
        ("DOB", ["1980-01-15", "1975-03-02"]),
        ("who", ["Ann Li", "Bob Ng", "Éva Kis"]),
        ("who", pd.Categorical(["x"], categories=["x", "ann@example.org"])),
        ("case", ["none", "none", "MRN-48213"]),
        ("case", ["078-05-1120"]),
        ("case", ["00412345"]),
        ("call", ["(555) 010-4477"]),
        ("key", ["123e4567-e89b-12d3-a456-426614174000"]),
        ("note", ["-"] * 30 + ["lives with her sister above the old bakery"]),
    ],
)
@pytest.mark.parametrize("person", [None, "id"])
def test_a_column_that_identifies_people_is_refused_until_it_is_described(name, cells, person):
    sample = pd.DataFrame({name: cells, "id": range(len(cells))})
    with pytest.raises(InputError, match=f"identify people.*'{name}' has"):
        tables(sample, person=person)
    domain = tables({name: st.sampled_from("pq")}, sample=sample, person=person)
    assert [column.name for column in domain.frame.columns] == [name, "id"]
    assert "sampled_from" in str(domain)


def test_ids_that_repeat_are_refused_if_no_person_is_named():
    with pytest.raises(InputError, match="name it as `person`"):
        tables(pd.concat([visits()] * 5))


@pytest.mark.parametrize(
    "cells",
    [
        [f"month {n}" for n in range(12)],
        [f"state{n % 50}" for n in range(110)] + ["rare"],
        ["New York", "New York", "Los Angeles", "Oslo"],
        ["SKU-12345", "SKU-12345"],
        ["Intensive Care", "General Surgery", "Internal Medicine"],
        ["under50000", "over50000"],
        [f"2024-01-{day:02}" for day in range(1, 31)],
        ["01067", "80331", "15/01/2024", "10000-20000", "$50,000 to $74,999"],
    ],
)
def test_categories_are_all_tried_even_if_rare(cells):
    domain = tables(pd.DataFrame({"id": range(len(cells)), "kind": cells}), person="id")
    assert all(domain.key_of([{"id": 0, "kind": cell}]) for cell in cells)


def moment(text):
    return datetime.datetime.fromisoformat(text)


@pytest.mark.parametrize(
    ("cells", "bounds"),
    [
        ((-21_456.78, 184_733.21), (-21_500.0, 185_000.0)),
        ((5550104477, 9170001234), (5550000000, 9180000000)),
        ((0.0012345, 1e6), (0.00123, 1e6)),
        ((Decimal("0.00"), Decimal("1762.99")), (Decimal("0.00"), Decimal("1.77e3"))),
        ((20.5, 255.0), (20.5, 255.0)),
        ((1987, 2024), (1987, 2024)),
        ((48213078, 48213767), (48210000, 48220000)),
        (
            (datetime.date(1931, 5, 17), datetime.date(2024, 2, 3)),
            (datetime.date(1931, 5, 1), datetime.date(2024, 2, 29)),
        ),
        (
            (moment("2024-12-01 08:15:42"), moment("2024-12-31 17:03:09")),
            (moment("2024-12-01"), moment("2024-12-31 23:59:59")),
        ),
        (
            (datetime.time(8, 15, 42), datetime.time(17)),
            (datetime.time(8, 15), datetime.time(17)),
        ),
        (
            (datetime.timedelta(0), datetime.timedelta(seconds=12_345)),
            (datetime.timedelta(0), datetime.timedelta(seconds=12_400)),
        ),
    ],
)
def test_bounds_are_rounded_outwards(cells, bounds):
    assert repr(rounded_out(*cells, cells)) == repr(bounds)


def test_rounding_loses_no_bound_at_the_end_of_a_dtype():
    sample = pd.DataFrame({"n": np.array([0, 65_535], "uint16"), "x": [0, np.finfo(float).max]})
    assert tried(tables(sample)).max().equals(sample.max())


def categorical(categories):
    return pd.Categorical.from_codes([0, 1, -1], categories=categories)


NAMED_DTYPES = {
    "Int64 categories": categorical(pd.array([1, 2], "Int64")),
    "float32 categories": categorical(np.array([0.1, 2], "float32")),
    "object categories": categorical(pd.Index(["a", "b"], dtype=object)),
    "time categories": categorical(TIMES[:2].as_unit("s")),
    "bins": pd.cut([1, 5, np.nan], [0, 2.5, 9]),
    "periods": TIMES.to_period("M"),
}
with contextlib.suppress(AttributeError):  # An old pandas cannot use a new dateutil's zones.
    NAMED_DTYPES["dateutil"] = TIMES.tz_localize(tz.gettz("Europe/Oslo"))
OTHER_DTYPES = {
    "dateutil's UTC": TIMES.tz_localize(tz.tzutc()),
    "dateutil's offset": TIMES.tz_localize(tz.tzoffset("X", -3600)),
    "zoneinfo's UTC": TIMES.tz_localize(zoneinfo.ZoneInfo("UTC")),
    "named offset": TIMES.tz_localize(datetime.timezone(datetime.timedelta(hours=1), "Here")),
    "sparse": pd.array([0, 1, 5], pd.SparseDtype(int, 1)),
    "python strings": pd.array(["a", "b", None], "string[python]"),
}


def described(column):
    dtype = column.dtype
    inner = getattr(getattr(dtype, "categories", None), "dtype", None)
    return dtype, type(dtype), inner, type(getattr(dtype, "tz", None))


@pytest.mark.parametrize("kind", NAMED_DTYPES | OTHER_DTYPES)
def test_the_mechanism_gets_the_samples_own_dtype(kind):
    sample, got = pd.DataFrame({"x": (NAMED_DTYPES | OTHER_DTYPES)[kind]}), []
    frames = frames_of(tables(sample, relation="add-remove", max_size=2), 4)
    assert all(described(frame.x) == described(sample.x) for frame in frames)

    def mechanism(frame):
        got[:] = [frame] if len(frame) else got
        return len(frame)

    def has_the_samples_cells(*, and_dtype):
        column = got.pop().x
        assert not and_dtype or described(column) == described(sample.x)
        return column.dropna().tolist() == sample.x.dropna().tolist()

    with pytest.raises(AssertionError) as failure:
        assert_private(mechanism, pairs([(sample, sample[:0])]), **QUICK)
    assert has_the_samples_cells(and_dtype=True)
    stored = Report.from_json(json.loads(json.dumps(failure.value.report.to_json())))
    assert replay(mechanism, stored, max_draws=2000).verdict == "violation"
    assert has_the_samples_cells(and_dtype=kind in NAMED_DTYPES)
    names = {}
    exec(str(failure.value).partition("To repeat it:")[2].rpartition("assert_private(")[0], names)
    got.append(max(names["first"], names["second"], key=len))
    assert has_the_samples_cells(and_dtype=kind in NAMED_DTYPES)


def test_polars_categories_keep_their_own_mapping():
    pl = pytest.importorskip("polars")
    dtype = pl.Categorical(pl.Categories("wards", "tests", pl.UInt8))
    sample = pl.DataFrame({"x": pl.Series(["a", "b"], dtype=dtype)})
    assert all(frame.schema == sample.schema for frame in frames_of(tables(sample), 4))


VISITS = pd.DataFrame({"patient": [7, 7, 9], "cost": [20.0, 35.5, 90.0], "insured": [0, 1, 1]})


@pytest.mark.parametrize(
    ("clips", "caps", "verdict"),
    [(True, True, "within-claim"), (False, True, "overspent"), (True, False, "overspent")],
)
def test_missing_bounds_are_found_though_the_sample_is_within_them(clips, caps, verdict):
    rng = np.random.default_rng()

    def total(visits):
        kept = visits.groupby("patient").head(5) if caps else visits
        costs = kept.cost.clip(upper=500) if clips else kept.cost
        return (costs * kept.insured).sum() + rng.laplace(scale=2500)

    report = trace(total, tables(VISITS, person="patient"), epsilon=1, seed=0, confirm=False)
    assert report.verdict == verdict
