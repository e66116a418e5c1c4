"""The exception that ends a check which can give no verdict."""


class CouldNotTest(Exception):
    """The check cannot go on, for the reason given. It never counts as the mechanism's output."""
