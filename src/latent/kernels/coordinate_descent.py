"""Poisson NMF's coordinate descent. It is sequential: each step changes the rates for the next."""

import numpy as np

from latent.arrays import Array
from latent.kernels.compilation import compiled

#: The least loading or factor. The updates multiply, so an exact zero could never grow again.
FLOOR = 1e-15
_TINY = 1e-16
# Freedom to reorder a sum is what lets the processor add several of its terms at once.
_reordered = compiled(fastmath={"reassoc", "contract"}, error_model="numpy", forceinline=True)


@_reordered
def sweep_loadings(
    first: int, stop: int, indptr: Array, all_words: Array, all_counts: Array, loadings: Array,
    factors: Array, topic_sums: Array, n_sweeps: int, tol: float, damped: bool,
) -> None:  # fmt: skip
    """Take a Newton step in each of the `loadings` in turn, for rows `first` to `stop`."""
    for i in range(first, stop):
        row = slice(indptr[i], indptr[i + 1])
        words, counts, loading = all_words[row], all_counts[row], loadings[i]
        n_topics, n_words = len(loading), len(words)
        # The sweeps read each topic's factors for these words many times: lay them side by side.
        topics, rates = np.empty((n_topics, n_words)), np.zeros(n_words)
        for j in range(n_words):
            for k in range(n_topics):
                topics[k, j] = factors[words[j], k]
        for k in range(n_topics):
            for j in range(n_words):
                rates[j] += loading[k] * topics[k, j]

        for _ in range(n_sweeps):
            gain = 0.0
            for k in range(n_topics):
                slope, curvature = -topic_sums[k], 0.0
                for j in range(n_words):
                    ratio = topics[k, j] / (rates[j] + _TINY)
                    slope += counts[j] * ratio
                    curvature += counts[j] * ratio * ratio
                new = _newton_step(loading[k], slope, curvature, damped)
                change, loading[k] = new - loading[k], new
                if change != 0:
                    gain += slope * change
                    for j in range(n_words):
                        rates[j] += change * topics[k, j]
            if gain < tol:
                break


@_reordered
def _newton_step(loading: float, slope: float, curvature: float, damped: bool) -> float:
    """Return the next value of one loading, from the first and minus the second derivative."""
    if not damped:
        return max((slope + curvature * loading) / (curvature + _TINY), 0.0)
    # The slope is convex in the loading, so a step up stops short of the maximum. A step down
    # seeks the root of loading * slope instead, which is concave, and so stops short too.
    if slope < 0:
        curvature -= slope / max(loading, FLOOR)
    return max(loading + slope / (curvature + _TINY), FLOOR)
