"""The estimator: a start, a chain, and what the chain's last state says about new documents."""

import os
from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import DensityMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted
from tqdm import trange

from latent.arrays import Array, Counts, Seed, aligned_table, as_counts, checked_counts
from latent.blocks import stack_blocks, threads_for_blocks
from latent.checkpoints import CHECKPOINT_EVERY, Checkpoint, digest
from latent.estimators import CountEstimator, check_choice, check_number, check_whole
from latent.gibbs import steps
from latent.gibbs.chain import Chain
from latent.gibbs.starts import tempered_start
from latent.logspace import log_sum_exp, most_probable, normalise
from latent.products import own_words, product_blocks

#: Sweeps hold counts as float32, which has every whole number up to this.
LARGEST_COUNT = 2**24
MOST_CELLS = 500_000_000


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

    def __init__(
        self,
        n_components: int = 20,
        *,
        alpha: float = 1.0,
        beta: float = 0.1,
        n_iter: int = 200,
        init: str | Array = "tempered",
        collapsed: bool = False,
        checkpoint: str | os.PathLike[str] | None = None,
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.beta = beta
        self.n_iter = n_iter
        self.init = init
        self.collapsed = collapsed
        self.checkpoint = checkpoint
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Any, y: None = None) -> Self:
        """Run the chain on the counts `X` (N, V) until it has made `n_iter` sweeps."""
        self._check_settings()
        counts = as_counts(self, X, reset=True, dtype=np.float32)
        self._check_size(counts)
        if not isinstance(self.init, str):
            self._check_given_classes(counts.shape[0])
        checkpoint = Checkpoint(self.checkpoint, counts, self._chain_settings())
        classes, seed, trace = self._resume(checkpoint) or self._start(counts)
        chain = Chain(counts, classes, self.n_components, self.alpha, self.beta, seed, len(trace))

        make_sweep = chain.collapsed_sweep if self.collapsed else chain.sweep
        with threads_for_blocks():
            for sweep in self._sweeps_after(len(trace)):
                make_sweep()
                trace.append(chain.log_joint())
                if sweep % CHECKPOINT_EVERY == 0 or sweep == self.n_iter:
                    checkpoint.save(classes=chain.classes, seed=seed, log_joint=trace)

        self.labels_ = chain.classes
        self._publish(chain.sizes, chain.totals, trace)
        return self

    def fit_predict(self, X: Any, y: None = None) -> Array:
        """Fit, and return the classes (N,) that the last sweep drew."""
        return self.fit(X).labels_

    def predict(self, X: Any) -> Array:
        """Return each document's most probable class (N,) under `weights_` and `components_`."""
        # Single precision is quicker, and can change the winner only in a tie up to rounding.
        return self._map_log_scores(most_probable, X, np.float32)

    def predict_proba(self, X: Any) -> Array:
        """Return the class probabilities (N, K) under `weights_` and `components_`."""
        return self._map_log_scores(lambda scores: normalise(scores, out=scores)[0], X)

    def score_samples(self, X: Any) -> Array:
        """Return the log-probability (N,) of each document's words, taken in a fixed order."""
        return self._map_log_scores(log_sum_exp, X)

    def score(self, X: Any, y: None = None) -> float:
        """Return the mean of `score_samples`, by which a grid search compares settings."""
        return float(self.score_samples(X).mean())

    def _map_log_scores(self, step: Callable[[Array], Array], X: Any, dtype: type = float) -> Array:
        check_is_fitted(self)
        counts = checked_counts(self, X, reset=False)
        counts, components = own_words(counts, np.asarray(self.components_).T)
        log_components = np.log(components, out=aligned_table(components.shape, dtype)).T
        log_weights: Array = np.log(self.weights_).astype(dtype)

        def on_block(rows: slice) -> Array:
            return step(steps.class_log_scores(counts, log_weights, log_components, rows))

        return stack_blocks(on_block, product_blocks(counts, len(self.weights_)))

    def _sweeps_after(self, n_made: int) -> Iterable[int]:
        progress = {"initial": n_made, "total": self.n_iter, "disable": not self.verbose}
        return trange(n_made + 1, self.n_iter + 1, unit="sweep", **progress)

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
        return {
            "n_components": self.n_components,
            "alpha": self.alpha,
            "beta": self.beta,
            "collapsed": self.collapsed,
            "init": self.init if isinstance(self.init, str) else digest(self.init),
            "random_state": self.random_state if isinstance(self.random_state, Integral) else None,
        }

    def _resume(self, checkpoint: Checkpoint) -> tuple[Array, int, list[float]] | None:
        if (state := checkpoint.resume("log_joint", "n_iter", self.n_iter)) is None:
            return None
        return state["classes"], int(state["seed"]), state["log_joint"].tolist()

    def _start(self, counts: Counts) -> tuple[Array, int, list[float]]:
        seed = steps.chain_seed(self.random_state)
        if not isinstance(self.init, str):
            classes = np.array(self.init, dtype=np.intp)
        elif self.init == "random":
            classes = steps.random_classes(seed, np.arange(counts.shape[0]), self.n_components)
        else:
            classes = tempered_start(counts, self.n_components, self.alpha, self.beta, seed)
        return classes, seed, []

    def _check_given_classes(self, n_documents: int) -> None:
        classes = np.asarray(self.init)
        if classes.shape != (n_documents,) or not np.isin(classes, range(self.n_components)).all():
            raise ValueError(
                f"init must hold a class from 0 to {self.n_components - 1} for each of the "
                f"{n_documents} documents. To number categories, use pandas.factorize."
            )
