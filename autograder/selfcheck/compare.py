"""Comparing a result with the expected one."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np

from .frames import is_labelled
from .plain import is_sparse

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
#: The ways in which an answer can fail a check. A hint names those that it is about.
SYMPTOMS = ("values", "nan", "shape", "form", "error", "time", "memory")


@dataclass(frozen=True)
class Comparison:
    """Two arrays that `close` was asked about, and its tolerances."""

    what: str
    got: np.ndarray
    expected: np.ndarray
    rtol: float
    atol: float

    def agreement(self, values: Any) -> np.ndarray:
        """Where `values`, of the expected shape, are the expected ones."""
        if self.expected.dtype.kind in "biufc":
            return np.isclose(values, self.expected, self.rtol, self.atol, equal_nan=True)
        both_missing = (values != values) & (self.expected != self.expected)
        return np.asarray((values == self.expected) | both_missing)

    @property
    def tolerance_used(self) -> float:
        """The largest error, as a share of the error that is allowed."""
        if self.expected.dtype.kind != "f" or self.got.dtype.kind not in "iuf":
            return 0.0
        with np.errstate(all="ignore"):
            used = abs(self.got - self.expected) / (self.atol + self.rtol * abs(self.expected))
        return float(np.nan_to_num(used).max(initial=0))

    def fits(self, values: Any) -> bool:
        """Whether `values` would have been right."""
        return np.shape(values) == self.expected.shape and bool(self.agreement(values).all())


class Wrong(Exception):
    """Why a result is wrong.

    The message is shown for hidden cases too, so it holds no input, result or expected value.
    `detail` may: only the self-check shows it. `symptom` is one of `SYMPTOMS`.
    """

    def __init__(self, message: str, detail: str = "", symptom: str = "values") -> None:
        super().__init__(message)
        self.detail, self.symptom = detail, symptom


_NOTED: ContextVar[list[Comparison] | None] = ContextVar("comparisons", default=None)


@contextlib.contextmanager
def noting() -> Iterator[list[Comparison]]:
    """Collect what `close` compares, so that a question's own comparison can be explained too."""
    noted: list[Comparison] = []
    token = _NOTED.set(noted)
    try:
        yield noted
    finally:
        _NOTED.reset(token)


def close(
    got: Any,
    expected: Any,
    *,
    rtol: float = 1e-6,
    atol: float = 1e-9,
    what: str = "Your result",
    any_row_order: bool = False,
) -> None:
    """Raise `Wrong` unless `got` equals `expected` up to rounding.

    An expected tuple stands for several results. Lists, arrays and sparse matrices are
    interchangeable, except that a result must be sparse where the expected one is. A frame or a
    series must have the expected labels: its columns in any order, and its rows in the expected
    order unless `any_row_order`.
    """
    options: dict[str, Any] = {"rtol": rtol, "atol": atol, "any_row_order": any_row_order}
    if got is None and expected is not None:
        raise missing(what)
    if is_labelled(expected):
        _close_labelled(got, expected, what, **options)
    elif isinstance(expected, dict):
        if not isinstance(got, dict) or got.keys() != expected.keys():
            raise Wrong(f"{what} is not a dictionary with the right keys.", symptom="form")
        for key in expected:
            with _located(f"At the key {key!r}."):
                close(got[key], expected[key], what=what, **options)
    elif isinstance(expected, tuple):
        require_parts(got, len(expected), what)
        for index, (part, expected_part) in enumerate(zip(got, expected, strict=True)):
            close(part, expected_part, what=nth_part(index, what), **options)
    elif isinstance(expected, list) and not all(np.isscalar(item) for item in expected):
        if not _has_length(got, len(expected)):
            raise Wrong(f"{what} has the wrong length.", f"It should be {len(expected)}.", "shape")
        for index, (item, expected_item) in enumerate(zip(got, expected, strict=True)):
            with _located(f"In item {index}."):
                close(item, expected_item, what=what, **options)
    elif expected is None or isinstance(expected, str | set):
        if type(got) is not type(expected) or got != expected:
            raise Wrong(f"{what} is not the right one.")
    else:
        _close_arrays(got, expected, rtol, atol, what)


def missing(what: str) -> Wrong:
    """The fault of a result that is None."""
    return Wrong(f"{what} is None. Is a `return` missing?", symptom="form")


def require_parts(got: Any, number: int, what: str) -> None:
    """Raise `Wrong` unless `got` has `number` parts."""
    if not _has_length(got, number):
        message = f"{what} should have {number} parts, as the docstring lists them."
        raise Wrong(message, symptom="form")


def nth_part(index: int, what: str) -> str:
    """What a part is called when its question gives it no name."""
    which = f"The {ORDINALS[index]} part" if index < len(ORDINALS) else f"Part {index + 1}"
    return f"{which} of {what[0].lower()}{what[1:]}"


@contextlib.contextmanager
def _located(where: str) -> Iterator[None]:
    try:
        yield
    except Wrong as wrong:
        wrong.detail = f"{where} {wrong.detail}".strip()
        raise


def _has_length(value: Any, length: int) -> bool:
    is_sequence = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim)
    return bool(is_sequence) and len(value) == length


def _close_labelled(
    got: Any, expected: Any, what: str, rtol: float, atol: float, any_row_order: bool
) -> None:
    if type(got) is not type(expected):
        kind = type(expected).__name__
        raise Wrong(f"{what} should be a pandas {kind}, with its labels.", symptom="form")
    for axis, noun in zip(range(expected.ndim), ("row", "column"), strict=False):
        own, wanted = got.axes[axis], expected.axes[axis]
        if own.equals(wanted):
            continue
        detail = f"They begin {list(own[:8])}, and should begin {list(wanted[:8])}."
        if len(own) != len(wanted) or not wanted.is_unique or set(own) != set(wanted):
            raise Wrong(f"{what} has the wrong {noun} labels.", detail, "shape")
        if noun == "row" and not any_row_order:
            raise Wrong(f"{what} has the right row labels, in the wrong order.", detail)
        got = got.reindex(**{("index", "columns")[axis]: wanted})
    if expected.ndim == 1:
        return _close_arrays(_values(got), _values(expected), rtol, atol, what)
    if all(_values(column).dtype.kind in "iuf" for _, column in expected.items()):
        own, wanted = (np.transpose([_values(c) for _, c in f.items()]) for f in (got, expected))
        return _close_arrays(own, wanted, rtol, atol, what)
    for (_, own), (label, wanted) in zip(got.items(), expected.items(), strict=True):
        with _located(f"In the column {label!r}."):
            _close_arrays(_values(own), _values(wanted), rtol, atol, what)


def _values(series: Any) -> np.ndarray:
    """A column as an array, with NaN for every way of marking a missing value."""
    series = series.astype(object).where(series.notna(), np.nan).infer_objects()
    return series.to_numpy(None if series.dtype.kind in "biufc" else object)


def _close_arrays(got: Any, expected: Any, rtol: float, atol: float, what: str) -> None:
    if is_sparse(expected) and not is_sparse(got):
        raise Wrong(f"{what} should be a sparse matrix.", symptom="form")
    shape, expected_shape = np.shape(got), np.shape(expected)
    is_misshapen = shape != expected_shape and not (expected_shape == () and set(shape) == {1})
    wrong_shape = Wrong(
        f"{what} has the wrong shape.", f"It is {shape}, not {expected_shape}.", "shape"
    )
    # A large count matrix is never made dense.
    if any(is_sparse(side) and np.prod(side.shape) > 10**5 for side in (got, expected)):
        if is_misshapen:
            raise wrong_shape
        if is_sparse(expected):
            places = (abs(got) + abs(expected)).nonzero()
            if not places[0].size:
                return
            got, expected = got[places], expected[places]
    got, expected = (np.asarray(x.toarray() if is_sparse(x) else x) for x in (got, expected))
    got = got if is_misshapen else got.reshape(expected.shape)
    comparison = Comparison(what, got, expected, rtol, atol)
    if (noted := _NOTED.get()) is not None:
        noted.append(comparison)
    if is_misshapen:
        raise wrong_shape
    differs = ~comparison.agreement(got)
    if got.dtype.kind in "fc" and not np.isfinite(got[differs]).all():
        detail = _first_difference(comparison, differs & ~np.isfinite(got))
        raise Wrong(f"{what} holds NaN or an infinity where it should not.", detail, "nan")
    if differs.any():
        raise Wrong(f"{what} has the wrong values.", _first_difference(comparison, differs))


def _first_difference(comparison: Comparison, differs: np.ndarray) -> str:
    """Where the arrays differ, and by how much."""
    got, expected = comparison.got, comparison.expected
    gaps = np.zeros(got.shape)
    if {got.dtype.kind, expected.dtype.kind} <= set("iuf"):
        with np.errstate(all="ignore"):
            gaps = np.nan_to_num(abs(got.astype(float) - expected), nan=0, posinf=0)
    place = np.unravel_index(np.where(differs, gaps, -1).argmax(), got.shape)
    own, wanted = (
        f"{side[place]:.9g}" if side.dtype.kind == "f" else repr(side.item(place))
        for side in (got, expected)
    )
    values = f"{own}, not {wanted}" + (f" (off by {gaps[place]:.3g})." if gaps[place] else ".")
    if not got.ndim:
        return f"It is {values}"
    which = "The furthest" if gaps[place] else "The first"
    count = f"{differs.sum()} of {differs.size} entries {'are' if differs.sum() > 1 else 'is'}"
    return f"{count} wrong. {which}, at {[int(i) for i in place]}, is {values}"
