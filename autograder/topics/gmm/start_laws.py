"""The exact distribution of the classic start, and those of its usual mistakes."""

from itertools import product
from typing import Any

import numpy as np
from scipy.special import ndtr

from latent.arrays import Array


def of_means(X: Array, seed: int) -> dict[str, Any]:
    """Along each feature and one diagonal, a mean's distribution is a mixture of Gaussians."""
    centre, widths = X.mean(axis=0), X.std(axis=0)
    directions = np.array([[1, 0, 1], [0, 1, -1]]) / widths[:, None]
    grid = centre @ directions + np.linspace(-3, 3, 24)[:, None]

    def law(centres: Any, noise: Any) -> Array:
        scales = np.linalg.norm(directions * np.reshape(noise, (-1, 1)), axis=0)
        return ndtr((grid[:, None, :] - centres @ directions) / scales).mean(axis=1)

    shuffled = np.column_stack([np.repeat(X[::10, 0], len(X[::10])), np.tile(X[::10, 1], 30)])
    fractions = np.linspace(0.1, 0.9, 5)
    pairs = np.array(list(product(fractions, repeat=2)))
    mistakes = {
        "Your means are data points. Draw each from a Gaussian around its point.": law(X, 1e-9),
        "Your means scatter with variance 1, whatever the data's units.": law(X, 1.0),
        "You pass the data's variance where `rng.normal` takes a standard deviation.": law(
            X, widths**2
        ),
        "Your means are centred on the data's mean, not on random points.": law([centre], widths),
        "Each feature of a mean is centred on a different point.": law(shuffled, widths),
        "Your means scatter equally in all features. Pass `axis=0` to `std`.": law(X, X.std()),
        "Your means are centred on the first rows of X, not on random ones.": law(X[:4], widths),
        "Your means are centred on 0, not on random points.": law(np.zeros((1, 2)), widths),
        "Your means scatter with the variances that you drew. Use the data's own.": np.mean(
            [law(X[::5], widths * np.sqrt(pair)) for pair in pairs], axis=0
        ),
        "You add uniform noise to the points. It should be Gaussian.": np.mean(
            [law(X[::5] + widths * pair, widths / 17) for pair in pairs], axis=0
        ),
    }
    exact = law(X, widths)
    return {"part": 0, "directions": directions, "grid": grid, "exact": exact, "mistakes": mistakes}


def of_variances(X: Array, seed: int) -> dict[str, Any]:
    """As a fraction of the data's, each variance is uniform."""
    data_variances = X.var(axis=0)
    grid = np.tile(np.linspace(0, 1.15, 17)[:, None], 2)

    def uniform_up_to(largest: Any) -> Array:
        return np.minimum(grid * data_variances / largest, 1)

    mistakes = {
        "Your variances are fractions of the data's standard deviation.": uniform_up_to(X.std(0)),
        "Your variances lie between 0 and 1, whatever the data's units.": uniform_up_to(1),
        "You use one variance for all features. Pass `axis=0` to `var`.": uniform_up_to(X.var()),
        "Your variances are the data's own, not random fractions of them.": 1.0 * (grid >= 1),
        "You square the uniform draws. They multiply the variance, not its root.": np.sqrt(
            uniform_up_to(data_variances)
        ),
        "You multiply the data's variance by Gaussian draws, not uniform ones.": ndtr(grid),
    }
    return {
        "part": 1,
        "directions": np.diag(1 / data_variances),
        "grid": grid,
        "exact": uniform_up_to(data_variances),
        "mistakes": mistakes,
    }
