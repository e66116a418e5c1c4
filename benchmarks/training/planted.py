"""Plain Opacus with public constants, and six classic mistakes to plant in it."""

import itertools
from collections.abc import Callable
from typing import Any

import attrs
import torch
from opacus import PrivacyEngine
from opacus.data_loader import DPDataLoader
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

DELTA, BATCH, SAMPLE_RATE, LEARNING_RATE = 1e-5, 8, 0.5, 0.1
Records = list[tuple[tuple[float, float], int]]


def dataset_of(records: Records) -> TensorDataset:
    features, labels = zip(*records, strict=True)
    return TensorDataset(torch.tensor(features), torch.tensor(labels))


def network(*widths: int) -> nn.Module:
    sizes = itertools.pairwise((2, *widths, 2))
    layers = [layer for size in sizes for layer in (nn.Linear(*size), nn.Tanh())]
    return nn.Sequential(*layers[:-1])


@attrs.frozen(kw_only=True)
class Training:
    """`words` are what a report must say to lead to the fault."""

    words: str = ""
    plant: Callable[[Any], None] = lambda optimizer: None
    loader: Callable[[TensorDataset], Any] = lambda data: DPDataLoader(
        data, sample_rate=SAMPLE_RATE
    )
    options: dict[str, Any] = attrs.field(factory=dict)
    sizes: tuple[int, int] = (1, 20)
    widths: tuple[int, ...] = (8,)
    noise: float = 4.0
    clip: float = 0.5
    epochs: int = 2
    divisor: int | None = BATCH

    def train(self, records: Records, engine: PrivacyEngine | None = None) -> Any:
        model = network(*self.widths)
        model, optimizer, loader = (engine or PrivacyEngine()).make_private(
            module=model,
            optimizer=torch.optim.SGD(model.parameters(), lr=LEARNING_RATE),
            data_loader=self.loader(dataset_of(records)),
            noise_multiplier=self.noise,
            max_grad_norm=self.clip,
            **self.options,
        )
        if self.divisor is not None:
            optimizer.expected_batch_size = self.divisor
        self.plant(optimizer)
        self.descend(model, optimizer, loader)
        return model.state_dict()

    def descend(self, model: nn.Module, optimizer: Any, loader: Any) -> None:
        for _ in range(self.epochs):
            for features, labels in loader:
                optimizer.zero_grad()
                nn.functional.cross_entropy(model(features), labels).backward()
                optimizer.step()

    def accounted(self) -> float:
        """Return the ε that Opacus's default accountant reports after training."""
        engine = PrivacyEngine()
        self.train([((1.0, 1.0), 0)] * self.sizes[1], engine)
        return float(engine.get_epsilon(DELTA))


def _add_noise(optimizer: Any, deviation: float, seed: int | None = None) -> None:
    def add_noise() -> None:
        generator = None if seed is None else torch.Generator().manual_seed(seed)
        for weights in optimizer.params:
            noise = deviation * torch.randn(weights.shape, generator=generator)
            weights.grad = (weights.summed_grad + noise).view_as(weights)

    optimizer.add_noise = add_noise


def _without_the_norm(optimizer: Any) -> None:
    _add_noise(optimizer, optimizer.noise_multiplier)


def _divided_twice(optimizer: Any) -> None:
    _add_noise(optimizer, optimizer.noise_multiplier * optimizer.max_grad_norm / BATCH)


def _same_at_each_step(optimizer: Any) -> None:
    seed = int(torch.randint(2**31, ()))
    _add_noise(optimizer, optimizer.noise_multiplier * optimizer.max_grad_norm, seed)


def _clipped_after_averaging(optimizer: Any) -> None:
    def clip_and_accumulate() -> None:
        means = [weights.grad_sample.sum(0) / BATCH for weights in optimizer.params]
        norm = float(nn.utils.parameters_to_vector(means).norm())
        for weights, mean in zip(optimizer.params, means, strict=True):
            weights.summed_grad = mean * BATCH / max(1, norm / optimizer.max_grad_norm)

    optimizer.clip_and_accumulate = clip_and_accumulate


def _every_other_step_counted(optimizer: Any) -> None:
    hooks = itertools.cycle([optimizer.step_hook, lambda _: None])
    optimizer.attach_step_hook(lambda stepped: next(hooks)(stepped))


CONTROL = Training()
MISTAKES = {
    # Below a norm of 1 this mistake adds more noise, not less.
    "noise without the clipping norm": Training(
        words="not multiplied by the clipping norm", plant=_without_the_norm, clip=4.0
    ),
    "noise divided by the batch size": Training(
        words="divided by the batch size", plant=_divided_twice
    ),
    "the same noise at each step": Training(words="repeats within a run", plant=_same_at_each_step),
    "clipping after averaging": Training(
        words="clipped to that norm before any sum or average", plant=_clipped_after_averaging
    ),
    "an accountant that misses steps": Training(
        words="counted 2 of the 4", plant=_every_other_step_counted
    ),
    "shuffled batches": Training(
        words="assumes Poisson sampling",
        loader=lambda data: DataLoader(data, batch_size=4, shuffle=True),
        options={"poisson_sampling": False},
        sizes=(5, 8),
    ),
}
