"""EM's steps for Gaussians with a covariance matrix for each component, (K, D, D)."""

import numpy as np
from scipy.linalg.lapack import dtrtri as invert_triangle

from latent.arrays import Array, shapes
from latent.blocks import row_blocks
from latent.gmm.mixture import Moments, as_matrices, sizes_and_means


@shapes(X="ND", weights="K", means="KD", covariances="KDD")
def log_joint(X: Array, weights: Array, means: Array, covariances: Array) -> Array:
    """Return log pi_k + log N(x_i | mu_k, Sigma_k) (N, K).

    X is (N, D), the weights are (K,), the means (K, D) and the covariances (K, D, D).
    """
    whiteners = whitening(covariances)
    log_heights = np.log(whiteners.diagonal(axis1=1, axis2=2) / np.sqrt(2 * np.pi)).sum(axis=1)
    with np.errstate(divide="ignore"):
        log_peaks = np.log(weights) + log_heights
    return log_peaks - 0.5 * squared_distances(X, means, whiteners)


def whitening(covariances: Array) -> Array:
    """Return L_k^-1 (K, D, D), where Sigma_k = L_k L_k'. It gives offsets unit covariance."""
    roots = np.linalg.cholesky(covariances)
    return np.array([invert_triangle(root, lower=True)[0] for root in roots])


def squared_distances(X: Array, means: Array, whiteners: Array) -> Array:
    """Return the squared Mahalanobis distances |L_k^-1 x_i - L_k^-1 mu_k|^2 (N, K)."""
    white_means = whiteners @ means[:, :, None]
    distances = np.zeros((len(means), len(X)))
    # A few rows of a few L^-1 at a time: the product fits in the cache, and since L^-1 is
    # triangular, it can leave out the later features, which are half of the work.
    for group in row_blocks(len(means), 10):
        for band in row_blocks(X.shape[1], 80 // len(means[group])):
            rows = whiteners[group, band, : band.stop]
            white = (np.concatenate(rows) @ X.T[: band.stop]).reshape(*rows.shape[:2], len(X))
            white -= white_means[group, band]
            distances[group] += np.einsum("kdn,kdn->kn", white, white)
    return distances.T


@shapes(X="ND", responsibilities="NK")
def moments(X: Array, responsibilities: Array) -> Moments:
    """Return the sizes (K,), means (K, D) and covariances (K, D, D) of X, weighted by (N, K)."""
    sizes, means = sizes_and_means(X, responsibilities)
    scatters = np.empty((*means.shape, X.shape[1]))
    for k, shares in enumerate(responsibilities.T):
        # With many features, most points lie too far from a component to alter a digit of its sum.
        is_negligible = shares * len(X) < 1e-20 * sizes[k]
        near = ~is_negligible if 3 * np.count_nonzero(is_negligible) > 2 * len(X) else slice(None)
        offsets = (X[near] - means[k]).T
        # With sqrt(r) on both sides NumPy sees a symmetric product, and computes half of it.
        offsets *= np.sqrt(shares[near])
        scatters[k] = offsets.dot(offsets.T)
    return sizes, means, scatters / sizes[:, None, None]


@shapes(X="ND", responsibilities="NK", floor="D")
def m_step(X: Array, responsibilities: Array, floor: Array) -> tuple[Array, Array, Array]:
    """Return the best weights (K,), means (K, D) and covariances (K, D, D) above `floor` (D,)."""
    sizes, means, covariances = moments(X, responsibilities)
    return sizes / sizes.sum(), means, widen(covariances, floor)


def widen(covariances: Array, floor: Array) -> Array:
    """Return covariances (K, D, D) whose eigenvalues are at least 1 in units of `floor` (D,).

    Clipping the eigenvalues is the exact maximum under this constraint, so EM still climbs.
    """
    # A matrix cannot hold a direction that is over a million times narrower than its widest.
    floors = np.maximum(floor, 1e-12 * covariances.diagonal(axis1=-2, axis2=-1))
    try:
        np.linalg.cholesky(covariances - as_matrices(floors))
    except np.linalg.LinAlgError:
        units = np.sqrt(floors[..., :, None]) * np.sqrt(floors[..., None, :])
        variances, axes = np.linalg.eigh(covariances / units)
        roots = axes * np.sqrt(np.maximum(variances, 1))[..., None, :]
        return roots @ roots.mT * units
    # The factorisation exists only if nothing needs clipping, and costs far less than `eigh`.
    return covariances


def pool(sizes: Array, offsets: Array, covariances: Array) -> Array:
    """Return the covariances of B blocks together, as `diagonal.pool` does for variances."""
    shares = sizes / sizes.sum(axis=0)
    between = (shares[:, :, None] * offsets).transpose(1, 2, 0) @ offsets.transpose(1, 0, 2)
    return np.einsum("bk,bkde->kde", shares, covariances) + between
