"""EM's steps for Gaussians with a variance for each component and feature, (K, D).

Multiplying out (x - mu)^2 turns the sums over all components into two matrix products. That
cancels the digits of a mean that is far from the origin for its variance, so the features with
such means are done apart, subtracting first.
"""

import numpy as np

from latent.arrays import Array, shapes
from latent.gmm.mixture import Moments, sizes_and_means
from latent.logspace import log_sum_exp

#: A mean is far if its square is this many times its variance, which would cost 8 of 16 digits.
FAR = 1e8


@shapes(X="ND", weights="K", means="KD", variances="KD")
def log_joint(X: Array, weights: Array, means: Array, variances: Array) -> Array:
    """Return log pi_k + log N(x_i | mu_k, var_k) (N, K).

    X is (N, D), the weights are (K,), and the means and variances are (K, D).
    """
    with np.errstate(divide="ignore"):
        log_peaks = np.log(weights) - 0.5 * np.log(2 * np.pi * variances).sum(axis=1)
    is_far = means**2 > FAR * variances
    precisions = ~is_far / variances
    slopes = means * precisions
    log_joints = -0.5 * precisions @ X.T**2
    log_joints += slopes @ X.T
    log_joints += (log_peaks - 0.5 * np.vecdot(means, slopes))[:, None]
    for k in set(is_far.nonzero()[0].tolist()):
        far = is_far[k]
        log_joints[k] -= (X[:, far] - means[k, far]) ** 2 @ (0.5 / variances[k, far])
    return log_joints.T


def e_step(X: Array, weights: Array, means: Array, variances: Array) -> tuple[Array, float]:
    """Return the responsibilities (N, K) and the log-likelihood, for `log_joint`'s arguments."""
    log_joints = log_joint(X, weights, means, variances)
    log_marginals = log_sum_exp(log_joints, axis=1)
    return np.exp(log_joints - log_marginals[:, None]), log_marginals.sum()


@shapes(X="ND", responsibilities="NK")
def moments(X: Array, responsibilities: Array) -> Moments:
    """Return the sizes (K,), means (K, D) and variances (K, D) of X (N, D), weighted by (N, K)."""
    sizes, means = sizes_and_means(X, responsibilities)
    squared_means = means**2
    variances = ((X.T**2).dot(responsibilities) / sizes).T - squared_means
    is_far = squared_means > FAR * variances
    for k in set(is_far.nonzero()[0].tolist()):
        far = is_far[k]
        variances[k, far] = responsibilities[:, k] @ (X[:, far] - means[k, far]) ** 2 / sizes[k]
    return sizes, means, variances


@shapes(X="ND", responsibilities="NK", floor="D")
def m_step(X: Array, responsibilities: Array, floor: Array) -> tuple[Array, Array, Array]:
    """Return the best weights (K,), means (K, D) and variances (K, D) of at least `floor` (D,)."""
    sizes, means, variances = moments(X, responsibilities)
    return sizes / sizes.sum(), means, widen(variances, floor)


def widen(variances: Array, floor: Array) -> Array:
    """Return the variances (K, D), raised to `floor` (D,) where they are below it."""
    # Clipping is the exact maximum under the constraint, so the likelihood still cannot fall.
    # Adding a small constant to each variance would lose that guarantee.
    return np.maximum(variances, floor)


def pool(sizes: Array, offsets: Array, variances: Array) -> Array:
    """Return the variances (K, D) of B blocks together: the law of total variance.

    Each block has its sizes (B, K), its means less the overall means (B, K, D), and its variances.
    """
    return np.einsum("bk,bkd->kd", sizes / sizes.sum(axis=0), variances + offsets**2, order="F")
