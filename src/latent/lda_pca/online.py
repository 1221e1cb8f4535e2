"""Online variational Bayes for LDA (Hoffman, Blei and Bach): topics learn from mini-batches."""

import numpy as np

from latent.allocation import allocate
from latent.arrays import Array, Counts
from latent.lda_pca.variational import expected_log, scaled_exp


def online_update(
    counts: Counts, documents: Array, topics: Array,
    alpha: float, beta: float, n_documents: float, step: float,
) -> tuple[Array, Array]:  # fmt: skip
    """Return the next `documents` (B, K) and `topics` (K, V) for the mini-batch `counts` (B, V).

    The topics move the fraction `step` of the way to what `n_documents` such documents would give.
    """
    # A document's or a word's scale cancels in the parts that the topics take.
    loadings, _ = scaled_exp(expected_log(documents))
    factors, _ = scaled_exp(expected_log(topics).T)
    document_totals = allocate(counts, loadings, factors).totals
    word_totals = allocate(counts.T.tocsr(), factors, loadings).totals
    target = beta + n_documents / counts.shape[0] * word_totals.T
    return alpha + document_totals, (1 - step) * topics + step * target


def fit_documents(counts: Counts, topics: Array, alpha: float, max_iter: int, tol: float) -> Array:
    """Return the Dirichlets (B, K) of `counts` (B, V) under the fixed Dirichlets `topics` (K, V).

    Each document is updated until its parameters move by less than `tol` on average.
    """
    factors = np.ascontiguousarray(scaled_exp(expected_log(topics).T)[0])
    documents, moving = np.ones((counts.shape[0], len(topics))), np.arange(counts.shape[0])
    for _ in range(max_iter):
        before = documents[moving]
        loadings, _ = scaled_exp(expected_log(before))
        documents[moving] = after = alpha + allocate(counts[moving], loadings, factors).totals
        moving = moving[np.abs(after - before).mean(axis=1) >= tol]
        if not moving.size:
            break
    return documents
