"""The parser of the protocol: whatever comes in, a message or a LineError comes out."""

import json
import math
import struct

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from dpspec.protocol import RefusalError
from dpspec.protocol._client import result_of
from dpspec.protocol._lines import MAX_NESTING, LineError, read_line, write_line
from dpspec.protocol._values import TAG, read_line_of_values, to_wire

doubles = st.floats() | st.binary(min_size=8, max_size=8).map(lambda b: struct.unpack(">d", b)[0])


def documents(numbers):
    leaves = st.none() | st.booleans() | st.integers(-(2**53), 2**53) | numbers | st.text()
    keys = st.text().filter(lambda key: key != TAG)
    return st.recursive(leaves, lambda x: st.lists(x) | st.dictionaries(keys, x), max_leaves=10)


def exactly(value):
    if isinstance(value, float):
        return struct.pack(">d", value)
    if isinstance(value, list):
        return [exactly(item) for item in value]
    if isinstance(value, dict):
        return {key: exactly(item) for key, item in value.items()}
    return type(value), value


def value_on(text):
    return read_line_of_values(b'{"result": %s}' % text.encode())["result"]


@given(documents(doubles))
@example([math.nan, -math.nan, math.inf, -math.inf, -0.0, 5e-324, 2.0**60, 2**60 + 1, "NaN"])
def test_every_bit_of_a_value_survives_as_strict_json(value):
    line = write_line({"result": to_wire(value)})
    assert line.isascii() and line.count(b"\n") == 1
    read_line(line)
    assert exactly(read_line_of_values(line)["result"]) == exactly(value)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-0", -0.0),
        ('{"$float": "-0"}', -0.0),
        ("NaN", math.nan),
        ("-Infinity", -math.inf),
        ("1e999", math.inf),
        ("1", 1),
        ("null", None),
        ("1152921504606847000", 2.0**60),  # How JavaScript writes it.
        ("-999999999999999900000", -9.999999999999999e20),
        ("1152921504606847001", 1152921504606847001),
    ],
)
def test_numbers_are_read_as_other_languages_write_them(text, value):
    assert exactly(value_on(text)) == exactly(value)


@pytest.mark.parametrize(
    "text",
    [
        '{"$float": "nan"}',
        '{"$float": []}',
        '{"$float": "NaN", "other": 1}',
        '{"$float": "NaN", "bits": "0000000000000000"}',
        '{"$float": "Infinity", "bits": "7ff8000000000000"}',
    ],
)
def test_a_misspelt_float_is_refused(text):
    with pytest.raises(LineError, match="float"):
        value_on(text)


def test_numpy_records_are_sent_as_plain_values():
    record = (np.float32(0.5), np.int8(3), np.bool_(True), np.array([math.inf]))
    assert write_line(to_wire(record)) == b'[0.5,3,true,[{"$float":"Infinity"}]]\n'


@pytest.mark.parametrize("record", [b"bytes", {1: 2}, {TAG: "NaN"}, {3}, 1j])
def test_a_record_with_no_form_in_json_is_refused(record):
    with pytest.raises(TypeError):
        to_wire(record)


@st.composite
def damaged_lines(draw):
    line = bytearray(json.dumps({"id": 1, "result": draw(documents(st.floats()))}).encode())
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.integers(0, len(line)))
        patch = st.binary(max_size=2) | st.sampled_from([b'"', b"[", b"}", b"\\", b',"error":1'])
        line[start : start + draw(st.integers(0, 3))] = draw(patch)
    return bytes(line)


@pytest.mark.parametrize("read", [read_line, read_line_of_values])
@given(line=st.binary() | damaged_lines())
def test_a_result_is_returned_only_for_a_reply_that_has_one(read, line):
    try:
        result_of(read(line), 1)
    except (LineError, RefusalError):
        return
    reply = json.loads(line)
    assert reply["id"] == 1 and "result" in reply and reply.get("error") is None


@given(depth=st.integers(MAX_NESTING - 3, MAX_NESTING + 3), text=st.text('[]{}"\\'))
def test_the_limit_on_nesting_is_exact_and_ignores_strings(depth, text):
    value = text + "[" * 200
    for level in range(depth - 1):
        value = [[], value] if level and level % 2 else {text: value}
    line = write_line({"result": value})
    if depth <= MAX_NESTING:
        assert read_line(line) == {"result": value}
    else:
        with pytest.raises(LineError, match="nests"):
            read_line(line)


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (b"[" * 10**6, "nests|not JSON"),
        (b'{"id": 1, "result": %s}' % (b"9" * 5000), "digits"),
        (b'{"id": 1, "result": "\xff"}', "UTF-8"),
        (b'{"id": 1, "result": 1, "result": 2}', "twice"),
        (b'{"id": 1, "result": NaN}', "NaN"),
        (b'{"id": 1, "result": 1}{"id": 2, "result": 1}', "not JSON"),
        (b"[1]", "object"),
        (b'{"result": 1}', "no .id"),
        (b'{"id": 2, "result": 1}', "request's id"),
        (b'{"id": true, "result": 1}', "request's id"),
        (b'{"id": "1", "error": "no"}', "request's id"),
        (b'{"id": 1}', "neither"),
        (b'{"id": 1, "result": 0, "error": "no"}', "both"),
        (b'{"id": 1, "error": {"code": 3}}', "not a string"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_line_that_is_no_reply_is_named_for_what_it_is(line, problem):
    with pytest.raises(LineError, match=problem):
        result_of(read_line(line), 1)


@pytest.mark.parametrize(
    "line",
    [
        b'{"id": 1, "result": 7}\r\n',
        b'\xef\xbb\xbf{"id": 1, "result": 7}\n',
        b'{"id": 1.0, "result": 7, "error": null, "took": "1 ms"}',
    ],
)
def test_the_habits_of_other_languages_are_allowed(line):
    assert result_of(read_line(line), 1) == 7


@pytest.mark.parametrize("line", [b'{"id":1,"error":""}', b'{"id":1,"error":"","result":null}'])
def test_an_empty_error_is_still_an_error(line):
    with pytest.raises(RefusalError):
        result_of(read_line(line), 1)
