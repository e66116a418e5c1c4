"""Our own linear algebra runs on one thread, and leaves the user's setting as it was."""

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from dpspec._blas import one_thread
from dpspec.audit import audit, vectors


def threads():
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    return {pool["filepath"]: pool["num_threads"] for pool in pools}


def test_the_limit_holds_inside_and_is_lifted_after():
    with threadpool_limits(2):
        before = threads()
        with one_thread():
            assert min(threads().values(), default=1) == 1
        assert threads() == before


def test_a_mechanism_keeps_the_threads_that_its_user_chose():
    rng, seen = np.random.default_rng(0), []

    def noisy(answers, n):
        seen.append(threads())
        return rng.laplace(answers, 3, (n, 3))

    with threadpool_limits(2):
        chosen = threads()
        audit(noisy, vectors(length=3), epsilon=1, batched=True, max_draws=3000, seed=0)
    assert seen
    assert all(chosen.items() <= each.items() for each in seen)
