"""PyDP, the Python bindings of Google's C++ library. Other releases are refused.

Its generator cannot be seeded. So each native call is made, for its errors and its changes of
state, and its result is then drawn again from the trace's seed, as the C++ source draws it.
Every native function that draws is either followed or refused.
"""

from dpspec._registry import deferred, register

register(
    "pydp",
    tested_with=["1.1"],
    trusted=(
        "PyDP's native code does what its source says: noise has the scale that its parameters "
        "give, a partition is kept with its `probability_of_keep`, and Max, Min, Median and "
        "Percentile meet their epsilon."
    ),
    follow=deferred(f"{__name__}.mechanisms:follow"),
)
