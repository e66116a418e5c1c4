"""Keeping numpy's linear algebra on one thread.

Our products are small and many. When a core is taken, their threads wait on each other for far
longer than the work lasts.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy  # noqa: F401  # only libraries that are loaded can be found
from threadpoolctl import ThreadpoolController

# The limit is the whole process's, so two threads would restore each other's.
_LOCK = threading.RLock()


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_thread() -> Iterator[None]:
    with _LOCK, _libraries().limit(limits=1):
        yield
