"""How much of each topic of one model goes to each topic of another."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from latent.alignment import steps
from latent.alignment.inputs import as_models, as_shares, as_topics
from latent.alignment.transport import transport_plan
from latent.arrays import Array
from latent.blocks import map_blocks, row_blocks

#: One topic's mixtures with all the others, over a block of words, stay in the cache.
BLOCK_ENTRIES = 120_000


def product_weights(gammas: Sequence[ArrayLike]) -> Array:
    """Return the mass (K, L) that the documents give to each pair of topics.

    `gammas` holds two models' shares of the same documents, (N, K) and (N, L). Rows add up to 1.
    """
    _check_two(gammas=gammas)
    (first, second), _ = as_shares(gammas)
    return first.T @ second


def transport_weights(
    gammas: Sequence[ArrayLike], betas: Sequence[ArrayLike], reg: float = 0.1
) -> Array:
    """Return the plan (K, L) that moves one model's topic masses to topics with similar words.

    The rows and columns add up to the summed topic shares, so the whole adds up to N.

    Parameters
    ----------
    gammas : two arrays, (N, K) and (N, L)
        The topic shares of the same documents under two models. Each row adds up to 1.
    betas : two arrays, (K, V) and (L, V)
        The models' word probabilities, not their logarithms. Each row adds up to 1.
    reg : float
        The weight of the entropy, against costs between 0 and 1. A larger one blurs more.

    Raises
    ------
    NotConvergedError
        If no plan with the right sums was found.
    """
    _check_two(gammas=gammas, betas=betas)
    _, (row_masses, column_masses), topics = as_models(gammas, betas)
    return transport_plan(divergences(*topics), row_masses, column_masses, reg)


def topic_costs(betas: Sequence[ArrayLike]) -> Array:
    """Return the Jensen-Shannon divergences (K, L), in bits, between two models' topics.

    `betas` holds the models' word probabilities, (K, V) and (L, V). Each row adds up to 1.
    """
    _check_two(betas=betas)
    return divergences(*as_topics(betas))


def divergences(first: Array, second: Array) -> Array:
    """Return `topic_costs` for topics that are known to be valid."""
    # The divergence is a sum over words, so blocks of words add up to it.
    blocks = row_blocks(first.shape[1], BLOCK_ENTRIES // len(second))
    parts = map_blocks(
        lambda words: steps.jensen_shannon(first[:, words], second[:, words]), blocks
    )
    return np.maximum(sum(parts), 0)  # Rounding can leave equal topics just below 0.


def _check_two(**lists: Sequence[ArrayLike]) -> None:
    for name, matrices in lists.items():
        if len(matrices) != 2:
            raise ValueError(
                f"{name} must be a list of two matrices, one for each model, but its length is "
                f"{len(matrices)}. For more models, call align_topics."
            )
