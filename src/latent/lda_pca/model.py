"""The estimator: checks its input, picks a solver, and applies the topics to new documents."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from latent.arrays import Array, Counts, Seed, as_counts
from latent.estimators import CountEstimator, check_choice, check_number, check_whole
from latent.lda_pca.collapsed import MAX_TOKENS, fit_collapsed
from latent.lda_pca.metrics import held_out_perplexity
from latent.lda_pca.shares import infer_shares
from latent.lda_pca.variational import fit_variational
from latent.proportions import normalise_rows

# The sampler visits tokens and mean field visits non-zeros: past this ratio, sampling is too slow.
_DEEP_COUNTS = 20


class LatentDirichletAllocation(ClassNamePrefixFeaturesOutMixin, TransformerMixin, CountEstimator):
    """Topics that documents mix in their own shares, fitted to dense or sparse counts.

    Parameters
    ----------
    n_components : int
        The number of topics, K.
    doc_topic_prior, topic_word_prior : float
        The symmetric Dirichlet priors alpha, on shares, and beta, on a topic's words.
    solver : {"auto", "gibbs", "variational"}
        "gibbs" is collapsed Gibbs sampling, for whole counts and up to 200 million tokens.
        "variational" is mean field, which fits short documents worse. "auto" samples if it
        can, unless the non-zero counts average more than 20.
    max_iter : int
        Passes over the data. The sampler always makes them all, and averages the last quarter.
    tol : float
        The variational solver stops when the ELBO changes by less than this fraction.
    random_state : int, Generator, RandomState or None
        The same integer gives the same fit on the same kind of processor.

    Attributes
    ----------
    components_ : array (K, V)
        Pseudo-counts, as in scikit-learn: a row divided by its sum is a topic's word distribution.
    solver_ : str
        The solver that ran.
    elbo_ : array or None
        The lower bound before each variational update; None after sampling. It never falls, unless
        priors and counts are both below about 0.01, where a guard against underflow loosens it.
    n_iter_ : int
        The passes made.
    """

    def __init__(
        self,
        n_components: int = 10,
        *,
        doc_topic_prior: float = 0.1,
        topic_word_prior: float = 0.05,
        solver: str = "auto",
        max_iter: int = 100,
        tol: float = 1e-6,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.doc_topic_prior = doc_topic_prior
        self.topic_word_prior = topic_word_prior
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the topics to counts `X` (N, V)."""
        self._check_settings()
        counts = as_counts(self, X, reset=True)
        self.solver_ = self._choose_solver(counts)
        model = (counts, self.n_components, self.doc_topic_prior, self.topic_word_prior)
        rng = np.random.default_rng(self.random_state)
        self.elbo_: Array | None = None
        if self.solver_ == "gibbs":
            self.components_ = fit_collapsed(*model, self.max_iter, rng)
        else:
            self.components_, self.elbo_ = fit_variational(*model, self.max_iter, self.tol, rng)
        self.n_iter_ = self.max_iter if self.elbo_ is None else len(self.elbo_)
        self._n_features_out = self.n_components
        return self

    def transform(self, X: Any) -> Array:
        """Return the topic shares (N, K) of counts `X`. An empty document gets equal shares."""
        check_is_fitted(self)
        counts = as_counts(self, X, reset=False)
        return infer_shares(counts, normalise_rows(self.components_), self.doc_topic_prior)

    def perplexity(self, X: Any) -> float:
        """Return `held_out_perplexity` on documents `X`, which `fit` should not have seen."""
        check_is_fitted(self)
        counts = as_counts(self, X, reset=False)
        return held_out_perplexity(self.components_, counts, self.doc_topic_prior)

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean log-probability of a held-out token, so that higher is better."""
        return -float(np.log(self.perplexity(X)))

    def _check_settings(self) -> None:
        check_whole(self, "n_components", "max_iter")
        # Outside this range the sampler's single-precision weights could underflow or overflow.
        check_number(self, "doc_topic_prior", "topic_word_prior", least=1e-10, most=1e10)
        check_number(self, "tol")
        check_choice(self, "solver", ("auto", "gibbs", "variational"))

    def _choose_solver(self, counts: Counts) -> str:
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
