"""What Opacus believes of a run, to set beside what was measured. No loss comes from here."""

from typing import Any

from .books import Charge, Update
from .patching import Patches
from .run import Run, followed


def _made(run: Run, real: Any, optimizer: Any, /, *args: Any, **options: Any) -> None:
    run.books.made_at = run.here("optimizer")
    real(optimizer, *args, **options)


def _scaled(run: Run, real: Any, optimizer: Any) -> Any:
    """Note an update, and divide as the recorded run did, so that the rest can be measured."""
    books, own = run.books, optimizer.expected_batch_size
    divisor = own if optimizer.loss_reduction == "mean" else None
    recorded = run.recorded.books.updates[len(books.updates) :] if run.recorded else []
    used = recorded[0].used_divisor if recorded and divisor is not None else divisor
    noise_multiplier, clipping_norm = optimizer.noise_multiplier, optimizer.max_grad_norm
    update = Update(len(run.steps), float(noise_multiplier), float(clipping_norm), divisor, used)
    books.updates.append(update)
    optimizer.expected_batch_size = used or own
    try:
        return real(optimizer)
    finally:
        optimizer.expected_batch_size = own


def _charged(run: Run, real: Any, accountant: Any, **terms: Any) -> Any:
    result = real(accountant, **terms)
    charge = Charge(float(terms["noise_multiplier"]), float(terms["sample_rate"]))
    run.books.charges.setdefault(id(accountant), []).append(charge)
    return result


def follow(patches: Patches, opacus: Any) -> None:
    if not hasattr(opacus, "optimizers"):
        return  # Before release 1.0. Its noise is followed all the same.
    optimizer = opacus.optimizers.DPOptimizer
    patches.set(optimizer, "__init__", followed(optimizer.__init__, _made))
    patches.set(optimizer, "scale_grad", followed(optimizer.scale_grad, _scaled))
    for accountant in opacus.accountants.IAccountant.__subclasses__():
        patches.set(accountant, "step", followed(accountant.step, _charged))
