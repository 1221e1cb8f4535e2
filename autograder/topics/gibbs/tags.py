"""The variant: some documents carry an unreliable tag, and each class has priors of its own."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import log_softmax

from autograder.questions import Check, Question
from latent.arrays import Array
from latent.gibbs.tags import tagged_concentrations, tagged_log_probabilities

UNTAGGED = "A tag of -1 means no tag, but as an index it picks the last column."
ZERO_IS_A_TAG = "You skip the documents whose tag is 0. Only -1 means no tag."


def _tags(rng: np.random.Generator, n_tags: int, missing: bool) -> Array:
    """Tags for 24 documents. Where some are missing, the last tag is unused."""
    return rng.permutation(np.resize(np.arange(n_tags) - missing, 24))


def _state(rng: np.random.Generator, n_tags: int = 3, missing: bool = False) -> dict[str, Any]:
    return {
        "totals": rng.poisson(3, size=(3, 5)),
        "classes": rng.integers(3, size=24),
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


QUESTIONS = [
    Question(
        "tagged_concentrations",
        reference=tagged_concentrations,
        checks=[
            Check("every document tagged", _state),
            Check("documents with no tag", partial(_state, missing=True), hint=UNTAGGED),
            Check("more tags than classes, one unused", partial(_state, n_tags=5, missing=True)),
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
            "You forget the priors.": (
                lambda totals, classes, tags, betas, gammas: tagged_concentrations(
                    totals, classes, tags, 0 * betas, 0 * gammas
                )
            ),
        },
    ),
    Question(
        "tagged_log_probabilities",
        reference=tagged_log_probabilities,
        checks=[
            Check("every document tagged", _evidence),
            Check("documents with no tag", partial(_evidence, missing=True), hint=UNTAGGED),
            Check(
                "more tags than classes, and strong evidence",
                partial(_evidence, n_tags=5, missing=True, spread=2000),
                hint="Normalise in log space.",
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
            "You do not normalise again after adding the tag's evidence.": (
                lambda words, tags, table: words + table.T[tags] * (tags >= 0)[:, None]
            ),
        },
    ),
]
