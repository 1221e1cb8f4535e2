"""Weights as fractions of their total. `logspace.normalise` does the same from logarithms."""

import numpy as np

from latent.arrays import Array


def normalise_rows(weights: Array, if_empty: float | None = None) -> Array:
    """Divide each row of `weights` (N, K) by its sum. A row of zeros gets `if_empty`, or 1 / K."""
    totals = weights.sum(axis=1)
    fractions = weights / np.where(totals == 0, 1, totals)[:, None]
    fractions[totals == 0] = 1 / weights.shape[1] if if_empty is None else if_empty
    return fractions
