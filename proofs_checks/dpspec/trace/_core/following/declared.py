"""Functions that the user declares to be one step, with a claim of their own."""

import functools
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
from dpspec._values.objects import signature
from dpspec.definitions import InputError
from dpspec.definitions._errors import brief
from dpspec.trace._core.accounting import costs

from . import marks
from .arithmetic import as_numbers
from .contents import Contents, Reader, fingerprint
from .noise import SAME_SCALE, Array
from .outputs import files_named
from .paths import Placement
from .run import Run, followed
from .steps import Measured, Mismatch, gaps
from .tensors import numbers_of

P = ParamSpec("P")
R = TypeVar("R")
Parameter = float | Fraction | str | Callable[..., float]
Norm = Literal["l1", "l2", "linf", "records"]

_ORDERS = {"l1": 1, "l2": 2, "linf": np.inf}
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

    A trace takes the claim on trust, and measures how far the input moves. A move of up to
    `sensitivity` costs the whole claim, and one of up to k times as far costs that of a group of k.
    The other arguments must not depend on the data. Outside a trace the function is unchanged.

    Args:
        epsilon, delta, rho, mu, sensitivity: each a number, the name of one of the function's
            parameters, or a function that is called with the same arguments.
        norm: "l1", "l2" or "linf" for numbers, or "records" for the count of records added and
            removed.
        value: the parameter that holds the input, if it is not the first (after `self`).
    """
    one_of(norm, "norm", (*_ORDERS, "records"))
    declared = {
        "epsilon": epsilon,
        "delta": delta,
        "rho": rho,
        "mu": mu,
        "sensitivity": sensitivity,
    }

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        declaration = _Declaration(function, declared, norm, value)
        return followed(function, declaration.run_as_step)

    return decorate


class _Declaration:
    def __init__(
        self, function: Callable[..., Any], declared: dict[str, Any], norm: Norm, value: str | None
    ) -> None:
        self._name = getattr(function, "__name__", type(function).__name__)
        try:
            self._signature = signature(function)
        except (TypeError, ValueError):
            raise InputError(
                f"@step cannot read the parameters of {brief(function)}. Wrap it in a function."
            ) from None
        names = [name for name in self._signature.parameters if name not in ("self", "cls")]
        self._function, self._declared, self._norm = function, declared, norm
        self._words: set[str] = set()
        self._left: Contents = {}
        """The parts of its surroundings that it changes, as its last call left them."""
        self._value = value or next(iter(names), "")
        named = [text for text in declared.values() if _is_name(text)]
        for name in (self._value, *named):
            if name not in names:
                raise InputError(
                    f"@step needs the parameter {name or 'for its input'!r}, which {self._name}"
                    f"({', '.join(names)}) lacks. Name one of its parameters."
                )
        # What is known now is checked now.
        self._terms({k: 0.5 if _is_name(v) or callable(v) else v for k, v in declared.items()})

    @staticmethod
    def _terms(numbers: dict[str, Any]) -> tuple[PrivacyClaim, float]:
        sensitivity = real(numbers.pop("sensitivity"), "sensitivity")
        if sensitivity < 0:
            raise InputError(f"sensitivity={sensitivity} is negative. Pass a distance.")
        return PrivacyClaim.parse(**numbers), sensitivity

    def run_as_step(self, run: Run, function: Any, /, *args: Any, **options: Any) -> Any:
        args = tuple(map(marks.plain, args))
        options = {name: marks.plain(given) for name, given in options.items()}
        bound = self._signature.bind(*args, **options)
        bound.apply_defaults()
        if isinstance(bound.arguments[self._value], Iterator):
            bound.arguments[self._value] = list(bound.arguments[self._value])
        call = functools.partial(function, *bound.args, **bound.kwargs)
        with run.own_work(self._name):
            try:
                # Before the call, which may edit its arguments.
                given = self._given(dict(bound.arguments), args, options)
            except InputError as error:
                raise run.refusal(f"@step on {self._name}: {error}") from None

        def afterwards() -> Call:
            # What it has left itself, such as a count of its calls, does not come from the data.
            kept = {p: text for p, text in given.others.items() if self._left.get(p) != text}
            now = self._readable(bound.arguments)
            self._left = {
                p: text for p, text in now.items() if p in self._left or given.others.get(p) != text
            }
            return attrs.evolve(given, others=kept)

        return run.whole_step(f"{self._name}()", call, afterwards)

    def _given(self, arguments: dict[str, Any], args: Any, options: Any) -> "Call":
        def number(term: Any) -> Any:
            if callable(term):
                return term(*args, **options)
            return arguments[term] if _is_name(term) else term

        claim, sensitivity = self._terms({k: number(v) for k, v in self._declared.items()})
        value = arguments[self._value]
        labels, held = _records(value) if self._norm == "records" else _numbers(value)
        others = self._readable(arguments)
        return Call(self._name, claim, sensitivity, self._norm, labels, held, others)

    def _readable(self, arguments: dict[str, Any]) -> Contents:
        """Return all that the function can read beside its input, by the names that it uses."""
        roots = {name: given for name, given in arguments.items() if name != self._value}
        roots[self._name] = self._function
        while True:
            known, reader = len(self._words), Reader(words=self._words)
            for name, root in roots.items():
                reader.read(root, name)
            if len(self._words) == known:
                return reader.contents | files_named(reader)


def _is_name(term: object) -> bool:
    return isinstance(term, str) and term.isidentifier()


def _numbers(value: Any) -> tuple[Hashable, Array]:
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
    numbers = numbers_of(result) if is_numeric else None
    if (
        numbers is None
        or numbers.dtype.kind not in "if"
        or (is_scattered and random.random() < 1 / 2)
    ):
        return result
    with np.errstate(all="ignore"):
        return result * 0 + np.asarray(number).astype(numbers.dtype).item()


@attrs.frozen(eq=False)
class Call:
    """What a declared step was called with."""

    name: str
    claim: PrivacyClaim
    sensitivity: float
    norm: Norm
    labels: Hashable
    value: Any
    others: Contents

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
        for name, other in self.others.items():
            if recorded.others.get(name, other) != other:
                raise Mismatch("scale-differs", f"beside its input, `{name}` differs")
        if self.labels != recorded.labels:
            raise Mismatch("shape-differs", "its input has other labels")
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
