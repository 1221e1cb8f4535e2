"""The equations of the Gibbs sampler for a mixture of multinomials, one function each.

N documents, V words, K classes. `gibbs_sweep` puts the steps in order, with one generator for all
draws. A chain that must resume, or run on Spark, cannot carry a generator along: `draw_parameters`
and `document_uniforms` work out their random numbers from a seed and the sweep's number. Any split
into blocks or partitions then gives the same chain.
"""

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.special import gammaln, log_softmax

from latent.arrays import Array, Counts, Seed
from latent.blocks import map_blocks, row_blocks
from latent.gibbs.gamma import draw_log_gamma
from latent.gibbs.uniforms import uniforms_at

#: Each block of classes with about this many totals has its own generator, and may have a thread.
BLOCK_CELLS = 200_000


def class_totals(counts: Counts, classes: Array, n_components: int) -> tuple[Array, Array]:
    """Count each class's documents and words: counts (N, V), classes (N,) -> m (K,), t (K, V)."""
    classes, n_documents = np.asarray(classes), counts.shape[0]
    if len(classes) != n_documents or ((classes < 0) | (classes >= n_components)).any():
        raise ValueError(
            f"Give a class from 0 to {n_components - 1} for each of the {n_documents} documents."
        )
    # Each count x_ij moves to row c_i, and `toarray` adds up those that land in the same cell.
    entries = sparse.coo_array(counts)
    cells = classes.astype(np.int32)[entries.row], entries.col
    totals = sparse.coo_array((entries.data.astype(float), cells), (n_components, counts.shape[1]))
    return np.bincount(classes, minlength=n_components), totals.toarray()


def draw_log_dirichlet(concentration: Array, rng: Generator) -> Array:
    """Draw the log of a Dirichlet vector for each row: (..., V) -> (..., V), float32."""
    # A Dirichlet vector is independent gamma draws, divided by their sum.
    return log_softmax(draw_log_gamma(concentration, rng), axis=-1)


def sample_parameters(
    sizes: Array, totals: Array, alpha: float, beta: float, rng: Generator
) -> tuple[Array, Array]:
    """Draw pi ~ Dirichlet(m + alpha) and each mu_k ~ Dirichlet(t_k + beta).

    sizes (K,), totals (K, V) -> log pi (K,), log mu (K, V).
    """
    return draw_log_dirichlet(sizes + alpha, rng), draw_log_dirichlet(totals + beta, rng)


def class_log_scores(counts: Counts, log_weights: Array, log_components: Array) -> Array:
    """Return log pi_k + sum_j x_ij log mu_kj: log p(c_i = k | ...) up to a constant for each row.

    counts (N, V), log_weights (K,), log_components (K, V) -> (N, K).
    """
    # Stored by column: the steps that follow reduce over k, and NumPy is slow along short rows.
    return np.add(counts @ log_components.T, log_weights, order="F")


def class_log_probabilities(counts: Counts, log_weights: Array, log_components: Array) -> Array:
    """Return log p(c_i = k | x_i, pi, mu): (N, V), (K,), (K, V) -> (N, K)."""
    return log_softmax(class_log_scores(counts, log_weights, log_components), axis=-1)


def draw_classes(log_scores: Array, uniforms: Array) -> Array:
    """Draw c_i with probabilities proportional to exp(log_scores): (N, K), (N,) -> (N,)."""
    log_scores = np.atleast_2d(log_scores)
    cumulative = np.exp(log_scores - log_scores.max(axis=1, keepdims=True)).T
    for k in range(1, len(cumulative)):  # `cumsum` would take one document at a time.
        cumulative[k] += cumulative[k - 1]
    # The class is the first whose cumulative probability passes the document's uniform number.
    return (cumulative[:-1] <= uniforms * cumulative[-1]).sum(axis=0)


def sample_classes(log_probabilities: Array, rng: Generator) -> Array:
    """Draw each c_i from its row of log-probabilities, with a generator: (N, K) -> (N,)."""
    return draw_classes(log_probabilities, rng.random(len(log_probabilities)))


def gibbs_sweep(
    counts: Counts, classes: Array, n_components: int, alpha: float, beta: float, rng: Generator
) -> Array:
    """Draw pi and mu given the classes, then new classes given those: (N, V), (N,) -> (N,)."""
    sizes, totals = class_totals(counts, classes, n_components)
    log_weights, log_components = sample_parameters(sizes, totals, alpha, beta, rng)
    return sample_classes(class_log_probabilities(counts, log_weights, log_components), rng)


def posterior_mean(totals: Array, prior: float) -> Array:
    """Return the mean of Dirichlet(totals + prior) for each row: (..., V) -> (..., V)."""
    concentration = totals + prior
    return concentration / concentration.sum(axis=-1, keepdims=True)


def log_evidence(totals: Array, prior: float) -> float:
    """Return the sum of log B(t + prior) / B(prior) over the rows t of totals (..., V)."""
    row_prior = np.shape(totals)[-1] * prior
    values, repeats = np.unique(totals, return_counts=True)  # Most totals are small, and repeat.
    by_word = repeats * (gammaln(values + prior) - gammaln(prior))
    by_row = gammaln(np.sum(totals, axis=-1) + row_prior) - gammaln(row_prior)
    return float(by_word.sum() - by_row.sum())


def log_joint(sizes: Array, totals: Array, alpha: float, beta: float) -> float:
    """Return log p(words, classes), with pi and mu integrated out: sizes (K,), totals (K, V)."""
    return log_evidence(sizes, alpha) + log_evidence(totals, beta)


def chain_seed(random_state: Seed) -> int:
    """Return the one number that decides all of a chain's draws. An integer stands for itself."""
    if isinstance(random_state, int | np.integer):
        if random_state < 0:
            raise ValueError(f"random_state is {random_state}; give a seed of 0 or more.")
        return int(random_state)
    return int.from_bytes((random_state or np.random.default_rng()).bytes(7))


def document_uniforms(seed: int, sweep: int, documents: Array) -> Array:
    """Return a uniform number in [0, 1) for each index in `documents` (N,) -> (N,)."""
    key = np.random.SeedSequence([seed, sweep]).generate_state(1, np.uint64)[0]
    return uniforms_at(key, np.ravel(documents)).reshape(np.shape(documents))


def random_classes(seed: int, documents: Array, n_components: int) -> Array:
    """Return the random start, which counts as sweep 0: documents (N,) -> classes (N,)."""
    return (n_components * document_uniforms(seed, 0, documents)).astype(np.intp)


def draw_parameters(
    sizes: Array, totals: Array, alpha: float, beta: float, seed: int, sweep: int
) -> tuple[Array, Array]:
    """Draw as `sample_parameters` does, with the random numbers of one sweep of a chain."""
    # Column order puts a word's K numbers side by side, which is how the scores read them.
    log_components = np.empty(totals.shape, np.float32, order="F")

    def draw_components(block: slice) -> None:
        rng = np.random.default_rng([seed, sweep, 2, block.start])
        concentration = np.add(totals[block], beta, dtype=np.float32)
        log_components[block] = draw_log_dirichlet(concentration, rng)

    map_blocks(draw_components, row_blocks(len(totals), BLOCK_CELLS // totals.shape[1]))
    log_weights = draw_log_dirichlet(sizes + alpha, np.random.default_rng([seed, sweep, 1]))
    return log_weights, log_components
