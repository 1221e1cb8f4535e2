"""The loop of `latent.gibbs.collapsed.collapsed_sweep`, which states its equation."""

from math import lgamma, log, log10

import numpy as np

from latent.arrays import Array
from latent.kernels.compilation import compiled

#: The rising factorial of a larger or fractional count comes from the log-gamma function.
MOST_FACTORS = 30


@compiled()
def redraw_classes(
    counts: tuple[Array, ...],
    classes: Array,
    tallies: tuple[Array, ...],
    priors: tuple[float, float],
    uniforms: Array,
) -> None:
    """Redraw classes (N,) in place. `counts` holds a CSR matrix's `indptr`, `indices` and `data`.

    `tallies` holds the classes' sizes (K,), numbers of tokens (K,) and word totals (V, K).
    """
    (indptr, indices, data), (sizes, lengths, totals), (alpha, beta) = counts, tallies, priors
    scores = np.empty(len(sizes))
    for i in range(len(classes)):
        words, repeats = indices[indptr[i] : indptr[i + 1]], data[indptr[i] : indptr[i + 1]]

        # Take the document out of its class.
        length = _add_document(tallies, classes[i], words, repeats, -1)

        # Weigh each class by its size, and by how well the other documents predict these words.
        for k in range(len(sizes)):
            all_words = lengths[k] + len(totals) * beta
            scores[k] = log(sizes[k] + alpha) - lgamma(all_words + length) + lgamma(all_words)
        _add_word_scores(scores, words, repeats, totals, beta)

        # Draw a class.
        cumulative = np.exp(scores - scores.max()).cumsum()
        classes[i] = (cumulative[:-1] <= uniforms[i] * cumulative[-1]).sum()

        # Put the document back, into that class.
        _add_document(tallies, classes[i], words, repeats, 1)


@compiled()
def _add_document(tallies: tuple[Array, ...], k: int, words: Array, x: Array, sign: int) -> float:
    """Add a document with the counts x to class k, or take it out. Return its length."""
    (sizes, lengths, totals), length = tallies, 0.0
    for j in range(len(words)):
        # Fractional counts may not cancel exactly, and a total must not fall below zero.
        totals[words[j], k] = max(totals[words[j], k] + sign * x[j], 0.0)
        length += x[j]
    lengths[k] = max(lengths[k] + sign * length, 0.0)
    sizes[k] += sign
    return length


@compiled()
def _add_word_scores(scores: Array, words: Array, x: Array, totals: Array, beta: float) -> None:
    """Add log prod_j (t_kj + beta)^(x_j) to `scores` (K,)."""
    # A logarithm costs many multiplications, so it is taken of as many factors as a float can hold.
    # Each lies between beta and 1e15, which is above any corpus's number of tokens.
    most_factors = int(300 / max(abs(log10(beta)), 15))
    products, n_factors = np.ones(len(scores)), 0
    for j in range(len(words)):
        word = words[j]
        if x[j] > MOST_FACTORS or x[j] != int(x[j]):
            for k in range(len(scores)):
                scores[k] += lgamma(totals[word, k] + beta + x[j]) - lgamma(totals[word, k] + beta)
            continue
        for earlier in range(int(x[j])):
            for k in range(len(scores)):
                products[k] *= totals[word, k] + (beta + earlier)
            n_factors += 1
            if n_factors >= most_factors:
                n_factors = 0
                for k in range(len(scores)):
                    scores[k], products[k] = scores[k] + log(products[k]), 1
    for k in range(len(scores)):
        scores[k] += log(products[k])
