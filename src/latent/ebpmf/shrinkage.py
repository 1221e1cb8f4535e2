"""The Poisson means problem from end to end: learn the prior, then summarise each posterior."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_array

from latent.arrays import Array
from latent.ebpmf import means as steps
from latent.ebpmf.prior_weights import fit_weights


class Shrinkage(NamedTuple):
    """The prior's `weights` (M,), and each posterior's mean (N,) and mean of the logarithm (N,)."""

    weights: Array
    means: Array
    mean_logs: Array
    log_likelihood: float


def shrink(counts: Any, exposures: Any = 1.0, shapes: Any = steps.SHAPES) -> Shrinkage:
    """Estimate each lambda_i in x_i ~ Poisson(s_i lambda_i), under a prior learned from them all.

    The prior is a mixture of gammas of mean 1, so an exposure is the count that you would expect
    of a typical item. counts (N,), exposures (N,) or one number, shapes (M,)
    """
    counts, shapes = _as_vector(counts, "counts"), as_shapes(shapes)
    if np.ndim(exposures) == 0:
        exposures = np.full(len(counts), exposures)
    exposures = _as_vector(exposures, "exposures")
    if len(exposures) != len(counts):
        raise ValueError(f"{len(counts)} counts need as many exposures, not {len(exposures)}.")
    if (impossible := np.flatnonzero((counts > 0) & (exposures == 0))).size:
        raise ValueError(
            f"Count {impossible[0]} is positive but its exposure is 0, which no rate can explain. "
            "Drop it or correct the exposure."
        )
    table = steps.log_marginals(counts, exposures, shapes)
    weights = fit_weights(table)
    means, mean_logs = steps.posterior_summaries(counts, exposures, shapes, table, weights)
    return Shrinkage(weights, means, mean_logs, steps.component_posteriors(table, weights)[1])


def as_shapes(shapes: Any) -> Array:
    """Return the grid of shapes (M,) as an array, or say what is wrong with it."""
    shapes = _as_vector(shapes, "shapes")
    # Below this range exp(E log l + E log f) underflows; above it, log-gamma loses its digits.
    if shapes.min() < 0.005 or shapes.max() > 1e6:
        raise ValueError(
            f"shapes must lie between 0.005 and 1e6, but run from {shapes.min():g} "
            f"to {shapes.max():g}."
        )
    return shapes


def _as_vector(values: Any, name: str) -> Array:
    if np.ndim(values) != 1:
        raise ValueError(f"{name} must be one-dimensional, but has shape {np.shape(values)}.")
    return check_array(
        values, dtype=np.float64, ensure_2d=False, ensure_non_negative=True, input_name=name
    )
