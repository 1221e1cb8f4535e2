"""Draws of each question's arguments, in the order of its signature."""

from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import sparse

from latent.ebpmf.means import SHAPES, component_posteriors, log_marginals

Inputs = dict[str, Any]


def factorisation(rng: Generator) -> Inputs:
    """Counts (7, 11), with the three topics that generated them."""
    loadings, factors = rng.gamma(2, 0.4, (7, 3)), rng.gamma(2, 0.4, (11, 3))
    counts = sparse.csr_array(rng.poisson(loadings @ factors.T).astype(float))
    return {"counts": counts, "loadings": loadings, "factors": factors}


def with_empty_document(rng: Generator) -> Inputs:
    """As after an update: a document and a word without counts have rates of exactly zero."""
    counts, loadings, factors = factorisation(rng).values()
    table = counts.toarray()
    table[2], table[:, -1], loadings[2], factors[-1] = 0, 0, 0, 0
    return {"counts": sparse.csr_array(table.astype(int)), "loadings": loadings, "factors": factors}


def with_large_counts(rng: Generator) -> Inputs:
    """Counts whose factorials overflow."""
    drawn = factorisation(rng)
    return drawn | {"counts": drawn["counts"] * 300, "loadings": drawn["loadings"] * 300}


def with_unused_topic(rng: Generator) -> Inputs:
    """One topic's factors are all 0."""
    drawn = factorisation(rng)
    drawn["factors"][:, 1] = 0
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


def weights_problem(rng: Generator, offset: float = 0.0, whole_grid: bool = False) -> Inputs:
    """A table of log-likelihoods, each column lowered by up to `offset`."""
    drawn = means_problem(rng, size=80 if whole_grid else 200, scale=8)
    table = log_marginals(**(drawn | {"shapes": SHAPES} if whole_grid else drawn))
    return {"log_likelihoods": table - offset * rng.random(table.shape[1])}


def with_strict_tolerance(rng: Generator) -> Inputs:
    """A tenth of the default tolerance."""
    return weights_problem(rng) | {"tol": 1e-4}


def one_outlier(rng: Generator) -> Inputs:
    """One count that only the last component can explain, which otherwise explains none."""
    table = weights_problem(rng)["log_likelihoods"]
    table = np.log(component_posteriors(table, np.ones(5))[0]) - 900
    table[-1], table[:, 0] = -np.inf, -np.inf
    table[-1, 0] = -900
    return {"log_likelihoods": table}


def background_problem(rng: Generator) -> Inputs:
    """The totals and posterior means of eight documents."""
    totals = rng.poisson(20, 8) + 1.0
    return {"totals": totals, "means": rng.gamma(1, 1, (8, 3)), "exposures": rng.gamma(3, 1, 3)}


def background_with_empty_documents(rng: Generator) -> Inputs:
    """Integer totals, two of them 0. One of those documents has means of 0 too."""
    drawn = background_problem(rng)
    drawn["totals"][:2] = drawn["means"][0] = 0
    return drawn | {"totals": drawn["totals"].astype(int)}


def variational_state(rng: Generator, draw: Any = factorisation, depth: float = 0.0) -> Inputs:
    """`depth` lowers E log in every other row, as a prior with a tiny shape does."""
    counts = draw(rng)["counts"]
    state = {"counts": counts}
    for side, totals in [("loading", counts.sum(axis=1)), ("factor", counts.sum(axis=0))]:
        means = rng.gamma(3, 1 / 3, (len(totals), 3))
        state[f"{side}_background"] = rng.uniform(0.5, 2, len(totals)) * (totals > 0)
        state[f"{side}s"] = means
        state[f"{side}_logs"] = np.log(means) - rng.random(means.shape)
        state[f"{side}_logs"][::2] -= depth
    return state | {"divergence": rng.uniform(5, 30)}


def with_missing_cells(
    rng: Generator, keep_counts: bool = False, lost_row: bool = False, dtype: type = float
) -> Inputs:
    """A fit with a mask. Masked cells may keep their counts, and whole rows may be masked."""
    counts, loadings, factors = factorisation(rng).values()
    missing = rng.random(counts.shape) < 0.3
    missing[:, 0] = False
    missing[1::3] |= lost_row
    seen = counts if keep_counts else sparse.csr_array(counts.toarray() * ~missing)
    mask = sparse.csr_array(missing.astype(float))
    return {"counts": seen.astype(dtype), "missing": mask, "loadings": loadings, "factors": factors}
