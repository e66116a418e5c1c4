"""One program, certified on stand-ins and then run by pandas on neighbouring tables."""

import contextlib
import linecache
import math
import warnings
import zlib
from typing import Any

import attrs
import numpy as np

from .programs import Case
from .tables import neighbours, public_tables, tables

THRESHOLD = 9
TIGHT = 0.999
"""The share of a bound at which it counts as reached."""
# The rules take floats for real numbers, so a sum may be off by this share of its size.
_ROUNDING = 1e-9
_FILE = "/generated/release.py"


@attrs.define
class Comparison:
    """`pairs` counts those under add-remove and under replacement, where that was certified."""

    pairs: list[int] = attrs.field(factory=lambda: [0, 0])
    closest: float = 0.0
    """The largest share of its bound that a loss reached."""
    fault: str = ""
    refusal: str = ""


def compare(case: Case, *, people: int = 3, slack: float = 1.0) -> Comparison:
    """Look for a pair on which pandas goes beyond `slack` times the certified bound."""
    import pandas as pd
    from scipy.special import softmax

    space = {"np": np, "pd": pd, "softmax": softmax, "THRESHOLD": THRESHOLD, **public_tables()}
    space |= {"__name__": "generated", "__file__": _FILE, "rng": np.random.default_rng(0)}
    linecache.cache[_FILE] = (0, None, case.source.splitlines(keepends=True), _FILE)
    exec(compile(case.source, _FILE, "exec"), space)
    frames, result = tables(case.seed, case.most_rows, people), Comparison()
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        certified = _certified(case, space["release"], frames[frozenset()], result)
        runs = _runs(case, space, frames) if certified else {}
        for replaces, (bounds, form) in certified.items():
            for pair in neighbours(runs, replaces):
                one, other = map(runs.__getitem__, pair)
                if one.error and other.error:
                    continue
                result.pairs[replaces] += 1
                fault = _difference(one, other, form)
                for loss, bound in (
                    () if fault else zip(_LOSSES[case.law](one, other), bounds, strict=True)
                ):
                    if not loss <= slack * bound + _ROUNDING * (1 + one.size):
                        fault = f"The loss is {loss:.6g}, and the bound {slack * bound:.6g}."
                    result.closest = max(result.closest, loss / bound if bound else 0)
                if fault:
                    relation = "replacement" if replaces else "add-remove"
                    result.fault = f"{fault} Under {relation}, with people {[*map(sorted, pair)]}."
                    return result
    return result


def _certified(case: Case, release: Any, like: Any, result: Comparison) -> dict[bool, Any]:
    """Return the bounds and the form of the stand-ins' output, for each relation that has them."""
    from dpspec.adapters._pandas import stand_ins
    from dpspec.trace._certifying.certificate import NotCertified, certify
    from dpspec.trace._certifying.derivation import Schema
    from dpspec.trace._core.source import OwnCode

    dtypes = {name: str if each == np.dtype(object) else each for name, each in like.dtypes.items()}
    laws = ["laplace", "threshold"] if case.law == "threshold" else [case.law]
    code, outputs, certified = OwnCode(release), [], {}

    def recorded(table: Any) -> Any:
        outputs.append(release(table))
        return outputs[-1]

    try:
        # Whatever has a rule under add-remove has one under replacement.
        for replaces in (True, False):
            schema = Schema(dtypes, "who", case.most_rows, replaces, 1)
            steps = certify(recorded, code, schema, stand_ins, contextlib.nullcontext).steps
            bounds = [sum(step.loss for step in steps if step.law.endswith(law)) for law in laws]
            certified[replaces] = bounds, _form(outputs[-1]) if case.law in _ADDED else None
    except NotCertified as refusal:
        result.refusal = str(refusal)
    return certified


@attrs.frozen
class _Run:
    values: Any = None
    """The exact totals: an array, or a dict if their keys are private."""
    form: Any = None
    details: Any = None
    """All that the output shows when the noise makes its values the same."""
    error: str = ""

    @property
    def size(self) -> float:
        values = [*self.values.values()] if isinstance(self.values, dict) else self.values
        return float(np.abs(np.nan_to_num(values, posinf=0, neginf=0)).sum())


@attrs.frozen
class _FixedNoise:
    """Noise that gives each shared key a value of its own, and hides every other key."""

    totals: dict[str, float]
    shared: dict[str, float]

    def laplace(self, size: int) -> Any:
        def noisy(key: str) -> float:
            return THRESHOLD - 2**14 + zlib.crc32(key.encode()) % 2**16 if key in self.shared else 0

        return np.array([noisy(key) - total for key, total in self.totals.items()], dtype=float)


def _runs(case: Case, space: Any, frames: dict[Any, Any]) -> dict[Any, _Run]:
    runs, rng, shared = {}, space["rng"], None
    for people, frame in frames.items():
        try:
            space["rng"] = rng
            totals = space["exact"](frame.copy())
            if case.law == "threshold":
                values: Any = {repr(key): float(total) for key, total in totals[0].items()}
                shared = values if shared is None else shared
                space["rng"] = _FixedNoise(values, shared)
            else:
                values = np.concatenate([np.asarray(each, dtype=float).ravel() for each in totals])
            output = space["noisy"](totals)
        except Exception as error:
            runs[people] = _Run(error=f"{type(error).__name__}: {error}")
        else:
            details = _details(output, has_values=case.law == "threshold")
            runs[people] = _Run(values, _form(output), details)
    return runs


def _form(output: Any) -> Any:
    """Return the labels, the shape and the kinds of number of noisy totals."""
    if isinstance(output, list):
        return list(map(_form, output))
    if not hasattr(output, "axes"):
        return np.shape(output), np.asarray(output).dtype.kind
    kinds = [dtype.kind for dtype in (output.dtypes if output.ndim == 2 else [output.dtype])]
    return [(axis.tolist(), [*axis.names]) for axis in output.axes], kinds


def _details(output: Any, *, has_values: bool) -> Any:
    if isinstance(output, list | dict):
        parts = output.items() if isinstance(output, dict) else enumerate(output)
        return [(repr(key), _details(part, has_values=has_values)) for key, part in parts]
    if not hasattr(output, "axes"):
        return str(round(output, 3) if isinstance(output, float) else output) * has_values
    # A RangeIndex equals the integers that it stands for.
    axes = [
        (str(each.dtype), each.names, getattr(each, "freq", None), str(each.tolist()))
        for axis in output.axes
        for each in (axis, *getattr(axis, "levels", ()))
    ]
    dtypes = [*map(str, output.dtypes if output.ndim == 2 else [output.dtype])]
    values = str(output.round(3).to_numpy(object).tolist()) if has_values else ""
    return axes, dtypes, output.name if output.ndim == 1 else None, values


def _difference(one: _Run, other: _Run, form: Any) -> str:
    if one.error or other.error:
        return f"pandas raises on one table alone: {one.error or other.error}."
    if one.details != other.details:
        return f"The outputs differ by more than noise: {one.details} and {other.details}."
    if form is not None and not form == one.form == other.form:
        return f"The stand-ins give {form}, and pandas gives {one.form} and {other.form}."
    return ""


def _choice_loss(one: _Run, other: _Run) -> list[float]:
    scores = [run.values - run.values.max() for run in (one, other)]
    first, second = (each - np.logaddexp.reduce(each) for each in scores)
    return [np.abs(first - second).max()]


def _threshold_loss(one: _Run, other: _Run) -> list[float]:
    """Return the ε of the keys on both sides, and the chance that any other is shown."""

    def stays_hidden(total: float) -> float:
        half = math.exp(-abs(THRESHOLD - total)) / 2
        return 1 - half if total < THRESHOLD else half

    first, second = one.values, other.values
    shown = [
        1 - math.prod(stays_hidden(mine[key]) for key in mine.keys() - theirs.keys())
        for mine, theirs in ((first, second), (second, first))
    ]
    return [sum(abs(first[key] - second[key]) for key in first.keys() & second.keys()), max(shown)]


_ADDED = ("laplace", "gaussian")
# All noise has a scale of 1.
_LOSSES: dict[str, Any] = {
    "laplace": lambda one, other: [np.abs(one.values - other.values).sum()],
    "gaussian": lambda one, other: [np.linalg.norm(one.values - other.values)],
    "choice": _choice_loss,
    "threshold": _threshold_loss,
}
