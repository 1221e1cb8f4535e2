"""`GaussianMixture`: EM with restarts, behind scikit-learn's interface."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from latent.arrays import Array, Seed
from latent.estimators import check_choice, check_number, check_whole, warn_unless_converged
from latent.gmm import given
from latent.gmm.em import Run, best_of_restarts, climb, sweep
from latent.gmm.fitted import FittedMixture
from latent.gmm.kinds import KINDS
from latent.gmm.mixture import Mixture, Moments
from latent.gmm.points import Points
from latent.gmm.starts import classic_start, pooled_variances, starting_means


@dataclass(eq=False, repr=False)
class GaussianMixture(FittedMixture):
    """A mixture of K Gaussians in D dimensions, fitted by EM in double precision.

    Shifting or rescaling a feature shifts or rescales the fit and changes nothing else.
    (Spherical components need all features to be rescaled alike, and `reg_covar` has units.)

    Parameters
    ----------
    n_components : int
        The number of components, K.
    covariance_type : {"full", "tied", "diag", "spherical"}
        A matrix for each component (K, D, D), one matrix for all (D, D), a variance for each
        component and feature (K, D), or one variance for each component (K,).
    n_init : int
        The number of starts. The run with the highest likelihood is kept.
    init : {"k-means++", "classic"}
        "k-means++" starts the means at points that lie far apart, and the variances at those of
        the points about their nearest mean. Of many thousands of points it takes a sample, and
        runs k-means on that. "classic" draws each mean from a Gaussian centred on a random
        point, and makes each variance a random fraction of the data's.
    init_params : {"kmeans", "k-means++", "random", "random_from_data"}, optional
        Overrides `init`. The means start at the centres of k-means, at points far apart, at the
        means under random responsibilities, or at random points.
    weights_init : array (K,), optional
        Initial weights that sum to one. By default they are equal.
    means_init : array (K, D), optional
        Initial means, in place of those that `init` chooses.
    variances_init : array, optional
        Initial covariances in the shape of `covariance_type`, or variances (K, D).
    precisions_init : array, optional
        The inverses of the initial covariances, as another way to give `variances_init`.
    max_iter : int
        The most iterations for each start. With 0 the fit is its start.
    tol : float
        EM stops once an iteration gains less than this in mean log-likelihood. With 0 it
        runs all `max_iter` iterations.
    variance_floor : float
        The least variance of a component, as a fraction of the data's; at least 1e-12. The
        default allows a component to be 10,000 times narrower than the data. Wild outliers and
        wide empty gaps do not count towards the data's variance.
    reg_covar : float
        Added to every variance after each M step. With it the likelihood may fall.
    warm_start : bool
        Whether `fit` goes on from the last fit, in a single run.
    verbose, verbose_interval : int
        If `verbose`, each run ends by printing the mean log-likelihood at that interval.
    random_state : int, Generator or RandomState, optional
        Makes the starts and `sample` repeatable.

    Attributes
    ----------
    weights_ : array (K,)
    means_ : array (K, D)
    covariances_, precisions_, precisions_cholesky_ : array in the shape of `covariance_type`
    log_likelihood_ : array (`n_iter_`,)
        The log-likelihood of all the points after each iteration of the run that was kept.
    lower_bounds_, lower_bound_ : array (`n_iter_`,) and float
        The same for one point on average, and the last of those.
    n_iter_ : int
    converged_ : bool
    """

    n_components: int = 1
    _: KW_ONLY
    covariance_type: str = "full"
    n_init: int = 1
    init: str = "k-means++"
    init_params: str | None = None
    weights_init: Any = None
    means_init: Any = None
    variances_init: Any = None
    precisions_init: Any = None
    max_iter: int = 500
    tol: float = 1e-4
    variance_floor: float = 1e-8
    reg_covar: float = 0.0
    warm_start: bool = False
    verbose: int = 0
    verbose_interval: int = 10
    random_state: Seed = None

    def fit(self, X: Any, y: None = None, sample_weight: Any = None) -> Self:
        """Fit the mixture to the points X (N, D). A weight of 2 counts a point twice."""
        self._check_settings()
        goes_on = self.warm_start and hasattr(self, "means_")
        X = self._as_floats(X, reset=not goes_on)
        given.check_points(X)
        points = self._points(X, sample_weight)
        run = self._last_fit_continued(points) if goes_on else self._best_run(points)
        (self.weights_, means, self.covariances_), log_likelihoods, self.converged_ = run

        self.means_ = means + points.origin
        kind = KINDS[self.covariance_type]
        self.precisions_, self.precisions_cholesky_ = kind.invert(self.covariances_)
        self.log_likelihood_ = np.array(log_likelihoods[: self.max_iter])
        self.lower_bounds_ = self.log_likelihood_ / points.size
        self.lower_bound_ = float(log_likelihoods[-1] / points.size)
        self.n_iter_ = len(self.log_likelihood_)
        if self.max_iter:
            warn_unless_converged(self)
        return self

    def fit_predict(self, X: Any, y: None = None, sample_weight: Any = None) -> Array:
        """Fit the mixture and return each point's most responsible component (N,)."""
        return self.fit(X, sample_weight=sample_weight).predict(X)

    def _points(self, X: Array, sample_weight: Any) -> Points:
        if sample_weight is not None:
            sample_weight = given.sample_weight(sample_weight, len(X))
            X, sample_weight = X[sample_weight > 0], sample_weight[sample_weight > 0]
        if len(X) < self.n_components:
            raise ValueError(
                f"Cannot fit n_components={self.n_components} to n_samples={len(X)} points. "
                "Ask for no more components than there are points."
            )
        return Points(X, sample_weight, self.n_components, KINDS[self.covariance_type])

    def _run(self, points: Points, start: Mixture) -> Run:
        kind, floor = KINDS[self.covariance_type], self.variance_floor * points.spread
        ridge = kind.from_variances(np.full(start.means.shape, self.reg_covar))
        weights = points.block_weights if points.is_weighted else ()
        expect = partial(sweep, kind.family, points.blocks, sample_weights=weights)

        def maximise(moments: Moments) -> Mixture:
            sizes, means, covariances = moments
            covariances = covariances + ridge if self.reg_covar else covariances
            return Mixture(sizes / points.size, means, kind.family.widen(covariances, floor))

        if not self.max_iter:
            return start, [expect(start)[1]], False
        run = climb(start, expect, maximise, self.max_iter, self.tol * points.size)
        if self.verbose:
            for iteration, total in enumerate(run[1], 1):
                if iteration % self.verbose_interval == 0 or iteration == len(run[1]):
                    print(f"Iteration {iteration}: mean log-likelihood {total / points.size:.5f}")
        return run

    def _best_run(self, points: Points) -> Run:
        kind, n_components = KINDS[self.covariance_type], self.n_components
        method, rng = self.init_params or self.init, np.random.default_rng(self.random_state)
        weights, means, covariances = self._given_start(points)

        def draw_start() -> tuple[Array, Array]:
            if means is not None and covariances is not None:
                return means, covariances
            if method == "classic":
                drawn, variances = classic_start(points.X - points.origin, n_components, rng)
            else:
                drawn = (
                    starting_means(points, n_components, method, rng) if means is None else means
                )
                variances = pooled_variances(points, drawn)
            variances = np.maximum(variances + self.reg_covar, self.variance_floor * points.spread)
            return drawn, kind.from_variances(variances)

        def run(start: tuple[Array, Array, Array]) -> Run:
            return self._run(points, Mixture(start[0] if weights is None else weights, *start[1:]))

        # With the means given, only the classic start has anything left to draw.
        is_random = means is None or (covariances is None and method == "classic")
        return best_of_restarts(
            draw_start, run, self.n_init if is_random else 1, means, covariances
        )

    def _last_fit_continued(self, points: Points) -> Run:
        shape = KINDS[self.covariance_type].shape(self.n_components, len(points.origin))
        if (len(self.weights_), self.covariances_.shape) != (self.n_components, shape):
            raise ValueError("warm_start needs the last fit's n_components and covariance_type.")
        start = Mixture(self.weights_, self.means_ - points.origin, self.covariances_)
        return self._run(points, start)

    def _given_start(self, points: Points) -> tuple[Array | None, Array | None, Array | None]:
        """The weights, the means less the origin, and the covariances that the user gave."""
        kind, shape = KINDS[self.covariance_type], (self.n_components, len(points.origin))
        weights = means = covariances = None
        if self.weights_init is not None:
            weights = given.weights(self.weights_init, self.n_components)
        if self.means_init is not None:
            means = given.finite(self.means_init, "means_init", shape) - points.origin
        if self.variances_init is not None:
            covariances = given.finite(
                self.variances_init, "variances_init", shape, kind.shape(*shape)
            )
            is_own_form = covariances.shape == kind.shape(*shape)
            given.check_positive(
                covariances, "variances_init", is_matrices=is_own_form and kind.is_matrices
            )
            covariances = covariances if is_own_form else kind.from_variances(covariances)
        if self.precisions_init is not None:
            precisions = given.finite(self.precisions_init, "precisions_init", kind.shape(*shape))
            given.check_positive(precisions, "precisions_init", is_matrices=kind.is_matrices)
            covariances, _ = kind.invert(precisions)
        return weights, means, covariances

    def _check_settings(self) -> None:
        check_whole(self, "n_components", "n_init", "verbose_interval")
        check_whole(self, "max_iter", least=0)
        check_number(self, "tol", "reg_covar")
        check_number(self, "variance_floor", least=1e-12)
        check_choice(self, "covariance_type", KINDS)
        check_choice(self, "init", ("k-means++", "classic"))
        if self.init_params is not None:
            check_choice(self, "init_params", ("kmeans", "k-means++", "random", "random_from_data"))
        if self.variances_init is not None and self.precisions_init is not None:
            raise ValueError("Give variances_init or precisions_init, not both.")
