"""Tracing with no time limit, so that a loaded machine changes nothing."""

import contextlib
import importlib
import linecache
import sys
import tempfile
import textwrap
from pathlib import Path

from dpspec.audit import pairs
from dpspec.trace import trace

ONE_MORE = ([0.25, 0.5], [0.25, 1.0, 0.5])


def searched(mechanism, domain, **options):
    claim = {} if options.keys() & {"epsilon", "rho", "mu"} else {"epsilon": 1}
    settings = {"max_seconds": None, "seed": 0, "confirm": False}
    return trace(mechanism, domain, **claim | settings | options)


def traced(mechanism, pair=ONE_MORE, **options):
    return searched(mechanism, pairs([pair]), **options)


def source_at(where):
    return linecache.getline(str(Path(where.file).resolve()), where.line)


@contextlib.contextmanager
def imported(source, **others):
    """Yield a module with this source, which may import `others`."""
    sources = {"pipeline": source, **others}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in sources.items():
            Path(folder, f"{name}.py").write_text(textwrap.dedent(text), encoding="utf-8")
        sys.path.insert(0, folder)
        try:
            yield importlib.import_module("pipeline")
        finally:
            sys.path.remove(folder)
            for name in sources:
                sys.modules.pop(name, None)
