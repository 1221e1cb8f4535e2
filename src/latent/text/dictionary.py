"""The dictionary: which words get a column, in which order, and the way back to words."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import repeat

import numpy as np
from scipy import sparse

from latent.arrays import Array, Counts
from latent.text.tally import tally_entries
from latent.text.tokens import letters_of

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
    return sorted(kept, key=lambda pair: (-pair[1], pair[0]))[:n_words]


def select_words(counts: Counts, words: Sequence[str], dictionary: Mapping[str, int]) -> Counts:
    """Move each column of `counts` (N, W) to its word's place in the dictionary: (N, V).

    The columns of words that the dictionary lacks are dropped.
    """
    columns = np.fromiter(_columns(dictionary, words), np.int32)[counts.indices]
    return _known_entries(counts.data, columns, counts.indptr, len(dictionary))


def count_known_words(texts: Iterable[str], dictionary: Mapping[str, int]) -> Counts:
    """Return the counts (N, V) of the dictionary's words, keeping no list of the others."""
    entries = tally_entries(letters_of(texts), partial(_columns, dictionary))
    return _known_entries(*entries, len(dictionary))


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


def _columns(dictionary: Mapping[str, int], words: Iterable[str]) -> Iterable[int]:
    return map(dictionary.get, words, repeat(_UNKNOWN))


def _known_entries(data: Array, columns: Array, indptr: Array, n_columns: int) -> Counts:
    known = np.flatnonzero(columns != _UNKNOWN)
    entries = data[known], columns[known], known.searchsorted(indptr).astype(indptr.dtype)
    counts = sparse.csr_array(entries, shape=(len(indptr) - 1, n_columns))
    counts.sort_indices()
    return counts
