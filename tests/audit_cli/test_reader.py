"""What an audit file means, and which are refused."""

import contextlib
import math
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dpspec._tasks.reader import read_audits
from dpspec._tasks.records import read_records
from dpspec.audit._options import Options
from dpspec.definitions import InputError
from dpspec.domains._records import collect, draw_records
from tests.audit_cli.files import DEFAULTS, audit_table

SAMPLE = Path(__file__).parents[1] / "formats" / "audit-file-1.toml"


def tried(description):
    """The records that an audit would use."""
    records = read_records(description, "records")
    return collect(draw_records(records.strategy, 1, math.inf), records.special_values).records


def meaning(path):
    return [
        (task.name, task.claim, task.relation, task.domain, task.options)
        for task in read_audits(path)
    ]


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audits")
    (folder / "m.py").write_text("raise SystemExit('reading must not run this')")
    return folder / "audits.toml"


def test_the_stored_sample_opens():
    tasks = {task.name: task for task in read_audits(SAMPLE)}
    assert {name: (str(t.claim), t.relation) for name, t in tasks.items()} == {
        "every-option": ("epsilon = 0.5, delta = 1e-06", "replace"),
        "people": ("zCDP with rho = 0.125", "add-remove"),
        "queries": ("Gaussian DP with mu = 2", "l1"),
        "program": ("epsilon = 0.333333", "named pairs"),
    }
    assert tasks["every-option"].options == Options(
        confidence=0.99,
        max_draws=10**6,
        max_seconds=30,
        stop_early=False,
        float_bits=False,
        batched=True,
        workers=2,
        seed=7,
    )
    assert "up to 3 records" in tasks["people"].domain
    assert tasks["queries"].domain == "vectors of 5 integers in [0, 10]"
    assert tasks["program"].source.command == ["node", "mean.js"]
    named = tasks["program"].inputs.domain()
    assert [named.data(key) for key in (0, 1)] == [[(0.5, "a")], [(0.5, "a"), None]]


@pytest.mark.parametrize(("kind", "name"), [(float, "float"), (int, "integer"), (int, "int")])
def test_numbers_stay_in_range_and_reach_both_bounds(kind, name):
    records = tried({"type": name, "min": -3, "max": 70})
    assert {type(record) for record in records} == {kind}
    assert (min(records), max(records)) == (-3, 70)


def test_unbounded_floats_are_finite():
    assert all(map(math.isfinite, tried("float")))


@pytest.mark.parametrize("name", ["float", "integer"])
@pytest.mark.parametrize(
    ("switch", "expected"),
    [
        ("nan", {"nan"}),
        ("infinity", {"inf", "-inf"}),
        ("none", {"None"}),
        ("out_of_range", {"below", "above"}),
    ],
)
def test_a_switch_adds_its_own_special_values_and_no_others(name, switch, expected):
    def kind(value):
        if value is None or not math.isfinite(value):
            return str(value)
        return "below" if value < 0 else "above" if value > 1 else "ordinary"

    records = tried({"type": name, "min": 0, "max": 1, switch: True})
    assert set(map(kind, records)) == expected | {"ordinary"}


def test_booleans_strings_and_categories():
    assert set(tried("boolean")) == {False, True}
    strings = {"type": "string", "alphabet": "ab", "min_length": 1, "max_length": 2}
    assert set(tried(strings)) == {"a", "b", "aa", "ab", "ba", "bb"}
    assert set(tried({"type": "category", "values": ["x", [1, 2], {}]})) == {"x", (1, 2), None}
    for values, count in (["x", "not x"], 3), ([1, 2], 4):
        assert len(tried({"type": "category", "values": values, "out_of_range": True})) == count


def test_columns_keep_their_names_and_order_and_each_gets_its_special_values():
    pair = {"type": "tuple", "items": ["boolean", {"type": "float", "nan": True}]}
    columns = {"Zip Code": {"type": "integer", "none": True}, "type": pair}
    records = tried({"type": "columns", "columns": columns})
    assert {tuple(record) for record in records} == {("Zip Code", "type")}
    assert any(record["Zip Code"] is None for record in records)
    assert any(math.isnan(record["type"][1]) for record in records)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"epsilom": "1"}, "Did you mean 'epsilon'?"),
        ({"epsilon": None}, "Pass exactly one of epsilon"),
        ({"rho": "1"}, "has epsilon and rho"),
        ({"epsilon": "-1"}, "epsilon=-1"),
        ({"epsilon": "nan"}, "epsilon=nan"),
        ({"delta": "1"}, "delta=1"),
        ({"confidence": "95"}, "confidence=95"),
        ({"max_draws": "0"}, "max_draws=0"),
        ({"max_seconds": "-1"}, "max_seconds=-1"),
        ({"max_seconds": "nan"}, "max_seconds=nan"),
        ({"workers": "0"}, "workers=0"),
        ({"float_bits": '"no"'}, "Write true or false"),
        ({"mechanism": '"m.py"'}, "names no function"),
        ({"mechanism": '"absent.py:f"'}, "absent.py does not exist"),
        ({"mechanism": None}, "give one of `mechanism`"),
        ({"command": '["x"]'}, "give one of `mechanism`"),
        ({"mechanism": None, "command": "[]"}, "names no program"),
        ({"mechanism": None, "command": '"node x.js"'}, "a list in [ ]"),
        ({"epsilon": None, "curve": '["10"]'}, "at curve #1: '10' is the wrong kind"),
        ({"relation": '"add_remov"'}, "Did you mean 'add-remove'?"),
        ({"relation": '"l1"'}, "Pass 'replace' or 'add-remove'"),
        ({"records": None}, "it has no inputs"),
        ({"pairs": "[[[0], [1]]]"}, "it has records and pairs"),
        ({"records": None, "pairs": "[[0], [1]]"}, "at pairs #1 #1"),
        ({"records": None, "pairs": "[[[0], [0]]]"}, "are the same"),
        ({"records": None, "vectors": "{ length = 2 }", "max_size": "3"}, "`max_size` has no"),
        ({"min_size": "5", "max_size": "5"}, "hold no neighbours"),
        ({"max_records_per_person": "0"}, "leaves a person no record"),
        ({"records": '"flaot"'}, "Did you mean 'float'?"),
        ({"records": "{ min = 0 }"}, "no `type` is given"),
        ({"records": '{ type = "float", min = 2, max = 1 }'}, "min = 2.0 is above max = 1.0"),
        ({"records": '{ type = "float", max = inf }'}, "`infinity = true`"),
        ({"records": '{ type = "float", out_of_range = true }'}, "there is no range"),
        ({"records": '{ type = "integer", max = 1.5 }'}, "1.5 is not an integer"),
        ({"records": '{ type = "boolean", nan = true }'}, "the key 'nan' is unknown"),
        ({"records": '{ type = "category", values = [] }'}, "`values` is empty"),
        ({"records": '{ type = "string", min_length = 3, max_length = 2 }'}, "from 3 to 2"),
        ({"records": '{ type = "tuple", items = ["float", "x"] }'}, "records.items #2"),
    ],
)
def test_a_mistake_is_refused_with_its_place(scratch, keys, message):
    scratch.write_text(audit_table(name='"good"') + audit_table(**keys))
    with pytest.raises(InputError, match=f"audit #2.*{re.escape(message)}"):
        read_audits(scratch)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no [[audit]]"),
        ("format = 2\nnovelty = 1", "Upgrade dpspec"),
        ("[[audits]]", "Did you mean 'audit'?"),
        ("epsilon = 1\n" + audit_table(), "Put [[audit]] above it"),
        (audit_table() * 2, "two audits are called 'm.py:f'"),
        ("[[audit]]\nepsilon = 0,5", "line 2"),
    ],
)
def test_a_bad_file_is_refused(scratch, text, message):
    scratch.write_text(text)
    with pytest.raises(InputError, match=re.escape(message)):
        read_audits(scratch)


@given(
    order=st.permutations(list(DEFAULTS)),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    gap=st.sampled_from(["", " ", "\t "]),
    joint=st.sampled_from("_-"),
    newline=st.sampled_from(["\n", "\r\n", "\r", "  # note\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"]),
)
def test_the_meaning_survives_how_it_is_typed(scratch, order, case, gap, joint, newline, encoding):
    scratch.write_text(audit_table(name='"café"'), encoding="utf-8")
    expected = meaning(scratch)
    values = DEFAULTS | {key: case(DEFAULTS[key]) for key in ("relation", "records")}
    lines = [f"{gap}{case(key).replace('_', joint)}{gap}={gap}{values[key]}" for key in order]
    scratch.write_bytes(newline.join([case("[[audit]]"), 'name = "café"', *lines]).encode(encoding))
    assert meaning(scratch) == expected


TYPES = ["float", "integer", "boolean", "string", "category", "tuple", "columns"]
RECORD_KEYS = "min max nan none out_of_range values items columns alphabet max_length".split()  # noqa: SIM905
AUDIT_KEYS = [*DEFAULTS, "vectors", "pairs", "include", "command", "max_size", "max_seconds", "mu"]


def inline(table):
    return "{" + ", ".join(f"{key} = {value}" for key, value in table.items()) + "}"


def nested(values):
    fields = st.dictionaries(st.sampled_from([*RECORD_KEYS, "length"]), values, max_size=2)
    typed = st.builds(
        lambda name, keys: {"type": f'"{name}"'} | keys, st.sampled_from(TYPES), fields
    )
    return (typed | fields).map(inline) | st.lists(values).map(lambda v: f"[{', '.join(v)}]")


ATOMS = '0 1 -1 2.5 -0.0 1e308 1e999 nan inf true 2024-01-01 "" "float" "1/0" "\\u0000.py:f"'
VALUES = st.recursive(st.sampled_from([*ATOMS.split(), "9" * 400]), nested, max_leaves=5)


@settings(max_examples=400)
@given(key=st.sampled_from(AUDIT_KEYS) | st.just("records"), value=VALUES, alone=st.booleans())
def test_any_value_is_refused_or_gives_a_valid_strategy(scratch, key, value, alone):
    others = {"records": None, "relation": None} if alone and key in ("vectors", "pairs") else {}
    scratch.write_text(audit_table(**others, **{key: value}))
    with contextlib.suppress(InputError):
        (task,) = read_audits(scratch)
        assert 0 < task.time_limit < math.inf
        if task.inputs.records is not None:
            read_records(task.inputs.records, "records").strategy.validate()


@given(st.binary(max_size=8), st.integers(0, 150), st.integers(0, 8))
def test_a_damaged_file_is_read_or_refused(scratch, junk, at, length):
    content = audit_table().encode()
    scratch.write_bytes(content[:at] + junk + content[at + length :])
    with contextlib.suppress(InputError):
        assert len(read_audits(scratch)) == 1
