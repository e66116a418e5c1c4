"""The three ways to run an audit."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

import attrs

from dpspec import _harness
from dpspec._arguments import real
from dpspec._calling.job import Job, name_of
from dpspec._claim.accountants import check_relation
from dpspec._claim.claim import PrivacyClaim
from dpspec._values.frames import categories_of
from dpspec._values.records import opaque_part
from dpspec.definitions import InputError
from dpspec.definitions._errors import brief
from dpspec.domains._base import Domain, check_domain
from dpspec.domains._named import Named

from ._options import Options
from ._report.report import Progress, Report, Witness
from ._report.snippet import repeating_snippet
from ._running import run

Number = float | Fraction | str


def audit(
    mechanism: Callable[..., Any],
    domain: Domain,
    *,
    epsilon: Number | None = None,
    delta: Number = 0.0,
    rho: Number | None = None,
    mu: Number | None = None,
    curve: object = None,
    renyi: object = None,
    confidence: Number = 0.9999,
    max_draws: int | None = 10_000_000,
    max_seconds: float | None = 60,
    stop_early: bool = True,
    float_bits: bool = True,
    batched: bool = False,
    extract: Callable[[Any], Any] | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    seed: int | None = None,
    name: str | None = None,
    witnesses: Iterable[Witness] = (),
    progress: Callable[[Progress], None] | None = None,
) -> Report:
    """Look for neighbours S, S' and an event E with Pr[A(S) ∈ E] > e^ε Pr[A(S') ∈ E] + δ.

    If the claim is true and calls are independent, the verdict is "violation" with probability
    at most 1 - `confidence`, over the whole audit. Ctrl-C returns a report of what was done.

    Args:
        mechanism: takes a list or a frame, and returns anything; an exception counts as an output.
        domain: from `datasets`, `people`, `tables`, `vectors` or `pairs`.
        epsilon, delta: the claim. Pass `rho` instead for zCDP, or `mu` for Gaussian DP.
        curve: the claim as (ε, δ) points, a function from ε to δ, or an accountant from Opacus or
            dp_accounting. The point that is easiest to refute is tested.
        renyi: the claim as a mapping or list of (order, divergence).
        max_draws, max_seconds: the budget, the search included; None lifts one limit.
        stop_early: if False, spend the whole budget on the highest bound on epsilon.
        float_bits: if False, ignore leaks in the lowest bits of floats.
        batched: if True, `mechanism(data, n)` returns n independent outputs.
        extract: picks what is released out of an output, such as a fitted model's weights.
        workers, scheduler: draw in this many processes, or on the Dask cluster at this address.
        seed: fixes the auditor's choices, not the mechanism's own randomness.
        name: what the report calls the mechanism.
        witnesses: from earlier reports, to be tried first if they lie in the domain.
        progress: called a few times a second with how far the audit has come.
    """
    check_domain(domain)
    saved = list(witnesses) if isinstance(witnesses, Iterable) else [None]
    if not all(isinstance(witness, Witness) for witness in saved):
        raise InputError(f"witnesses={brief(witnesses)} is wrong. Pass [report.witness] or none.")
    check_relation(domain.relation, epsilon, delta, curve, renyi)
    claim = PrivacyClaim.parse(epsilon, delta, rho, mu, curve, renyi)
    options = Options(
        confidence=confidence,
        max_draws=max_draws,
        max_seconds=max_seconds,
        stop_early=stop_early,
        float_bits=float_bits,
        batched=batched,
        workers=workers,
        scheduler=scheduler,
        seed=seed,
    )
    job = Job(mechanism, batched, extract)
    return run(lambda schedule: schedule.run(saved), job, domain, claim, options, name, progress)


def replay(
    mechanism: Callable[..., Any],
    report: Report,
    *,
    epsilon: Number | None = None,
    delta: Number | None = None,
    rho: Number | None = None,
    mu: Number | None = None,
    curve: object = None,
    renyi: object = None,
    confidence: Number | None = None,
    max_draws: int | None = 10_000_000,
    max_seconds: float | None = 60,
    stop_early: bool = True,
    batched: bool | None = None,
    extract: Callable[[Any], Any] | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    seed: int | None = None,
    name: str | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Report:
    """Test the pair and event of a report's witness on fresh draws, with no search.

    The claim, `confidence`, `batched` and `name` are the report's unless given. The other
    arguments are those of `audit`.
    """
    if not isinstance(report, Report):
        raise InputError(f"{brief(report)} is no Report. Read one with Report.from_json.")
    witness = report.witness
    if witness is None:
        raise InputError(f"The report on {report.name} has no witness to replay. Audit it anew.")
    if (
        part := opaque_part([witness.first, witness.second, categories_of(witness.frame)])
    ) is not None:
        raise InputError(
            f"The witness holds {brief(part)}, which was stored only as text. "
            "Rebuild the two datasets, and audit them with pairs([(first, second)])."
        )
    if report.extracted and extract is None:
        raise InputError(
            f"The audit of {report.name} had an extractor, and its event is about what that "
            "picks. Pass the same `extract`, or --extract beside --mechanism."
        )
    check_relation(report.relation, epsilon, delta, curve, renyi)
    claim = report.claim
    if callable(delta) or any(part is not None for part in (epsilon, rho, mu, curve, renyi)):
        claim = PrivacyClaim.parse(epsilon, delta or 0, rho, mu, curve, renyi)
    elif delta is not None:
        claim = attrs.evolve(claim, delta=real(delta, "delta"))
    options = Options(
        confidence=report.confidence if confidence is None else confidence,
        max_draws=max_draws,
        max_seconds=max_seconds,
        stop_early=stop_early,
        float_bits=report.float_bits or witness.event.float_bits,
        batched=report.batched if batched is None else batched,
        workers=workers,
        scheduler=scheduler,
        seed=seed,
    )
    job = Job(mechanism, options.batched, extract)
    domain = Named([(witness.first, witness.second)], witness.frame)
    title = report.name if name is None else name
    again = run(
        lambda schedule: schedule.replay(witness), job, domain, claim, options, title, progress
    )
    return attrs.evolve(again, relation=report.relation)


class AuditFailure(AssertionError):
    """What `assert_private` raises. Its `report` says why."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.report)


def assert_private(mechanism: Callable[..., Any], domain: Domain, **options: Any) -> Report:
    """Run `audit`, and raise an AssertionError unless its verdict is "none-found"."""
    __tracebackhide__ = True
    harness = _harness.harness
    if harness is not None:
        options = harness.audit_options(options)
    report = audit(mechanism, domain, **options)
    if harness is not None:
        harness.finished(report)
    if report.interrupted:
        raise KeyboardInterrupt
    if report.verdict == "none-found":
        return report
    message = str(report)
    if report.witness is not None:
        called = name_of(mechanism)
        direct = called.isidentifier() and getattr(mechanism, "__name__", None) == called
        extract = options.get("extract") is not None
        snippet = repeating_snippet(
            report, report.witness, called if direct else "mechanism", extract=extract
        )
        message += f"\n\nTo repeat it:\n\n{snippet}"
    raise AuditFailure(message, report)
