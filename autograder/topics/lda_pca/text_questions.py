"""The questions about words. The notebook does not forbid changing an argument."""

from functools import partial

import numpy as np

from autograder.questions import Check, Question, hard
from latent.lda_pca import pca_top_words
from latent.text.preparation import count_stems, prepare

from . import inputs, probes
from . import text_mistakes as mistakes

STAY_SPARSE = "Keep the counts sparse: make no dense array with a row a title and a column a word."


def _titles_with(label: str, weight: float, *extras: str) -> Check:
    return Check(label, partial(inputs.titles, extras=extras), weight, probes.with_toy_stemmer)


PREPARE = Question(
    "prepare",
    prepare,
    [
        _titles_with("plain words", 4),
        _titles_with(
            "punctuation", 2, "k-means:", "(trees)", "of-the-art", "?", "web/text", "o'er"
        ),
        _titles_with("numbers", 2, "3D", "2019", "7", "word2vec", "x86"),
        _titles_with("an underscore", 0.5, "top_rank"),
        _titles_with("punctuation among digits", 0.5, "top-10", "1.5", "2019,"),
        Check("a title of stop words", inputs.titles_and_an_empty, 1, probes.with_toy_stemmer),
    ],
    mistakes.PREPARE,
    examples=[{"titles": ["The 10 Trees of 3D-Search", "Of the"], "stop_words": {"of", "the"}}],
)


def _cut(label: str, n_words: int, hint: str) -> Check:
    draw = partial(inputs.tied, n_words=n_words)
    return hard(count_stems, label, draw, hint, 0.5, symptoms=["shape"])


NEAREST = (
    "Stems in equally many titles stay or go together, so V need not equal `n_words`. Of the "
    "numbers that some min_df leaves, take the nearest, whether it is above or below."
)
COUNT_STEMS = Question(
    "count_stems",
    count_stems,
    [
        Check("plain stems", inputs.prepared, 3),
        Check("stems that a title repeats", partial(inputs.prepared, repeats=True), 2),
        Check("NUM and digits", partial(inputs.prepared, commonest=["NUM", "3d"])),
        Check("stems of one letter", partial(inputs.prepared, commonest=["k", "c"])),
        Check("empty titles", inputs.prepared_and_empty, 0.5),
        _cut("the nearest number is above", 6, NEAREST),
        _cut("the nearest number is below", 4, NEAREST),
        _cut("two numbers are equally near", 5, "Of two equally near, take the larger V."),
        _cut("fewer stems than are asked for", 12, "Here min_df is 1, and every stem stays."),
        _cut("only the commonest stems", 2, "Here min_df is the number of titles."),
        hard(
            count_stems, "many titles", inputs.seed, STAY_SPARSE,
            probe=probes.many_titles, megabytes=15, draws=1,
        ),
    ],
    mistakes.COUNT,
    parts={"counts": 2, "vocabulary": 1},
    examples=[{"prepared": ["web web graph", "graph tree", "web"], "n_words": 2}],
)  # fmt: skip

LIST_TOP_WORDS = Question(
    "list_top_words",
    pca_top_words,
    [
        Check("topics", inputs.weights),
        Check("components with signs", partial(inputs.weights, signed=True)),
    ],
    mistakes.TOP_WORDS,
    examples=[
        {
            "components": np.array([[0.1, 0.6, 0.3], [-0.8, 0.0, 0.6]]),
            "vocabulary": np.array(["graph", "tree", "web"]),
            "n": 2,
        }
    ],
)
