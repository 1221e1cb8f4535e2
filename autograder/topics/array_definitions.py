"""What the library's compiled and threaded routines compute, in a few lines of NumPy each.

Students have no Numba, so a model answer takes the function of the same name from here.
The tests hold each routine to its definition.
"""

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from latent.allocation import Allocation
from latent.arrays import Array, Counts


def rates_at_nonzeros(counts: Counts, loadings: Array, factors: Array) -> Array:
    """Define `latent.allocation.rates_at_nonzeros`."""
    cells = counts.tocoo()
    return np.sum(loadings[cells.row] * factors[cells.col], axis=1)


def allocate(counts: Counts, loadings: Array, factors: Array) -> Allocation:
    """Define `latent.allocation.allocate`."""
    rates = rates_at_nonzeros(counts, loadings, factors)
    ratios = np.divide(counts.data, rates, out=np.zeros_like(rates), where=rates > 0)
    table = sparse.csr_array((ratios, counts.indices, counts.indptr), counts.shape)
    return Allocation(loadings * (table @ factors), rates)


def sum_of_logs(counts: Counts, rates: Array) -> float:
    """Define `latent.allocation.sum_of_logs`."""
    return xlogy(counts.data, rates).sum()


def draw_log_gamma(shape: Array, rng: np.random.Generator) -> Array:
    """Define `latent.gibbs.gamma.draw_log_gamma`."""
    uniforms = 1 - rng.random(np.shape(shape))  # Never 0, so that the logarithm is finite.
    return np.log(rng.standard_gamma(shape + 1)) + np.log(uniforms) / shape
