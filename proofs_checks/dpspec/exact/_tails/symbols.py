"""Coins whose noise is a symbol, and a transcript of all that a mechanism computes from it.

A draw z first reaches a computation as z + c, for some integer c, its offset. The transcript uses
y = z + c, so it is the same on two datasets if only the offsets depend on the data.
"""

import math
import operator
import sys
from collections.abc import Callable, Hashable
from fractions import Fraction
from typing import Any, NamedTuple, NoReturn, TypeAlias, TypeVar

from dpspec.definitions import InputError
from dpspec.definitions._numbers import RationalLike

from .._outputs import identity
from .._path_coins import PathCoins, Tosses
from .._stand_ins import StandIn
from .._tosses import NoiseLaw, PathStep, Toss

T = TypeVar("T")

# Both answers to a comparison are followed, and neither takes any of the path's probability.
BRANCH = Toss(("comparison", None), (True, False), None, 1)
_CONSTANTS = int, bool, float, Fraction
_MAX_POWER = 64
_MAX_EVENTS = 100_000


class CannotBoundTails(InputError):
    """The message says why, and completes the sentence "the mechanism ..."."""


class FixedNumber(NamedTuple):
    """A number that does not depend on the noise. 1 == 1.0 and 0.0 == -0.0, so more is kept."""

    kind: type
    value: Any
    text: str


class Reference(NamedTuple):
    """The value of an earlier draw or operation, counting only those, plus an integer."""

    place: int
    added: int


class NoiseDraw(NamedTuple):
    """The first use of a draw, whose value is y."""

    noise: NoiseLaw


class SymbolicOperation(NamedTuple):
    """Arithmetic or a comparison. It may raise an exception, which nothing may then catch."""

    function: Callable[..., Any]
    operands: tuple[FixedNumber | Reference, ...]


class Answer(NamedTuple):
    """The outcome that this path assumes for the preceding comparison."""

    holds: bool


class Tossed(NamedTuple):
    """The outcome of a toss that has finitely many outcomes."""

    method: str
    outcome: Hashable


Event: TypeAlias = NoiseDraw | SymbolicOperation | Answer | Tossed


class InliningCoins(PathCoins):
    """Coins that run a sub-sampler inline, since it may draw noise."""

    def sample_from(self, sampler: Callable[..., T], /, *args: Any) -> T:
        return sampler(*args, self)


class SymbolicCoins(InliningCoins):
    """Coins that hand out a `Symbol` for each draw of noise."""

    def __init__(self, path: PathStep | None, tosses: Tosses) -> None:
        super().__init__(path, tosses)
        self.events: list[Event] = []
        self.first_uses: dict[int, Reference] = {}
        """Each `NoiseDraw`'s place and its c, by how many draws came before it, used or not."""
        self.drawn = 0
        self.is_tossing = False
        self.on_first_draw: Callable[[Any], None] = lambda frame: None
        self.values: list[Any] | None = None
        """If set, the value of each `Reference`, which a symbol then stands for as an output."""
        self._places = 0

    def _noise(self, method: str, parameter: RationalLike) -> Any:
        try:
            noise = NoiseLaw.of(method, parameter)
        except InputError as error:
            self.refuse(error)
        if not self.drawn:
            self.on_first_draw(sys._getframe())
        self.drawn += 1
        return Symbol(self, int, 0, draw=(self.drawn - 1, noise))

    def _merged_outcome(self, method: str, sampler: Any, args: tuple[Any, ...]) -> Any:
        self.is_tossing = True
        try:
            return super()._merged_outcome(method, sampler, args)
        finally:
            self.is_tossing = False

    def _outcome(self, method: str, argument: object, toss: Toss | None = None) -> Any:
        if toss and toss.is_cut:
            self.refuse(CannotBoundTails("has a rejection loop with infinitely many outcomes"))
        outcome = super()._outcome(method, argument, toss)
        self.events.append(Answer(outcome) if toss is BRANCH else Tossed(method, _label(outcome)))
        return outcome

    def record(self, event: NoiseDraw | SymbolicOperation) -> int:
        """Note an event that has a value, and return its place."""
        if self._finished or len(self.events) > _MAX_EVENTS:
            self.refuse(CannotBoundTails("does too many operations on its noise"))
        if self.is_tossing:
            self.refuse(CannotBoundTails("uses a noisy value inside a rejection loop"))
        self.events.append(event)
        self._places += 1
        return self._places - 1

    def first_use(self, draw: tuple[int, NoiseLaw], added: int) -> Reference:
        """Return z + `added` in terms of y, which this defines if z is yet unused."""
        number, noise = draw
        if number not in self.first_uses:
            self.first_uses[number] = Reference(self.record(NoiseDraw(noise)), added)
        place, offset = self.first_uses[number]
        return Reference(place, added - offset)

    def branch(self) -> bool:
        """Return the answer that this path takes the last comparison to have."""
        return bool(self._outcome(*BRANCH.call, BRANCH))


def _label(outcome: Any) -> Hashable:
    return outcome if type(outcome) is int else repr(outcome)


def _arithmetic(function: Callable[..., Any], *, reflected: bool = False) -> Any:
    def method(self: "Symbol", *others: Any) -> "Symbol":
        return self._apply(function, *((*others, self) if reflected else (self, *others)))

    return method


def _comparison(function: Callable[[Any, Any], bool]) -> Any:
    def method(self: "Symbol", other: Any) -> bool:
        # `count + z > 3` and `z > 3 - count` must give the same transcript.
        self._apply(function, *((self - other, 0) if self._shifts_by(other) else (self, other)))
        return self._coins.branch()

    return method


class Symbol(StandIn):
    """A draw plus an integer, or the value of an `SymbolicOperation`."""

    def __init__(
        self,
        coins: SymbolicCoins,
        kind: type,
        number: int,
        draw: tuple[int, NoiseLaw] | None = None,
    ) -> None:
        # `number` is the integer added to the draw, or else the operation's place.
        self._coins, self._type, self._number, self._draw = coins, kind, number, draw

    def _unfollowed(self, use: str) -> NoReturn:
        self._coins.refuse(CannotBoundTails(f"takes a noisy value and {use}"))

    def _kind(self) -> type:
        return self._type

    def _as_output(self) -> Hashable:
        result = self._result()
        if (values := self._coins.values) is None:
            return Symbol, result
        return identity(value_of(result, values))

    def _result(self) -> Reference:
        if self._draw:
            return self._coins.first_use(self._draw, self._number)
        return Reference(self._number, 0)

    def _shifts_by(self, other: Any) -> bool:
        return self._draw is not None and type(other) in (int, bool)

    def _operand(self, value: Any) -> FixedNumber | Reference:
        kind = type(value)
        if kind is Symbol and value._coins is self._coins:
            return value._result()  # type: ignore[no-any-return]
        if kind not in _CONSTANTS:
            self._unfollowed(f"combines it with a {kind.__name__}")
        return FixedNumber(kind, value, repr(value) if kind is float else "")

    def _apply(self, function: Callable[..., Any], *values: Any) -> "Symbol":
        operands = tuple(map(self._operand, values))
        try:  # The type of a result depends on the types of the symbols, and not on their values.
            kind = type(function(*(v._type(1) if type(v) is Symbol else v for v in values)))
        except (ArithmeticError, TypeError, ValueError) as error:
            self._unfollowed(f"raises {error!r}")
        return Symbol(self._coins, kind, self._coins.record(SymbolicOperation(function, operands)))

    def __add__(self, other: Any) -> "Symbol":
        if self._shifts_by(other):
            return Symbol(self._coins, int, self._number + other, self._draw)
        return self._apply(operator.add, self, other)

    __radd__ = __add__

    def __sub__(self, other: Any) -> "Symbol":
        if self._shifts_by(other):
            return self.__add__(-other)
        return self._apply(operator.sub, self, other)

    def __rsub__(self, other: Any) -> "Symbol":
        if self._shifts_by(other):
            return self._apply(operator.neg, self - other)
        return self._apply(operator.sub, other, self)

    def __pow__(self, exponent: Any, modulus: Any = None) -> "Symbol":
        if type(exponent) is not int or not 0 <= exponent <= _MAX_POWER or modulus is not None:
            self._unfollowed("raises it to a power")
        return self._apply(operator.pow, self, exponent)

    def __int__(self) -> NoReturn:
        self._unfollowed("applies int to it (leave that out, or use round)")

    def __float__(self) -> NoReturn:
        self._unfollowed("applies float to it (write 1.0 * value instead)")

    def __bool__(self) -> bool:
        return bool(self != 0)

    __mul__, __rmul__ = _arithmetic(operator.mul), _arithmetic(operator.mul, reflected=True)
    __mod__, __rmod__ = _arithmetic(operator.mod), _arithmetic(operator.mod, reflected=True)
    __truediv__ = _arithmetic(operator.truediv)
    __rtruediv__ = _arithmetic(operator.truediv, reflected=True)
    __floordiv__ = _arithmetic(operator.floordiv)
    __rfloordiv__ = _arithmetic(operator.floordiv, reflected=True)
    __neg__, __pos__ = _arithmetic(operator.neg), _arithmetic(operator.pos)
    __abs__, __round__ = _arithmetic(abs), _arithmetic(round)
    __floor__, __ceil__ = _arithmetic(math.floor), _arithmetic(math.ceil)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __hash__ = StandIn.__hash__


def value_of(operand: FixedNumber | Reference, values: list[Any]) -> Any:
    """Return an operand's value, given those of the draws and operations so far."""
    if isinstance(operand, FixedNumber):
        return operand.value
    return values[operand.place] + operand.added if operand.added else values[operand.place]
