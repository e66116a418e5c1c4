"""numpy's random generators, which scipy and pandas draw from too."""

from dpspec._registry import deferred, register

register(
    "numpy",
    tested_with=["1.26", "2.4"],
    follow=deferred(f"{__name__}.draws:follow"),
    generators=deferred(f"{__name__}.generators:NumpyGenerators"),
    hides_frames=True,
    hides_objects=True,
)
