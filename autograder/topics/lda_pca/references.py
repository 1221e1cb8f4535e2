"""The reference package, fitted to the questions' signatures and extended by their variants."""

import numpy as np
from scipy import sparse

from latent.arrays import Array, Counts
from latent.lda_pca import LatentDirichletAllocation, fit_pca, npmi_coherence
from latent.lda_pca.variational import update
from latent.proportions import normalise_rows


def fit_models(counts: Counts, n_components: int) -> tuple[Array, Array]:
    model = LatentDirichletAllocation(n_components, random_state=0).fit(counts)
    return normalise_rows(model.components_), fit_pca(counts, n_components).components_


def principal_components(
    counts: Counts, n_components: int, standardise: bool
) -> tuple[Array, Array]:
    counts = counts.astype(float)
    if standardise:
        deviations = counts.toarray().std(axis=0, ddof=1)
        counts = counts @ sparse.diags_array(1 / np.where(deviations > 0, deviations, 1))
    pca = fit_pca(counts, n_components)
    return pca.components_, pca.explained_variance_


def lda_update(
    counts: Counts, documents: Array, topics: Array,
    alpha: float, beta: float, n_documents: int, step: float,
) -> tuple[Array, Array]:  # fmt: skip
    new_documents, batch_topics, _ = update(
        counts, counts.T.tocsr(), documents, topics, alpha, beta
    )
    target = beta + n_documents / counts.shape[0] * (batch_topics - beta)
    return new_documents, (1 - step) * topics + step * target


def coherence(counts: Counts, columns: Array) -> Array:
    marked = np.zeros((len(columns), counts.shape[1]))
    np.put_along_axis(marked, columns, 1, axis=1)
    return npmi_coherence(marked, counts, columns.shape[1])
