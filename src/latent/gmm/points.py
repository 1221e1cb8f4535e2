"""The points of a fit, about their own origin and in blocks, with a scale for each feature."""

from functools import cached_property

import numpy as np

from latent.arrays import Array
from latent.blocks import map_blocks, row_blocks
from latent.gmm import diagonal
from latent.gmm.em import pool
from latent.gmm.kinds import Kind

#: The numbers in a block's points and responsibilities, which should stay in the cache.
BLOCK_SIZE = 100_000
#: With fewer rows than this, calling the steps would cost more than running them.
BLOCK_ROWS = 1024


def point_blocks(X: Array, n_components: int, kind: Kind) -> list[slice]:
    """Split the points X (N, D) into blocks of rows."""
    # The moments of all blocks are held at once, so they must not outweigh their blocks.
    size = max(BLOCK_SIZE, 8 * kind.n_parameters(n_components, X.shape[1]))
    # Each block factorises the matrices anew and loops over the components, so it needs more rows.
    least_rows = 8 * BLOCK_ROWS if kind.is_matrices else BLOCK_ROWS
    return row_blocks(len(X), max(size // (X.shape[1] + n_components), least_rows))


class Points:
    """The points X (N, D), prepared once for all iterations and starts.

    `origin` (D,) lies among them, since far from it differences of squares lose their digits.
    `spread` (D,) is each feature's variance, unless wild outliers or wide gaps inflate that.
    `blocks` hold the points less the origin.
    """

    def __init__(
        self, X: Array, sample_weight: Array | None, n_components: int, kind: Kind
    ) -> None:
        self.sample = np.sort(X[:: 1 + len(X) // 1024], axis=0).astype(np.float64)
        # Moving no further than to the edge of the data rounds off none of their digits.
        self.origin = np.clip(0, self.sample[0], self.sample[-1])
        self.X, self.weights = X, np.ones(len(X)) if sample_weight is None else sample_weight
        self.size = self.weights.sum()
        # The steps for matrices subtract means from the points, which is quicker down columns.
        stored = np.asfortranarray if kind.is_matrices else np.ascontiguousarray
        blocks = point_blocks(X, n_components, kind)
        self.blocks = map_blocks(lambda rows: stored(X[rows] - self.origin), blocks)
        self.block_weights = [self.weights[rows] for rows in blocks]
        self.is_weighted = sample_weight is not None
        variances, occupied = self._variances(), occupied_lengths(self.sample) ** 2
        # The lower limit keeps a square in units of the spread from overflowing.
        spread = np.where(variances > 10 * occupied, occupied, variances).clip(1e-100 * variances)
        # A constant feature has no scale of its own.
        self.spread = np.where(spread > 0, spread, spread.max() or 1.0)

    @cached_property
    def middle(self) -> Array:
        """The median (D,) of each feature's distinct values, less the origin."""
        # Counting each value once keeps a code for "missing" from being the middle.
        return np.array([np.median(np.unique(column)) for column in self.sample.T]) - self.origin

    @cached_property
    def remoteness(self) -> Array:
        """Each point's squared distance from the middle (N,), as a multiple of the usual one."""
        distances = [1 + (X - self.middle) ** 2 @ (1 / self.spread) for X in self.blocks]
        return np.concatenate(distances) / np.median(np.concatenate(distances))

    def _variances(self) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            # They are those of one component that is responsible for every point.
            shares = (weights[:, None] for weights in self.block_weights)
            moments = list(map(diagonal.moments, self.blocks, shares))
            variances = pool(diagonal, moments)[2][0]
        for column in np.flatnonzero(~((variances > 1e-200) & (variances < 1e200))):
            if any(X[:, column].any() for X in self.blocks):
                raise ValueError(
                    f"Column {column} of X has a standard deviation outside 1e-100 to 1e100, "
                    "so its squares are not safe to compute with. Rescale the column."
                )
        return variances


def occupied_lengths(sample: Array) -> Array:
    """Return the length (D,) that each sorted column would span if all its gaps were typical.

    That is about 2.6 standard deviations of a Gaussian, wherever a few other values lie.
    It is infinite for a constant column.
    """
    gaps = np.diff(sample, axis=0, append=np.inf)
    gaps[gaps <= 1e-13 * abs(sample)] = np.inf  # Values that are equal, but for rounding.
    n_gaps = np.maximum(np.isfinite(gaps).sum(axis=0), 1)
    return n_gaps * np.sort(gaps, axis=0)[(n_gaps - 1) // 2, np.arange(len(n_gaps))]
