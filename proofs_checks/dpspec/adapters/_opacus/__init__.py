"""Opacus's optimizers and accountants. Its noise is drawn by torch, and is followed there."""

from dpspec._registry import Accountants, deferred, register

register(
    "opacus",
    tested_with=["1.6"],
    follow=deferred(f"{__name__}.optimizers:follow"),
    accountants=Accountants(
        relation="add-remove", are_wrapped=True, points=deferred(f"{__name__}.accountants:points")
    ),
)
