"""The right answer to `fit_models`, which asks for calls to a library and for no step."""

from sklearn.decomposition import LatentDirichletAllocation

from latent.arrays import Array, Counts
from latent.lda_pca import fit_pca
from latent.proportions import normalise_rows


def fit_models(counts: Counts, n_components: int) -> tuple[Array, Array]:
    """Fit both models, with the question's priors."""
    lda = LatentDirichletAllocation(
        n_components, doc_topic_prior=0.1, topic_word_prior=0.05, max_iter=3, random_state=0
    )
    return normalise_rows(lda.fit(counts).components_), fit_pca(counts, n_components).components_
