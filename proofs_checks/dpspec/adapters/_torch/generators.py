"""torch's generators."""

from typing import Any

from dpspec._registry import Generators


class TorchGenerators(Generators):
    def __init__(self, torch: Any) -> None:
        self.shared = getattr(torch, "default_generator", None)

    def given_seed(self, generator: Any) -> int | None:
        if not hasattr(generator, "initial_seed"):
            return None
        # Every generator that is given no seed has the same one, which is as easy to guess as 0.
        seed: int = generator.initial_seed()
        return 0 if seed == type(generator)().initial_seed() else seed
