"""What the estimators share: checks of their input and their settings, and a warning."""

import math
import warnings
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from latent.arrays import Array, Counts

#: The types of counts that are used as they are. Any other becomes the first.
_COUNT_TYPES = [np.float64, np.float32, np.int64, np.int32]


class CountEstimator(BaseEstimator):
    """An estimator whose input is counts: dense or sparse, and never negative."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def _counts(self, X: Any, *, reset: bool = False, dtype: type = np.float64) -> Counts:
        """Return `X` as a CSR matrix that stores each non-zero once, and no zero."""
        counts = sparse.csr_array(self._checked_counts(X, reset=reset), dtype=dtype)
        if not (counts.has_canonical_format and counts.data.all()):
            counts = counts.copy()  # The caller's matrix stays as it was.
            counts.sum_duplicates()
            counts.eliminate_zeros()
        return counts

    def _checked_counts(self, X: Any, *, reset: bool = False) -> Counts:
        """Return `X` as a CSR matrix whose entries may repeat. `reset` begins a new fit."""
        if not reset:
            check_is_fitted(self, "components_")
            if _is_sound(X) and has_fitted_columns(self, X):
                return X
        X = validate_data(self, X, accept_sparse="csr", dtype="numeric", reset=reset)
        check_non_negative(X, type(self).__name__)
        return sparse.csr_array(X, dtype=X.dtype if X.dtype in _COUNT_TYPES else _COUNT_TYPES[0])


def _is_sound(X: Any) -> bool:
    if not (sparse.issparse(X) and X.format == "csr" and X.dtype in _COUNT_TYPES):
        return False
    # A negative entry or a NaN would move the minimum off 0.
    return X.data.min(initial=0) == 0 and (X.dtype.kind == "i" or X.data.max(initial=0) < np.inf)


def has_fitted_columns(estimator: Any, X: Array | Counts) -> bool:
    """Whether `X` has some rows, and the unnamed columns that `fit` saw.

    scikit-learn's checks take longer than a small prediction, so a sound matrix is spared them.
    """
    is_table = X.shape[1:] == (getattr(estimator, "n_features_in_", None),) and X.shape[0] > 0
    return is_table and not hasattr(estimator, "feature_names_in_")


def check_whole(estimator: BaseEstimator, *names: str, least: int = 1) -> None:
    """Refuse each of the named settings unless it is a whole number of `least` or more."""
    for name in names:
        if isinstance(value := getattr(estimator, name), bool):  # Python counts it as an integer.
            raise TypeError(f"{name} must be a whole number, not {value}.")
        check_scalar(value, name, Integral, min_val=least)


def check_number(
    estimator: BaseEstimator, *names: str, least: float = 0, most: float = math.inf
) -> None:
    """Refuse each of the named settings unless it is one finite number from `least` to `most`."""
    for name in names:
        value = getattr(estimator, name)
        if not (isinstance(value, Real) and math.isfinite(value) and least <= float(value) <= most):
            span = f"from {least:g} to {most:g}" if most < math.inf else f"of {least:g} or more"
            raise ValueError(f"{name} must be one finite number {span}, not {value!r}.")


def check_choice(
    estimator: BaseEstimator, name: str, choices: Collection[str], advice: str = ""
) -> None:
    """Refuse the named setting unless it is one of `choices`. `advice` ends the message."""
    value = getattr(estimator, name)
    if not (isinstance(value, str) and value in choices):
        *others, last = map(repr, choices)
        message = f"{name} must be {', '.join(others)} or {last}, not {value!r}. {advice}"
        raise ValueError(message.rstrip())


def warn_unless_converged(estimator: Any) -> None:
    """Warn the caller of `fit` if `max_iter` stopped a fit that `tol` was meant to stop."""
    if estimator.tol > 0 and not estimator.converged_:
        warnings.warn(
            f"{type(estimator).__name__} was still improving after max_iter={estimator.max_iter} "
            "iterations. Raise max_iter or tol, or set tol=0 to ask for exactly that many.",
            ConvergenceWarning,
            stacklevel=3,
        )
