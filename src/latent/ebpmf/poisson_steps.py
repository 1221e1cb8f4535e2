"""The steps of Poisson NMF, in which x_ij is Poisson with rate sum_k l_ik f_jk.

The model treats documents and words alike, so each update is written once, for the loadings.
For the factors, pass the transposed counts and swap the two matrices.
"""

import numpy as np
from scipy.special import gammaln

from latent.allocation import allocate, as_weights, for_each_block, rates_at_nonzeros, sum_of_logs
from latent.arrays import Array, Counts
from latent.kernels.coordinate_descent import FLOOR, sweep_loadings


def log_likelihood(counts: Counts, loadings: Array, factors: Array) -> float:
    """Return log p(X) for CSR `counts` (N, V), `loadings` (N, K) and `factors` (V, K)."""
    rates = rates_at_nonzeros(counts, loadings, factors)
    return log_likelihood_at_rates(counts, loadings, factors, rates) - log_factorials(counts)


def log_likelihood_at_rates(counts: Counts, loadings: Array, factors: Array, rates: Array) -> float:
    """Return sum_ij (x_ij log rate_ij - rate_ij), given the `rates` (nnz,) at the non-zeros."""
    # The rates of all N * V cells add up to a product of column sums.
    return sum_of_logs(counts, rates) - float(column_sums(loadings) @ column_sums(factors))


def log_factorials(counts: Counts) -> float:
    """Return sum_ij log x_ij!, the part of the log-likelihood that no parameter changes."""
    values, repeats = np.unique(counts.data, return_counts=True)  # Counts take few values.
    return float((repeats * gammaln(values + 1.0)).sum())


def column_sums(weights: Array) -> Array:
    """Return the sums (K,) down the columns of `weights` (N, K)."""
    # `sum` is slow along rows as short as K, and BLAS would wake threads that compete with ours.
    return np.einsum("ik->k", weights)


def em_update(counts: Counts, loadings: Array, factors: Array) -> Array:
    """Return the loadings (N, K) after one of Lee and Seung's updates: an E-step and an M-step."""
    totals = allocate(counts, loadings, factors).totals
    return maximise_loadings(totals, factors, out=totals)


def maximise_loadings(totals: Array, factors: Array, out: Array | None = None) -> Array:
    """The M-step: l_ik = sum_j z_ijk / sum_j f_jk, from `totals` (N, K) and `factors` (V, K).

    The result is written to `out` if that is given, which may be `totals` itself.
    """
    loadings = np.multiply(totals, 1 / np.maximum(column_sums(factors), FLOOR), out=out)
    return loadings.clip(FLOOR, np.inf, out=loadings)


def masked_em_update(counts: Counts, missing: Counts, loadings: Array, factors: Array) -> Array:
    """Return `em_update` for counts that were not observed where `missing` (N, V) stores a 1.

    The factors are positive. A document with every word missing keeps its loadings.
    """
    totals = allocate(counts - counts * missing, loadings, factors).totals
    exposures = column_sums(factors) - missing @ factors
    # Rounding can leave a lost document's exposure just off 0, so count its cells instead.
    is_seen = missing.sum(axis=1)[:, None] < len(factors)
    return np.divide(totals, exposures, out=loadings.copy(), where=is_seen)


def scd_update(
    counts: Counts, loadings: Array, factors: Array,
    *, n_sweeps: int = 2, tol: float = 0.0, damped: bool = True,
) -> Array:  # fmt: skip
    """Return the loadings (N, K) after sweeps of sequential coordinate descent.

    A sweep takes one Newton step in each l_ik in turn. A document leaves early when a sweep
    raises its log-likelihood by less than about `tol`. With `damped=False` the step is Lin and
    Boutros's, which can overshoot to a log-likelihood of -inf. The damped step never overshoots.
    """
    loadings, factors = as_weights(counts, np.array(loadings), factors)
    topic_sums = column_sums(factors)
    for_each_block(sweep_loadings, counts, loadings, factors, topic_sums, n_sweeps, tol, damped)
    return loadings
