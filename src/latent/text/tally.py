"""How often each line of bytes holds each word, where spaces separate the words."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count

import numpy as np
from numba import njit
from scipy import sparse

from latent.arrays import Array, Counts

#: Lines are counted in batches of about this size, whose table of words stays in the cache.
BATCH_BYTES = 1_000_000

_SPACE, _NEWLINE = b" \n"


def tally(lines: Iterable[bytes]) -> tuple[Counts, list[str]]:
    """Return the counts (N, W) and the W words of their columns, in order of first appearance."""
    column_of: dict[str, int] = defaultdict(count().__next__)  # A new word gets the next column.
    data, columns, indptr = tally_entries(lines, lambda words: map(column_of.__getitem__, words))
    shape = (len(indptr) - 1, len(column_of))
    return sparse.csr_array((data, columns, indptr), shape=shape), list(column_of)


def tally_entries(
    lines: Iterable[bytes], columns_of: Callable[[list[str]], Iterable[int]]
) -> tuple[Array, Array, Array]:
    """Return the counts as the three arrays of a CSR matrix, with the columns of `columns_of`.

    The lines are UTF-8, with no control character and no white space but the plain space.
    """
    # These grow in place, where joining the batches at the end would hold the counts twice.
    data, indices, indptr = array("i"), array("i"), array("i", [0])
    for batch in _batches(lines):
        values, numbers, row_ends, words = _count_lines(np.frombuffer(batch, np.uint8))
        columns = np.fromiter(columns_of(bytes(words).decode().split()), np.int32)
        indptr.extend(len(data) + end for end in row_ends.tolist())
        data.frombytes(values.tobytes())
        indices.frombytes(columns[numbers].tobytes())
    return np.asarray(data), np.asarray(indices), np.asarray(indptr)


def _batches(lines: Iterable[bytes]) -> Iterator[bytearray]:
    batch = bytearray()
    for line in lines:
        batch += line
        batch.append(_NEWLINE)
        if len(batch) >= BATCH_BYTES:
            yield batch
            batch = bytearray()
    yield batch


@njit(cache=True)
def _count_lines(lines: Array) -> tuple[Array, Array, Array, Array]:
    """Do the work of `Counter(line.split())` for each line, without making a string of each token.

    Returns the lines' entries as counts and word numbers, where each line's entries end, and the
    distinct words in the order of their numbers, each followed by white space.
    """
    most = len(lines) // 2 + 1  # A token takes at least a letter and a separator.
    values, numbers = np.empty(most, np.int32), np.empty(most, np.int32)
    row_ends = np.empty(len(lines), np.int32)
    # Word w is words[offsets[w] : offsets[w + 1] - 1], and was last counted in entry latest[w].
    words, offsets = np.empty(len(lines), np.uint8), np.empty(most + 1, np.int32)
    latest = np.empty(most, np.int32)
    table = np.full(1 << int(np.log2(most) + 1), -1, np.int32)  # A hash table of word numbers.
    offsets[0] = n_words = n_entries = n_rows = row_start = start = code = 0

    for end in range(len(lines)):
        if lines[end] > _SPACE:
            code = (code ^ lines[end]) * 16777619 & 0xFFFFFFFF  # A hash in the manner of FNV-1a.
            continue
        if end > start:
            slot = code & (len(table) - 1)
            while table[slot] >= 0 and not _same_word(lines, start, words, offsets[table[slot]]):
                slot = (slot + 1) & (len(table) - 1)
            if table[slot] < 0:
                table[slot], latest[n_words] = n_words, -1
                offsets[n_words + 1] = offsets[n_words] + end + 1 - start
                for letter in range(end + 1 - start):
                    words[offsets[n_words] + letter] = lines[start + letter]
                n_words += 1
            word = table[slot]
            if latest[word] < row_start:
                values[n_entries], numbers[n_entries], latest[word] = 0, word, n_entries
                n_entries += 1
            values[latest[word]] += 1
        if lines[end] == _NEWLINE:
            row_ends[n_rows] = n_entries
            n_rows, row_start = n_rows + 1, n_entries
        start, code = end + 1, 0
    return values[:n_entries], numbers[:n_entries], row_ends[:n_rows], words[: offsets[n_words]]


@njit(cache=True, inline="always")
def _same_word(these: Array, here: int, those: Array, there: int) -> bool:
    while these[here] > _SPACE and these[here] == those[there]:
        here, there = here + 1, there + 1
    return these[here] <= _SPACE and those[there] <= _SPACE
