"""Share out each count among the topics: the step that Poisson NMF, EB-PMF and LDA all repeat.

Topic k takes z_ijk = x_ij l_ik f_jk / rate_ij of count x_ij, where rate_ij = sum_k l_ik f_jk.
The models differ only in the weights l and f: point estimates in Poisson NMF, and
exp(E log .) under the variational posterior in the other two. A zero has nothing to share,
so only the stored counts are visited, and z itself is never stored.
"""

from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np
from numba import uint64

from latent.arrays import Array, Counts, aligned_table, unsigned
from latent.blocks import map_blocks, sparse_row_blocks

#: Compiles a loop over the counts. NumPy would copy an (entries, K) array for each operation.
#: Freedom to reorder a sum is what lets the processor add several of its terms at once,
#: and inlining spares a call the bookkeeping of its arrays.
compile_loop = numba.njit(
    cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy", forceinline=True
)

# Enough multiplications that handing a block to a thread costs little beside them.
_BLOCK_WORK = 2_500_000


class Allocation(NamedTuple):
    """`totals` (N, K) is sum_j z_ijk; `rates` (nnz,) is rate_ij, in the order of `counts.data`."""

    totals: Array
    rates: Array


def allocate(counts: Counts, loadings: Array, factors: Array) -> Allocation:
    """Share out CSR `counts` (N, V) by `loadings` (N, K) and `factors` (V, K); total each row.

    For each word's totals, sum_i z_ijk, swap the roles:
    `allocate(counts.T.tocsr(), factors, loadings)`. A count whose rate is 0 goes to no topic.
    """
    loadings, factors = as_weights(counts, loadings, factors)
    totals, rates = aligned_table(loadings.shape), np.empty(counts.nnz)
    for_each_block(_allocate_rows, counts, loadings, factors, totals, rates)
    return Allocation(totals, rates)


def rates_at_nonzeros(counts: Counts, loadings: Array, factors: Array) -> Array:
    """Return the entries (nnz,) of `loadings @ factors.T` at the places that `counts` stores."""
    loadings, factors = as_weights(counts, loadings, factors)
    rates = np.empty(counts.nnz)
    for_each_block(_rates_of_rows, counts, loadings, factors, rates)
    return rates


def as_weights(counts: Counts, loadings: Array, factors: Array) -> tuple[Array, Array]:
    """Return both as C-ordered doubles, after the checks that compiled loops do not make."""
    if getattr(counts, "format", None) != "csr":
        raise TypeError("The counts must be in CSR format: pass scipy.sparse.csr_array(counts).")
    loadings, factors = (np.ascontiguousarray(side, np.float64) for side in (loadings, factors))
    n_rows, n_columns = counts.shape
    n_topics = loadings.shape[-1]
    if (loadings.shape, factors.shape) != ((n_rows, n_topics), (n_columns, n_topics)):
        raise ValueError(
            f"Counts of shape {counts.shape} need loadings ({n_rows}, K) and factors "
            f"({n_columns}, K), but these have shapes {loadings.shape} and {factors.shape}."
        )
    return loadings, factors


def for_each_block(
    loop: Callable[..., None], counts: Counts, loadings: Array, *arguments: object
) -> None:
    """Run `loop(first_row, stop_row, indptr, words, counts, loadings, *arguments)` on threads."""
    values = counts.data.astype(np.float64, copy=False)
    words = unsigned(counts.indices)
    entries = _BLOCK_WORK // (loadings.shape[1] + 8)  # A visit costs as much as 8 topics.
    map_blocks(
        lambda rows: loop(
            rows.start, rows.stop, counts.indptr, words, values, loadings, *arguments
        ),
        sparse_row_blocks(counts.indptr, entries)
        if counts.nnz > entries
        else [slice(0, len(loadings))],
    )


@compile_loop
def _allocate_rows(
    first: int, stop: int, indptr: Array, words: Array, counts: Array,
    loadings: Array, factors: Array, totals: Array, rates: Array,
) -> None:  # fmt: skip
    """Total l_ik sum_j (x_ij / rate_ij) f_jk for the rows from `first` to `stop`."""
    n_topics, one = loadings.shape[1], uint64(1)  # A plain 1 would give the indices a sign.
    for i in range(uint64(first), uint64(stop)):
        for k in range(n_topics):
            totals[i, k] = 0.0
        # Starting a short loop over k costs as much as running it, so four entries share each
        # loop. Where they run out, the last stands in for the rest, and is counted once.
        start, end = uint64(indptr[i]), uint64(indptr[i + one])
        for a in range(start, end, uint64(4)):
            b = min(a + one, end - one)
            c = min(b + one, end - one)
            d = min(c + one, end - one)
            f_a, f_b = factors[words[a]], factors[words[b]]
            f_c, f_d = factors[words[c]], factors[words[d]]
            rate_a = rate_b = rate_c = rate_d = 0.0
            for k in range(n_topics):
                rate_a += loadings[i, k] * f_a[k]
                rate_b += loadings[i, k] * f_b[k]
                rate_c += loadings[i, k] * f_c[k]
                rate_d += loadings[i, k] * f_d[k]
            rates[a], rates[b], rates[c], rates[d] = rate_a, rate_b, rate_c, rate_d
            ratio_a = counts[a] / rate_a if rate_a > 0 else 0.0
            ratio_b = counts[b] / rate_b if rate_b > 0 and b > a else 0.0
            ratio_c = counts[c] / rate_c if rate_c > 0 and c > b else 0.0
            ratio_d = counts[d] / rate_d if rate_d > 0 and d > c else 0.0
            for k in range(n_topics):
                totals[i, k] += (
                    ratio_a * f_a[k] + ratio_b * f_b[k] + ratio_c * f_c[k] + ratio_d * f_d[k]
                )
        for k in range(n_topics):
            totals[i, k] *= loadings[i, k]


@compile_loop
def _rates_of_rows(
    first: int, stop: int, indptr: Array, words: Array, counts: Array,
    loadings: Array, factors: Array, rates: Array,
) -> None:  # fmt: skip
    for i in range(first, stop):
        for entry in range(indptr[i], indptr[i + 1]):
            rates[entry] = _dot(loadings[i], factors[words[entry]])


@compile_loop
def _dot(left: Array, right: Array) -> float:
    total = 0.0
    for k in range(len(left)):
        total += left[k] * right[k]
    return total
