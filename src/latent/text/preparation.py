"""From titles to stems, and from stems to a matrix of counts."""

import re
import string
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from Stemmer import Stemmer

from latent.arrays import Array, Counts
from latent.datasets.text_files import read_lines
from latent.datasets.titles import load_titles
from latent.text.tokens import plain_form, split_words, tally

#: Stands for every number. Capitals keep it apart from the words, which are in lower case.
NUMBER = "NUM"
#: scikit-learn's list and the single letters. That list holds "system", a subject in titles.
STOP_WORDS = (ENGLISH_STOP_WORDS | set(string.ascii_lowercase)) - {"system"}

snowball_stem = Stemmer("english", maxCacheSize=0).stemWord  # `prepare` keeps its own cache.

_ASCII_TOKEN = re.compile("[a-z0-9]+")


class TitleCounts(NamedTuple):
    """Counts (N, V), the V stems that name the columns, and each row's venue and title."""

    counts: Counts
    vocabulary: Array
    venues: Array
    titles: Array


def prepare(
    titles: Iterable[str],
    stop_words: Collection[str] = STOP_WORDS,
    stem: Callable[[str], str] = snowball_stem,
) -> list[str]:
    """Turn each title into its stems, separated by spaces; a title with none becomes "".

    Tokens are runs of letters and digits in any alphabet, in lower case. A run of digits becomes
    `NUMBER`, stop words go, and `stem`, by default Snowball's for English, shortens the rest.
    """
    if isinstance(titles, str):
        raise TypeError("prepare takes a list of titles, not one string: write prepare([title]).")

    # Titles repeat their words, so each is worked out once.
    @cache
    def shorten(token: str) -> str:
        return "" if token in stop_words else NUMBER if token.isdigit() else stem(token)

    prepared = []
    for number, title in enumerate(titles, 1):
        if not isinstance(title, str):
            raise TypeError(f"Title {number} is {title!r}, not text: drop the missing titles.")
        text = plain_form(title)
        tokens = _ASCII_TOKEN.findall(text) if text.isascii() else split_words(text, "LN")
        prepared.append(" ".join(filter(None, map(shorten, tokens))))
    return prepared


def save_prepared(prepared: Iterable[str], path: str | Path) -> None:
    """Write one prepared title a line, in UTF-8. An empty title keeps its line."""
    Path(path).write_text("".join(f"{line}\n" for line in prepared), encoding="utf-8")


def load_prepared(path: str | Path) -> list[str]:
    """Read the file that `save_prepared` wrote."""
    return [line.strip() for line in read_lines(path)]


def choose_min_df(frequencies: Array, n_words: int = 1000) -> int:
    """Return the `min_df` that leaves nearest to `n_words` words, given each one's titles (W,)."""
    thresholds, ties = np.unique(frequencies, return_counts=True)
    n_left = np.cumsum(ties[::-1])[::-1]
    return int(thresholds[np.abs(n_left - n_words).argmin()])


def count_stems(prepared: Collection[str], n_words: int = 1000) -> tuple[Counts, Array]:
    """Return counts (N, V) of the V stems in most titles, V near `n_words`, and those stems.

    The result is `CountVectorizer`'s with the `min_df` that `choose_min_df` finds.
    """
    if isinstance(prepared, str):
        raise ValueError("count_stems takes a list of prepared titles, not one string.")
    counts, stems = tally(title.split() for title in prepared)
    if not stems:
        raise ValueError("The titles hold no words, or only stop words: there is nothing to count.")
    frequencies = np.bincount(counts.indices)
    common = np.flatnonzero(frequencies >= choose_min_df(frequencies, n_words))
    kept = sorted(common.tolist(), key=stems.__getitem__)
    return counts[:, kept].astype(np.int64).sorted_indices(), np.array(stems, dtype=object)[kept]


def title_counts(n_titles: int | None = None, n_words: int = 1000) -> TitleCounts:
    """Prepare and count the bundled titles: all, or a random `n_titles`, the same at each call.

    Titles that hold none of the words are left out, so slightly fewer rows come back.
    """
    table = load_titles()
    if n_titles is not None:
        if not 0 < n_titles <= len(table):
            raise ValueError(f"n_titles must lie between 1 and {len(table)}, not {n_titles}.")
        table = table.sample(n_titles, random_state=0)
    counts, vocabulary = count_stems(prepare(table["title"].tolist()), n_words)
    kept = np.diff(counts.indptr) > 0
    venues, titles = (table[column].to_numpy(dtype=object)[kept] for column in ("venue", "title"))
    return TitleCounts(counts[kept], vocabulary, venues, titles)
