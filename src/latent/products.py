"""Sparse counts times a table with a row for each word: most of the work of a Gibbs sweep.

SciPy's product takes 1.5 to 2.5 times as long on posts, and must first copy the counts: to give
them the table's type, and to cut out a block of rows.
"""

import numpy as np
from numba import njit, uint64
from scipy import sparse

from latent.arrays import Array, Counts, unsigned
from latent.blocks import sparse_row_blocks

#: The counts and results of one block, which must stay in the cache for the steps that follow.
BLOCK_NUMBERS = 200_000


def multiply(counts: Counts, table: Array, rows: slice = slice(None)) -> Array:
    """Return `counts[rows] @ table` for counts (N, V) and floats (V, K), as such floats."""
    if getattr(counts, "format", None) != "csr":
        counts = sparse.csr_array(counts)
    if counts.shape[1:] != (len(table),):
        raise ValueError(f"The counts have shape {counts.shape}, not (N, {len(table)}).")
    first, stop, _ = rows.indices(counts.shape[0])
    entries = counts.indptr[first : stop + 1], unsigned(counts.indices), counts.data
    return _multiply_rows(*entries, np.ascontiguousarray(table, np.result_type(table, np.float32)))


def own_words(counts: Counts, table: Array) -> tuple[Counts, Array]:
    """Return counts and a table with the same product, without most rows that no count needs."""
    if counts.nnz > len(table) // 4:
        return counts, table
    entries = counts.data, np.arange(counts.nnz), counts.indptr
    return sparse.csr_array(entries, shape=(counts.shape[0], counts.nnz)), table[counts.indices]


def product_blocks(counts: Counts, n_columns: int) -> list[slice]:
    """Split the rows of counts (N, V) into blocks, for a product with `n_columns` columns."""
    results_before = n_columns * np.arange(len(counts.indptr))
    return sparse_row_blocks(counts.indptr + results_before, BLOCK_NUMBERS)


@njit(cache=True, nogil=True)
def _multiply_rows(indptr: Array, words: Array, counts: Array, table: Array) -> Array:
    sums, number = np.zeros((len(indptr) - 1, table.shape[1]), table.dtype), table.dtype.type
    for i in range(len(sums)):
        # Starting a short loop over k costs as much as running it, so four entries share each loop.
        start, end = uint64(indptr[i]), uint64(indptr[i + 1])
        rest = end - (end - start) % uint64(4)
        for a in range(start, rest, uint64(4)):
            b, c, d = a + uint64(1), a + uint64(2), a + uint64(3)
            x_a, t_a = number(counts[a]), table[words[a]]
            x_b, t_b = number(counts[b]), table[words[b]]
            x_c, t_c = number(counts[c]), table[words[c]]
            x_d, t_d = number(counts[d]), table[words[d]]
            for k in range(table.shape[1]):
                sums[i, k] += (x_a * t_a[k] + x_b * t_b[k]) + (x_c * t_c[k] + x_d * t_d[k])
        for a in range(rest, end):
            x_a, t_a = number(counts[a]), table[words[a]]
            for k in range(table.shape[1]):
                sums[i, k] += x_a * t_a[k]
    return sums
