"""The questions about the two models, and about judging them."""

from functools import partial

import numpy as np
from scipy import sparse

from autograder.questions import Check, Question, hard
from latent.lda_pca.metrics import coherence
from latent.lda_pca.online import online_update
from latent.lda_pca.pca import principal_components

from . import inputs, probes, references
from . import model_mistakes as mistakes
from .text_questions import STAY_SPARSE

FIT_MODELS = Question(
    "fit_models",
    references.fit_models,
    [
        *(
            Check(
                f"{n} planted topics",
                partial(inputs.planted, n_components=n),
                compare=[probes.plausible_topics, probes.same_components],
                draws=1,
            )
            for n in (2, 3)
        ),
        Check(
            "the settings",
            partial(inputs.planted, n_components=2, n_documents=12),
            weight=2,
            probe=probes.watching_the_fits,
            compare=[probes.own_topics, probes.same_priors, probes.is_seeded, probes.stays_sparse],
            parts={"topics": 2, "priors": 3, "seed": 1, "sparse counts": 2},
            truth=lambda **given: probes.watching_the_fits(references.fit_models, **given),
            draws=1,
        ),
    ],
    mistakes.FIT,
    parts=["topics", "components"],
)

# A slip in N - 1 shows in the two small matrices alone: in the others it is within the tolerance.
EXACT = [probes.same_components, None]
ROUGH = [probes.similar_components, None]
rough_pca = partial(Check, probe=probes.pca_of_many, compare=ROUGH, rtol=1e-2, draws=1)
PRINCIPAL_COMPONENTS = Question(
    "principal_components",
    principal_components,
    [
        Check("a few titles", inputs.pca, 2, compare=EXACT, rtol=1e-5),
        rough_pca("thousands of titles", partial(inputs.pca_seed, standardise=False), 3),
        rough_pca("standardised words", partial(inputs.pca_seed, standardise=True), 4),
        Check(
            "a few titles, standardised",
            partial(inputs.pca, standardise=True),
            compare=EXACT,
            rtol=1e-5,
        ),
        hard(
            principal_components,
            "standardised words, some constant",
            inputs.pca_with_constant_words,
            "A constant word has no deviation to divide by. Leave every word whose variance is "
            "under 1e-9 as it is, in its column.",
            compare=EXACT,
            rtol=1e-5,
            symptoms=["values", "nan", "shape", "ValueError", "RuntimeError"],
        ),
        hard(
            principal_components, "many titles in little memory", inputs.seed, STAY_SPARSE, 3,
            probe=probes.tall_pca, megabytes=15, compare=ROUGH, rtol=2e-4, draws=1,
        ),
    ],
    mistakes.PCA,
    banned=["sklearn.decomposition"],
    parts=["components", "variances"],
    examples=[
        {
            "counts": sparse.csr_array([[0, 0], [3, 4], [6, 8]]),
            "n_components": 1,
            "standardise": False,
        }
    ],
)  # fmt: skip

hard_update = partial(hard, online_update)
LDA_UPDATE = Question(
    "lda_update",
    online_update,
    [
        Check("the whole corpus", inputs.update, 5, rtol=1e-5),
        Check("a mini-batch", partial(inputs.update, n_documents=100, step=0.3), 5, rtol=1e-5),
        hard_update(
            "an empty title and an unused word",
            inputs.update_with_gaps,
            "The last title has no words here, and the last word no counts. Each still has its "
            "row or its column, to which the counts add nothing.",
            rtol=1e-5,
            symptoms=["values", "nan", "shape", "ValueError", "IndexError"],
        ),
        hard_update(
            "words that no topic has met",
            inputs.unseen_words,
            "What is exp(digamma(0.001))? Subtract a maximum, taken over the topics, before you "
            "take exp. A constant in the denominator would only lose those words' counts.",
            weight=2,
            rtol=1e-5,
            symptoms=["nan", "values", "ZeroDivisionError"],
        ),
        hard_update(
            "many words", inputs.seed, STAY_SPARSE, 3,
            probe=probes.wide_update, rtol=1e-5, megabytes=15, draws=1,
        ),
    ],
    mistakes.UPDATE,
    banned=["sklearn.decomposition"],
    parts=["documents", "topics"],
    examples=[
        {
            "counts": sparse.csr_array([[2, 0, 4]]),
            "documents": np.ones((1, 2)),
            "topics": np.ones((2, 3)),
            "alpha": 0.5,
            "beta": 0.2,
            "n_documents": 10,
            "step": 0.5,
        }
    ],
)  # fmt: skip

hard_coherence = partial(hard, coherence, rtol=1e-5, atol=1e-7)
COHERENCE = Question(
    "coherence",
    coherence,
    [
        Check("common words", inputs.lists, 5.5, rtol=1e-5, atol=1e-7),
        hard_coherence(
            "words that never meet",
            inputs.lists_with_strangers,
            "Some pairs have p_ab = 0 here. Give them exactly -1, and add no small constant.",
            weight=1.5,
            symptoms=["nan", "values", "ZeroDivisionError", "ValueError"],
            mistakes=mistakes.NEVER,
        ),
        hard_coherence(
            "words that are in every title",
            inputs.lists_with_inseparables,
            "One pair has p_ab = 1 here, where the formula is 0 / 0. Give it exactly 1.",
            symptoms=["nan", "values", "ZeroDivisionError"],
        ),
        hard_coherence(
            "many titles", inputs.seed, STAY_SPARSE, 2,
            probe=probes.tall_coherence, megabytes=15, draws=1,
        ),
    ],
    mistakes.COHERENCE,
    banned=["gensim"],
    examples=[
        {
            "counts": sparse.csr_array([[2, 1, 1], [1, 3, 0], [0, 0, 1], [0, 0, 0]]),
            "columns": np.array([[0, 1], [0, 2]]),
        }
    ],
)  # fmt: skip
