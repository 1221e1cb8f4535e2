"""What a word is, and how often each text holds each one."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

import numpy as np

from latent.arrays import Counts
from latent.text.tally import tally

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
    separators: dict[int, str] = {}
    for character in set(text):
        category = unicodedata.category(character)
        if category[0] not in kinds + "M":
            # Soft hyphens and joiners lie inside words. The zero-width space lies between them.
            is_inside = category == "Cf" and character != "\u200b"
            separators[ord(character)] = "" if is_inside else " "
    return re.findall(r"\w\S*", plain_form(text.translate(separators)))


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


def word_totals(counts: Counts, words: list[str]) -> Iterator[tuple[str, int]]:
    """Pair each of the W words with the sum of its column of `counts` (N, W)."""
    # counts.sum would first copy the matrix into 64 bits.
    return zip(words, (counts.T @ np.ones(counts.shape[0], counts.dtype)).tolist(), strict=True)
