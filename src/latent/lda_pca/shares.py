"""The topic shares of documents, when the topics are known."""

import numpy as np

from latent.allocation import allocate
from latent.arrays import Array, Counts
from latent.blocks import map_blocks, sparse_row_blocks
from latent.proportions import normalise_rows

# A block's shares and counts stay in the cache through all of its passes.
_BLOCK_ENTRIES = 20_000


def infer_shares(counts: Counts, topics: Array, alpha: float, n_passes: int = 30) -> Array:
    """Return the shares (N, K) of `counts` (N, V), given word probabilities `topics` (K, V).

    Each pass of EM shares out the counts and adds `alpha` to each topic's total. It climbs
    sum_j x_ij log(sum_k theta_ik mu_kj) + alpha sum_k log theta_ik, which has one maximum.
    """
    factors = np.ascontiguousarray(topics.T)

    def infer(rows: slice) -> Array:
        block = counts[rows]
        weights = np.ones((block.shape[0], len(topics)))
        for _ in range(n_passes):
            weights = allocate(block, weights, factors).totals
            weights += alpha
        return normalise_rows(weights)

    return np.concatenate(map_blocks(infer, sparse_row_blocks(counts.indptr, _BLOCK_ENTRIES)))
