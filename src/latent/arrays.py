"""The names of array types, the checks of counts, and the layouts that compiled loops prefer."""

import inspect
from collections.abc import Callable
from functools import lru_cache, wraps
from math import prod
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_non_negative, validate_data

Array: TypeAlias = NDArray[Any]
Counts: TypeAlias = sparse.csr_array
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None
Step = TypeVar("Step", bound=Callable[..., Any])

#: The types that compiled loops read as they are. Any other becomes the first.
_COUNT_TYPES = [np.float64, np.float32, np.int64, np.int32]
_LINE_BYTES = 64


def shapes(**axes: str) -> Callable[[Step], Step]:
    """Make a step take arrays of floats, and refuse those that do not have the given axes.

    Each argument has a letter for each axis, as in `X="ND"`. One letter means one length.
    """

    @lru_cache
    def check(*given: tuple[int, ...]) -> None:
        lengths: dict[str, int] = {}
        for (name, letters), shape in zip(axes.items(), given, strict=True):
            lengths = dict(zip(letters, shape, strict=False)) | lengths
            if shape != tuple(lengths.get(letter) for letter in letters):
                known = ", ".join(f"{letter} = {length}" for letter, length in lengths.items())
                raise ValueError(
                    f"{name} has shape {shape}, but must be ({', '.join(letters)}), with {known}."
                )

    def decorate(step: Any) -> Any:
        @wraps(step)
        def checked(*values: Any, **named: Any) -> Any:
            if named or len(values) != len(axes):
                values = inspect.signature(step).bind(*values, **named).args
            arrays = [np.asarray(value, np.float64) for value in values]
            check(*[array.shape for array in arrays])
            return step(*arrays)

        return checked

    return decorate


def as_counts(estimator: BaseEstimator, X: Any, *, reset: bool, dtype: type = np.float64) -> Counts:
    """Return dense or sparse `X` as a CSR matrix that stores each non-zero once, and no zero.

    `reset` is true in `fit`, which records the number of columns, and false afterwards.
    """
    X = checked_counts(estimator, X, reset=reset)
    counts = sparse.csr_array(X, dtype=dtype)
    if not (counts.has_canonical_format and counts.data.all()):
        counts = counts.copy()  # The caller's matrix stays as it was.
        counts.sum_duplicates()
        counts.eliminate_zeros()
    return counts


def checked_counts(estimator: BaseEstimator, X: Any, *, reset: bool) -> Counts:
    """Return `X` as a CSR matrix of finite numbers, none negative. Entries may repeat."""
    if not reset and _is_sound(X) and has_fitted_columns(estimator, X):
        return X
    X = validate_data(estimator, X, accept_sparse="csr", dtype="numeric", reset=reset)
    check_non_negative(X, type(estimator).__name__)
    return sparse.csr_array(X, dtype=X.dtype if X.dtype in _COUNT_TYPES else _COUNT_TYPES[0])


def has_fitted_columns(estimator: Any, X: Array | Counts) -> bool:
    """Whether `X` has some rows, and the unnamed columns that `fit` saw.

    scikit-learn's checks take longer than a small prediction, so a sound matrix is spared them.
    """
    is_table = X.shape[1:] == (getattr(estimator, "n_features_in_", None),) and X.shape[0] > 0
    return is_table and not hasattr(estimator, "feature_names_in_")


def unsigned(indices: Array) -> Array:
    """Return a view that spares a compiled loop Python's test for a negative index."""
    return indices.view(f"u{indices.itemsize}")


def aligned_table(shape: tuple[int, ...], dtype: type = np.float64) -> Array:
    """Return an empty table that starts at a cache line. Loops along short rows gain a tenth."""
    memory: Array = np.empty(prod(shape) + _LINE_BYTES, dtype)
    start = -memory.ctypes.data % _LINE_BYTES // memory.itemsize
    return memory[start : start + prod(shape)].reshape(shape)


def _is_sound(X: Any) -> bool:
    if not (sparse.issparse(X) and X.format == "csr" and X.dtype in _COUNT_TYPES):
        return False
    # A negative entry or a NaN would move the minimum off 0.
    return X.data.min(initial=0) == 0 and (X.dtype.kind == "i" or X.data.max(initial=0) < np.inf)
