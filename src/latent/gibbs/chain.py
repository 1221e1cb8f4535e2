"""The Markov chain on one machine: the steps in their order, sweep after sweep."""

from functools import partial

import numpy as np

from latent.arrays import Array, Counts
from latent.blocks import map_blocks
from latent.gibbs import steps
from latent.gibbs.collapsed import collapsed_sweep
from latent.products import product_blocks


class Chain:
    """The classes of all documents, with their `sizes` and word `totals`, after `n_sweeps`.

    A sweep's random numbers depend only on the seed and the sweep's number, so these two and the
    classes are all that it takes to resume. `counts` is float32.
    """

    def __init__(
        self,
        counts: Counts,
        classes: Array,
        n_components: int,
        alpha: float,
        beta: float,
        seed: int,
        n_sweeps: int = 0,
    ) -> None:
        self.counts, self.classes, self.n_components = counts, classes, n_components
        self.alpha, self.beta, self.seed, self.n_sweeps = alpha, beta, seed, n_sweeps
        self.sizes, self.totals = steps.class_totals(counts, classes, n_components)
        self._blocks = product_blocks(counts, n_components)

    def sweep(self) -> Array:
        """Draw pi and mu given the classes, then the classes given pi and mu. Return these (N,)."""
        self.n_sweeps += 1
        parameters = steps.draw_parameters(
            self.sizes, self.totals, self.alpha, self.beta, self.seed, self.n_sweeps
        )
        self._move(np.concatenate(map_blocks(partial(self._draw, *parameters), self._blocks)))
        return self.classes

    def collapsed_sweep(self) -> Array:
        """Draw each class given all the others, with no pi or mu. Return the classes (N,)."""
        self.n_sweeps += 1
        uniforms = steps.document_uniforms(self.seed, self.n_sweeps, np.arange(len(self.classes)))
        settings = self.n_components, self.alpha, self.beta
        self._move(collapsed_sweep(self.counts, self.classes, *settings, uniforms))
        return self.classes

    def log_joint(self) -> float:
        """Return log p(words, classes) of the present state."""
        return steps.log_joint(self.sizes, self.totals, self.alpha, self.beta)

    def _draw(self, log_weights: Array, log_components: Array, rows: slice) -> Array:
        log_scores = steps.class_log_scores(self.counts, log_weights, log_components, rows)
        documents = np.arange(rows.start, rows.stop)
        uniforms = steps.document_uniforms(self.seed, self.n_sweeps, documents)
        return steps.draw_classes(log_scores, uniforms)

    def _move(self, classes: Array) -> None:
        # Few documents move in a sweep, so only their words are counted again.
        moved = np.flatnonzero(classes != self.classes)
        steps.add_documents(self.sizes, self.totals, self.counts, self.classes, -1, moved)
        steps.add_documents(self.sizes, self.totals, self.counts, classes, 1, moved)
        self.classes = classes
