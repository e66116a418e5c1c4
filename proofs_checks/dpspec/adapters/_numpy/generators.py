"""numpy's generators: the shared one, their seeds, and giving them new ones."""

import secrets
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from dpspec._registry import Generators


class NumpyGenerators(Generators):
    shared: Any = np.random.mtrand._rand
    reseeded = (np.random.BitGenerator, np.random.RandomState, np.random.SeedSequence)

    def restorer(self) -> Callable[[], Any]:
        return partial(self.shared.set_state, self.shared.get_state(legacy=False))

    def reseed(self, generator: Any) -> None:
        if isinstance(generator, np.random.BitGenerator):
            generator.state = type(generator)().state
        elif isinstance(generator, np.random.RandomState):
            # Its bit generator is reseeded separately. What is left is a cached normal variate.
            generator.set_state({**generator.get_state(legacy=False), "has_gauss": 0})
        else:
            # Only its future children change: to seed from it on every call stays deterministic.
            state: Any = {**generator.state, "n_children_spawned": secrets.randbits(31)}
            np.random.SeedSequence.__init__(generator, **state)

    def given_seed(self, generator: Any) -> Any:
        if isinstance(generator, np.random.Generator):
            return generator.bit_generator
        return generator._bit_generator if isinstance(generator, np.random.RandomState) else None
