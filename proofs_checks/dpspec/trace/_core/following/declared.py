"""Functions that the user declares to be one step, with a claim of their own."""

import abc
import contextlib
import functools
import inspect
import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from fractions import Fraction
from random import Random
from typing import Any, Literal, ParamSpec, TypeVar

import attrs
import numpy as np

from dpspec._arguments import one_of, real
from dpspec._claim.claim import PrivacyClaim
from dpspec._errors import CouldNotTest
from dpspec._values.objects import signature
from dpspec.definitions._errors import InputError, brief
from dpspec.trace._core.accounting import costs

from . import marks
from .arithmetic import as_numbers
from .contents import Contents, Reader, fingerprint
from .noise import SAME_SCALE, Array
from .outputs import files_named
from .paths import Placement
from .run import Run, followed
from .steps import Measured, Mismatch, StepInput, gaps

P = ParamSpec("P")
R = TypeVar("R")
Parameter = float | Fraction | str | Callable[..., float]
Norm = Literal["l1", "l2", "linf", "records"]

_ORDERS = {"l1": 1, "l2": 2, "linf": np.inf}
NORMS = (*_ORDERS, "records")
_ROUNDING = 1e-6


def step(
    *,
    epsilon: Parameter | None = None,
    delta: Parameter = 0,
    rho: Parameter | None = None,
    mu: Parameter | None = None,
    sensitivity: Parameter = 1,
    norm: Norm = "l1",
    value: str | None = None,
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Declare a function to meet a claim for inputs at most `sensitivity` apart in a `norm`.

    A trace charges the claim, and measures how far the input moves. A move of up to
    `sensitivity` costs the whole claim, and one of up to k times as far costs that of a group of k.
    The other arguments must not depend on the data. Outside a trace the function is unchanged.

    Before a pass, the function is checked alone on inputs that it was seen to get: it is followed
    inside, and audited briefly where that does not settle its claim.

    Args:
        epsilon, delta, rho, mu, sensitivity: each a number, the name of one of the function's
            parameters, or a function that is called with the same arguments.
        norm: "l1", "l2" or "linf" for numbers, or "records" for the count of records added and
            removed.
        value: the parameter that holds the input, if it is not the first (after `self`).
    """
    one_of(norm, "norm", NORMS)
    terms = {"epsilon": epsilon, "delta": delta, "rho": rho, "mu": mu, "sensitivity": sensitivity}

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        return followed(function, ClaimDeclaration(function, terms, value, norm).run_as_step)

    return decorate


class Declaration(abc.ABC):
    """A function that is one step. Its `terms` are numbers, or say how a call gives them."""

    adapter: str | None = None

    def __init__(self, function: Any, terms: Mapping[str, Any], value: str | None) -> None:
        self.name = getattr(function, "__name__", type(function).__name__)
        self._function, self._terms = function, terms
        self._signature = _signature(function, terms)
        self._words: set[str] = set()
        self._own_changes: Contents = {}
        """The parts of its surroundings that it changes, as its last call left them."""
        names = [name for name in self._signature.parameters if name not in ("self", "cls")]
        self._value = value or next(iter(names), "")
        for name in (self._value, *filter(_is_name, terms.values())):
            if name not in names:
                raise InputError(
                    f"@step needs the parameter {name or 'for its input'!r}, which {self.name}"
                    f"({', '.join(names)}) lacks. Name one of its parameters."
                )

    @abc.abstractmethod
    def describe(self, value: Any, terms: dict[str, Any], others: Contents) -> "DeclaredCall":
        """Return a call on this input, with the terms as its arguments give them."""

    def check_result(self, call: "DeclaredCall", result: Any) -> None:  # noqa: B027
        """Raise CouldNotTest if the function cannot be what it is declared to be."""

    def run_as_step(self, run: Run, function: Any, /, *args: Any, **options: Any) -> Any:
        if run.facts.follows_declared and self.adapter is None:
            return run.users_call(lambda: function(*args, **options))
        args = tuple(map(marks.plain, args))
        options = {name: marks.plain(given) for name, given in options.items()}
        bound = self._signature.bind(*args, **options)
        bound.apply_defaults()
        if isinstance(bound.arguments[self._value], Iterator):
            bound.arguments[self._value] = list(bound.arguments[self._value])
        with run.own_work(self.name):
            try:
                # Before the call, which may edit its arguments.
                given = self._given(dict(bound.arguments), args, options)
            except InputError as error:
                declarer = f"The adapter of {self.adapter}" if self.adapter else "@step"
                raise run.refusal(f"{declarer} on {self.name}: {error}") from None
            if run.script.on_declared is not None:
                run.script.on_declared(run, function, bound, self._value)

        def checked_call() -> Any:
            nonlocal given
            result = function(*bound.args, **bound.kwargs)
            with run.own_work(self.name):
                self.check_result(given, result)
                if self.adapter is None:
                    with contextlib.suppress(CouldNotTest):
                        given = attrs.evolve(given, returned=hash(fingerprint(result)))
            return result

        def afterwards() -> DeclaredCall:
            # What it changes itself, such as a count of its calls, does not come from the data.
            kept = {p: text for p, text in given.others.items() if self._own_changes.get(p) != text}
            now = self._readable(bound.arguments)
            self._own_changes = {
                p: text
                for p, text in now.items()
                if p in self._own_changes or given.others.get(p) != text
            }
            setting = getattr(function, "__code__", None), hash(frozenset(given.others.items()))
            return attrs.evolve(given, others=kept, adapter=self.adapter, setting=setting)

        return run.whole_step(f"{self.name}()", checked_call, afterwards)

    def _given(self, arguments: dict[str, Any], args: Any, options: Any) -> "DeclaredCall":
        def evaluated(term: Any) -> Any:
            if callable(term):
                return term(*args, **options)
            return arguments[term] if _is_name(term) else term

        terms = {name: evaluated(term) for name, term in self._terms.items()}
        return self.describe(arguments[self._value], terms, self._readable(arguments))

    def _readable(self, arguments: dict[str, Any]) -> Contents:
        """Return all that the function can read beside its input, by the names that it uses."""
        roots = {name: given for name, given in arguments.items() if name != self._value}
        roots[self.name] = self._function
        while True:
            known, reader = len(self._words), Reader(words=self._words)
            for name, root in roots.items():
                reader.read(root, name)
            if len(self._words) == known:
                return reader.contents | files_named(reader)


class ClaimDeclaration(Declaration):
    def __init__(
        self, function: Any, terms: Mapping[str, Any], value: str | None, norm: Norm
    ) -> None:
        super().__init__(function, terms, value)
        self._norm = norm
        # The terms that are known now are checked now.
        _claim({k: 0.5 if _is_name(v) or callable(v) else v for k, v in terms.items()})

    def describe(self, value: Any, terms: dict[str, Any], others: Contents) -> "Call":
        labels, held = _records(value) if self._norm == "records" else labelled_numbers(value)
        return Call(self.name, labels, others, *_claim(terms), self._norm, held)


def _claim(terms: dict[str, Any]) -> tuple[PrivacyClaim, float]:
    sensitivity = real(terms.pop("sensitivity"), "sensitivity")
    if sensitivity < 0:
        raise InputError(f"sensitivity={sensitivity} is negative. Pass a distance.")
    return PrivacyClaim.parse(**terms), sensitivity


def _signature(function: Any, terms: Mapping[str, Any]) -> inspect.Signature:
    """A native function may hide its parameters. A term that is a function has the same ones."""
    for each in (function, *filter(callable, terms.values())):
        with contextlib.suppress(TypeError, ValueError):
            return signature(each)
    raise InputError(
        f"@step cannot read the parameters of {brief(function)}. Wrap it in a function."
    )


def _is_name(term: object) -> bool:
    return isinstance(term, str) and term.isidentifier()


def labelled_numbers(value: Any) -> tuple[Hashable, Array]:
    labels = None
    if isinstance(value, Mapping):
        labels, value = repr(list(value)), list(value.values())
    elif hasattr(value, "iloc"):
        axes = [(axis.names, axis.tolist()) for axis in value.axes]
        labels = repr([axes, value.name if value.ndim == 1 else None, value.attrs])
    elif isinstance(value, np.ma.MaskedArray):
        labels = fingerprint(np.ma.getmaskarray(value))
    numbers = as_numbers(value.detach().cpu() if hasattr(value, "detach") else value)
    if numbers is None:
        raise InputError(
            f"Its input {brief(value)} is no array of numbers. For a dataset, pass norm='records'."
        )
    return labels, numbers.copy()


def _records(value: Any) -> tuple[Hashable, Counter[str]]:
    # With no rows, a frame still has its columns, their types and their categories.
    empty = value.head(0) if hasattr(value, "head") else None
    labels = fingerprint(empty.reset_index(drop=True) if hasattr(empty, "iloc") else empty)  # type: ignore[union-attr]
    # An index of plain numbers only says where a record stood.
    if hasattr(value, "iloc") and (value.index.dtype.kind != "i" or value.index.name is not None):
        value = value.reset_index(allow_duplicates=True)
    if hasattr(value, "itertuples"):
        value = value.itertuples(index=False, name=None)
    elif hasattr(value, "iter_rows"):
        value = value.iter_rows()
    elif isinstance(value, Mapping):
        value = value.items()
    try:
        return labels, Counter(map(fingerprint, value))
    except TypeError:
        raise InputError(f"Its input {brief(value)} holds no records. Pass another norm.") from None


def _filled(result: Any, number: float, random: Random, is_scattered: bool) -> Any:
    """Return a result of the same form, with this in place of its numbers or of some of them."""
    fill = functools.partial(_filled, number=number, random=random, is_scattered=is_scattered)
    if type(result) is dict:
        return {key: fill(part) for key, part in result.items()}
    if type(result) in (list, tuple):
        return type(result)(map(fill, result))
    # numpy reads None and some texts as numbers too.
    is_numeric = isinstance(result, int | float) or hasattr(result, "shape")
    numbers = marks.numbers_of(result) if is_numeric else None
    if (
        numbers is None
        or numbers.dtype.kind not in "if"
        or (is_scattered and random.random() < 1 / 2)
    ):
        return result
    with np.errstate(all="ignore"):
        return result * 0 + np.asarray(number).astype(numbers.dtype).item()


@attrs.frozen(eq=False)
class DeclaredCall(StepInput):
    """One call of a declared step: the `labels` of its input, and all the `others` it can read."""

    name: str
    labels: Hashable
    others: Contents
    adapter: str | None = attrs.field(default=None, kw_only=True)
    """The library whose adapter declared it, unless the user did so with @step."""
    setting: Hashable = attrs.field(default=None, kw_only=True)
    """Tells apart calls that run other code or read other things, their own changes included."""
    returned: int | None = attrs.field(default=None, kw_only=True)
    """A hash of its own result, which a replay replaces."""

    def check_other_inputs(self, recorded: "DeclaredCall") -> None:
        for name, other in self.others.items():
            if recorded.others.get(name, other) != other:
                raise Mismatch("scale-differs", f"beside its input, `{name}` differs")
        if self.labels != recorded.labels:
            raise Mismatch("shape-differs", "its input has other labels")


@attrs.frozen(eq=False)
class Call(DeclaredCall):
    """A call of a function that is declared to meet a claim."""

    claim: PrivacyClaim
    sensitivity: float
    norm: Norm
    value: Any

    def placed(self, result: Any, placement: Placement, random: Random) -> Any:
        if not placement.is_beyond or placement.target is None:
            return result
        return _filled(result, placement.target + placement.side, random, placement.is_scattered)

    def against(self, recorded: "Call", result: Any) -> Measured:
        is_alike = math.isclose(self.sensitivity, recorded.sensitivity, rel_tol=SAME_SCALE)
        if self.claim != recorded.claim or not is_alike:
            terms = (
                f"{each.claim} at sensitivity {each.sensitivity:g}" for each in (recorded, self)
            )
            raise Mismatch("scale-differs", " against ".join(terms))
        self.check_other_inputs(recorded)
        shift, size = self._shift(recorded)
        if shift == 0:
            return Measured("declared", size, self.sensitivity)
        # A path from one input to the other goes by whole records.
        stride = math.floor(self.sensitivity) if self.norm == "records" else self.sensitivity
        if stride == 0:
            raise Mismatch("no-noise", f"it moved by {shift:.6g}")
        distance = math.ceil(min(shift / stride * (1 - _ROUNDING), 1 / SAME_SCALE))
        return Measured(
            "declared", size, self.sensitivity, shift, costs.Declared(self.claim, distance)
        )

    def _shift(self, recorded: "Call") -> tuple[float, int]:
        if self.norm == "records":
            changed = (self.value - recorded.value) + (recorded.value - self.value)
            return float(changed.total()), 1
        _, shifts = gaps(recorded.value, self.value, self.sensitivity)
        with np.errstate(over="ignore"):
            length = np.linalg.norm(shifts.ravel(), _ORDERS[self.norm]) if shifts.size else 0.0
        return float(length), shifts.size
