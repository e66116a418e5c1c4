"""The settings module of some releases in `adversarial_branches`."""

import numpy as np

rng = np.random.default_rng()
SCALE = 2.0
BULK_SCALE = 0.02
TUNED = 2.0


def blurred(total):
    return total + rng.laplace(scale=SCALE)


def tune(size):
    global TUNED
    TUNED = 0.02 if 1000 < size < 50_000 else 2.0
