"""A mechanism's threads are kept quiet, and no other thread is."""

import logging
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from dpspec._calling.muting import MutedOutput, muted, unlogged


@pytest.fixture
def bystander():
    """Return a way to call a function on a thread that already exists."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        yield lambda *call: pool.submit(*call).result()


def speak(words):
    print(words)
    print(words, file=sys.stderr)
    warnings.warn(words, stacklevel=1)


def on_a_new_thread(work, *given):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(work, *given).result()


def test_other_threads_keep_their_prints_and_warnings(bystander, capsys, recwarn):
    with muted(heard := MutedOutput()):
        bystander(speak, "old")
        bystander(on_a_new_thread, speak, "new")
    assert tuple(capsys.readouterr()) == ("old\nnew\n", "old\nnew\n")
    assert [str(each.message) for each in recwarn] == ["old", "new"]
    assert (heard.printed, heard.warnings) == (False, {})


@pytest.mark.filterwarnings("error")
def test_other_threads_keep_their_warning_filters(bystander):
    with muted(heard := MutedOutput()):
        speak("mine")
        with pytest.raises(UserWarning):
            bystander(speak, "theirs")
    assert list(heard.warnings) == ["UserWarning: mine"]


def test_a_thread_that_the_mechanism_started_is_muted_in_later_calls_too(capsys):
    before = sys.stdout, threading.Thread.start, warnings.showwarning
    with ThreadPoolExecutor(1) as pool:
        for words in ("first", "second"):
            with muted(heard := MutedOutput()):
                pool.submit(speak, words).result()
            assert (heard.printed, list(heard.warnings)) == (True, [f"UserWarning: {words}"])
    assert tuple(capsys.readouterr()) == ("", "")
    assert (sys.stdout, threading.Thread.start, warnings.showwarning) == before


def test_only_the_mechanisms_logging_is_dropped(bystander, caplog):
    log = logging.getLogger("pipeline").critical
    with unlogged():
        log("mine")
        on_a_new_thread(log, "my thread's")
        bystander(log, "theirs")
    log("afterwards")
    assert caplog.messages == ["theirs", "afterwards"]
