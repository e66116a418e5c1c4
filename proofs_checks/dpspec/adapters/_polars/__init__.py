"""polars's series and frames. Noise that is added inside polars is not followed."""

from dpspec._registry import register

register("polars", tested_with=["2.2"], hides_frames=True, hides_objects=True)
