"""Blocks of documents, which threads share out and whose scores stay in the cache."""

import numpy as np
from scipy import sparse

from latent.arrays import Counts
from latent.blocks import sparse_row_blocks

#: The most counts and scores that one block holds.
BLOCK_NUMBERS = 600_000


def split_rows(counts: Counts, n_columns: int, dtype: type) -> list[Counts]:
    """Cut counts (N, V) into blocks of rows, to multiply by a table (V, n_columns) of `dtype`."""

    def cut(rows: slice) -> Counts:
        # SciPy's own slicing looks at every entry's column, which takes as long as a product.
        indptr = counts.indptr[rows.start : rows.stop + 1]
        span = slice(indptr[0], indptr[-1])
        entries = counts.data[span].astype(dtype), counts.indices[span], indptr - indptr[0]
        return sparse.csr_array(entries, shape=(len(indptr) - 1, counts.shape[1]))

    numbers_before = counts.indptr + n_columns * np.arange(len(counts.indptr))
    return [cut(rows) for rows in sparse_row_blocks(numbers_before, BLOCK_NUMBERS)]


def split_for_products(counts: Counts, n_columns: int) -> list[sparse.csc_array]:
    """Return the blocks of `split_rows` stored by column, which pays over many products.

    Each addition then goes to another row than the last, and need not wait for it.
    """
    return [block.tocsc() for block in split_rows(counts, n_columns, np.float32)]
