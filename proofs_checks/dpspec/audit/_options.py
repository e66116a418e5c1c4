"""An audit's settings, checked before anything runs."""

import math
from typing import Any

import attrs

from dpspec._arguments import flag, optional_seed, real, time_limit, whole_number
from dpspec.definitions._errors import InputError, brief

_UNLIMITED_DRAWS = 10**15


def _confidence(value: object) -> float:
    confidence = real(value, "confidence")
    if not 0.5 <= confidence < 1:
        raise InputError(f"confidence={brief(value)} is not in [0.5, 1). Pass one such as 0.9999.")
    return confidence


def _draws(value: object) -> int:
    return _UNLIMITED_DRAWS if value in (None, math.inf) else whole_number(value, "max_draws", 1)


def _workers(value: object) -> int:
    return whole_number(value, "workers", 1)


def _is_flag(_: object, field: "attrs.Attribute[Any]", value: object) -> None:
    flag(value, field.name)


@attrs.frozen(kw_only=True)
class Options:
    confidence: float = attrs.field(default=0.9999, converter=_confidence)
    max_draws: int = attrs.field(default=10_000_000, converter=_draws)
    max_seconds: float = attrs.field(default=60, converter=time_limit)
    stop_early: bool = attrs.field(default=True, validator=_is_flag)
    float_bits: bool = attrs.field(default=True, validator=_is_flag)
    batched: bool = attrs.field(default=False, validator=_is_flag)
    workers: int = attrs.field(default=1, converter=_workers)
    scheduler: Any = None
    seed: int | None = attrs.field(default=None, converter=optional_seed)

    def __attrs_post_init__(self) -> None:
        if self.max_draws == _UNLIMITED_DRAWS and self.max_seconds == math.inf:
            raise InputError("With no max_draws and no max_seconds an audit never ends. Set one.")
