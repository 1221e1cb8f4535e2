"""The flow diagram of an alignment, and its number of paths against K."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.ticker import MaxNLocator

from latent.arrays import Array
from latent.figures import COLOURS

HALF_WIDTH = 0.2
PALETTE = to_rgba_array([*COLOURS[:-1], "#332288", "#882255", "#888888"])


def draw_flow(
    topics: pd.DataFrame, weights: pd.DataFrame, words: list[list[str]],
    ax: Axes | None, colour_by: str, min_weight: float,
) -> Axes:  # fmt: skip
    """Draw an alignment's `topics` as boxes and `weights` as ribbons; `words` label the last."""
    if colour_by not in ("path", "topic", "coherence", "refinement"):
        raise ValueError(
            f"colour_by must be 'path', 'topic', 'coherence' or 'refinement', not {colour_by!r}."
        )
    ax = ax or plt.subplots()[1]
    sizes = np.bincount(topics["m"])
    m, height = topics["m"].to_numpy(), topics["prop"].to_numpy()
    top = ((topics["k"] + 1) / (sizes[m] + 1) + topics.groupby("m")["prop"].cumsum()).to_numpy()
    bottom, colours = top - height, _colours(topics, colour_by, ax)
    boxes = _bands(m - HALF_WIDTH, bottom, m + HALF_WIDTH, bottom, height)

    # The table is sorted by source and then by target, which is the order of stacking at both ends.
    edges = weights[weights["m_next"] == weights["m"] + 1]
    first_row = sizes.cumsum() - sizes
    source = first_row[edges["m"]] + edges["k"].to_numpy()
    target = first_row[edges["m_next"]] + edges["k_next"].to_numpy()
    weight = edges["weight"].to_numpy()
    leaves, arrives = (
        bottom[end] + edges["weight"].groupby(end).cumsum().to_numpy() - weight
        for end in (source, target)
    )
    ribbons = _bands(m[source] + HALF_WIDTH, leaves, m[target] - HALF_WIDTH, arrives, weight)
    shown = weight >= min_weight
    ax.add_collection(PolyCollection(list(boxes), facecolors=colours))
    ax.add_collection(
        PolyCollection(list(ribbons[shown]), facecolors=colours[source[shown]], alpha=0.4)
    )

    for row, label in enumerate(words, start=first_row[-1]):
        place = m[row] + HALF_WIDTH + 0.03, top[row] - height[row] / 2
        ax.text(*place, " ".join(label), va="center", fontsize="small")
    ax.set(xlim=(-HALF_WIDTH, m[-1] + HALF_WIDTH), ylim=(0, 2), yticks=[])
    ax.set_xticks(range(len(sizes)), [str(size) for size in sizes])
    ax.set_xlabel("number of topics, K")
    ax.spines[:].set_visible(False)
    return ax


def draw_paths(counts: pd.DataFrame, ax: Axes | None, style: dict[str, Any]) -> Axes:
    """Draw the column `n_paths` of `counts` against `n_topics`, over the line where they agree."""
    ax = ax or plt.subplots()[1]
    ax.plot(counts["n_topics"], counts["n_topics"], color="grey", linestyle=":", linewidth=1)
    style.setdefault("marker", "o")
    ax.plot(counts["n_topics"], counts["n_paths"], **style)
    ax.set(xlabel="number of topics, K", ylabel="number of paths")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True))
    return ax


def _bands(left: Array, left_low: Array, right: Array, right_low: Array, height: Array) -> Array:
    """Return the corners (n, 4, 2) of parallelograms with upright ends."""
    x = np.column_stack([left, right, right, left])
    y = np.column_stack([left_low, right_low, right_low + height, left_low + height])
    return np.stack([x, y], axis=-1)


def _colours(topics: pd.DataFrame, colour_by: str, ax: Axes) -> Array:
    if colour_by in ("path", "topic"):
        # Colours go out in order of appearance, so only the latest paths have to repeat them.
        ranks, _ = pd.factorize(topics["path" if colour_by == "path" else "k"])
        return PALETTE[ranks % len(PALETTE)]
    scores = topics[colour_by].to_numpy()
    red_to_blue = plt.colormaps["coolwarm_r"].with_extremes(bad="dimgrey")
    scale = ScalarMappable(Normalize(0, max(1, np.nanmax(scores))), red_to_blue)
    ax.figure.colorbar(scale, ax=ax, label=colour_by, location="top", aspect=40)
    return scale.to_rgba(scores)
