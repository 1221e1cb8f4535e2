"""LDA against PCA on titles: preparation, both fits, and three pieces from scratch."""

from functools import partial

from autograder.questions import Assignment, Check, Question
from latent.arrays import Array, Counts
from latent.lda_pca import LatentDirichletAllocation, fit_pca, pca_top_words
from latent.lda_pca.metrics import coherence
from latent.lda_pca.online import online_update
from latent.lda_pca.pca import principal_components
from latent.proportions import normalise_rows
from latent.text.preparation import count_stems, prepare

from . import inputs, mistakes, probes

_SPARSE = "Keep the counts sparse: make no dense array with a row a title and a column a word."
_large_check = partial(Check, megabytes=15, hint=_SPARSE, draws=1)
_pca_check = partial(Check, compare=probes.same_pca)


def fit_models(counts: Counts, n_components: int) -> tuple[Array, Array]:
    """Fit both estimators: this question asks for calls to a library, and for no step."""
    model = LatentDirichletAllocation(n_components, random_state=0).fit(counts)
    return normalise_rows(model.components_), fit_pca(counts, n_components).components_


ASSIGNMENT = Assignment(
    probes=probes,
    write_data=inputs.write_data,
    questions=[
        Question(
            "prepare",
            reference=prepare,
            checks=[
                Check("plain words", inputs.titles, probe=probes.with_toy_stemmer),
                Check(
                    "punctuation, numbers and an empty title",
                    inputs.rough_titles,
                    probe=probes.with_toy_stemmer,
                    hint='An underscore is no letter, and "3d" is no number.',
                ),
            ],
            mistakes=mistakes.PREPARE,
        ),
        Question(
            "count_stems",
            reference=count_stems,
            checks=[
                Check("plain stems", inputs.prepared),
                Check("repeats, NUM and an empty title", partial(inputs.prepared, repeats=True)),
                Check("ties at the cut", inputs.tied, hint="Tied stems stay or go together."),
                _large_check("many titles", inputs.seed, probe=probes.many_titles),
            ],
            mistakes=mistakes.COUNT,
        ),
        Question(
            "fit_models",
            reference=fit_models,
            checks=[
                Check(
                    f"{n} planted topics",
                    partial(inputs.planted, n_components=n),
                    compare=probes.same_models,
                    draws=1,
                )
                for n in (2, 3)
            ],
        ),
        Question(
            "list_top_words",
            reference=pca_top_words,
            checks=[
                Check("topics", inputs.weights),
                Check("components with signs", partial(inputs.weights, signed=True)),
            ],
            mistakes=mistakes.TOP_WORDS,
        ),
        Question(
            "principal_components",
            reference=principal_components,
            checks=[
                _pca_check("a small matrix", inputs.pca, 3),
                _large_check("many titles", inputs.seed, 4, probes.tall_pca, probes.same_pca),
                _pca_check("standardised words", partial(inputs.pca, standardise=True), 4),
                _pca_check(
                    "standardised words, some constant",
                    partial(inputs.pca, standardise=True, constant=True),
                    3,
                    hint="A constant word has no deviation to divide by.",
                ),
            ],
            mistakes=mistakes.PCA,
            banned=["sklearn.decomposition"],
        ),
        Question(
            "lda_update",
            reference=online_update,
            checks=[
                Check("the whole corpus", inputs.update, 4),
                Check("a mini-batch", partial(inputs.update, n_documents=100, step=0.3), 5),
                Check(
                    "words that no topic has met",
                    inputs.unseen_words,
                    3,
                    hint="What is exp(digamma(0.001))? Subtract a maximum before you take exp.",
                ),
                _large_check("many words", inputs.seed, 4, probes.wide_update),
            ],
            mistakes=mistakes.UPDATE,
            banned=["sklearn.decomposition"],
        ),
        Question(
            "coherence",
            reference=coherence,
            checks=[
                Check(
                    "common words",
                    inputs.lists,
                    4,
                    hint="Check one pair by hand. With Boolean arrays, @ does not count.",
                ),
                Check(
                    "words that never meet, or always do",
                    partial(inputs.lists, extremes=True),
                    3,
                    hint="Treat the probabilities 0 and 1 apart, and add no small constant.",
                ),
                _large_check("many titles", inputs.seed, 3, probes.tall_coherence),
            ],
            mistakes=mistakes.COHERENCE,
            banned=["gensim"],
        ),
    ],
)
