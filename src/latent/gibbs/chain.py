"""The Markov chain on one machine: the steps in their order, sweep after sweep."""

from collections.abc import Callable
from typing import Any

import numpy as np

from latent.arrays import Array, Counts
from latent.blocks import map_blocks
from latent.checkpoints import CHECKPOINT_EVERY
from latent.gibbs import steps
from latent.gibbs.collapsed import collapsed_sweep
from latent.gibbs.splitting import split_for_products


class Chain:
    """The classes of all documents, with their `sizes` and word `totals`, after `n_sweeps`.

    A sweep's random numbers depend only on the seed and the sweep's number, so these two and the
    classes are all that it takes to resume. `counts` is a sparse matrix (N, V), stored by row.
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
        self.counts, self.classes, self.n_components = counts, np.asarray(classes), n_components
        self.alpha, self.beta, self.seed, self.n_sweeps = alpha, beta, seed, n_sweeps
        self.sizes, self.totals = steps.class_totals(counts, classes, n_components)
        self._blocks = split_for_products(counts, n_components)
        self._later_starts = np.cumsum([block.shape[0] for block in self._blocks[:-1]], dtype=int)

    def sweep(self) -> Array:
        """Draw pi and mu given the classes, then the classes given pi and mu. Return these (N,)."""
        uniforms = self._begin_sweep()
        log_weights, log_components = steps.draw_parameters(
            self.sizes, self.totals, self.alpha, self.beta, self.seed, self.n_sweeps
        )

        def draw(block: tuple[Counts, Array]) -> Array:
            counts, uniforms = block
            log_scores = steps.class_log_scores(counts, log_weights, log_components)
            return steps.draw_classes(log_scores, uniforms)

        blocks = list(zip(self._blocks, np.split(uniforms, self._later_starts), strict=True))
        return self._move_to(np.concatenate(map_blocks(draw, blocks)))

    def collapsed_sweep(self) -> Array:
        """Draw each class given all the others, with no pi or mu. Return the classes (N,)."""
        uniforms = self._begin_sweep()
        settings = self.n_components, self.alpha, self.beta
        return self._move_to(collapsed_sweep(self.counts, self.classes, *settings, uniforms))

    def log_joint(self) -> float:
        """Return log p(words, classes) of the present state."""
        return steps.log_joint(self.sizes, self.totals, self.alpha, self.beta)

    def _begin_sweep(self) -> Array:
        self.n_sweeps += 1
        return steps.document_uniforms(self.seed, self.n_sweeps, np.arange(len(self.classes)))

    def _move_to(self, classes: Array) -> Array:
        # Few documents move in a sweep, so only their words are counted again.
        moved = np.flatnonzero(classes != self.classes)
        words, totals = self.counts[moved], self.totals.reshape(-1)
        for owners, sign in (classes[moved], 1), (self.classes[moved], -1):
            row_starts = owners.astype(np.intp) * words.shape[1]
            cells = np.repeat(row_starts, np.diff(words.indptr)) + words.indices
            np.add.at(totals, cells, sign * words.data.astype(float))
        totals[cells] = totals[cells].clip(0)  # Fractional counts may not cancel exactly.
        self.classes, self.sizes = classes, np.bincount(classes, minlength=self.n_components)
        return classes


def run_chain(
    sweep: Callable[[Any], Any],
    classes: Any,
    n_sweeps: int,
    save: Callable[[int, Any], None],
    done: int = 0,
) -> Any:
    """Make the sweeps done + 1, ..., n_sweeps from `classes`, and return the last one's result.

    `save(number, classes)` is called after every tenth sweep, and after the last.
    """
    for number in range(done + 1, n_sweeps + 1):
        classes = sweep(classes)
        if number % CHECKPOINT_EVERY == 0 or number == n_sweeps:
            save(number, classes)
    return classes
