"""The steps that join many Poisson means problems into one factorisation with a background.

The rate of x_ij is l_i0 f_j0 sum_k l_ik f_jk. Documents and words play the same part, so each
update is written for the documents and serves the words with the two sides exchanged.
"""

import numpy as np

from latent.arrays import Array, Counts
from latent.ebpmf.poisson_steps import log_likelihood_at_rates


def update_background(totals: Array, means: Array, exposures: Array) -> Array:
    """Return the background l_i0 at which each document's expected total is its observed one.

    `exposures` holds sum_j f_j0 E[f_jk]. An empty document gets 0.
    totals (N,), means (N, K), exposures (K,) -> (N,)
    """
    expected = means @ exposures
    return np.divide(totals, expected, out=np.zeros_like(expected), where=totals > 0)


def prior_pulls(counts: Array, exposures: Array, shapes: Array, responsibilities: Array) -> Array:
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
    `pulls` (2, N) is `prior_pulls` summed over the topics -> (N,), scalar
    """
    scales = pulls[1] / pulls[0]
    return scales, float(pulls[0] @ (scales - 1 - np.log(scales)))


def elbo(
    counts: Counts, rates: Array, loadings: Array, factors: Array, total_divergence: float
) -> float:
    """Return the lower bound, less the constant -sum_ij log x_ij!.

    `rates` (nnz,) holds l_i0 f_j0 sum_k exp(E log l_ik + E log f_jk) at the stored counts.
    `loadings` (N, K) is l_i0 E[l_ik], and `factors` (V, K) is f_j0 E[f_jk]. `total_divergence`
    is the sum of KL(q || prior) over all loadings and factors.
    """
    return log_likelihood_at_rates(counts, loadings, factors, rates) - total_divergence
