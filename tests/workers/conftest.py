import contextlib

import pytest

from dpspec.audit._drawing import Job
from dpspec.audit._workers import open_drawer


@pytest.fixture
def drawer():
    """Open a drawer for a mechanism, on two local workers unless told otherwise."""
    with contextlib.ExitStack() as stack:

        def opened(mechanism, *, batched=False, **where):
            made = open_drawer(Job(mechanism, batched), **(where or {"workers": 2}))
            return stack.enter_context(contextlib.closing(made))

        yield opened
