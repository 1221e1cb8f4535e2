"""The two full conditionals that change when some documents carry an unreliable tag.

A document of class k has the tag l with probability rho_kl. There are L tags, and -1 means none.
"""

import numpy as np
from scipy.special import log_softmax

from latent.arrays import Array


def tagged_concentrations(
    totals: Array, classes: Array, tags: Array, betas: Array, gammas: Array
) -> tuple[Array, Array]:
    """Return the Dirichlet parameters of mu (K, V) and of rho (K, L), given the classes.

    totals (K, V), classes (N,), tags (N,), and the priors betas (K, V) and gammas (K, L).
    """
    tagged = tags >= 0
    pairs = np.zeros(gammas.shape)
    np.add.at(pairs, (classes[tagged], tags[tagged]), 1)
    return betas + totals, gammas + pairs


def tagged_log_probabilities(log_probabilities: Array, tags: Array, log_confusion: Array) -> Array:
    """Add each tag's evidence to that of the words: (N, K), tags (N,), log rho (K, L) -> (N, K)."""
    evidence = np.where((tags >= 0)[:, None], log_confusion.T[tags], 0)
    return log_softmax(log_probabilities + evidence, axis=1)
