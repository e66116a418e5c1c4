"""Settings that a worker gets though its import does not make them, and those it cannot get."""

import decimal
import functools
import importlib
import sqlite3
import subprocess
import sys

import numpy as np
import pytest

from dpspec._errors import CouldNotTest
from dpspec.audit._sampling.executor import Request

LIBRARY = """
import sqlite3, threading
from random import random, seed
import numpy as np

GLOBAL = np.random.mtrand._rand

class Engine:
    def __init__(self):
        self.lock, self.scale = threading.Lock(), 1

ENGINE, HOOK, OPENED = Engine(), None, None
ROWS = [{'n': n} for n in range(2000)]
FIRST = ROWS[0]

def plain():
    return 1

def with_default(scale=1):
    return scale

def late():
    import late_settings
    return late_settings.SCALE

def seeded():
    seed(0)
    np.random.seed(0)
    return random(), GLOBAL.rand()

def hooked(data):
    return HOOK is None

def opens(data):
    global OPENED
    OPENED = OPENED or sqlite3.connect(":memory:")
"""

SCRIPT = """
import numpy as np
from dpspec.audit import audit, pairs

class Diagnosis: pass
FLU, HIV = Diagnosis(), Diagnosis()

def count(data):
    return sum(row["diagnosis"] is HIV for row in data)

if __name__ == "__main__":
    domain = pairs([([{"diagnosis": FLU}], [{"diagnosis": HIV}])])
    print(audit(count, domain, epsilon=1, max_draws=2000, workers=2).verdict)
"""


@pytest.fixture
def library(tmp_path, monkeypatch):
    (tmp_path / "edited_library.py").write_text(LIBRARY)
    (tmp_path / "late_settings.py").write_text("SCALE = 1")
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("edited_library")
    for name in ("edited_library", "late_settings"):
        sys.modules.pop(name, None)


def assert_as_here(executor, read):
    expected = read()

    def mechanism(data):
        if read() != expected:
            raise ValueError(read(), expected)

    [drawn] = executor(mechanism, workers=1).draw([Request([], 2)])
    assert drawn.raised == 0, drawn.traceback


def test_edits_reach_a_worker(executor, library):
    library.ENGINE.scale = 2
    library.with_default.__defaults__ = (3,)
    importlib.import_module("late_settings").SCALE = 4
    library.ROWS[0]["n"] = library.ROWS[1]["n"] = 6
    plain = library.plain
    library.plain = functools.wraps(plain)(lambda: plain() + 4)

    def read():
        scales = library.ENGINE.scale, library.with_default(), library.late(), library.plain()
        return scales, library.seeded(), library.ROWS[:2], library.FIRST is library.ROWS[0]

    assert read()[0] == (2, 3, 4, 5)
    assert_as_here(executor, read)


def test_the_rules_of_arithmetic_reach_a_worker(executor):
    with decimal.localcontext(prec=3), np.errstate(divide="raise"):
        assert_as_here(executor, lambda: (decimal.Decimal(1) / 3, np.geterr()))


def test_a_setting_that_cannot_be_sent_is_refused(executor, library):
    library.HOOK = sqlite3.connect(":memory:")
    with pytest.raises(CouldNotTest, match=r"HOOK of edited_library.*cannot be sent"):
        executor(library.hooked, workers=1)


def test_a_worker_opens_for_itself_what_the_mechanism_opens(executor, library):
    library.opens([])
    assert executor(library.opens, workers=1).draw([Request([], 2)])[0].raised == 0


def test_the_sentinels_of_a_script(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    printed = subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True)
    assert printed == "violation\n"
