"""The questions that turn posts into counts."""

from collections import Counter
from functools import cache, partial
from typing import Any

import numpy as np

from autograder.questions import Check, Question
from latent.arrays import Array, Counts
from latent.datasets.newsgroups import ARCHIVE, load_newsgroups
from latent.text import A_TO_Z, WordCounter, count_words, select_words, tokenize

from . import probes

Posts = dict[str, str]

POST = "20_newsgroups/comp.graphics/37261"
WORDS = ["a", "ax", "of", "the", "and", "car", "god", "disk", "game", "moon", "orbit", "engine"]
VECTORISERS = ["sklearn.feature_extraction"]


def dictionary_of(texts: Any, n_words: int, min_length: int = 1, stop_words: Any = ()) -> list[str]:
    """The library's dictionary, with the assignment's rule for words."""
    counter = WordCounter(
        n_words, min_length=min_length, stop_words=stop_words, token_pattern=A_TO_Z
    )
    return list(counter.fit(texts).vocabulary_)


def vectors_of(texts: Any, dictionary: list[str]) -> Counts:
    """The library's counts of the dictionary's words."""
    return select_words(*count_words(texts, A_TO_Z), {word: j for j, word in enumerate(dictionary)})


def commonest_counts(posts: Posts, post_id: str, n_words: int) -> Array:
    """One post's row of the library's counts."""
    return vectors_of([posts[post_id]], dictionary_of(posts.values(), n_words)).toarray()[0]


def _texts(rng: np.random.Generator, totals: Any) -> list[str]:
    """Six texts, in which the words have these totals."""
    tokens = rng.permutation(np.repeat(WORDS, totals)).tolist()
    typed = [rng.choice([t, t.title()]) + rng.choice([" ", ", ", "-", "7"]) for t in tokens]
    return ["".join(part) for part in np.array_split(typed, 6)]


def _ranking(rng: np.random.Generator, ties: bool = False, filters: bool = False) -> dict[str, Any]:
    totals = rng.permutation(len(WORDS)) // (4 if ties else 1) + 2
    totals[:5] += 20 * filters  # The words that the filters drop are the commonest.
    return {
        "texts": _texts(rng, totals),
        "n_words": 6,
        "min_length": 3 if filters else 1,
        "stop_words": {"the", "and"} if filters else set(),
    }


def _vectors(rng: np.random.Generator, gaps: bool = False) -> dict[str, Any]:
    texts, words = _texts(rng, rng.integers(2, 9, len(WORDS))), rng.permutation(WORDS).tolist()
    if gaps:
        texts[0] += f" {words[0]}" * 300  # More than a byte can count.
        return {"texts": ["", *texts, "1993 unheard"], "dictionary": [*words[:7], "unused"]}
    return {"texts": texts, "dictionary": words}


@cache
def _corpus() -> Posts:
    posts = load_newsgroups()
    return dict(zip("20_newsgroups/" + posts["id"], posts["text"], strict=True))


def _some_posts(rng: np.random.Generator) -> dict[str, Any]:
    short = [name for name, text in _corpus().items() if len(text) < 1500]
    names = rng.permutation(list({POST: 0} | dict.fromkeys(rng.choice(short, 40)))).tolist()
    return {"posts": {name: _corpus()[name] for name in names}, "post_id": POST, "n_words": 100}


def _another_post(rng: np.random.Generator) -> dict[str, Any]:
    posts = dict(list(_some_posts(rng)["posts"].items())[:10])
    return {
        "posts": posts,
        "post_id": max(posts, key=lambda n: (n != POST, posts[n])),
        "n_words": 30,
    }


def _ties_as_met(texts: list[str], n_words: int, min_length: int, stop_words: Any) -> list[str]:
    tokens = tokenize(" ".join(texts), A_TO_Z)
    totals = Counter(t for t in tokens if len(t) >= min_length and t not in stop_words)
    return [word for word, _ in totals.most_common(n_words)]


def _once_a_text(texts: list[str], *options: Any) -> list[str]:
    return dictionary_of([" ".join(set(tokenize(text, A_TO_Z))) for text in texts], *options)


def _filtered_late(texts: list[str], n_words: int, min_length: int, stop_words: Any) -> list[str]:
    words = dictionary_of(texts, n_words)
    return [word for word in words if len(word) >= min_length and word not in stop_words]


def _one_letter_more(texts: list[str], n_words: int, min_length: int, stop_words: Any) -> list[str]:
    return dictionary_of(texts, n_words, min_length + 1, stop_words)


QUESTIONS = [
    Question(
        "build_dictionary",
        reference=dictionary_of,
        checks=[
            Check("words in rank order", _ranking),
            Check(
                "words with equal totals",
                partial(_ranking, ties=True),
                hint="Totals go down, but words that tie go from a to z.",
                draws=3,
            ),
            Check("short words and stop words", partial(_ranking, filters=True), weight=2),
        ],
        mistakes={
            "Your ties are in order of first appearance, not in alphabetical order.": _ties_as_met,
            "You count the texts that hold a word, not its tokens.": _once_a_text,
            "You cut the list before you filter it, so it ends up too short.": _filtered_late,
            "You do not leave out short words and stop words.": (
                lambda texts, n_words, *_: dictionary_of(texts, n_words)
            ),
            "A word with exactly min_length letters should stay.": _one_letter_more,
        },
        banned=VECTORISERS,
    ),
    Question(
        "count_vectors",
        reference=vectors_of,
        checks=[
            Check("ordinary texts", _vectors),
            Check(
                "empty texts, unknown words and unused words",
                partial(_vectors, gaps=True),
                hint="Every text has a row and every word of the dictionary a column, used or not.",
            ),
            Check(
                "a large dictionary",
                lambda rng: {"seed": rng.integers(2**31)},
                probe=probes.on_many_texts,
                weight=2,
                megabytes=15,
                hint="Collect the non-zero entries, and never build the dense matrix.",
                draws=1,
            ),
        ],
        mistakes={
            "You record whether a word occurs, not how often.": (
                lambda texts, dictionary: vectors_of(texts, dictionary).sign()
            ),
            "Your counts overflow: a post can use a word more often than 8 bits can count.": (
                lambda texts, dictionary: vectors_of(texts, dictionary).astype(int).astype(np.uint8)
            ),
            "Your columns are alphabetical, not in the order of the dictionary.": (
                lambda texts, dictionary: vectors_of(texts, sorted(dictionary))
            ),
        },
        banned=VECTORISERS,
    ),
    Question(
        "commonest_counts",
        reference=commonest_counts,
        checks=[
            Check(
                "comp.graphics/37261 among other posts",
                _some_posts,
                weight=2,
                hint="Return a flat array, in the order that build_dictionary gives.",
            ),
            Check("another post", _another_post),
        ],
        mistakes={
            "You return a matrix with one row. Return the row itself.": (
                lambda posts, name, n_words: commonest_counts(posts, name, n_words)[None]
            ),
            "You rank the words of the one post, not those of all the posts.": (
                lambda posts, name, n_words: commonest_counts({name: posts[name]}, name, n_words)
            ),
        },
        stand_ins={
            "build_dictionary": probes.library_dictionary,
            "count_vectors": probes.library_vectors,
        },
        needs=[ARCHIVE],
    ),
]
