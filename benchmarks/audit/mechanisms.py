"""The mechanisms on which DP-Sniper was evaluated, each drawing n outputs for the query answers a.

Definitions: Bichsel, Steffen, Bogunovic and Vechev, "DP-Sniper" (S&P 2021), after Ding et al.
(CCS 2018), Lyu, Su and Li (VLDB 2017), Wang et al. (PLDI 2019), Erlingsson et al. (CCS 2014),
Balcer and Vadhan (2018) and Mironov (CCS 2012). Lap(b) and Exp(b) have scale b.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

EPSILON = 0.1

Answers = Sequence[float]
Outputs = NDArray[Any]


def _noisy(rng: Generator, a: Answers, n: int, scale: float) -> Outputs:
    noise = rng.laplace(0.0, scale, (n, len(a)))
    noise += a
    return noise


def laplace(rng: Generator, a: Answers, n: int) -> Outputs:
    """a + Lap(1/ε)."""
    return rng.laplace(a[0], 1 / EPSILON, n)


def truncated_geometric(rng: Generator, a: Answers, n: int) -> Outputs:
    """a + Z clamped to 0..5, where Pr[Z = z] is proportional to (8/9)^|z|."""
    return np.clip(int(a[0]) + rng.geometric(1 / 9, n) - rng.geometric(1 / 9, n), 0, 5)


def noisy_hist_1(rng: Generator, a: Answers, n: int) -> Outputs:
    """Every a_i + Lap(1/ε)."""
    return _noisy(rng, a, n, 1 / EPSILON)


def noisy_hist_2(rng: Generator, a: Answers, n: int) -> Outputs:
    """Every a_i + Lap(ε): the scale is upside down."""
    return _noisy(rng, a, n, EPSILON)


def report_noisy_max_1(rng: Generator, a: Answers, n: int) -> Outputs:
    """The index of the largest a_i + Lap(2/ε)."""
    return _noisy(rng, a, n, 2 / EPSILON).argmax(axis=1)


def report_noisy_max_2(rng: Generator, a: Answers, n: int) -> Outputs:
    """The index of the largest a_i + Exp(2/ε)."""
    return (rng.exponential(2 / EPSILON, (n, len(a))) + a).argmax(axis=1)


def report_noisy_max_3(rng: Generator, a: Answers, n: int) -> Outputs:
    """The largest a_i + Lap(2/ε) itself."""
    return _noisy(rng, a, n, 2 / EPSILON).max(axis=1)


def report_noisy_max_4(rng: Generator, a: Answers, n: int) -> Outputs:
    """The largest a_i + Exp(2/ε) itself."""
    return (rng.exponential(2 / EPSILON, (n, len(a))) + a).max(axis=1)


def laplace_parallel(rng: Generator, a: Answers, n: int) -> Outputs:
    """Twenty independent copies of a + Lap(20/ε)."""
    return rng.laplace(a[0], 20 / EPSILON, (n, 20))


def prefix_sum(rng: Generator, a: Answers, n: int) -> Outputs:
    """The running sums of a_i + Lap(1/ε)."""
    return _noisy(rng, a, n, 1 / EPSILON).cumsum(axis=1)


def _above(rng: Generator, compared: Outputs, threshold: float, scale: float) -> Outputs:
    """Whether each compared value reaches the threshold plus one draw of Lap(scale) per run."""
    return compared >= rng.laplace(threshold, scale, (len(compared), 1))


def _halt(outputs: Outputs, above: Outputs, cutoff: int, symbol: int) -> Outputs:
    """Put `symbol` in every position that follows `cutoff` aboves."""
    outputs[:, 1:][above[:, :-1].cumsum(axis=1, dtype=np.int8) >= cutoff] = symbol
    return outputs


def _flags(above: Outputs, cutoff: int) -> Outputs:
    return _halt(above.astype(np.int64), above, cutoff, -1)


def svt_1(rng: Generator, a: Answers, n: int) -> Outputs:
    """Sparse vector, correct: 1 above, 0 below, and -1 once it has halted at the first above."""
    return _flags(_above(rng, _noisy(rng, a, n, 4 / EPSILON), 0.5, 2 / EPSILON), 1)


def svt_2(rng: Generator, a: Answers, n: int) -> Outputs:
    """Correct too. It redraws the threshold after an above, which a cutoff of 1 never shows."""
    return _flags(_above(rng, _noisy(rng, a, n, 4 / EPSILON), 1, 2 / EPSILON), 1)


def svt_3(rng: Generator, a: Answers, n: int, cutoff: int = 1) -> Outputs:
    """Releases the value that it compared; -1000 is below and -2000 halted."""
    compared = _noisy(rng, a, n, 2 * cutoff / EPSILON)
    above = _above(rng, compared, 1, 2 / EPSILON)
    return _halt(np.where(above, compared, -1000.0), above, cutoff, -2000)


def svt_4(rng: Generator, a: Answers, n: int, cutoff: int = 1) -> Outputs:
    """The queries' noise, Lap(4/(3ε)), is too small and ignores the cutoff."""
    return _flags(_above(rng, _noisy(rng, a, n, 4 / (3 * EPSILON)), 1, 4 / EPSILON), cutoff)


def svt_5(rng: Generator, a: Answers, n: int) -> Outputs:
    """No noise on the queries, and no cutoff."""
    return _above(rng, np.broadcast_to(a, (n, len(a))), 1, 2 / EPSILON).astype(np.int64)


def svt_6(rng: Generator, a: Answers, n: int) -> Outputs:
    """No cutoff."""
    return _above(rng, _noisy(rng, a, n, 2 / EPSILON), 1, 2 / EPSILON).astype(np.int64)


def numerical_svt(rng: Generator, a: Answers, n: int) -> Outputs:
    """Correct, with cutoff 2: an above gives a_i + fresh Lap(6/ε), a below 0, and -1000 halted."""
    above = _above(rng, _noisy(rng, a, n, 12 / EPSILON), 1, 3 / EPSILON)
    return _halt(np.where(above, _noisy(rng, a, n, 6 / EPSILON), 0.0), above, 2, -1000)


def svt_34_parallel(rng: Generator, a: Answers, n: int) -> Outputs:
    """Independent runs of SVT3 and SVT4 with cutoff 2, side by side."""
    return np.hstack([svt_3(rng, a, n, 2), svt_4(rng, a, n, 2)])


def _murmur3(text: bytes, seed: int) -> int:
    """Austin Appleby's 32-bit MurmurHash3, signed, of at most three bytes (no whole block)."""
    if len(text) > 3:
        raise ValueError(f"{text!r} is longer than the three bytes that this hash handles.")
    word = 0xFFFFFFFF
    tail = int.from_bytes(text, "little") * 0xCC9E2D51 & word
    state = seed ^ ((tail << 15 | tail >> 17) * 0x1B873593 & word) ^ len(text)
    state = (state ^ state >> 16) * 0x85EBCA6B & word
    state = (state ^ state >> 13) * 0xC2B2AE35 & word
    state ^= state >> 16
    return state - (state >> 31 << 32)


@cache
def bloom_filter(value: int) -> Outputs:
    """Twenty bits, of which four hashes of the value's decimal string each set one."""
    return np.isin(np.arange(20), [_murmur3(str(value).encode(), seed) % 20 for seed in range(4)])


def _report_bits(rng: Generator, a: Answers, n: int, if_set: float, if_clear: float) -> Outputs:
    chances = np.where(bloom_filter(int(a[0])), if_set, if_clear)
    return (rng.random((n, 20)) < chances).astype(np.int64)


def one_time_rappor(rng: Generator, a: Answers, n: int) -> Outputs:
    """The Bloom filter, each bit replaced by a fair coin with probability 0.95."""
    return _report_bits(rng, a, n, 0.525, 0.475)


def rappor(rng: Generator, a: Answers, n: int) -> Outputs:
    """Bits replaced with probability 0.75, then reported as 1 with 0.55 if set, else 0.45.

    The two steps compose to one coin per bit.
    """
    return _report_bits(rng, a, n, 0.5125, 0.4875)


def snapping(rng: Generator, a: Answers, n: int) -> Outputs:
    """Mironov's repair of the Laplace mechanism's low bits, with clamping bound 100."""
    bound = 100
    scale = (1 + bound * 2.0**-49) / EPSILON
    grid = 2.0 ** math.ceil(math.log2(scale))
    noise = rng.choice([-scale, scale], n) * np.log(1 - rng.random(n))
    snapped = np.round((np.clip(a[0], -bound, bound) + noise) / grid) * grid
    # Adding zero turns -0.0, which would show the side that was rounded from, into 0.0.
    return np.clip(snapped, -bound, bound) + 0.0
