"""Adding up an array in which some terms are noise, as in `np.sum([value, noise])`.

The noise is recognised by its values. Where each total has one such term, it is that noise plus the
total of the other terms: an ordinary step, with all of a step's checks.
"""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from . import arithmetic, marks
from .noise import Array, Noise, recognised
from .run import Run


def added_up(run: Run, terms: Any, total: Callable[[Array], Any], result: Any) -> Any:
    """Return `result`, which is `total(terms)`, or what the step gives in its place."""
    with run.own_work("sum"):
        numbers, sums = arithmetic.as_numbers(marks.plain(terms)), np.asarray(result)
        if numbers is None or numbers.dtype != np.float64 or sums.dtype != np.float64:
            return result
        # Noise that is larger than the terms is slow to search, and is seldom among them.
        small = [each for each in run.unadded_noise if each.values.size <= numbers.size]
        if not (candidates := [each for each in small if not each.grid.any()]):
            return result
        pool = np.concatenate([each.values for each in candidates], None)
        is_noise = np.isin(numbers, pool) & (numbers != 0)
        if np.max(total(is_noise * 1.0), initial=0) != 1 or not run.here("sum").positions:
            return result
        if (noise := recognised(np.where(is_noise, numbers, 0.0), candidates)) is None:
            return result
        noise = noise.rearranged(lambda part: np.asarray(total(part * 1.0), part.dtype), sums)
        value = np.asarray(total(np.where(is_noise, 0.0, numbers)))
        outcome = arithmetic.apply(run, "add", noise, value, sums, may_be_no_value=True)
        if isinstance(outcome, Noise) and sums.ndim:
            # It may be on its way into a data frame, which should not hold a marked array.
            run.unadded_noise.append(attrs.evolve(outcome, values=sums.copy()))
            return result
        return marks.with_outcome(run, outcome, result)
