"""The three ways to run an audit, and how one is set up, tidied up and reported."""

import contextlib
import importlib
import math
import random
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import attrs

from dpspec import _harness
from dpspec._arguments import Number, real
from dpspec._calling.job import Job, check_job, name_of, unseeded
from dpspec._claim.claim import PrivacyClaim
from dpspec._claim.functions import check_relation
from dpspec._errors import CouldNotTest
from dpspec._provenance import provenance, without_paths
from dpspec._values.frames import categories_of
from dpspec._values.objects import call_error
from dpspec._values.records import opaque_part
from dpspec.definitions._errors import InputError, brief
from dpspec.domains._base import Domain, check_domain
from dpspec.domains._named import Named

from ._core.verdict import decide
from ._options import Options
from ._report.report import Progress, Report, Witness, repeating_snippet
from ._report.summary import findings, progress_of
from ._sampling.executor import Executor, LocalExecutor
from ._search.planning import Candidate
from ._search.schedule import AuditSchedule

_SECONDS_BETWEEN_PROGRESS = 0.2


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
    saved: list[Any] = list(witnesses) if isinstance(witnesses, Iterable) else [None]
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
    steps = partial(AuditSchedule.run, saved=[_candidate(witness) for witness in saved])
    return _run(steps, job, domain, claim, options, name, progress)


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
    part = opaque_part([witness.first, witness.second, categories_of(witness.frame)])
    if part is not None:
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
    steps = partial(AuditSchedule.replay, witness=_candidate(witness))
    again = _run(steps, job, domain, claim, options, title, progress)
    return attrs.evolve(again, relation=report.relation)


class AuditFailure(AssertionError):
    """What `assert_private` raises. Its `report` says why."""

    report: Report


def assert_private(mechanism: Callable[..., Any], domain: Domain, **options: Any) -> Report:
    """Run `audit`, and raise an AssertionError unless its verdict is "none-found"."""
    __tracebackhide__ = True
    harness = _harness.harness
    report = audit(mechanism, domain, **harness.audit_options(options))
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
    failure = AuditFailure(message)
    failure.report = report
    raise failure


def _candidate(witness: Witness) -> Candidate:
    counts = witness.first_hits, witness.second_hits, witness.draws
    return Candidate((witness.first, witness.second), witness.event, *counts)


def _call_mismatch(job: Job) -> str | None:
    if error := call_error(job.mechanism, 1 + job.batched):
        return (
            f"The mechanism cannot be called as mechanism({'data, n' if job.batched else 'data'}) "
            f"(TypeError: {error}). It takes the data alone, or (data, n) with batched=True."
        )
    return None


def _with_frames(job: Job, domain: Domain) -> Job:
    if domain.frame is None:
        return job
    from dpspec.protocol import ProgramMechanism

    # Another program can be sent only the rows.
    takes_rows = isinstance(job.mechanism, ProgramMechanism)
    return job if takes_rows else attrs.evolve(job, frame=domain.frame)


def _executor(job: Job, options: Options) -> Executor:
    if options.workers == 1 and options.scheduler is None:
        return LocalExecutor(job)
    from ._workers import open_executor

    return open_executor(job, workers=options.workers, scheduler=options.scheduler)


def _run(
    steps: Callable[[AuditSchedule], None],
    job: Job,
    domain: Domain,
    claim: PrivacyClaim,
    options: Options,
    name: str | None,
    progress: Callable[[Progress], None] | None,
) -> Report:
    """Return the report on a schedule that has followed `steps`."""
    check_job(job)
    if progress is not None and not callable(progress):
        raise InputError(f"progress={brief(progress)} cannot be called. Pass a function.")
    started = time.perf_counter()
    schedule, failure, interrupted = None, _call_mismatch(job), False
    last_told = -math.inf

    def on_draw(schedule: AuditSchedule) -> None:
        nonlocal last_told
        now = time.perf_counter()
        if progress is not None and now - last_told >= _SECONDS_BETWEEN_PROGRESS:
            last_told = now
            progress(progress_of(schedule))

    try:
        # Before the budget's clock starts, since each can take a second.
        importlib.import_module("scipy.special")
        next(domain.pairs(random.Random(0)), None)
        job = _with_frames(job, domain)
        if failure is None:
            with unseeded(), contextlib.closing(_executor(job, options)) as executor:
                schedule = AuditSchedule(domain, claim, options, executor, on_draw)
                steps(schedule)
    except CouldNotTest as error:
        failure = str(error)
    except KeyboardInterrupt:
        interrupted = True
    schedule = schedule or AuditSchedule(domain, claim, options, LocalExecutor(job), on_draw)
    calls = schedule.sampler.observed.calls(schedule.sampler.usual_cost())
    decision = decide(
        schedule.tester, calls, searched=schedule.searched, failure=failure, interrupted=interrupted
    )
    return Report(
        **without_paths(findings(schedule, decision)),
        name=name_of(job.mechanism) if name is None else str(name),
        claim=claim,
        relation=domain.relation,
        domain=str(domain),
        confidence=options.confidence,
        seconds=time.perf_counter() - started,
        interrupted=interrupted,
        **provenance(job.mechanism),
        float_bits=options.float_bits,
        batched=options.batched,
        seed=options.seed,
        extracted=job.extract is not None,
    )
