"""Collapsed Gibbs sampling for LDA: shares and topics are integrated out, and tokens move."""

import numba
import numpy as np

from latent.arrays import Array, Counts

#: The sampler keeps about 20 bytes for each token.
MAX_TOKENS = 200_000_000

_UNSEEN = -1
_FIRST_FRACTION, _WARM_SHARE = 1 / 8, 1 / 30
# The search for a topic passes over this many at a time, whose weights add up at once.
_RUN = 32


def fit_collapsed(
    counts: Counts,
    n_topics: int,
    alpha: float,
    beta: float,
    n_sweeps: int,
    rng: np.random.Generator,
) -> Array:
    """Return each topic's pseudo-counts (K, V): beta + its tokens, averaged over late sweeps."""
    # Shuffled, so that the first documents, which the warm-up starts with, are a fair sample.
    starts, words = list_tokens(counts[rng.permutation(counts.shape[0])])
    topics = np.full(len(words), _UNSEEN, dtype=np.int32)
    word_topic = np.zeros((counts.shape[1], n_topics), dtype=np.int32)

    def sweep(n_documents: int, beta: float) -> None:
        uniforms = rng.random(starts[n_documents], dtype=np.float32)
        priors = np.float32(alpha), np.float32(beta)
        resample_topics(starts[: n_documents + 1], words, topics, word_topic, *priors, uniforms)

    n_averaged = -(-n_sweeps // 4)
    # Topics change faster while few tokens hold them in place, so the warm-up starts small.
    # A prior with a fixed share of the tokens keeps words from being shut into one topic early on.
    warm_beta = max(beta, _WARM_SHARE * len(words) / word_topic.size)
    for fraction in warm_up_fractions(n_sweeps - n_averaged):
        sweep(round(fraction * counts.shape[0]), warm_beta)
    total = np.zeros(word_topic.shape)
    for _ in range(n_averaged):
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


@numba.njit(cache=True, nogil=True, error_model="numpy")
def resample_topics(
    starts: Array, words: Array, topics: Array, word_topic: Array,
    alpha: np.float32, beta: np.float32, uniforms: Array,
) -> None:  # fmt: skip
    """Draw each token's topic given all the others, changing `topics` and `word_topic` in place.

    p(z = k) is proportional to (n_ik + alpha) (t_kj + beta) / (t_k + V beta), where the counts
    leave out the token itself. `words`, `topics` and `uniforms` are (T,), `word_topic` is t
    (V, K), and document i holds tokens `starts[i]:starts[i + 1]`. Topic -1 means none yet.
    """
    n_words, n_topics = word_topic.shape
    single = np.float32  # Twice as many topics fit in one processor instruction.
    sizes = np.zeros(n_topics, dtype=np.int32)
    for word in range(n_words):  # Numba's own sum along an axis is far slower.
        for k in range(n_topics):
            sizes[k] += word_topic[word, k]
    in_document = np.empty(n_topics, dtype=np.int32)
    weights = np.empty(n_topics, dtype=single)
    all_beta = single(n_words * beta)
    for i in range(len(starts) - 1):
        in_document[:] = 0
        for token in range(starts[i], starts[i + 1]):
            if topics[token] != _UNSEEN:
                in_document[topics[token]] += 1
        for token in range(starts[i], starts[i + 1]):
            j, old = words[token], topics[token]
            for k in range(n_topics):
                own = single(k == old)
                weights[k] = (
                    (single(in_document[k]) - own + alpha)
                    * (single(word_topic[j, k]) - own + beta)
                    / (single(sizes[k]) - own + all_beta)
                )
            left = uniforms[token] * _total(weights)
            # Most tokens keep their topic. Trying it first spares the search and the updates.
            if old != _UNSEEN:
                left -= weights[old]
                if left < 0:
                    continue
                weights[old] = 0
                in_document[old] -= 1
                word_topic[j, old] -= 1
                sizes[old] -= 1
            first = 0
            while first + _RUN < n_topics:
                run = _total(weights[first : first + _RUN])
                if left < run:
                    break
                first, left = first + _RUN, left - run
            for new in range(first, n_topics):
                left -= weights[new]
                if left < 0:
                    break
            topics[token] = new
            in_document[new] += 1
            word_topic[j, new] += 1
            sizes[new] += 1


# Only this loop, which writes nothing, may be reordered. One that writes is compiled twice, and
# the arrays' addresses choose the version: if they rounded differently, a seed would not repeat.
@numba.njit(cache=True, fastmath={"reassoc"}, forceinline=True)
def _total(weights: Array) -> np.float32:
    total = np.float32(0)
    for k in range(len(weights)):
        total += weights[k]
    return total
