"""A count with OpenDP's integer Laplace noise."""

import opendp.prelude as dp

dp.enable_features("contrib")
_add_noise = dp.m.make_laplace(dp.atom_domain(T=int), dp.absolute_distance(T=int), scale=2.0)


def count(records: list[int]) -> int:
    return int(_add_noise(len(records)))
