"""The way out of an audit that can give no verdict."""


class CouldNotTest(Exception):
    """The audit cannot go on, for the reason given. It is never taken for an output."""
