"""OpenDP's measurements and Context API. Other releases are refused, as we read its internals."""

from dpspec._registry import deferred, register

register(
    "opendp",
    tested_with=["0.14", "0.16"],
    trusted=(
        "OpenDP's samplers, stability maps and privacy maps are right, and each function that is "
        "given to its binary search is monotonic."
    ),
    follow=deferred(f"{__name__}.releases:follow"),
    hides_frames=True,
    hides_objects=True,
)
