"""The assignment `ebpmf`: its questions and their checks, whose weights are percentages."""

from functools import partial

from autograder.questions import Assignment, Check
from latent.ebpmf.background import lower_bound, update_background
from latent.ebpmf.poisson_steps import em_update, log_likelihood, masked_em_update
from latent.ebpmf.topic_model import to_topic_model

from . import inputs, mistakes, probes
from .checks import NOT_FINITE, edge, question, stays_sparse, takes_integers
from .corpus import write_titles
from .means_questions import FIT_WEIGHTS, LOG_MARGINALS, POSTERIOR_SUMMARIES

READY_MADE = ["sklearn.decomposition"]
EMPTY = "A document or a word without counts has rates of 0 here. Form no 0 / 0 or 0 * log 0."

LOG_LIKELIHOOD = question(
    "log_likelihood",
    log_likelihood,
    [
        Check("ordinary counts", inputs.factorisation, 45),
        takes_integers(log_likelihood, inputs.factorisation),
        edge(
            log_likelihood,
            "an empty document and an unused word",
            inputs.with_empty_document,
            EMPTY,
            10,
        ),
        edge(
            log_likelihood,
            "counts in the hundreds",
            inputs.with_large_counts,
            "With counts in the hundreds, x! and rate^x overflow. gammaln and x log rate do not.",
            10,
        ),
        stays_sparse(log_likelihood, "counts", "loadings", "factors"),
    ],
    mistakes.LOG_LIKELIHOOD,
    banned=READY_MADE,
    examples=[inputs.TINY_FIT],
)

EM_UPDATE = question(
    "em_update",
    em_update,
    [
        Check("ordinary counts", inputs.factorisation, 45),
        takes_integers(em_update, inputs.factorisation),
        edge(
            em_update, "an empty document and an unused word", inputs.with_empty_document, EMPTY, 10
        ),
        edge(
            em_update,
            "a topic without words",
            inputs.with_unused_topic,
            "A topic whose factors are all 0 gets loadings of 0.",
            10,
            symptoms=[*NOT_FINITE, "values"],
        ),
        stays_sparse(em_update, "counts", "loadings", "factors"),
    ],
    mistakes.EM_UPDATE,
    banned=READY_MADE,
    examples=[inputs.TINY_FIT],
)

TO_TOPIC_MODEL = question(
    "to_topic_model",
    to_topic_model,
    [
        Check("an ordinary fit", inputs.without_counts(inputs.factorisation), 70),
        edge(
            to_topic_model,
            "an empty document",
            inputs.without_counts(inputs.with_empty_document),
            "A document of length 0 gets equal shares, 1 / K each, and its length stays 0.",
            15,
            symptoms=[*NOT_FINITE, "values"],
        ),
        edge(
            to_topic_model,
            "a topic without words",
            inputs.without_counts(inputs.with_unused_topic),
            "A topic whose factors are all 0 gets equal word probabilities, 1 / V each, and adds "
            "nothing to any document's length.",
            15,
            symptoms=[*NOT_FINITE, "values"],
        ),
    ],
    mistakes.TO_TOPIC_MODEL,
    parts={"shares": 2, "topics": 2, "lengths": 1},
    examples=[{name: inputs.TINY_FIT[name] for name in ("loadings", "factors")}],
)

UPDATE_BACKGROUND = question(
    "update_background",
    update_background,
    [
        Check("ordinary documents", inputs.background_problem, 75),
        takes_integers(update_background, inputs.background_problem),
        edge(
            update_background,
            "empty documents",
            inputs.background_with_empty_documents,
            "An empty document gets 0, even if its means are 0 too.",
            20,
            symptoms=[*NOT_FINITE, "values", "shape"],
        ),
    ],
    mistakes.UPDATE_BACKGROUND,
    examples=[inputs.TINY_BACKGROUND],
)

ELBO = question(
    "elbo",
    lower_bound,
    [
        Check("an ordinary state", inputs.variational_state, 35),
        takes_integers(lower_bound, inputs.variational_state),
        edge(
            lower_bound,
            "backgrounds of zero",
            partial(inputs.variational_state, draw=inputs.with_empty_document),
            EMPTY,
            10,
        ),
        edge(
            lower_bound,
            "very negative means of logs",
            partial(inputs.variational_state, depth=450),
            "exp(-900) is 0. Sum over the topics in log space. One shift cannot suit every cell.",
            20,
            symptoms=[*NOT_FINITE, "values"],
        ),
        stays_sparse(lower_bound, *inputs.TINY_STATE),
    ],
    mistakes.ELBO,
    examples=[inputs.TINY_STATE],
)

MASKED_EM_UPDATE = question(
    "masked_em_update",
    masked_em_update,
    [
        Check("missing cells", inputs.with_missing_cells, 35),
        Check(
            "counts stored in missing cells",
            partial(inputs.with_missing_cells, keep_counts=True),
            15,
            edge=True,
        ),
        takes_integers(masked_em_update, inputs.with_missing_cells),
        edge(
            masked_em_update,
            "a document with every word missing",
            partial(inputs.with_missing_cells, lost_row=True),
            "Such a document keeps its loadings. Find it by counting its missing cells: "
            "a difference of two sums may not be exactly 0.",
            10,
            symptoms=[*NOT_FINITE, "values"],
        ),
        edge(
            masked_em_update,
            "a document with only observed zeros",
            inputs.with_only_observed_zeros,
            "Observed zeros are evidence, even a single one, so such a document gets loadings of "
            "0.",
            5,
            symptoms=[*NOT_FINITE, "values"],
            mistakes=mistakes.WITH_ONLY_ZEROS,
        ),
        stays_sparse(masked_em_update, "counts", "missing", "loadings", "factors"),
    ],
    mistakes.MASKED_EM_UPDATE,
    banned=READY_MADE,
    examples=[inputs.TINY_MASKED],
)

ASSIGNMENT = Assignment(
    probes=probes,
    questions=[
        LOG_LIKELIHOOD, EM_UPDATE, TO_TOPIC_MODEL, LOG_MARGINALS, POSTERIOR_SUMMARIES,
        FIT_WEIGHTS, UPDATE_BACKGROUND, ELBO, MASKED_EM_UPDATE,
    ],
    write_data=write_titles,
)  # fmt: skip
