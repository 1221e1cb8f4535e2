"""Ways in which wrong numbers are related to the right ones, whatever the question.

Each pattern is given every comparison that bears on it, and speaks only if it holds in them all.
Its sentence is fixed text, fit for feedback. Numbers go in the detail, for the self-check alone.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from .compare import Comparison

Comparisons = Sequence[Comparison]
LINES = {-1: "row", 0: "column"}

#: What is said of a result -> the change that would make it right.
REPAIRS: dict[str, Callable[[np.ndarray], Any]] = {
    "It is the transpose of the right one: rows and columns are exchanged.": np.transpose,
    "Its values are right, but it has an axis of length 1 too many.": np.squeeze,
    "Its values are right, but they should be in one flat array.": np.ravel,
    "It is the negative of the right one: every sign is reversed.": lambda got: -1.0 * got,
    "It is the right one in reverse order.": lambda got: got[::-1] if got.ndim else None,
    "It is the exponential of the right one: a logarithm is missing.": np.log,
    "It is the logarithm of the right one.": np.exp,
    "It is the square of the right one: a square root is missing.": np.sqrt,
    "It is the square root of the right one.": np.square,
    "It is one over the right one: a ratio is upside down.": lambda got: 1 / got,
}


class Pattern(NamedTuple):
    """A true sentence about a wrong result, and the numbers behind it."""

    sentence: str
    detail: str = ""


def find_pattern(comparisons: Comparisons) -> Pattern | None:
    """The most telling pattern that holds in all the comparisons. The first one is a failure."""
    sides = [side for c in comparisons for side in (c.got, c.expected)]
    if not sides or any(side.dtype.kind not in "biuf" or not side.size for side in sides):
        return None
    finders = [_repairs]
    if all(c.got.shape == c.expected.shape for c in comparisons):
        finders += [_integers, _zeros, _normalisation, _constants, _order]
    with np.errstate(all="ignore"):
        return next((pattern for find in finders for pattern in find(comparisons)), None)


def _distinct(values: np.ndarray) -> int:
    return len(np.unique(values[np.isfinite(values) & (values != 0)]))


def _repairs(comparisons: Comparisons) -> Iterator[Pattern]:
    # One number that fits may be a coincidence, as 4 is both twice 2 and its square.
    if _distinct(np.concatenate([c.expected.ravel() for c in comparisons])) > 1:
        for sentence, repair in REPAIRS.items():
            repaired = [(c, repair(c.got.astype(float))) for c in comparisons]
            if all(values is not None and c.fits(values) for c, values in repaired):
                yield Pattern(sentence)


def _integers(comparisons: Comparisons) -> Iterator[Pattern]:
    fractional = [c for c in comparisons if (c.expected % 1 > 0).any()]
    if not fractional or fractional[0] is not comparisons[0]:
        return
    if all(c.got.dtype.kind in "iu" for c in fractional):
        yield Pattern("It has an integer dtype, which cannot hold the fractions that it needs.")
    for cut in (np.trunc, np.floor):
        if all(c.got.any() and np.array_equal(c.got, cut(c.expected)) for c in fractional):
            yield Pattern("Its fractions are cut off, as by `//` or by an array of integers.")


def _zeros(comparisons: Comparisons) -> Iterator[Pattern]:
    if all(c.got.ndim == 2 and not c.got.any() for c in comparisons):
        yield Pattern(
            "All its entries are zero. Do its values underflow, or are they written to a copy, as "
            "by `a[rows][:, columns] = x`?"
        )


def _normalisation(comparisons: Comparisons) -> Iterator[Pattern]:
    if not (dimensions := min(c.got.ndim for c in comparisons)):
        return
    totals: dict[int | None, str] = {None: "its entries"}
    if dimensions > 1:
        totals |= {axis: f"each {line}" for axis, line in LINES.items()}
    for scale, of in ((np.asarray, ""), (np.exp, "the exponentials of ")):
        own, wanted = (
            [scale(getattr(c, side).astype(float)) for c in comparisons]
            for side in ("got", "expected")
        )
        for axis, name in totals.items():
            if not _sum_to_one(wanted, axis) or _sum_to_one(own[:1], axis):
                continue
            for other in totals:
                if other != axis and _sum_to_one(own, other):
                    yield Pattern(
                        f"It is normalised along the wrong axis: {of}{name} should sum to 1, "
                        f"not {of}{totals[other]}."
                    )
            if all(
                np.allclose(values / values.sum(axis, keepdims=True), right, 1e-4, 1e-9)
                for values, right in zip(own, wanted, strict=True)
            ):
                yield Pattern(
                    f"Its proportions are right, but it is not normalised: {of}{name} should "
                    "sum to 1."
                )


def _sum_to_one(arrays: Sequence[np.ndarray], axis: int | None) -> bool:
    return all(np.allclose(array.sum(axis), 1) for array in arrays)


def _constants(comparisons: Comparisons) -> Iterator[Pattern]:
    """The result is the right one times, or plus, something that does not vary."""
    kinds = (("times", "factor", np.divide), ("plus", "offset", np.subtract))
    pooled = np.concatenate([c.expected.ravel() for c in comparisons])
    for word, noun, undo in kinds:
        constant = _constant(comparisons[0], undo, None)
        if _distinct(pooled) > 1 and all(c.fits(undo(c.got, constant)) for c in comparisons):
            yield Pattern(f"It is the right one {word} a constant.", _named(noun, constant.item()))
    for axis in (None, *LINES):
        lines = [
            line
            for c in comparisons
            if axis is None or c.got.ndim == 2
            for line in ([c.expected] if axis is None else np.moveaxis(c.expected, axis, -1))
        ]
        # With fewer values than this, some factor or offset would fit any result.
        if sum(max(_distinct(line) - 1, 0) for line in lines) < 2:
            continue
        for word, noun, undo in kinds:
            if not all(
                (axis is None or c.got.ndim == 2)
                and not c.fits(c.got)
                and c.fits(undo(c.got, _constant(c, undo, axis)))
                for c in comparisons
            ):
                continue
            if axis is None:
                yield Pattern(
                    f"All its entries are off by the same {noun}, which depends on the input.",
                    _named(noun, _constant(comparisons[0], undo, None).item()),
                )
            else:
                yield Pattern(f"Each {LINES[axis]} is the right one {word} a number of its own.")


def _constant(comparison: Comparison, undo: np.ufunc, axis: int | None) -> np.ndarray:
    """The factor or offset at the largest finite entry, where rounding matters least."""
    got, expected = (
        side.astype(float).ravel() if axis is None else side.astype(float)
        for side in (comparison.got, comparison.expected)
    )
    place = np.where(np.isfinite(expected), abs(expected), -1).argmax(axis or 0, keepdims=True)
    constant = np.take_along_axis(undo(got, expected), place, axis or 0)
    constant = np.where(np.isnan(constant), 1, constant)
    return constant.reshape(()) if axis is None else constant


def _named(noun: str, number: float) -> str:
    ratio = Fraction(number).limit_denominator(200)
    is_ratio = ratio.denominator > 1 and np.isclose(float(ratio), number, rtol=1e-8, atol=0)
    return f"The {noun} is {number:.6g}{f', or {ratio}' if is_ratio else ''}."


def _order(comparisons: Comparisons) -> Iterator[Pattern]:
    if _distinct(comparisons[0].expected) > 2 and all(
        np.allclose(np.sort(c.got, None), np.sort(c.expected, None), c.rtol, c.atol)
        for c in comparisons
    ):
        yield Pattern("It holds the right values, in the wrong order.")


def wrong_axis(shapes: Sequence[tuple[Comparison, dict[str, Any]]]) -> Pattern | None:
    """A vector that runs along the other side of a table among the inputs, in every case."""
    for name in shapes[0][1] if shapes else ():
        for step, own, wanted in ((1, "row", "column"), (-1, "column", "row")):
            if all(
                c.got.ndim == 1
                and (c.got.shape + c.expected.shape)[::step]
                == getattr(inputs.get(name), "shape", 0)
                for c, inputs in shapes
            ) and any(c.got.shape != c.expected.shape for c, _ in shapes):
                return Pattern(
                    f"It runs along the wrong axis: it has an entry for each {own} of `{name}`, "
                    f"and should have one for each {wanted}."
                )
    return None
