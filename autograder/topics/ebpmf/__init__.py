"""The assignment `ebpmf`: its questions and their checks, from ordinary to hard."""

from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

from autograder.questions import Assignment, Check, Function, Question, hard
from latent.datasets.titles import load_titles
from latent.ebpmf.background import lower_bound, update_background
from latent.ebpmf.means import log_marginals, posterior_summaries
from latent.ebpmf.poisson_steps import em_update, log_likelihood, masked_em_update
from latent.ebpmf.prior_weights import fit_weights
from latent.ebpmf.topic_model import to_topic_model
from latent.text import WordCounter

from . import inputs, mistakes, probes

READY_MADE = ["sklearn.decomposition"]
EMPTY = "A document without counts has rates of 0. Do you ever form 0 / 0 or 0 * log 0?"
INTEGERS = "Do you store fractions in an array of integers?"


def stays_sparse(reference: Function, *arguments: str, weight: float) -> Check:
    """A check that a dense table of counts cannot pass."""
    return Check(
        "a large corpus in 10 MB",
        inputs.large_corpus(*arguments),
        weight,
        probe=probes.on_a_large_corpus,
        truth=partial(probes.on_a_large_corpus, reference),
        megabytes=10,
        hint="Work at the non-zeros only: one dense table of this corpus takes 32 MB.",
        draws=1,
    )


def optimal(label: str, draw: Function, hint: str, weight: float) -> Check:
    """A check that accepts any weights that meet the optimality condition."""
    return Check(label, draw, weight, compare=probes.optimal_weights, hint=hint)


hard_likelihood = partial(hard, log_likelihood)
LOG_LIKELIHOOD = Question(
    "log_likelihood",
    log_likelihood,
    [
        Check("ordinary counts", inputs.factorisation, 2),
        hard_likelihood(
            "an empty document and an unused word", inputs.with_empty_document, EMPTY, 1
        ),
        hard_likelihood(
            "counts in the hundreds",
            inputs.with_large_counts,
            "200! overflows, but gammaln does not.",
            1,
        ),
        stays_sparse(log_likelihood, "counts", "loadings", "factors", weight=5),
    ],
    mistakes.LOG_LIKELIHOOD,
    banned=READY_MADE,
)

hard_update = partial(hard, em_update)
EM_UPDATE = Question(
    "em_update",
    em_update,
    [
        Check("ordinary counts", inputs.factorisation, 2),
        hard_update(
            "an empty document and an unused word",
            inputs.with_empty_document,
            f"{EMPTY} {INTEGERS}",
            2,
        ),
        hard_update(
            "a topic without words",
            inputs.with_unused_topic,
            "A topic whose factors are all 0 gets loadings of 0.",
            1,
        ),
        stays_sparse(em_update, "counts", "loadings", "factors", weight=4),
    ],
    mistakes.EM_UPDATE,
    banned=READY_MADE,
)

hard_conversion = partial(hard, to_topic_model)
TO_TOPIC_MODEL = Question(
    "to_topic_model",
    to_topic_model,
    [
        Check("an ordinary fit", inputs.without_counts(inputs.factorisation), 3),
        hard_conversion(
            "an empty document",
            inputs.without_counts(inputs.with_empty_document),
            "A document of length 0 gets equal shares.",
            1,
        ),
        hard_conversion(
            "a topic without words",
            inputs.without_counts(inputs.with_unused_topic),
            "A topic whose factors are all 0 gets equal word probabilities.",
            1,
        ),
    ],
    mistakes.TO_TOPIC_MODEL,
)

hard_marginals = partial(hard, log_marginals)
LOG_MARGINALS = Question(
    "log_marginals",
    log_marginals,
    [
        Check("whole counts", inputs.means_problem, 2),
        hard_marginals(
            "fractional counts",
            inputs.fractional_counts,
            "Shared-out counts are fractions, which gammaln takes and a pmf does not.",
            1,
        ),
        hard_marginals(
            "counts in the thousands",
            partial(inputs.means_problem, scale=3000),
            "Take the log of each factor before you multiply.",
            1,
        ),
        hard_marginals(
            "tiny exposures",
            inputs.tiny_exposures,
            "When s is tiny, 1 - a / (a + s) rounds to 0. Avoid the subtraction.",
            2,
        ),
        hard_marginals(
            "no exposure and no count",
            inputs.zero_exposures,
            "Here 0 * log 0 stands for 0: see scipy.special.xlogy.",
            1,
        ),
    ],
    mistakes.LOG_MARGINALS,
)

hard_posterior = partial(hard, posterior_summaries)
POSTERIOR_SUMMARIES = Question(
    "posterior_summaries",
    posterior_summaries,
    [
        Check("whole counts", inputs.posterior_problem, 2),
        Check(
            "fractional counts", partial(inputs.posterior_problem, draw=inputs.fractional_counts)
        ),
        hard_posterior(
            "counts that every component finds unlikely",
            inputs.surprising_counts,
            "Every likelihood of such a count underflows. Normalise in log space.",
            2,
        ),
        hard_posterior(
            "components without weight",
            inputs.likeliest_component_unweighted,
            "Add the log weights before you take the maximum, and add nothing to a zero weight.",
            2,
        ),
    ],
    mistakes.POSTERIOR_SUMMARIES,
)

FIT_WEIGHTS = Question(
    "fit_weights",
    fit_weights,
    [
        optimal(
            "five components",
            inputs.weights_problem,
            "Iterate until the condition holds, and not a fixed number of times.",
            1.5,
        ),
        optimal("a stricter tol", inputs.with_strict_tolerance, "Do you use `tol`?", 0.5),
        optimal(
            "a fine grid",
            partial(inputs.weights_problem, whole_grid=True),
            "Similar components make the climb slow: test the condition itself.",
            1,
        ),
        optimal(
            "likelihoods that underflow",
            partial(inputs.weights_problem, offset=5000),
            "Scaling a column changes nothing, so shift each column by its own maximum.",
            2,
        ),
        optimal(
            "a count that one component alone explains",
            inputs.one_outlier,
            "Keep small weights, and let exp(-inf) be 0.",
            1,
        ),
    ],
)

UPDATE_BACKGROUND = Question(
    "update_background",
    update_background,
    [
        Check("ordinary documents", inputs.background_problem, 2),
        hard(
            update_background,
            "empty documents",
            inputs.background_with_empty_documents,
            f"An empty document gets 0, even if its means are 0 too. {INTEGERS}",
            1,
        ),
    ],
    mistakes.UPDATE_BACKGROUND,
)

hard_elbo = partial(hard, lower_bound)
ELBO = Question(
    "elbo",
    lower_bound,
    [
        Check("an ordinary state", inputs.variational_state, 3),
        hard_elbo(
            "backgrounds of zero",
            partial(inputs.variational_state, draw=inputs.with_empty_document),
            EMPTY,
            1,
        ),
        hard_elbo(
            "very negative means of logs",
            partial(inputs.variational_state, depth=450),
            "exp(-900) is 0. Sum over the topics in log space. One shift cannot suit every cell.",
            3,
        ),
        stays_sparse(
            lower_bound,
            "counts",
            "loading_background",
            "loadings",
            "loading_logs",
            "factor_background",
            "factors",
            "factor_logs",
            "divergence",
            weight=3,
        ),
    ],
    mistakes.ELBO,
)

hard_masked = partial(hard, masked_em_update)
MASKED_EM_UPDATE = Question(
    "masked_em_update",
    masked_em_update,
    [
        Check("missing cells", inputs.with_missing_cells, 4),
        Check(
            "counts stored in missing cells",
            partial(inputs.with_missing_cells, keep_counts=True),
            3,
        ),
        hard_masked(
            "counts that are integers", partial(inputs.with_missing_cells, dtype=int), INTEGERS
        ),
        hard_masked(
            "a document with every word missing",
            partial(inputs.with_missing_cells, lost_row=True),
            "Such a document keeps its loadings. Find it by counting its missing cells: "
            "a difference of two sums may not be exactly 0.",
            2,
        ),
        stays_sparse(masked_em_update, "counts", "missing", "loadings", "factors", weight=4),
    ],
    mistakes.MASKED_EM_UPDATE,
    banned=READY_MADE,
)


def write_titles(folder: Path) -> None:
    """Write the word counts of a sample of titles, their vocabulary and their five venues."""
    papers = load_titles()
    papers = papers[papers["venue"].isin(["cvpr", "icml", "chi", "www", "icassp"])]
    counter = WordCounter(500, min_length=3, stop_words="english")
    counts = counter.fit_transform(papers["title"])
    kept = np.flatnonzero(counts.sum(axis=1) >= 5)[::2]
    sparse.save_npz(folder / "title_counts.npz", counts[kept])
    lists = {"vocabulary": counter.get_feature_names_out(), "venues": papers["venue"].iloc[kept]}
    for name, lines in lists.items():
        (folder / f"{name}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


ASSIGNMENT = Assignment(
    probes=probes,
    questions=[
        LOG_LIKELIHOOD, EM_UPDATE, TO_TOPIC_MODEL, LOG_MARGINALS, POSTERIOR_SUMMARIES,
        FIT_WEIGHTS, UPDATE_BACKGROUND, ELBO, MASKED_EM_UPDATE,
    ],
    write_data=write_titles,
)  # fmt: skip
