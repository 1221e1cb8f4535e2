"""Align every pair of a sequence of models, and lay the result out as tables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from latent.alignment import paths
from latent.alignment.inputs import as_models, shares_and_topics
from latent.alignment.steps import backward_weights, forward_weights
from latent.alignment.transport import transport_plan
from latent.alignment.weights import divergences
from latent.arrays import Array
from latent.blocks import map_blocks
from latent.text import top_words

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Alignment:
    """What `align_topics` found. Models `m` and topic positions `k` count from 0.

    Attributes
    ----------
    weights : DataFrame
        A row for each topic `k` of model `m` and topic `k_next` of a later model `m_next`.
        `document_mass` is the product or transport weight, and `weight` is that divided by N.
        `fw_weight` is its fraction of topic `k`, and `bw_weight` its fraction of `k_next`.
    topics : DataFrame
        A row for each topic: its position `k`, its index `k_label` in the fitted model, its
        `mass`, its proportion `prop` of all mass, its `path` (-1 if it has no mass), its
        `coherence` and its `refinement` (NaN in the last model).
    components : list of arrays (K, V)
        Each model's word probabilities, with row `k` for the topic at position `k`.
    """

    weights: pd.DataFrame
    topics: pd.DataFrame
    components: list[Array]

    @property
    def n_paths(self) -> pd.DataFrame:
        """A row for each model `m`, with `n_topics` and `n_paths`. A plateau suggests a true K."""
        on_path = self.topics["path"].mask(self.topics["path"] == paths.NO_PATH)
        counts = on_path.groupby(self.topics["m"]).agg(n_topics="size", n_paths="nunique")
        return counts.reset_index()

    def plot(
        self, ax: Axes | None = None, *, colour_by: str = "path", min_weight: float = 0.0,
        vocabulary: Sequence[str] | None = None, n_words: int = 3,
    ) -> Axes:  # fmt: skip
        """Draw the flow diagram: a box for each topic, and ribbons between neighbouring models.

        `colour_by` is "path", "topic", "coherence" or "refinement". Ribbons with a `weight` under
        `min_weight` are left out. With a `vocabulary`, the last model's topics show `n_words`.
        """
        from latent.alignment.diagrams import draw_flow  # Matplotlib loads only to draw.

        words = [] if vocabulary is None else top_words(self.components[-1], vocabulary, n_words)
        return draw_flow(self.topics, self.weights, words, ax, colour_by, min_weight)

    def plot_paths(self, ax: Axes | None = None, **style: Any) -> Axes:
        """Draw the number of paths against K, in a line with Matplotlib's `style` options."""
        from latent.alignment.diagrams import draw_paths

        return draw_paths(self.n_paths, ax, style)


def align_topics(
    models: Iterable[Any], method: str = "product", *, X: Any = None, reg: float = 0.1
) -> Alignment:
    """Relate the topics of every model to those of every later one.

    The table of weights has a row for each pair of topics, so it grows with the square of the
    number of topics in all the models together.

    Parameters
    ----------
    models : sequence
        Two or more models of the same documents and words, usually with growing K. Each is a
        fitted LDA, Poisson factorisation or multinomial mixture (ours or scikit-learn's, alone or
        ending a pipeline), or a pair of topic shares (N, K) and word probabilities (K, V).
    method : {"product", "transport"}
        Compare topics by the documents that they share, or by their words.
    X : array or sparse matrix (N, V), optional
        The documents, for estimators that do not keep the topic shares of their training data.
    reg : float
        The regularisation of the transport weights.
    """
    if not isinstance(method, str) or method not in ("product", "transport"):
        raise ValueError("method must be 'product' or 'transport'. Pass counts by name, as X=.")
    given = list(models.values() if isinstance(models, Mapping) else models)
    if len(given) < 2:
        raise ValueError(f"An alignment needs two or more models, but there are {len(given)}.")
    gammas, betas = zip(*(shares_and_topics(model, X) for model in given), strict=True)
    shares, masses, topics = as_models(gammas, betas)

    def link(pair: tuple[int, int]) -> Array:
        m, n = pair
        if method == "product":
            return shares[m].T @ shares[n]
        return transport_plan(divergences(topics[m], topics[n]), masses[m], masses[n], reg)

    pairs = list(combinations(range(len(given)), 2))
    links = dict(zip(pairs, map_blocks(link, pairs), strict=True))
    orders = paths.order_topics(links, [len(mass) for mass in masses])
    links = {(m, n): links[m, n][orders[m]][:, orders[n]] for m, n in pairs}
    masses = [mass[order] for mass, order in zip(masses, orders, strict=True)]
    return Alignment(
        _weight_table(links, n_documents=len(shares[0])),
        _topic_table(links, masses, orders, n_documents=len(shares[0])),
        [matrix[order] for matrix, order in zip(topics, orders, strict=True)],
    )


def _weight_table(links: paths.Links, n_documents: int) -> pd.DataFrame:
    def columns(m: int, n: int, mass: Array) -> tuple[Any, ...]:
        k, k_next = np.indices(mass.shape)
        places = np.full_like(k, m), np.full_like(k, n), k, k_next
        return *places, mass / n_documents, mass, forward_weights(mass), backward_weights(mass)

    names = "m", "m_next", "k", "k_next", "weight", "document_mass", "fw_weight", "bw_weight"
    parts = zip(*(columns(m, n, mass) for (m, n), mass in links.items()), strict=True)
    joined = (np.concatenate(part, axis=None) for part in parts)
    return pd.DataFrame(dict(zip(names, joined, strict=True)))


def _topic_table(
    links: paths.Links, masses: list[Array], orders: list[Array], n_documents: int
) -> pd.DataFrame:
    sizes = [len(mass) for mass in masses]
    topic_paths = paths.find_paths(links, masses)
    columns = {
        "m": [np.full(size, m) for m, size in enumerate(sizes)],
        "k": [np.arange(size) for size in sizes],
        "k_label": orders,
        "mass": masses,
        "prop": [mass / n_documents for mass in masses],
        "path": topic_paths,
        "coherence": paths.coherence(links, topic_paths),
        "refinement": paths.mean_refinement(links, sizes),
    }
    return pd.DataFrame({name: np.concatenate(parts) for name, parts in columns.items()})
