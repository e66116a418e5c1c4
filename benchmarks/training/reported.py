"""Four faults that were reported in Opacus itself. Nothing is planted in these."""

from typing import Any

from opacus.utils import fast_gradient_clipping_utils
from opacus.utils.batch_memory_manager import BatchMemoryManager
from torch import nn
from torch.utils.data import DataLoader

from .planted import Training

_SMALL_BATCH = 4


class _Ghost(Training):
    """Ghost clipping, as Opacus 1.5.2 has it. Both of its faults were mended in 1.5.3."""

    def descend(self, model: nn.Module, optimizer: Any, loader: Any) -> None:
        for _ in range(self.epochs):
            for features, labels in loader:
                optimizer.zero_grad()
                losses = nn.functional.cross_entropy(model(features), labels, reduction="none")
                fast_gradient_clipping_utils.double_backward(model, optimizer, losses)
                optimizer.step()


class _GhostInChunks(_Ghost):
    def descend(self, model: nn.Module, optimizer: Any, loader: Any) -> None:
        with BatchMemoryManager(
            data_loader=loader, max_physical_batch_size=_SMALL_BATCH, optimizer=optimizer
        ) as chunks:
            super().descend(model, optimizer, chunks)


_GHOST: dict[str, Any] = {
    "loader": lambda data: DataLoader(data, batch_size=1000),
    "options": {"grad_sample_mode": "ghost", "clipping": "ghost"},
}

REPORTED = {
    # https://github.com/meta-pytorch/opacus/issues/571
    "the divisor comes from the data": Training(
        words="the divisor from len(dataset)",
        loader=lambda data: DataLoader(data, batch_size=_SMALL_BATCH),
        sizes=(5, 8),
        widths=(64,),
        clip=1.0,
        divisor=None,
    ),
    # https://github.com/meta-pytorch/opacus/issues/80
    "fixed batches count as samples": Training(
        words="assumes Poisson sampling",
        loader=lambda data: DataLoader(data, batch_size=_SMALL_BATCH),
        options={"poisson_sampling": False},
        sizes=(17, 20),
        widths=(),
        noise=2.0,
        clip=0.1,
        epochs=1,
        divisor=_SMALL_BATCH,
    ),
    # It clips at 1. https://github.com/meta-pytorch/opacus/pull/664
    "ghost clipping ignores the norm": _Ghost(
        words="which is 10 times max_grad_norm", clip=0.1, **_GHOST
    ),
    # https://github.com/meta-pytorch/opacus/commit/53b3c25432bb75dd92b22131d02fcdc39c8dbe5f
    "ghost clipping counts a chunk twice": _GhostInChunks(
        words="is counted once", clip=1.0, **_GHOST
    ),
}
