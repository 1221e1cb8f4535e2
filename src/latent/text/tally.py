"""From each document's tokens to a sparse matrix of counts."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np
from scipy import sparse

from latent.arrays import Counts


def tally(documents: Iterable[list[str]]) -> tuple[Counts, list[str]]:
    """Return the counts (N, W) and the W words of their columns, in order of first appearance."""
    column_of: dict[str, int] = defaultdict(count().__next__)  # A new word gets the next column.
    columns, row_ends = array("i"), array("i", [0])  # Four bytes a token, where a list takes eight.
    for tokens in documents:
        columns.fromlist(list(map(column_of.__getitem__, tokens)))
        row_ends.append(len(columns))
    entries = np.ones(len(columns), np.int32), np.asarray(columns), np.asarray(row_ends)
    counts = sparse.csr_array(entries, shape=(len(row_ends) - 1, len(column_of)))
    counts.sum_duplicates()  # Each token was an entry of 1.
    return counts, list(column_of)
