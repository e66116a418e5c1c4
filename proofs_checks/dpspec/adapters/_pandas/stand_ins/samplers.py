"""Answering the samplers of numpy and `random`, and so of scipy, in a run on stand-ins."""

import functools
import math
import os
import random
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from dpspec.definitions._bounds import Bounds
from dpspec.trace._certifying.derivation import current, require, rule, running
from dpspec.trace._certifying.flow import Flow
from dpspec.trace._core.following.patching import Patches

from . import cells
from .by_key import KeyCount
from .entries import Monomial, Noise, choose_by_weight
from .frames import Permutation
from .operands import public
from .series import Array
from .totals import MAX_ENTRIES, entries, unwrapped, wrapped

_NO_DRAWS = {"seed", "get_state", "set_state", "getstate", "setstate", "spawn", "bit_generator"}


def _noise(law: str, loc: Any, scale: Any, size: Any) -> Any:
    require(
        Flow.PRIVATE not in current().influence.flow_of(scale),
        "The scale of the noise comes from the data.",
    )
    size = size[0] if type(size) is tuple and len(size) == 1 else size

    def drawn(each: Any) -> Any:
        require(
            (each.factor if isinstance(each, Monomial) else each) > 0,
            "The noise's scale is not positive.",
        )
        return Noise(law, each) if law == "geometric" else Noise(law, 1.0) * each

    if isinstance(size, KeyCount):
        require(np.ndim(public(loc)) == 0 and loc == 0, "Add noise of mean 0 to the totals.")
        return KeyCount(size._name, drawn(scale))
    scales, centres = (np.asarray(unwrapped(each), dtype=object) for each in (scale, loc))
    require(
        not current().influence.flow_of(size) & (Flow.PRIVATE | Flow.SYMBOLIC),
        "The amount of noise depends on the table.",
    )
    scales = np.broadcast_to(scales, np.broadcast(scales, centres).shape if size is None else size)
    require(scales.size <= MAX_ENTRIES, f"One call draws over {MAX_ENTRIES:,} numbers.")
    noise = np.frompyfunc(drawn, 1, 1)(scales)
    return wrapped(noise) + wrapped(centres if centres.ndim else centres.item())


def _located(law: str) -> Callable[..., Any]:
    return lambda loc=0.0, scale=1.0, size=None: _noise(law, loc, scale, size)


def _geometric(p: Any, size: Any = None) -> Any:
    return _noise("geometric", 0, -1 / math.log1p(-public(p)), size)


def _choice(a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
    require(size is None, "A private choice has a rule only for one item at a time.")
    index = choose_by_weight(entries(np.array(unwrapped(p), dtype=object)), must_sum_to_one=True)
    return index if np.ndim(public(a)) == 0 else np.asarray(a)[index]


def _choices(population: Any, weights: Any, *, k: int = 1) -> Any:
    require(public(k) == 1, "A private choice has a rule only for one item at a time.")
    listed = entries(np.array(unwrapped(weights), dtype=object))
    return [public(population)[choose_by_weight(listed, must_sum_to_one=False)]]


def _for_each_row(size: Any) -> Any:
    """Uniform draws, as for a shuffle or a sample. The sample earns no credit."""
    rows = size._counted
    return Array(rows, {None: cells.derived(None, [], "number", cells.FLOAT, Bounds.of(0, 1))})


_NOISE: dict[str, Any] = {
    "laplace": _located("laplace"),
    "normal": _located("gaussian"),
    "gumbel": _located("gumbel"),
    "standard_normal": lambda size=None: _noise("gaussian", 0, 1.0, size),
    "randn": lambda *size: _noise("gaussian", 0, 1.0, size or None),
    "exponential": lambda scale=1.0, size=None: _noise("exponential", 0, scale, size),
    "geometric": _geometric,
    # `random` draws one number, also for a vector.
    "gauss": lambda mu=0.0, sigma=1.0: _noise("gaussian", 0, sigma, ()) + mu,
    "normalvariate": lambda mu=0.0, sigma=1.0: _noise("gaussian", 0, sigma, ()) + mu,
    "expovariate": lambda lambd=1.0: _noise("exponential", 0, 1 / lambd, ()),
}
# These have a rule where they are given something private, and are otherwise just random.
_OTHERS: dict[str, Any] = {
    "choice": _choice,
    "choices": _choices,
    "random": _for_each_row,
    "rand": _for_each_row,
    "permutation": lambda x: Permutation(x._counted),
}


def _answering(name: str, real: Callable[..., Any], thread: int) -> Callable[..., Any]:
    @functools.wraps(real)
    def answer(generator: Any, /, *args: Any, **options: Any) -> Any:
        if threading.get_ident() != thread or not running:
            return real(generator, *args, **options)
        given = [*args, *options.values()]
        is_sized = any(
            vars(each).get("_counted") for each in given if hasattr(type(each), "_operate")
        )
        is_private = is_sized or Flow.PRIVATE in current().influence.flow_of(given)
        if body := _NOISE.get(name) or (is_private and _OTHERS.get(name)):
            return rule(body, name, depth=2)(*args, **options)
        require(not is_private, f"There is no rule for `{name}` on something private.")
        current().influence.answer(None, Flow.NOISY)
        return real(generator, *args, **options)

    return answer


def _urandom(real: Callable[[int], bytes], size: int) -> bytes:
    if running:
        current().influence.answer(None, Flow.NOISY)
    return real(size)


def patch_samplers(patches: Patches) -> None:
    patches.set(os, "urandom", functools.partial(_urandom, os.urandom))
    patches.rebound_types = np.random.Generator, np.random.RandomState, random.Random
    for kind in (*patches.rebound_types, random.SystemRandom):
        for name in dir(kind) if kind is not random.SystemRandom else vars(kind).copy():
            if not name.startswith("_") and name not in _NO_DRAWS and callable(getattr(kind, name)):
                patches.set(
                    kind, name, _answering(name, getattr(kind, name), threading.get_ident())
                )
