"""Order the topics of a sequence of models, join them into paths, and score them."""

from typing import TypeAlias

import numpy as np

from latent.alignment.steps import backward_weights, closeness, forward_weights, refinement
from latent.arrays import Array

#: The path of a topic that has no mass.
NO_PATH = -1
#: The weights (K, L) from model m to model n, for every m < n.
Links: TypeAlias = dict[tuple[int, int], Array]


def order_topics(links: Links, sizes: list[int]) -> list[Array]:
    """Return each model's topics from the lowest position to the highest, so few ribbons cross.

    A topic moves to the mean position of its sources, and then to that of its destinations.
    """
    orders = [np.arange(size) for size in sizes]
    for m in range(1, len(sizes)):
        positions = orders[m - 1].argsort()
        orders[m] = (positions @ backward_weights(links[m - 1, m])).argsort(kind="stable")
    for m in range(len(sizes) - 2, 0, -1):
        positions = orders[m + 1].argsort()
        means = forward_weights(links[m, m + 1]) @ positions
        orders[m] = orders[m][means[orders[m]].argsort(kind="stable")]
    return orders


def find_paths(links: Links, masses: list[Array]) -> list[Array]:
    """Return each topic's path: that of its closest topic in any later model.

    The last model's topics each start a path. Ties go to the nearest model and lowest position.
    """
    later = ([links[m, n] for n in range(m + 1, len(masses))] for m in range(len(masses) - 1))
    found = inherit_paths([np.hstack([closeness(table) for table in tables]) for tables in later])
    return [np.where(mass > 0, path, NO_PATH) for mass, path in zip(masses, found, strict=True)]


def neighbour_paths(weights: list[Array]) -> list[Array]:
    """Return each topic's path from the `weights` (K, L) between neighbouring models alone."""
    return inherit_paths([closeness(table) for table in weights])


def inherit_paths(tables: list[Array]) -> list[Array]:
    """Give each topic its closest one's path. Table m has model m's closeness to later topics."""
    paths = [np.arange(tables[-1].shape[1])]
    for table in reversed(tables):
        paths.insert(0, np.concatenate(paths)[table.argmax(axis=1)])
    return paths


def coherence(links: Links, paths: list[Array]) -> list[Array]:
    """Return each topic's mean overlap with the topics on its path in the other models."""
    totals = [np.zeros(len(path)) for path in paths]
    n_models = [np.zeros(len(path)) for path in paths]
    for (m, n), link in links.items():
        same_path = paths[m][:, None] == paths[n]
        overlap = np.minimum(forward_weights(link), backward_weights(link)) * same_path
        for model, others in ((m, 1), (n, 0)):
            totals[model] += overlap.sum(axis=others)
            n_models[model] += same_path.any(axis=others)
    return [total / np.maximum(count, 1) for total, count in zip(totals, n_models, strict=True)]


def mean_refinement(links: Links, sizes: list[int]) -> list[Array]:
    """Return each topic's refinement, averaged over the later models. The last model has NaN."""
    scores = [
        np.mean([refinement(links[m, n]) for n in range(m + 1, len(sizes))], axis=0)
        for m in range(len(sizes) - 1)
    ]
    return [*scores, np.full(sizes[-1], np.nan)]
