"""The chance of a false alarm, shared among all the tests of an audit."""

import attrs


@attrs.define
class ErrorBudget:
    """The error that no test has yet been given.

    A test takes its error before its first draw and never hands any back. So the errors sum to at
    most the whole, and a union bound covers the tests however they were chosen.
    """

    left: float

    def take(self, share: float) -> float:
        if not 0 < share < 1:
            raise ValueError(f"A test cannot take a share of {share} of the error.")
        error = self.left * share
        self.left -= error
        return error
