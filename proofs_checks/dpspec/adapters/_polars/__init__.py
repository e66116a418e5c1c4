"""polars's series and frames. Noise that is added inside polars is not followed."""

from dpspec._registry import register

from . import frames
from .values import PolarsValues

register(
    "polars",
    tested_with=["2.2"],
    values=PolarsValues(),
    frames=frames,
    hides_frames=True,
    hides_objects=True,
)
