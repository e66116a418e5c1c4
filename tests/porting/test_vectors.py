"""The shipped vectors are current, well formed, and do what they say."""

import json
from pathlib import Path

import attrs
import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.protocol.planted import LocalPort
from dpspec.conformance._encodings import encode
from dpspec.conformance._exploration import arguments
from dpspec.conformance._operations import OPERATIONS
from dpspec.conformance._vectors import SHIPPED, PortCase, load_vectors
from dpspec.definitions import InputError
from tests.porting.ports import run, vectors
from tools.vectors import generate
from tools.vectors.literal import LITERAL
from tools.vectors.mistakes import Mistake
from tools.vectors.schemas import schemas

SAMPLE = Path(__file__).parents[1] / "formats" / "vectors-1.json"
STALE = "The vectors are stale. Run `make vectors`; if a result changed, so did the specification."


def shipped(name):
    return json.loads((SHIPPED / name).read_text(encoding="utf-8"))


def validator(name):
    schema = shipped(f"schemas/{name}.schema.json")
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


@pytest.mark.parametrize("op", OPERATIONS)
def test_the_vectors_are_what_the_generator_writes(op):
    current = (SHIPPED / f"{op}.json").read_text(encoding="utf-8")
    assert current.splitlines() == generate.vector_file(OPERATIONS[op]).splitlines(), STALE


def test_the_schemas_are_current_and_no_file_is_left_over():
    assert {name: shipped(name) for name in schemas()} == schemas(), STALE
    found = {path.relative_to(SHIPPED).as_posix() for path in SHIPPED.rglob("*.json")}
    assert found == {*schemas(), *(f"{op}.json" for op in OPERATIONS)}, STALE


def test_there_are_enough_and_each_names_its_mistake():
    assert sum(map(len, vectors().values())) >= 1000
    for cases in vectors().values():
        assert {case.reject for case in cases} == {False, True}
        assert all(case.mistake.partition(": ")[2] for case in cases)
        assert len({case.id for case in cases}) == len({case.size for case in cases}) == len(cases)


def test_every_file_fits_its_schema_and_a_spoilt_one_does_not():
    files = validator("vectors")
    for op in OPERATIONS:
        files.validate(shipped(f"{op}.json"))
    sample = json.loads(SAMPLE.read_text())
    vector = sample["vectors"][0]
    for change in ({"result": "1"}, {"reject": True}, {"args": {"class": [], "alpha": 0.5}}):
        assert not files.is_valid(sample | {"vectors": [vector | change]})


def test_the_schemas_of_the_protocol_fit_its_messages():
    requests, replies = validator("request"), validator("reply")
    for op, cases in vectors().items():
        requests.validate({"id": 1, "op": op, "args": cases[0].args})
        assert not requests.is_valid({"id": 1, "op": op, "args": {}})
    assert replies.is_valid({"id": 1, "result": None}) and replies.is_valid({"id": 1, "error": ""})
    assert not replies.is_valid({"id": 1, "result": 1, "error": "no"})


@pytest.mark.parametrize("op", OPERATIONS)
@settings(max_examples=20)
@given(data=st.data())
def test_the_literal_definitions_agree_beyond_the_vectors(op, data):
    operation = OPERATIONS[op]
    case = PortCase.from_reference(operation, data.draw(arguments(op)))
    if case.reject:
        with pytest.raises(InputError):
            LITERAL[op](*operation.read(case.args))
    else:
        literal = encode(LITERAL[op](*operation.read(case.args)))
        assert operation.what_is_wrong(case.args, case.result, literal) is None


def test_a_faulty_reference_cannot_write_vectors():
    right = OPERATIONS["least_delta"]
    faulty = attrs.evolve(right, reference=lambda p, q, r: right.reference(p, q, r + 1))
    with pytest.raises(generate.GenerationError, match="literal"):
        generate.vector_file(faulty)


def test_a_mistake_that_no_case_catches_stops_the_generator(monkeypatch):
    harmless = Mistake("harmless", "Changes nothing.", LITERAL["bernoulli"])
    monkeypatch.setitem(generate.MISTAKES, "bernoulli", [harmless])
    with pytest.raises(generate.GenerationError, match="harmless"):
        generate.vector_file(OPERATIONS["bernoulli"])


def test_a_file_of_format_1_still_opens():
    outcome = run(LocalPort(), cases=load_vectors(SAMPLE)).to_json()
    assert (outcome["verdict"], outcome["passed"]) == ("passed", 3)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format": 2}, "Upgrade"),
        ({"op": "sfta"}, "Did you mean 'sfat'"),
        ({"vectors": {}}, "no vector file"),
        ({"count": 4}, "has 3 vectors"),
        ({"count": 1, "vectors": [3]}, "vector 1: it has no `args`"),
        ({"count": 1, "vectors": [{"args": {}}]}, "either"),
        ({"count": 1, "vectors": [{"args": {}, "result": 1}]}, "lacks class"),
        ({"count": 1, "vectors": [{"args": {"alpha": float("nan")}, "reject": True}]}, "NaN"),
    ],
)
def test_a_spoilt_file_is_refused(change, words, tmp_path):
    (tmp_path / "sfat.json").write_text(json.dumps(json.loads(SAMPLE.read_text()) | change))
    with pytest.raises(InputError, match=words):
        load_vectors(tmp_path)
