"""Choosing the task for a method."""

from collections.abc import Iterable
from fractions import Fraction
from typing import get_args

from dpspec._files._structure import suggestion
from dpspec.definitions import InputError, Privacy
from dpspec.definitions._errors import brief
from dpspec.definitions._numbers import positive

from ._columns import Column, Number, Numeric, as_written
from ._linear.task import LinearTask
from ._model import Method
from ._task import LearningTask, ListedClassTask
from ._trees.curves import CurveSettings
from ._trees.rule import TreeSettings
from ._trees.tasks import CurveTask, TreeTask
from ._tuning import Tuning

METHODS: tuple[Method, ...] = get_args(Method)
_NEED_DELTA = {"reglearn": "RegLearn", "linear": "The linear method"}


def task_for(
    method: Method | None,
    *,
    features: Iterable[Column],
    target: Numeric,
    epsilon: Number,
    delta: Number | None,
    hypotheses: Iterable[Iterable[Number]] | None,
    steps: int | None,
    reglearn: Tuning,
    trees: TreeSettings,
    curve: CurveSettings,
) -> LearningTask:
    """Return the task. It takes no notice of the other methods' settings.

    With no `method` it is the exponential one, unless its grid is too coarse to be of use.
    """
    if method is not None and (not isinstance(method, str) or method not in METHODS):
        raise InputError(f"method={brief(method)} is unknown. {suggestion(str(method), METHODS)}")
    listed = tuple(features) if isinstance(features, Iterable) else ()
    privacy = _privacy_spent(epsilon, delta, method)
    if method == "trees":
        return TreeTask(listed, target, privacy, trees)
    if method == "curve":
        return CurveTask(listed, target, privacy, curve)
    if method == "linear":
        return LinearTask(listed, target, privacy)
    task = ListedClassTask(
        listed, target, privacy, method or "exponential", hypotheses, steps, reglearn
    )
    if method or not task.doubt:
        return task
    instead = TreeTask(listed, target, privacy, trees)
    instead.doubt = (
        'The grid has collapsed: too few of its steps can be listed. So the method is "trees". '
        "Name a method to choose for yourself."
    )
    return instead


def _privacy_spent(epsilon: Number, delta: Number | None, method: Method | None) -> Privacy:
    """Return the part of the budget that a method spends. Most have no use for δ."""
    allowed = Privacy(
        positive(as_written(epsilon, "epsilon"), "epsilon"),
        Fraction(0) if delta is None else as_written(delta, "delta"),
    )
    if method not in _NEED_DELTA:
        return Privacy(allowed.epsilon)
    if not 0 < allowed.delta < 1:
        raise InputError(
            f"{_NEED_DELTA[method]} cannot run with delta={allowed.delta}. Give one such as 1e-6."
        )
    return allowed
