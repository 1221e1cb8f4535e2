"""The questions that describe what the sampler found."""

from functools import partial
from typing import Any

import numpy as np

from autograder.questions import Check, Question
from latent.arrays import Array
from latent.gibbs.reports import cluster_table
from latent.text import top_words

from . import probes
from .counting import WORDS

CATEGORIES = ["sci.space", "rec.autos", "sci.med", "comp.graphics", "misc.forsale"]


def summary(clusters: Array, categories: Any, n_components: int) -> Any:
    """The library's `cluster_table`, in the form that the question asks for."""
    rows: list[Any] = [(0, [])] * n_components
    for cluster, size, *cells in cluster_table(clusters, categories).itertuples():
        pairs = zip(cells[::2], cells[1::2], strict=True)
        rows[cluster] = (size, [(name, percent) for name, percent in pairs if percent > 0])
    return rows


def _rescaled(scale: Any, clusters: Array, categories: Any, n_components: int) -> Any:
    return [
        (size, [(name, percent * scale(size, len(clusters))) for name, percent in top])
        for size, top in summary(clusters, categories, n_components)
    ]


def _components(rng: np.random.Generator) -> dict[str, Any]:
    components = rng.dirichlet(np.ones(len(WORDS)), size=3)
    return {"components": components, "vocabulary": WORDS, "n": int(rng.integers(3, 7))}


def _clusters(rng: np.random.Generator, table: list[list[int]]) -> dict[str, Any]:
    """Documents whose clusters hold these numbers of each category, in a random order."""
    cells = rng.permuted(table, axis=1)
    documents = rng.permutation(np.repeat(np.arange(cells.size), cells.ravel()))
    clusters, columns = np.divmod(documents, len(CATEGORIES))
    categories = np.array(CATEGORIES)[columns]
    return {"clusters": clusters, "categories": categories, "n_components": len(table)}


QUESTIONS = [
    Question(
        "top_words",
        reference=top_words,
        checks=[Check("three components", _components)],
        mistakes={
            "You list the least probable words: argsort puts the smallest first.": (
                lambda components, *rest: top_words(-components, *rest)
            ),
            "You have the right words, but the most probable should come first.": (
                lambda *arguments: [row[::-1] for row in top_words(*arguments)]
            ),
        },
    ),
    Question(
        "summarise_clusters",
        reference=summary,
        checks=[
            Check(
                "mixed clusters",
                partial(_clusters, table=[[9, 5, 3, 2, 1], [12, 7, 4, 1, 0], [6, 4, 2, 1, 1]]),
                compare=probes.same_summary,
            ),
            Check(
                "ties, a pure cluster and empty clusters",
                partial(_clusters, table=[[4, 4, 4, 4, 1], [0] * 5, [7, 0, 0, 0, 0], [0] * 5]),
                compare=probes.same_summary,
                hint="Every cluster has an entry. List only categories that occur, ties by name.",
            ),
        ],
        mistakes={
            "You give fractions, not percentages.": partial(_rescaled, lambda size, total: 0.01),
            "Your percentages are of the whole corpus, not of the cluster.": (
                partial(_rescaled, lambda size, total: size / total)
            ),
        },
    ),
]
