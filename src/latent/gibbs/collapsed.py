"""The collapsed sweep: redraw one document at a time, with pi and mu integrated out.

In a plain sweep a document votes for its own class through mu. Here its words are taken out of the
totals first, so long documents can still move. Each draw changes what the next one sees, which
NumPy cannot vectorise and Spark cannot share out, so the loop is compiled.
"""

import numpy as np

from latent.arrays import Array, Counts
from latent.gibbs.steps import class_totals
from latent.kernels.document_classes import redraw_classes


def collapsed_sweep(
    counts: Counts, classes: Array, n_components: int, alpha: float, beta: float, uniforms: Array
) -> Array:
    """Draw each c_i in turn from p(c_i | the other classes, all words). Return the new classes.

    counts (N, V), classes (N,), uniforms (N,) -> (N,). With the sizes m and word totals t of the
    other documents, and the rising factorial a^(n) = Gamma(a + n) / Gamma(a), p(c_i = k | ...) is
    proportional to (m_k + alpha) prod_j (t_kj + beta)^(x_ij) / (t_k + V beta)^(n_i).
    """
    counts, classes = counts.tocsr(), np.array(classes, dtype=np.intp)
    sizes, totals = class_totals(counts, classes, n_components)
    if len(uniforms) != len(classes):
        raise ValueError(f"Give a uniform number for each of the {len(classes)} documents.")
    entries = counts.indptr, counts.indices, counts.data
    tallies = sizes, totals.sum(axis=1), totals.T.copy()
    redraw_classes(entries, classes, tallies, (float(alpha), float(beta)), np.asarray(uniforms))
    return classes
