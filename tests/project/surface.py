"""The public surface, a line for each name. `python -m tests.project.surface` records it."""

import importlib
import inspect
from pathlib import Path

from dpspec.cli._main import _dpspec

RECORD = Path(__file__).with_name("surface.txt")
PACKAGES = (
    "adapters "
    "audit claims claims.strategies definitions dimension exact learning mechanisms protocol trace"
)


def parameters(name, function):
    """A parameter that can be passed by position is listed with that position."""
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "" if parameter.kind is parameter.KEYWORD_ONLY else f"{position}: "
        if parameter.name != "self":
            yield f"{name}({place}{parameter.name})"


def members(name, kind):
    own = [base for base in kind.__mro__ if base.__module__.startswith("dpspec")]
    for member in {key for base in own for key in vars(base) if not key.startswith("_")}:
        yield f"{name}.{member}"
        if inspect.isfunction(value := getattr(kind, member, None)) or inspect.ismethod(value):
            yield from parameters(f"{name}.{member}", value)
    if any("__init__" in vars(base) for base in own):
        yield from parameters(name, kind)


def python_names():
    for package in PACKAGES.split():
        module = importlib.import_module(f"dpspec.{package}")
        for export in module.__all__:
            name, value = f"{module.__name__}.{export}", getattr(module, export)
            yield name
            yield from (members if inspect.isclass(value) else parameters)(name, value)


def command_lines():
    for name in _dpspec.list_commands(None):
        for parameter in _dpspec.get_command(None, name).params:
            yield from (
                f"dpspec {name} {flag}" for flag in parameter.opts + parameter.secondary_opts
            )


def surface():
    return {*python_names(), *command_lines()}


def recorded():
    return set(RECORD.read_text().splitlines())


if __name__ == "__main__":
    RECORD.write_text("\n".join(sorted(surface() | recorded())) + "\n")
