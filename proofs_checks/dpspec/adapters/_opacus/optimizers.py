"""What Opacus reports of a run, to compare with what was measured. No loss is computed from it."""

from functools import partial
from typing import Any

from dpspec.trace._core.following.patching import Patches
from dpspec.trace._core.following.records import AccountantStep, Update
from dpspec.trace._core.following.run import Run

_PUBLIC_SIZES = (
    "This is Opacus's default: make_private takes the sampling rate, the "
    "number of steps and the divisor from len(dataset), which is private under add-remove. Pass it "
    "`data_loader=DPDataLoader(dataset, sample_rate=RATE)`, and then set "
    "`optimizer.expected_batch_size = BATCH`, with two public constants."
)
_OWN_ACCOUNTANTS = ("rdp", "prv", "gdp")


def _init(run: Run, real: Any, optimizer: Any, /, *args: Any, **options: Any) -> None:
    run.reported.made_at, run.reported.size_advice = run.here("optimizer"), _PUBLIC_SIZES
    real(optimizer, *args, **options)


def _scale_grad(run: Run, real: Any, optimizer: Any) -> Any:
    """Note an update, and divide as the recorded run did, so that the rest can be measured."""
    reported, own = run.reported, optimizer.expected_batch_size
    divisor = own if optimizer.loss_reduction == "mean" else None
    recorded = run.recorded.reported.updates[len(reported.updates) :] if run.recorded else []
    used = recorded[0].used_divisor if recorded and divisor is not None else divisor
    noise_multiplier, clipping_norm = optimizer.noise_multiplier, optimizer.max_grad_norm
    update = Update(len(run.steps), float(noise_multiplier), float(clipping_norm), divisor, used)
    reported.updates.append(update)
    optimizer.expected_batch_size = used or own
    try:
        return real(optimizer)
    finally:
        optimizer.expected_batch_size = own


def _accountant_step(run: Run, real: Any, accountant: Any, **terms: Any) -> Any:
    result = real(accountant, **terms)
    charge = AccountantStep(float(terms["noise_multiplier"]), float(terms["sample_rate"]))
    run.reported.charges.setdefault(id(accountant), []).append(charge)
    return result


def _calibration(known: dict[str, float], _: Run, real: Any, **terms: Any) -> Any:
    """The search for a noise multiplier takes seconds, and depends only on its arguments."""
    is_plain = all(isinstance(each, int | float | str | None) for each in terms.values())
    if not is_plain or terms.get("accountant", "rdp") not in _OWN_ACCOUNTANTS:
        return real(**terms)
    if (key := repr(terms)) not in known:
        known[key] = real(**terms)
    return known[key]


def follow(patches: Patches, opacus: Any) -> None:
    if not hasattr(opacus, "optimizers"):
        return  # Before release 1.0. Its noise is followed all the same.
    optimizer = opacus.optimizers.DPOptimizer
    patches.follow(optimizer, "__init__", _init)
    patches.follow(optimizer, "scale_grad", _scale_grad)
    for module in (opacus.privacy_engine, opacus.accountants.utils):
        patches.follow(module, "get_noise_multiplier", partial(_calibration, {}))
    for accountant in opacus.accountants.IAccountant.__subclasses__():
        patches.follow(accountant, "step", _accountant_step)
