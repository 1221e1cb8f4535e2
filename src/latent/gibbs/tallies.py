"""Compiled loops over the classes' word totals, for steps that NumPy could only do by copying."""

from math import lgamma

import numpy as np
from numba import njit

from latent.arrays import Array

_TABLE_SIZE = 256


@njit(cache=True, boundscheck=True)
def add_words(totals: Array, words: Array, repeats: Array, sign: int) -> float:
    """Add one document to its class's totals (V,), or take it out. Return its length."""
    length = 0.0
    for entry in range(len(words)):
        # Fractional counts may not cancel exactly, and a total must not fall below zero.
        totals[words[entry]] = max(totals[words[entry]] + sign * repeats[entry], 0.0)
        length += repeats[entry]
    return length


@njit(cache=True, nogil=True, boundscheck=True)
def add_rows(
    totals: Array, indptr: Array, words: Array, repeats: Array,
    classes: Array, sign: int, documents: Array, block: slice,
) -> None:  # fmt: skip
    """Add those `documents` whose classes lie in `block`. Other threads take the other blocks."""
    for i in documents:
        if block.start <= classes[i] < block.stop:
            row = slice(indptr[i], indptr[i + 1])
            add_words(totals[classes[i]], words[row], repeats[row], sign)


@njit(cache=True, inline="always")
def log_rising(base: float, count: float) -> float:
    """Return log base^(count), where a^(n) = Gamma(a + n) / Gamma(a) is the rising factorial."""
    return lgamma(base + count) - lgamma(base)


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def log_evidence(totals: Array, prior: float) -> float:
    """Return sum_k log [prod_j prior^(t_kj) / (V prior)^(t_k)], for totals (K, V)."""
    # Most totals are small whole numbers, which are looked up.
    table = np.zeros(_TABLE_SIZE)
    for n in range(1, _TABLE_SIZE):
        table[n] = table[n - 1] + np.log(prior + (n - 1))
    evidence = 0.0
    for row in totals:
        length = 0.0
        for total in row:
            whole = np.uint32(total if 0 <= total < _TABLE_SIZE else 0.0)
            evidence += table[whole] if whole == total else log_rising(prior, total)
            length += total
        evidence -= log_rising(len(row) * prior, length)
    return evidence
