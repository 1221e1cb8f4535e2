"""Read fitted models as matrices of probabilities, and say what is wrong when they are not."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from latent.alignment.steps import topic_masses
from latent.arrays import Array
from latent.blocks import row_blocks
from latent.proportions import normalise_rows

Arrays: TypeAlias = Sequence[Array]

#: How far from 1 a row may add up: far enough for probabilities saved with four decimals.
ROW_TOLERANCE = 0.01


def shares_and_topics(model: Any, X: Any) -> tuple[ArrayLike, ArrayLike]:
    """Return a model's topic shares of the documents `X` (N, K) and its topics (K, V)."""
    if isinstance(model, tuple | list) and len(model) >= 2:
        return model[0], model[1]
    if not hasattr(model, "fit"):
        raise TypeError(
            f"A model is a fitted estimator or a pair (gamma, beta), not {type(model).__name__}."
        )
    check_is_fitted(model)
    if isinstance(model, Pipeline):
        counts = X if X is None or len(model) == 1 else model[:-1].transform(X)
        return shares_and_topics(model[-1], counts)
    if hasattr(model, "topic_model"):
        return model.topic_model(X)[:2]
    name = type(model).__name__
    if not hasattr(model, "components_") or np.min(model.components_) < 0:
        raise ValueError(f"{name} has no topics to align: it needs non-negative components_.")
    if X is None:
        raise ValueError(f"{name} does not keep its documents' topic shares. Pass the counts as X.")

    topics = normalise_rows(model.components_, if_empty=0)
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X), topics
    if hasattr(model, "doc_topic_prior"):
        return model.transform(X), topics
    # Imported here so that only those who align a factorisation wait for Numba to load.
    from latent.ebpmf.topic_model import to_topic_model

    return to_topic_model(np.asarray(model.transform(X)), model.components_.T)[:2]


def as_shares(gammas: Sequence[ArrayLike]) -> tuple[Arrays, Arrays]:
    """Return each model's topic shares (N, K) of the same documents, and its topics' masses."""
    checked = (_as_distributions(g, f"gammas[{m}]", "document") for m, g in enumerate(gammas))
    shares, masses = zip(*checked, strict=True)
    if len({len(matrix) for matrix in shares}) > 1:
        raise ValueError(
            f"The gammas have unequal numbers of samples: {[len(m) for m in shares]}. "
            "Find every model's topic shares for the same documents."
        )
    return shares, masses


def as_topics(betas: Sequence[ArrayLike]) -> Arrays:
    """Return each model's topics (K, V), checked to cover the same number of words."""
    topics = [_as_distributions(beta, f"betas[{m}]", "topic")[0] for m, beta in enumerate(betas)]
    if len({matrix.shape[1] for matrix in topics}) > 1:
        raise ValueError(
            f"The betas have unequal numbers of words: {[m.shape[1] for m in topics]}. "
            "Fit every model with the same vocabulary."
        )
    return topics


def as_models(
    gammas: Sequence[ArrayLike], betas: Sequence[ArrayLike]
) -> tuple[Arrays, Arrays, Arrays]:
    """Return the models' shares, masses and topics, checked to agree on each model's K."""
    (shares, masses), topics = as_shares(gammas), as_topics(betas)
    for m, (gamma, beta) in enumerate(zip(shares, topics, strict=True)):
        if gamma.shape[1] != len(beta):
            raise ValueError(
                f"gammas[{m}] has {gamma.shape[1]} topics (columns), but betas[{m}] has "
                f"{len(beta)} (rows). Give the models in the same order in both lists."
            )
    return shares, masses, topics


def _as_distributions(given: ArrayLike, name: str, row_name: str) -> tuple[Array, Array]:
    """Return a matrix whose rows add up to 1, and its column sums."""
    matrix, layout = np.ascontiguousarray(given, dtype=float), f"a row for each {row_name}"
    if matrix.ndim != 2 or not matrix.size:
        raise ValueError(f"{name} has shape {matrix.shape}. Give a matrix with {layout}.")

    # A block stays in the cache for all three sums, so a long matrix is read from memory once.
    ones = np.ones(matrix.shape[1])
    blocks = (matrix[rows] for rows in row_blocks(len(matrix), max(64, 100_000 // len(ones))))
    scans = ((block.min(), block @ ones, topic_masses(block)) for block in blocks)
    least, row_sums, column_sums = zip(*scans, strict=True)
    if min(least) < 0:
        cause = "log-probabilities. Pass np.exp of it" if matrix.max() <= 0 else "signed values"
        raise ValueError(f"{name} must hold probabilities, but it seems to hold {cause}.")

    totals = np.concatenate(row_sums)
    errors = np.abs(totals - 1)
    row = errors.argmax()  # A NaN counts as the largest.
    if errors[row] <= 1e-12:
        return matrix, reduce(np.add, column_sums)
    if not errors[row] <= ROW_TOLERANCE:
        raise ValueError(
            f"Row {row} of {name} adds up to {totals[row]:.6g}, not 1. Give a matrix of finite "
            f"numbers with {layout}, and divide each row by its sum."
        )
    matrix = matrix / totals[:, None]
    return matrix, topic_masses(matrix)
