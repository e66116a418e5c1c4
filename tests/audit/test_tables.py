"""Tables: what the mechanism gets, which tables there are, and audits on them."""

import datetime
import itertools
import json
import math
from decimal import Decimal
from random import Random

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st

from dpspec._reports.wording import pair_lines
from dpspec.audit import Report, Witness, assert_private, audit, pairs, replay, tables
from dpspec.definitions import InputError

DAY = datetime.date(2024, 1, 1)
NOON = datetime.datetime(2024, 1, 1, 12)
VISITS = {"ward": st.sampled_from("abc"), "cost": st.floats(0, 100)}
EVERY_KIND = {
    "count": st.integers(),
    "age": st.none() | st.integers(0, 120),
    "big": st.none() | st.just(2**60 + 1),
    "cost": st.none() | st.floats(),
    "mixed": st.sampled_from([1, 2.5]),
    "flag": st.booleans(),
    "answer": st.none() | st.booleans(),
    "ward": st.sampled_from(["a", "b", None]),
    "day": st.none() | st.dates(),
    "when": st.datetimes(NOON, NOON.replace(year=2025), timezones=st.just(datetime.UTC)),
    "stay": st.none() | st.timedeltas(),
    "price": st.sampled_from([Decimal("1.50"), None]),
    "other": st.sampled_from([1, "one", NOON]),
}
QUICK = {"epsilon": 1, "max_draws": 6000, "max_seconds": None, "seed": 0, "float_bits": False}


def sample():
    return pd.DataFrame(
        {
            "ward": pd.Categorical(["b", "a", None], categories=["b", "a", "c"], ordered=True),
            "patient": ["ann", "ann", "bob"],
            "age": np.array([20, 35, 70], "int8"),
            "beds": pd.array([1, None, 3], "Int64"),
            "cost": np.array([0.1, np.nan, 9.3], "float32"),
            "note": pd.array(["x", None, "y"], "string"),
            "city": ["Oslo", "Rome", None],
            "when": pd.to_datetime(["2024-01-01", None, "2024-06-01"]).tz_localize("Europe/Oslo"),
            "stay": pd.to_timedelta([1, 2, 30], unit="h"),
            "paid": [True, True, True],
        }
    )


def polars_sample():
    pl = pytest.importorskip("polars")
    return pl.DataFrame(
        {
            "patient": pl.Series([7, 7, 9], dtype=pl.UInt32),
            "ward": pl.Series(["b", "a", None], dtype=pl.Enum(["b", "a", "c"])),
            "kind": pl.Series(["x", "y", "y"], dtype=pl.Categorical),
            "cost": pl.Series([0.5, None, math.nan], dtype=pl.Float32),
            "price": pl.Series([Decimal("1.50"), Decimal("9.25"), None], dtype=pl.Decimal(9, 2)),
            "day": [DAY, None, DAY.replace(month=5)],
            "when": pl.Series([NOON, NOON, None], dtype=pl.Datetime("ms", "UTC")),
        }
    )


def some_pairs(domain, count=60):
    """Opening pairs, then a random walk from the last, then what is simpler than where it ends."""
    random = Random(0)
    found = list(itertools.islice(domain.pairs(random), count))
    for _ in range(count):
        found.append(next(domain.moves(found[-1], random)))
    return found + list(itertools.islice(domain.shrinks(found[-1]), count))


def frames_of(domain, count=25):
    keys = dict.fromkeys(key for pair in some_pairs(domain, count) for key in pair)
    return [domain.frame.build(domain.data(key)) for key in keys]


def rows_of(frame):
    return len(frame)


@pytest.fixture(scope="module")
def visits():
    return tables(VISITS, person="patient", max_rows_per_person=4, max_size=6)


def test_dtypes_never_depend_on_the_rows():
    frames = frames_of(tables(EVERY_KIND, person="id", max_rows_per_person=2, max_size=3))
    assert min(map(len, frames)) == 0
    [dtypes] = {tuple(map(str, frame.dtypes)) for frame in frames}
    assert dict(zip(frames[0].columns, dtypes, strict=True)) == {
        "id": "int64",
        "count": "int64",
        "age": "float64",
        "big": "Int64",
        "cost": "float64",
        "mixed": "float64",
        "flag": "bool",
        "answer": "boolean",
        "ward": str(pd.Series(["text"]).dtype),
        "day": "datetime64[ns]",
        "when": "datetime64[ns, UTC]",
        "stay": "timedelta64[ns]",
        "price": "object",
        "other": "object",
    }
    for frame in frames:
        pd.testing.assert_index_equal(frame.index, pd.RangeIndex(len(frame)), exact=True)
    every = pd.concat([frame for frame in frames if len(frame)])
    assert set(every.big.dropna()) == {2**60 + 1}
    assert all(every[name].isna().any() for name in ("age", "answer", "ward", "day", "stay"))


def test_polars_frames_have_one_schema():
    pl = pytest.importorskip("polars")
    frames = frames_of(tables(EVERY_KIND, relation="add-remove", max_size=3, library="polars"))
    assert all(frame.schema == frames[0].schema for frame in frames)
    assert (frames[0].height, frames[0]["age"].dtype, frames[0]["day"].dtype) == (
        0,
        pl.Int64,
        pl.Date,
    )
    given = polars_sample()
    assert all(f.schema == given.schema for f in frames_of(tables(given, person="patient")))


def test_a_sample_gives_its_dtypes_ranges_categories_and_gaps_but_not_its_people():
    given = sample()
    domain = tables(given, person="patient", max_size=4)
    frames = frames_of(domain, 60)
    for frame in frames:
        pd.testing.assert_series_equal(frame.dtypes, given.dtypes)
    every = pd.concat([frame for frame in frames if len(frame)])
    for name in ("when", "stay"):
        assert (every[name].min(), every[name].max()) == (given[name].min(), given[name].max())
    for name in ("age", "beds", "cost"):
        assert every[name].min() <= 0 and every[name].max() > given[name].max()
    assert (every[["age", "beds", "cost", "when", "stay"]].nunique() > 2).all()
    assert every.isna().any().equals(given.isna().any())
    assert set(every.ward.dropna()) == {"a", "b", "c"}
    assert set(every.city.dropna()) == {"Oslo", "Rome"}
    assert set(every.paid) == {False, True}
    assert not {"ann", "bob"} & set(every.patient)
    assert max(frame.patient.value_counts().max() for frame in frames if len(frame)) == 100
    assert "can appear in this report" in domain.caveats()[0]


@pytest.mark.parametrize("relation", ["add-remove", "replace"])
def test_neighbours_differ_in_the_rows_of_the_person_with_the_highest_id(relation):
    domain = tables(
        VISITS, person="id", max_rows_per_person=3, relation=relation, min_size=2, max_size=5
    )
    places = []
    for pair in some_pairs(domain, 200):
        short, long = sides = sorted(map(domain.data, pair), key=len)
        odd = max(row["id"] for row in short + long)
        assert [r for r in short if r["id"] != odd] == [r for r in long if r["id"] != odd]
        assert short != long
        assert any(row["id"] == odd for row in short) == (relation == "replace")
        for rows in sides:
            ids = [row["id"] for row in rows]
            assert 2 <= len(set(ids)) <= 5
            assert max(map(ids.count, ids)) <= 3
            assert all(row["ward"] in "abc" and 0 <= row["cost"] <= 100 for row in rows)
        assert tuple(domain.key_of(domain.data(key)) for key in pair) == pair
        places.append({long[0]["id"]: "first", long[-1]["id"]: "last"}.get(odd, "middle"))
    assert set(places) == {"first", "middle", "last"}
    assert places[:200].count("last") > 100


def test_what_is_outside_the_domain_has_no_key_or_no_neighbour(visits):
    def rows(*ids, cost=0.0):
        return [{"patient": each, "ward": "a", "cost": cost} for each in ids]

    outside = [rows(0, cost=101.0), rows(*[0] * 5), rows(*range(7)), rows("0"), [{"x": 1}], [3]]
    assert [visits.key_of(data) for data in outside] == [None] * len(outside)
    for first, second, expected in [
        (rows(0), rows(1, 1, 0), True),
        (rows(0), rows(0, 0), False),
        (rows(0), rows(0, 1, 2), False),
        (rows(0), rows(1, 2), False),
        (rows(0), rows(0, 1, cost=100.0), False),
    ]:
        assert visits.are_neighbours(visits.key_of(first), visits.key_of(second)) == expected


def test_a_full_row_to_include_stays_whole_and_a_part_joins_its_column():
    domain = tables(VISITS, include=[{"ward": "z", "cost": -5}, {"cost": None}], max_size=3)
    every = pd.concat(frames_of(domain, 150))
    assert set(every.cost[every.ward == "z"]) == {-5}
    assert set(every.ward[every.cost == -5]) == {"z"}
    assert set(every.ward[every.cost.isna()]) == set("abc")


def test_chains_reach_the_most_people_in_each_category():
    domain = tables(VISITS, person="patient", max_rows_per_person=2, max_size=60)
    fullest = set()
    for chain in itertools.islice(domain.chains(Random(0)), 5):
        assert all(domain.are_neighbours(chain.at(n), chain.at(n + 1)) for n in range(chain.steps))
        counts = domain.frame.build(domain.data(chain.at(chain.steps))).ward.value_counts()
        fullest |= set(counts.index[counts == 120])
    assert fullest == set("abc")


def test_no_call_sees_what_another_did_to_its_frame():
    def vandal(frame):
        intact = frame.x.tolist() == [1] * len(frame) and frame.index.name is None
        intact &= all(tags == [] for tags in frame.get("tags", ()))
        for tags in frame.get("tags", ()):
            tags.append(0)
        frame.loc[:, "x"], frame.index.name = 2, "edited"
        seen.add(intact)

    for extra in ({}, {"tags": st.builds(list)}):
        seen = set()
        domain = tables({"x": st.just(1), **extra}, relation="add-remove", max_size=2)
        audit(vandal, domain, epsilon=1, max_draws=150)
        assert seen == {True}


def test_a_count_that_hides_a_row_fails_for_people_and_its_mend_passes(visits):
    rng = np.random.default_rng(0)

    def count(scale):
        return lambda frame, n: len(frame.cost) + rng.laplace(0, scale, n)

    options = QUICK | {"batched": True, "max_draws": 200_000}
    assert audit(count(2), visits, **options).verdict == "violation"
    assert audit(count(4), visits, **options).verdict == "none-found"


@pytest.mark.parametrize("given", [sample, polars_sample])
def test_a_stored_witness_and_its_snippet_give_the_same_frames(given):
    given, got = given(), []

    def mechanism(frame):
        got[:] = [frame]
        return len(frame)

    def has_the_samples_dtypes():
        return type(got[0]) is type(given) and list(got.pop().dtypes) == list(given.dtypes)

    domain = tables(given, person="patient", min_size=1)
    with pytest.raises(AssertionError) as failure:
        assert_private(mechanism, domain, **QUICK)
    report = Report.from_json(json.loads(json.dumps(failure.value.report.to_json())))
    assert report.to_json() == failure.value.report.to_json()
    assert replay(mechanism, report, max_draws=2000).verdict == "violation"
    assert has_the_samples_dtypes()
    with pytest.raises(AssertionError, match="mechanism: violation"):
        exec(str(failure.value).partition("To repeat it:")[2], {"mechanism": mechanism})
    assert has_the_samples_dtypes()
    again = audit(mechanism, domain, witnesses=[report.witness], **QUICK)
    assert (again.verdict, again.pairs) == ("violation", 0)  # with no search


@pytest.mark.parametrize("given", [sample, polars_sample])
def test_every_stored_table_is_found_again(given):
    from dpspec._values.records import decode, encode

    domain = tables(given(), person="patient", max_size=3)
    for key in {key for pair in some_pairs(domain, 20) for key in pair}:
        assert domain.key_of(decode(encode(domain.data(key)))) == key


def test_workers_get_frames(visits):
    report = audit(lambda frame: len(frame.cost), visits, workers=2, **QUICK)
    assert report.verdict == "violation"
    assert not any("raised" in note for note in report.notes)


def test_the_domain_of_one_pair_keeps_the_frames(visits):
    first, second = map(visits.data, next(visits.pairs(Random(0))))
    report = audit(lambda frame: frame.cost.sum(), visits.only(first, second), **QUICK)
    assert (report.verdict, report.pairs, report.relation) == ("violation", 1, "add-remove")
    assert report.witness.frame == visits.frame


def test_pairs_hands_over_the_frames_that_it_was_given():
    given = sample()
    domain = pairs([(given, given.drop(1)), (given[:0], given[:1])])
    pd.testing.assert_frame_equal(domain.frame.build(domain.data(0)), given)
    second = given.drop(1).reset_index(drop=True)
    pd.testing.assert_frame_equal(domain.frame.build(domain.data(1)), second)
    assert domain.caveats() == ()


def test_pairs_gives_differing_dtypes_one_and_says_so():
    empty, whole, gap = (pd.DataFrame({"x": cells}) for cells in ([], [1], [1, None]))
    assert pairs([(empty, whole)]).frame.build([]).x.dtype == "int64"
    domain = pairs([(whole, gap)])
    assert [domain.frame.build(domain.data(key)).x.dtype for key in (0, 1)] == ["float64"] * 2
    assert "dtype of 'x'" in domain.caveats()[0]


def test_a_pair_is_shown_as_one_table_that_never_hides_the_rows_at_stake():
    shared = [{"id": number, "ward": "a"} for number in range(50)]
    odd = [{"id": 50, "ward": "b"}] * 3
    assert pair_lines(shared[:49] + odd + shared[49:], shared) == [
        "first:  a table of 53 rows",
        "second: a table of 50 rows",
        "  in     id   ward",
        *(f"  both   {number}    'a'" for number in range(5)),
        "  both   ...  ...   44 more rows",
        "  first  50   'b'   x 3",
        "  both   49   'a'",
    ]
    assert pair_lines([1, 2], [1]) == ["first:  [1, 2]", "second: [1]"]


def test_an_edited_witness_is_refused(visits):
    report = audit(rows_of, visits, **QUICK).to_json()
    with pytest.raises(InputError, match="no row of"):
        Witness.from_json({"format": 1, **report["witness"], "first": [{"ward": "a"}]})
    report["witness"]["frame"]["columns"][0]["dtype"] = "rubbish"
    with pytest.raises(InputError, match="dtype rubbish"):
        replay(rows_of, Report.from_json(report))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: tables({}), "0 columns"),
        (lambda: tables([1, 2]), "describes no table"),
        (lambda: tables({"x": [1, 2]}), "no Hypothesis strategy"),
        (lambda: tables({"x": st.nothing()}).frame, "column 'x'"),
        (lambda: tables({"x": st.just(2**70)}).frame, "Narrow its range"),
        (lambda: tables({"x": st.just(1)}).pairs(Random(0)), "only one value"),
        (lambda: tables(VISITS, person="ward", max_rows_per_person=2), "Give it no strategy"),
        (lambda: tables(VISITS, person="Ward", max_rows_per_person=2), "Give it no strategy"),
        (lambda: tables(sample(), sample=sample()), "dict of strategies"),
        (lambda: tables(VISITS, include=[{"cost": 1, "Cost": 2}]), "twice"),
        (lambda: tables(VISITS, person="id"), "Give max_rows_per_person"),
        (lambda: tables(VISITS, max_rows_per_person=2), "whose a row is"),
        (lambda: tables(VISITS, person="id", max_rows_per_person=0), "from 1 up"),
        (lambda: tables(VISITS, person="id", max_rows_per_person=10**6), "Lower it"),
        (lambda: tables(VISITS, library="arrow"), "'pandas' or 'polars'"),
        (lambda: tables(VISITS, include=[{"cots": 1}]), "cost"),
        (lambda: tables(VISITS, include=[("a", 1)]), "no row"),
        (lambda: tables(sample(), include=[{"age": 1000}]).frame, "int8 cannot hold"),
        (lambda: tables(sample()[:0]), "Give it some rows"),
        (lambda: tables(sample().set_index("patient")), "reset_index"),
        (lambda: tables("no-such-sample.csv"), "no-such-sample.csv"),
        (lambda: pairs([(sample(), [])]), "only pandas frames"),
        (lambda: pairs([(sample(), sample())]), "the same"),
        (lambda: pairs([sample(), sample()]), "first_frame, second_frame"),
    ],
)
def test_bad_input_says_what_to_do(make, words):
    with pytest.raises(InputError, match=words):
        make()
