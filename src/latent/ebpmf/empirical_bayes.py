"""The estimator for empirical Bayes Poisson matrix factorisation with a background."""

import os
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from tqdm import tqdm

from latent.arrays import Array, Counts, Seed
from latent.blocks import threads_for_blocks
from latent.checkpoints import CHECKPOINT_EVERY, Checkpoint, digest, settings_of
from latent.ebpmf import ascent, starts
from latent.ebpmf.ascent import Ascent, Side
from latent.ebpmf.factorisation import Factorisation, Start
from latent.ebpmf.means import SHAPES
from latent.ebpmf.poisson_nmf import PoissonNMF
from latent.ebpmf.shrinkage import as_shapes
from latent.estimators import check_choice, check_number, check_whole, warn_unless_converged


@dataclass(eq=False, repr=False)
class EBPMF(Factorisation):
    """Variational Bayes for counts x_ij that are Poisson with rate l_i0 f_j0 sum_k l_ik f_jk.

    Each topic learns one prior for its loadings l_ik and one for its factors f_jk. The priors have
    mean 1, so the backgrounds l_i0 and f_j0 carry the lengths of documents and the frequencies of
    words. Time and memory grow with the non-zeros and with (N + V) K, never with N V.
    `transform` gives l_i0 E[l_ik] under the fitted priors. It and `score` ignore the words that
    the training documents lacked.

    Parameters
    ----------
    n_components : int
        The number of topics, K.
    init : {"mean", "median"}
        How a Poisson NMF fit becomes the start. "mean" takes its row means as the backgrounds.
        "median" is the published start: row medians after 50 iterations of coordinate descent.
        It is degenerate where the fit is mostly zeros, as it is on text.
    shapes : array (M,) or None
        The shapes of the priors' gamma components. None is the published grid of 32.
        With few topics, large shapes let a word's background absorb what is distinctive of it.
        One small shape, such as [0.5], prevents that, at the price of a lower ELBO.
    max_iter : int
        The most iterations, each of which updates all factors, all loadings and the backgrounds.
    tol : float
        Every 25 iterations from the 50th, stop if they raised the ELBO by less than this fraction
        of its size each. With 0, run exactly `max_iter` iterations.
    checkpoint : path or None
        A file that holds the state, saved every 10 iterations and at the end. A fit that finds
        it goes on from there, and ends as one that was never interrupted.
    verbose : bool
        Whether to show a progress bar.
    random_state : int, Generator, RandomState or None
        The seed of the NMF fit. The rest is deterministic.

    Attributes
    ----------
    components_ : array (K, V)
        f_j0 E[f_jk]. Its largest entries are the words that are *frequent* in a topic.
    loadings_ : array (N, K)
        l_i0 E[l_ik], so that `loadings_ @ components_` holds the expected counts.
    factor_means_ : array (K, V)
        E[f_jk]. Its largest entries are the words that are *distinctive* of a topic.
    loading_means_ : array (N, K)
        E[l_ik].
    word_background_, document_background_ : arrays (V,) and (N,)
        f_j0, which sums to 1, and l_i0. Both are 0 where there are no counts.
    factor_prior_, loading_prior_ : arrays (K, M)
        Each topic's weights on the components whose shapes are `shapes_`.
    topic_sizes_ : array (K,)
        s_k = sum_i l_i0 E[l_ik]: the tokens that topic k would have if its factors were all 1.
    elbo_ : array (iterations,)
        The lower bound on the log marginal likelihood after each iteration.
    n_iter_ : int
    converged_ : bool
    """

    n_components: int = 10
    _: KW_ONLY
    init: str = "mean"
    shapes: Any = None
    max_iter: int = 2000
    tol: float = 2e-5
    checkpoint: str | os.PathLike[str] | None = None
    verbose: bool = False
    random_state: Seed = None

    def fit(self, X: Any, y: Any = None, *, start: Start = None) -> Self:
        """Fit dense or sparse counts `X` (N, V).

        `start` = (loadings (N, K), factors (V, K)) takes the place of the NMF fit.
        """
        self._check_settings()
        counts = self._counts(X, reset=True)
        shapes = as_shapes(SHAPES if self.shapes is None else self.shapes)
        settings = settings_of(self, "n_components", "init")
        settings |= {"shapes": digest(shapes), "start": None if start is None else digest(*start)}
        self._ascend(counts, shapes, start, Checkpoint(self.checkpoint, counts, settings))
        warn_unless_converged(self)
        return self

    @threads_for_blocks()
    def _ascend(self, counts: Counts, shapes: Array, start: Start, checkpoint: Checkpoint) -> None:
        resumed = self._resume(checkpoint, counts, shapes)
        state, trace = resumed or (self._start(counts, shapes, start), [])

        with tqdm(initial=len(trace), total=self.max_iter, disable=not self.verbose) as bar:
            while len(trace) < self.max_iter and not self._has_converged(trace):
                search = ascent.searches_grid(len(trace) + 1)
                trace.append(state.iterate_extrapolated(search, trace[-1] if trace else -np.inf))
                if len(trace) % CHECKPOINT_EVERY == 0:
                    _save(checkpoint, state, trace)
                bar.set_postfix_str(f"ELBO {trace[-1]:,.1f}", refresh=False)
                bar.update()
        _save(checkpoint, state, trace)

        self.elbo_, self.n_iter_ = np.array(trace), len(trace)
        self.converged_ = self._has_converged(trace)
        self._set_attributes(state)

    @threads_for_blocks()
    def _loadings(self, counts: Counts) -> Array:
        documents = starts.for_new_documents(counts, self._words, self.loading_prior_)
        return ascent.fold_in(counts, documents, self._words, self.shapes_).expected()

    def _start(self, counts: Counts, shapes: Array, start: Start) -> Ascent:
        generator = np.random.default_rng(self.random_state)
        if start is not None:
            # One EM iteration checks the start, and puts it on the scale of the counts.
            nmf = PoissonNMF(self.n_components, solver="em", max_iter=1, tol=0)
            nmf.fit(counts, start=start)
        elif self.init == "mean":
            nmf = starts.merged_nmf(counts, self.n_components, generator)
        else:
            nmf = PoissonNMF(
                self.n_components, init="random", max_iter=50, tol=0, random_state=generator
            )
            nmf.fit(counts)
        split = starts.split_at_means if self.init == "mean" else starts.split_at_medians
        # The first iteration fits the priors, so these weights are never used.
        weights = np.zeros((self.n_components, len(shapes)))
        return Ascent(counts, *split(nmf.loadings_, nmf.components_.T, weights), shapes)

    def _resume(
        self, checkpoint: Checkpoint, counts: Counts, shapes: Array
    ) -> tuple[Ascent, list[float]] | None:
        if (saved := checkpoint.resume("elbo", "max_iter", self.max_iter)) is None:
            return None
        documents, words = (
            Side(*(saved[f"{side}_{field}"] for field in Side._fields))
            for side in ("document", "word")
        )
        state = Ascent(counts, documents, words, shapes)
        state.earlier = [saved["document_earlier"], saved["word_earlier"]]
        return state, saved["elbo"].tolist()

    def _has_converged(self, trace: list[float]) -> bool:
        # The bound can rest between two searches of the grid and jump at the next: judge a cycle.
        cycle = ascent.SEARCH_EVERY
        if self.tol == 0 or len(trace) <= cycle or len(trace) % cycle:
            return False
        return trace[-1] - trace[-1 - cycle] < cycle * self.tol * max(abs(trace[-1]), 1)

    def _set_attributes(self, state: Ascent) -> None:
        # Only the product of the two backgrounds is determined: let the words' sum to 1.
        scale = state.words.background.sum() or 1.0
        words = state.words._replace(background=state.words.background / scale)
        documents = state.documents._replace(background=state.documents.background * scale)
        self._words, self.shapes_ = words, state.shapes
        self.components_, self.loadings_ = words.expected().T, documents.expected()
        self.factor_means_, self.loading_means_ = words.means, documents.means.T
        self.word_background_, self.document_background_ = words.background, documents.background
        self.factor_prior_, self.loading_prior_ = words.weights, documents.weights
        self.topic_sizes_ = documents.exposures()

    def _check_settings(self) -> None:
        check_whole(self, "n_components", "max_iter")
        check_number(self, "tol")
        advice = "To start from your own fit, call fit(X, start=(loadings, factors))."
        check_choice(self, "init", ("mean", "median"), advice)


def _save(checkpoint: Checkpoint, state: Ascent, trace: list[float]) -> None:
    arrays = {"document_earlier": state.earlier[0], "word_earlier": state.earlier[1]}
    for name, side in ("document", state.documents), ("word", state.words):
        arrays |= {f"{name}_{field}": array for field, array in side._asdict().items()}
    checkpoint.save(elbo=trace, **arrays)
