"""Where EB-PMF starts: a Poisson NMF fit, split into a background and departures from it."""

import numpy as np

from latent.arrays import Array, Counts
from latent.ebpmf.ascent import Side
from latent.ebpmf.poisson_nmf import PoissonNMF
from latent.ebpmf.poisson_steps import em_update, scd_update
from latent.merging import ward_groups
from latent.proportions import normalise_rows

# NMF leaves most entries at zero, where no count would ever be shared out to them again.
# This much of the background is added to each.
_BACKGROUND_ADDED = 0.25


def merged_nmf(counts: Counts, n_topics: int, generator: np.random.Generator) -> PoissonNMF:
    """Fit three times too many topics, merge them down to `n_topics`, and refine those.

    A random start with just K topics tends to split one theme in two and to miss another. The
    bound that EB-PMF ends at follows the likelihood of its start closely.
    """
    wide = PoissonNMF(3 * n_topics, max_iter=12, tol=0, random_state=generator).fit(counts)
    start = merge_topics(wide.loadings_, wide.components_.T, n_topics)
    return PoissonNMF(n_topics, max_iter=15, tol=0).fit(counts, start=start)


def merge_topics(loadings: Array, factors: Array, n_topics: int) -> tuple[Array, Array]:
    """Merge small or alike topics until `n_topics` remain, keeping the expected totals.

    loadings (N, K'), factors (V, K'), all positive -> (N, K), (V, K)
    """
    word_tokens = (factors * loadings.sum(axis=0)).T
    members = ward_groups(word_tokens, n_topics, pool=True)
    return (loadings * factors.sum(axis=0)) @ members.T, normalise_rows(members @ word_tokens).T


def split_at_means(loadings: Array, factors: Array, weights: Array) -> tuple[Side, Side]:
    """Take row means as the backgrounds of positive `loadings` (N, K) and `factors` (V, K).

    Both sides get the prior `weights` (K, M).
    """
    # NMF leaves each topic's scale free, and a mean across topics needs them on one footing.
    scales = np.sqrt(factors.sum(axis=0) / loadings.sum(axis=0))
    documents, words = loadings * scales, factors / scales
    return (
        _split(documents, documents.mean(axis=1), _BACKGROUND_ADDED, weights),
        _split(words, words.mean(axis=1), _BACKGROUND_ADDED, weights),
    )


def split_at_medians(loadings: Array, factors: Array, weights: Array) -> tuple[Side, Side]:
    """Take row medians as the backgrounds, as the published analysis does.

    In a sparse fit most medians are zero. They become 1e-8, and the departures from them huge.
    """
    documents, words = (
        _split(side, np.maximum(np.median(side, axis=1), 1e-8), 1e-10, weights)
        for side in (loadings, factors)
    )
    return documents, words


def for_new_documents(counts: Counts, words: Side, weights: Array) -> Side:
    """Start new documents near their maximum-likelihood loadings, under the priors `weights`."""
    factors = np.ascontiguousarray(words.expected())
    loadings = em_update(counts, np.ones((counts.shape[0], len(weights))), factors)
    loadings = scd_update(counts, loadings, factors, n_sweeps=8)
    return _split(loadings, loadings.mean(axis=1), _BACKGROUND_ADDED, weights)


def _split(loadings: Array, background: Array, added: float, weights: Array) -> Side:
    means = np.ascontiguousarray(loadings.T) / background + added
    return Side(background, means, means, weights)
