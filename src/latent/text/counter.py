"""The steps from texts to counts, as a scikit-learn transformer."""

from collections.abc import Collection, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from latent.arrays import Array, Counts
from latent.estimators import check_whole
from latent.text.dictionary import rank_words, select_words
from latent.text.tokens import count_columns, count_words, plain_form, tokenize_all, word_totals


@dataclass(eq=False, repr=False)
class WordCounter(TransformerMixin, BaseEstimator):
    """Turn texts into sparse counts of their commonest words.

    A word is a run of letters in any alphabet, in lower case. Column 0 counts the commonest word,
    and words with equal totals come in alphabetical order.

    Parameters
    ----------
    n_words : int or None
        The most words that the dictionary holds. None keeps them all.
    min_length : int
        The fewest letters that a word may have.
    stop_words : "english", a collection of words, or None
        Words to leave out, in any case. "english" is scikit-learn's list.
    token_pattern : str or None
        Another rule for words: a regular expression that finds them in the lower-cased text.

    Attributes
    ----------
    vocabulary_ : dict
        Each word's column, in rank order. `get_feature_names_out()` gives the words as an array.
    """

    n_words: int | None = 20_000
    _: KW_ONLY
    min_length: int = 1
    stop_words: str | Collection[str] | None = None
    token_pattern: str | None = None

    def fit(self, X: Iterable[str], y: None = None) -> Self:
        """Learn the dictionary of the texts `X`."""
        return self.fit_totals(word_totals(*count_words(X, self.token_pattern)))

    def fit_transform(self, X: Iterable[str], y: None = None) -> Counts:
        """Learn the dictionary and return the counts (N, V), reading each text once."""
        counts, words = count_words(X, self.token_pattern)
        self.fit_totals(word_totals(counts, words))
        return select_words(counts, words, self.vocabulary_)

    def transform(self, X: Iterable[str]) -> Counts:
        """Return the counts (N, V) of the dictionary's words in the texts `X`."""
        check_is_fitted(self)
        column_of, texts = self.vocabulary_.get, tokenize_all(X, self.token_pattern)
        rows = ([j for j in map(column_of, tokens) if j is not None] for tokens in texts)
        return count_columns(rows, self.vocabulary_)

    def inverse_transform(self, X: Counts | Array) -> list[Array]:
        """Return the words that each row of the counts `X` (N, V) holds, in rank order."""
        words, held = self.get_feature_names_out(), sparse.csr_array(X) != 0
        if held.shape[1:] != words.shape:
            raise ValueError(f"The counts have shape {held.shape}, not (N, {len(words)}).")
        return np.split(words[held.sorted_indices().indices], held.indptr[1:])[:-1]

    def get_feature_names_out(self, input_features: None = None) -> Array:
        """Return the word of each column (V,)."""
        check_is_fitted(self)
        return np.array(list(self.vocabulary_), dtype=object)

    def rank(self, totals: Iterable[tuple[str, int]]) -> list[tuple[str, int]]:
        """Return those pairs (word, total) that these settings keep, commonest first."""
        if self.n_words is not None:
            check_whole(self, "n_words")
        check_whole(self, "min_length")
        return rank_words(totals, self.n_words, self.min_length, _stop_list(self.stop_words))

    def fit_totals(self, totals: Iterable[tuple[str, int]]) -> Self:
        """Learn the dictionary from pairs (word, total) that were counted elsewhere."""
        ranked = self.rank(totals)
        if not ranked:
            raise ValueError(
                "The texts hold no word to count. A word is a run of letters that has at "
                f"least min_length={self.min_length} letters and is not among the stop words."
            )
        self.vocabulary_ = {word: column for column, (word, _) in enumerate(ranked)}
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


def _stop_list(stop_words: str | Collection[str] | None) -> frozenset[str]:
    if not isinstance(stop_words, str):
        # A `token_pattern` finds words as they were typed, and the default rule in plain form.
        words = () if stop_words is None else stop_words
        return frozenset(form for word in words for form in (word.lower(), plain_form(word)))
    if stop_words != "english":
        raise ValueError(f"stop_words is {stop_words!r}; give 'english', a list of words, or None.")
    # Imported here because it brings scikit-learn's whole text module with it.
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return ENGLISH_STOP_WORDS
