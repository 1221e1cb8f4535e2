"""The dictionary: which words get a column, in which order, and the way back to words."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from operator import itemgetter

import numpy as np
from scipy import sparse

from latent.arrays import Array, Counts

_UNKNOWN = -1


def rank_words(
    totals: Iterable[tuple[str, int]],
    n_words: int | None = 20_000,
    min_length: int = 1,
    stop_words: Collection[str] = frozenset(),
) -> list[tuple[str, int]]:
    """Return the `n_words` commonest of the pairs (word, total), commonest first.

    Words with equal totals come in alphabetical order, so the order of the texts does not matter.
    """
    kept = (pair for pair in totals if len(pair[0]) >= min_length and pair[0] not in stop_words)
    alphabetical = sorted(kept, key=itemgetter(0))
    return sorted(alphabetical, key=itemgetter(1), reverse=True)[:n_words]  # Ties keep their order.


def select_words(counts: Counts, words: Sequence[str], dictionary: Mapping[str, int]) -> Counts:
    """Move each column of `counts` (N, W) to its word's place in the dictionary: (N, V).

    The columns of words that the dictionary lacks are dropped.
    """
    new_columns = np.array([dictionary.get(word, _UNKNOWN) for word in words], np.int32)
    columns = new_columns[counts.indices]
    known = np.flatnonzero(columns != _UNKNOWN)
    row_ends = known.searchsorted(counts.indptr).astype(counts.indptr.dtype)
    shape = counts.shape[0], len(dictionary)
    selected = sparse.csr_array((counts.data[known], columns[known], row_ends), shape=shape)
    selected.sort_indices()
    return selected


def top_words(components: Array, vocabulary: Sequence[str] | Array, n: int = 10) -> list[list[str]]:
    """Return the `n` words of largest weight in each row of `components` (K, V), largest first.

    Equal weights come in the order of the vocabulary.
    """
    components, words = np.asarray(components, dtype=float), np.asarray(vocabulary, dtype=object)
    if components.ndim != 2 or components.shape[1] != len(words):
        raise ValueError(
            f"The components have shape {components.shape}, but a vocabulary of {len(words)} words "
            f"needs (K, {len(words)}): a row for each component and a column for each word."
        )
    if n < 1:
        raise ValueError(f"n is {n}; ask for at least one word.")
    return words[np.argsort(-components, axis=1, kind="stable")[:, :n]].tolist()
