"""spec/SPEC.md must say what the reference does."""

import json
import re
from pathlib import Path

import pytest

from dpspec.conformance._operations import OPERATIONS
from dpspec.conformance._server import reply_to
from dpspec.conformance._vectors import SHIPPED, VERSION, load_vectors

SPEC = (Path(__file__).parents[2] / "spec" / "SPEC.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"^> (.*)\n< (.*)$", SPEC, re.MULTILINE)


@pytest.mark.parametrize(("request_line", "reply_line"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_is_what_the_reference_answers(request_line, reply_line):
    request, shown = json.loads(request_line), json.loads(reply_line)
    reply = json.loads(reply_to(request_line.encode()))
    assert (reply.keys(), reply["id"]) == (shown.keys(), shown["id"])
    if "result" in shown:
        operation = OPERATIONS[request["op"]]
        assert operation.what_is_wrong(request["args"], shown["result"], reply["result"]) is None


def test_no_example_is_overlooked():
    assert len(EXAMPLES) == SPEC.count("\n> ") > 10


@pytest.mark.parametrize("name", OPERATIONS)
def test_each_operation_has_a_section_that_names_its_arguments(name):
    section = SPEC.split(f"### `{name}`\n")[1].split("\n##")[0]
    named_elsewhere = {"draws", "tape"} | (
        {"class", "alpha"} if "as for `sfat`" in section else set()
    )
    for argument in OPERATIONS[name].arguments.keys() - named_elsewhere:
        assert f"`{argument}`" in section


def test_the_version_and_the_sizes_are_those_of_the_vectors():
    assert f"\nVersion {VERSION}.\n" in SPEC
    rows, points = map(int, re.search(r"at most (\d+) rows and (\d+) points", SPEC).groups())
    for cases in load_vectors(SHIPPED).values():
        for table in (case.args.get("class") for case in cases if not case.reject):
            assert not table or (len(table) <= rows and len(table[0]) <= points)
