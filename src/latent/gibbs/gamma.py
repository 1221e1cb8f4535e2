"""Logarithms of gamma draws, on whole float32 arrays.

A draw with a small shape rounds to zero, so we take the logarithm of Gamma(shape + 1) U^(1 / shape)
instead, which has the same distribution. NumPy makes its gamma draws one by one, and they would
take half of a sweep. Here its method, Marsaglia and Tsang's, is applied to all entries at once.
"""

import numpy as np

from latent.arrays import Array
from latent.blocks import row_blocks
from latent.gibbs.uniforms import uniforms_at

#: Below this many draws, the calls on whole arrays cost more than they save.
FEW_DRAWS = 1000
#: A draw's logarithm is about -1 / shape. Below this it could overflow in a sum of float32.
SMALLEST_SHAPE = 1e-20


def draw_log_gamma(shape: Array, rng: np.random.Generator) -> Array:
    """Draw log Gamma(shape, 1) for each entry: (...) -> (...), float32."""
    shapes = np.asarray(shape, np.float32).ravel().clip(SMALLEST_SHAPE, np.inf)
    if len(shapes) < FEW_DRAWS:
        return _one_by_one(shapes, rng).reshape(np.shape(shape))

    # The proposal for Gamma(shape + 1) is scale (1 + step)^3, where the step is normal.
    normals, scales = _draw_normals(len(shapes), rng), shapes + 2 / 3
    steps = normals / np.sqrt(9 * scales)
    with np.errstate(divide="ignore", invalid="ignore"):  # A step below -1 is rejected.
        log_cubes = 3 * np.log1p(steps)
        cubes_less_one = steps * (3 + steps * (3 + steps))
        log_acceptance = normals**2 / 2 + scales * (log_cubes - cubes_less_one)
        # Accept if U < acceptance. Then U / acceptance is again uniform, and is used once more.
        log_uniforms = np.log(_draw_uniforms(len(shapes), rng)) - log_acceptance
        draws = np.log(scales) + log_cubes + log_uniforms / shapes
    rejected = np.flatnonzero(~(log_uniforms < 0))  # At most one in twenty.
    draws[rejected] = _one_by_one(shapes[rejected], rng)
    return draws.reshape(np.shape(shape))


def _one_by_one(shapes: Array, rng: np.random.Generator) -> Array:
    log_gammas = np.log(rng.standard_gamma(shapes + 1), dtype=np.float32)
    return log_gammas - rng.standard_exponential(len(shapes), np.float32) / shapes


def _draw_normals(size: int, rng: np.random.Generator) -> Array:
    """Box and Muller: both coordinates of a point with a random radius and angle are normal."""
    distance, turn = _draw_uniforms(size + size % 2, rng).reshape(2, -1)
    radius, angle = np.sqrt(-2 * np.log(distance)), 2 * np.pi * turn
    return np.concatenate([radius * np.cos(angle), radius * np.sin(angle)])[:size]


def _draw_uniforms(size: int, rng: np.random.Generator) -> Array:
    """NumPy's float32 uniforms stop at 6e-8, which would cut off the tail of their logarithms."""
    key = rng.integers(2**64, dtype=np.uint64)
    # The hash passes over its 64-bit numbers a dozen times, so it gets what the cache holds.
    places = (np.arange(at.start, at.stop, dtype=np.uint64) for at in row_blocks(size, 2**15))
    return np.concatenate([uniforms_at(key, part, np.float32) for part in places])
