"""One trace from start to end: set up, search, put everything back, and report."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import attrs

from dpspec import _harness
from dpspec._arguments import Number, flag, optional_seed, time_limit
from dpspec._calling.job import Job, check_job, name_of, unseeded
from dpspec._claim.claim import PrivacyClaim
from dpspec._claim.functions import check_relation
from dpspec._provenance import provenance, without_paths
from dpspec.audit import Report as AuditReport
from dpspec.audit import audit
from dpspec.definitions._errors import InputError, brief
from dpspec.domains._base import ZERO_OUT, Domain, check_domain

from ._report.report import Report
from ._tracing import TraceRun

DEFAULT_SECONDS = 300
# The audit that confirms a failing pair must end by this share of `max_seconds`.
_AUDIT_DEADLINE_SHARE = 0.92
_MAX_AUDIT_SECONDS, _MIN_AUDIT_SECONDS = 2.0, 0.2

# A trace patches the samplers of the whole process, so two cannot run at once.
_one_at_a_time = threading.Lock()
_tracing = threading.local()


def trace(
    mechanism: Callable[..., Any],
    domain: Domain,
    *,
    epsilon: Number | None = None,
    delta: Number = 0.0,
    rho: Number | None = None,
    mu: Number | None = None,
    curve: object = None,
    renyi: object = None,
    max_seconds: float | None = DEFAULT_SECONDS,
    extract: Callable[[Any], Any] | None = None,
    seed: int | None = None,
    name: str | None = None,
    confirm: bool = True,
    witnesses: Iterable[tuple[list[Any], list[Any]]] = (),
    certified: bool = False,
    public_size: bool = False,
) -> Report:
    """Measure a pipeline's privacy loss on the worst neighbours that a search can find.

    The mechanism runs on S, and then on S' with the same noisy values. If it takes the same steps
    to the same output, the loss on that path is at most the composition of the steps' losses,
    each known from how far its value moved and the scale of its noise.

    Args:
        mechanism: takes a dataset and returns anything; an exception counts as an output.
        domain: from `tables`, `datasets`, `people`, `vectors` or `pairs`, in `dpspec.audit`.
        epsilon, delta, rho, mu, curve, renyi: the claim, as in `audit`.
        max_seconds: a safety net. If it cuts the fixed plan of work short, there is no pass. None
            lifts the limit.
        extract: picks what is released out of an output, such as a fitted model's weights.
        seed: fixes the pairs and the noise, which the trace draws itself.
        name: what the report calls the mechanism.
        confirm: if False, a failing pair is not passed on to the statistical auditor.
        witnesses: the `pair`s of earlier reports, to be tried first if they lie in the domain.
        certified: if True, there is no pass without a certificate for every table.
        public_size: if True, the number of records is public, as DP-SGD usually takes it. A
            neighbour then has one record replaced, which on one side is in no Poisson sample.
    """
    check_domain(domain)
    check_job(Job(mechanism, extract=extract))
    domain = domain.of_one_size() if flag(public_size, "public_size") else domain
    relation = ZERO_OUT if public_size else domain.relation
    check_relation(relation, epsilon, delta, curve, renyi)
    claim = PrivacyClaim.parse(epsilon, delta, rho, mu, curve, renyi)
    max_seconds, seed = time_limit(max_seconds), optional_seed(seed)
    saved, confirm = _checked_pairs(witnesses), flag(confirm, "confirm")
    flag(certified, "certified")
    with _only_trace_running(), unseeded():
        started = time.perf_counter()
        tracing = TraceRun(mechanism, extract, domain, claim, max_seconds, seed, public_size)
        fields, domain = tracing.run(saved), tracing.domain
    report = Report(
        **_storable(fields, domain),
        name=name_of(mechanism) if name is None else str(name),
        claim=claim,
        relation=relation,
        domain=str(domain),
        seed=seed,
        **provenance(mechanism),
    )
    seconds = min(
        started + _AUDIT_DEADLINE_SHARE * max_seconds - time.perf_counter(), _MAX_AUDIT_SECONDS
    )
    has_no_pass = report.verdict != "within-claim" and not report.interrupted
    # An audit replaces the record and cannot leave it out of a sample, so it tests another claim.
    if public_size and (tracing.may_sample or report.verdict == "could-not-trace"):
        confirm = False
    if confirm and has_no_pass and report.pair is not None and seconds > _MIN_AUDIT_SECONDS:
        audited = _audited(mechanism, domain.only(*report.pair), report, extract, seconds)
        report = attrs.evolve(report, confirmation=audited, interrupted=audited.interrupted)
    if certified and report.verdict == "within-claim":
        report = _if_certified(report)
    return attrs.evolve(report, seconds=time.perf_counter() - started)


def _if_certified(report: Report) -> Report:
    if report.certificate and report.certificate.meets_claim:
        return report
    reason = report.not_certified or f"Its bound is epsilon = {report.certified:.7g}."
    cause = f"The pairs tried are within the claim, but a certificate is required. {reason}"
    return attrs.evolve(report, verdict="could-not-trace", epsilon=math.inf, cause=cause)


class TraceFailure(AssertionError):
    """What `assert_traced` raises. Its `report` says why."""

    report: Report


def assert_traced(mechanism: Callable[..., Any], domain: Domain, **options: Any) -> Report:
    """Run `trace`, and raise an AssertionError unless its verdict is "within-claim".

    The error's message is the report in words, and its `report` is the report.
    """
    __tracebackhide__ = True
    harness = _harness.harness
    report = trace(mechanism, domain, **harness.trace_options(options))
    harness.finished(report)
    if report.interrupted:
        raise KeyboardInterrupt
    if report.verdict == "within-claim":
        return report
    failure = TraceFailure(str(report))
    failure.report = report
    raise failure


def _checked_pairs(witnesses: Any) -> list[Any]:
    saved: list[Any] = list(witnesses) if isinstance(witnesses, Iterable) else [None]
    for pair in saved:
        is_pair = isinstance(pair, tuple | list) and len(pair) == 2
        if not is_pair or not all(isinstance(side, list) for side in pair):
            raise InputError(f"witnesses={brief(witnesses)} is wrong. Pass [report.pair] or none.")
    return saved


@contextlib.contextmanager
def _only_trace_running() -> Iterator[None]:
    if getattr(_tracing, "is_on", False):
        raise InputError("trace was called by code that is being traced. Call it from outside.")
    with _one_at_a_time:
        try:
            _tracing.is_on = True
            yield
        finally:
            _tracing.is_on = False


def _storable(fields: dict[str, Any], domain: Domain) -> dict[str, Any]:
    """Return the fields with the domain's own caveats, and with no folder of this machine."""
    fields["not_covered"] = [*fields.get("not_covered", ()), *domain.caveats()]
    return without_paths(fields)


def _audited(
    mechanism: Callable[..., Any], pair: Domain, report: Report, extract: Any, seconds: float
) -> AuditReport:
    return audit(
        mechanism,
        pair,
        **report.claim.stated(),
        max_seconds=seconds,
        float_bits=False,
        extract=extract,
        seed=report.seed,
        name=report.name,
    )
