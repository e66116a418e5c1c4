"""diffprivlib's mechanisms. We read their private attributes, so other releases are refused."""

from dpspec._registry import deferred, register

register(
    "diffprivlib",
    tested_with=["0.6"],
    trusted="diffprivlib's mechanisms draw from the distributions that their parameters give.",
    follow=deferred(f"{__name__}.mechanisms:follow"),
)
