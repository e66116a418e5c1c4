"""scipy's distributions. They draw from numpy's generators, and add `loc` even if it is 0."""

import sys
from typing import Any

from dpspec._registry import register

_INVERTED = ("laplace", "norm", "expon", "gumbel_r")


def _quantile(run: Any, real: Any, law: Any, /, *args: Any, **options: Any) -> Any:
    """Follow a uniform draw through `ppf`, which is `loc` + `scale` times the standard one."""
    from dpspec.trace._core.following import marks
    from dpspec.trace._core.following.run import current

    result = real(law, *map(marks.plain, args), **options)
    standard: Any = getattr(sys.modules["scipy.stats"], law.name) if law.name in _INVERTED else None
    if type(standard) is not type(law) or not args or not marks.is_marked(args[0]):
        return result
    _, loc, scale = standard._parse_args(*args[1:], **options)
    quantiles = real(law, marks.plain(args[0]))
    current.run = run
    return marks.transformed(standard._ppf, args[:1], quantiles) * scale + loc


def _follow_quantiles(patches: Any) -> None:
    if (stats := sys.modules.get("scipy.stats")) is not None:
        patches.follow(stats.rv_continuous, "ppf", _quantile)


register(
    "scipy",
    tested_with=["1.12", "1.17"],
    follow=lambda patches, _: patches.for_lost_noise.append(_follow_quantiles),
    adds_zero=True,
    hides_frames=True,
    hides_objects=True,
)
