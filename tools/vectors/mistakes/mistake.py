"""What a porting mistake is."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import attrs

from dpspec.conformance._encodings import encode
from dpspec.conformance._operations import Args, Operation
from dpspec.definitions import InputError
from dpspec.definitions._numbers import Exact

# Less than any gap between generated numbers, so `>= alpha + TINY_GAP` is `> alpha`.
TINY_GAP = Fraction(1, 10**40)


@attrs.frozen
class Mistake:
    """A way to get an operation wrong. `answer` is the operation with that mistake in it.

    `examples` are arguments that show a mistake which generated cases seldom do. With them, no
    more are searched for.
    """

    name: str
    description: str
    answer: Callable[..., Any]
    examples: Sequence[Args] = ()

    def is_caught_by(self, operation: Operation, args: Args, expected: object) -> bool:
        """Return whether a port with this mistake would fail on these valid arguments."""
        try:
            result = encode(self.answer(*operation.read(args)))
        except InputError:
            return True
        return operation.what_is_wrong(args, result, expected) is not None


def in_floats(numbers: Sequence[Exact]) -> list[Fraction]:
    """Return the nearest float to each number."""
    return [Fraction(float(number)) for number in numbers]
