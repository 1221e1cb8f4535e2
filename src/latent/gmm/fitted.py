"""What a fitted Gaussian mixture can do: assign, score and draw points."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from latent.arrays import Array, Seed
from latent.blocks import map_blocks
from latent.estimators import has_fitted_columns
from latent.gmm import given
from latent.gmm.kinds import KINDS
from latent.gmm.points import point_blocks
from latent.logspace import most_probable, normalise

_FLOATS = [np.float64, np.float32]


class FittedMixture(DensityMixin, BaseEstimator):
    """The methods of `GaussianMixture` that need only its weights, means and covariances."""

    covariance_type: str
    random_state: Seed
    weights_: Array
    means_: Array
    covariances_: Array

    def predict(self, X: Any) -> Array:
        """Return each point's most responsible component (N,)."""
        return self._map_log_joint(most_probable, X)

    def predict_proba(self, X: Any) -> Array:
        """Return the responsibilities (N, K)."""
        return self._map_log_joint(lambda joints: normalise(joints, out=joints)[0], X)

    def score_samples(self, X: Any) -> Array:
        """Return the log density at each point (N,)."""
        return self._map_log_joint(lambda joints: normalise(joints, out=joints)[1], X)

    def score(self, X: Any, y: None = None, sample_weight: Any = None) -> float:
        """Return the mean log-likelihood of the points."""
        log_likelihood, n_points = self._log_likelihood(X, sample_weight)
        return log_likelihood / n_points

    def bic(self, X: Any, sample_weight: Any = None) -> float:
        """Return the Bayesian information criterion, for which lower is better."""
        log_likelihood, n_points = self._log_likelihood(X, sample_weight)
        return float(self._n_parameters() * np.log(n_points) - 2 * log_likelihood)

    def aic(self, X: Any, sample_weight: Any = None) -> float:
        """Return the Akaike information criterion, for which lower is better."""
        log_likelihood, _ = self._log_likelihood(X, sample_weight)
        return 2 * self._n_parameters() - 2 * log_likelihood

    def sample(self, n_samples: int = 1) -> tuple[Array, Array]:
        """Return points drawn from the mixture (N, D), and the component of each (N,)."""
        check_is_fitted(self)
        check_scalar(n_samples, "n_samples", (int, np.integer), min_val=1)
        rng = np.random.default_rng(self.random_state)
        labels = rng.choice(len(self.weights_), size=n_samples, p=self.weights_)
        noise = rng.normal(size=(n_samples, self.means_.shape[1]))
        if KINDS[self.covariance_type].is_matrices:
            roots = np.linalg.cholesky(self.covariances_)
            for k in range(len(self.weights_)):
                noise[labels == k] @= roots.T if roots.ndim == 2 else roots[k].T
        else:
            noise *= np.sqrt(self.covariances_).reshape(len(self.weights_), -1)[labels]
        return self.means_[labels] + noise, labels

    def _n_parameters(self) -> int:
        return KINDS[self.covariance_type].n_parameters(*self.means_.shape)

    def _log_likelihood(self, X: Any, sample_weight: Any) -> tuple[float, float]:
        """The log-likelihood of all the points, and how many they count for."""
        log_densities = self.score_samples(X)
        if sample_weight is None:
            return float(log_densities.sum()), len(log_densities)
        weights = given.sample_weight(sample_weight, len(log_densities))
        return float(weights @ log_densities), float(weights.sum())

    def _map_log_joint(self, step: Callable[[Array], Array], X: Any) -> Array:
        if not hasattr(self, "means_"):
            check_is_fitted(self, "means_")
        X, kind = self._as_floats(X, reset=False), KINDS[self.covariance_type]
        mixture = self.weights_, self.means_, self.covariances_

        def on_block(rows: slice) -> Array:
            with np.errstate(invalid="ignore"):
                log_joints = kind.family.log_joint(X[rows], *mixture)
            # A NaN or an infinity in X shows in any one column, which is quicker to search than X.
            if not np.isfinite(log_joints[:, self.weights_.argmax()]).all():
                given.check_points(X)
            return step(log_joints)

        return np.concatenate(map_blocks(on_block, point_blocks(X, len(self.weights_), kind)))

    def _as_floats(self, X: Any, *, reset: bool) -> Array:
        is_plain = type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype in _FLOATS
        if reset or not (is_plain and has_fitted_columns(self, X)):
            checks = {"dtype": _FLOATS, "ensure_all_finite": False, "skip_check_array": is_plain}
            X = validate_data(self, X, reset=reset, **checks)
        return X
