"""`GaussianMixture`: EM with restarts, behind scikit-learn's interface."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from latent.arrays import Array, Seed, has_fitted_columns
from latent.blocks import map_blocks, stack_blocks
from latent.estimators import check_choice, check_number, check_whole, warn_unless_converged
from latent.gmm import diagonal, full, given
from latent.gmm.em import climb, sweep
from latent.gmm.mixture import Family, Mixture, as_matrices
from latent.gmm.starts import classic_start, pooled_variances, scattered_means
from latent.gmm.tables import origin_of, point_blocks, spread_of, tabulate
from latent.logspace import most_probable, normalise

_FAMILIES: dict[str, Family] = {"diag": diagonal, "full": full}
_FLOATS = [np.float64, np.float32]


class GaussianMixture(DensityMixin, BaseEstimator):
    """A mixture of K Gaussians in D dimensions, fitted by EM in double precision.

    Shifting or rescaling a feature shifts or rescales the fit and changes nothing else.

    Parameters
    ----------
    n_components : int
        The number of components, K.
    covariance_type : {"full", "diag"}
        Whether features may be correlated within a component.
    n_init : int
        The number of starts. The run with the highest likelihood is kept.
    init : {"k-means++", "classic"}
        "k-means++" starts the means at points that lie far apart, and the variances at those of
        the points about their nearest mean. "classic" draws each mean from a Gaussian centred on
        a random point, and makes each variance a random fraction of the data's.
    weights_init : array (K,), optional
        Positive initial weights that sum to one. By default they are equal.
    means_init : array (K, D), optional
        Initial means, in place of those that `init` chooses.
    variances_init : array (K, D), optional
        Initial variances, in place of those that `init` chooses. With full covariance, this may
        also hold K covariance matrices (K, D, D).
    max_iter : int
        The most iterations for each start.
    tol : float
        EM stops once an iteration gains less than this in mean log-likelihood. With 0 it
        runs all `max_iter` iterations.
    variance_floor : float
        The least variance of a component, as a fraction of the data's; at least 1e-12. The
        default allows a component to be 10,000 times narrower than the data.
    random_state : int, Generator or RandomState, optional
        Makes the starts and `sample` repeatable.

    Attributes
    ----------
    weights_ : array (K,)
    means_ : array (K, D)
    covariances_ : array (K, D, D), or (K, D) if `covariance_type` is "diag"
    log_likelihood_ : array (`n_iter_`,)
        The log-likelihood of all the points after each iteration of the run that was kept.
    n_iter_ : int
    converged_ : bool
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: str = "full",
        n_init: int = 1,
        init: str = "k-means++",
        weights_init: Any = None,
        means_init: Any = None,
        variances_init: Any = None,
        max_iter: int = 500,
        tol: float = 1e-4,
        variance_floor: float = 1e-8,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.n_init = n_init
        self.init = init
        self.weights_init = weights_init
        self.means_init = means_init
        self.variances_init = variances_init
        self.max_iter = max_iter
        self.tol = tol
        self.variance_floor = variance_floor
        self.random_state = random_state

    def fit(self, X: Any, y: None = None) -> Self:
        """Fit the mixture to the points X (N, D)."""
        self._check_settings()
        X = self._points(X, reset=True)
        if len(X) < self.n_components:
            raise ValueError(
                f"Cannot fit n_components={self.n_components} to n_samples={len(X)} points. "
                "Ask for no more components than there are points."
            )
        family = _FAMILIES[self.covariance_type]
        origin = origin_of(X)
        n_moments = self.n_components * (1 + X.shape[1]) * (1 + X.shape[1] if family is full else 2)
        blocks = point_blocks(X, self.n_components, n_moments)
        tables = map_blocks(lambda rows: tabulate(X[rows], origin), blocks)
        spread = spread_of(tables)
        expect = partial(sweep, family, tables)
        maximise = partial(family.m_step, floor=self.variance_floor * spread)
        runs = (
            climb(start, expect, maximise, self.max_iter, self.tol * len(X))
            for start in self._starts(X, origin, spread)
        )
        mixture, log_likelihoods, self.converged_ = max(runs, key=lambda run: run[1][-1])

        self.weights_, centred_means, self.covariances_ = mixture
        self.means_ = centred_means + origin
        self.log_likelihood_ = np.array(log_likelihoods)
        self.n_iter_ = len(log_likelihoods)
        warn_unless_converged(self)
        return self

    def fit_predict(self, X: Any, y: None = None) -> Array:
        """Fit the mixture and return each point's most responsible component (N,)."""
        return self.fit(X).predict(X)

    def predict(self, X: Any) -> Array:
        """Return each point's most responsible component (N,)."""
        return self._map_log_joint(most_probable, X)

    def predict_proba(self, X: Any) -> Array:
        """Return the responsibilities (N, K)."""
        return self._map_log_joint(lambda joints: normalise(joints, out=joints)[0], X)

    def score_samples(self, X: Any) -> Array:
        """Return the log density at each point (N,)."""
        return self._map_log_joint(lambda joints: normalise(joints, out=joints)[1], X)

    def score(self, X: Any, y: None = None) -> float:
        """Return the mean log-likelihood of the points."""
        return float(self.score_samples(X).mean())

    def bic(self, X: Any) -> float:
        """Return the Bayesian information criterion, for which lower is better."""
        log_densities = self.score_samples(X)
        n_components, n_features = self.means_.shape
        n_spreads = (
            n_features * (n_features + 1) // 2 if self.covariances_.ndim == 3 else n_features
        )
        n_parameters = n_components * (1 + n_features + n_spreads) - 1
        return float(n_parameters * np.log(len(log_densities)) - 2 * log_densities.sum())

    def sample(self, n_samples: int = 1) -> tuple[Array, Array]:
        """Return points drawn from the mixture (N, D), and the component of each (N,)."""
        check_is_fitted(self)
        rng = np.random.default_rng(self.random_state)
        labels = rng.choice(len(self.weights_), size=n_samples, p=self.weights_)
        noise = rng.normal(size=(n_samples, self.means_.shape[1]))
        for component, root in enumerate(np.linalg.cholesky(as_matrices(self.covariances_))):
            noise[labels == component] @= root.T
        return self.means_[labels] + noise, labels

    def _map_log_joint(self, step: Callable[[Array], Array], X: Any) -> Array:
        check_is_fitted(self)
        X = self._points(X, reset=False)
        family = _FAMILIES["full" if self.covariances_.ndim == 3 else "diag"]
        origin = self.weights_ @ self.means_
        centred = Mixture(self.weights_, self.means_ - origin, self.covariances_)
        prepared = family.prepare(centred)

        def on_block(rows: slice) -> Array:
            return step(family.log_joint(tabulate(X[rows], origin), *prepared))

        return stack_blocks(on_block, point_blocks(X, len(self.weights_)))

    def _starts(self, X: Array, origin: Array, spread: Array) -> Iterator[Mixture]:
        """Yield each start, about `origin`. What the user gave replaces what `init` would draw."""
        is_full = self.covariance_type == "full"
        shape = (self.n_components, X.shape[1])
        weights = given.weights(self.weights_init, self.n_components)
        given_means = given.means(self.means_init, shape)
        given_variances = given.variances(self.variances_init, shape, allow_matrices=is_full)
        rng = np.random.default_rng(self.random_state)
        # With the means given, only the classic start has anything left to draw.
        is_random = given_means is None or (given_variances is None and self.init == "classic")
        for _ in range(self.n_init if is_random else 1):
            means = None if given_means is None else given_means - origin
            variances = given_variances
            if means is None or variances is None:
                means, drawn = self._draw_start(X - origin, spread, means, rng)
                variances = drawn if variances is None else variances
            yield Mixture(weights, means, as_matrices(variances) if is_full else variances)

    def _draw_start(
        self, X: Array, spread: Array, means: Array | None, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        if self.init == "classic":
            drawn, variances = classic_start(X, self.n_components, rng)
            means = drawn if means is None else means
        else:
            means = scattered_means(X, spread, self.n_components, rng) if means is None else means
            variances = pooled_variances(X, spread, means)
        return means, np.maximum(variances, self.variance_floor * spread)

    def _points(self, X: Any, *, reset: bool) -> Array:
        is_plain = type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype in _FLOATS
        if reset or not (is_plain and has_fitted_columns(self, X)):
            checks = {"dtype": _FLOATS, "ensure_all_finite": False, "skip_check_array": is_plain}
            X = validate_data(self, X, reset=reset, **checks)
        if not np.isfinite(X).all():
            row, column = np.argwhere(~np.isfinite(X))[0]
            raise ValueError(
                f"X[{row}, {column}] is {X[row, column]}, and a Gaussian mixture cannot use NaN "
                "or infinity. Drop such rows or fill in their values."
            )
        return X

    def _check_settings(self) -> None:
        check_whole(self, "n_components", "n_init", "max_iter")
        check_number(self, "tol")
        check_number(self, "variance_floor", least=1e-12)
        check_choice(self, "covariance_type", _FAMILIES)
        check_choice(self, "init", ("k-means++", "classic"))
