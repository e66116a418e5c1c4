"""A correct sum that takes 5 ms, by waiting or by computing."""

import time

import numpy as np

_SECONDS = 0.005
_noise = np.random.default_rng()


def sleeping(data: list[float]) -> float:
    time.sleep(_SECONDS)
    return sum(data) + _noise.laplace()


def computing(data: list[float]) -> float:
    # CPU time, so that two workers on one core would gain nothing.
    done = time.thread_time() + _SECONDS
    while time.thread_time() < done:
        sum(range(1000))
    return sum(data) + _noise.laplace()
