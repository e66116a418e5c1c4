import contextlib

import pytest

from dpspec._calling.job import Job
from dpspec.audit._workers import open_executor


@pytest.fixture
def executor():
    """Open an executor for a mechanism, on two local workers unless told otherwise."""
    with contextlib.ExitStack() as stack:

        def opened(mechanism, *, batched=False, **where):
            made = open_executor(Job(mechanism, batched), **(where or {"workers": 2}))
            return stack.enter_context(contextlib.closing(made))

        yield opened
