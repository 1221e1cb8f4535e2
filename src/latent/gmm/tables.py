"""The form in which the steps take points: blocks of rows (1, x), about the data's own origin.

The leading 1 makes a component's size one more weighted sum, and its mean one more coefficient.
"""

import numpy as np
from numba import njit

from latent.arrays import Array
from latent.blocks import map_blocks, row_blocks
from latent.gmm import diagonal

#: The numbers in a block's points and responsibilities. A block must stay in the cache, yet keep
#: a thread busy for long enough that it seldom waits for the interpreter.
BLOCK_SIZE = 2**17


def point_blocks(X: Array, n_components: int, n_results: int = 0) -> list[slice]:
    """Split the points X (N, D) into blocks of rows, each of which yields `n_results` numbers."""
    # The results of all blocks are held at once, so they must not outweigh their blocks.
    size = max(BLOCK_SIZE, n_results)
    return row_blocks(len(X), max(size // (X.shape[1] + n_components), 512))


@njit(cache=True, nogil=True)
def tabulate(X: Array, origin: Array) -> Array:
    """Return the table (N, 1 + D) with rows (1, x), for points X (N, D) less `origin` (D,).

    Choose an origin among the points: far from it, differences of squares lose their digits.
    """
    # Stored by column, as is every (N, K) array here: the inner loops then run along the points.
    columns = np.empty((1 + X.shape[1], len(X)))
    columns[0] = 1
    for i in range(len(X)):
        for d in range(X.shape[1]):
            columns[1 + d, i] = X[i, d] - origin[d]
    return columns.T


def origin_of(X: Array) -> Array:
    """Return a point (D,) amid the data: the median of about a thousand of its rows.

    Unlike a mean, it has no rounding error, so a constant column less its origin is exactly 0.
    """
    rows = np.sort(X[:: 1 + len(X) // 1024], axis=0)
    return rows[len(rows) // 2].astype(np.float64)


def spread_of(tables: list[Array]) -> Array:
    """Return each feature's variance (D,). A constant feature takes the largest of the others."""
    sums = map_blocks(lambda table: diagonal.moments(table, table[:, :1]), tables)
    # The data's variances are those of one component that is responsible for every point.
    with np.errstate(over="ignore", invalid="ignore"):
        variances = diagonal.m_step(np.sum(sums, axis=0), np.zeros(1)).covariances[0]
    for column in np.flatnonzero(~((variances > 1e-200) & (variances < 1e200))):
        if any(table[:, 1 + column].any() for table in tables):
            raise ValueError(
                f"Column {column} of X has a standard deviation outside 1e-100 to 1e100, "
                "so its squares are not safe to compute with. Rescale the column."
            )
    return np.where(variances > 0, variances, variances.max() or 1.0)
