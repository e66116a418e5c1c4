"""Finding a function by its file or module."""

import statistics
import sys

import pytest

from dpspec._calling.loading import load_callable
from dpspec.definitions import InputError

FILES = {
    "beside.py": "ANSWER = 7",
    "plain.py": "import beside\nclass Box:\n    f = staticmethod(lambda: beside.ANSWER)",
    "statistics.py": "from statistics import median\ndef f(): return median([7])",
    "my file-2.py": "from beside import ANSWER\ndef f(): return ANSWER",
    "shop/__init__.py": "",
    "shop/rates.py": "ANSWER = 7",
    "shop/totals.py": "from .rates import ANSWER\ndef f(): return ANSWER",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.mark.parametrize(
    "reference",
    [
        *("plain.py:Box.f", "plain:Box.f", "statistics.py:f", "my file-2.py : f"),
        *("shop/totals.py:f", "shop\\totals.py:f", "shop.totals:f"),
    ],
)
def test_a_function_is_found_with_the_modules_that_it_imports(folder, reference):
    assert load_callable(reference, folder)() == 7
    assert sys.modules["statistics"] is statistics


def test_what_is_no_function_is_refused(folder):
    with pytest.raises(InputError, match="of type int"):
        load_callable("beside.py:ANSWER", folder)
