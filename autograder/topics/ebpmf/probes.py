"""How the checks of the assignment `ebpmf` call an answer and read its result."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from autograder.selfcheck import Wrong

#: The default `tol` of the question on weights.
TOLERANCE = 1e-3


def on_a_large_corpus(answer: Callable[..., Any], seed: int, arguments: list[str]) -> Any:
    """Your function gets 2,000 x 2,000 counts, which would take 32 MB if dense. If it returns a
    table, four random weighted sums of its rows are compared."""
    rng, size, n_topics = np.random.default_rng(seed), 2000, 3

    # Only memory is on trial: no document or word is empty, and no count is in a missing cell.
    words, offsets = rng.permutation(size), rng.choice(size, 6, replace=False)

    def scattered(values: np.ndarray, offsets: np.ndarray) -> sparse.csr_array:
        columns = (words[:, None] + offsets).ravel() % size
        places = np.arange(size).repeat(len(offsets)), columns
        return sparse.csr_array((values, places), shape=(size, size))

    made: dict[str, Any] = {"counts": scattered(1.0 * rng.geometric(0.6, 4 * size), offsets[:4])}
    made |= {"missing": scattered(np.ones(2 * size), offsets[4:]), "divergence": 50.0}
    for side in ("loading", "factor"):
        made[f"{side}s"] = rng.uniform(0.01, 0.04, (size, n_topics))
        made[f"{side}_logs"] = np.log(made[f"{side}s"]) - rng.random((size, n_topics))
        made[f"{side}_background"] = rng.uniform(0.5, 2, size)
    result = answer(*(made[name] for name in arguments))
    return rng.random((4, size)) @ result if np.ndim(result) == 2 else result


def optimal_weights(got: Any, expected: Any, inputs: dict[str, Any]) -> None:
    """Any weights pass that sum to 1 and have no mean ratio above 1 + tol, whichever method found
    them."""
    table = inputs["log_likelihoods"]
    weights = np.asarray(got, dtype=float)
    if weights.shape != (len(table),):
        message = "Your result should hold one weight for each component, that is, each row."
        raise Wrong(message, f"Its shape is {weights.shape}.", "shape")
    if not np.isfinite(weights).all():
        raise Wrong("Your weights hold NaN or an infinity.", symptom="nan")
    # This is how an answer is found to agree with a known mistake.
    if np.shape(expected) == weights.shape and np.allclose(weights, expected, 0, 1e-10):
        return
    if weights.min() < -1e-9 or abs(weights.sum() - 1) > 1e-6:
        detail = f"They sum to {weights.sum():.7g}, and the least is {weights.min():.3g}."
        raise Wrong("Your weights should be non-negative and sum to 1.", detail)
    ratios, limit = _mean_ratios(table, weights), 1 + inputs.get("tol", TOLERANCE) + 1e-6
    if ratios.max() <= limit:
        return
    detail = f"The largest mean ratio is {ratios.max():.6f}."
    if weights[ratios.argmax()] <= 0:
        raise Wrong("You give no weight to a component that would raise the likelihood.", detail)
    if np.ptp(weights) < 1e-9:
        raise Wrong("Your weights are all equal, as if no update had reached them.", detail)
    if ratios.max() < 1.05:
        raise Wrong(
            "Your weights come close to the optimality condition, but a mean ratio is still above "
            "1 + tol. They must be improved until that very ratio is small enough.",
            detail,
        )
    for shifts in (table.max(axis=1), np.logaddexp.reduce(table, axis=1)):
        if _mean_ratios(table - shifts[:, None], weights).max() <= limit:
            raise Wrong(
                "Your weights are the best for a table whose rows have each been rescaled, which "
                "changes the problem. Only a column may be rescaled: check the axis.",
                detail,
            )
    raise Wrong(
        "Your weights do not meet the optimality condition: a mean ratio is well above 1.", detail
    )


def _mean_ratios(table: np.ndarray, weights: np.ndarray) -> np.ndarray:
    likelihoods = np.exp(table - table.max(axis=0))
    return (likelihoods / (weights.clip(0) @ likelihoods)).mean(axis=1)
