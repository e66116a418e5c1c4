"""One run on stand-ins: the steps that it is charged, and the refusal that may end it."""

import itertools
import sys
from collections.abc import Callable, Hashable, Mapping
from types import CodeType, FrameType, FunctionType
from typing import Any, Literal, NoReturn

import attrs

from dpspec.definitions._sensitivity import Statistic
from dpspec.trace._core.lines import Line

from .flow import Flow
from .influence import Influence

Law = Literal["laplace", "discrete-laplace", "gaussian", "choice", "threshold"]
Reason = tuple[str, Line]

_LONGEST_ERROR = 160
READING = (
    "An exact value is read here, so the result could show it. Add noise to it first, and use the "
    "noisy value."
)
_READS = [
    "bool",
    "int",
    "float",
    "complex",
    "index",
    "iter",
    "reversed",
    "contains",
    "len",
    "hash",
    "repr",
    "str",
    "format",
    "bytes",
    "sizeof",
    "dir",
    "round",
    "floor",
    "ceil",
    "trunc",
    "array",
    "reduce_ex",
    "copy",
    "deepcopy",
    "call",
    "enter",
    "getitem",
    "setitem",
    "delitem",
    "eq",
    "ne",
    "lt",
    "le",
    "gt",
    "ge",
    "neg",
    "pos",
    "abs",
    "invert",
]
BINARY_OPERATORS = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor"]


class Refused(BaseException):
    """No `except Exception` hides it, and the derivation remembers it if anything else does."""


@attrs.frozen
class Schema:
    """All that a certificate takes from the domain."""

    dtypes: Mapping[Any, Any]
    person: Any
    most_rows: int
    replaces: bool
    least_size: int


@attrs.frozen(eq=False)
class Charge:
    """Noise of a `scale` on a statistic, or for a choice or a threshold, the ε or δ as `scale`."""

    lines: tuple[Line, ...]
    law: Law
    scale: float
    reasons: tuple[Reason, ...]
    statistic: Statistic = attrs.field(factory=lambda: Statistic(()))
    reach: float = 0.0
    """How far any one of its numbers can move."""


class Derivation:
    """Every noisy value is made up, and lies near `level`."""

    def __init__(
        self,
        schema: Schema,
        level: float,
        is_own: Callable[[CodeType], bool],
        is_shadowed: Callable[[Any], bool],
        enter: Callable[[FrameType], None],
    ) -> None:
        self.schema, self.level = schema, level
        self.influence = Influence(is_own, is_private, is_shadowed, enter, self.refuse)
        self.charges: list[Charge] = []
        self.refusal: tuple[str, Line | None] | None = None
        self.overwritten: set[Hashable] = set()
        """What has been changed in place, and so may have changed under its other names."""
        self.flow = Flow.PUBLIC
        """What the rule that is being applied has put into its result."""
        self._names: dict[Hashable, int] = {}
        self._fresh = itertools.count(-1, -1)

    def refuse(self, reason: str, line: Line | None = None) -> NoReturn:
        self.refusal = self.refusal or (reason, line or next(iter(self.influence.lines()), None))
        raise Refused

    def name(self, *recipe: Hashable) -> int:
        """Return one name for all that is made by the same recipe, or a new one without."""
        return self._names.setdefault(recipe, len(self._names)) if recipe else next(self._fresh)


running: list[Derivation] = []


def current() -> Derivation:
    if not running:
        raise RuntimeError("The mechanism kept a stand-in for its table after the call.")
    return running[-1]


def refuse(reason: str) -> NoReturn:
    current().refuse(reason)


def require(condition: object, reason: str) -> None:
    if not condition:
        refuse(reason)


def because(words: str) -> tuple[Reason, ...]:
    return ((words, current().influence.lines()[0]),)


def charge(law: Law, scale: float, reasons: tuple[Reason, ...], *statistic: Any) -> None:
    run = current()
    run.charges.append(Charge(run.influence.lines(), law, scale, reasons, *statistic))


def rule(function: Callable[..., Any], name: str, depth: int = 1) -> Callable[..., Any]:
    """Return the function as the user's code may call it, from `depth` frames further out.

    Any error in it is a refusal.
    """

    def applied(*args: Any, **options: Any) -> Any:
        caller, run = sys._getframe(depth), current()
        if (module := caller.f_globals.get("__name__", "")).startswith("dpspec.adapters"):
            return function(*args, **options)
        # scipy scales and shifts the noise that it draws.
        if not run.influence.is_watched(caller) and not module.startswith("scipy.stats._"):
            refuse(f"The table is passed to {module or 'code without source'}, which has no rule.")
        outer, run.flow = run.flow, Flow.PUBLIC
        try:
            result = function(*args, **options)
        except Exception as error:
            words = str(error).rpartition("() ")[2][:_LONGEST_ERROR]
            refuse(f"There is no rule for `{name.strip('_')}` as it is called here ({words}).")
        run.influence.answer(result, run.flow)
        run.flow = outer
        return result

    return applied


class StandIn:
    """Something private. Its public methods are rules, and every other use of it is refused."""

    _noun = "this value"

    def __init_subclass__(cls) -> None:
        for name, method in list(vars(cls).items()):
            is_special = name.endswith("__") and name not in ("__init__", "__setattr__")
            if isinstance(method, property) and method.fget and not name.startswith("_"):
                setattr(cls, name, property(rule(method.fget, name)))
            elif isinstance(method, FunctionType) and (is_special or not name.startswith("_")):
                setattr(cls, name, rule(method, name))
        cls.__hash__ = _refuse_reading  # type: ignore[method-assign]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            refuse(f"There is no rule for the function that is given {self._noun}.")
        refuse(f"There is no rule for `.{name}` of {self._noun}.")

    def __setattr__(self, name: str, value: Any) -> None:
        if not sys._getframe(1).f_globals.get("__name__", "").startswith("dpspec.adapters"):
            refuse(f"There is no rule for setting `.{name}`. Use `rename`, or `table[name] = ...`.")
        object.__setattr__(self, name, value)


def _refuse_reading(*_: Any, **__: Any) -> NoReturn:
    refuse(READING)


def refuse_reading(kind: type) -> None:
    """Make every operator of a class a refusal, unless the class defines it."""
    binary = [side + name for name in (*BINARY_OPERATORS, "matmul", "divmod") for side in ("", "r")]
    for name in (*_READS, *binary):
        if vars(kind).get(f"__{name}__") is None:
            setattr(kind, f"__{name}__", _refuse_reading)


refuse_reading(StandIn)


def is_private(value: object) -> bool:
    return issubclass(type(value), StandIn)
