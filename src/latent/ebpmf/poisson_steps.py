"""The steps of Poisson NMF, in which x_ij is Poisson with rate sum_k l_ik f_jk.

The model treats documents and words alike, so each update is written once, for the loadings.
For the factors, pass the transposed counts and swap the two matrices.
"""

import numpy as np
from scipy.special import gammaln, xlogy

from latent.allocation import allocate, as_weights, compile_loop, for_each_block, rates_at_nonzeros
from latent.arrays import Array, Counts
from latent.blocks import map_blocks, row_blocks

#: The least loading or factor. The updates multiply, so an exact zero could never grow again.
FLOOR = 1e-15
_TINY = 1e-16
# A block's logarithms are still in the cache when they are added up.
_BLOCK_ENTRIES = 60_000


def log_likelihood(counts: Counts, loadings: Array, factors: Array) -> float:
    """Return log p(X) for CSR `counts` (N, V), `loadings` (N, K) and `factors` (V, K)."""
    rates = rates_at_nonzeros(counts, loadings, factors)
    return log_likelihood_at_rates(counts, loadings, factors, rates) - log_factorials(counts)


def log_likelihood_at_rates(counts: Counts, loadings: Array, factors: Array, rates: Array) -> float:
    """Return sum_ij (x_ij log rate_ij - rate_ij), given the `rates` (nnz,) at the non-zeros."""

    def weighted_logs(block: slice) -> float:
        values = counts.data[block]
        with np.errstate(divide="ignore", invalid="ignore"):  # A count at rate 0 gives -inf.
            total = np.einsum("e,e", values, np.log(rates[block]))
        # A stored zero at rate 0 is certain, which only the slower xlogy knows.
        return xlogy(values, rates[block]).sum() if np.isnan(total) else total

    at_nonzeros = sum(map_blocks(weighted_logs, row_blocks(len(rates), _BLOCK_ENTRIES)))
    # The rates of all N * V cells add up to a product of column sums.
    return float(at_nonzeros - column_sums(loadings) @ column_sums(factors))


def log_factorials(counts: Counts) -> float:
    """Return sum_ij log x_ij!, the part of the log-likelihood that no parameter changes."""
    values, repeats = np.unique(counts.data, return_counts=True)  # Counts take few values.
    return float((repeats * gammaln(values + 1.0)).sum())


@compile_loop
def column_sums(weights: Array) -> Array:
    """Return the sums (K,) down the columns of `weights` (N, K)."""
    # NumPy is slow along rows as short as K, and BLAS would wake threads that compete with ours.
    sums = np.zeros(weights.shape[1])
    for i in range(len(weights)):
        for k in range(len(sums)):
            sums[k] += weights[i, k]
    return sums


def em_update(counts: Counts, loadings: Array, factors: Array) -> Array:
    """Return the loadings (N, K) after one of Lee and Seung's updates: an E-step and an M-step."""
    totals = allocate(counts, loadings, factors).totals
    return maximise_loadings(totals, factors, totals)


@compile_loop
def maximise_loadings(totals: Array, factors: Array, out: Array | None = None) -> Array:
    """The M-step: l_ik = sum_j z_ijk / sum_j f_jk, from `totals` (N, K) and `factors` (V, K).

    The result is written to `out` if that is given, which may be `totals` itself.
    """
    scales = 1 / np.maximum(column_sums(factors), FLOOR)
    loadings = np.empty(totals.shape) if out is None else out
    if loadings.shape != (len(totals), len(scales)) or loadings.shape != totals.shape:
        raise ValueError("The totals and the factors must have the same number of topics.")
    for i in range(len(totals)):
        for k in range(len(scales)):
            loadings[i, k] = max(totals[i, k] * scales[k], FLOOR)
    return loadings


def scd_update(
    counts: Counts,
    loadings: Array,
    factors: Array,
    *,
    n_sweeps: int = 2,
    tol: float = 0.0,
    damped: bool = True,
) -> Array:
    """Return the loadings (N, K) after sweeps of sequential coordinate descent.

    A sweep takes one Newton step in each l_ik in turn. A document leaves early when a sweep
    raises its log-likelihood by less than about `tol`. With `damped=False` the step is Lin and
    Boutros's, which can overshoot to a log-likelihood of -inf. The damped step never overshoots.
    """
    loadings, factors = as_weights(counts, np.array(loadings), factors)
    topic_sums = column_sums(factors)
    for_each_block(_descend_rows, counts, loadings, factors, topic_sums, n_sweeps, tol, damped)
    return loadings


@compile_loop
def _newton_step(loading: float, slope: float, curvature: float, damped: bool) -> float:
    """Return the next value of one loading, from the first and minus the second derivative."""
    if not damped:
        return max((slope + curvature * loading) / (curvature + _TINY), 0.0)
    # The slope is convex in the loading, so a step up stops short of the maximum. A step down
    # seeks the root of loading * slope instead, which is concave, and so stops short too.
    if slope < 0:
        curvature -= slope / max(loading, FLOOR)
    return max(loading + slope / (curvature + _TINY), FLOOR)


@compile_loop
def _descend_rows(
    first: int, stop: int, indptr: Array, words: Array, counts: Array, loadings: Array,
    factors: Array, topic_sums: Array, n_sweeps: int, tol: float, damped: bool,
) -> None:  # fmt: skip
    for i in range(first, stop):
        row = slice(indptr[i], indptr[i + 1])
        _descend_row(
            words[row], counts[row], loadings[i], factors, topic_sums, n_sweeps, tol, damped
        )


@compile_loop
def _descend_row(
    words: Array, counts: Array, loading: Array, factors: Array,
    topic_sums: Array, n_sweeps: int, tol: float, damped: bool,
) -> None:  # fmt: skip
    n_topics, n_words = len(loading), len(words)
    # The sweeps read each topic's factors for these words again and again: lay them side by side.
    topics, rates = np.empty((n_topics, n_words)), np.zeros(n_words)
    for j in range(n_words):
        for k in range(n_topics):
            topics[k, j] = factors[words[j], k]
    for k in range(n_topics):
        for j in range(n_words):
            rates[j] += loading[k] * topics[k, j]

    for _ in range(n_sweeps):
        gain = 0.0
        for k in range(n_topics):
            slope, curvature = -topic_sums[k], 0.0
            for j in range(n_words):
                ratio = topics[k, j] / (rates[j] + _TINY)
                slope += counts[j] * ratio
                curvature += counts[j] * ratio * ratio
            new = _newton_step(loading[k], slope, curvature, damped)
            change, loading[k] = new - loading[k], new
            if change != 0:
                gain += slope * change
                for j in range(n_words):
                    rates[j] += change * topics[k, j]
        if gain < tol:
            break
