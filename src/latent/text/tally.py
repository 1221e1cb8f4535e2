"""From each document's tokens to a sparse matrix of counts."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sized
from itertools import count

import numpy as np
from scipy import sparse

from latent.arrays import Counts


def tally(documents: Iterable[list[str]]) -> tuple[Counts, list[str]]:
    """Return the counts (N, W) and the W words of their columns, in order of first appearance."""
    column_of: dict[str, int] = defaultdict(count().__next__)  # A new word gets the next column.
    rows = (list(map(column_of.__getitem__, tokens)) for tokens in documents)
    return count_columns(rows, column_of), list(column_of)


def count_columns(rows: Iterable[list[int]], words: Sized) -> Counts:
    """Return how often each row lists the column of each of the W words: (N, W)."""
    columns, row_ends = array("i"), array("i", [0])  # Four bytes a token, where a list takes eight.
    for row in rows:
        columns.fromlist(row)
        row_ends.append(len(columns))
    entries = np.ones(len(columns), np.int32), np.asarray(columns), np.asarray(row_ends)
    counts = sparse.csr_array(entries, shape=(len(row_ends) - 1, len(words)))
    counts.sum_duplicates()  # Each token was an entry of 1.
    return counts
