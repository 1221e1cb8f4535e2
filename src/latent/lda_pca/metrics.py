"""Numbers that judge topics: prediction, coherence, diversity and agreement with labels."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import normalized_mutual_info_score
from sklearn.utils import check_array

from latent.allocation import rates_at_nonzeros
from latent.arrays import Array, Counts, Seed
from latent.lda_pca.shares import infer_shares
from latent.proportions import normalise_rows
from latent.text import top_words


def split_tokens(counts: Counts, rng: np.random.Generator) -> tuple[Counts, Counts]:
    """Toss a coin for each token: two matrices that add up to `counts`. Fractions are halved."""
    fractions, whole = np.modf(counts.data)
    first = counts.astype(np.float64)
    first.data = rng.binomial(whole.astype(np.int64), 0.5) + fractions / 2
    first.eliminate_zeros()
    return first, counts - first


def held_out_perplexity(
    components: Array, counts: Any, doc_topic_prior: float = 0.1, random_state: Seed = 0
) -> float:
    """Return the perplexity of document completion on `counts` (N, V) that the fit never saw.

    A random half of each document's tokens gives its shares, and the other half is predicted.
    The rows of `components` (K, V) are weights of words, on any scale. Lower is better:
    guessing among V words evenly scores V. Compare models under the same `random_state`.
    """
    components, counts = _check_pair(components, counts)
    if components.min() < 0 or not components.any(axis=1).all():
        raise ValueError(
            "Perplexity needs topics that are weights of words, none negative and not all zero. "
            "PCA's components and log-probabilities are not: pass a topic model's components_."
        )
    if not doc_topic_prior > 0:
        raise ValueError(f"doc_topic_prior must be positive, not {doc_topic_prior}.")
    seen, hidden = split_tokens(counts, np.random.default_rng(random_state))
    if not hidden.nnz:
        raise ValueError("The documents leave no token to predict: hold out more documents.")
    topics = normalise_rows(components)
    probabilities = rates_at_nonzeros(hidden, infer_shares(seen, topics, doc_topic_prior), topics.T)
    with np.errstate(divide="ignore"):  # A word that no topic allows makes the perplexity infinite.
        return float(np.exp(-np.average(np.log(probabilities), weights=hidden.data)))


def npmi_coherence(components: Array, counts: Any, n_words: int = 10) -> Array:
    """Return each topic's mean NPMI (K,) over the pairs of its `n_words` top words.

    NPMI is log(p_ab / (p_a p_b)) / -log p_ab, where p is a fraction of the rows of `counts`:
    -1 for words that never meet, 0 for independent ones, 1 for words that are never apart.
    """
    components, counts = _check_pair(components, counts)
    top = top_columns(components, n_words)
    if top.shape[1] < 2:
        raise ValueError("Coherence compares pairs of words: n_words must be at least 2.")
    return coherence(counts, top)


def coherence(counts: Counts, columns: Array) -> Array:
    """Return the mean NPMI (K,) in `counts` (N, V) of the pairs in each row of `columns` (K, n)."""
    used, places = np.unique(columns, return_inverse=True)
    present = (counts[:, used] > 0).astype(np.int32)
    together = (present.T @ present).toarray() / counts.shape[0]
    first, second = (places[:, side] for side in np.triu_indices(columns.shape[1], 1))
    return npmi(together[first, second], together[first, first], together[second, second]).mean(1)


def npmi(both: Array, first: Array, second: Array) -> Array:
    """Return the NPMI of events from their joint and separate probabilities, with its limits."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = np.log(both / (first * second)) / -np.log(both)
    return np.select([both == 0, both == 1], [-1.0, 1.0], ratio)


def topic_diversity(components: Array, n_words: int = 10) -> float:
    """Return the fraction of distinct words in the topics' lists: 1 / K if all are the same."""
    top = top_columns(check_array(components), n_words)
    return len(np.unique(top)) / top.size


def venue_agreement(scores: Array, venues: Array) -> float:
    """Return the normalised mutual information of venue and strongest topic, from 0 to 1.

    `scores` (N, K) is what `transform` returned; the strongest has the largest absolute score.
    """
    strongest = np.abs(check_array(scores)).argmax(axis=1)
    # Numbers in place of names spare scikit-learn from sorting strings.
    numbers = pd.factorize(np.asarray(venues))[0]
    if (numbers < 0).any():
        raise ValueError(f"Row {numbers.argmin()} has no venue: leave out the rows that lack one.")
    return float(normalized_mutual_info_score(numbers, strongest))


def top_columns(components: Array, n_words: int) -> Array:
    """Return the columns (K, n_words) of each row's largest absolute entries, largest first."""
    return np.array(top_words(np.abs(components), np.arange(components.shape[1]), n_words))


def _check_pair(components: Array, counts: Any) -> tuple[Array, Counts]:
    components = check_array(components, dtype=np.float64, input_name="components")
    counts = check_array(counts, accept_sparse="csr", ensure_non_negative=True, input_name="counts")
    if components.shape[1] != counts.shape[1]:
        raise ValueError(
            f"The topics have {components.shape[1]} words and the counts have {counts.shape[1]}: "
            "count the documents with the vocabulary that the model was fitted on."
        )
    return components, sparse.csr_array(counts)
