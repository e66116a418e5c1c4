"""A record comes back the same from its JSON, and from the source in a failure's snippet."""

import collections
import dataclasses
import datetime
import json
import sys
import zoneinfo
from decimal import Decimal
from fractions import Fraction
from http import HTTPStatus
from pathlib import PurePosixPath
from urllib.parse import SplitResult

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from dpspec._values.record_source import SourceWriter
from dpspec._values.records import Opaque, decode, encode
from dpspec.audit import assert_private, pairs
from dpspec.definitions import InputError

HOURS = st.integers(-23, 23).map(lambda hours: datetime.timedelta(hours=hours))
NAMED = {"Europe/Paris", "America/New_York", "UTC"} & zoneinfo.available_timezones()
ZONES = st.one_of(
    st.builds(datetime.timezone, HOURS),
    st.builds(datetime.timezone, HOURS, st.just("local")),
    *(st.just(zoneinfo.ZoneInfo(key)) for key in sorted(NAMED)),
)
DTYPES = st.one_of(
    arrays.boolean_dtypes(),
    *(
        kind(endianness="=")
        for kind in (
            arrays.integer_dtypes,
            arrays.unsigned_integer_dtypes,
            arrays.floating_dtypes,
            arrays.complex_number_dtypes,
            arrays.datetime64_dtypes,
            arrays.timedelta64_dtypes,
            arrays.unicode_string_dtypes,
        )
    ),
)
HASHABLE = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.text(), st.binary(), st.uuids()),
    *(st.floats(allow_nan=False), st.fractions(), st.decimals(allow_nan=False), ZONES),
    *(st.dates(), st.timedeltas(), st.times(timezones=st.none() | ZONES)),
)
NUMPY = arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0, max_side=2))
SCALARS = arrays.arrays(DTYPES, ()).map(lambda array: array[()])
MOMENTS = st.datetimes(timezones=st.none() | ZONES)
ATOMS = HASHABLE | st.floats() | st.decimals() | st.complex_numbers()


def nested(leaves):
    return st.recursive(
        leaves | st.sets(HASHABLE, max_size=3) | st.frozensets(HASHABLE, max_size=3),
        lambda parts: st.lists(parts) | st.tuples(parts) | st.dictionaries(HASHABLE, parts),
        max_leaves=4,
    )


def described(value):
    """Types and values all the way down, by none of the code under test."""
    if isinstance(value, set | frozenset):
        return type(value), sorted(map(repr, value))
    if isinstance(value, dict | list | tuple):
        parts = value.items() if isinstance(value, dict) else value
        return type(value), [described(part) for part in parts]
    if isinstance(value, np.ndarray | np.generic):
        return type(value), value.dtype, value.shape, repr(value.tolist())
    return type(value), repr(value), getattr(value, "fold", None), getattr(value, "unit", None)


def through_json(record):
    return decode(json.loads(json.dumps(encode(record), allow_nan=False)))


def through_source(record):
    writer, scope = SourceWriter(), {}
    text = writer.dataset([record])
    assert not writer.blanks
    exec("\n".join(writer.imports), scope)
    return eval(text, scope)[0]


@pytest.mark.parametrize(
    "records",
    [nested(ATOMS | MOMENTS | SCALARS), MOMENTS, NUMPY, SCALARS],
    ids=["nested", "moments", "arrays", "scalars"],
)
@settings(max_examples=150)
@given(data=st.data())
def test_a_record_survives_json_and_source(records, data):
    record = data.draw(records)
    assert described(through_json(record)) == described(record)
    assert described(through_source(record)) == described(record)


@given(
    count=st.integers(-(10**9), 2 * 10**9),
    unit=st.sampled_from(["s", "ms", "us", "ns"]),
    zone=st.none() | ZONES | st.sampled_from([None, *sorted(NAMED)]),
)
def test_the_times_of_pandas_survive_json_and_source(count, unit, zone):
    pd = pytest.importorskip("pandas")
    naive = pd.Timestamp(np.datetime64(count, unit))
    moment = naive if zone is None else naive.tz_localize("UTC").tz_convert(zone)
    duration, month = pd.Timedelta(np.timedelta64(count, unit)), pd.Period(naive.date(), "M")
    record = [moment, duration, month, pd.NaT, pd.NA]
    assert described(through_json(record)) == described(record)
    assert described(through_source(record)) == described(record)


def test_a_time_that_this_machine_cannot_make_is_read_as_text(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    zone = {"$time": {"type": "ZoneInfo", "parts": ["Mars/Olympus"], "repr": "Mars"}}
    noon = {"$time": {"type": "time", "parts": ["12:00", zone, 0], "repr": "noon"}}
    missing = {"$time": {"type": "pandas.NaT", "parts": [], "repr": "NaT"}}
    assert decode([noon, missing]) == [Opaque("noon"), Opaque("NaT")]


@pytest.mark.parametrize(
    "stored",
    [
        {"$time": {"type": "eval", "parts": ["1"], "repr": ""}},
        {"$time": {"type": "ZoneInfo", "parts": ["../zone"], "repr": ""}},
        {"$array": {"dtype": "U100000000", "shape": [1], "values": [""]}},
        {"$array": {"dtype": "object", "shape": [1], "values": [1]}},
    ],
)
def test_a_damaged_record_is_refused(stored):
    with pytest.raises(InputError, match="no stored record"):
        decode(stored)


DAY = datetime.date(2020, 1, 1)


@pytest.mark.parametrize(
    "record",
    [
        HTTPStatus.OK,
        PurePosixPath("a"),
        SplitResult("a", DAY, "", "", ""),
        collections.OrderedDict(a=DAY),
        collections.deque([DAY], 3),
        np.array([DAY, "a"]),
        range(3),
    ],
    ids=repr,
)
def test_other_records_survive_source(record):
    assert described(through_source(record)) == described(record)


def snippet_of(mechanism, record, **options):
    with pytest.raises(AssertionError) as failure:
        assert_private(mechanism, pairs([([record], [])]), epsilon=1, seed=0, **options)
    return str(failure.value).partition("To repeat it:\n\n")[2]


def test_the_snippet_runs_as_it_is():
    snippet = snippet_of(len, (DAY, Decimal("0.1"), Fraction(1, 3), np.float32(2), {1}))
    assert "Fill in" not in snippet
    with pytest.raises(AssertionError, match="len: violation"):
        exec(snippet, {})


def test_the_snippet_says_what_to_fill_in():
    @dataclasses.dataclass(frozen=True)
    class Person:
        born: datetime.date = dataclasses.field(repr=False)

    snippet = snippet_of(lambda data: len(data), Person(DAY), extract=abs)
    for blank in ("set `mechanism`", "set `extract`", "define or import Person"):
        assert f"# Fill in: {blank}" in snippet
    scope = {"mechanism": len, "extract": abs, "Person": Person}
    with pytest.raises(AssertionError, match="violation"):
        exec(snippet, scope)
    assert scope["first"] + scope["second"] == [Person(DAY)]
    assert "# Fill in: write each object below" in snippet_of(len, object())
