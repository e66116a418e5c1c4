"""SmartNoise SQL, on pandas or SQLite. Its noise is OpenDP's, and its own arithmetic runs as it is.

Other releases are refused, since the adapter reads the query that the library has rewritten.
"""

from dpspec._registry import deferred, register

register(
    "snsql",
    tested_with=["1.0.10"],
    trusted="SQLite's RANDOM(), by which SmartNoise samples each person's rows, is uniform.",
    follow=deferred(f"{__name__}.queries:follow"),
    hides_frames=True,
)
register("antlr4", tested_with=["4.9"], hides_frames=True, hides_objects=True)
register("sqlalchemy", tested_with=["2.1"], hides_frames=True, hides_objects=True)
