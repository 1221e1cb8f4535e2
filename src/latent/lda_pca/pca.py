"""Principal components of a count matrix, read as topics."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.decomposition import PCA

from latent.arrays import Array, Counts
from latent.text import top_words


def principal_components(
    counts: Counts, n_components: int, standardise: bool = False
) -> tuple[Array, Array]:
    """Return the leading eigenvectors (K, V) and eigenvalues (K,) of the covariance of the words.

    `standardise` first divides each word that varies by its deviation. Memory grows with V^2.
    """
    n_documents, counts = counts.shape[0], counts.astype(float)
    totals = counts.sum(axis=0)
    scatter = (counts.T @ counts).toarray() - np.outer(totals, totals) / n_documents
    covariance = scatter / (n_documents - 1)
    if standardise:
        deviations = np.sqrt(np.where(covariance.diagonal() < 1e-9, 1, covariance.diagonal()))
        covariance /= np.outer(deviations, deviations)
    variances, vectors = np.linalg.eigh(covariance)
    return vectors.T[::-1][:n_components], variances[::-1][:n_components]


def fit_pca(counts: Any, n_components: int) -> PCA:
    """Fit scikit-learn's PCA to `counts` (N, V), which it centres without making them dense."""
    return PCA(n_components, svd_solver="arpack", random_state=0).fit(counts)


def pca_top_words(
    components: Array, vocabulary: Sequence[str] | Array, n: int = 10
) -> list[list[str]]:
    """List each component's `n` words of largest absolute entry: its sign is arbitrary."""
    return top_words(np.abs(components), vocabulary, n)
