"""Python's `random`, and so `secrets`. Its releases are Python's."""

from dpspec._registry import deferred, register

register(
    "random",
    tested_with=["3.11", "3.14"],
    follow=deferred(f"{__name__}.draws:follow"),
    generators=deferred(f"{__name__}.generators:PythonGenerators"),
)
