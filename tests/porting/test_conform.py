"""`conform` passes a right port, fails each planted fault, and gives nothing away for free."""

import itertools
import json
import math
import sys
from fractions import Fraction
from xml.etree import ElementTree

import pytest

from benchmarks.protocol.planted import LocalPort, port_with
from dpspec.conformance import _exploration
from dpspec.conformance._operations import OPERATIONS
from dpspec.protocol import ProtocolError, RefusalError
from tests.porting.ports import FIRST_VERSION, Proxy, outcome_of, program, run, vectors
from tools.vectors.literal import LITERAL
from tools.vectors.mistakes import MISTAKES

SERVE = [sys.executable, "-m", "dpspec.cli", "serve"]
PLANTED = {f"{op}/{m.name}": (op, m) for op, mistakes in MISTAKES.items() for m in mistakes}


@pytest.fixture(autouse=True)
def shrinking_has_no_clock(monkeypatch):
    monkeypatch.setattr(_exploration, "_SHRINKING_SECONDS", math.inf)


def refuse(message):
    raise RefusalError(message)


def changing(name, change):
    return Proxy(lambda op, args, forward: change(forward()) if op == name else forward())


def test_the_reference_passes_every_operation(cli, tmp_path):
    junit, page = tmp_path / "conform.xml", tmp_path / "conform.html"
    options = ["--examples", 5, "--timeout", 300, "--junit", junit, "--html", page]
    done = cli("conform", "--json", *options, "--", *SERVE)
    report = done.json
    assert (done.status, report["format"], report["kind"]) == (0, 1, "conform")
    assert (report["failed"], report["skipped"]) == (0, 0)
    assert report["passed"] > sum(map(len, vectors().values()))
    assert {op["name"]: op["status"] for op in report["operations"]} == dict.fromkeys(
        OPERATIONS, "passed"
    )
    assert len(ElementTree.parse(junit).findall(".//testcase")) == len(OPERATIONS)
    assert "reg_learn" in page.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", PLANTED)
def test_each_mistake_fails_the_vectors_that_name_it(name, monkeypatch):
    monkeypatch.setattr(_exploration, "_MOST_REQUESTS", 10)
    op, mistake = PLANTED[name]
    named = [case for case in vectors()[op] if case.mistake.startswith(f"{mistake.name}:")]
    port = port_with(op, mistake.answer)
    outcome = run(port, cases={op: named})
    found = outcome_of(outcome, op)
    assert (outcome.verdict, found.failed, found.passed) == ("failed", len(named), 0)
    assert found.failure.case.size <= min(case.size for case in named)
    assert outcome_of(run(port, cases={op: [found.failure.case]}), op).failed == 1


def test_a_failure_is_shrunk_to_the_least_and_names_its_likely_cause():
    op, mistake = PLANTED["sfat/point-asked-once"]
    found = outcome_of(run(port_with(op, mistake.answer)), op)
    assert found.failure.case.args == {"class": [[0], [1], [2], [3]], "alpha": 1}
    assert (found.failure.case.result, found.failure.got) == (2, "1")
    assert found.mistakes[0].startswith("point-asked-once")


def test_a_port_that_has_only_learnt_the_vectors_fails_the_same_way_for_one_seed():
    known = [case.args for case in vectors()["level"]]
    port = Proxy(lambda op, args, forward: forward() if op != "level" or args in known else 1)
    assert run(port, only=["level"]).verdict == "passed"
    first, again = (run(port, only=["level"], examples=30, seed=3) for _ in range(2))
    assert first.verdict == "failed"
    assert first.operations[0].failure == again.operations[0].failure
    assert len(first.operations[0].failure.case.args["class"]) <= 1


@pytest.mark.parametrize("wrong_at", [5, 60])
def test_a_port_that_is_wrong_only_once_fails(wrong_at):
    calls = itertools.count()
    port = changing("least_delta", lambda result: 2 if next(calls) == wrong_at else result)
    outcome = run(port, only=["least_delta"], examples=50)
    assert (outcome.verdict, outcome.operations[0].failed) == ("failed", 1)


@pytest.mark.parametrize(
    ("op", "change"),
    [
        ("sfat", lambda depth: True if depth == 1 else depth),
        ("sfat", str),
        ("sfat", lambda depth: depth + 0.25),
        ("sfat", lambda depth: None),
        ("shatters", int),
        ("level", lambda level: None if level == "inf" else level),
        ("filter", lambda rows: rows[::-1]),
        ("filter", lambda rows: rows + rows[-1:]),
        ("least_delta", lambda delta: float(Fraction(delta))),
        ("below", lambda result: {"outputs": result["outputs"]}),
    ],
)
def test_a_result_of_the_wrong_shape_fails(op, change):
    assert outcome_of(run(changing(op, change), only=[op]), op).failure.kind == "wrong-answer"


def unreduced(rational):
    return f"{3 * Fraction(rational).numerator}/{3 * Fraction(rational).denominator}"


def mirror_image(rows, alpha):
    found = LITERAL["certificate"]([tuple(-v for v in row) for row in rows], alpha)
    if found is None:
        return None
    depth = len(found["tree"]).bit_length()
    levels = [found["tree"][2**k - 1 : 2 ** (k + 1) - 1] for k in range(depth)]
    return {
        "tree": [(x, -s) for level in levels for x, s in level[::-1]],
        "leaves": [[-v for v in leaf] for leaf in found["leaves"][::-1]],
    }


@pytest.mark.parametrize(
    ("op", "port"),
    [
        ("certificate", port_with("certificate", mirror_image)),
        ("base", port_with("base", LITERAL["base"])),
        ("sfat", changing("sfat", float)),
        ("least_delta", changing("least_delta", unreduced)),
    ],
)
def test_another_right_answer_or_spelling_passes(op, port):
    assert run(port, only=[op], examples=10).verdict == "passed"


def test_a_port_that_never_rejects_fails():
    def lenient(op, args, forward):
        try:
            return forward()
        except RefusalError:
            return 0

    found = outcome_of(run(Proxy(lenient), only=["sfat"]), "sfat")
    assert found.failure.kind == "accepted" and "args lacks class" in found.failure.message


@pytest.mark.parametrize(
    "lenience",
    [
        lambda args: {"low": None} | args,
        lambda args: (
            args | {"high": int(args["high"])} if isinstance(args.get("high"), str) else args
        ),
        lambda args: args | {"draws": 1} if args.get("draws") is True else args,
    ],
    ids=["missing-as-null", "string-as-integer", "true-as-1"],
)
def test_a_port_that_is_lenient_about_one_argument_fails(lenience):
    port = Proxy(lambda op, args, forward: LocalPort().call(op, lenience(args)))
    assert run(port, only=["geometric"]).operations[0].failure.kind == "accepted"


def test_a_wrong_answer_is_reported_before_a_crash_on_an_invalid_request():
    def answer(op, args, forward):
        try:
            return abs(forward()) if op == "sfat" else forward()
        except RefusalError:
            raise ProtocolError("crash", "It died.") from None

    assert run(Proxy(answer), only=["sfat"]).operations[0].failure.kind == "wrong-answer"


def test_what_a_partial_port_does_not_declare_is_skipped_not_passed():
    port = LocalPort({"level": OPERATIONS["level"]})
    report = run(port).to_json()
    assert (report["verdict"], report["passed"]) == ("passed", len(vectors()["level"]))
    assert report["passed"] + report["skipped"] == sum(len(vectors()[op]) for op in FIRST_VERSION)
    assert [op["name"] for op in report["operations"] if op["status"] != "skipped"] == ["level"]
    assert run(port, only=["level", "soa"]).verdict == "failed"


@pytest.mark.parametrize("name", ["leastDelta", "least-delta", "discretize"])
def test_a_misspelt_operation_is_not_skipped_in_silence(name):
    def listing(*names):
        return Proxy(lambda op, args, forward: list(names) if op == "operations" else forward())

    outcome = run(listing("level", name))
    assert outcome.verdict == "could-not-test" and f"lists {name!r}" in outcome.cause
    assert run(listing("level", "an_op_of_its_own")).verdict == "passed"


def undeclared(*known, broken=()):
    def answer(op, args, forward):
        if op in broken:
            refuse("TypeError: undefined is not a function")
        return forward() if op in known else refuse(f"unknown op {op}; try sfat or level")

    return Proxy(answer)


def test_a_complete_port_need_not_declare():
    outcome = run(undeclared(*OPERATIONS))
    assert (outcome.verdict, outcome.declared) == ("passed", False)


def test_a_partial_port_that_does_not_declare_passes_only_what_is_asked_for():
    report = run(undeclared("level")).to_json()
    assert (report["verdict"], report["failed"]) == ("could-not-test", 0)
    assert report["passed"] == len(vectors()["level"]) and "--op" in report["cause"]
    assert run(undeclared("level"), only=["level"]).verdict == "passed"


def test_a_broken_operation_is_not_taken_for_a_missing_one():
    found = outcome_of(run(undeclared("level", broken=["soa"]), examples=20), "soa")
    assert (found.status, found.passed, found.failure.kind) == ("failed", 0, "refused")
    assert not found.mistakes


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (lambda op, args, forward: refuse("no"), "could-not-test"),
        (lambda op, args, forward: forward() if op == "operations" else refuse("no"), "failed"),
        (lambda op, args, forward: [], "could-not-test"),
        (lambda op, args, forward: ["draw"], "could-not-test"),
    ],
)
def test_a_port_that_computes_nothing_passes_nothing(answer, verdict):
    report = run(Proxy(answer)).to_json()
    assert (report["verdict"], report["passed"]) == (verdict, 0)


def test_a_port_that_keeps_hanging_is_given_up():
    hangs = []

    def answer(op, args, forward):
        if op in ("operations", "sfat"):
            return forward()
        hangs.append(op)
        raise ProtocolError("timeout", "No answer.")

    outcome = run(Proxy(answer), examples=5)
    assert (outcome.verdict, len(hangs)) == ("failed", 3)
    assert outcome.operations[-1].reason == "the port had broken down on 3 operations"


@pytest.mark.parametrize(
    ("body", "timeout", "words"),
    [
        ("time.sleep(600)", 0.2, "did not answer `sfat` within 0.2 s"),
        ("raise KeyError('the cause')", 300, "KeyError: 'the cause'"),
        ("print('\\x1b[2JReady', flush=True)", 300, "not JSON"),
    ],
)
def test_a_port_that_answers_nothing_could_not_be_tested(cli, body, timeout, words):
    done = cli("conform", "--timeout", timeout, "--", *program(body))
    assert done.status == 2 and words in done.out and "0 passed" in done.out
    assert "\x1b" not in done.out


def test_a_crash_on_some_input_is_a_failure_with_that_input_and_the_stderr(cli):
    body = """
        if op != 'level': reply(error='unknown')
        elif len(args['class']) > 2: sys.exit('three rows')
        else: reply(result='inf')
    """
    done = cli("conform", "--json", "--op", "level", "--timeout", 300, "--", *program(body))
    failure = done.json["operations"][0]["failure"]
    assert (done.status, failure["kind"], failure["stderr"]) == (1, "crash", "three rows")
    assert len(json.loads(failure["request"])["args"]["class"]) == 3


def test_the_text_report_has_a_request_to_paste(cli):
    done = cli(
        "conform", "--op", "SFAT", "--examples", 0, "--timeout", 300, *program("reply(result=0)")
    )
    assert done.status == 1
    assert '{"id":1,"op":"sfat","args":{"class":[],"alpha":1}}' in done.out
    assert "expected: -1" in done.out and "got:      0" in done.out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Missing argument"),
        (["--", "no-such-program"], "cannot be started"),
        (["--op", "sfta", "--", "a"], "Did you mean 'sfat'"),
        (["--timeout", "0", "--", "a"], "timeout"),
        (["--vectors", "nowhere.json", "--", "a"], "cannot be read"),
    ],
)
def test_bad_input_exits_2(cli, arguments, words):
    done = cli("conform", *arguments)
    assert (done.status, done.out) == (2, "") and words in done.err
