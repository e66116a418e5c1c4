"""pandas's series and frames."""

from dpspec._registry import deferred, register

from . import frames, scalars
from .values import PandasValues

register(
    "pandas",
    tested_with=["2.1", "3.1"],
    follow=deferred(f"{__name__}.arithmetic:follow"),
    is_operand=lambda kind: hasattr(kind, "iloc"),
    values=PandasValues(),
    frames=frames,
    scalars=scalars,
    stand_ins=f"{__name__}.stand_ins",
    hides_frames=True,
    hides_objects=True,
)
