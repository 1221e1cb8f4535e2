"""The questions that describe what the sampler found."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from string import ascii_lowercase
from typing import Any

import numpy as np

from autograder.questions import Check, Question
from latent.arrays import Array
from latent.gibbs.reports import cluster_table
from latent.text import top_words

from . import probes
from .counting import WORDS

CATEGORIES = ["sci.space", "rec.autos", "sci.med", "comp.graphics", "misc.forsale"]
#: NumPy's default sort may keep ties in order in a short array, but not in one of this length.
CATEGORIES += [f"talk.{letter}" for letter in ascii_lowercase]


def summary(clusters: Array, categories: Any, n_components: int) -> Any:
    """The library's `cluster_table`, in the form that the question asks for."""
    rows: list[Any] = [(0, [])] * n_components
    for cluster, size, *cells in cluster_table(clusters, categories).itertuples():
        pairs = zip(cells[::2], cells[1::2], strict=True)
        rows[cluster] = (size, [(name, percent) for name, percent in pairs if percent > 0])
    return rows


def _summarised(
    clusters: Array,
    categories: Array,
    n_components: int,
    rank: Callable[[Any], Any] = lambda inside: Counter(sorted(inside)).most_common(3),
    whole: Callable[..., float] = lambda inside, **_: len(inside),
) -> Any:
    """A summary that lists what `rank` picks of a cluster, as percentages of `whole`."""
    rows = []
    for cluster in range(n_components):
        top = rank(inside := categories[clusters == cluster].tolist())
        of = partial(whole, inside=inside, top=top, corpus=categories)
        rows.append((len(inside), [(name, 100 * n / of(name=name)) for name, n in top]))
    return rows


def _components(rng: np.random.Generator, n: int = 0) -> dict[str, Any]:
    components = rng.dirichlet(np.ones(len(WORDS)), size=3)
    return {"components": components, "vocabulary": WORDS, "n": n or int(rng.integers(4, 7))}


def _clusters(rng: np.random.Generator, table: list[list[int]]) -> dict[str, Any]:
    """Documents whose clusters hold these numbers of each category, in a random order."""
    cells = rng.permuted(table, axis=1)
    documents = rng.permutation(np.repeat(np.arange(cells.size), cells.ravel()))
    clusters, columns = np.divmod(documents, cells.shape[1])
    categories = np.array(CATEGORIES)[columns]
    return {"clusters": clusters, "categories": categories, "n_components": len(table)}


def _mixed(label: str, table: list[list[int]], **options: Any) -> Check:
    return Check(label, partial(_clusters, table=table), compare=probes.same_summary, **options)


QUESTIONS = [
    Question(
        "top_words",
        reference=top_words,
        keeps_arguments=True,
        examples=[
            {
                "components": np.array([[0.2, 0.1, 0.7], [0.5, 0.3, 0.2]]),
                "vocabulary": ["car", "god", "moon"],
                "n": 2,
            }
        ],
        checks=[
            Check("three components", _components, weight=8),
            Check("a single word", partial(_components, n=1), edge=True),
            Check("as many words as there are", partial(_components, n=len(WORDS)), edge=True),
        ],
        mistakes={
            "You list the least probable words: argsort puts the smallest first.": (
                lambda mu, words, n: top_words(-mu, words, n)
            ),
            "You have the right words, but the most probable should come first.": (
                lambda mu, words, n: [row[::-1] for row in top_words(mu, words, n)]
            ),
            "You cut the list before you reverse it, which keeps the least probable words.": (
                lambda mu, words, n: [row[::-1] for row in top_words(-mu, words, n)]
            ),
            "You return the words' columns. Look them up in `vocabulary`.": (
                lambda components, words, n: top_words(components, np.arange(len(words)), n)
            ),
            "You reverse the order of the components, not of each one's words.": (
                lambda mu, words, n: top_words(-mu[::-1], words, n)
            ),
            "You list one word too few.": lambda mu, words, n: top_words(mu, words, n - 1),
            "You list every word, not the first `n`.": (
                lambda components, words, n: top_words(components, words, len(words))
            ),
        },
    ),
    Question(
        "summarise_clusters",
        reference=summary,
        keeps_arguments=True,
        examples=[
            {
                "clusters": np.array([0, 0, 1, 0, 0]),
                "categories": np.array(["med", "autos", "space", "med", "med"]),
                "n_components": 2,
            }
        ],
        checks=[
            _mixed(
                "mixed clusters", [[9, 5, 3, 2, 1], [12, 7, 4, 1, 0], [6, 4, 2, 1, 1]], weight=5.5
            ),
            _mixed(
                "categories that tie",
                [[2] * 9 + [1] * 22, [2] * 5 + [1] * 26],
                weight=1.5,
                hint="Categories that tie go from a to z, also at the cut.",
                symptoms=["values"],
            ),
            _mixed(
                "clusters of one or two categories",
                [[7, 0, 0, 0, 0], [5, 2, 0, 0, 0], [5, 4, 3, 2, 1]],
                weight=1.5,
                hint="List only the categories that occur in the cluster.",
                symptoms=["shape", "IndexError"],
            ),
            _mixed(
                "empty clusters",
                [[5, 4, 3, 2, 1], [0] * 5, [6, 3, 1, 0, 0], [0] * 5],
                weight=1.5,
                hint="Every cluster has an entry, and that of an empty one is (0, []).",
                symptoms=["shape", "form", "ZeroDivisionError", "KeyError", "IndexError"],
            ),
        ],
        mistakes={
            "You give fractions, not percentages.": (
                partial(_summarised, whole=lambda inside, **_: 100 * len(inside))
            ),
            "You give numbers of posts, not percentages.": (
                partial(_summarised, whole=lambda **_: 100)
            ),
            "Your percentages are of the whole corpus, not of the cluster.": (
                partial(_summarised, whole=lambda corpus, **_: len(corpus))
            ),
            "Your percentages are of the three listed categories, not of the whole cluster.": (
                partial(_summarised, whole=lambda top, **_: sum(n for _, n in top))
            ),
            "Your percentages are of the category, not of the cluster.": (
                partial(_summarised, whole=lambda corpus, name, **_: (corpus == name).sum())
            ),
            "Your ties are in order of first appearance, not in alphabetical order.": (
                partial(_summarised, rank=lambda inside: Counter(inside).most_common(3))
            ),
            "Your ties go from z to a: reversing the order of the numbers reverses theirs too.": (
                partial(_summarised, rank=lambda c: Counter(sorted(c)[::-1]).most_common(3))
            ),
            "You list the rarest categories, not the commonest.": (
                partial(_summarised, rank=lambda c: Counter(sorted(c)[::-1]).most_common()[:-4:-1])
            ),
            "You list the first categories of the alphabet, not the commonest.": (
                partial(_summarised, rank=lambda inside: sorted(Counter(inside).items())[:3])
            ),
        },
    ),
]
