"""The plot of error against α, beside α·sfat."""

import statistics
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from dpspec.dimension._families.infinite import Lines
from dpspec.dimension._plots import _BLUE, _ORANGE, _panels, _save

from .measuring import NOISES, Scale

# Below this the error's axis is linear, so that a run with no excess error shows.
_LINEAR_BELOW = 1e-3


def draw(scales: Sequence[Scale], path: Path) -> None:
    figure, left, right = _panels("RegLearn on 1,089 lines, from 12,000 examples at ε = 1")
    alphas = [scale.alpha for scale in scales]
    left.plot(alphas, [s.bound for s in scales], "--", color="black", label="30 (sfat + 2) α")
    for name, colour, shift in zip(NOISES, (_BLUE, _ORANGE), (0.95, 1.05), strict=True):
        means = [statistics.mean(scale.errors[name]) for scale in scales]
        left.plot(alphas, means, color=colour, label=f"{name}: mean, and each run")
        runs = [(shift * scale.alpha, error) for scale in scales for error in scale.errors[name]]
        left.plot(*zip(*runs, strict=True), ".", color=colour, alpha=0.4, clip_on=False)
    left.set_yscale("symlog", linthresh=_LINEAR_BELOW, linscale=0.4)
    left.set(ylabel="excess error", ylim=(0, 2))
    left.set_title("The error, under the theorem's bound", fontsize="medium")

    families = [Lines(Fraction(alpha)) for alpha in alphas]
    lower = [float(lines.alpha * lines.lower) for lines in families]
    upper = [float(lines.alpha * lines.upper) for lines in families]
    right.fill_between(alphas, lower, upper, color="grey", label="all lines (both bounds)")
    right.plot(alphas, [s.alpha * s.sfat for s in scales], color="black", label="these lines")
    right.set_yscale("log")
    right.set_title("The growth condition: this goes to 0 with α", fontsize="medium")
    for axes in (left, right):
        axes.legend(frameon=False, fontsize="small", loc="upper left")
    _save(figure, path)
