"""The estimator: a start, a chain, and what the chain's last state says about new documents."""

import os
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import DensityMixin
from sklearn.utils import check_scalar
from tqdm import tqdm

from latent.arrays import Array, Counts, Seed
from latent.blocks import map_blocks, threads_for_blocks
from latent.checkpoints import Checkpoint, digest, settings_of
from latent.estimators import CountEstimator, check_choice, check_number, check_whole
from latent.gibbs import steps
from latent.gibbs.chain import Chain, run_chain
from latent.gibbs.splitting import split_rows
from latent.gibbs.starts import tempered_start
from latent.gibbs.steps import class_log_scores
from latent.logspace import log_sum_exp, most_probable, normalise

#: Sweeps hold counts as float32, which has every whole number up to this.
LARGEST_COUNT = 2**24
#: The limits on a table of classes by documents or by words, and on the counts of repeated rows.
MOST_CELLS, MOST_REPEATED_COUNTS = 500_000_000, 200_000_000


@dataclass(eq=False, repr=False)
class MultinomialMixture(DensityMixin, CountEstimator):
    """A Bayesian mixture of multinomials, fitted to word counts by Gibbs sampling.

    Parameters
    ----------
    n_components : int
        The number of classes, K. Some may end up empty.
    alpha, beta : float
        The concentrations of the symmetric Dirichlet priors on the weights and on each class's
        words.
    n_iter : int
        The number of sweeps, those in the checkpoint included.
    init : "tempered", "random" or an array of N classes
        The chain's first state. "tempered" searches for a high mode, at the cost of 100 to
        200 sweeps; "random" gives the textbook sampler.
    collapsed : bool
        Whether sweeps integrate the parameters out. Such sweeps take several times as long and use
        one thread, but move long documents more readily. The posterior is the same.
    warm_start : bool
        Whether a fitted model starts its next chain from its own predictions, in place of `init`.
    checkpoint : path or None
        A file that is written every 10 sweeps and at the end. If it exists, the fit goes on from it
        and gives exactly the chain of an unbroken run. A file of other data or settings is refused.
    verbose : bool
        Whether to show a progress bar.
    random_state : int, Generator, RandomState or None
        Decides the start and the chain, whatever the number of threads.

    Attributes
    ----------
    labels_ : array (N,)
        The classes that the last sweep drew.
    weights_, components_ : arrays (K,) and (K, V)
        The posterior means of pi and mu given `labels_`.
    log_joint_ : array (n_iter,)
        log p(words, classes) after each sweep, with pi and mu integrated out.
    n_iter_ : int
        The number of sweeps made.
    """

    n_components: int = 20
    _: KW_ONLY
    alpha: float = 1.0
    beta: float = 0.1
    n_iter: int = 200
    init: str | Array = "tempered"
    collapsed: bool = False
    warm_start: bool = False
    checkpoint: str | os.PathLike[str] | None = None
    verbose: bool = False
    random_state: Seed = None

    def fit(self, X: Any, y: None = None, sample_weight: Any = None) -> Self:
        """Run the chain on the counts `X` (N, V) until it has made `n_iter` sweeps.

        `sample_weight` (N,) says how many times each document occurs, in whole numbers. The fit is
        that of the repeated rows, in time and memory too. A document's label is that of its first
        copy, or the predicted one if its weight is 0.
        """
        self._check_settings()
        is_warm = self.warm_start and hasattr(self, "components_")
        documents = self._counts(X, reset=not is_warm, dtype=np.float32)
        if is_warm and len(self.weights_) > self.n_components:
            raise ValueError("warm_start cannot lower n_components. Set warm_start=False.")
        init = self.predict(X) if is_warm else self.init
        copies = _copies(sample_weight, documents)
        rows = np.repeat(np.arange(len(copies)), copies)
        counts = documents if sample_weight is None else documents[rows]
        self._check_size(counts)
        if not isinstance(init, str):
            init = self._checked_classes(init, len(copies))[rows]

        classes = self._run(counts, init)
        present, first_copies = np.unique(rows, return_index=True)
        self.labels_ = np.empty(len(copies), np.intp) if copies.all() else self.predict(X)
        self.labels_[present] = classes[first_copies]
        return self

    def fit_predict(self, X: Any, y: None = None, sample_weight: Any = None) -> Array:
        """Fit, and return the classes (N,) that the last sweep drew."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def predict(self, X: Any) -> Array:
        """Return each document's most probable class (N,) under `weights_` and `components_`."""
        # Single precision is quicker, and can change the winner only in a tie up to rounding.
        return self._apply(lambda *model: most_probable(class_log_scores(*model)), X, np.float32)

    def predict_proba(self, X: Any) -> Array:
        """Return the class probabilities (N, K) under `weights_` and `components_`."""
        return self._apply(lambda *model: normalise(class_log_scores(*model))[0], X)

    def predict_log_proba(self, X: Any) -> Array:
        """Return the logarithms (N, K) of the class probabilities, which do not underflow."""
        return self._apply(steps.class_log_probabilities, X)

    def score_samples(self, X: Any) -> Array:
        """Return the log-probability (N,) of each document's words, taken in a fixed order."""
        return self._apply(lambda *model: log_sum_exp(class_log_scores(*model)), X)

    def score(self, X: Any, y: None = None, sample_weight: Any = None) -> float:
        """Return the mean of `score_samples`, by which a grid search compares settings."""
        return float(np.average(self.score_samples(X), weights=sample_weight))

    def _run(self, counts: Counts, init: str | Array) -> Array:
        checkpoint = Checkpoint(self.checkpoint, counts, self._chain_settings())
        if state := checkpoint.resume("log_joint", "n_iter", self.n_iter):
            classes, seed, trace = state["classes"], int(state["seed"]), state["log_joint"].tolist()
        else:
            seed, trace = steps.chain_seed(self.random_state), []
            classes = self._first_classes(counts, init, seed)
        chain = Chain(counts, classes, self.n_components, self.alpha, self.beta, seed, len(trace))

        def sweep(_: Array) -> Array:
            classes = chain.collapsed_sweep() if self.collapsed else chain.sweep()
            trace.append(chain.log_joint())
            progress.update()
            return classes

        def save(_: int, classes: Array) -> None:
            checkpoint.save(classes=classes, seed=seed, log_joint=trace)

        with threads_for_blocks(), self._progress_bar(len(trace)) as progress:
            classes = run_chain(sweep, classes, self.n_iter, save, done=len(trace))
        self._publish(chain.sizes, chain.totals, trace)
        return classes

    def _first_classes(self, counts: Counts, init: str | Array, seed: int) -> Array:
        if not isinstance(init, str):
            return init
        if init == "random":
            return steps.random_classes(seed, np.arange(counts.shape[0]), self.n_components)
        return tempered_start(counts, self.n_components, self.alpha, self.beta, seed)

    def _apply(self, step: Callable[..., Array], X: Any, dtype: type = float) -> Array:
        """Return step(counts, log pi, log mu) for the documents of `X`, block by block."""
        counts, by_word = self._checked_counts(X), np.asarray(self.components_).T
        if counts.nnz < len(by_word) // 4:  # A few documents need the logarithms of few words.
            entries = counts.data, np.arange(counts.nnz), counts.indptr
            by_word = by_word[counts.indices]
            counts = sparse.csr_array(entries, shape=(counts.shape[0], len(by_word)))
        log_weights: Array = np.log(self.weights_).astype(dtype)
        log_components: Array = np.log(by_word).astype(dtype, order="C", copy=False).T
        blocks = split_rows(counts, len(log_weights), dtype)
        return np.concatenate(map_blocks(lambda b: step(b, log_weights, log_components), blocks))

    def _progress_bar(self, n_made: int) -> tqdm:
        return tqdm(initial=n_made, total=self.n_iter, unit="sweep", disable=not self.verbose)

    def _publish(self, sizes: Array, totals: Array, trace: list[float]) -> None:
        self.weights_ = steps.posterior_mean(sizes, self.alpha)
        # Column order puts a word's K numbers side by side, which is how the scores read them.
        self.components_ = np.asfortranarray(steps.posterior_mean(totals, self.beta))
        self.log_joint_, self.n_iter_ = np.array(trace), len(trace)

    def _check_settings(self) -> None:
        check_whole(self, "n_components")
        check_whole(self, "n_iter", least=0)
        check_scalar(self.collapsed, "collapsed", (bool, np.bool_))
        check_number(self, "alpha", "beta", least=1e-300, most=1e9)
        if isinstance(self.init, str):
            check_choice(self, "init", ("tempered", "random"), "Or give an array of classes.")

    def _check_size(self, counts: Counts) -> None:
        if counts.nnz and counts.data.max() > LARGEST_COUNT:
            raise ValueError(
                f"X holds a count of {counts.data.max():.3g}, above the limit of {LARGEST_COUNT:,}."
                " Scale the counts down."
            )
        cells = self.n_components * max(*counts.shape, self.n_components)
        if cells > MOST_CELLS:
            raise ValueError(
                f"n_components={self.n_components} and X of shape {counts.shape} need tables of "
                f"{cells:,} cells, above the limit of {MOST_CELLS:,}. Use fewer components, "
                "documents or words."
            )

    def _chain_settings(self) -> dict[str, Any]:
        init = self.init if isinstance(self.init, str) else digest(self.init)
        return settings_of(self, "n_components", "alpha", "beta", "collapsed") | {"init": init}

    def _checked_classes(self, init: Any, n_documents: int) -> Array:
        classes = np.asarray(init)
        if classes.shape != (n_documents,) or not np.isin(classes, range(self.n_components)).all():
            raise ValueError(
                f"init must hold a class from 0 to {self.n_components - 1} for each of the "
                f"{n_documents} documents. To number categories, use pandas.factorize."
            )
        return classes.astype(np.intp)


def _copies(sample_weight: Any, counts: Counts) -> Array:
    """Return how many times each document occurs (N,)."""
    if sample_weight is None:
        return np.ones(counts.shape[0], np.intp)
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != counts.shape[:1] or (weights != np.abs(weights.round())).any():
        raise ValueError(
            f"sample_weight must say how often each of the {counts.shape[0]} documents occurs, in "
            "whole numbers of 0 or more. To give a document's words less weight, scale its counts."
        )
    if not weights.any():
        raise ValueError("sample_weight is zero for every document. Give at least one a weight.")
    if weights @ (np.diff(counts.indptr) + 1) > MOST_REPEATED_COUNTS:
        raise ValueError(
            f"sample_weight repeats the documents past the limit of {MOST_REPEATED_COUNTS:,} "
            "counts. Scale the weights down."
        )
    return weights.astype(np.intp)
