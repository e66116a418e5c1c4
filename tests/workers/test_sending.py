"""The workers must run the very mechanism that the caller holds."""

import dataclasses
import sys
import threading

import pytest

from dpspec._calling.loading import load_callable
from dpspec._errors import CouldNotTest
from dpspec.audit._sampling.executor import Request

OFFSET = 0
UNLOADABLE = None


class Settings:
    scale = 1


class Locked:
    """An object that has no pickle."""

    def __init__(self):
        self.lock = threading.Lock()

    def count(self, data):
        return len(data)


LOCKED = Locked()


class Unloadable:
    def __reduce__(self):
        return int, ("a pickle that raises when it is loaded",)


@dataclasses.dataclass
class Record:
    value: int


def noise():
    return 0


def configured(data):
    return [OFFSET, Settings.scale, noise(), isinstance(data[0], Record)]


def outputs(workers, data):
    [drawn] = workers.draw([Request(data, 3)])
    assert drawn.raised == 0, drawn.traceback
    return drawn.table.values[:, -1].tolist()


def test_a_test_modules_function_comes_with_what_fixtures_changed(executor, monkeypatch):
    monkeypatch.setitem(globals(), "OFFSET", 7)
    monkeypatch.setitem(globals(), "noise", lambda: 5)
    monkeypatch.setitem(globals(), "UNLOADABLE", Unloadable())
    monkeypatch.setattr(Settings, "scale", 3)
    assert outputs(executor(configured), [Record(1)])[:4] == [7, 3, 5, 1]


def test_a_global_without_a_pickle_is_imported_by_name(executor):
    bound = LOCKED.count
    assert outputs(executor(lambda data: bound(data) + LOCKED.count(data)), [1, 2, 3]) == [6]


def test_a_file_that_python_could_not_import_by_its_name(executor, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "imported_late.py").write_text("VALUE = 11")
    (tmp_path / "my stats.py").write_text(
        "import threading\n"
        "class Mechanism:\n"
        "    def __init__(self):\n"
        "        self.lock = threading.Lock()\n"
        "    def __call__(self, data):\n"
        "        import imported_late\n"
        "        return imported_late.VALUE\n"
        "mechanism = Mechanism()\n"
    )
    assert outputs(executor(load_callable("my stats.py:mechanism", tmp_path)), []) == [11]


def test_a_local_object_without_a_pickle_is_refused_with_the_remedy(executor):
    with pytest.raises(CouldNotTest, match=r"cannot be sent to workers.*lock.*top of a module"):
        executor(Locked().count, workers=1)


def test_a_module_that_fails_in_the_worker_gives_its_traceback(executor, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "only once.py").write_text(
        "import os\nos.mkdir(__file__ + '.ran')\ndef mechanism(data): return 0\n"
    )
    with pytest.raises(CouldNotTest, match=r"(?s)could not load.*os\.mkdir.*FileExistsError"):
        executor(load_callable("only once.py:mechanism", tmp_path), workers=1)
