"""What a word is, and how often each text holds each one."""

from collections.abc import Iterable, Iterator
from string import ascii_lowercase

import numpy as np

from latent.arrays import Counts
from latent.text.tally import tally

_BLANK_OUT = bytes(byte if chr(byte) in ascii_lowercase else ord(" ") for byte in range(256))


def tokenize(text: str) -> list[str]:
    """Return the runs of the letters a-z in the lower-cased text."""
    return _letters(text).decode().split()


def count_words(texts: Iterable[str]) -> tuple[Counts, list[str]]:
    """Count every word of every text, in one pass that holds a megabyte of text at a time.

    Returns the counts (N, W) and the W words of their columns, in order of first appearance.
    """
    return tally(letters_of(texts))


def word_totals(counts: Counts, words: list[str]) -> Iterator[tuple[str, int]]:
    """Pair each of the W words with the sum of its column of `counts` (N, W)."""
    # counts.sum would first copy the matrix into 64 bits.
    return zip(words, (counts.T @ np.ones(counts.shape[0], counts.dtype)).tolist(), strict=True)


def letters_of(texts: Iterable[str]) -> Iterator[bytes]:
    """Yield each text as a line that `tally` can count."""
    if isinstance(texts, str):
        raise ValueError("Expected many texts but got one string. Put it in a list: [text].")
    if getattr(texts, "ndim", 1) != 1:  # Looping over a table would count its column names.
        raise ValueError("Expected a sequence of texts but got a table. Pass its column of texts.")
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise ValueError(
                f"Text {row} is {text!r:.40}, not a string. Drop missing texts and decode bytes."
            )
        yield _letters(text)


def _letters(text: str) -> bytes:
    """Return the lower-cased text with a space in place of all that is not a-z."""
    return text.lower().encode("ascii", "replace").translate(_BLANK_OUT)
