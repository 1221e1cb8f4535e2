"""Sharing out sparse counts. NumPy would copy a table (nnz, K) for each operation."""

from numba import uint64

from latent.arrays import Array
from latent.kernels.compilation import compiled


# Freedom to reorder a sum is what lets the processor add several of its terms at once.
@compiled(fastmath={"reassoc", "contract"}, error_model="numpy", forceinline=True)
def total_by_topic(
    first: int, stop: int, indptr: Array, words: Array, counts: Array,
    loadings: Array, factors: Array, totals: Array, rates: Array,
) -> None:  # fmt: skip
    """Write `rates`, and `totals` l_ik sum_j (x_ij / rate_ij) f_jk, for rows `first` to `stop`."""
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
