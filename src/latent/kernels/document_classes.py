"""The loop of `latent.gibbs.collapsed.collapsed_sweep`, which states its equation."""

from math import exp, lgamma, log, log10

import numpy as np

from latent.arrays import Array
from latent.kernels.compilation import compiled

#: The rising factorial of a larger or fractional count comes from the log-gamma function.
MOST_FACTORS = 30


@compiled()
def redraw_classes(
    documents: tuple[Array, Array, Array],
    classes: Array,
    sizes: Array,
    totals: Array,
    priors: tuple[float, float],
    uniforms: Array,
) -> None:
    """Redraw classes (N,) in place, and keep sizes (K,) and totals (V, K) up to date.

    `documents` holds the arrays `indptr`, `indices` and `data` of the counts.
    """
    (indptr, indices, data), (alpha, beta) = documents, priors
    n_words, n_components = totals.shape
    lengths, scores = np.zeros(n_components), np.empty(n_components)
    for word in range(n_words):
        for k in range(n_components):
            lengths[k] += totals[word, k]

    for i in range(len(classes)):
        words, repeats = indices[indptr[i] : indptr[i + 1]], data[indptr[i] : indptr[i + 1]]

        # Take the document out of its class.
        length = _add_document(sizes, lengths, totals, classes[i], words, repeats, -1)

        # Weigh each class by its size, and by how well the other documents predict these words.
        for k in range(n_components):
            scores[k] = log(sizes[k] + alpha) - _log_rising(lengths[k] + n_words * beta, length)
        _add_word_scores(scores, words, repeats, totals, beta)

        # Draw a class.
        classes[i] = _draw(scores, uniforms[i])

        # Put the document back, into that class.
        _add_document(sizes, lengths, totals, classes[i], words, repeats, 1)


@compiled()
def _add_document(
    sizes: Array, lengths: Array, totals: Array, k: int, words: Array, repeats: Array, sign: int
) -> float:
    """Add a document to class k, or with `sign=-1` take it out. Return its length."""
    length = 0.0
    for entry in range(len(words)):
        # Fractional counts may not cancel exactly, and a total must not fall below zero.
        totals[words[entry], k] = max(totals[words[entry], k] + sign * repeats[entry], 0.0)
        length += repeats[entry]
    lengths[k] = max(lengths[k] + sign * length, 0.0)
    sizes[k] += sign
    return length


@compiled()
def _add_word_scores(
    scores: Array, words: Array, repeats: Array, totals: Array, beta: float
) -> None:
    """Add log prod_j (t_kj + beta)^(x_j) to `scores` (K,)."""
    # A logarithm costs many multiplications, so it is taken of as many factors as a float can hold.
    # Each lies between beta and 1e15, which is above any corpus's number of tokens.
    most_factors = int(300 / max(abs(log10(beta)), 15))
    products, n_factors = np.ones(len(scores)), 0
    for entry in range(len(words)):
        word, count = words[entry], repeats[entry]
        if count > MOST_FACTORS or count != int(count):
            for k in range(len(scores)):
                scores[k] += _log_rising(totals[word, k] + beta, count)
            continue
        for earlier in range(int(count)):
            for k in range(len(scores)):
                products[k] *= totals[word, k] + (beta + earlier)
            n_factors += 1
            if n_factors >= most_factors:
                _move_into_logs(products, scores)
                n_factors = 0
    _move_into_logs(products, scores)


@compiled(inline="always")
def _move_into_logs(products: Array, scores: Array) -> None:
    for k in range(len(scores)):
        scores[k] += log(products[k])
        products[k] = 1


@compiled(inline="always")
def _log_rising(base: float, count: float) -> float:
    return lgamma(base + count) - lgamma(base)


@compiled()
def _draw(scores: Array, uniform: float) -> int:
    """Draw one class from its log scores (K,), which are overwritten."""
    largest, cumulative = -np.inf, 0.0
    for score in scores:  # Numba takes a second to compile its own `max` and `searchsorted`.
        largest = max(largest, score)
    for k in range(len(scores)):
        cumulative += exp(scores[k] - largest)
        scores[k] = cumulative
    choice = 0
    for k in range(len(scores) - 1):
        choice += scores[k] <= uniform * cumulative
    return choice
