"""Train once with Opacus, with canaries among the records, and bound ε from below.

    python opacus_canaries.py              # correct
    python opacus_canaries.py --copies 8   # each record is in the dataset 8 times, as if augmented

Exits 1 if the bound refutes the accountant's ε. Needs torch and opacus.
"""

import argparse
import sys

import torch
from opacus import PrivacyEngine
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from dpspec.audit import one_run

RECORDS, FEATURES, CANARIES, DELTA = 500, 10, 2000, 1e-5
BATCHES, EPOCHS, NOISE = 4, 4, 2.0
# Large enough that a canary's gradient is clipped, and so is as large as any record's can be.
LOUDNESS = 4.0


class Model(nn.Module):
    """Logistic regression, with a spare weight for each canary that no other record touches."""

    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(FEATURES, 1, bias=False)
        self.spare = nn.Embedding(CANARIES, 1)
        nn.init.zeros_(self.spare.weight)

    def forward(self, x: torch.Tensor, slot: torch.Tensor, loudness: torch.Tensor) -> torch.Tensor:
        return self.linear(x)[:, 0] + loudness * self.spare(slot)[:, 0]


def dataset(included: torch.Tensor, copies: int) -> TensorDataset:
    """Real records, then canaries.

    Opacus takes its sampling rate from the dataset's length, which must not depend on the coins.
    So a canary that is left out stays as a blank row, whose gradient is zero.
    """
    x = torch.randn(RECORDS, FEATURES)
    real = x, torch.zeros(RECORDS).long(), torch.zeros(RECORDS), (x.sum(dim=1) > 0).float()
    blank = torch.zeros(CANARIES, FEATURES)
    canaries = blank, torch.arange(CANARIES), LOUDNESS * included, torch.ones(CANARIES)
    return TensorDataset(*(torch.cat(pair * copies) for pair in zip(real, canaries, strict=True)))


def train(data: TensorDataset) -> tuple[Model, float]:
    """Return the model, and the ε that Opacus claims for it."""
    model, engine = Model(), PrivacyEngine()
    private, optimizer, loader = engine.make_private(
        module=model,
        optimizer=torch.optim.SGD(model.parameters(), lr=1.0),
        data_loader=DataLoader(data, batch_size=len(data) // BATCHES),
        noise_multiplier=NOISE,
        max_grad_norm=1.0,
    )
    for _ in range(EPOCHS):
        for *inputs, labels in loader:
            optimizer.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(private(*inputs), labels).backward()
            optimizer.step()
    return model, engine.get_epsilon(DELTA)


def main() -> int:
    parser = argparse.ArgumentParser(description="Audit one Opacus run with canaries.")
    parser.add_argument("--copies", type=int, default=1, help="copies of each record")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)

    included = torch.rand(CANARIES) < 0.5  # a fair coin for each canary
    model, claimed = train(dataset(included, arguments.copies))
    scores = model.spare.weight[:, 0]  # an included canary has pushed its own weight up
    report = one_run(scores, included, delta=DELTA)

    refuted = report.epsilon_lower > claimed
    print(report)
    print(f"Opacus claims epsilon = {claimed:.3f}: {'refuted' if refuted else 'not refuted'}.")
    return int(refuted)


if __name__ == "__main__":
    sys.exit(main())
