"""Uniform numbers by their place in a sequence, so that any partition can draw its own."""

import numpy as np

from latent.arrays import Array


def uniforms_at(key: np.uint64, places: Array, dtype: type = float) -> Array:
    """Return the numbers in [0, 1) at the `places` (N,) of the sequence that `key` names.

    The generator is SplitMix64, whose i-th number is a hash of i and needs none before it.
    """
    bits = places.astype(np.uint64, copy=False) * 0x9E3779B97F4A7C15
    bits += key
    for shift, multiplier in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        bits ^= bits >> shift
        bits *= multiplier
    bits ^= bits >> 31
    bits >>= 11  # A float holds 53 of the 64 bits.
    return bits.view(np.int64).astype(dtype) * 2.0**-53
