"""The questions that turn posts into counts."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from autograder.questions import Check, Function, Question
from latent.arrays import Array, Counts
from latent.text import A_TO_Z, WordCounter, count_words, select_words, tokenize

from . import probes

Posts = dict[str, str]
Rng = np.random.Generator

WORDS = ["car", "cars", "god", "disk", "game", "moon", "orbit", "engine", "bike", "team", "key"]
SHORT_WORDS = ["a", "of", "the", "and"]
VECTORISERS = ["sklearn.feature_extraction"]
SPLIT = "You split the texts at spaces. Use `tokenize`, which also drops punctuation and digits."
CAPITALS = "You do not lower-case the texts. Use `tokenize`."
TIES_AS_MET = "Your ties are in order of first appearance, not in alphabetical order."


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
    return _row(posts[post_id], dictionary_of(posts.values(), n_words))


def _row(text: str, dictionary: list[str]) -> Array:
    return vectors_of([text], dictionary).toarray()[0]


def _texts(rng: Rng, words: Sequence[str], totals: Any, n_texts: int = 4) -> list[str]:
    """Texts in which the words have these totals."""
    tokens = rng.permutation(np.repeat(words, totals)).tolist()
    typed = [rng.choice([t, t.title()]) + rng.choice([" ", " ", ", ", "-", "7"]) for t in tokens]
    return ["".join(part) for part in np.array_split(typed, n_texts)]


def _ranking(rng: Rng, top: Sequence[str] = (), tied: int = 1, **filters: Any) -> dict[str, Any]:
    """The words in `top` are the commonest. The others come in groups of `tied` equal totals."""
    words = [*top, *rng.permutation(WORDS)]
    totals = np.arange(len(words))[::-1] // tied + 2
    return {"texts": _texts(rng, words, totals), "n_words": 6, **filters}


def _few_words(rng: Rng) -> dict[str, Any]:
    first, second = rng.choice(WORDS, 2, replace=False)
    return {"texts": [f"{first} a {second}", f"{first} a", "", f"a {first} a"], "n_words": 9}


def _vectors(rng: Rng, known: int = len(WORDS)) -> dict[str, Any]:
    texts = _texts(rng, WORDS, rng.integers(5, 9, len(WORDS)))
    return {"texts": texts, "dictionary": rng.permutation(WORDS).tolist()[:known]}


def _gaps(rng: Rng) -> dict[str, Any]:
    texts, dictionary = _vectors(rng).values()
    return {"texts": ["", *texts, "1993"], "dictionary": [*dictionary, "unused"]}


def _repeats(rng: Rng) -> dict[str, Any]:
    texts, dictionary = _vectors(rng).values()
    return {"texts": [*texts, "key " * 300], "dictionary": dictionary}  # Too many for a byte.


def _posts(rng: Rng, top: Sequence[str] = (), tied: int = 1) -> dict[str, Any]:
    """The chosen post uses no two words equally often, and lacks one of the commonest."""
    words = [*top, *rng.permutation(WORDS)[: 8 - len(top)]]
    own = np.insert(rng.permutation(7) + 1, 2, 0)
    texts = _texts(rng, words, np.arange(8)[::-1] // tied + 8 - own, n_texts=3)
    # One long token holds every word, so counting substrings fails whichever words are drawn.
    texts.insert(1, _texts(rng, words, own, n_texts=1)[0] + "".join(words))
    names = [f"sci.space/{number}" for number in rng.choice(9000, 4, replace=False) + 1000]
    return {"posts": dict(zip(names, texts, strict=True)), "post_id": names[1], "n_words": 6}


def _ranked(
    texts: Any,
    n_words: int | None,
    min_length: int = 1,
    stop_words: Any = (),
    split: Callable[[str], Any] = lambda text: tokenize(text, A_TO_Z),
    rank: Callable[[Counter[str]], Any] = lambda n: sorted(sorted(n), key=lambda word: -n[word]),
) -> list[Any]:
    """A dictionary, for which `split` finds a text's tokens and `rank` orders their totals."""
    tokens = (token for text in texts for token in split(text))
    return rank(Counter(t for t in tokens if len(t) >= min_length and t not in stop_words))[
        :n_words
    ]


def _as_met(totals: Counter[str]) -> list[str]:
    return [word for word, _ in totals.most_common()]


def _filtered_late(texts: Any, n_words: int, min_length: int = 1, stop_words: Any = ()) -> Any:
    words = _ranked(texts, n_words)
    return [word for word in words if len(word) >= min_length and word not in stop_words]


def _counting(split: Callable[[str], list[str]]) -> Function:
    """An answer that takes `split(text)` for a text's tokens."""

    def answer(texts: list[str], dictionary: list[str]) -> Counts:
        known = set(dictionary)
        return vectors_of([" ".join(t for t in split(s) if t in known) for s in texts], dictionary)

    return answer


def _substrings(text: str) -> list[str]:
    words = tokenize(text, A_TO_Z)
    return [w[start:end] for w in words for start, end in combinations(range(len(w) + 1), 2)]


WRONG_TOKENS: dict[str, Callable[[str], list[str]]] = {
    SPLIT: lambda text: text.lower().split(),
    f"{SPLIT} It lower-cases them too.": str.split,
    CAPITALS: re.compile("[A-Za-z]+").findall,
    "You count a word inside longer ones, as `str.count` does. Count tokens.": _substrings,
}


def _one_post(split: Callable[[str], list[str]], posts: Posts, name: str, n_words: int) -> Array:
    return np.array([split(posts[name]).count(word) for word in _ranked(posts.values(), n_words)])


def _unknown_in(column: int, texts: list[str], dictionary: list[str]) -> Counts:
    counts = vectors_of(texts, dictionary).toarray()
    counts[:, column] += [len(tokenize(text, A_TO_Z)) for text in texts] - counts.sum(axis=1)
    return sparse.csr_array(counts)


BUILD_DICTIONARY = Question(
    "build_dictionary",
    reference=dictionary_of,
    keeps_arguments=True,
    examples=[{"texts": ["The moon, the car.", "A car? The car!", "Car."], "n_words": 2}],
    checks=[
        Check("words in rank order", _ranking, weight=4),
        Check(
            "words with equal totals",
            partial(_ranking, tied=4),
            weight=2,
            hint="Totals go down, but words that tie go from a to z, also at the cut.",
            symptoms=["values"],
        ),
        Check("short words", partial(_ranking, top=SHORT_WORDS, min_length=3), weight=1.5),
        Check(
            "stop words",
            partial(_ranking, top=SHORT_WORDS[1:], min_length=1, stop_words={"the", "and"}),
            weight=1.5,
        ),
        Check(
            "short texts, with fewer words than are asked for",
            _few_words,
            hint="A text may be empty, and there may be fewer than `n_words` words in all.",
            symptoms=["IndexError", "ValueError"],
        ),
    ],
    mistakes={
        TIES_AS_MET: partial(_ranked, rank=_as_met),
        "Your ties go from z to a: reversing the order of the totals reverses theirs too.": (
            partial(_ranked, rank=lambda n: sorted(sorted(n), key=n.__getitem__)[::-1])
        ),
        "You list the rarest words, not the commonest.": (
            partial(_ranked, rank=lambda n: sorted(sorted(n), key=n.__getitem__))
        ),
        "You sort the words alphabetically before you cut the list, whatever their totals.": (
            partial(_ranked, rank=sorted)
        ),
        "You have the right words, but in alphabetical order. The commonest comes first.": (
            lambda *arguments: sorted(_ranked(*arguments))
        ),
        "You return pairs of a word and its total. Return the words alone.": (
            partial(_ranked, rank=lambda n: sorted(n.items(), key=lambda p: (-p[1], p[0])))
        ),
        "You count the texts that hold a word, not its tokens.": (
            partial(_ranked, split=lambda text: set(tokenize(text, A_TO_Z)))
        ),
        SPLIT: partial(_ranked, split=lambda text: text.lower().split()),
        f"{SPLIT} It lower-cases them too.": partial(_ranked, split=str.split),
        CAPITALS: partial(_ranked, split=re.compile("[A-Za-z]+").findall),
        "You count the last text only.": lambda texts, *rest: _ranked(texts[-1:], *rest),
        "You join the texts with nothing between them, so words run together.": (
            lambda texts, *rest: _ranked(["".join(texts)], *rest)
        ),
        "You do not cut the list to `n_words`.": lambda texts, _, *rest: _ranked(
            texts, None, *rest
        ),
        "You cut the list before you filter it, so it ends up too short.": _filtered_late,
        "You do not leave out short words and stop words.": lambda *given: _ranked(*given[:2]),
        "You do not leave out the stop words.": lambda *given: _ranked(*given[:3]),
        "You do not leave out the short words.": lambda texts, n, _=1, stop=(): _ranked(
            texts, n, 1, stop
        ),
        "A word with exactly min_length letters should stay.": (
            lambda texts, n_words, length=1, stop=(): _ranked(texts, n_words, length + 1, stop)
        ),
    },
    banned=VECTORISERS,
)

COUNT_VECTORS = Question(
    "count_vectors",
    reference=vectors_of,
    keeps_arguments=True,
    examples=[{"texts": ["Moon, car, moon.", "Cars"], "dictionary": ["moon", "cars", "car"]}],
    checks=[
        Check(
            "ordinary texts",
            _vectors,
            weight=3.5,
            mistakes={
                **{said: _counting(split) for said, split in WRONG_TOKENS.items()},
                "Each row also counts the texts before it. Start afresh for every text.": (
                    lambda texts, words: (
                        sparse.csr_array(np.tri(len(texts))) @ vectors_of(texts, words)
                    )
                ),
            },
        ),
        Check(
            "tokens that are not in the dictionary",
            partial(_vectors, known=7),
            weight=1.5,
            hint="Pass over a token that is not in the dictionary, and go on with the next.",
            symptoms=["values", "KeyError", "ValueError", "TypeError"],
            mistakes={
                "You count unknown tokens in the first column.": partial(_unknown_in, 0),
                "You count unknown tokens in the last column.": partial(_unknown_in, -1),
            },
        ),
        Check(
            "empty texts and unused words",
            _gaps,
            weight=1.5,
            hint="Every text has a row and every word of the dictionary a column, used or not.",
            symptoms=["shape", "values"],
        ),
        Check(
            "a word used 300 times",
            _repeats,
            weight=0.5,
            hint="Your counts overflow: a post can use a word more often than 8 bits can count.",
            symptoms=["values", "OverflowError"],
            draws=1,
        ),
        Check(
            "a large dictionary",
            lambda rng: {"seed": rng.integers(2**31)},
            probe=probes.on_many_texts,
            weight=3,
            megabytes=15,
            hint="Collect the non-zero entries, and never build the dense matrix.",
            draws=1,
        ),
    ],
    mistakes={
        "You record whether a word occurs, not how often.": (
            lambda texts, dictionary: vectors_of(texts, dictionary).sign()
        ),
        "Your columns are alphabetical, not in the order of the dictionary.": (
            lambda texts, dictionary: vectors_of(texts, sorted(dictionary))
        ),
        "You skip the dictionary's first word. Its column is 0, which `if` takes for False.": (
            lambda texts, dictionary: vectors_of(texts, ["-", *dictionary[1:]])
        ),
    },
    banned=VECTORISERS,
)

COMMONEST_COUNTS = Question(
    "commonest_counts",
    reference=commonest_counts,
    keeps_arguments=True,
    examples=[
        {
            "posts": {"p": "Moon, moon, moon.", "q": "A car, a car, a moon."},
            "post_id": "q",
            "n_words": 2,
        }
    ],
    checks=[
        Check("one post among others", _posts, weight=5),
        Check(
            "words with equal totals",
            partial(_posts, tied=4),
            weight=2,
            hint="Words with equal totals are ranked from a to z, as in `build_dictionary`.",
            symptoms=["values"],
        ),
        Check(
            "short words and stop words",
            partial(_posts, top=SHORT_WORDS),
            weight=2,
            hint='Leave no word out here, not even "a" or "the".',
            symptoms=["values", "shape"],
        ),
        Check("a dense result", _posts, compare=probes.same_and_dense, draws=1, edge=True),
    ],
    mistakes={
        "You return a matrix with one row. Return the row itself, as a dense array.": (
            lambda posts, name, n_words: commonest_counts(posts, name, n_words)[None]
        ),
        "You rank the words of the one post, not those of all the posts.": (
            lambda posts, name, n_words: commonest_counts({name: posts[name]}, name, n_words)
        ),
        "You rank the words of the posts' ids. A loop over a dictionary gives its keys.": (
            lambda posts, name, n_words: _row(posts[name], _ranked(posts, n_words))
        ),
        "You count the words of all the posts, not of the one post.": (
            lambda posts, _, n: _row(" ".join(posts.values()), _ranked(posts.values(), n))
        ),
        "You count the words of the first post, whatever `post_id` is.": (
            lambda posts, _, n_words: commonest_counts(posts, next(iter(posts)), n_words)
        ),
        "You leave out the words that the post does not use. Their count is 0.": (
            lambda posts, name, n: (row := commonest_counts(posts, name, n))[row > 0]
        ),
        "You sort the post's counts. Keep them in the order of the words' totals in all posts.": (
            lambda posts, name, n: np.sort(commonest_counts(posts, name, n))[::-1]
        ),
        TIES_AS_MET: lambda posts, name, n_words: _row(
            posts[name], _ranked(posts.values(), n_words, rank=_as_met)
        ),
        **{said: partial(_one_post, split) for said, split in WRONG_TOKENS.items()},
    },
    stand_ins={
        "build_dictionary": probes.library_dictionary,
        "count_vectors": probes.library_vectors,
    },
)

QUESTIONS = [BUILD_DICTIONARY, COUNT_VECTORS, COMMONEST_COUNTS]
