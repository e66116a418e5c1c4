"""Each call of one of OpenDP's measurements, directly or through a Context, is followed.

The call is made as the code asked, so its errors and its budget are the real ones. Its result is
then taken apart along the record of how the measurement was built:

- A composition is its members, in turn. A compositor or an odometer is its later queries.
- A change of measure changes no result, so the measurement inside it is charged.
- A Python function after a measurement is left out of the native call and run here, as the code's
  own. So it sees the pinned result, and any data that it reads beside that shows as a leak.
- What is left is a step. Plain noise is a sum with a known law. Anything else must have the same
  record on both sides, with both inputs in its domain and sharing its invariants. Its privacy map
  then bounds its loss at the distance that we measure, whatever unit the code has stated.

A constructor that is not listed here is refused.
"""

import contextlib
import importlib
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from functools import partial, wraps
from typing import Any

import attrs
import numpy as np

from dpspec._errors import CouldNotTest
from dpspec._registry import adapter_of
from dpspec._values.libraries import library_name
from dpspec.trace._core.following import marks
from dpspec.trace._core.following.patching import Patches
from dpspec.trace._core.following.run import Run, followed

from . import frames, noise
from .calibration import Calibration
from .records import Record, copy_arguments_at_once, record_of
from .steps import Input, MeasurementCall

_ACTION = "an OpenDP measurement"
# Where a queryable's pointer keeps what its queries will run on.
_SOURCE = "_dpspec_source"
_WORK_PER_ROW = 4

_COMPOSITIONS = {"make_composition", "make_basic_composition"}
_INTERACTIVE = {
    "make_adaptive_composition",
    "make_sequential_composition",
    "make_fully_adaptive_composition",
    "make_privacy_filter",
}
_CASTS = {
    "make_approximate",
    "make_fix_delta",
    "make_fixed_approxDP_to_approxDP",
    "make_pureDP_to_zCDP",
    "make_zCDP_to_approxDP",
}
_MEASUREMENTS = {
    *("make_laplace", "make_gaussian", "make_geometric", "make_noise"),
    *("make_laplace_threshold", "make_gaussian_threshold", "make_noise_threshold"),
    *("make_noisy_max", "make_noisy_top_k", "make_report_noisy_max_gumbel"),
    *("make_randomized_response", "make_randomized_response_bool"),
    *("make_randomized_response_bitvec", "make_private_quantile", "make_private_lazyframe"),
}
_CHAINS = {"make_chain_mt", "make_chain_tt", "make_chain_pm", "transformation_function"}
_KNOWN = _COMPOSITIONS | _INTERACTIVE | _CASTS | _MEASUREMENTS | _CHAINS
_RANDOM_TRANSFORMATIONS = {"make_resize", "make_impute_uniform_float", "make_ordered_random"}


@attrs.frozen(eq=False)
class _Source:
    """What a measurement runs on: an input, after these transformations."""

    input: Input
    transformations: tuple[Any, ...] = ()


class _OtherThreads:
    """A release that is nearly always empty would go unnoticed in a thread that is not followed."""

    def __init__(self) -> None:
        self._callers: set[int] = set()

    def watching(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def watched(*args: Any, **options: Any) -> Any:
            self._callers.add(threading.get_ident())
            return function(*args, **options)

        return watched

    @contextlib.contextmanager
    def refused(self) -> Iterator[None]:
        self._callers.clear()
        yield
        if self._callers - {threading.get_ident()}:
            raise CouldNotTest(
                "An OpenDP measurement was called in another thread, where it is not followed. "
                "Trace the same code in one thread."
            )


def follow(patches: Patches, opendp: Any) -> None:
    core = importlib.import_module("opendp.core")
    copy_arguments_at_once(patches, opendp)
    threads = _OtherThreads()
    patches.around_calls.append(threads.refused)
    for name, handler in (
        *(("measurement_invoke", _invoke), ("odometer_invoke", _invoke)),
        *(("queryable_eval", _query), ("odometer_queryable_invoke", _query)),
    ):
        patches.set(core, name, threads.watching(followed(getattr(core, name), handler)))
    for name in ("function_eval", "transformation_invoke"):
        patches.follow(core, name, _without_randomness)
    calibration, measurements = Calibration(), importlib.import_module("opendp.measurements")
    for owner, name, cached in (
        (opendp.mod, "binary_search", calibration.search),
        (measurements, "make_private_lazyframe", calibration.build),
    ):
        real = getattr(owner, name)
        patches.set(owner, name, stand_in := followed(real, cached))
        patches.rebound_functions[id(real)] = stand_in
    if "polars" in sys.modules:
        frames.keep_orders(patches, sys.modules["polars"])


def _invoke(run: Run, real: Any, /, this: Any, arg: Any) -> Any:
    with run.own_work(_ACTION):
        native = _checked(this)
    with run.users_work():
        given = Input(_as_carried(marks.plain(arg), str(this.input_carrier_type)), this)
        is_as_given = not given.is_frame and not isinstance(arg, Iterator)
        result = real(native, marks.plain(arg) if is_as_given else given.argument)
    return _taken_apart(run, this, _Source(given), result)


def _query(run: Run, real: Any, /, queryable: Any, query: Any) -> Any:
    if (source := vars(queryable).get(_SOURCE)) is None:
        raise run.refusal(
            "This OpenDP context or queryable was not given its data in this call, so that data "
            "is not known. Make it inside the function that is traced."
        )
    with run.own_work(_ACTION):
        native = _checked(query)
    with run.users_work():
        result = real(queryable, native)
    return _taken_apart(run, query, source, result)


def _without_randomness(run: Run, real: Any, /, this: Any, *args: Any, **options: Any) -> Any:
    with run.own_work(real.__name__):
        for part in record_of(this).parts:
            if part.name in _RANDOM_TRANSFORMATIONS or part.name == "measurement_function":
                raise CouldNotTest(
                    f"OpenDP's {part.name} draws random numbers that cannot be followed here. "
                    "Chain it into a measurement with >>, and call that."
                )
    with run.users_work():
        return real(this, *args, **options)


def _as_carried(data: Any, carrier: str) -> Any:
    """Return a copy of the data as OpenDP will read it: plain Python, or a collected frame."""
    if library_name(data) == "polars" and hasattr(data, "collect"):
        return data.collect()
    if carrier == "BitVector" and isinstance(data, np.ndarray | bytearray):
        return bytes(data.data if isinstance(data, np.ndarray) else data)
    is_listed = carrier.startswith("Vec") and isinstance(data, str | bytes | Mapping)
    return _copy(list(data) if is_listed else data)


def _copy(data: Any) -> Any:
    if data is None or isinstance(data, str | bytes | int | float):
        return data.item() if isinstance(data, np.generic) else data
    if isinstance(data, Mapping):
        return {_copy(key): _copy(value) for key, value in data.items()}
    return data.tolist() if hasattr(data, "tolist") else list(map(_copy, data))


def _checked(measurement: Any) -> Any:
    """Return the measurement without the Python functions that follow its parts, or refuse it."""
    if adapter := adapter_of("opendp"):
        adapter.check_release()
    native = _without_postprocessors(measurement)
    for part in record_of(native).parts:
        if part.name not in _KNOWN and (part.module != "transformations" or part.calls_python):
            raise CouldNotTest(
                f"OpenDP's {part.name} is a plugin, or a constructor whose guarantee cannot be "
                "checked here. Build the release from other constructors, or use audit."
            )
    return native


def _without_postprocessors(measurement: Any) -> Any:
    record = record_of(measurement)
    if not record.calls_python:
        return measurement
    given = dict(record.arguments)
    if record.name == "make_chain_pm":
        return _without_postprocessors(given["measurement0"])
    if record.name in _COMPOSITIONS:
        given["measurements"] = list(map(_without_postprocessors, given["measurements"]))
    elif record.name in _CASTS or record.name == "make_chain_mt":
        name = "measurement" if record.name in _CASTS else "measurement1"
        given[name] = _without_postprocessors(given[name])
    else:
        return measurement
    return getattr(sys.modules[f"opendp.{record.module}"], record.name)(**given)


def _taken_apart(run: Run, measurement: Any, source: _Source, result: Any) -> Any:
    """Take the steps of a call that gave this `result`, and return what the code is to get."""
    record = record_of(measurement)
    given = record.arguments
    if record.name in _CASTS:
        return _taken_apart(run, given["measurement"], source, result)
    if record.name == "make_chain_mt":
        longer = _Source(source.input, (*source.transformations, given["transformation0"]))
        return _taken_apart(run, given["measurement1"], longer, result)
    if record.name in _COMPOSITIONS:
        members = zip(given["measurements"], result, strict=True)
        return [_taken_apart(run, member, source, part) for member, part in members]
    if record.name == "make_chain_pm" and record.calls_python:
        inner = _taken_apart(run, given["measurement0"], source, result)
        with run.users_work():
            return _as_python(record_of(given["postprocess1"]), given["postprocess1"])(inner)
    if record.name in _INTERACTIVE:
        vars(result.value)[_SOURCE] = source
        return result
    return _step(run, MeasurementCall(source.input, source.transformations, measurement), result)


def _as_python(record: Record, function: Any) -> Any:
    is_python = record.name in ("new_function", "_new_pure_function")
    return record.arguments["function"] if is_python else function


def _step(run: Run, call: MeasurementCall, result: Any) -> Any:
    with run.own_work(_ACTION):
        # A noisy count is often the size of a resize, which limits how far out it may be put.
        parts = (part for each in call.transformations for part in record_of(each).parts)
        sizes = (part.arguments["size"] for part in parts if part.name == "make_resize")
        run.native_work += _WORK_PER_ROW * sum(sizes)
        plain = None if call.transformations else noise.as_sum(call.measurement, call.input.data)
    if plain is not None:
        return noise.released(run, _ACTION, call.measurement, plain)
    if is_lazy := type(result).__name__ == "OnceFrame":
        with run.users_work():
            result = result.collect().clone()
    pinned = run.whole_step(_ACTION, partial(_outcome, run, call, result), lambda: call)
    return frames.Collected(pinned) if is_lazy else pinned


def _outcome(run: Run, call: MeasurementCall, result: Any) -> Any:
    """Half of the paths get a rare result. A replay is given the recorded one anyway."""
    with run.own_work(_ACTION):
        random = np.random.default_rng(run.draw(_ACTION, None).seed)
        if not run.kept_in_step and random.random() < 1 / 2:
            return call.rare_result(result, random)
        return result
