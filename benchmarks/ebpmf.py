"""EB-PMF has no peer in Python. Its baseline is scikit-learn's NMF, which learns no priors."""

from functools import cache, partial

import numpy as np

from benchmarks.comparison import Comparison, Side
from benchmarks.poisson_nmf import corpus, describe, peer_nmf


@cache
def nmf_start(name: str, n_topics: int):
    from latent import PoissonNMF

    model = PoissonNMF(n_topics, max_iter=5, tol=0, random_state=0).fit(corpus(name))
    return model.loadings_, model.components_.T


def bound(model) -> str:
    return f"ELBO {model.elbo_[-1]:,.0f}"


def our_iterations(name: str, n_topics: int, n_iter: int) -> Side:
    """The first iterations, which are the dearest: four of the first 25 search the grid."""
    from latent import EBPMF

    model = EBPMF(n_topics, max_iter=n_iter, tol=0)
    run = partial(model.fit, corpus(name), start=nmf_start(name, n_topics))
    return Side("latent", run, bound, units=n_iter)


def iterations(name: str, n_topics: int, n_iter: int) -> tuple[Side, Side]:
    peer = peer_nmf(n_topics, init="random", max_iter=3, tol=0)
    theirs = Side("scikit-learn's NMF", partial(peer.fit, corpus(name)), units=3)
    return our_iterations(name, n_topics, n_iter), theirs


def default_fit(stop_at: float | None) -> tuple[Side, Side]:
    """The clock is 150 iterations of NMF. We run to the end, or until the ELBO passes `stop_at`."""
    from latent import EBPMF

    counts, clock = corpus("KOS"), peer_nmf(20, init="random", max_iter=150, tol=0)
    model = EBPMF(20, random_state=0)
    if stop_at is not None:
        model.set_params(max_iter=int(np.sum(model.fit(counts).elbo_ < stop_at)) + 1, tol=0)
    return (
        Side("latent", partial(model.fit, counts), bound),
        Side("150 iterations of scikit-learn's NMF", partial(clock.fit, counts)),
    )


@cache
def fitted(n_topics: int):
    from latent import EBPMF

    model = EBPMF(n_topics, max_iter=8, tol=0)
    return model.fit(corpus("KOS"), start=nmf_start("KOS", n_topics))


def transforms(name: str, n_topics: int) -> tuple[Side, Side]:
    """The peer maximises the likelihood that is reported; we give some up to the prior."""
    counts, ours = corpus(name), fitted(n_topics)
    theirs = peer_nmf(n_topics, init="random", max_iter=1, tol=0).fit(corpus("100 KOS posts"))
    theirs.set_params(max_iter=200, tol=1e-4).components_ = ours.components_.copy()
    side = partial(Side, quality=lambda loadings: describe(counts, loadings, ours.components_))
    return (
        side("latent", partial(ours.transform, counts)),
        side("scikit-learn's NMF", partial(theirs.transform, counts)),
    )


def means_problem(size: int):
    rng = np.random.default_rng(0)
    exposures = rng.lognormal(size=size)
    rates = np.where(rng.random(size) < 0.5, 1, rng.gamma(0.1, 10, size))
    return rng.poisson(exposures * rates).astype(float), exposures


def prior_weights(size: int) -> tuple[Side, Side]:
    from scipy.optimize import minimize

    from latent.ebpmf.means import SHAPES, component_posteriors, log_marginals
    from latent.ebpmf.prior_weights import fit_weights

    table = log_marginals(*means_problem(size), SHAPES)

    def theirs():
        likelihoods = np.exp(table - table.max(axis=0))

        def loss(weights):
            mixture = weights @ likelihoods + 1e-300
            return weights.sum() - np.log(mixture).mean(), 1 - likelihoods @ (1 / mixture) / size

        options = {"jac": True, "method": "SLSQP", "bounds": [(0, 1)] * 32, "tol": 1e-12}
        weights = minimize(loss, np.full(32, 1 / 32), **options).x
        return weights / weights.sum()

    def quality(weights) -> str:
        return f"log-likelihood {component_posteriors(table, weights)[1]:,.4f}"

    return Side("latent", partial(fit_weights, table), quality), Side("SciPy", theirs, quality)


def comparisons() -> list[Comparison]:
    iteration_cases = [
        ("KOS", 2, 50),
        ("100 KOS posts", 5, 50),
        ("30,000 documents of 7 words", 10, 25),
    ]
    return [
        Comparison(
            "EB-PMF, iteration: KOS, K = 20",
            lambda: (our_iterations("KOS", 20, 100), None),
            budget=0.06,
        ),
        Comparison(
            "EB-PMF, default fit to an ELBO of -1,686,000: KOS, K = 20",
            partial(default_fit, -1_686_000),
            1,
        ),
        Comparison("EB-PMF, default fit to its end: KOS, K = 20", partial(default_fit, None)),
        *(
            Comparison(f"EB-PMF, early iteration: {name}, K = {k}", partial(iterations, name, k, n))
            for name, k, n in iteration_cases
        ),
        *(
            Comparison(f"EB-PMF, transform: {name}, K = {k}", partial(transforms, name, k), 2)
            for name, k in [("KOS", 20), ("100 KOS posts", 5)]
        ),
        *(
            Comparison(f"Prior weights: {size:,} counts", partial(prior_weights, size), 2)
            for size in (100, 100_000)
        ),
    ]
