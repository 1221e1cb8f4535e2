"""The checks' inputs. Each function draws one call's arguments, in the signature's order."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

Inputs = dict[str, Any]

# The docstrings' worked examples.
TWO_POINTS: Inputs = {
    "X": np.array([[0.0], [1]]),
    "weights": np.array([0.25, 0.75]),
    "means": np.array([[0.0], [2]]),
    "variances": np.ones((2, 1)),
}
THREE_POINTS: Inputs = {
    "X": np.array([[0.0], [3], [6]]),
    "responsibilities": np.array([[1, 0], [0.5, 0.5], [0.5, 0.5]]),
    "floor": np.array([3.0]),
}
TWO_HALVINGS: Inputs = {
    "start": np.array([8.0]), "target": np.zeros(1), "max_iter": 2, "tol": 0.1, "direction": 1,
}  # fmt: skip
TWO_PAIRS: Inputs = {
    "X": np.array([[0.0], [2], [20], [22]]),
    "means_init": np.array([[0.0], [20]]),
    "variances_init": np.ones((2, 1)),
    "max_iter": 200,
    "tol": 0.01,
}


def log_values(
    rng: Generator, centre: Any = 0.0, shape: tuple[int, ...] = (5, 4), axis: int = 1
) -> Inputs:
    """Logarithms that scatter about `centre`, to be summed along `axis`."""
    return {"log_values": rng.normal(centre, 2, size=shape), "axis": axis}


def rows_of_unlike_size(rng: Generator) -> Inputs:
    """No one shift suits all of these rows."""
    return log_values(rng, np.array([[-5000.0], [-900], [0], [900], [5000]]))


def terms_of_unlike_size(rng: Generator) -> Inputs:
    """In each sum, no shift but the largest entry will do."""
    return log_values(rng, rng.permuted(np.tile([-9000.0, -3000, 0, 0], (5, 1)), axis=1))


def rows_with_zeros(rng: Generator, whole_row: bool) -> Inputs:
    """Tiny values, of which two, and perhaps a whole row, are the logarithm of 0."""
    inputs = log_values(rng, -800.0)
    inputs["log_values"][[0, 2], [1, 3]] = -np.inf
    if whole_row:
        inputs["log_values"][rng.integers(5)] = -np.inf
    return inputs


def mixture(rng: Generator, n_features: int = 3, offset: float = 0.0) -> Inputs:
    """Twelve points and four components that overlap, so that responsibilities are soft."""
    return {
        "X": rng.normal(offset, 1.5, size=(12, n_features)),
        "weights": rng.permutation([0.1, 0.2, 0.3, 0.4]),
        "means": rng.normal(offset, 1, size=(4, n_features)),
        "variances": rng.uniform(0.4, 3, size=(4, n_features)),
    }


def mixture_with_outliers(rng: Generator) -> Inputs:
    """Two points are so far away that every density underflows."""
    inputs = mixture(rng)
    inputs["X"][:2] += [[200], [-300]]
    return inputs


def mixture_in_small_units(rng: Generator, n_features: int = 3) -> Inputs:
    """Variances near 1e-16. The product of 60 underflows, and their densities overflow."""
    X, weights, means, variances = mixture(rng, n_features).values()
    return {"X": X / 1e8, "weights": weights, "means": means / 1e8, "variances": variances / 1e16}


def mixture_with_a_zero_weight(rng: Generator) -> Inputs:
    """One point is so much nearer to that component that a weight of 1e-16 would claim it."""
    inputs = mixture(rng, n_features=2)
    inputs["weights"] = rng.permutation([0.0, 0.2, 0.3, 0.5])
    inputs["variances"] = rng.uniform(1.5, 2.5, size=(4, 2))  # No density there underflows.
    inputs["X"][0] = inputs["means"][inputs["weights"].argmin()] = [16, -16]
    return inputs


def assignments(rng: Generator) -> Inputs:
    """Fifteen points with soft responsibilities, and a floor that does not bind."""
    responsibilities = rng.dirichlet([0.4, 0.8, 1.5], size=15)
    responsibilities[:6] = 0.1 + 0.7 * np.tile(np.eye(3), (2, 1))  # Each has two points at least.
    return {
        "X": rng.normal([2, -3], [0.5, 6], size=(15, 2)),
        "responsibilities": responsibilities,
        "floor": np.array([1e-10, 1e-10]),
    }


def _high_floor(rng: Generator) -> Inputs:
    """In the first feature it is above every variance, the data's too, and above 1."""
    return {"floor": rng.uniform([1.5, 0.02], [2, 0.08])}


def assignments_that_collapse(rng: Generator) -> Inputs:
    """The first component has one point."""
    responsibilities = np.column_stack([np.zeros(15), rng.dirichlet([1, 1], size=15)])
    responsibilities[0] = [1, 0, 0]
    return assignments(rng) | {"responsibilities": responsibilities} | _high_floor(rng)


def _assignments_like(rng: Generator, rows: list[list[float]]) -> Inputs:
    """The sizes are the same in every draw, and so is the harm that a constant does to them."""
    return assignments(rng) | {"responsibilities": rng.permutation(rows * 5)}


def assignments_with_a_sliver(rng: Generator) -> Inputs:
    """The first component's size is 0.3."""
    return _assignments_like(rng, [[0.01, 0.19, 0.8], [0.02, 0.7, 0.28], [0.03, 0.37, 0.6]])


def assignments_far_away(rng: Generator) -> Inputs:
    """Points near 1e8. The least size is 2, so adding c to it moves its mean by 5e7 c."""
    inputs = _assignments_like(rng, [[0.05, 0.15, 0.8], [0.1, 0.7, 0.2], [0.25, 0.15, 0.6]])
    return inputs | {"X": inputs["X"] + 1e8}


def assignments_with_an_empty(rng: Generator) -> Inputs:
    """One more component, which is responsible for no point."""
    inputs = assignments(rng)
    with_empty = np.insert(inputs["responsibilities"], rng.integers(4), 0, axis=1)
    return inputs | {"responsibilities": with_empty} | _high_floor(rng)


def seed(rng: Generator) -> Inputs:
    """A seed, from which a probe builds its own inputs."""
    return {"seed": int(rng.integers(2**31))}


def points_to_start_from(rng: Generator) -> Inputs:
    """Two correlated features on unlike scales, so that each usual mistake changes the draws."""
    position = rng.normal(np.repeat([[-1], [1]], 150, axis=0), 0.1, size=(300, 2))
    return {"X": position * [0.2, 6] + rng.normal(0, 5, size=2)} | seed(rng)


def points_of_three_features(rng: Generator) -> Inputs:
    """Ordinary points, and a seed."""
    return {"X": rng.normal(size=(20, 3))} | seed(rng)


def points_with_distant_ends(rng: Generator) -> Inputs:
    """The first row is ten standard deviations below the rest, and the last as far above."""
    X = rng.normal(0, 0.01, size=(200, 2))
    X[0], X[-1] = -10, 10
    return {"X": X} | seed(rng)


def toy_em(rng: Generator, max_iter: int = 30, tol: float = 1e-3, direction: int = 1) -> Inputs:
    """The start is 2 from the target, so the seventh change is the first that is under 0.001."""
    target, gap = rng.normal(size=3), rng.uniform(1, 2, size=3)
    start = target + 2 * gap / np.linalg.norm(gap)
    limits = {"max_iter": max_iter, "tol": tol}
    return {"start": start, "target": target} | limits | {"direction": direction}


def toy_restarts(
    rng: Generator,
    sizes: Sequence[int] = (5, 7, 1, 4, 2, 3, 6),
    n_components: int = 3,
    given: Sequence[str] = (),
    ceiling: float = 0.0,
) -> Inputs:
    """A start of each size. The toy run does best from the smallest.

    In this order, each usual way of choosing wrongly keeps a different run.
    """
    shape = n_components, 2
    starts = rng.uniform(1, 1.1, (len(sizes), 2, *shape)) * np.reshape(sizes, (-1, 1, 1, 1))
    parts = ("means_init", "variances_init")
    inits = {part: rng.uniform(1, 2, shape) if part in given else None for part in parts}
    return {"starts": starts} | inits | {"ceiling": ceiling}


def three_blobs(rng: Generator) -> Inputs:
    """Blobs of unlike sizes, so far apart that one fit is plainly the best."""
    centres = np.repeat([[0, 0], [9, 2], [3, 9]], [25, 35, 45], axis=0)
    return {"X": rng.normal(centres, 1)} | seed(rng)


def blobs_and_a_start(rng: Generator, collapse: bool = False, tol: float = 0.0) -> Inputs:
    """A wide start. With `collapse`, one component starts narrow and on a stray point."""
    X = three_blobs(rng)["X"]
    means, variances = rng.uniform(1, 7, size=(3, 2)), rng.uniform(10, 20, size=(3, 2))
    if collapse:
        X[0] = means[0] = [-12, 15]
        variances[0] = 1
        # In unlike units, one floor for both features is plainly wrong.
        X, means, variances = X * [1, 3], means * [1, 3], variances * [1, 9]
    return {"X": X, "means_init": means, "variances_init": variances, "max_iter": 4, "tol": tol}


def partly_labelled(
    rng: Generator,
    labels: Any = (-1, 0, 2, -1, 1, 0, -1, 3, -1, -1),
    centre: Any = -3.0,
    spread: float = 1.5,
) -> Inputs:
    """Log joints of four components, with the labels in random order."""
    log_joint = rng.normal(centre, spread, size=(len(labels), 4))
    return {"log_joint": log_joint, "labels": rng.permutation(labels)}


def surprising_labels(rng: Generator) -> Inputs:
    """Each label names a component whose unlabelled responsibility would round to zero."""
    inputs = partly_labelled(rng)
    labelled = np.flatnonzero(inputs["labels"] >= 0)
    inputs["log_joint"][labelled, inputs["labels"][labelled]] -= 2000
    return inputs
