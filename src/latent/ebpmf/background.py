"""The steps that join many Poisson means problems into one factorisation with a background.

The rate of x_ij is l_i0 f_j0 sum_k l_ik f_jk. Documents and words play the same part, so each
update is written for the documents and serves the words with the two sides exchanged.
"""

import numpy as np

from latent.allocation import rates_at_nonzeros
from latent.arrays import Array, Counts
from latent.ebpmf.poisson_steps import log_factorials, log_likelihood_at_rates


def update_background(totals: Array, means: Array, exposures: Array) -> Array:
    """Return the background l_i0 at which each document's expected total is its observed one.

    `exposures` holds sum_j f_j0 E[f_jk]. An empty document gets 0.
    totals (N,), means (N, K), exposures (K,) -> (N,)
    """
    expected = means @ exposures
    return np.divide(totals, expected, out=np.zeros_like(expected), where=totals > 0)


def prior_statistics(
    counts: Array, exposures: Array, shapes: Array, responsibilities: Array
) -> Array:
    """Return E[a] and E[a l] for one topic's loadings l, where a is the shape of l's component.

    The log prior depends on a loading only through a log l - a l.
    counts (N,), exposures (N,), shapes (M,), responsibilities (M, N) -> (2, N),
    or (2, T, N) for T topics at once.
    """
    shapes = shapes[..., None]
    weighted_shapes = responsibilities * shapes
    means = (counts + shapes) / (exposures + shapes)
    return np.array([weighted_shapes.sum(axis=0), (weighted_shapes * means).sum(axis=0)])


def recentre(pulls: Array) -> tuple[Array, float]:
    """Return the scale to move from each document's loadings to its background, and the KL saved.

    The move changes no rate, so only the priors have a say in it. `update_background` would need
    hundreds of iterations to make it, because loadings under a sparse prior undo each small change.
    `pulls` (2, N) is `prior_statistics` summed over the topics -> (N,), scalar
    """
    scales = pulls[1] / pulls[0]
    return scales, float(pulls[0] @ (scales - 1 - np.log(scales)))


def lower_bound(
    counts: Counts, loading_background: Array, loadings: Array, loading_logs: Array,
    factor_background: Array, factors: Array, factor_logs: Array, divergence: float,
) -> float:  # fmt: skip
    """Return the ELBO from l_i0 (N,), E[l_ik] and E[log l_ik] (N, K), the same of f, and the KL."""
    l0, f0 = loading_background[:, None], factor_background[:, None]
    # Each row's largest log comes out of the exponential, and goes back in once for each token.
    l_peaks, f_peaks = loading_logs.max(axis=1), factor_logs.max(axis=1)
    l_weights = l0 * np.exp(loading_logs - l_peaks[:, None])
    f_weights = f0 * np.exp(factor_logs - f_peaks[:, None])
    rates = rates_at_nonzeros(counts, l_weights, f_weights)
    constant = counts.sum(axis=1) @ l_peaks + counts.sum(axis=0) @ f_peaks - log_factorials(counts)
    return elbo(counts, rates, l0 * loadings, f0 * factors, divergence) + constant


def elbo(
    counts: Counts, rates: Array, loadings: Array, factors: Array, total_divergence: float
) -> float:
    """Return `lower_bound` less the constant -sum_ij log x_ij!, when the rates are at hand.

    `rates` (nnz,) holds l_i0 f_j0 sum_k exp(E log l_ik + E log f_jk) at the stored counts.
    `loadings` (N, K) is l_i0 E[l_ik], and `factors` (V, K) is f_j0 E[f_jk]. `total_divergence`
    is the sum of KL(q || prior) over all loadings and factors.
    """
    return log_likelihood_at_rates(counts, loadings, factors, rates) - total_divergence
