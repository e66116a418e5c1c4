"""torch's tensors, and its draws on the CPU."""

import sys
from typing import Any

from dpspec._registry import Generators, deferred, register

from .values import TorchValues, to_numpy


class TorchGenerators(Generators):
    def __init__(self, torch: Any) -> None:
        self.shared = getattr(torch, "default_generator", None)

    def given_seed(self, generator: Any) -> int | None:
        if not hasattr(generator, "initial_seed"):
            return None
        # Every generator that is given no seed has the same one, which is as easy to guess as 0.
        seed: int = generator.initial_seed()
        return 0 if seed == type(generator)().initial_seed() else seed


register(
    "torch",
    tested_with=["2.13"],
    follow=deferred(f"{__name__}.draws:follow"),
    generators=TorchGenerators,
    is_operand=lambda kind: hasattr(kind, "__torch_function__"),
    from_numpy=lambda array: sys.modules["torch"].from_numpy(array),
    to_numpy=to_numpy,
    values=TorchValues(),
    hides_frames=True,
    hides_objects=True,
)
