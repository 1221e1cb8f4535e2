"""EM's steps for Gaussians that share one covariance matrix, (D, D)."""

import numpy as np

from latent.arrays import Array, shapes
from latent.gmm import diagonal
from latent.gmm.full import whitening, widen
from latent.gmm.mixture import Moments, sizes_and_means


@shapes(X="ND", weights="K", means="KD", covariance="DD")
def log_joint(X: Array, weights: Array, means: Array, covariance: Array) -> Array:
    """Return log pi_k + log N(x_i | mu_k, Sigma) (N, K), for X (N, D) and Sigma (D, D)."""
    # One change of coordinates gives every component unit variances. Its Jacobian is det L^-1.
    whitener = whitening(covariance[None])[0]
    white, white_means = (whitener @ X.T).T, means @ whitener.T
    log_joints = diagonal.log_joint(white, weights, white_means, np.ones(means.shape))
    log_joints += np.log(whitener.diagonal()).sum()
    return log_joints


@shapes(X="ND", responsibilities="NK")
def moments(X: Array, responsibilities: Array) -> Moments:
    """Return the sizes (K,), the means (K, D) and the covariance (D, D) about those means.

    The sum of r_ik (x_i - mu_k) (x_i - mu_k)' has two parts, which need no loop over components:
    each point's offset from its expected mean, and the gaps between means that share points.
    """
    sizes, means = sizes_and_means(X, responsibilities)
    roots = np.sqrt(responsibilities.sum(axis=1) + 1e-300)
    shares = responsibilities.T / roots
    offsets = X.T * roots - means.T @ shares
    gaps = np.sqrt(shares @ shares.T / 2)[:, :, None] * (means[:, None] - means)
    gaps = np.concatenate(gaps)
    return sizes, means, (offsets.dot(offsets.T) + gaps.T @ gaps) / sizes.sum()


@shapes(X="ND", responsibilities="NK", floor="D")
def m_step(X: Array, responsibilities: Array, floor: Array) -> tuple[Array, Array, Array]:
    """Return the best weights (K,), means (K, D) and covariance (D, D) above `floor` (D,)."""
    sizes, means, covariance = moments(X, responsibilities)
    return sizes / sizes.sum(), means, widen(covariance, floor)


def pool(sizes: Array, offsets: Array, covariances: Array) -> Array:
    """Return the covariance (D, D) of B blocks together, as `diagonal.pool` does for variances."""
    shares = sizes / sizes.sum()
    between = np.concatenate(np.sqrt(shares)[:, :, None] * offsets)
    return np.tensordot(shares.sum(axis=1), covariances, axes=1) + between.T @ between
