"""Where EM begins: means (K, D) and diagonal variances (K, D), to go with equal weights."""

import numpy as np
from sklearn.cluster import kmeans_plusplus

from latent.arrays import Array
from latent.blocks import map_blocks
from latent.gmm.tables import point_blocks


def classic_start(X: Array, n_components: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return random means (K, D) and variances (K, D) for the points X (N, D).

    Each mean is drawn from a Gaussian with the data's variances, centred on a random point.
    Each variance is a uniformly random fraction of the data's in that feature.
    """
    data_variances = X.var(axis=0)
    centres = X[rng.integers(len(X), size=n_components)]
    means = rng.normal(centres, np.sqrt(data_variances))
    # `random` can return 0 but never 1, so one minus it is never zero.
    return means, (1 - rng.random(means.shape)) * data_variances


def scattered_means(X: Array, spread: Array, n_components: int, rng: np.random.Generator) -> Array:
    """Return K points that lie far apart in units of the variances `spread` (D,): k-means++."""
    seed = int(rng.integers(2**32))
    _, chosen = kmeans_plusplus(X / np.sqrt(spread), n_components, random_state=seed)
    return X[chosen]


def pooled_variances(X: Array, spread: Array, means: Array) -> Array:
    """Return the variances of the points about their nearest mean, the same in each row (K, D)."""
    directions = means / spread
    half_lengths = 0.5 * (means * directions).sum(axis=1)

    def squared_residuals(rows: slice) -> Array:
        residuals = X[rows] - means[(X[rows] @ directions.T - half_lengths).argmax(axis=1)]
        return np.einsum("nd,nd->d", residuals, residuals)

    total = np.sum(map_blocks(squared_residuals, point_blocks(X, len(means))), axis=0)
    return np.tile(total / len(X), (len(means), 1))
