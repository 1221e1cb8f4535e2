"""The estimator: checks its input, picks a solver, and applies the topics to new documents."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import gen_batches
from tqdm import tqdm

from latent.arrays import Array, Counts, Seed
from latent.estimators import CountEstimator, check_choice, check_number, check_whole
from latent.lda_pca.collapsed import MAX_TOKENS, fit_collapsed
from latent.lda_pca.metrics import held_out_perplexity
from latent.lda_pca.online import fit_documents, online_update
from latent.lda_pca.shares import infer_shares
from latent.lda_pca.variational import expected_log, fit_variational, random_topics
from latent.proportions import normalise_rows

# The sampler visits tokens and mean field visits non-zeros: past this ratio, sampling is too slow.
_DEEP_COUNTS = 20


@dataclass(eq=False, repr=False)
class LatentDirichletAllocation(ClassNamePrefixFeaturesOutMixin, TransformerMixin, CountEstimator):
    """Topics that documents mix in their own shares, fitted to dense or sparse counts.

    Parameters
    ----------
    n_components : int
        The number of topics, K.
    doc_topic_prior, topic_word_prior : float or None
        The symmetric Dirichlet priors alpha, on shares, and beta, on a topic's words.
        None is 1 / K, which is scikit-learn's default.
    solver : {"auto", "gibbs", "variational"}
        "gibbs" is collapsed Gibbs sampling, for whole counts and up to 200 million tokens.
        "variational" is mean field, which fits short documents worse. "auto" samples if it
        can, unless the non-zero counts average more than 20.
    max_iter : int
        Passes over the data. The sampler always makes them all, and averages the last quarter.
    tol : float
        The variational solver stops when the ELBO changes by less than this fraction.
    learning_method : {"batch", "online"}
        "batch" runs the solver on all documents. "online" makes `max_iter` passes of `partial_fit`.
    batch_size, learning_offset, learning_decay
        Online update t takes `batch_size` documents and a step of (offset + t)^-decay.
    total_samples : float
        The size of the corpus from which `partial_fit` gets its documents.
    max_doc_update_iter, mean_change_tol
        Before an online update, each document is updated this often, or until it moves this little.
    verbose : bool or int
        Whether to show a progress bar.
    n_jobs, evaluate_every, perp_tol
        Taken as scikit-learn takes them, and unused: threads follow BLAS, and `tol` stops a fit.
    random_state : int, Generator, RandomState or None
        The same integer gives the same fit on the same kind of processor.

    Attributes
    ----------
    components_ : array (K, V)
        Pseudo-counts, as in scikit-learn: a row divided by its sum is a topic's word distribution.
    solver_ : str
        The solver that ran.
    elbo_ : array or None
        The lower bound before each variational update; None after sampling or online updates. It
        never falls, unless priors and counts are both below about 0.01, where a guard against
        underflow loosens it.
    n_iter_, n_batch_iter_ : int
        The passes made by `fit`, and the number t of the next online update.
    """

    n_components: int = 10
    _: KW_ONLY
    doc_topic_prior: float | None = 0.1
    topic_word_prior: float | None = 0.05
    solver: str = "auto"
    max_iter: int = 100
    tol: float = 1e-6
    learning_method: str = "batch"
    batch_size: int = 128
    learning_offset: float = 10.0
    learning_decay: float = 0.7
    total_samples: float = 1e6
    max_doc_update_iter: int = 100
    mean_change_tol: float = 1e-3
    verbose: bool | int = False
    n_jobs: int | None = None
    evaluate_every: int = -1
    perp_tol: float = 0.1
    random_state: Seed = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the topics to counts `X` (N, V)."""
        self._check_settings()
        counts = self._counts(X, reset=True)
        self.solver_, self.n_batch_iter_ = self._choose_solver(counts), 1
        model = (counts, self.n_components, self.doc_topic_prior_, self.topic_word_prior_)
        rng = np.random.default_rng(self.random_state)
        progress: Any = tqdm if self.verbose else iter
        self.elbo_: Array | None = None
        if self.learning_method == "online":
            self.components_ = random_topics(self.n_components, counts.shape[1], rng)
            for _ in progress(range(self.max_iter)):
                self._learn_online(counts, counts.shape[0])
        elif self.solver_ == "gibbs":
            self.components_ = fit_collapsed(*model, self.max_iter, rng, progress)
        else:
            self.components_, self.elbo_ = fit_variational(
                *model, self.max_iter, self.tol, rng, progress
            )
        self.n_iter_ = self.max_iter if self.elbo_ is None else len(self.elbo_)
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Move the topics towards counts `X`, a part of a corpus of `total_samples` documents.

        This is online variational Bayes, whichever solver found the topics so far.
        """
        self._check_settings()
        is_first = not hasattr(self, "components_")
        counts = self._counts(X, reset=is_first)
        if is_first:
            rng = np.random.default_rng(self.random_state)
            self.components_ = random_topics(self.n_components, counts.shape[1], rng)
            self.n_iter_, self.n_batch_iter_ = 0, 1
        self.solver_, self.elbo_ = "variational", None
        self._learn_online(counts, self.total_samples)
        return self

    def transform(self, X: Any, *, normalize: bool = True) -> Array:
        """Return the topic shares (N, K) of counts `X`. An empty document gets equal shares.

        With `normalize=False` they are pseudo-counts: alpha plus the tokens that each topic takes.
        """
        counts, alpha = self._counts(X), self.doc_topic_prior_
        shares = infer_shares(counts, normalise_rows(self.components_), alpha)
        if normalize:
            return shares
        return shares * (counts.sum(axis=1) + alpha * shares.shape[1])[:, None]

    def fit_transform(self, X: Any, y: Any = None, *, normalize: bool = True) -> Array:
        """Fit the topics to counts `X`, and return `transform` of them."""
        return self.fit(X).transform(X, normalize=normalize)

    def perplexity(self, X: Any, sub_sampling: bool = False) -> float:
        """Return `held_out_perplexity` on documents `X`, which `fit` should not have seen.

        `sub_sampling` changes nothing: this measure does not depend on the size of the corpus.
        """
        counts = self._counts(X)
        return held_out_perplexity(self.components_, counts, self.doc_topic_prior_)

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean log-probability of a held-out token, so that higher is better."""
        return -float(np.log(self.perplexity(X)))

    @property
    def doc_topic_prior_(self) -> float:
        """The alpha in use."""
        return 1 / self.n_components if self.doc_topic_prior is None else self.doc_topic_prior

    @property
    def topic_word_prior_(self) -> float:
        """The beta in use."""
        return 1 / self.n_components if self.topic_word_prior is None else self.topic_word_prior

    @property
    def exp_dirichlet_component_(self) -> Array:
        """The weights (K, V) by which mean field shares out a word."""
        return np.exp(expected_log(self.components_))

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _learn_online(self, counts: Counts, n_documents: float) -> None:
        alpha, beta = self.doc_topic_prior_, self.topic_word_prior_
        for rows in gen_batches(counts.shape[0], self.batch_size):
            batch, topics = counts[rows], self.components_
            documents = fit_documents(
                batch, topics, alpha, self.max_doc_update_iter, self.mean_change_tol
            )
            step = (self.learning_offset + self.n_batch_iter_) ** -self.learning_decay
            _, self.components_ = online_update(
                batch, documents, topics, alpha, beta, n_documents, step
            )
            self.n_batch_iter_ += 1

    def _check_settings(self) -> None:
        check_whole(self, "n_components", "max_iter", "batch_size", "max_doc_update_iter")
        priors = ("doc_topic_prior", "topic_word_prior")
        given = [name for name in priors if getattr(self, name) is not None]
        # Outside this range the sampler's single-precision weights could underflow or overflow.
        check_number(self, *given, least=1e-10, most=1e10)
        check_number(self, "tol", "learning_offset", "mean_change_tol")
        check_number(self, "learning_decay", most=1)
        check_number(self, "total_samples", least=1)
        check_choice(self, "solver", ("auto", "gibbs", "variational"))
        check_choice(self, "learning_method", ("batch", "online"))

    def _choose_solver(self, counts: Counts) -> str:
        if self.learning_method == "online":
            if self.solver == "gibbs":
                raise ValueError("Online learning is variational: leave out solver='gibbs'.")
            return "variational"
        n_tokens = counts.data.sum()
        can_sample = n_tokens <= MAX_TOKENS and np.array_equal(counts.data, counts.data.round())
        if self.solver == "auto":
            return (
                "gibbs" if can_sample and n_tokens <= _DEEP_COUNTS * counts.nnz else "variational"
            )
        if self.solver == "gibbs" and not can_sample:
            raise ValueError(
                f"The sampler moves single tokens, so it needs whole counts that total at most "
                f"{MAX_TOKENS:,}; these total {n_tokens:,.1f}. Use solver='variational'."
            )
        return self.solver
