"""The questions on the Poisson means problem."""

from functools import partial

from autograder.questions import Check
from latent.ebpmf.means import log_marginals, posterior_summaries
from latent.ebpmf.prior_weights import fit_weights

from . import inputs, means_mistakes, probes
from .checks import NOT_FINITE, edge, question

LOG_MARGINALS = question(
    "log_marginals",
    log_marginals,
    [
        Check("whole counts", inputs.means_problem, 55),
        edge(
            log_marginals,
            "fractional counts",
            inputs.fractional_counts,
            "Shared-out counts are fractions, which gammaln takes and a pmf or a factorial does "
            "not.",
            15,
            symptoms=["nan", "values", "ValueError", "TypeError"],
        ),
        edge(
            log_marginals,
            "counts in the thousands",
            partial(inputs.means_problem, scale=3000),
            "Powers and gamma functions of such counts overflow. Add their logarithms instead.",
            10,
        ),
        edge(
            log_marginals,
            "tiny exposures",
            inputs.tiny_exposures,
            "Here s is below 1e-18, and log s must stay exact. It is lost if you add a small "
            "number to s, or form 1 - a / (a + s), as SciPy's negative binomial does.",
            10,
            symptoms=[*NOT_FINITE, "values"],
        ),
        edge(
            log_marginals,
            "no exposure and no count",
            inputs.zero_exposures,
            "Here 0 * log 0 stands for 0: see scipy.special.xlogy.",
            10,
        ),
    ],
    means_mistakes.LOG_MARGINALS,
    examples=[inputs.TINY_MEANS],
)

POSTERIOR_SUMMARIES = question(
    "posterior_summaries",
    posterior_summaries,
    [
        Check("whole counts", inputs.posterior_problem, 50),
        Check(
            "fractional counts",
            partial(inputs.posterior_problem, draw=inputs.fractional_counts),
            20,
        ),
        edge(
            posterior_summaries,
            "counts that every component finds unlikely",
            inputs.surprising_counts,
            "Every likelihood of some counts underflows here. Normalise in log space, with each "
            "count's own maximum.",
            15,
            symptoms=[*NOT_FINITE, "values"],
        ),
        edge(
            posterior_summaries,
            "components without weight",
            inputs.likeliest_component_unweighted,
            "Here the likeliest component has a weight of 0, and must get no responsibility. "
            "Add the log weights before you take the maximum, and add nothing to a zero weight.",
            15,
            symptoms=[*NOT_FINITE, "values"],
        ),
    ],
    means_mistakes.POSTERIOR_SUMMARIES,
    parts=["means", "mean_logs"],
    examples=[inputs.TINY_POSTERIOR],
)

optimal = partial(Check, compare=probes.optimal_weights, draws=1)
hard_optimal = partial(edge, fit_weights, compare=probes.optimal_weights, draws=1)
FIT_WEIGHTS = question(
    "fit_weights",
    fit_weights,
    [
        optimal("five components", inputs.weights_problem, 40),
        optimal("a fine grid", partial(inputs.weights_problem, whole_grid=True), 20),
        hard_optimal(
            "a stricter tol",
            inputs.with_strict_tolerance,
            "This check passes a `tol` below the default.",
            10,
            symptoms=["values"],
        ),
        hard_optimal(
            "likelihoods that underflow",
            partial(inputs.weights_problem, offset=5000),
            "Whole columns underflow here. Scaling a column changes nothing, so shift each by "
            "its own maximum.",
            20,
            symptoms=[*NOT_FINITE, "values", "time"],
        ),
        hard_optimal(
            "a count that one component alone explains",
            inputs.one_outlier,
            "Some entries here are -inf, and stand for likelihoods of 0.",
            10,
        ),
    ],
    means_mistakes.FIT_WEIGHTS,
    examples=[inputs.TINY_TABLE],
)
