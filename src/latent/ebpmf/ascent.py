"""Coordinate ascent on EB-PMF's lower bound: the order in which the steps are taken."""

from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from latent.allocation import allocate
from latent.arrays import Array, Counts
from latent.blocks import map_blocks, row_blocks
from latent.ebpmf import means as steps
from latent.ebpmf.background import elbo, prior_statistics, recentre, update_background
from latent.ebpmf.poisson_steps import log_factorials
from latent.ebpmf.prior_weights import fit_weights

#: A prior has weight on about three components. The whole grid is searched only this often.
SEARCH_EVERY = 25
# A thread is worth starting for about this many posteriors.
_BLOCK_ENTRIES = 10_000


class Side(NamedTuple):
    """All that is known of the N documents, or of the N words.

    `background` (N,) is l_i0; `means` (K, N) is E[l_ik]; `geometric_means` (K, N) is
    exp(E[log l_ik]); and `weights` (K, M) holds each topic's prior.
    """

    background: Array
    means: Array
    geometric_means: Array
    weights: Array

    def exposures(self) -> Array:
        """Return sum_i l_i0 E[l_ik] (K,): what each topic offers to the other side."""
        return self.means @ self.background

    def expected(self) -> Array:
        """Return l_i0 E[l_ik] (N, K), from which the expected counts follow."""
        return (self.means * self.background).T

    def claims(self) -> Array:
        """Return l_i0 exp(E[log l_ik]) (N, K), by which counts are shared out."""
        return np.multiply(self.geometric_means.T, self.background[:, None], order="C")


def searches_grid(iteration: int) -> bool:
    """Whether this iteration, counted from 1, fits the priors over the whole grid."""
    return iteration in (1, 4, 12) or iteration % SEARCH_EVERY == 0


def update_side(
    side: Side,
    totals: Array,
    exposures: Array,
    shapes: Array,
    *,
    search: bool = False,
    centre: bool = False,
) -> tuple[Side, float]:
    """Solve each topic's Poisson means problem; return the new side and its KL(q || prior).

    `totals` (N, K) holds the shared-out counts, and `exposures` (K,) is the other side's.
    `search` first fits the priors over the whole grid, and `centre` ends with `recentre`.
    """
    means, geometric_means = np.empty_like(side.means), np.empty_like(side.means)
    weights = _best_weights(side, totals, exposures, shapes) if search else side.weights

    def solve(topics: Array) -> tuple[float, Array]:
        problems = totals.T[topics], exposures[topics, None] * side.background
        # Column t of `used` (M, T) lists the components on which topic t has weight.
        used = weights[topics].nonzero()[1].reshape(len(topics), -1).T
        table = steps.log_integrals(*problems, shapes[used])
        responsibilities, log_integral = steps.component_posteriors(table, weights[topics, used])
        means[topics], mean_logs = steps.posterior_means(*problems, shapes[used], responsibilities)
        geometric_means[topics] = np.exp(mean_logs)
        divergence = steps.divergence(*problems, means[topics], mean_logs, log_integral)
        if not centre:
            return divergence, np.zeros(0)
        return divergence, prior_statistics(*problems, shapes[used], responsibilities).sum(axis=1)

    divergences, statistics = zip(
        *map_blocks(solve, _topic_groups(weights, len(totals))), strict=True
    )
    background, divergence = side.background, sum(divergences)
    if centre:
        scales, saved = recentre(reduce(np.add, statistics))
        background, divergence = background * scales, divergence - saved
        means /= scales
        geometric_means /= scales
    return Side(background, means, geometric_means, weights), divergence


def _best_weights(side: Side, totals: Array, exposures: Array, shapes: Array) -> Array:
    def fit(topics: slice) -> list[Array]:
        return [
            fit_weights(steps.log_integrals(totals[:, k], side.background * exposures[k], shapes))
            for k in range(topics.start, topics.stop)
        ]

    blocks = row_blocks(len(exposures), _BLOCK_ENTRIES // len(totals))
    return np.concatenate(map_blocks(fit, blocks))


def _topic_groups(weights: Array, n_rows: int) -> list[Array]:
    """Group the topics whose priors use equally many components: their tables can be stacked."""
    n_used = np.count_nonzero(weights, axis=1)
    # The costliest come first, so that the threads finish together.
    alike = (np.flatnonzero(n_used == n) for n in np.unique(n_used)[::-1])
    most = _BLOCK_ENTRIES // n_rows
    return [topics[block] for topics in alike for block in row_blocks(len(topics), most)]


def with_best_background(side: Side, totals: Array, exposures: Array) -> Side:
    """Return `side` with the background that matches the observed `totals` (N,)."""
    return side._replace(background=update_background(totals, side.means.T, exposures))


def extrapolate(totals: Array, earlier: Array) -> Array:
    """Carry the shared-out `totals` (N, K) further the way they have come from `earlier`."""
    return np.maximum(1.8 * totals - 0.8 * earlier, totals / 2)


class Ascent:
    """The state of one fit: both sides, and the `totals` that each takes of the counts.

    `earlier` holds the totals of the iteration before, from which to extrapolate.
    """

    totals: list[Array]

    def __init__(self, counts: Counts, documents: Side, words: Side, shapes: Array) -> None:
        self.counts, self.by_word, self.shapes = counts, counts.T.tocsr(), shapes
        self.documents, self.words = documents, words
        self._lengths, self._frequencies = counts.sum(axis=1), counts.sum(axis=0)
        self._constant = log_factorials(counts)
        self._share_out()
        self.earlier = self.totals

    def iterate(self, search: bool, *, centre: bool = False) -> float:
        """Update the words, the documents and both backgrounds, and return the bound."""
        update = partial(update_side, shapes=self.shapes, search=search)
        words, word_divergence = update(self.words, self.totals[1], self.documents.exposures())
        # Centring the words too would hasten their backgrounds' taking over what is distinctive.
        documents, document_divergence = update(
            self.documents, self.totals[0], words.exposures(), centre=centre
        )
        self.documents = with_best_background(documents, self._lengths, words.exposures())
        self.words = with_best_background(words, self._frequencies, self.documents.exposures())
        # The next iteration's totals come with the rates that this one's bound needs.
        rates = self._share_out()
        expected = self.documents.expected(), self.words.expected()
        divergence = word_divergence + document_divergence
        return elbo(self.counts, rates, *expected, divergence) - self._constant

    def iterate_extrapolated(self, search: bool, bound: float) -> float:
        """Iterate from extrapolated totals, or from the true ones if that falls below `bound`.

        Any totals give a valid q and a valid bound. Only the true ones are sure to raise it.
        """
        documents, words, totals = self.documents, self.words, self.totals
        self.totals, self.earlier = list(map(extrapolate, totals, self.earlier)), totals
        if (new_bound := self.iterate(search, centre=True)) >= bound:
            return new_bound
        self.documents, self.words, self.totals = documents, words, totals
        return self.iterate(search, centre=True)

    def _share_out(self) -> Array:
        loadings, factors = self.documents.claims(), self.words.claims()
        by_document, rates = allocate(self.counts, loadings, factors)
        self.totals = [by_document, allocate(self.by_word, factors, loadings).totals]
        return rates


def fold_in(counts: Counts, documents: Side, words: Side, shapes: Array, n_iter: int = 15) -> Side:
    """Return the posteriors of new `documents`, with the words and all priors held fixed.

    The number of iterations is fixed, so that no document's result depends on the others.
    """
    factors, exposures = words.claims(), words.exposures()
    lengths = counts @ (words.background > 0)  # No topic can explain a word that was never seen.
    for _ in range(n_iter):
        totals = allocate(counts, documents.claims(), factors).totals
        documents, _divergence = update_side(documents, totals, exposures, shapes)
        documents = with_best_background(documents, lengths, exposures)
    return documents
