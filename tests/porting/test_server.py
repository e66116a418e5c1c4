"""`dpspec serve` answers every line, and never stops for a bad one."""

import io
import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dpspec.conformance import _server
from dpspec.conformance._exploration import arguments
from dpspec.conformance._operations import OPERATIONS
from dpspec.conformance._server import reply_to, serve

SFAT = {"id": 7, "op": "sfat", "args": {"class": [[0], [1]], "alpha": "1/4"}}


def ask(op, **args):
    args = {key.rstrip("_"): value for key, value in args.items()}
    return json.loads(reply_to(json.dumps({"id": 1, "op": op, "args": args}).encode()))


def test_the_command_answers_in_order_with_no_banner_and_ends_with_stdin():
    lines = [json.dumps(SFAT), "", "rubbish", json.dumps(SFAT | {"op": "sfta"}), json.dumps(SFAT)]
    done = subprocess.run(
        [sys.executable, "-m", "dpspec.cli", "serve"],
        input="\r\n".join(lines),
        capture_output=True,
        text=True,
    )
    first, rubbish, misspelt, last = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, done.stderr) == (0, "")
    assert first == last == {"id": 7, "result": 1}
    assert rubbish["id"] is None and "not JSON" in rubbish["error"]
    assert misspelt["id"] == 7 and "Did you mean 'sfat'" in misspelt["error"]


def test_known_answers():
    points = [[1, 1, 1], [3, 1, 1], [1, 3, 1], [1, 1, 3]]
    assert ask("sfat", class_=[], alpha=1)["result"] == -1
    assert ask("sfat", class_=[["0.1"], ["3/10"]], alpha="1/5")["result"] == 1
    assert ask("level", class_=points)["result"] == 2
    assert ask("level", class_=[[1]])["result"] == "inf"
    assert ask("soa", class_=[[1, 2], [2, 1]])["result"] == [1, 1]
    assert [1, 1] in ask("filter", class_=[[1, 1], [1, 3], [3, 1]], g=[1, 1], chi=1, lbar=2)[
        "result"
    ]
    assert ask("operations")["result"] == list(OPERATIONS)


def test_an_error_names_the_argument():
    assert "args.class[1][0]=0.5" in ask("sfat", class_=[[0], [0.5]], alpha=1)["error"]
    assert "Did you mean 'alpha'" in ask("sfat", class_=[[0]], alfa=1)["error"]
    assert "lacks alpha" in ask("sfat", class_=[[0]])["error"]
    assert ask("sfat", class_=[[0]], alpha=float("nan"))["id"] == 1


def test_an_overlong_line_gets_one_error(monkeypatch):
    monkeypatch.setattr(_server, "MAX_LINE_BYTES", 100)
    replies = io.BytesIO()
    for length in (101, 202, 250):
        serve(io.BytesIO(b"x" * length + b"\n" + json.dumps(SFAT).encode()), replies)
    assert [json.loads(line)["id"] for line in replies.getvalue().splitlines()] == [None, 7] * 3


oddities = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 4)
    | st.floats(-4, 4)
    | st.sampled_from(["", "1/2", "inf", "1/0", "ff", "-1", "\ud800", float("nan")]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=1), inner, max_size=1)
    ),
    max_leaves=6,
)


def spoilt(draw, value):
    if isinstance(value, list) and value and draw(st.booleans()):
        place = draw(st.integers(0, len(value) - 1))
        return [*value[:place], spoilt(draw, value[place]), *value[place + 1 :]]
    return draw(oddities)


@pytest.mark.parametrize("op", OPERATIONS)
@settings(max_examples=30)
@given(data=st.data())
def test_any_value_in_any_argument_gets_a_result_or_a_proper_error(op, data):
    args = data.draw(arguments(op))
    key = data.draw(st.sampled_from(sorted(args)))
    reply = ask(op, **args | {key: spoilt(data.draw, args[key])})
    assert reply.keys() in ({"id", "result"}, {"id", "error"}) and reply["id"] == 1
    assert "could not answer" not in reply.get("error", "")


@given(
    st.binary()
    | st.fixed_dictionaries(dict.fromkeys(SFAT, oddities)).map(json.dumps).map(str.encode)
)
def test_any_line_gets_one_line_of_strict_json(line):
    reply = reply_to(line)
    assert reply.count(b"\n") == 1
    assert "could not answer" not in json.loads(reply, parse_constant=pytest.fail)["error"]
