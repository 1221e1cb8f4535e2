"""Mean-field variational Bayes for LDA, with every document updated at once.

q(theta_i) is Dirichlet with parameters `documents[i]`, and q(mu_k) with `topics[k]`.
"""

from collections.abc import Callable, Iterable

import numpy as np
from scipy.special import digamma, gammaln

from latent.allocation import allocate, sum_of_logs
from latent.arrays import Array, Counts
from latent.proportions import normalise_rows


def expected_log(parameters: Array) -> Array:
    """Return E log p (M, C), where each row of p is Dirichlet with that row of `parameters`."""
    return digamma(parameters) - digamma(parameters.sum(axis=1, keepdims=True))


def scaled_exp(logs: Array) -> tuple[Array, Array]:
    """Return exp(logs) (M, K) with each row scaled to a largest entry of 1, and the log scales."""
    scales = logs.max(axis=1)
    # Small priors make logs hugely negative. The floor leaves every count some topic to go to.
    return np.exp(np.maximum(logs - scales[:, None], -300)), scales


def dirichlet_divergence(parameters: Array, expected_logs: Array, prior: float) -> float:
    """Return KL(Dirichlet(row) || Dirichlet(prior)), summed over the rows of `parameters`."""
    n_rows, size = parameters.shape
    return float(
        gammaln(parameters.sum(axis=1)).sum()
        - gammaln(parameters).sum()
        - n_rows * (gammaln(size * prior) - size * gammaln(prior))
        + np.vdot(parameters - prior, expected_logs)
    )


def update(
    counts: Counts, by_word: Counts, documents: Array, topics: Array, alpha: float, beta: float
) -> tuple[Array, Array, float]:
    """Return the next `documents` (N, K) and `topics` (K, V), and the ELBO of the given ones.

    Topic k takes a part of x_ij in proportion to exp(E log theta_ik + E log mu_kj), and each
    Dirichlet becomes its prior plus the parts that it took. `by_word` is `counts.T` as CSR.
    """
    log_shares, log_topics = expected_log(documents), expected_log(topics)
    # A document's or a word's scale cancels in the parts, and the bound takes it back.
    loadings, document_scales = scaled_exp(log_shares)
    factors, word_scales = scaled_exp(log_topics.T)
    document_totals, rates = allocate(counts, loadings, factors)
    word_totals, _ = allocate(by_word, factors, loadings)
    elbo = (
        sum_of_logs(counts, rates)
        + document_scales @ counts.sum(axis=1)
        + word_scales @ by_word.sum(axis=1)
        - dirichlet_divergence(documents, log_shares, alpha)
        - dirichlet_divergence(topics, log_topics, beta)
    )
    return alpha + document_totals, beta + word_totals.T, elbo


def random_topics(n_topics: int, n_words: int, rng: np.random.Generator) -> Array:
    """Return Dirichlet parameters (K, V) that differ from 1 by about a tenth."""
    return rng.gamma(100, 0.01, (n_topics, n_words))


def start(
    counts: Counts, by_word: Counts, n_topics: int, alpha: float, beta: float,
    rng: np.random.Generator,
) -> tuple[Array, Array]:  # fmt: skip
    """Return the first `documents` (N, K) and `topics` (K, V): ten passes of EM from noise.

    Started from the noise itself, mean field ties documents to topics that mean nothing yet.
    """
    loadings = np.ones((counts.shape[0], n_topics))
    topics = random_topics(n_topics, counts.shape[1], rng)
    for _ in range(10):
        factors = normalise_rows(topics).T
        topics = beta + allocate(by_word, factors, loadings).totals.T
        loadings = allocate(counts, loadings, factors).totals
    return alpha + loadings, topics


def fit_variational(
    counts: Counts, n_topics: int, alpha: float, beta: float,
    max_iter: int, tol: float, rng: np.random.Generator,
    progress: Callable[[Iterable], Iterable] = iter,
) -> tuple[Array, Array]:  # fmt: skip
    """Return each topic's pseudo-counts (K, V), and the ELBO before each update."""
    by_word = counts.T.tocsr()
    documents, topics = start(counts, by_word, n_topics, alpha, beta, rng)
    elbos: list[float] = []
    for _ in progress(range(max_iter)):
        documents, topics, elbo = update(counts, by_word, documents, topics, alpha, beta)
        elbos.append(elbo)
        if len(elbos) > 1 and abs(elbo - elbos[-2]) < tol * abs(elbo):
            break
    return topics, np.array(elbos)
