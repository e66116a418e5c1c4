"""Programs that misbehave get a clear report, and leave no process behind."""

import math
import os
import pickle
import select
import shutil
import signal
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from dpspec.definitions import InputError
from dpspec.protocol import ProgramMechanism, ProtocolError, RefusalError
from dpspec.protocol._client import Client
from tests.porting.ports import program

PATIENT = 120
ECHO = program("reply(result=[args['data']] * args['n'])")
EXAMPLE = Path(__file__).parents[2] / "examples" / "javascript"
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")


def breakdown(command, args=None, timeout=PATIENT):
    with Client(command, timeout=timeout) as client, pytest.raises(ProtocolError) as caught:
        client.call("sfat", args or {})
    return caught.value


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        ("raise KeyError('the cause')", "crash", "status 1.*\n(.*\n)*KeyError: 'the cause'"),
        ("sys.exit(0)", "crash", "status 0"),
        ("os.kill(os.getpid(), 9)", "crash", "SIGKILL"),
        ("os.close(1); time.sleep(600)", "crash", "closed its stdout"),
        ("print('Ready.', flush=True); reply(result=1)", "rubbish", "not JSON: 'Ready.'"),
        ("print(line, flush=True)", "rubbish", "neither"),
        ('sys.stdout.write(\'{"id": 1, "res\'); sys.exit()', "rubbish", "not JSON"),
        ("while True: os.write(1, b'x' * 2**20)", "rubbish", "over the limit of 64 MB"),
    ],
)
def test_a_breakdown_says_what_happened(body, kind, words):
    error = breakdown(program(body))
    assert error.kind == kind
    with pytest.raises(ProtocolError, match=words):
        raise pickle.loads(pickle.dumps(error))
    assert len(str(error)) < 3000


@pytest.mark.parametrize("before", ["time.sleep(600)", "while True: print(flush=True)"])
def test_a_program_that_never_reads_cannot_block_a_large_request(before):
    error = breakdown(program("pass", before), {"padding": "x" * 10**6}, timeout=0.3)
    assert error.kind == "timeout" and "flush" in str(error)


def test_a_flood_on_stderr_blocks_nothing():
    with Client(
        program("sys.stderr.write('x' * 10**7); reply(result=1)"), timeout=PATIENT
    ) as client:
        assert client.call("sfat", {"padding": "x" * 10**6}) == 1


def test_a_second_reply_is_not_taken_for_the_next_and_the_program_starts_again():
    with Client(program("reply(result=os.getpid()); reply(result=0)"), timeout=PATIENT) as client:
        first = client.call("sfat", {})
        with pytest.raises(ProtocolError, match="request's id"):
            client.call("sfat", {})
        assert client.call("sfat", {}) not in (first, 0)


def test_a_missing_program_is_named():
    error = breakdown(["no-such-program", "an argument"])
    assert error.kind == "start" and "no-such-program 'an argument'" in str(error)


@pytest.mark.parametrize(
    ("command", "timeout"), [("node a.js", 1), ([], 1), ([3], 1), (["a"], 0), (["a"], math.nan)]
)
def test_bad_settings_are_refused(command, timeout):
    with pytest.raises(InputError):
        ProgramMechanism(command, timeout=timeout)


@pytest.fixture
def stubborn(tmp_path):
    """A program and a child of it that ignore the end of stdin, and a wait for both to end."""
    os.mkfifo(fifo := tmp_path / "held")
    reader = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)

    def both_have_ended():
        return select.select([reader], [], [], PATIENT)[0] and os.read(reader, 1) == b""

    before = f"held = open({str(fifo)!r}, 'w')\nif not os.fork(): time.sleep(600)"
    yield program("reply(result=[1]); time.sleep(600)", before), both_have_ended
    os.close(reader)


def test_closing_ends_the_program_and_its_children(stubborn):
    command, both_have_ended = stubborn
    with ProgramMechanism(command) as mechanism:
        assert mechanism([], 1) == [1]
    assert both_have_ended()


def test_the_program_does_not_outlive_a_caller_that_is_killed(stubborn):
    command, both_have_ended = stubborn
    caller = (
        "import os; from dpspec.protocol import ProgramMechanism;"
        f"mechanism = ProgramMechanism({command!r}); mechanism([], 1); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", caller]).returncode == -signal.SIGKILL
    assert both_have_ended()


def test_a_death_is_seen_although_a_child_holds_stdout_open():
    error = breakdown(program("sys.exit(3)", "if not os.fork(): time.sleep(600)"))
    assert error.kind == "crash" and "status 3" in str(error)


def bits(numbers):
    return [struct.pack(">d", number).hex() for number in numbers]


AWKWARD = [math.nan, math.inf, -math.inf, -0.0, 0.0, 5e-324, 0.1 + 0.2, 1.0, 2.0**60, 1e21, 1e308]


def test_floats_come_back_bit_for_bit():
    with ProgramMechanism(ECHO) as mechanism:
        assert bits(mechanism([*AWKWARD, -math.nan], 1)[0]) == bits([*AWKWARD, -math.nan])


@needs_node
def test_floats_come_back_bit_for_bit_from_javascript():
    command = ["node", "-e", "require('./serve.js')((data) => data.map((x) => x * 1))"]
    with ProgramMechanism(command, folder=EXAMPLE) as mechanism:
        assert bits(mechanism(AWKWARD, 1)[0]) == bits(AWKWARD)


def test_a_large_batch_comes_whole_and_in_order_from_several_requests():
    body = "reply(result=[(request['id'], next(count)) for _ in range(args['n'])])"
    with ProgramMechanism(
        program(body, "import itertools; count = itertools.count()")
    ) as mechanism:
        outputs = mechanism([], 5000)
    assert [number for _, number in outputs] == list(range(5000))
    assert outputs[-1][0] > 1


def test_a_pickled_copy_has_a_program_of_its_own_in_the_same_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ProgramMechanism(program("reply(result=[[os.getpid(), os.getcwd()]])")) as mechanism:
        [[first, folder]] = mechanism([], 1)
        monkeypatch.chdir(tmp_path.parent)
        with pickle.loads(pickle.dumps(mechanism)) as copy:
            [[second, same]] = copy([], 1)
        assert first != second and folder == same == str(tmp_path.resolve())
        assert mechanism([], 1) == [[first, folder]]


@pytest.mark.parametrize("result", ["[]", "[1] * (args['n'] + 1)", "'ab'", "None"])
def test_a_reply_must_have_as_many_outputs_as_were_asked_for(result):
    with pytest.raises(ProtocolError, match="n = 2"):
        ProgramMechanism(program(f"reply(result={result})"))([], 2)


def test_an_error_is_not_final_but_a_breakdown_is():
    body = """
        if args['data'] == ['die']: sys.exit(1)
        reply(result=[1]) if args['data'] else reply(error='empty')
    """
    with ProgramMechanism(program(body)) as mechanism:
        with pytest.raises(RefusalError, match="empty"):
            mechanism([], 1)
        assert mechanism([1], 1) == [1]
        for data in (["die"], [1]):
            with pytest.raises(ProtocolError, match="status 1"):
                mechanism(data, 1)
