"""EM's steps for Gaussians with full covariance, on a table with rows (1, x)."""

import numpy as np
from numba import njit
from scipy.linalg.lapack import dtrtri as invert_triangle

from latent.arrays import Array
from latent.blocks import row_blocks
from latent.gmm.mixture import LEAST_SIZE, Mixture

#: The rows that a matrix product needs to run at full speed.
_BAND_ROWS = 80


def prepare(mixture: Mixture) -> tuple[Array, Array]:
    """Return log pi_k + log N(mu_k | mu_k, Sigma_k) (K,) and the whitening maps (D, K, 1 + D).

    With Sigma_k = L L', component k's map takes (1, x) to L^-1 (x - mu_k) / sqrt(2), whose
    squared length is how far the log density at x lies below its peak.
    """
    weights, means, covariances = mixture
    roots = np.linalg.cholesky(covariances)
    log_widths = np.log(np.sqrt(2 * np.pi) * roots.diagonal(axis1=1, axis2=2))
    inverses = np.array([invert_triangle(root, lower=True)[0] for root in roots]) / np.sqrt(2)
    maps = np.concatenate([-inverses @ means[:, :, None], inverses], axis=2)
    return np.log(weights) - log_widths.sum(axis=1), maps.transpose(1, 0, 2).copy()


def log_joint(table: Array, log_peaks: Array, maps: Array) -> Array:
    """Return log p(x_i, c_i = k) (N, K)."""
    n_features, n_components, _ = maps.shape
    log_joints = np.repeat(log_peaks[:, None], len(table), axis=1)
    # L^-1 is lower triangular: a band of its rows reads only the leading columns of the table.
    # Going band by band skips the zeros, which are half of the work.
    for band in row_blocks(n_features, _BAND_ROWS // n_components):
        used = 1 + band.stop
        whitened = maps[band, :, :used].reshape(-1, used) @ table.T[:used]
        _subtract_squares(log_joints, whitened.reshape(-1, n_components, len(table)))
    return log_joints.T


@njit(cache=True, nogil=True, fastmath={"contract"})
def _subtract_squares(log_joints: Array, whitened: Array) -> None:
    n_features, n_components, n_points = whitened.shape
    for k in range(n_components):
        for d in range(n_features):
            for i in range(n_points):
                log_joints[k, i] -= whitened[d, k, i] ** 2


def moments(table: Array, responsibilities: Array) -> Array:
    """Return the sums (K, 1 + D, 1 + D) of r_ik (1, x_i) (1, x_i)' over points, for r (N, K)."""
    table, responsibilities = np.asarray(table), np.asarray(responsibilities)
    if len(table) != len(responsibilities):
        raise ValueError(f"{len(table)} points need as many rows of responsibilities.")
    # With sqrt(r) on both sides NumPy sees a symmetric product, and computes half of it.
    # For a result this small, `dot` lets other threads run meanwhile and `@` does not.
    weighted = (_weigh_points(table, shares) for shares in responsibilities.T)
    return np.array([columns.dot(columns.T) for columns in weighted])


@njit(cache=True, nogil=True)
def _weigh_points(table: Array, shares: Array) -> Array:
    """Return a column sqrt(r_i) (1, x_i) for each point that matters, given r (N,)."""
    # With many features, most points lie too far from a component to alter a digit of its sums.
    near = _places_above(shares, 1e-20 * shares.sum() / max(len(shares), 1))
    # Reading in order is quicker, so picking those out pays only when they are few.
    is_few = 2 * len(near) < len(shares)
    roots = np.sqrt(shares[near]) if is_few else np.sqrt(shares)
    columns = np.empty((table.shape[1], len(roots)))
    for d in range(len(columns)):
        for i in range(len(roots)):
            columns[d, i] = roots[i] * (table[near[i], d] if is_few else table[i, d])
    return columns


@njit(cache=True)
def _places_above(values: Array, least: float) -> Array:
    """Return where values exceed `least` or are NaN, with no branch for the processor to guess."""
    places, n_found = np.empty(len(values), np.uint32), 0
    for i in range(len(values)):
        places[n_found] = i
        n_found += not values[i] <= least
    return places[:n_found]


def m_step(moments: Array, floor: Array) -> Mixture:
    """Return the mixture that best fits `moments` and is nowhere narrower than `floor` (D,)."""
    sizes = np.maximum(moments[:, 0, 0], LEAST_SIZE)
    averages = moments / sizes[:, None, None]
    means = averages[:, 0, 1:]
    covariances = averages[:, 1:, 1:] - means[:, :, None] * means[:, None, :]
    return Mixture(sizes / sizes.sum(), means, widen(covariances, floor))


def widen(covariances: Array, floor: Array) -> Array:
    """Return covariances (K, D, D) whose eigenvalues are at least 1 in units of `floor` (D,).

    Clipping the eigenvalues is the exact maximum under this constraint, so EM still climbs.
    """
    try:
        np.linalg.cholesky(covariances - np.diag(floor))
    except np.linalg.LinAlgError:
        units = np.outer(np.sqrt(floor), np.sqrt(floor))
        variances, axes = np.linalg.eigh(covariances / units)
        roots = axes * np.sqrt(np.maximum(variances, 1))[:, None, :]
        return roots @ roots.mT * units
    # The factorisation exists only if nothing needs clipping, and costs far less than `eigh`.
    return covariances
