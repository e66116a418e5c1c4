"""Choosing the task for a method."""

from collections.abc import Iterable
from typing import get_args

from dpspec._files import suggestion
from dpspec.definitions import InputError
from dpspec.definitions._errors import brief

from ._columns import Column, Number, Numeric
from ._linear.task import LinearTask
from ._model import Method
from ._task import LearningTask, ListedClassTask, privacy_spent
from ._trees.curves import CurveSettings
from ._trees.rule import TreeSettings
from ._trees.tasks import CurveTask, TreeTask
from ._tuning import Tuning

METHODS: tuple[Method, ...] = get_args(Method)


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
    if method == "trees":
        return TreeTask(listed, target, privacy_spent(epsilon, delta, method), trees)
    if method == "curve":
        return CurveTask(listed, target, privacy_spent(epsilon, delta, method), curve)
    if method == "linear":
        return LinearTask(listed, target, privacy_spent(epsilon, delta, method))
    task = ListedClassTask(
        features=listed,
        target=target,
        epsilon=epsilon,
        delta=delta,
        method=method or "exponential",
        hypotheses=hypotheses,
        steps=steps,
        tuning=reglearn,
    )
    if method or not task.doubt:
        return task
    instead = TreeTask(listed, target, task.privacy, trees)
    instead.doubt = (
        'The grid has collapsed: too few of its steps can be listed. So the method is "trees". '
        "Name a method to choose for yourself."
    )
    return instead
