"""Mistakes that ports make, each as code, so that a vector is known to catch the one it names."""

from . import dimension, filtering, learning, privacy, sampling
from .mistake import Mistake
from .rejections import REJECTIONS, Rejection

MISTAKES = {
    **dimension.MISTAKES,
    **privacy.MISTAKES,
    **sampling.MISTAKES,
    **learning.MISTAKES,
    **filtering.MISTAKES,
}

__all__ = ["MISTAKES", "REJECTIONS", "Mistake", "Rejection"]
