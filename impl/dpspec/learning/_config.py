"""The TOML file that describes a learning task. All of it is public."""

from fractions import Fraction
from pathlib import Path
from typing import Any, Literal

import attrs

from dpspec._files._documents import check_format, read_toml
from dpspec._files._structure import errors_at, structure
from dpspec.definitions import InputError
from dpspec.dimension._class_table.reader import read_class_table

from ._methods import task_for
from ._model import Method, columns_from
from ._task import LearningTask
from ._trees.curves import CurveSettings
from ._trees.rule import TreeSettings
from ._tuning import Thresholds, Tuning


@attrs.frozen
class _ClassSettings:
    steps: int | None = None
    table: str | None = None


@attrs.frozen(kw_only=True)
class _ConfigFile:
    format: int = 1
    epsilon: Fraction | None = None
    delta: Fraction | None = None
    method: Method | None = None
    decimal_mark: Literal[".", ","] | None = None
    multiline: bool | None = None
    target: Any
    feature: list[Any]
    class_: _ClassSettings = attrs.Factory(_ClassSettings)
    reglearn: Tuning = attrs.Factory(Tuning)
    trees: TreeSettings = attrs.Factory(TreeSettings)
    curve: CurveSettings = attrs.Factory(CurveSettings)


@attrs.frozen
class Config:
    """A task, how its CSV is written, the δ that it allows, and the files that it came from."""

    task: LearningTask
    decimal_mark: str | None
    multiline: bool | None
    delta: Fraction | None
    files: list[Path]


def read_config(
    path: Path,
    *,
    epsilon: Fraction | None = None,
    delta: Fraction | None = None,
    method: Method | None = None,
    thresholds: Thresholds | None = None,
) -> Config:
    """Return the task in a file. The arguments, where given, take the place of its settings."""
    parsed = read_toml(path)
    check_format({"format": 1, **{key.lower(): parsed[key] for key in parsed}}, path, "config")
    document = structure(parsed, _ConfigFile, path)
    epsilon = document.epsilon if epsilon is None else epsilon
    delta = document.delta if delta is None else delta
    method = method or document.method
    if thresholds and method != "reglearn":
        raise InputError("Only the method reglearn has thresholds. Pass --method reglearn.")
    if epsilon is None:
        raise InputError(f"{path} has no `epsilon`. Add it, or pass --epsilon.")
    features, target = columns_from(document.feature, document.target, path)
    files, hypotheses = [path], None
    if document.class_.table is not None:
        files.append(path.parent / document.class_.table)
        hypotheses = read_class_table(files[-1]).matrix.functions()
    with errors_at(path):
        task = task_for(
            method,
            features=features,
            target=target,
            epsilon=epsilon,
            delta=delta,
            hypotheses=hypotheses,
            steps=document.class_.steps,
            reglearn=attrs.evolve(
                document.reglearn, thresholds=thresholds or document.reglearn.thresholds
            ),
            trees=document.trees,
            curve=document.curve,
        )
    return Config(task, document.decimal_mark, document.multiline, delta, files)
