"""Where EM begins: means (K, D) and diagonal variances (K, D), to go with equal weights."""

import numpy as np
from sklearn.cluster import KMeans, kmeans_plusplus

from latent.arrays import Array
from latent.blocks import map_blocks
from latent.gmm import diagonal
from latent.gmm.mixture import sizes_and_means
from latent.gmm.points import Points
from latent.logspace import most_probable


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


def starting_means(
    points: Points, n_components: int, method: str, rng: np.random.Generator
) -> Array:
    """Return means (K, D), chosen by one of the methods that scikit-learn calls `init_params`."""
    seed = int(rng.integers(2**32))
    X, weights = weighted_sample(points, 2048 + 128 * n_components, np.random.default_rng(seed))
    if method == "random_from_data":
        return X[rng.choice(len(X), n_components, replace=False, p=weights / weights.sum())]
    if method == "random":
        shares = rng.dirichlet(np.ones(n_components), size=len(X))
        return sizes_and_means(X, shares * weights[:, None])[1]

    # Drawing wild outliers in keeps their rounding errors from drowning the other distances.
    unitless = 1e4 * np.arcsinh((X - points.middle) / (1e4 * np.sqrt(points.spread)))
    # On a sample, more candidates and then k-means cost less than the EM that they save.
    is_whole = len(X) == len(points.X)
    options = {"random_state": seed, "n_local_trials": None if is_whole else 12}
    centres, chosen = kmeans_plusplus(unitless, n_components, sample_weight=weights, **options)
    if is_whole and method == "k-means++":
        return X[chosen]
    labels = KMeans(n_components, init=centres).fit_predict(unitless, sample_weight=weights)
    shares = (labels[:, None] == np.arange(n_components)) * weights[:, None]
    # Averaging offsets from the chosen points gives repeats of one outlier their exact mean.
    return X[chosen] + sizes_and_means(X - X[chosen[labels]], shares)[1]


def weighted_sample(points: Points, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return `size` or more of the points, less the origin, and how many each stands for.

    Remote and heavy points are likelier to be drawn, so that no outlier is missed.
    """
    weights = points.weights
    importance = np.maximum(points.remoteness, 1) * np.maximum(weights / weights.mean(), 1)
    chances = np.minimum(importance * size / len(weights), 1)
    drawn = np.flatnonzero(rng.random(len(weights)) < chances)
    return points.X[drawn] - points.origin, weights[drawn] / chances[drawn]


def pooled_variances(points: Points, means: Array) -> Array:
    """Return the variances of the points about their nearest mean, the same in each row (K, D)."""
    equal_weights, spreads = np.ones(len(means)), np.tile(points.spread, (len(means), 1))

    def squared_residuals(block: int) -> Array:
        X = points.blocks[block]
        nearest = most_probable(diagonal.log_joint(X, equal_weights, means, spreads))
        return points.block_weights[block] @ (X - means.take(nearest, axis=0)) ** 2

    total = np.sum(map_blocks(squared_residuals, range(len(points.blocks))), axis=0)
    return np.tile(total / points.size, (len(means), 1))
