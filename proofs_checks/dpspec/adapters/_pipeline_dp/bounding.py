"""Contribution bounding, with samples that are matched between two runs by their content.

PipelineDP samples the indices of one group after another. Matched by turn, one more person would
change the samples of all who come later. So its own code runs with a `np.random.choice` that gives
each member a random rank, by its group and its content, and returns the lowest.

No two members of a stage share a name, so the ranks are independent, and each sample is uniform as
before. Any such matching gives an upper bound on the loss. If the code seeds numpy's generator,
the real one is left to answer, since then the turn does matter.
"""

import types
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from dpspec._errors import CouldNotTest
from dpspec.trace._core.following.contents import fingerprint
from dpspec.trace._core.following.run import Run, current


def _name(value: Any) -> str:
    """Any name gives a valid matching. What cannot be read is matched by its turn."""
    try:
        return fingerprint(value)
    except CouldNotTest:
        return ""


class _Overlay:
    """A module with some other attributes."""

    def __init__(self, module: types.ModuleType, **replaced: Any) -> None:
        vars(self).update(replaced, _module=module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


class _MatchedSampler:
    """Answers the library while it samples from the `members` of the group with this `key`."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.key: Any = None
        self.members: list[Any] = []

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        run, is_plain = self._run, not replace and p is None and size is not None
        if is_plain and np.shape(a) == (len(self.members),) and size <= len(a):
            with run.own_work("choice"):
                if (order := self._order()) is not None:
                    return np.asarray(a)[order[:size]]
        return np.random.choice(a, size, replace, p)

    def _order(self) -> Any:
        run, generator = self._run, np.random.mtrand._rand
        # The draw lets the trace check the generator's seed. It is matched, so it has no shape.
        draw = run.draw("choice", generator.random, generator)
        if not run.facts.is_secret(draw.site):
            return None
        draw.is_within_step = True
        names = list(map(_name, self.members))
        group = tuple(sorted(names)) if self.key is None else _name(self.key)
        run.occurrences[draw.site, group] += 1
        turn, seen, ranks = run.occurrences[draw.site, group], Counter[str](), []
        for name in names:
            seen[name] += 1
            ranks.append(run.seed_for(draw.site, group, turn, name, seen[name]))
        return sorted(range(len(ranks)), key=ranks.__getitem__)


def _with_sampler(function: Any, sampler: _MatchedSampler) -> Callable[..., Any]:
    numpy = _Overlay(np, random=_Overlay(np.random, choice=sampler.choice))
    names = function.__globals__ | {"np": numpy}
    return types.FunctionType(
        function.__code__, names, None, function.__defaults__, function.__closure__
    )


def sample_per_key(real: Any, backend: Any, *args: Any, **options: Any) -> Any:
    """`LocalBackend.sample_fixed_per_key`, which asks its backend for the groups."""
    if (run := current.run) is None:
        return real(backend, *args, **options)
    sampler = _MatchedSampler(run)

    def groups(*args: Any) -> Iterator[Any]:
        for sampler.key, sampler.members in backend.group_by_key(*args):
            yield sampler.key, sampler.members

    return _with_sampler(real, sampler)(
        types.SimpleNamespace(group_by_key=groups), *args, **options
    )


def sample_list(real: Any, a: Any, size: int) -> Any:
    """`choose_from_list_without_replacement`, which has no key: a group is known by its members."""
    if (run := current.run) is None or len(a) <= size:
        return real(a, size)
    sampler = _MatchedSampler(run)
    sampler.members = a
    return _with_sampler(real, sampler)(a, size)
