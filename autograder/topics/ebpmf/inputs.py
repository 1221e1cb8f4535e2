"""Draws of each question's arguments, in the order of its signature."""

from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import sparse

from latent.ebpmf.means import SHAPES, log_marginals

Inputs = dict[str, Any]

#: On these problems, the usual wrong rules for stopping EM miss the optimality condition.
FIVE_SEED, GRID_SEED = 16, 19

TINY_FIT: Inputs = {
    "counts": sparse.csr_array([[6.0, 0, 2], [0, 3, 0]]),
    "loadings": np.array([[1.0, 2], [0.5, 1.5]]),
    "factors": np.array([[1.0, 1], [3, 1], [1, 2]]),
}
TINY_MASKED: Inputs = {
    "counts": TINY_FIT["counts"],
    "missing": sparse.csr_array([[0, 1.0, 0], [0, 0, 1]]),
} | TINY_FIT
TINY_MEANS: Inputs = {
    "counts": np.array([0.0, 2, 1]),
    "exposures": np.array([1.0, 1, 2]),
    "shapes": np.array([1.0, 2]),
}
TINY_POSTERIOR: Inputs = TINY_MEANS | {
    "log_likelihoods": log_marginals(**TINY_MEANS),
    "weights": np.array([0.25, 0.75]),
}
TINY_TABLE: Inputs = {"log_likelihoods": np.log([[0.8, 0.8, 0.2], [0.2, 0.2, 0.8]])}
TINY_BACKGROUND: Inputs = {
    "totals": np.array([4.0, 3, 10]),
    "means": np.array([[1.0, 2], [3, 2], [1, 1]]),
    "exposures": np.array([2.0, 3]),
}
TINY_STATE: Inputs = {
    "counts": TINY_FIT["counts"],
    "loading_background": np.array([2.0, 1]),
    "loadings": TINY_FIT["loadings"],
    "loading_logs": np.log(TINY_FIT["loadings"] / 2),
    "factor_background": np.array([1.0, 0.5, 1]),
    "factors": TINY_FIT["factors"],
    "factor_logs": np.log(TINY_FIT["factors"] / 2),
    "divergence": 0.5,
}


def factorisation(rng: Generator) -> Inputs:
    """Counts (7, 11), with the three topics that generated them."""
    loadings, factors = rng.gamma(2, 0.4, (7, 3)), rng.gamma(2, 0.4, (11, 3))
    counts = rng.poisson(loadings @ factors.T).astype(float)
    # An empty document or an unused word has a check of its own, and must not arise by chance.
    counts[:, 0] += 1
    counts[0] += 1
    return {"counts": sparse.csr_array(counts), "loadings": loadings, "factors": factors}


def as_integers(rng: Generator, draw: Any) -> Inputs:
    """The inputs of `draw`, whose first argument gets an integer dtype."""
    drawn = draw(rng)
    first = next(iter(drawn))
    return drawn | {first: drawn[first].astype(int)}


def with_empty_document(rng: Generator) -> Inputs:
    """As after an update: a document and a word without counts have rates of exactly zero."""
    counts, loadings, factors = factorisation(rng).values()
    table = counts.toarray()
    # The last row and column are the ones that a shape inferred from the non-zeros would lose.
    table[[2, -1]], table[:, -1], loadings[[2, -1]], factors[-1] = 0, 0, 0, 0
    loadings[1] /= 100  # A short document is not an empty one.
    return {"counts": sparse.csr_array(table), "loadings": loadings, "factors": factors}


def with_large_counts(rng: Generator) -> Inputs:
    """Counts whose factorials overflow."""
    drawn = factorisation(rng)
    return drawn | {"counts": drawn["counts"] * 300, "loadings": drawn["loadings"] * 300}


def with_unused_topic(rng: Generator) -> Inputs:
    """One topic's factors are all 0."""
    drawn = factorisation(rng)
    drawn["factors"][:, 1] = 0
    drawn["factors"][:, 0] /= 100  # A small topic is not an empty one.
    return drawn


def large_corpus(*arguments: str) -> Any:
    """For the probe that builds a large corpus, and passes these of its arrays."""
    return lambda rng: {"seed": int(rng.integers(2**31)), "arguments": list(arguments)}


def without_counts(draw: Any) -> Any:
    """The inputs of `draw`, for a question that takes only the fit."""
    return lambda rng: {name: value for name, value in draw(rng).items() if name != "counts"}


def means_problem(rng: Generator, size: int = 12, scale: float = 3.0) -> Inputs:
    """Counts, their exposures, and a grid of five shapes."""
    exposures = scale * rng.uniform(0.2, 2, size)
    # Half of the rates stay near 1 and half scatter, so no single component fits them all.
    shapes = rng.permutation(np.resize([0.3, 30], size))
    counts = rng.poisson(exposures * rng.gamma(shapes, 1 / shapes)).astype(float)
    grid = np.array([0.05, 0.3, 2, 10, 100]) * rng.uniform(0.8, 1.2, 5)
    return {"counts": counts, "exposures": exposures, "shapes": grid}


def fractional_counts(rng: Generator) -> Inputs:
    """Counts as sharing out leaves them."""
    drawn = means_problem(rng)
    return drawn | {"counts": drawn["counts"] * rng.random(12) + 1e-3}


def tiny_exposures(rng: Generator) -> Inputs:
    """Exposures that vanish when they are added to a shape."""
    drawn = means_problem(rng)
    exposures = 10.0 ** rng.uniform(-25, -18, 12)
    return drawn | {"counts": drawn["counts"] + 1, "exposures": exposures}


def zero_exposures(rng: Generator) -> Inputs:
    """Three items with neither a count nor an exposure."""
    drawn = means_problem(rng)
    drawn["counts"][:3] = drawn["exposures"][:3] = 0
    return drawn


def posterior_problem(rng: Generator, draw: Any = means_problem) -> Inputs:
    """A problem from `draw`, with its table of log-likelihoods and a prior."""
    drawn = draw(rng)
    return drawn | {"log_likelihoods": log_marginals(**drawn), "weights": rng.dirichlet([2] * 5)}


def surprising_counts(rng: Generator) -> Inputs:
    """Counts so far above their exposures that every likelihood underflows."""
    drawn = means_problem(rng)
    drawn["counts"][::2] += 500
    drawn["exposures"][::2] = 1e-6
    return posterior_problem(rng, lambda _: drawn)


def likeliest_component_unweighted(rng: Generator) -> Inputs:
    """The largest log-likelihood is far above the rest, and its component has no weight."""
    drawn = surprising_counts(rng)
    drawn["weights"] = np.array([0, 0, *rng.dirichlet([2, 2]), 0])
    return drawn


def weights_problem(rng: Generator, offset: float = 2.0, whole_grid: bool = False) -> Inputs:
    """A table of log-likelihoods, each column lowered by up to `offset`.

    Whether a loop that stops early meets the condition is a matter of luck on a fresh problem.
    So the draws shuffle and rescale one problem, and are all equally hard.
    """
    fixed = np.random.default_rng(GRID_SEED if whole_grid else FIVE_SEED)
    drawn = means_problem(fixed, size=80 if whole_grid else 200, scale=8)
    table = log_marginals(**(drawn | {"shapes": SHAPES} if whole_grid else drawn))
    table = rng.permutation(rng.permutation(table), axis=1)
    return {"log_likelihoods": table - offset * rng.random(table.shape[1])}


def with_strict_tolerance(rng: Generator) -> Inputs:
    """A tenth of the default tolerance."""
    return weights_problem(rng) | {"tol": 1e-4}


def one_outlier(rng: Generator) -> Inputs:
    """One count that only the last component can explain, which otherwise explains none."""
    table = np.pad(weights_problem(rng)["log_likelihoods"], (0, 1), constant_values=-np.inf)
    table[-1, -1] = 0
    return {"log_likelihoods": table}


def background_problem(rng: Generator) -> Inputs:
    """The totals and posterior means of eight documents."""
    totals = np.append(rng.poisson(20, 7) + 1.0, 1)
    return {"totals": totals, "means": rng.gamma(1, 1, (8, 3)), "exposures": rng.gamma(3, 1, 3)}


def background_with_empty_documents(rng: Generator) -> Inputs:
    """Two totals are 0. One of those documents has means of 0 too."""
    drawn = background_problem(rng)
    drawn["totals"][:2] = drawn["means"][0] = 0
    return drawn


def variational_state(rng: Generator, draw: Any = factorisation, depth: float = 0.0) -> Inputs:
    """`depth` lowers E log in some rows and cells, as a prior with a tiny shape does."""
    counts = draw(rng)["counts"]
    state = {"counts": counts}
    for side, totals in [("loading", counts.sum(axis=1)), ("factor", counts.sum(axis=0))]:
        means = rng.gamma(3, 1 / 3, (len(totals), 3))
        state[f"{side}_background"] = rng.uniform(0.5, 2, len(totals)) * (totals > 0)
        state[f"{side}s"] = means
        state[f"{side}_logs"] = np.log(means) - rng.random(means.shape)
        state[f"{side}_logs"][::2] -= depth
        state[f"{side}_logs"][1::4, 0] -= depth
    return state | {"divergence": rng.uniform(5, 30)}


def with_missing_cells(rng: Generator, keep_counts: bool = False, lost_row: bool = False) -> Inputs:
    """A fit with a mask. Masked cells may keep their counts, and whole rows may be masked."""
    counts, loadings, factors = factorisation(rng).values()
    missing = rng.random(counts.shape) < 0.3
    missing[:, 0] = False
    missing[1::3] |= lost_row
    seen = counts if keep_counts else sparse.csr_array(counts.toarray() * ~missing)
    mask = sparse.csr_array(missing.astype(float))
    return {"counts": seen, "missing": mask, "loadings": loadings, "factors": factors}


def with_only_observed_zeros(rng: Generator) -> Inputs:
    """Two documents have no counts, and one of them was observed in a single cell."""
    drawn = with_missing_cells(rng)
    counts, missing = drawn["counts"].toarray(), drawn["missing"].toarray()
    counts[[2, 4]], missing[4, 1:] = 0, 1
    return drawn | {"counts": sparse.csr_array(counts), "missing": sparse.csr_array(missing)}
