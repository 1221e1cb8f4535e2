"""Uniform numbers by their place in a sequence, so that any block can draw its own, and the
choices that they make."""

import numpy as np
from numba import njit, uint64

from latent.arrays import Array


@njit(cache=True, nogil=True)
def uniforms_at(key: np.uint64, places: Array) -> Array:
    """Return the numbers in [0, 1) at the `places` (N,) of the sequence that `key` names."""
    uniforms = np.empty(len(places))
    for i in range(len(places)):
        uniforms[i] = (_split_mix(key, places[i]) >> 11) * 2.0**-53
    return uniforms


@njit(cache=True, nogil=True)
def choose(odds: Array, uniforms: Array) -> Array:
    """Return for each row of `odds` (N, K) the first k at which its running share passes u_i."""
    # Column by column, so that the processor takes several rows at once.
    n_rows, n_choices = odds.shape
    totals = np.zeros(n_rows, odds.dtype)
    for k in range(n_choices):
        for i in range(n_rows):
            totals[i] += odds[i, k]
    marks = uniforms * totals
    running, choices = np.zeros(n_rows, odds.dtype), np.zeros(n_rows, np.intp)
    for k in range(n_choices - 1):
        for i in range(n_rows):
            running[i] += odds[i, k]
            choices[i] += running[i] <= marks[i]
    return choices


def draw_uniforms(size: int, rng: np.random.Generator) -> Array:
    """Draw `size` float32 numbers from (0, 1], several times as fast as `rng.random`."""
    return _first_uniforms(rng.integers(2**64, dtype=np.uint64), size)


@njit(cache=True, nogil=True)
def _first_uniforms(key: np.uint64, size: int) -> Array:
    uniforms = np.empty(size, np.float32)
    for place in range(size):
        uniforms[place] = np.float32((_split_mix(key, place) >> 11) + 1) * np.float32(2.0**-53)
    return uniforms


@njit(cache=True, inline="always")
def _split_mix(key: np.uint64, place: int) -> np.uint64:
    """The generator SplitMix64, whose i-th number can be computed without those before it."""
    bits = key + uint64(place) * uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> 30)) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * uint64(0x94D049BB133111EB)
    return bits ^ (bits >> 31)
