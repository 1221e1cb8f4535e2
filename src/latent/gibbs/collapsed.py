"""The collapsed sweep: redraw one document at a time, with pi and mu integrated out.

In a plain sweep a document votes for its own class through mu. Here its words are taken out of the
totals first, so long documents can still move. Each draw changes what the next one sees, which
NumPy cannot vectorise and Spark cannot share out: the loop is compiled by Numba.
"""

from math import exp, log, log10

import numpy as np
from numba import njit

from latent.arrays import Array, Counts, unsigned
from latent.gibbs.steps import class_totals
from latent.gibbs.tallies import add_words, log_rising

#: The rising factorial of a larger or fractional count comes from the log-gamma function.
MOST_FACTORS = 30


def collapsed_sweep(
    counts: Counts, classes: Array, n_components: int, alpha: float, beta: float, uniforms: Array
) -> Array:
    """Draw each c_i in turn from p(c_i | the other classes, all words). Return the new classes.

    counts (N, V), classes (N,), uniforms (N,) -> (N,). With the sizes m and word totals t of the
    other documents, and the rising factorial a^(n) = Gamma(a + n) / Gamma(a), p(c_i = k | ...) is
    proportional to (m_k + alpha) prod_j (t_kj + beta)^(x_ij) / (t_k + V beta)^(n_i).
    """
    sizes, totals = class_totals(counts, classes, n_components)
    if len(uniforms) != len(classes):
        raise ValueError(f"Give a uniform number for each of the {len(classes)} documents.")
    class_lengths = totals.sum(axis=1)
    # A logarithm costs many multiplications. Each factor lies between beta and beta plus all the
    # tokens, so a product of `run` factors stays between 1e-300 and 1e300.
    run = int(300 / max(-log10(beta), log10(beta + class_lengths.sum()), 1))
    rows, classes = (counts.indptr, unsigned(counts.indices), counts.data), classes.astype(np.intp)
    state = classes, sizes, totals.T.copy(), class_lengths
    _redraw(*rows, *state, float(alpha), float(beta), run, uniforms)
    return classes


@njit(cache=True, nogil=True)
def _redraw(
    indptr: Array, indices: Array, data: Array,
    classes: Array, sizes: Array, totals: Array, class_lengths: Array,
    alpha: float, beta: float, run: int, uniforms: Array,
) -> None:  # fmt: skip
    n_words, n_components = totals.shape
    scores = np.empty(n_components)
    for i in range(len(classes)):
        words, repeats = indices[indptr[i] : indptr[i + 1]], data[indptr[i] : indptr[i + 1]]
        length = add_words(totals[:, classes[i]], words, repeats, -1)
        class_lengths[classes[i]] = max(class_lengths[classes[i]] - length, 0.0)
        sizes[classes[i]] -= 1

        for k in range(n_components):
            before = class_lengths[k] + n_words * beta
            scores[k] = log(sizes[k] + alpha) - log_rising(before, length)
        _score_words(scores, words, repeats, totals, beta, run)
        classes[i] = _draw(scores, uniforms[i])

        class_lengths[classes[i]] += add_words(totals[:, classes[i]], words, repeats, 1)
        sizes[classes[i]] += 1


@njit(cache=True)
def _score_words(
    scores: Array, words: Array, repeats: Array, totals: Array, beta: float, run: int
) -> None:
    """Add log prod_j (t_kj + beta)^(x_j) to `scores` (K,), with a logarithm every `run` factors."""
    product, n_factors = np.ones(len(scores)), 0
    for word, count in zip(words, repeats):  # noqa: B905 (Numba's zip has no `strict`)
        if count > MOST_FACTORS or count != int(count):
            for k in range(len(scores)):
                scores[k] += log_rising(totals[word, k] + beta, count)
            continue
        for earlier in range(int(count)):
            for k in range(len(scores)):
                product[k] *= totals[word, k] + (beta + earlier)
            n_factors += 1
            if n_factors >= run:
                _add_logs(scores, product)
                n_factors = 0
    _add_logs(scores, product)


@njit(cache=True, inline="always")
def _add_logs(scores: Array, product: Array) -> None:
    """Add the logarithms of `product` (K,) to `scores`, and start the product again."""
    for k in range(len(scores)):
        scores[k] += log(product[k])
        product[k] = 1


@njit(cache=True)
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
