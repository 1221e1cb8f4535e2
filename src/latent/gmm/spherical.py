"""EM's steps for Gaussians with one variance for each component, (K,)."""

import numpy as np

from latent.arrays import Array, shapes
from latent.gmm import diagonal
from latent.gmm.mixture import Moments


@shapes(X="ND", weights="K", means="KD", variances="K")
def log_joint(X: Array, weights: Array, means: Array, variances: Array) -> Array:
    """Return log pi_k + log N(x_i | mu_k, var_k I) (N, K), for X (N, D) and variances (K,)."""
    return diagonal.log_joint(X, weights, means, variances[:, None].repeat(X.shape[1], axis=1))


def moments(X: Array, responsibilities: Array) -> Moments:
    """Return the sizes (K,), means (K, D) and variances (K,) of X (N, D), weighted by (N, K)."""
    sizes, means, variances = diagonal.moments(X, responsibilities)
    return sizes, means, variances.sum(axis=1) / means.shape[1]


@shapes(X="ND", responsibilities="NK", floor="D")
def m_step(X: Array, responsibilities: Array, floor: Array) -> tuple[Array, Array, Array]:
    """Return the best weights (K,), means (K, D) and variances (K,) above `floor` (D,)."""
    sizes, means, variances = moments(X, responsibilities)
    return sizes / sizes.sum(), means, widen(variances, floor)


def widen(variances: Array, floor: Array) -> Array:
    """Return the variances (K,), raised to the least of `floor` (D,) where they are below it."""
    return np.maximum(variances, floor.min())


def pool(sizes: Array, offsets: Array, variances: Array) -> Array:
    """Return the variances (K,) of B blocks together, as `diagonal.pool` does."""
    return diagonal.pool(sizes, offsets, variances[:, :, None]).mean(axis=1)
