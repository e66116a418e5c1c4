"""Tracing named pairs with no time limit, so that a loaded machine changes nothing."""

import linecache
from pathlib import Path

from dpspec.audit import pairs
from dpspec.trace import trace

ONE_MORE = ([0.25, 0.5], [0.25, 1.0, 0.5])


def traced(mechanism, pair=ONE_MORE, **options):
    claim = {} if options.keys() & {"epsilon", "rho", "mu"} else {"epsilon": 1}
    settings = {"max_seconds": None, "seed": 0, "confirm": False}
    return trace(mechanism, pairs([pair]), **claim | settings | options)


def source_at(where):
    return linecache.getline(str(Path(where.file).resolve()), where.line)
