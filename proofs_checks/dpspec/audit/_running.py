"""One audit from start to end: set up, run, tidy up and report, whatever happens on the way."""

import contextlib
import importlib
import random
import time
from collections.abc import Callable

import attrs

from dpspec._calling.job import Job, check_job, name_of, unseeded
from dpspec._claim.claim import PrivacyClaim
from dpspec._errors import CouldNotTest
from dpspec._provenance import provenance, without_paths
from dpspec._values.objects import signature
from dpspec.definitions import InputError
from dpspec.definitions._errors import brief
from dpspec.domains._base import Domain

from ._core.verdict import decide
from ._options import Options
from ._report.progress import ProgressReporter
from ._report.report import Progress, Report
from ._report.summary import findings
from ._sampling.executor import Executor, LocalExecutor
from ._search.schedule import Schedule


def _call_mismatch(job: Job) -> str | None:
    try:
        takes = signature(job.mechanism, follow_wrapped=False)
    except (TypeError, ValueError):
        return None
    try:
        takes.bind(*range(1 + job.batched))
    except TypeError as error:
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


def run(
    steps: Callable[[Schedule], None],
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
    on_draw = ProgressReporter(progress, options)
    try:
        # Before the budget's clock starts, since each can take a second.
        importlib.import_module("scipy.special")
        next(domain.pairs(random.Random(0)), None)
        job = _with_frames(job, domain)
        if failure is None:
            with unseeded(), contextlib.closing(_executor(job, options)) as executor:
                schedule = Schedule(domain, claim, options, executor, on_draw)
                steps(schedule)
    except CouldNotTest as error:
        failure = str(error)
    except KeyboardInterrupt:
        interrupted = True
    schedule = schedule or Schedule(domain, claim, options, LocalExecutor(job), on_draw)
    calls = schedule.sampler.observed.calls(schedule.sampler.usual_cost())
    decision = decide(
        schedule.tester, calls, searched=schedule.searched, failure=failure, interrupted=interrupted
    )
    return Report(
        **without_paths(findings(schedule, decision, float_bits=options.float_bits)),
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
