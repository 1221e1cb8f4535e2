"""Where Poisson NMF begins. It climbs to the nearest maximum, so the start decides which."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from latent.arrays import Array, Counts
from latent.ebpmf.poisson_steps import FLOOR


def random_start(counts: Counts, n_topics: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return random loadings (N, K) and factors (V, K) whose mean rate is the mean count."""
    n_rows, n_columns = counts.shape
    scale = max(np.sqrt(counts.data.sum() / (n_rows * n_columns * n_topics)), FLOOR)
    return rng.exponential(scale, (n_rows, n_topics)), rng.exponential(scale, (n_columns, n_topics))


def svd_start(counts: Counts, n_topics: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return the positive parts of the leading singular vectors, as scikit-learn's NMF begins.

    On short documents a random start leaves many words in the topic that first favoured them.
    A little of it is added here, to lift the zeros and to fill any topics past the rank.
    """
    rank = min(n_topics, *counts.shape)
    left, values, right = randomized_svd(counts, rank, n_iter=4, random_state=rng.integers(2**32))
    vectors = left, right.T

    def size(sign: int) -> Array:
        return np.prod([np.linalg.norm(np.maximum(sign * v, 0), axis=0) for v in vectors], axis=0)

    # A pair of singular vectors may be negated at will: keep the larger positive part.
    scales = np.where(size(1) >= size(-1), 1, -1) * np.sqrt(values)
    loadings, factors = (0.1 * side for side in random_start(counts, n_topics, rng))
    loadings[:, :rank] += np.maximum(scales * left, 0)
    factors[:, :rank] += np.maximum(scales * right.T, 0)
    return loadings, factors


def auto_start(counts: Counts, n_topics: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Use the SVD unless both documents and words have enough counts to correct a random start."""
    is_thin = counts.nnz < 30 * max(counts.shape)
    return (svd_start if is_thin else random_start)(counts, n_topics, rng)


STARTS = {"auto": auto_start, "svd": svd_start, "random": random_start}
