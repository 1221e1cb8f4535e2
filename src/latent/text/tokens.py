"""What a word is, and how often each text holds each one."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sized
from itertools import count

import numpy as np
from scipy import sparse

from latent.arrays import Counts

#: The `token_pattern` of the chapter and the assignment, which suits English.
A_TO_Z = "[a-z]+"

_ASCII_LETTERS = bytes(ord(c.lower() if c.isalpha() else " ") for c in map(chr, range(128))) * 2


def tokenize(text: str, token_pattern: str | None = None) -> list[str]:
    """Return the text's words in lower case: its runs of letters, in any alphabet.

    With a `token_pattern`, the words are that regular expression's matches in the lower-cased text.
    """
    if token_pattern is not None:
        return re.findall(token_pattern, text.lower())
    if text.isascii():  # The same result, several times sooner.
        return text.encode().translate(_ASCII_LETTERS).decode().split()
    return split_words(text, "L")


def split_words(text: str, kinds: str) -> list[str]:
    """Return the lower-cased runs of these kinds of character: "L" letters, "N" digits, or both.

    A letter keeps its marks, such as accents and Devanagari's vowel signs, which `\\w` leaves out.
    """
    for character in set(text):
        category = unicodedata.category(character)
        if category[0] not in kinds + "M":
            # Soft hyphens and joiners lie inside words. The zero-width space lies between them.
            is_inside = category == "Cf" and character != "\u200b"
            text = text.replace(character, "" if is_inside else " ")
    return re.findall(r"\w\S*", plain_form(text))


def plain_form(text: str) -> str:
    """Return the text in lower case, with ligatures spelt out and accents joined to letters."""
    return unicodedata.normalize("NFKC", text).lower()


def tokenize_all(texts: Iterable[str], token_pattern: str | None = None) -> Iterator[list[str]]:
    """Yield the words of each text. Refuse what is not a sequence of texts."""
    if isinstance(texts, str):
        raise ValueError("Expected many texts but got one string. Put it in a list: [text].")
    if getattr(texts, "ndim", 1) != 1:  # Looping over a table would count its column names.
        raise ValueError("Expected a sequence of texts but got a table. Pass its column of texts.")
    if token_pattern is not None and re.compile(token_pattern).groups > 1:
        raise ValueError("token_pattern has several groups. Write (?:…) for all but one.")
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise ValueError(
                f"Text {row} is {text!r:.40}, not a string. Drop missing texts and decode bytes."
            )
        yield tokenize(text, token_pattern)


def count_words(texts: Iterable[str], token_pattern: str | None = None) -> tuple[Counts, list[str]]:
    """Count every word of every text, in one pass that holds one text at a time.

    Returns the counts (N, W) and the W words of their columns, in order of first appearance.
    """
    return tally(tokenize_all(texts, token_pattern))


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


def word_totals(counts: Counts, words: list[str]) -> Iterator[tuple[str, int]]:
    """Pair each of the W words with the sum of its column of `counts` (N, W)."""
    # counts.sum would first copy the matrix into 64 bits.
    return zip(words, (counts.T @ np.ones(counts.shape[0], counts.dtype)).tolist(), strict=True)
