"""Sparse counts times a table with a row for each word: most of the work of a Gibbs sweep.

SciPy's product takes about twice as long, and must first copy the counts: to give them the
table's type, and to cut out a block of rows.
"""

import numpy as np
from numba import njit
from scipy import sparse

from latent.arrays import Array, Counts, unsigned
from latent.blocks import sparse_row_blocks

#: The counts and results of one block, which must stay in the cache for the steps that follow.
BLOCK_NUMBERS = 200_000


def multiply(counts: Counts, table: Array, rows: slice = slice(None)) -> Array:
    """Return `counts[rows] @ table` for counts (N, V) and floats (V, K), as such floats."""
    if counts.shape[1] != len(table):
        raise ValueError(f"The counts have {counts.shape[1]} words, but the model {len(table)}.")
    counts = counts.tocsr() if sparse.issparse(counts) else sparse.csr_array(counts)
    first, stop, _ = rows.indices(counts.shape[0])
    sums = np.zeros((stop - first, table.shape[1]), table.dtype)
    entries = counts.indptr[first:], unsigned(counts.indices), counts.data
    _multiply_rows(*entries, np.ascontiguousarray(table), sums)
    return sums


def product_blocks(counts: Counts, n_columns: int) -> list[slice]:
    """Split the rows of counts (N, V) into blocks, for a product with `n_columns` columns."""
    results_before = n_columns * np.arange(len(counts.indptr))
    return sparse_row_blocks(counts.indptr + results_before, BLOCK_NUMBERS)


@njit(cache=True, nogil=True)
def _multiply_rows(indptr: Array, words: Array, counts: Array, table: Array, sums: Array) -> None:
    for i in range(len(sums)):
        row = slice(indptr[i], indptr[i + 1])
        _add_words(words[row], counts[row], table, sums[i])


@njit(cache=True, forceinline=True)
def _add_words(words: Array, counts: Array, table: Array, sums: Array) -> None:
    number = table.dtype.type
    # Starting a short loop over k costs as much as running it, so four words share each loop.
    for a in range(0, len(words) - 3, 4):
        x_a, t_a = number(counts[a]), table[words[a]]
        x_b, t_b = number(counts[a + 1]), table[words[a + 1]]
        x_c, t_c = number(counts[a + 2]), table[words[a + 2]]
        x_d, t_d = number(counts[a + 3]), table[words[a + 3]]
        for k in range(len(sums)):
            sums[k] += (x_a * t_a[k] + x_b * t_b[k]) + (x_c * t_c[k] + x_d * t_d[k])
    for a in range(len(words) - len(words) % 4, len(words)):
        x_a, t_a = number(counts[a]), table[words[a]]
        for k in range(len(sums)):
            sums[k] += x_a * t_a[k]
