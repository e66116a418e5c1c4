"""The public surface, a line for each name. `python -m tests.project.surface` records it."""

import importlib.util
import inspect
import sys
from pathlib import Path
from unittest import mock

import click

from dpspec._pytest_plugin._run import MARKER
from dpspec._pytest_plugin._settings import pytest_addoption
from dpspec.cli._main import _dpspec

RECORD = Path(__file__).with_name("surface.txt")
PACKAGES = """adapters audit claims claims.strategies definitions dimension domains exact learning
    learning.sklearn mechanisms protocol trace"""
# Users get a domain from `datasets` and the like. Its methods are for the searches.
ONLY_FIELDS = {"dpspec.domains.Domain"}


def parameters(name, function):
    """A parameter that can be passed by position is listed with that position."""
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "" if parameter.kind is parameter.KEYWORD_ONLY else f"{position}: "
        if parameter.name != "self":
            yield f"{name}({place}{parameter.name})"


def members(name, kind):
    own = [base for base in kind.__mro__ if base.__module__.startswith("dpspec")]
    fields = {key for base in own for key in inspect.get_annotations(base)}
    others = set() if name in ONLY_FIELDS else {key for base in own for key in vars(base)}
    for member in (key for key in fields | others if not key.startswith("_")):
        yield f"{name}.{member}"
        if inspect.isfunction(value := getattr(kind, member, None)) or inspect.ismethod(value):
            yield from parameters(f"{name}.{member}", value)
    if any("__init__" in vars(base) for base in own):
        yield from parameters(name, kind)


def imported(package):
    """Import a package. The estimator's names are listed the same with or without scikit-learn."""
    name = f"dpspec.{package}"
    if package != "learning.sklearn":
        return importlib.import_module(name)
    bases = {base: type(base, (), {}) for base in ("BaseEstimator", "RegressorMixin")}
    stand_ins = {"sklearn.base": mock.Mock(**bases), "sklearn.utils.validation": mock.Mock()}
    spec = importlib.util.find_spec(name)
    module = importlib.util.module_from_spec(spec)
    with mock.patch.dict(sys.modules, stand_ins):
        spec.loader.exec_module(module)
    return module


def python_names():
    for package in PACKAGES.split():
        module = imported(package)
        for export in module.__all__:
            name, value = f"{module.__name__}.{export}", getattr(module, export)
            yield name
            yield from (members if inspect.isclass(value) else parameters)(name, value)


def command_lines(group=_dpspec, line="dpspec"):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield f"{line} {name}"
        for parameter in command.params:
            yield from (f"{line} {name} {x}" for x in parameter.opts + parameter.secondary_opts)
        if isinstance(command, click.Group):
            yield from command_lines(command, f"{line} {name}")


def pytest_options():
    pytest_addoption(parser := mock.Mock())
    yield from (f"pytest {call.args[0]}" for call in parser.getgroup().addoption.call_args_list)
    yield from (f"pytest -o {call.args[0]}" for call in parser.addini.call_args_list)
    yield f"pytest -m {MARKER}"


def surface():
    return {*python_names(), *command_lines(), *pytest_options()}


def recorded():
    return set(RECORD.read_text().splitlines())


if __name__ == "__main__":
    RECORD.write_text("\n".join(sorted(surface() | recorded())) + "\n")
