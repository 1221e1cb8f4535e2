"""A good first state for the chain, found without labels.

On long documents the chain stays near its start, so the start decides the result. This search is a
heuristic, and no part of the chain. It keeps documents undecided between twice as many classes as
are wanted, merges the most alike in stages, and ends with a few collapsed sweeps.
"""

from math import ceil

import numpy as np
from sklearn.preprocessing import normalize

from latent.arrays import Array, Counts
from latent.blocks import map_blocks, threads_for_blocks
from latent.gibbs.collapsed import collapsed_sweep
from latent.gibbs.splitting import split_for_products
from latent.logspace import normalise
from latent.merging import ward_groups

#: For each stage, its classes as a multiple of those wanted, and its tempered updates.
STAGES = (2.0, 35), (1.4, 15), (1.0, 15)
COLLAPSED_SWEEPS = 5
#: The standard deviation of the tempered log scores: enough to separate classes, not to freeze.
SPREAD = 2.2
#: The pseudo-count of each word in each class, as a share of the mean total.
SMOOTHING = 0.25


@threads_for_blocks()
def tempered_start(
    counts: Counts, n_components: int, alpha: float, beta: float, seed: int
) -> Array:
    """Return classes (N,) near a high mode of the posterior, for float32 counts (N, V)."""
    rng = np.random.default_rng([seed, 0, 1])
    n_classes = ceil(STAGES[0][0] * n_components)
    weighted = tf_idf(counts)
    by_document = split_for_products(weighted, n_classes)
    by_word = split_for_products(weighted.T.tocsr(), n_classes)

    shares, _ = normalise(rng.standard_normal((counts.shape[0], n_classes), dtype=np.float32))
    totals = np.concatenate(_products(by_word, shares))
    for multiple, n_updates in STAGES:
        totals = totals @ ward_groups(totals.T, ceil(multiple * n_components)).T
        for _ in range(n_updates):
            shares = tempered_shares(by_document, smoothed_log_words(totals))
            totals = np.concatenate(_products(by_word, shares))

    classes = shares.argmax(axis=1)
    for _ in range(COLLAPSED_SWEEPS):
        uniforms = rng.random(len(classes))
        classes = collapsed_sweep(counts, classes, n_components, alpha, beta, uniforms)
    return classes


def tf_idf(counts: Counts) -> Counts:
    """Damp repeats, favour rare words, and give every document the weight 1: (N, V) -> (N, V)."""
    weighted = counts.log1p()
    holders = np.bincount(counts.indices).clip(min=1)
    weighted.data *= np.log1p(counts.shape[0] / holders)[counts.indices]
    return normalize(weighted, norm="l1", copy=False)


def smoothed_log_words(totals: Array) -> Array:
    """Return log mu from weighted totals, with a column for each class: (V, K) -> (V, K)."""
    # Stored by column: NumPy is slow along rows as short as K.
    smoothed = np.add(totals, SMOOTHING * totals.mean() or 1, order="F")
    return np.log(smoothed / smoothed.sum(axis=0))


def tempered_shares(blocks: list[Counts], log_words: Array) -> Array:
    """Return class probabilities (N, K) at the temperature that gives the scores their spread."""
    # Centring each word's row of log_words (V, K) centres every document's scores.
    centred = log_words - log_words.mean(axis=1, keepdims=True)
    scores = _products(blocks, centred)
    variance = sum(np.vdot(part, part) for part in scores) / sum(part.size for part in scores)
    inverse_temperature = SPREAD / (np.sqrt(variance) or 1)

    def share_out(part: Array) -> Array:
        tempered = np.multiply(inverse_temperature, part, order="F")
        return np.ascontiguousarray(normalise(tempered)[0])

    return np.concatenate(map_blocks(share_out, scores))


def _products(blocks: list[Counts], table: Array) -> list[Array]:
    table = np.ascontiguousarray(table)
    return map_blocks(lambda block: block @ table, blocks)
