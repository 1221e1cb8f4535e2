"""Text to counts: tokens, a dictionary in rank order, and sparse count vectors."""

from latent.text.counter import WordCounter
from latent.text.dictionary import rank_words, select_words, top_words
from latent.text.tokens import A_TO_Z, count_words, tokenize, word_totals

__all__ = [
    "A_TO_Z",
    "WordCounter",
    "count_words",
    "rank_words",
    "select_words",
    "tokenize",
    "top_words",
    "word_totals",
]
