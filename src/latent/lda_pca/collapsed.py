"""Collapsed Gibbs sampling for LDA: shares and topics are integrated out, and tokens move."""

from collections.abc import Callable, Iterable

import numpy as np

from latent.arrays import Array, Counts
from latent.kernels.token_sweep import NO_TOPIC, resample_topics

#: The sampler keeps about 20 bytes for each token.
MAX_TOKENS = 200_000_000

_FIRST_FRACTION, _WARM_SHARE = 1 / 8, 1 / 30


def fit_collapsed(
    counts: Counts, n_topics: int, alpha: float, beta: float,
    n_sweeps: int, rng: np.random.Generator, progress: Callable[[Iterable], Iterable] = iter,
) -> Array:  # fmt: skip
    """Return each topic's pseudo-counts (K, V): beta + its tokens, averaged over late sweeps."""
    # Shuffled, so that the first documents, which the warm-up starts with, are a fair sample.
    starts, words = list_tokens(counts[rng.permutation(counts.shape[0])])
    topics = np.full(len(words), NO_TOPIC, dtype=np.int32)
    word_topic = np.zeros((counts.shape[1], n_topics), dtype=np.int32)

    def sweep(n_documents: int, beta: float) -> None:
        uniforms = rng.random(starts[n_documents], dtype=np.float32)
        priors = np.float32(alpha), np.float32(beta)
        resample_topics(starts[: n_documents + 1], words, topics, word_topic, *priors, uniforms)

    n_averaged = -(-n_sweeps // 4)
    # Topics change faster while few tokens hold them in place, so the warm-up starts small.
    # A prior with a fixed share of the tokens keeps words from being shut into one topic early on.
    warm_beta = max(beta, _WARM_SHARE * len(words) / word_topic.size)
    for fraction in progress(warm_up_fractions(n_sweeps - n_averaged)):
        sweep(round(fraction * counts.shape[0]), warm_beta)
    total = np.zeros(word_topic.shape)
    for _ in progress(range(n_averaged)):
        sweep(counts.shape[0], beta)
        total += word_topic
    return beta + total.T / n_averaged


def list_tokens(counts: Counts) -> tuple[Array, Array]:
    """Return where each document starts (N + 1,) in the list of every token's word (T,)."""
    repeats = counts.data.astype(np.int64)
    starts = np.concatenate([[0], np.cumsum(repeats)])[counts.indptr]
    return starts, np.repeat(counts.indices.astype(np.uint32), repeats)


def warm_up_fractions(n_sweeps: int) -> Array:
    """Return fractions of the documents that grow to 1 and cost about `n_sweeps` full sweeps."""
    mean = np.geomspace(_FIRST_FRACTION, 1).mean()
    return np.geomspace(_FIRST_FRACTION, 1, round(n_sweeps / mean))
