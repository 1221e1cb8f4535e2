"""Known mistakes with words: what a student is told -> a function that makes that mistake."""

import re
from collections import Counter
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from autograder.questions import Function
from latent.arrays import Array, Counts
from latent.text import top_words
from latent.text.preparation import count_stems, prepare


def _prepare_with(
    token: str = "[a-z0-9]+",
    clean: Function = str.lower,
    tested: Function = lambda word, stem: word,
    shorten: Function = lambda word, stem: "NUM" if word.isdigit() else stem(word),
    join: Function = " ".join,
) -> Function:
    """Preparation with any piece replaced. `tested` is what is sought among the stop words."""

    def mistaken(titles: list[str], stop_words: set[str], stem: Function) -> list[Any]:
        rows = (re.findall(token, clean(title)) for title in titles)
        return [
            join([shorten(word, stem) for word in row if tested(word, stem) not in stop_words])
            for row in rows
        ]

    return mistaken


PREPARE: dict[str, Function] = {
    "You stem before removing stop words, so some of them no longer match the list.": (
        _prepare_with(tested=lambda word, stem: stem(word))
    ),
    "You look for stop words before you lower the case, so those with capitals stay.": (
        _prepare_with("[A-Za-z0-9]+", clean=str)
    ),
    "You split before you lower the case, and so lose the capital letters.": _prepare_with(
        clean=str
    ),
    "You keep the stop words.": _prepare_with(tested=lambda *_: ""),
    "You do not apply the `stem` that you are given.": _prepare_with(
        shorten=lambda word, _: "NUM" if word.isdigit() else word
    ),
    "You return a list of stems for each title. Join them with spaces.": _prepare_with(join=list),
    "You keep each stem only once in a title. Keep its repeats.": _prepare_with(
        join=lambda stems: " ".join(dict.fromkeys(stems))
    ),
    "You split only at spaces, and so lose every word that touches punctuation.": _prepare_with(
        r"(?<!\S)[a-z0-9]+(?!\S)"
    ),
    "You split only at spaces, so punctuation stays in your tokens.": _prepare_with(r"\S+"),
    "You delete punctuation instead of splitting at it, which glues words together.": (
        _prepare_with(clean=lambda title: re.sub("[^a-z0-9 ]", "", title.lower()))
    ),
    "You drop tokens of one character. Only the stop words go.": _prepare_with("[a-z0-9]{2,}"),
    r"You keep the underscore, as `\w` does. It separates tokens.": _prepare_with(r"\w+"),
    "Your tokens are runs of letters alone. Digits belong to them too.": _prepare_with("[a-z]+"),
    'You split letters from digits. "3d" is one token.': _prepare_with("[a-z]+|[0-9]+"),
    "You do not replace numbers by NUM.": _prepare_with(shorten=lambda word, stem: stem(word)),
    "You let NUM go through the stemmer, or lower its case.": _prepare_with(
        shorten=lambda word, stem: stem("NUM" if word.isdigit() else word)
    ),
    "You replace every token that holds a digit. Only a token of digits alone is NUM.": (
        _prepare_with(shorten=lambda word, stem: stem(word) if word.isalpha() else "NUM")
    ),
    "You replace every token that begins with a digit. Only a token of digits alone is NUM.": (
        _prepare_with(shorten=lambda word, stem: "NUM" if word[0].isdigit() else stem(word))
    ),
    "You drop titles that end up empty, so rows no longer match titles.": lambda *inputs: [
        line for line in prepare(*inputs) if line
    ],
}


def _vectorised(prepared: list[str], **options: Any) -> tuple[Counts, Array]:
    vectoriser = CountVectorizer(analyzer=str.split, **options)
    return vectoriser.fit_transform(prepared), vectoriser.get_feature_names_out()


def _presence(prepared: list[str], n_words: int) -> tuple[Counts, Array]:
    counts, stems = count_stems(prepared, n_words)
    return counts.sign(), stems


def _without_letters(prepared: list[str], n_words: int) -> tuple[Counts, Array]:
    counts, stems = count_stems(prepared, n_words)
    kept = [column for column, stem in enumerate(stems) if len(stem) > 1]
    return counts[:, kept], stems[kept]


def _commonest_first(prepared: list[str], n_words: int) -> tuple[Counts, Array]:
    counts, stems = count_stems(prepared, n_words)
    order = np.argsort(-counts.sign().sum(axis=0))
    return counts[:, order], stems[order]


def _threshold_of_tokens(prepared: list[str], n_words: int) -> tuple[Counts, Array]:
    tokens = Counter(" ".join(prepared).split())
    return _vectorised(prepared, min_df=tokens.most_common(n_words)[-1][1])


COUNT: dict[str, Function] = {
    "Your vectoriser lowers the case again, which turns NUM into a word.": lambda lines, n: (
        count_stems([line.lower() for line in lines], n)
    ),
    "You lose stems of one letter, as the default `token_pattern` does. Split only at spaces.": (
        lambda lines, n: count_stems([re.sub(r"\b\w\b", "", line) for line in lines], n)
    ),
    "Your vectoriser's `token_pattern` drops stems of one letter. Split only at spaces.": (
        _without_letters
    ),
    "You rank stems by their tokens, but min_df counts the titles that hold them.": (
        lambda lines, n: _vectorised(lines, max_features=n)
    ),
    "You choose min_df from the stems' tokens. Count the titles that hold each.": (
        _threshold_of_tokens
    ),
    "You record only whether a stem occurs, not how often.": _presence,
    "You use `n_words` as min_df. It is the number of stems to aim for.": lambda lines, n: (
        _vectorised(lines, min_df=n)
    ),
    "You keep too many stems: your min_df is one too low.": lambda lines, n: count_stems(
        lines, n + 1
    ),
    "You keep too few stems: your min_df is one too high, or you test `>` for `>=`.": (
        lambda lines, n: count_stems(lines, n - 1)
    ),
    "You keep every stem, whatever `n_words` is.": lambda lines, _: _vectorised(lines),
    "Your vocabulary begins with the commonest stem. Use the order of `sorted`.": _commonest_first,
    "You drop the empty titles. Every title keeps its row.": lambda lines, n: count_stems(
        [line for line in lines if line], n
    ),
}


def _ranked(change: Function) -> Function:
    """The lists of `change(order, n)`, where each row of `order` runs from small to large."""
    return lambda components, vocabulary, n: vocabulary[
        change(abs(components).argsort(axis=1), n)
    ].tolist()


def _flipped(components: Array, vocabulary: Array, n: int) -> list[list[str]]:
    signs = np.sign(components.max(axis=1) + components.min(axis=1))
    return top_words(components * signs[:, None], vocabulary, n)


TOP_WORDS: dict[str, Function] = {
    "You rank by signed value, but a component's sign is arbitrary: use the size.": top_words,
    "You turn each component over, but still rank by signed value: use the size.": _flipped,
    "Your lists are in ascending order: put the largest first.": _ranked(
        lambda order, n: order[:, -n:]
    ),
    "You list the smallest entries, not the largest.": _ranked(lambda order, n: order[:, :n]),
    "You reverse the order of the components, not of each one's words.": _ranked(
        lambda order, n: order[::-1, :n]
    ),
    "Your lists have the right words, in the vocabulary's order. Put the largest first.": _ranked(
        lambda order, n: np.sort(order[:, -n:])
    ),
    "Your lists have n - 1 words.": _ranked(lambda order, n: order[:, :-n:-1]),
    "Your lists have ten words, whatever `n` is.": _ranked(lambda order, _: order[:, :-11:-1]),
    "Your lists have every word. Keep the first `n`.": _ranked(lambda order, _: order[:, ::-1]),
    "You return the words' columns. Look them up in `vocabulary`.": lambda components, _, n: (
        np.argsort(-abs(components))[:, :n]
    ),
}
