"""Sums and ratios of numbers that are too small or too large to hold, from their logarithms."""

import numpy as np

from latent.arrays import Array

_LEAST_EXPONENT = -700


def log_sum_exp(log_values: Array, axis: int = -1) -> Array:
    """Return log(sum(exp(log_values))) along `axis`, which the result lacks.

    An entry of -inf stands for zero, so the result is -inf where all entries are.
    """
    largest = np.max(log_values, axis=axis, keepdims=True)
    # After the shift the largest term is exp(0) = 1: nothing overflows and the sum is not 0.
    # An infinite maximum needs no shift, and subtracting it from itself would give NaN.
    shift = np.where(np.isfinite(largest), largest, 0)
    with np.errstate(divide="ignore", over="ignore"):
        return np.log(np.exp(log_values - shift).sum(axis=axis)) + shift.squeeze(axis)


def normalise(log_values: Array, axis: int = -1, out: Array | None = None) -> tuple[Array, Array]:
    """Return exp(log_values) scaled to sum to one along `axis`, and the logarithm of the sum.

    For log joint probabilities (N, K), these are the posteriors (N, K) and the log marginals
    (N,). `log_values` holds floats, and its maximum along `axis` is finite. The first
    result is written to `out` if that is given, which may be `log_values` itself.
    """
    largest = log_values.max(axis=axis, keepdims=True)
    shares = np.subtract(log_values, largest, out=out)
    if shares.min(initial=0) > _LEAST_EXPONENT:
        np.exp(shares, out=shares)
    else:
        # `exp` is ten times slower where it underflows, so those zeros are put in directly.
        is_positive = shares > _LEAST_EXPONENT
        np.exp(shares.clip(_LEAST_EXPONENT, 0, out=shares), out=shares)
        shares *= is_positive
    totals = shares.sum(axis=axis, keepdims=True)
    shares *= 1 / totals
    return shares, (np.log(totals) + largest).squeeze(axis)


def most_probable(log_values: Array) -> Array:
    """Return `log_values.argmax(axis=1)` (N,), quickly for a table that is stored by column."""
    # `argmax` would copy the columns into short rows. These reductions run down the columns.
    n_columns = log_values.shape[1]
    is_lower = log_values < log_values.max(axis=1, keepdims=True)
    countdown = np.arange(n_columns, 0, -1, dtype=np.min_scalar_type(n_columns))
    return n_columns - (~is_lower * countdown).max(axis=1).astype(np.intp)
