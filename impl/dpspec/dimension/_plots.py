"""Plots of sfat and of α·sfat against α. They need the `plot` extra."""

import importlib.util
import io
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from dpspec._files._markup import BLUE, ORANGE
from dpspec._files._text import write_atomically
from dpspec.definitions import InputError

from ._dimensions import Dimension
from ._families.infinite import L2Ball, Lines
from ._families.lazy_trees import InfiniteClass

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FORMATS = (".svg", ".png", ".pdf")
_WIDEST_RANGE = 10**100


def check_plot_path(path: Path) -> None:
    """Refuse, before any long work, a plot that could not be drawn."""
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"{path} names no kind of picture. End it in {', '.join(_FORMATS)}.")
    if importlib.util.find_spec("matplotlib") is None:
        raise InputError("A plot needs matplotlib. Install it with: pip install 'dpspec[plot]'")


def plot_curve(steps: Sequence[Dimension], title: str, path: Path) -> None:
    """Draw the steps of `sfat_curve`, shading the scales at which only bounds are known."""
    if not all(1 < step.alpha * _WIDEST_RANGE < _WIDEST_RANGE**2 for step in steps):
        raise InputError("A breakpoint is beyond 1e-100 or 1e100. Rescale the class to plot it.")
    figure, left, right = _panels(title)
    scales = [float(step.alpha) for step in steps] or [1.0]
    ends = [scales[0] * 1.5, *scales, scales[-1] / 2]
    bounds = [(0, 0), *([(step.lower, step.upper) for step in steps] or [(0, 0)])]
    for high, low, (lower, upper) in zip(ends, ends[1:], bounds, strict=False):
        alphas = [low * (high / low) ** (i / 30) for i in range(31)]
        for axes, factors in ((left, [1.0] * len(alphas)), (right, alphas)):
            floor, roof = ([bound * factor for factor in factors] for bound in (lower, upper))
            axes.plot(alphas, floor, color=BLUE)
            if upper > lower:
                axes.fill_between(alphas, floor, roof, color=BLUE, alpha=0.2, linewidth=0)
            if lower:
                axes.plot([high], floor[-1:], "o", color=BLUE, markersize=4)
    left.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    if any(step.lower < step.upper for step in steps):
        left.set_title("Shaded: between the bounds", fontsize="medium")
    _save(figure, path)


def plot_growth(halvings: int, path: Path) -> None:
    """Draw lines against the l2 ball for α from 1 down to 2^-halvings."""
    figure, left, right = _panels("Lines meet the growth condition; the ℓ₂ ball does not")
    scales = [Fraction(1, 2**power) for power in range(halvings + 1)]
    alphas = [float(alpha) for alpha in scales]
    families: list[tuple[list[InfiniteClass], str, str]] = [
        (list(map(L2Ball, scales)), ORANGE, "ℓ₂ ball"),
        (list(map(Lines, scales)), BLUE, "lines (both bounds)"),
    ]
    for family, colour, label in families:
        for axes, factors in ((left, [1.0] * len(alphas)), (right, alphas)):
            pairs = list(zip(family, factors, strict=True))
            floor = [bounded.lower * factor for bounded, factor in pairs]
            roof = [bounded.upper * factor for bounded, factor in pairs]
            axes.plot(alphas, floor, color=colour, label=label)
            axes.plot(alphas, roof, color=colour, linewidth=0.8)
            axes.fill_between(alphas, floor, roof, color=colour, alpha=0.25, linewidth=0)
            axes.set_yscale("log")
    left.legend(frameon=False)
    left.set_title("4/α² against about 2 log₂(1/α)", fontsize="medium")
    right.set_title("The condition: this gets near 0 as α does", fontsize="medium")
    _save(figure, path)


def _panels(title: str) -> tuple["Figure", "Axes", "Axes"]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.8), layout="constrained")
    figure.suptitle(title, parse_math=False)
    left, right = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2)
    for axes, label in ((left, "sfat"), (right, "α · sfat")):
        axes.set_xscale("log", base=2)
        axes.set(xlabel="scale α", ylabel=label)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    return figure, left, right


def _save(figure: "Figure", path: Path) -> None:
    import matplotlib

    kind, picture = path.suffix.lower()[1:], io.BytesIO()
    # Without a date or random ids, the same plot gives the same bytes.
    undated = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}.get(kind)
    with matplotlib.rc_context({"svg.hashsalt": "dpspec", "svg.fonttype": "none"}):
        figure.savefig(picture, format=kind, dpi=150, metadata=undated)
    write_atomically(path, picture.getvalue())
