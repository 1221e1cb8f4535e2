"""The right answer to `fit_gmm`, the one question that asks for a whole fit and not a step."""

from numpy.random import Generator

from latent.arrays import Array
from latent.gmm import GaussianMixture


def fit_gmm(
    X: Array,
    n_components: int,
    rng: Generator,
    n_init: int,
    means_init: Array | None,
    variances_init: Array | None,
    max_iter: int,
    tol: float,
) -> tuple:
    """Run the estimator with the question's settings."""
    model = GaussianMixture(
        n_components,
        covariance_type="diag",
        init="classic",
        n_init=n_init,
        means_init=means_init,
        variances_init=variances_init,
        max_iter=max_iter,
        tol=tol / len(X),
        variance_floor=1e-3,
        random_state=rng,
    ).fit(X)
    mixture = model.weights_, model.means_, model.covariances_
    return mixture, model.log_likelihood_, model.converged_
