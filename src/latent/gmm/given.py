"""Checks on the arrays that the user gives."""

from typing import Any

import numpy as np

from latent.arrays import Array


def check_points(X: Array) -> None:
    """Refuse points (N, D) that hold NaN or infinity."""
    if not np.isfinite(X).all():
        row, column = np.argwhere(~np.isfinite(X))[0]
        raise ValueError(
            f"X[{row}, {column}] is {X[row, column]}, and a Gaussian mixture cannot use NaN "
            "or infinity. Drop such rows or fill in their values."
        )


def finite(value: Any, name: str, *shapes: tuple[int, ...]) -> Array:
    """Return the argument `name` as finite floats in one of the `shapes`."""
    array = np.asarray(value, dtype=np.float64)
    if array.shape not in shapes:
        raise ValueError(
            f"{name} has shape {array.shape}, but X and the other settings "
            f"call for {' or '.join(map(str, dict.fromkeys(shapes)))}."
        )
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity. Give finite numbers, or leave it out.")
    return array


def weights(value: Any, n_components: int) -> Array:
    """Return `weights_init` (K,)."""
    array = finite(value, "weights_init", (n_components,))
    if array.min() < 0 or abs(array.sum() - 1) > 1e-6:
        raise ValueError(f"weights_init must sum to one and not be negative, but is {array}.")
    return array


def sample_weight(value: Any, n_points: int) -> Array:
    """Return `sample_weight` (N,)."""
    array = finite(value, "sample_weight", (n_points,))
    if array.min() < 0 or not array.any():
        raise ValueError("sample_weight must not be negative, and its weights not all zero.")
    return array


def check_positive(array: Array, name: str, *, is_matrices: bool) -> None:
    """Refuse variances that are not positive, or matrices that are not covariances."""
    if not is_matrices and array.min() <= 0:
        raise ValueError(f"{name} must be positive, but holds {array.min()}.")
    if is_matrices and not _are_covariances(array):
        raise ValueError(f"The matrices in {name} must be symmetric and positive definite.")


def _are_covariances(matrices: Array) -> bool:
    try:
        np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        return False
    # Symmetry is judged on correlations, which have no units.
    widths = np.sqrt(matrices.diagonal(axis1=-2, axis2=-1))
    correlations = matrices / widths[..., :, None] / widths[..., None, :]
    return np.allclose(correlations, correlations.mT)
