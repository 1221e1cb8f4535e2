"""The equations of the Gibbs sampler for a mixture of multinomials, one function each.

N documents, V words, K classes. A document's scores and its draw depend on no other row, and totals
of whole counts add exactly, so any split into blocks or partitions gives the same chain.
"""

from functools import lru_cache, partial

import numpy as np

from latent.arrays import Array, Counts, Seed, unsigned
from latent.blocks import map_blocks, row_blocks
from latent.gibbs import tallies
from latent.gibbs.gamma import draw_log_gamma
from latent.gibbs.uniforms import choose, uniforms_at
from latent.products import multiply

#: Classes are taken in blocks with about this many totals. On smaller ones, threads spend much of
#: their time waiting for the interpreter.
BLOCK_CELLS = 200_000
#: A gamma draw's log is about -1 / shape. Below this it could overflow in a sum of float32.
SMALLEST_SHAPE = 1e-20


def class_log_scores(
    counts: Counts, log_weights: Array, log_components: Array, rows: slice = slice(None)
) -> Array:
    """Return log pi_k + sum_j x_ij log mu_kj: log p(c_i = k | ...) up to a constant for each row.

    counts (N, V), log_weights (K,), log_components (K, V) -> (N, K), or only its `rows`. The sum
    has the precision of `log_components`: float32 in the sampler, which is quicker.
    """
    if np.ndim(counts) == 1:  # One document.
        return class_log_scores(np.reshape(counts, (1, -1)), log_weights, log_components)[0]
    # Stored by column: the steps that follow reduce over k, and NumPy is slow along short rows.
    return np.add(multiply(counts, log_components.T, rows), log_weights, order="F")


def chain_seed(random_state: Seed) -> int:
    """Return the one number that decides all of a chain's draws. An integer stands for itself."""
    if isinstance(random_state, int | np.integer):
        if random_state < 0:
            raise ValueError(f"random_state is {random_state}; give a seed of 0 or more.")
        return int(random_state)
    return int.from_bytes((random_state or np.random.default_rng()).bytes(7))


def document_uniforms(seed: int, sweep: int, documents: Array) -> Array:
    """Return a uniform number in [0, 1) for each index in `documents` (N,) -> (N,)."""
    return uniforms_at(_sweep_key(seed, sweep), np.ravel(documents)).reshape(np.shape(documents))


def random_classes(seed: int, documents: Array, n_components: int) -> Array:
    """Return the random start, which counts as sweep 0: documents (N,) -> classes (N,)."""
    return (n_components * document_uniforms(seed, 0, documents)).astype(np.intp)


def draw_classes(log_scores: Array, uniforms: Array) -> Array:
    """Draw c_i with probabilities proportional to exp(log_scores): (N, K), (N,) -> (N,)."""
    log_scores, uniforms = np.atleast_2d(log_scores), np.atleast_1d(uniforms)
    odds = np.exp(log_scores - log_scores.max(axis=1, keepdims=True))
    if len(odds) == 1:  # Several draws from the same scores.
        odds = odds.repeat(len(uniforms), axis=0)
    return choose(odds, uniforms)


def class_totals(counts: Counts, classes: Array, n_components: int) -> tuple[Array, Array]:
    """Count each class's documents and words: counts (N, V), classes (N,) -> (K,), (K, V)."""
    classes, (n_documents, n_words) = np.asarray(classes), counts.shape
    if len(classes) != n_documents or ((classes < 0) | (classes >= n_components)).any():
        raise ValueError(
            f"Give a class from 0 to {n_components - 1} for each of the {n_documents} documents."
        )
    sizes, totals = np.zeros(n_components, dtype=int), np.zeros((n_components, n_words))
    add_documents(sizes, totals, counts, classes)
    return sizes, totals


def add_documents(
    sizes: Array,
    totals: Array,
    counts: Counts,
    classes: Array,
    sign: int = 1,
    documents: Array | None = None,
) -> None:
    """Add documents to the result of `class_totals` in place, or with `sign=-1` take them out.

    Of counts (N, V) and classes (N,), only the rows in `documents` are added, if that is given.
    No total falls below zero.
    """
    classes = np.asarray(classes)
    documents = np.arange(counts.shape[0]) if documents is None else documents
    np.add.at(sizes, classes[documents], sign)
    entries = counts.indptr, unsigned(counts.indices), counts.data
    add_to_classes = partial(tallies.add_rows, totals, *entries, classes, sign, documents)
    is_few = len(documents) < 1000  # Not worth waking another thread for.
    map_blocks(add_to_classes, [slice(0, len(totals))] if is_few else _class_blocks(totals))


def draw_log_dirichlet(concentration: Array, rng: np.random.Generator) -> Array:
    """Draw the log of a Dirichlet vector for each row: (..., V) -> (..., V), float32."""
    shape = np.maximum(concentration, SMALLEST_SHAPE, dtype=np.float32)
    log_gammas = draw_log_gamma(shape, rng)
    log_gammas -= log_gammas.max(axis=-1, keepdims=True)
    # Terms below exp(-80) add nothing, and processors are slow at numbers about to underflow.
    return log_gammas - np.log(np.exp(np.maximum(log_gammas, -80)).sum(axis=-1, keepdims=True))


def draw_parameters(
    sizes: Array, totals: Array, alpha: float, beta: float, seed: int, sweep: int
) -> tuple[Array, Array]:
    """Draw pi and mu given the classes: sizes (K,), totals (K, V) -> log pi (K,), log mu (K, V)."""

    def draw_components(block: slice) -> Array:
        rng = np.random.default_rng([seed, sweep, 2, block.start])
        return draw_log_dirichlet(np.add(totals[block], beta, dtype=np.float32), rng)

    log_components = np.concatenate(map_blocks(draw_components, _class_blocks(totals)))
    log_weights = draw_log_dirichlet(sizes + alpha, np.random.default_rng([seed, sweep, 1]))
    # Column order puts a word's K numbers side by side, which is how the scores read them.
    return log_weights, np.asfortranarray(log_components)


def posterior_mean(totals: Array, prior: float) -> Array:
    """Return the mean of Dirichlet(totals + prior) for each row: (..., V) -> (..., V)."""
    concentration = totals + prior
    return concentration / concentration.sum(axis=-1, keepdims=True)


def log_evidence(totals: Array, prior: float) -> float:
    """Return the Dirichlet-multinomial log-probability of the rows of totals (..., V), summed."""
    rows = np.reshape(totals, (-1, np.shape(totals)[-1])).astype(float, copy=False)
    return sum(map_blocks(lambda k: tallies.log_evidence(rows[k], prior), _class_blocks(rows)))


def log_joint(sizes: Array, totals: Array, alpha: float, beta: float) -> float:
    """Return log p(words, classes), with pi and mu integrated out: sizes (K,), totals (K, V)."""
    return log_evidence(sizes, alpha) + log_evidence(totals, beta)


def _class_blocks(totals: Array) -> list[slice]:
    return row_blocks(len(totals), BLOCK_CELLS // totals.shape[1])


@lru_cache(maxsize=1)  # Every block of a sweep asks for it.
def _sweep_key(seed: int, sweep: int) -> np.uint64:
    return np.random.SeedSequence([seed, sweep]).generate_state(1, np.uint64)[0]
