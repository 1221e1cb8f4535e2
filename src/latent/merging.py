"""Ward's method, by which a start with too many classes or topics comes down to those wanted."""

import numpy as np

from latent.arrays import Array


def ward_groups(totals: Array, n_groups: int, *, pool: bool = False) -> Array:
    """Merge the most alike rows of word `totals` (K, V); return each group's members (G, K).

    A row is the point sqrt(mu_k), weighted by its total, and each merger adds least to the weighted
    squared distances from the centres. A group's centre is the mean of its points or, with `pool`,
    the point of its pooled totals. `members @ totals` are the totals of the groups.
    """
    masses = totals.sum(axis=1, dtype=float) + 1e-12
    centres = np.sqrt(totals / masses[:, None].astype(totals.dtype))
    products, members = (centres @ centres.T).astype(float), np.eye(len(totals), dtype=totals.dtype)
    remaining, power = np.ones(len(totals), dtype=bool), 2 if pool else 1
    for _ in range(len(totals) - n_groups):
        squares = products.diagonal()
        costs = (squares + squares[:, None] - 2 * products) / (1 / masses + 1 / masses[:, None])
        costs[~np.triu(np.outer(remaining, remaining), 1)] = np.inf
        kept, gone = pair = list(np.unravel_index(costs.argmin(), costs.shape))
        centres[kept] = (masses[pair] @ centres[pair] ** power / masses[pair].sum()) ** (1 / power)
        products[kept] = products[:, kept] = centres @ centres[kept]
        masses[kept] += masses[gone]
        members[kept] += members[gone]
        remaining[gone] = False
    return members[remaining]
