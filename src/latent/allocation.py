"""Share out each count among the topics: the step that Poisson NMF, EB-PMF and LDA all repeat.

Topic k takes z_ijk = x_ij l_ik f_jk / rate_ij of count x_ij, where rate_ij = sum_k l_ik f_jk.
The models differ only in the weights l and f: point estimates in Poisson NMF, and
exp(E log .) under the variational posterior in the other two. A zero has nothing to share,
so only the stored counts are visited, and z itself is never stored.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from latent.arrays import Array, Counts
from latent.blocks import map_blocks, row_blocks, sparse_row_blocks
from latent.kernels.topic_totals import total_by_topic

# Enough multiplications that handing a block to a thread costs little beside them.
_BLOCK_WORK = 2_500_000
# A block's logarithms are still in the cache when they are added up.
_BLOCK_LOGS = 60_000


class Allocation(NamedTuple):
    """`totals` (N, K) is sum_j z_ijk; `rates` (nnz,) is rate_ij, in the order of `counts.data`."""

    totals: Array
    rates: Array


def allocate(counts: Counts, loadings: Array, factors: Array) -> Allocation:
    """Share out CSR `counts` (N, V) by `loadings` (N, K) and `factors` (V, K); total each row.

    For each word's totals, sum_i z_ijk, swap the roles:
    `allocate(counts.T.tocsr(), factors, loadings)`. A count whose rate is 0 goes to no topic.
    """
    loadings, factors = as_weights(counts, loadings, factors)
    totals, rates = _aligned_like(loadings), np.empty(counts.nnz)
    for_each_block(total_by_topic, counts, loadings, factors, totals, rates)
    return Allocation(totals, rates)


def rates_at_nonzeros(counts: Counts, loadings: Array, factors: Array) -> Array:
    """Return the entries (nnz,) of `loadings @ factors.T` at the places that `counts` stores."""
    return allocate(counts, loadings, factors).rates


def sum_of_logs(counts: Counts, rates: Array) -> float:
    """Return sum_ij x_ij log rate_ij, from the `rates` (nnz,) at the places `counts` stores."""

    def add_up(block: slice) -> float:
        with np.errstate(divide="ignore", invalid="ignore"):  # A count at rate 0 gives -inf.
            total = np.einsum("e,e", counts.data[block], np.log(rates[block]))
        # A stored zero at rate 0 is certain, which only the slower xlogy knows.
        return xlogy(counts.data[block], rates[block]).sum() if np.isnan(total) else total

    return float(sum(map_blocks(add_up, row_blocks(len(rates), _BLOCK_LOGS))))


def as_weights(counts: Counts, loadings: Array, factors: Array) -> tuple[Array, Array]:
    """Return both as C-ordered doubles, after the checks that compiled loops do not make."""
    if getattr(counts, "format", None) != "csr":
        raise TypeError("The counts must be in CSR format: pass scipy.sparse.csr_array(counts).")
    loadings, factors = (np.ascontiguousarray(side, np.float64) for side in (loadings, factors))
    n_rows, n_columns = counts.shape
    n_topics = loadings.shape[-1]
    if (loadings.shape, factors.shape) != ((n_rows, n_topics), (n_columns, n_topics)):
        raise ValueError(
            f"Counts of shape {counts.shape} need loadings ({n_rows}, K) and factors "
            f"({n_columns}, K), but these have shapes {loadings.shape} and {factors.shape}."
        )
    return loadings, factors


def for_each_block(
    loop: Callable[..., None], counts: Counts, loadings: Array, *arguments: object
) -> None:
    """Run `loop(first_row, stop_row, indptr, words, counts, loadings, *arguments)` on threads."""
    # Indices without a sign spare the loop Python's test for a negative one.
    words = counts.indices.view(f"u{counts.indices.itemsize}")
    entries = counts.indptr, words, counts.data.astype(np.float64, copy=False)
    most = _BLOCK_WORK // (loadings.shape[1] + 8)  # A visit costs as much as 8 topics.
    if counts.nnz <= most:
        return loop(0, len(loadings), *entries, loadings, *arguments)
    blocks = sparse_row_blocks(counts.indptr, most)
    map_blocks(lambda rows: loop(rows.start, rows.stop, *entries, loadings, *arguments), blocks)


def _aligned_like(table: Array) -> Array:
    """Return an empty table that starts at a 64-byte cache line, which gains short rows a tenth."""
    memory = np.empty(table.size + 8)
    return memory[-memory.ctypes.data % 64 // 8 :][: table.size].reshape(table.shape)
