"""The variant: some documents carry an unreliable tag, and each class has priors of its own."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import log_softmax

from autograder.questions import Check, Function, Question
from latent.arrays import Array
from latent.gibbs.tags import tagged_concentrations, tagged_log_probabilities
from latent.proportions import normalise_rows

UNTAGGED = "A tag of -1 means no tag, but as an index it picks the last column."
ONLY_TAGGED = "Only the posts whose tag is not -1 count towards rho."
ZERO_IS_A_TAG = "You skip the documents whose tag is 0. Only -1 means no tag."


def _tags(rng: np.random.Generator, n_tags: int, missing: bool) -> Array:
    """Tags for 24 documents. Of more than three tags, the last is unused."""
    return rng.permutation(np.resize(np.arange(-missing, n_tags - (n_tags > 3)), 24))


def _state(rng: np.random.Generator, n_tags: int = 3, missing: bool = False) -> dict[str, Any]:
    return {
        "totals": rng.poisson(3, size=(3, 5)),
        "classes": rng.integers(3 - (n_tags > 3), size=24),
        "tags": _tags(rng, n_tags, missing),
        "betas": rng.uniform(0.1, 2, size=(3, 5)),
        "gammas": rng.uniform(0.1, 2, size=(3, n_tags)),
    }


def _evidence(
    rng: np.random.Generator, n_tags: int = 3, missing: bool = False, spread: float = 1
) -> dict[str, Any]:
    return {
        "log_probabilities": log_softmax(spread * rng.normal(size=(24, 3)), axis=1),
        "tags": _tags(rng, n_tags, missing),
        "log_confusion": log_softmax(spread * rng.normal(size=(3, n_tags)), axis=1),
    }


def _once_a_pair(totals: Array, classes: Array, tags: Array, betas: Array, gammas: Array) -> Any:
    words, pairs = tagged_concentrations(totals, classes, tags, betas, 0 * gammas)
    return words, gammas + (pairs > 0)


def _without_tag_zero(totals: Array, classes: Array, tags: Array, *priors: Array) -> Any:
    return tagged_concentrations(totals, classes, tags - (tags == 0), *priors)


def _transposed(totals: Array, classes: Array, tags: Array, betas: Array, gammas: Array) -> Any:
    words, pairs = tagged_concentrations(totals, classes, tags, betas, 0 * gammas)
    return words, gammas + pairs.T


def _pooled(totals: Array, classes: Array, tags: Array, betas: Array, gammas: Array) -> Any:
    words, pairs = tagged_concentrations(totals, classes, tags, betas, 0 * gammas)
    return words, gammas + pairs.sum(axis=0)


def _misaligned(totals: Array, classes: Array, tags: Array, *priors: Array) -> Any:
    given = tags[tags >= 0]
    return tagged_concentrations(totals, classes[: len(given)], given, *priors)


def _with_priors(for_words: int, for_tags: int) -> Function:
    """An answer that takes each prior this many times."""
    return lambda totals, classes, tags, betas, gammas: tagged_concentrations(
        totals, classes, tags, for_words * betas, for_tags * gammas
    )


def _scores(words: Array, tags: Array, table: Array) -> Array:
    return words + table.T[tags] * (tags >= 0)[:, None]


QUESTIONS = [
    Question(
        "tagged_concentrations",
        reference=tagged_concentrations,
        parts={"for_words": 1, "for_tags": 3},
        keeps_arguments=True,
        examples=[
            {
                "totals": np.array([[3, 0], [1, 2]]),
                "classes": np.array([0, 0, 1, 1]),
                "tags": np.array([1, 1, 0, -1]),
                "betas": np.full((2, 2), 0.5),
                "gammas": np.ones((2, 2)),
            }
        ],
        checks=[
            Check("every document tagged", _state, weight=5),
            Check(
                "documents with no tag",
                partial(_state, missing=True),
                weight=3,
                hint=ONLY_TAGGED,
                symptoms=["values", "ValueError", "IndexError"],
            ),
            Check(
                "more tags than classes, and some unused",
                partial(_state, n_tags=5),
                weight=2,
                hint="Take K and L from the shape of `gammas`: they may differ, and a class or "
                "a tag may be unused.",
                symptoms=["shape", "values", "ValueError", "IndexError"],
            ),
        ],
        mistakes={
            f"You count documents that have no tag. {UNTAGGED}": (
                lambda totals, classes, tags, betas, gammas: tagged_concentrations(
                    totals, classes, tags % gammas.shape[1], betas, gammas
                )
            ),
            "You count each pair of class and tag once: `+=` skips repeated indices.": _once_a_pair,
            "Your table of tags is transposed: its rows are the classes.": _transposed,
            ZERO_IS_A_TAG: _without_tag_zero,
            "Every class gets the tags of all the posts. Count each class's own.": _pooled,
            "You drop the missing tags but not their posts' classes, so they no longer line up.": (
                _misaligned
            ),
            "You forget the priors.": _with_priors(0, 0),
            "You forget the prior of mu, `betas`.": _with_priors(0, 1),
            "You forget the prior of rho, `gammas`.": _with_priors(1, 0),
            "You return the prior of rho, without the counts of the tags.": (
                lambda totals, classes, tags, betas, gammas: (totals + betas, gammas)
            ),
            "You normalise the rows, which gives the Dirichlets' means and not their parameters.": (
                lambda *state: tuple(map(normalise_rows, tagged_concentrations(*state)))
            ),
        },
    ),
    Question(
        "tagged_log_probabilities",
        reference=tagged_log_probabilities,
        keeps_arguments=True,
        examples=[
            {
                "log_probabilities": np.log([[0.5, 0.5], [0.3, 0.7]]),
                "tags": np.array([0, -1]),
                "log_confusion": np.log([[0.9, 0.1], [0.3, 0.7]]),
            }
        ],
        checks=[
            Check("every document tagged", _evidence, weight=4.5),
            Check(
                "documents with no tag",
                partial(_evidence, missing=True),
                weight=2.5,
                hint="A post whose tag is -1 keeps its row, as the words alone gave it.",
                symptoms=["values", "shape", "nan", "ValueError", "IndexError"],
            ),
            Check(
                "more tags than classes",
                partial(_evidence, n_tags=5),
                weight=1.5,
                hint="`log_confusion` has a row for each class and a column for each tag, and "
                "need not be square.",
                symptoms=["values", "ValueError", "IndexError"],
            ),
            Check(
                "strong evidence",
                partial(_evidence, spread=2000),
                weight=1.5,
                hint="Below -745, exp gives 0, and a floor distorts. Stay in log space.",
                symptoms=["nan", "values"],
            ),
        ],
        mistakes={
            f"You change documents that have no tag. {UNTAGGED}": (
                lambda words, tags, table: tagged_log_probabilities(
                    words, tags % table.shape[1], table
                )
            ),
            ZERO_IS_A_TAG: lambda words, tags, table: tagged_log_probabilities(
                words, tags - (tags == 0), table
            ),
            "You read log_confusion the wrong way round: its rows are the classes.": (
                lambda words, tags, table: tagged_log_probabilities(words, tags, table.T)
            ),
            "You let a tag replace the evidence of the words, instead of adding to it.": (
                lambda words, tags, table: tagged_log_probabilities(
                    words * (tags < 0)[:, None], tags, table
                )
            ),
            "You ignore the tags.": lambda words, tags, table: words,
            "You add rho to the log-probabilities, not log rho.": (
                lambda words, tags, table: tagged_log_probabilities(words, tags, np.exp(table))
            ),
            "You subtract the tag's evidence, and should add it.": (
                lambda words, tags, table: tagged_log_probabilities(words, tags, -table)
            ),
            "You multiply two logarithms. A product of probabilities is a sum of logarithms.": (
                lambda words, tags, table: log_softmax(
                    words * np.where((tags >= 0)[:, None], table.T[tags], 1), axis=1
                )
            ),
            "You do not normalise again after adding the tag's evidence.": _scores,
            "You normalise over documents, not over classes.": (
                lambda words, tags, table: log_softmax(_scores(words, tags, table), axis=0)
            ),
            "You normalise the whole table at once, not each row: name the axis.": (
                lambda words, tags, table: log_softmax(_scores(words, tags, table))
            ),
        },
    ),
]
