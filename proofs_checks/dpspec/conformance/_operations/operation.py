"""What an operation of the protocol is."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import attrs

from dpspec.definitions import InputError

from .._encodings import Encoding, encode, record
from .dice import Dice

Args: TypeAlias = dict[str, Any]
"""The `args` of a request, in JSON."""
Generator: TypeAlias = Callable[[Dice], dict[str, Any]]
"""Makes the arguments of a request. The vectors drive it by a hash, and `conform` by Hypothesis."""


@attrs.frozen
class Operation:
    """A function of the reference, with the encodings of its arguments and its result.

    `reference` takes the arguments in the order of `arguments`. Where several answers are right,
    `check` takes an answer, one right answer and the arguments, and raises InputError with what is
    wrong with the first. `since` is the version of the specification that added it.
    """

    name: str
    arguments: Mapping[str, Encoding]
    result: Encoding
    reference: Callable[..., Any]
    generate: Generator | None = None
    check: Callable[..., None] | None = None
    since: int = 1

    def random_request(self, dice: Dice) -> Args:
        """Return arguments for it. Now and then the right answer to them is an error."""
        assert self.generate, "An operation that is tested by its law has fixed settings instead."
        args: Args = encode(self.generate(dice))
        return args

    def read(self, args: object) -> list[Any]:
        """Return the arguments that `args` stands for, or raise InputError."""
        return list(record(self.arguments).read(args, "args").values())

    def answer(self, args: object) -> Any:
        """Return the reference's result in JSON, or raise InputError."""
        return encode(self.reference(*self.read(args)))

    def what_is_wrong(self, args: Args, result: object, expected: object) -> str | None:
        """Return what is wrong with `result`, if anything, given one right result."""
        try:
            given, right = self.result.read(result, "result"), self.result.read(expected, "result")
            if self.check:
                self.check(given, right, *self.read(args))
            elif given != right:
                return "The result is not the reference's."
        except InputError as error:
            return str(error)
        return None
