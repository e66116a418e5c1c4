"""A mechanism to be audited, with its claim and its inputs."""

import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

import attrs
import numpy as np

from dpspec.audit import Report, audit


@attrs.frozen
class Subject:
    """`sample(rng, data, n)` gives n outputs, or `sample(rng, data)` one if it is not batched."""

    name: str
    sample: Callable[..., Any]
    domain: Any
    epsilon: float | None
    delta: float = 0.0
    batched: bool = attrs.field(default=True, kw_only=True)
    options: dict[str, Any] = attrs.field(factory=dict, kw_only=True)

    def given(self, **keywords: Any) -> "Subject":
        """Return this subject with more keyword arguments passed to `sample`."""
        return attrs.evolve(self, sample=partial(self.sample, **keywords))

    def mechanism(self, seed: int) -> Callable[..., Any]:
        """Return the mechanism, on a random stream unrelated to the auditor's for this seed."""
        return partial(self.sample, np.random.default_rng([zlib.crc32(self.name.encode()), seed]))

    def audit(self, seed: int, **options: Any) -> Report:
        """Audit the claim, by default on real numbers and with no limit on time."""
        options = {"float_bits": False, "max_seconds": None, **self.options, **options}
        return audit(
            self.mechanism(seed),
            self.domain,
            epsilon=self.epsilon,
            delta=self.delta,
            batched=self.batched,
            seed=seed,
            **options,
        )
