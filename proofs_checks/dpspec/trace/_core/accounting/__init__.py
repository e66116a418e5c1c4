"""Composing the measured steps of one pair into a privacy loss."""

from .accountant import (
    Accountant,
    Envelope,
    Spent,
    epsilon_above,
    epsilon_at,
    fits_quickly,
    height,
    shares,
    spend,
)
from .costs import (
    Choice,
    Cost,
    Declared,
    DiscreteGaussian,
    DiscreteLaplace,
    Gaussian,
    Laplace,
    Sampled,
)

__all__ = [
    "Accountant",
    "Choice",
    "Cost",
    "Declared",
    "DiscreteGaussian",
    "DiscreteLaplace",
    "Envelope",
    "Gaussian",
    "Laplace",
    "Sampled",
    "Spent",
    "epsilon_above",
    "epsilon_at",
    "fits_quickly",
    "height",
    "shares",
    "spend",
]
