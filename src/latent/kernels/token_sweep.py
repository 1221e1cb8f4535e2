"""LDA's collapsed Gibbs sweep. It is sequential: each draw changes the counts for the next."""

import numpy as np
from numpy import float32

from latent.arrays import Array
from latent.kernels.compilation import compiled

#: The topic of a token that has none yet.
NO_TOPIC = -1
# The search for a topic passes over this many at a time, whose weights add up at once.
_STRIDE = 32


@compiled(error_model="numpy")
def resample_topics(
    starts: Array, words: Array, topics: Array, word_topic: Array,
    alpha: float32, beta: float32, uniforms: Array,
) -> None:  # fmt: skip
    """Draw each token's topic given all the others, changing `topics` and `word_topic` in place.

    p(z = k) is proportional to (n_ik + alpha) (t_kj + beta) / (t_k + V beta), where the counts
    leave out the token itself. `words`, `topics` and `uniforms` are (T,), `word_topic` is t
    (V, K), and document i holds tokens `starts[i]:starts[i + 1]`. Topic -1 means none yet.
    """
    n_words, n_topics = word_topic.shape
    if starts.min() < 0 or starts.max() > min(len(words), len(topics), len(uniforms)):
        raise ValueError("Each token that `starts` lists needs a word, a topic and a uniform.")
    sizes, in_document = np.zeros(n_topics, np.int32), np.empty(n_topics, np.int32)
    for j in range(n_words):  # Numba's own sum along an axis is far slower.
        for k in range(n_topics):
            sizes[k] += word_topic[j, k]
    # Single precision fits twice as many topics in one processor instruction.
    weights, all_beta = np.empty(n_topics, float32), float32(n_words * beta)
    for i in range(len(starts) - 1):
        in_document[:] = 0
        for token in range(starts[i], starts[i + 1]):
            if not (0 <= words[token] < n_words and NO_TOPIC <= topics[token] < n_topics):
                raise ValueError("A token's word or topic lies outside `word_topic` (V, K).")
            if topics[token] != NO_TOPIC:
                in_document[topics[token]] += 1
        for token in range(starts[i], starts[i + 1]):
            j, old = words[token], topics[token]
            for k in range(n_topics):
                # Take the token out. Most stay where they are, so the tables are not written yet.
                own = float32(k == old)
                n_ik = float32(in_document[k]) - own
                t_kj = float32(word_topic[j, k]) - own
                t_k = float32(sizes[k]) - own
                # Weigh.
                weights[k] = (n_ik + alpha) * (t_kj + beta) / (t_k + all_beta)
            # Draw.
            new = _draw(weights, old, uniforms[token])
            # Put it back.
            if new == old:
                continue
            if old != NO_TOPIC:
                in_document[old] -= 1
                word_topic[j, old] -= 1
                sizes[old] -= 1
            topics[token] = new
            in_document[new] += 1
            word_topic[j, new] += 1
            sizes[new] += 1


# With `_nrt=False` a call counts no references to `weights`, which would cost as much as the draw.
@compiled(error_model="numpy", forceinline=True, _nrt=False)
def _draw(weights: Array, likeliest: int, uniform: float32) -> int:
    """Invert the CDF of `weights` (K,), with the topic `likeliest` first. Its weight becomes 0."""
    left = uniform * _total(weights)
    if likeliest != NO_TOPIC:
        left -= weights[likeliest]
        if left < 0:
            return likeliest
        weights[likeliest] = 0
    first = 0
    while first + _STRIDE < len(weights):
        passed = _total(weights[first : first + _STRIDE])
        if left < passed:
            break
        first, left = first + _STRIDE, left - passed
    for k in range(first, len(weights)):
        left -= weights[k]
        if left < 0:
            break
    return k


# Only this loop, which writes nothing, may be reordered. One that writes is compiled twice, and
# the arrays' addresses choose the version: if they rounded differently, a seed would not repeat.
@compiled(fastmath={"reassoc"}, forceinline=True)
def _total(weights: Array) -> float32:
    total = float32(0)
    for k in range(len(weights)):
        total += weights[k]
    return total
