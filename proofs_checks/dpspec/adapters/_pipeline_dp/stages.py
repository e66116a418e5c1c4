"""The stages of PipelineDP that draw noise, and its slow calibration.

Its local backend takes the partitions in the order in which the data first names them. A stage
that draws noise treats each one alone, so here it takes them in a fixed order, and both runs take
the same steps. The results are handed on in the library's own order, which is compared like any
other output: it does reveal the data, unless the code sorts them.

Where one run has partitions that the other lacks, the steps are matched by their partition.

A stage runs only when the result is read. Its steps are placed at the call that made it.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from dpspec._registry import adapter_of
from dpspec._values.objects import is_library
from dpspec.trace._core.following.contents import fingerprint
from dpspec.trace._core.following.patching import Patches
from dpspec.trace._core.following.run import current
from dpspec.trace._core.following.sites import Site

from . import bounding

_NOISY_STAGES = {
    "map_values": ("Compute DP metrics", "Add noise"),
    "filter": ("Filter private partitions", "Filter partitions"),
}
_ORDER_ADVICE = (
    "PipelineDP's local backend gives the partitions in the order in which they first occur in the "
    "data, and a list or a dict keeps that order. If the order is what differs, release "
    "sorted(result)."
)


def _stage(
    method: str, real: Any, backend: Any, col: Any, fn: Any, stage_name: Any = None, **options: Any
) -> Any:
    if (run := current.run) is None or stage_name not in _NOISY_STAGES[method]:
        return real(backend, col, fn, stage_name, **options)
    with run.own_work(stage_name):
        if adapter := adapter_of("pipeline_dp"):
            adapter.check_release()
        made_at = run.here(stage_name)
    run.occurrences[made_at] += 1
    turn = run.occurrences[made_at]
    # A combiner of the user's may keep state from one partition to the next.
    combiners = getattr(getattr(fn, "__self__", None), "_combiners", ())
    may_sort = all(is_library(type(each).__module__) for each in combiners)

    def results(row: Any) -> list[Any]:
        return list(real(backend, [row], fn, stage_name, **options))

    def rows() -> Iterator[Any]:
        for each in _by_partition(list(col), results, made_at, turn, may_sort=may_sort):
            yield from each

    return backend.map(rows(), lambda row: row, stage_name)


def _by_partition(
    rows: list[Any], results: Callable[[Any], Any], made_at: Site, turn: int, *, may_sort: bool
) -> list[Any]:
    if (run := current.run) is None:
        return list(map(results, rows))
    with run.own_work(made_at.action):
        keys = [fingerprint(row[0]) for row in rows]
    order = sorted(range(len(rows)), key=keys.__getitem__ if may_sort else None)
    if keys != sorted(keys):
        run.advice["output-differs"] = _ORDER_ADVICE
    done = {}
    for at in order:
        with run.as_called_from(made_at, key=(turn, keys[at])):
            done[at] = results(rows[at])
    return [done[at] for at in range(len(rows))]


def _calibrated_once(real: Callable[[Any], float]) -> Callable[[Any], float]:
    """The PLD accountant's search takes seconds, and follows from its settings and requests."""
    found: dict[str, float] = {}

    def search(accountant: Any) -> float:
        if current.run is None or not is_library(type(accountant).__module__):
            return real(accountant)
        if (settings := fingerprint(accountant)) not in found:
            found[settings] = real(accountant)
        return found[settings]

    return search


def _wrapped(real: Any, handler: Callable[..., Any]) -> Callable[..., Any]:
    """Unlike `followed`, this leaves the run current, so that the library's code is followed."""
    return functools.wraps(real)(lambda *args, **options: handler(real, *args, **options))


def follow(patches: Patches, library: Any) -> None:
    backend, accountant = library.LocalBackend, library.PLDBudgetAccountant
    handlers: list[tuple[Any, str, Callable[..., Any]]] = [
        *((backend, method, functools.partial(_stage, method)) for method in _NOISY_STAGES),
        (backend, "sample_fixed_per_key", bounding.sample_per_key),
        (library.sampling_utils, "choose_from_list_without_replacement", bounding.sample_list),
    ]
    for owner, name, handler in handlers:
        patches.set(owner, name, _wrapped(getattr(owner, name), handler))
    search = "_find_minimum_base_noise_std"
    patches.set(accountant, search, _calibrated_once(getattr(accountant, search)))
    # This search is repeated for each partition.
    formulas = library.dp_computations
    patches.set(formulas, "gaussian_epsilon", functools.cache(formulas.gaussian_epsilon))
