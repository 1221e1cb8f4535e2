"""The Gibbs sampler, with the documents on the executors and the parameters on the driver.

A sweep sends pi and mu out, and gets back the size and word totals of each class. The classes are
never stored: they follow from the parameters, the seed and the sweep's number. So the cached counts
never change, a lost task can be run again, and a checkpoint does not grow with the corpus.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from latent.arrays import Array
from latent.checkpoints import Checkpoint, is_address
from latent.estimators import check_whole
from latent.gibbs import steps
from latent.gibbs.chain import run_chain
from latent.gibbs.mixture import MultinomialMixture
from latent.gibbs.spark.corpus import Block
from latent.gibbs.spark.storage import HadoopCheckpoint

if TYPE_CHECKING:
    from pyspark import RDD, Broadcast

#: The sizes (K,) and word totals (K, V) of the classes.
Totals = tuple[Array, Array]


@dataclass(eq=False, repr=False, kw_only=True)
class SparkMultinomialMixture(MultinomialMixture):
    """`MultinomialMixture` for the blocks of `count_texts`, with the same chain from the same seed.

    Its sweeps are plain ones, and `init` is "random" or an array of N classes. `labels_` is an RDD
    of the documents' classes, in their order. `predict` and `score` take ordinary matrices.
    `checkpoint` is a path on the driver, or an address such as `hdfs://…` or `s3a://…`.
    """

    init: str | Array = "random"
    collapsed: bool = field(default=False, init=False)
    warm_start: bool = field(default=False, init=False)

    def fit(self, X: RDD[Block], y: None = None) -> Self:  # type: ignore[override]
        """Run the chain on the blocks `X` until it has made `n_iter` sweeps."""
        self._check_settings()
        check_whole(self, "n_iter")
        if isinstance(self.init, str) and self.init != "random":
            raise ValueError(f"init is {self.init!r}; on Spark, give 'random' or an array.")
        n_documents, self.n_features_in_, fingerprint = _describe(X)
        if not isinstance(self.init, str):
            self._checked_classes(self.init, n_documents)
        data = f"{n_documents} x {self.n_features_in_} on Spark: {fingerprint}"
        identity = self.checkpoint, data, self._chain_settings()
        is_remote = is_address(self.checkpoint)
        checkpoint = HadoopCheckpoint(X.context, *identity) if is_remote else Checkpoint(*identity)

        # The last sweep's classes are drawn again from the totals before it, so both are kept.
        if state := checkpoint.resume("log_joint", "n_iter", self.n_iter):
            seed, trace = int(state["seed"]), state["log_joint"].tolist()
            before, now = zip(state["sizes"], state["totals"], strict=True)
        else:
            seed, trace = steps.chain_seed(self.random_state), []
            before = now = self._add_up(self._start(X, seed))

        def sweep(last_two: tuple[Totals, Totals]) -> tuple[Totals, Totals]:
            number = len(trace) + 1
            parameters = self._send_parameters(X, last_two[1], seed, number)
            totals = self._add_up(_draw_classes(X, parameters, seed, number))
            parameters.destroy()
            trace.append(steps.log_joint(*totals, self.alpha, self.beta))
            progress.update()
            return last_two[1], totals

        def save(_: int, last_two: tuple[Totals, Totals]) -> None:
            sizes, totals = zip(*last_two, strict=True)
            checkpoint.save(sizes=sizes, totals=totals, seed=seed, log_joint=trace)

        with self._progress_bar(len(trace)) as progress:
            before, now = run_chain(sweep, (before, now), self.n_iter, save, done=len(trace))

        parameters = self._send_parameters(X, before, seed, self.n_iter)
        last = _draw_classes(X, parameters, seed, self.n_iter)
        self.labels_: Any = last.flatMap(lambda pair: pair[1].tolist())
        self._publish(now[0], now[1], trace)
        return self

    def fit_predict(self, X: RDD[Block], y: None = None) -> RDD[int]:  # type: ignore[override]
        """Fit, and return `labels_`."""
        return self.fit(X).labels_

    def _start(self, blocks: RDD[Block], seed: int) -> RDD[tuple[Block, Array]]:
        n_components = self.n_components
        if isinstance(self.init, str):
            return blocks.map(lambda b: (b, steps.random_classes(seed, b.documents, n_components)))
        given = blocks.context.broadcast(np.asarray(self.init, dtype=np.intp))
        return blocks.map(lambda block: (block, given.value[block.documents]))

    def _send_parameters(
        self, blocks: RDD[Block], totals: Totals, seed: int, sweep: int
    ) -> Broadcast[tuple[Array, Array]]:
        parameters = steps.draw_parameters(*totals, self.alpha, self.beta, seed, sweep)
        return blocks.context.broadcast(parameters)

    def _add_up(self, classified: RDD[tuple[Block, Array]]) -> Totals:
        n_components = self.n_components  # Naming `self` in a task would send all of it along.
        parts = classified.map(lambda p: steps.class_totals(p[0].counts, p[1], n_components))
        return parts.treeReduce(lambda a, b: (a[0] + b[0], a[1] + b[1]))


def _draw_classes(
    blocks: RDD[Block], parameters: Broadcast[tuple[Array, Array]], seed: int, sweep: int
) -> RDD[tuple[Block, Array]]:
    def draw(block: Block) -> tuple[Block, Array]:
        log_scores = steps.class_log_scores(block.counts, *parameters.value)
        uniforms = steps.document_uniforms(seed, sweep, block.documents)
        return block, steps.draw_classes(log_scores, uniforms)

    return blocks.map(draw)


def _describe(blocks: RDD[Block]) -> tuple[int, int, int]:
    """Return N, V and a checksum of the counts that does not depend on the partitions."""

    def describe(block: Block) -> tuple[int, int, int]:
        n_documents, n_words = block.counts.shape
        rows = np.repeat(block.documents, np.diff(block.counts.indptr))
        hashes = steps.document_uniforms(0, 0, rows * n_words + block.counts.indices) * 2**53
        checksum = hashes.astype(np.uint64) @ block.counts.data.astype(np.uint64)
        return n_documents, n_words, int(checksum)

    return blocks.map(describe).reduce(lambda a, b: (a[0] + b[0], a[1], (a[2] + b[2]) % 2**64))
