"""Logarithms of gamma draws, by the method of Marsaglia and Tsang on whole float32 arrays.

NumPy's own gamma draws take three times as long, and round to zero when the shape is small. To
avoid that, both ways here draw Gamma(shape + 1) U^(1 / shape), which has the same distribution.
"""

import numpy as np
from numba import float32, njit

from latent.arrays import Array
from latent.gibbs.uniforms import draw_uniforms

#: Below this many draws, the method's calls cost more than its arithmetic saves.
FEW_DRAWS = 1000


def draw_log_gamma(shape: Array, rng: np.random.Generator) -> Array:
    """Draw log Gamma(shape, 1) for each entry of a float32 array: (...) -> (...)."""
    if shape.size < FEW_DRAWS:
        return _by_numpy(shape, rng)
    shapes = shape.ravel()
    draws = _try_once(shapes, rng)
    rejected = np.flatnonzero(np.isnan(draws))  # At most one in twenty.
    draws[rejected] = _by_numpy(shapes[rejected], rng)
    return draws.reshape(shape.shape)


def _by_numpy(shape: Array, rng: np.random.Generator) -> Array:
    log_gamma = np.log(rng.standard_gamma(shape + 1), dtype=np.float32)
    return log_gamma - rng.standard_exponential(shape.shape, np.float32) / shape


def _try_once(shapes: Array, rng: np.random.Generator) -> Array:
    """Propose scale (1 + step)^3 as a draw from Gamma(shape + 1). NaN marks a rejection."""
    normals, scales = _draw_normal(len(shapes), rng), shapes + 2 / 3
    steps = normals / np.sqrt(9 * scales)
    # The logarithms are left to NumPy, which takes several at once. Numba does not.
    with np.errstate(divide="ignore", invalid="ignore"):  # A step below -1 is rejected.
        logs = np.log(scales), np.log1p(steps), np.log(draw_uniforms(len(shapes), rng))
    return _accept(shapes, scales, normals, steps, *logs)


@njit(cache=True, nogil=True, error_model="numpy")
def _accept(
    shapes: Array, scales: Array, normals: Array, steps: Array,
    log_scales: Array, log1p_steps: Array, log_uniforms: Array,
) -> Array:  # fmt: skip
    draws, three = np.empty_like(shapes), float32(3)  # A plain 3 would make Numba use doubles.
    for i in range(len(shapes)):
        step, log_cube = steps[i], three * log1p_steps[i]
        cube_less_one = step * (three + step * (three + step))
        log_acceptance = normals[i] ** 2 / float32(2) + scales[i] * (log_cube - cube_less_one)
        # Accept if U < acceptance. Then U / acceptance is again uniform, and is used once more.
        log_uniform = log_uniforms[i] - log_acceptance
        draw = log_scales[i] + log_cube + log_uniform / shapes[i]
        draws[i] = draw if log_uniform < 0 else float32(np.nan)
    return draws


def _draw_normal(size: int, rng: np.random.Generator) -> Array:
    """Box and Muller: both coordinates of a point with a random radius and angle are normal."""
    distance, turn = draw_uniforms(size + size % 2, rng).reshape(2, -1)
    radius, angle = np.sqrt(-2 * np.log(distance)), 2 * np.pi * turn
    return np.concatenate([radius * np.cos(angle), radius * np.sin(angle)])[:size]
