"""The checks' inputs. Each function draws one call's arguments, in the signature's order."""

from typing import Any

import numpy as np
from numpy.random import Generator

Inputs = dict[str, Any]


def log_values(
    rng: Generator, centre: Any = 0.0, shape: tuple[int, ...] = (5, 4), axis: int = 1
) -> Inputs:
    """Logarithms that scatter about `centre`, to be summed along `axis`."""
    return {"log_values": rng.normal(centre, 2, size=shape), "axis": axis}


def rows_of_unlike_size(rng: Generator) -> Inputs:
    """No one shift suits all of these rows."""
    return log_values(rng, np.array([[-5000.0], [-900], [0], [900], [5000]]))


def rows_with_zeros(rng: Generator, whole_row: bool) -> Inputs:
    """Tiny values, of which two, and perhaps a whole row, are the logarithm of 0."""
    inputs = log_values(rng, -800.0)
    inputs["log_values"][[0, 2], [1, 3]] = -np.inf
    if whole_row:
        inputs["log_values"][rng.integers(5)] = -np.inf
    return inputs


def mixture(rng: Generator, n_features: int = 2, offset: float = 0.0) -> Inputs:
    """Twelve points and four components that overlap, so that responsibilities are soft."""
    return {
        "X": rng.normal(offset, 1.5, size=(12, n_features)),
        "weights": rng.permutation([0.1, 0.2, 0.3, 0.4]),
        "means": rng.normal(offset, 1, size=(4, n_features)),
        "variances": rng.uniform(0.4, 3, size=(4, n_features)),
    }


def mixture_with_outliers(rng: Generator) -> Inputs:
    """Two points are so far away that every density underflows."""
    inputs = mixture(rng, n_features=3)
    inputs["X"][:2] += [[200], [-300]]
    return inputs


def mixture_in_small_units(rng: Generator) -> Inputs:
    """The product of these 60 variances underflows, and the densities overflow."""
    X, weights, means, variances = mixture(rng, n_features=60).values()
    return {"X": X / 1e8, "weights": weights, "means": means / 1e8, "variances": variances / 1e16}


def mixture_with_a_zero_weight(rng: Generator) -> Inputs:
    """One point is so much nearer to that component that a weight of 1e-16 would claim it."""
    inputs = mixture(rng) | {"weights": rng.permutation([0.0, 0.2, 0.3, 0.5])}
    inputs["X"][0] = inputs["means"][inputs["weights"].argmin()] = [16, -16]
    return inputs


def assignments(rng: Generator, offset: float = 0.0) -> Inputs:
    """Fifteen points with soft responsibilities, and a floor that does not bind."""
    return {
        "X": rng.normal(offset + np.array([2, -3]), [0.7, 2], size=(15, 2)),
        "responsibilities": rng.dirichlet([0.4, 0.8, 1.5], size=15),
        "floor": np.array([1e-10, 1e-10]),
    }


def assignments_that_collapse(rng: Generator) -> Inputs:
    """The first component has one point, and the floor is large enough to show if it is added."""
    inputs = assignments(rng)
    responsibilities = np.column_stack([np.zeros(15), rng.dirichlet([1, 1], size=15)])
    responsibilities[0] = [1, 0, 0]
    return inputs | {"responsibilities": responsibilities, "floor": rng.uniform(0.02, 0.08, 2)}


def assignments_with_an_empty(rng: Generator) -> Inputs:
    """One more component, which is responsible for no point."""
    inputs = assignments(rng)
    with_empty = np.insert(inputs["responsibilities"], rng.integers(4), 0, axis=1)
    return inputs | {"responsibilities": with_empty}


def seed(rng: Generator) -> Inputs:
    """A seed, from which a probe builds its own inputs."""
    return {"seed": int(rng.integers(2**31))}


def points_to_start_from(rng: Generator) -> Inputs:
    """Two correlated features on unlike scales, so that each usual mistake changes the draws."""
    position = rng.normal(np.repeat([[-1], [1]], 150, axis=0), 0.1, size=(300, 2))
    return {"X": position * [0.2, 6] + rng.normal(0, 5, size=2)} | seed(rng)


def toy_em(rng: Generator, max_iter: int, tol: float) -> Inputs:
    """The start and the target of `probes.toy_em`."""
    target = rng.normal(size=3)
    start = target + rng.uniform(1, 2, size=3)
    return {"start": start, "target": target, "max_iter": max_iter, "tol": tol}


def toy_restarts(rng: Generator, given: tuple[str, ...] = ()) -> Inputs:
    """Five starts of three components. The toy run does best from the third, the smallest."""
    starts = rng.uniform(1, 1.2, size=(5, 2, 3, 2)) * np.reshape([3, 5, 1, 4, 2], (5, 1, 1, 1))
    parts = ("means_init", "variances_init")
    return {"starts": starts} | {
        p: rng.uniform(1, 2, (3, 2)) if p in given else None for p in parts
    }


def three_blobs(rng: Generator) -> Inputs:
    """Blobs of unlike sizes, so far apart that one fit is plainly the best."""
    centres = np.repeat([[0, 0], [9, 2], [3, 9]], [25, 35, 45], axis=0)
    return {"X": rng.normal(centres, 1)} | seed(rng)


def blobs_and_a_start(rng: Generator, collapse: bool = False, tol: float = 0.0) -> Inputs:
    """A wide start. With `collapse`, one component starts narrow and on a stray point."""
    X = three_blobs(rng)["X"]
    means, variances = rng.normal(4, 2, size=(3, 2)), rng.uniform(10, 20, size=(3, 2))
    if collapse:
        X[0] = means[0] = [-12, 15]
        variances[0] = 1
        # In unlike units, one floor for both features is plainly wrong.
        X, means, variances = X * [1, 3], means * [1, 3], variances * [1, 9]
    return {"X": X, "means_init": means, "variances_init": variances, "max_iter": 4, "tol": tol}


def partly_labelled(
    rng: Generator,
    labels: Any = (-1, 0, 2, -1, 1, 0, -1, 2, -1, -1),
    centre: Any = -3.0,
    spread: float = 1.5,
) -> Inputs:
    """Log joints of three components, with the labels in random order."""
    log_joint = rng.normal(centre, spread, size=(len(labels), 3))
    return {"log_joint": log_joint, "labels": rng.permutation(labels)}


def surprising_labels(rng: Generator) -> Inputs:
    """Each label names a component whose unlabelled responsibility would round to zero."""
    inputs = partly_labelled(rng)
    labelled = np.flatnonzero(inputs["labels"] >= 0)
    inputs["log_joint"][labelled, inputs["labels"][labelled]] -= 2000
    return inputs
