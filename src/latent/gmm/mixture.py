"""The parameters of a mixture, and the part of the M step that all kinds of covariance share."""

from typing import NamedTuple, TypeAlias

import numpy as np

from latent.arrays import Array

#: The components' sizes (K,), their means (K, D), and their covariances before any floor.
Moments: TypeAlias = tuple[Array, Array, Array]

#: Added to each size, so that an empty component's averages are 0 and not 0 / 0.
LEAST_SIZE = 1e-100


class Mixture(NamedTuple):
    """Weights (K,), means (K, D), and covariances in the shape that their kind has."""

    weights: Array
    means: Array
    covariances: Array


def sizes_and_means(X: Array, responsibilities: Array) -> tuple[Array, Array]:
    """Return N_k = sum_i r_ik (K,) and mu_k = sum_i r_ik x_i / N_k (K, D)."""
    sizes = responsibilities.sum(axis=0) + LEAST_SIZE
    # Unlike `@`, `dot` lets other threads run even when its result is small.
    return sizes, (X.T.dot(responsibilities) / sizes).T


def as_matrices(variances: Array) -> Array:
    """Return variances (K, D) as diagonal matrices (K, D, D)."""
    return variances[..., None] * np.eye(variances.shape[-1])
