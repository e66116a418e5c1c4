import signal
import subprocess
import sys

import pytest

from dpspec._files._text import read_text, write_atomically
from dpspec.definitions import InputError

MARKED_OR_UTF_8 = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]
UNICODE = [*MARKED_OR_UTF_8, "utf-16-le", "utf-16-be"]
WESTERN = ["", "5", "name;é", "Zoë;£5\n", "x,€\n1,2\n", "«\xa0café\xa0»", "a“É”"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(text, encoding) for text in WESTERN for encoding in [*UNICODE, "cp1252"]]
    + [(text, encoding) for text in ["α,β\n", "日本,😀\n"] for encoding in MARKED_OR_UTF_8],
)
def test_even_a_short_file_is_decoded_rightly(tmp_path, text, encoding):
    (tmp_path / "a").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a") == text


@pytest.mark.parametrize(
    "content", [b"a\x81", b"a" * 300 + b"\0", b"\xff\xfea\0b", b"\0" * 8, "α,β".encode("utf-16-le")]
)
def test_what_is_no_text_is_refused(tmp_path, content):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError, match="is not text"):
        read_text(tmp_path / "a")


WRITER = """
import signal, sys
from dpspec._files._text import write_atomically

def pieces():
    yield "half"
    signal.raise_signal(number)

number = int(sys.argv[2])
signal.signal(number, signal.SIG_DFL)
write_atomically(sys.argv[1], pieces())
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_a_write_ends_the_process_and_leaves_no_draft(tmp_path, number):
    write_atomically(tmp_path / "a", "whole")
    run = subprocess.run([sys.executable, "-c", WRITER, tmp_path / "a", str(int(number))])
    assert run.returncode == -number
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]


@pytest.mark.parametrize("handler", [signal.SIG_DFL, signal.SIG_IGN, lambda *_: None])
def test_a_write_leaves_the_programs_own_handler(tmp_path, handler):
    def pieces():
        if handler is not signal.SIG_DFL:
            assert signal.getsignal(signal.SIGTERM) is handler
        yield "whole"

    previous = signal.signal(signal.SIGTERM, handler)
    try:
        write_atomically(tmp_path / "a", pieces())
        assert signal.getsignal(signal.SIGTERM) is handler
    finally:
        signal.signal(signal.SIGTERM, previous)
