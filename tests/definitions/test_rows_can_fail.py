"""Each row of the ledger about accounting is refuted once a small fault is planted."""

import inspect
import pkgutil
import textwrap

import pytest

from dpspec._claim import claim as auditor
from dpspec.claims import verify
from dpspec.claims._ledger.foundations import float_privacy, privacy_laws

ROWS = {claim.id: claim for claim in (*privacy_laws.CLAIMS, *float_privacy.CLAIMS)}
SPEC, AUDIT = "dpspec.definitions", "dpspec._claim.claim"
TRACE = "dpspec.trace._core.accounting"
FAULTS = [
    ("post-processing", f"{SPEC}.TradeOff.__init__", "reverse=True", "reverse=False"),
    ("trade-off-is-privacy", f"{SPEC}.Privacy.trade_off_bounds", "level) / ratio", "level) * 0"),
    ("group-privacy", f"{SPEC}.ConcentratedPrivacy.group", "** 2", "* 2"),
    ("group-privacy", f"{SPEC}.GaussianPrivacy.group", "* self.mu", "* self.mu * 9 / 10"),
    ("group-privacy", f"{SPEC}.Privacy.group", "narrowed(delta)[1]", "self.delta"),
    ("conversions", f"{SPEC}.ConcentratedPrivacy.of_pure", "2 / 2", "2 * 4 / 9"),
    ("conversions", f"{SPEC}.GaussianPrivacy._delta", "* far", "* far * 11 / 10"),
    ("composition", f"{SPEC}.compose", "sum(c.rho for", "max(c.rho for"),
    ("composition", f"{SPEC}.compose", "sum(c.mu**2 for", "max(c.mu**2 for"),
    (
        "optimal-composition-reached",
        f"{SPEC}.OptimalComposition._delta",
        "* lowest",
        "* lowest * 99 / 100",
    ),
    ("auditor-conversions", f"{AUDIT}.gaussian_delta", "1 + 1e-12", "1 - 1e-9"),
    ("auditor-conversions", f"{AUDIT}.renyi_delta", "+ 1e-9", "- 1e-3"),
    ("auditor-allows", f"{AUDIT}.two_sided_renyi_delta", "* divergences", "* divergences * 0.9"),
    ("tracer-measures", f"{TRACE}.pairs.FinitePair.cumulants", "* losses", "* losses * 0.999"),
    ("tracer-composes", f"{TRACE}.families.Divergences._rho", "distance**2", "distance"),
    ("tracer-composes", f"{TRACE}.product.for_group", "(size - 1) * epsilon", "0"),
]


@pytest.mark.parametrize(("row", "name", "right", "wrong"), FAULTS)
def test_a_planted_fault_refutes_its_row(row, name, right, wrong, monkeypatch, request):
    found = pkgutil.resolve_name(name)
    function = getattr(found, "fget", None) or getattr(found, "__func__", found)
    source = textwrap.dedent(inspect.getsource(function))
    assert right in source
    edited = {}
    exec(source[source.index("def ") :].replace(right, wrong), function.__globals__, edited)
    monkeypatch.setattr(function, "__code__", edited[function.__name__].__code__)
    auditor._implied_pairs.cache_clear()
    request.addfinalizer(auditor._implied_pairs.cache_clear)
    assert verify(ROWS[row]).status == "refuted"


def test_every_row_has_a_fault():
    assert {row for row, *_ in FAULTS} == set(ROWS)
