"""Probes and comparisons for three common kinds of answer: an estimator, a figure and a sampler."""

from collections.abc import Callable, Sequence
from typing import Any
from unittest.mock import patch

import numpy as np

from .compare import Wrong

__all__ = [
    "draw_many",
    "fit_and_predict",
    "read_figure",
    "same_distribution",
    "same_labels",
    "same_legend",
    "same_points",
]

#: The chance that one case rejects a right sampler is below this.
FALSE_ALARM = 1e-8
#: The points (N, 2) of one line, scatter plot or set of bars.
Series = np.ndarray


def fit_and_predict(
    answer: Callable[..., Any],
    settings: dict[str, Any],
    training: tuple[Any, ...],
    X_new: Any,
    attributes: Sequence[str],
) -> tuple[Any, ...]:
    """Make your class with `settings`, fit it to `training`, and predict `X_new`."""
    model = answer(**settings)
    model.fit(*training)
    return model.predict(X_new), *(getattr(model, name, None) for name in attributes)


def read_figure(answer: Callable[..., Any], **inputs: Any) -> tuple[Any, Any, Any]:
    """Call your function, and read each panel's points, axis labels and legend from its figure."""
    import matplotlib.pyplot as plt

    open_before = set(plt.get_fignums())
    with plt.ioff(), patch.object(plt, "show"):  # Showing a figure would also close it.
        try:
            plt.figure()
            returned = answer(*inputs.values())
            figure = getattr(returned, "figure", None) or plt.gcf()
            panels = [axes for axes in figure.axes if _series(axes)]
            return (
                [[points for _, points in _series(axes)] for axes in panels],
                [[axes.get_xlabel(), axes.get_ylabel(), axes.get_title()] for axes in panels],
                [_legend(axes) for axes in panels],
            )
        finally:
            for number in set(plt.get_fignums()) - open_before:
                plt.close(number)


def _series(axes: Any) -> list[tuple[str, Series]]:
    """Each line, scatter plot and set of bars, with its label. Guide lines hold no data."""
    data = axes.transData
    found = [(line, line.get_xydata()) for line in axes.lines if line.get_transform() is data]
    found += [(d, d.get_offsets()) for d in axes.collections if d.get_offset_transform() is data]
    for bars in (group for group in axes.containers if hasattr(group, "datavalues")):
        across = int(bars.orientation == "horizontal")
        centres = [bar.get_center()[across] for bar in bars]
        found.append((bars, np.column_stack([centres, bars.datavalues])))
    return [(str(artist.get_label()), np.array(points, float)) for artist, points in found]


def _legend(axes: Any) -> list[tuple[str, Series]]:
    """Each entry of the legend, with the points of the series that it stands for."""
    series, entries = _series(axes), []
    by_label = dict(series)
    for legend in filter(None, (axes.get_legend(), *axes.figure.legends)):
        for place, (text, handle) in enumerate(
            zip(legend.texts, legend.legend_handles, strict=True)
        ):
            # A line's handle keeps its own label. Texts given to `legend` go by their order.
            labels = [label for label in (handle.get_label(), text.get_text()) if label in by_label]
            if labels or place < len(series):
                entries.append(
                    (text.get_text(), by_label[labels[0]] if labels else series[place][1])
                )
    return entries


def same_points(got: Any, expected: Any, inputs: Any) -> None:
    """Each panel must show the same series of points, in any order, as lines, dots or bars."""
    if len(got) != len(expected):
        raise Wrong("Your figure has the wrong number of panels with data.", symptom="shape")
    for own, wanted in zip(got, expected, strict=True):
        if len(own) != len(wanted):
            raise Wrong("Your figure has the wrong number of series of data.", symptom="shape")
        if not all(any(_is_same(mine, points) for mine in own) for points in wanted):
            is_swapped = all(any(_is_same(m[:, ::-1], points) for m in own) for points in wanted)
            raise Wrong(
                "Your figure has x and y swapped."
                if is_swapped
                else "Your figure shows the wrong points."
            )


def same_labels(got: Any, expected: Any, inputs: Any) -> None:
    """The axes and the title must have the words that the question names, in any letter case."""
    for own, wanted in _panels(got, expected):
        for place, text, words in zip(("x label", "y label", "title"), own, wanted, strict=True):
            if not _has_words(text, words):
                raise Wrong(f"Your figure's {place} is missing, or is not the one asked for.")


def same_legend(got: Any, expected: Any, inputs: Any) -> None:
    """The legend must have each entry that the question names, and not for another's points."""
    for own, wanted in _panels(got, expected):
        for words, points in wanted:
            entries = [mine for text, mine in own if _has_words(text, words)]
            if not entries:
                raise Wrong("Your figure has no legend, or it lacks an entry.")
            others = [other for _, other in wanted if not _is_same(other, points)]
            if all(any(_is_same(mine, other) for other in others) for mine in entries):
                raise Wrong("Your legend gives one series the label of another.")


def _panels(got: Any, expected: Any) -> Any:
    if len(got) < len(expected):
        raise Wrong("Your figure lacks a panel with data.", symptom="shape")
    return zip(got, expected, strict=False)


def _is_same(own: Series, wanted: Series) -> bool:
    def ordered(points: Series) -> Series:
        return points[np.lexsort(points.astype(np.float32).T)]  # Rounding must not break ties.

    return own.shape == wanted.shape and np.allclose(ordered(own), ordered(wanted), equal_nan=True)


def _has_words(text: str, words: str) -> bool:
    return " ".join(words.casefold().split()) in " ".join(text.casefold().split())


def draw_many(answer: Callable[..., Any], seed: int, n_draws: int, **inputs: Any) -> np.ndarray:
    """Call your function `n_draws` times, with one random generator as its last argument."""
    rng = np.random.default_rng(seed)
    return np.array([answer(*inputs.values(), rng) for _ in range(n_draws)], float)


def same_distribution(got: Any, expected: Any, inputs: Any) -> None:
    """At each of many values, the number of draws up to it must be likely under the exact CDF."""
    from scipy.stats import binom

    n_draws, values, cdf = inputs["n_draws"], expected["values"], expected["cdf"]
    if np.size(got) != n_draws:
        raise Wrong("Your function should return one number.", symptom="shape")
    if not np.isfinite(got).all():
        raise Wrong("Your function returns None, NaN or an infinity.", symptom="nan")
    draws, (lowest, highest) = np.sort(got, axis=None), expected["support"]
    if draws[0] < lowest or draws[-1] > highest or (expected["is_discrete"] and (draws % 1).any()):
        raise Wrong("Your function draws values that the distribution never takes.")

    counts, level = draws.searchsorted(values, side="right"), FALSE_ALARM / (2 * len(values))
    too_few = binom.cdf(counts, n_draws, cdf) < level
    too_many = binom.sf(counts - 1, n_draws, cdf) < level
    if too_few.any() or too_many.any():
        worst = np.argmax(abs(counts / n_draws - cdf) * (too_few | too_many))
        raise Wrong(
            "Your draws do not follow the right distribution.",
            f"{counts[worst] / n_draws:.2%} of them are at most {values[worst]:.4g}, "
            f"where {cdf[worst]:.2%} should be.",
        )
