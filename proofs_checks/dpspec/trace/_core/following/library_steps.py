"""The `steps` of an adapter: a library's functions, each declared to be one step.

They are held to the rule of `@step`, that nothing but the input may depend on the data.
"""

import functools
import inspect
from collections.abc import Callable, Mapping
from random import Random
from types import ModuleType
from typing import Any

import attrs
import numpy as np

from dpspec._arguments import one_of, real
from dpspec._errors import CouldNotTest
from dpspec._registry import Adapter, adapter_of
from dpspec.definitions._errors import InputError, brief

from .contents import Contents, fingerprint
from .declared import NORMS, ClaimDeclaration, Declaration, DeclaredCall, labelled_numbers
from .mechanisms import labelled_choice
from .noise import ON_INTEGERS, TWO_SIDED
from .patching import Patches
from .paths import Placement
from .run import Run, followed
from .steps import EXACT_INTEGERS, Measured, NoisySum, WeightedChoice

_CLAIM_DEFAULTS = {"epsilon": None, "delta": 0, "rho": None, "mu": None, "sensitivity": 1}


@attrs.frozen(eq=False)
class _KnownCall(DeclaredCall):
    """A call whose distribution is declared, so that its loss follows from how its input moves."""

    step: NoisySum | WeightedChoice

    @property
    def law(self) -> NoisySum | WeightedChoice:
        return self.step

    def with_law(self, law: NoisySum) -> "_KnownCall":
        """Return the call on some of its entries, whose labels have been matched already."""
        return attrs.evolve(self, step=law, labels=None)

    def against(self, recorded: Any, result: Any) -> Measured:
        self.check_other_inputs(recorded)
        return self.step.against(recorded.step, result)

    def placed(self, result: Any, placement: Placement, random: Random) -> Any:
        if isinstance(self.step, NoisySum) and type(result) is list:
            return self.step.placed(np.array(result), placement, random).tolist()
        return self.step.placed(result, placement, random)


class _NoiseDeclaration(Declaration):
    family: Any

    def describe(self, value: Any, terms: dict[str, Any], others: Contents) -> _KnownCall:
        labels, numbers = labelled_numbers(value)
        if (scale := real(terms["scale"], "scale")) < 0:
            raise InputError(f"scale={scale} is negative. Pass the scale of the noise.")
        is_discrete = self.family in ON_INTEGERS
        if is_discrete and numbers.dtype.kind == "f" and (abs(numbers) >= EXACT_INTEGERS).any():
            raise InputError(f"Its input {brief(value)} is too large. Keep it within 64 bits.")
        step = NoisySum(self.family, numbers, np.asarray(scale), np.asarray(float(is_discrete)))
        return _KnownCall(self.name, labels, others, step)

    def check_result(self, call: Any, result: Any) -> None:
        is_plain = isinstance(result, int | float | list | np.number | np.ndarray)
        if not is_plain or np.shape(result) != call.step.value.shape:
            raise CouldNotTest(
                f"The adapter of {self.adapter} says that {self.name} adds noise to its input, "
                f"but it returned {brief(result)}, which is no number, list or array of the same "
                "shape. Declare its claim instead."
            )


class _ChoiceDeclaration(Declaration):
    def describe(self, value: Any, terms: dict[str, Any], others: Contents) -> _KnownCall:
        logs = terms["log_weights"]
        if isinstance(logs, Mapping):
            step = labelled_choice(list(logs), list(logs.values()))
        else:
            step = WeightedChoice(np.array(logs, dtype=float).reshape(1, len(logs)))
        return _KnownCall(self.name, None, others, step)

    def check_result(self, call: Any, result: Any) -> None:
        if call.step.labels is not None:
            is_outcome = fingerprint(result) in call.step.labels
        else:
            is_outcome = isinstance(result, int | np.integer) and int(result) in range(
                call.step.logs.size
            )
        if not is_outcome:
            raise CouldNotTest(
                f"The adapter of {self.adapter} says that {self.name} chooses by `log_weights`, "
                f"but it returned {brief(result)}, which is no index or key of them. Give a dict "
                "from each result to its log-weight."
            )


def _declaration(function: Any, described: Mapping[str, Any]) -> Declaration:
    terms = dict(described)
    value = terms.pop("value", None)
    if terms.keys() == {"noise", "scale"}:
        one_of(family := terms.pop("noise"), "noise", TWO_SIDED)
        declaration = _NoiseDeclaration(function, terms, value)
        declaration.family = family
        return declaration
    if terms.keys() == {"log_weights"}:
        return _ChoiceDeclaration(function, terms, value)
    if not terms or terms.keys() - {"norm", *_CLAIM_DEFAULTS}:
        raise InputError(
            f"The keys {list(terms)} describe no step. Give noise and scale, or log_weights, or "
            "the keywords of @step."
        )
    one_of(norm := terms.pop("norm", "l1"), "norm", NORMS)
    return ClaimDeclaration(function, _CLAIM_DEFAULTS | terms, value, norm)


def follow(patches: Patches, adapter: Adapter, library: ModuleType) -> None:
    for path, described in adapter.steps.items():
        *parents, name = path.split(".")
        owner: Any = functools.reduce(getattr, parents, library)
        held = inspect.getattr_static(owner, name)
        is_wrapped = isinstance(held, staticmethod | classmethod)
        function = held.__func__ if is_wrapped else getattr(owner, name)
        is_in_place = isinstance(owner, type | ModuleType) and not isinstance(function, type)
        if not is_in_place or not callable(function):
            raise InputError(f"{path} is no function of a module or a class")
        home = owner.__module__ if isinstance(owner, type) else owner.__name__
        if (other := adapter_of(home)) is not None and other.source != adapter.source:
            raise InputError(f"{path} is part of {other.library}, which has its own adapter")
        declaration = _declaration(function, described)
        declaration.adapter = adapter.library
        stand_in = followed(function, _handler(adapter, owner, declaration))
        patches.set(owner, name, wrapped := type(held)(stand_in) if is_wrapped else stand_in)
        patches.stand_ins[id(held)] = wrapped
        patches.rebound_functions[id(function)] = stand_in
        if isinstance(owner, type):
            patches.rebound_types += (owner,)


def _handler(adapter: Adapter, owner: Any, step: Declaration) -> Callable[..., Any]:
    def call(run: Run, real: Any, /, *args: Any, **options: Any) -> Any:
        with run.own_work(adapter.library):
            adapter.check_release()
            if isinstance(owner, type) and args:
                kind = args[0] if isinstance(args[0], type) else type(args[0])
                _check_subclass(kind, owner, step.name)
        return step.run_as_step(run, real, *args, **options)

    return call


def _check_subclass(kind: type, owner: type, step: str) -> None:
    """The adapter describes the library's own class. A subclass may draw other noise."""
    if not issubclass(kind, owner):
        return
    for subclass in (each for each in kind.__mro__ if each not in owner.__mro__):
        for name in vars(subclass):
            # An override of the step itself is ordinary code, which is followed like any other.
            if name != step and not name.startswith("__") and hasattr(owner, name):
                raise CouldNotTest(
                    f"{subclass.__name__} replaces `{name}` of {owner.__name__}, so its noise is "
                    "not known. Declare it with @step."
                )
