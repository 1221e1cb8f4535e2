"""The estimator for Poisson NMF: a loop over the steps in `poisson_steps`."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from itertools import islice
from typing import Any, Self, TypeAlias

import numpy as np
from sklearn.utils import check_array

from latent.allocation import allocate, as_weights, rates_at_nonzeros, sum_of_logs
from latent.arrays import Array, Counts, Seed
from latent.blocks import threads_for_blocks
from latent.ebpmf import poisson_steps as steps
from latent.ebpmf.factorisation import Factorisation, Start
from latent.ebpmf.poisson_starts import STARTS
from latent.estimators import check_choice, check_number, check_whole, warn_unless_converged

#: The loadings, the factors and the log-likelihood less its factorials, after each iteration.
Iterations: TypeAlias = Iterator[tuple[Array, Array, float]]


def _em_iterations(counts: Counts, loadings: Array, factors: Array) -> Iterations:
    by_word, n_tokens = counts.T.tocsr(), counts.data.sum()
    allocation = allocate(counts, loadings, factors)
    while True:
        loadings = steps.maximise_loadings(allocation.totals, factors, out=allocation.totals)
        factors = steps.em_update(by_word, factors, loadings)
        # The next E-step finds the rates that this iteration's log-likelihood needs.
        allocation = allocate(counts, loadings, factors)
        # After an M-step the rates of all cells add up to the counts.
        yield loadings, factors, sum_of_logs(counts, allocation.rates) - n_tokens


def _scd_iterations(counts: Counts, loadings: Array, factors: Array) -> Iterations:
    by_word = counts.T.tocsr()
    while True:
        loadings = steps.scd_update(counts, loadings, factors)
        factors = steps.scd_update(by_word, factors, loadings)
        rates = rates_at_nonzeros(counts, loadings, factors)
        yield loadings, factors, steps.log_likelihood_at_rates(counts, loadings, factors, rates)


_SOLVERS = {"scd": _scd_iterations, "em": _em_iterations}
# scikit-learn's names for the like choices.
_SOLVERS |= {"cd": _scd_iterations, "mu": _em_iterations}
_INITS = {None: "auto", "custom": "auto", "nndsvd": "svd", "nndsvda": "svd", "nndsvdar": "svd"}


@dataclass(eq=False, repr=False)
class PoissonNMF(Factorisation):
    """Maximum likelihood for counts x_ij that are Poisson with rate sum_k l_ik f_jk.

    Time and memory grow with the non-zeros and with (N + V) K, never with N V. `transform` gives
    the most likely loadings. A word that the training documents lacked has a rate near 0, and each
    of its tokens lowers `score` steeply.

    Parameters
    ----------
    n_components : int
        The number of topics, K.
    solver : {"scd", "em"}
        Sequential coordinate descent, or Lee and Seung's multiplicative updates. Neither ever
        lowers the likelihood. An iteration of "scd" costs more, and far fewer are needed.
        scikit-learn's "cd" and "mu" name them too.
    init : {"auto", "svd", "random"}
        Start from the leading singular vectors with a little noise, or from noise alone.
        "auto" takes "svd" if the documents, or the words, average fewer than 30 non-zero counts.
        Of scikit-learn's names, None is "auto", "nndsvd" and its variants are "svd", and "custom"
        asks for a start in `fit`.
    beta_loss : {"kullback-leibler", 1}
        scikit-learn's name for the Poisson likelihood. No other loss is offered.
    max_iter : int
        The most iterations, each of which updates all loadings and then all factors.
    tol : float
        Stop when an iteration raises the log-likelihood by less than this fraction of its size.
        With 0, run exactly `max_iter` iterations.
    random_state : int, Generator, RandomState or None
        The seed of the start.

    Attributes
    ----------
    components_ : array (K, V)
        The factors, one topic a row.
    loadings_ : array (N, K)
        The loadings of the training documents.
    log_likelihood_ : array (`n_iter_`,)
        The log-likelihood after each iteration, with its factorials.
    reconstruction_err_ : float
        The square root of twice the generalised KL divergence of the rates from the counts.
    n_iter_ : int
    converged_ : bool
    """

    n_components: int = 10
    _: KW_ONLY
    solver: str = "scd"
    init: str | None = "auto"
    beta_loss: str | float = "kullback-leibler"
    max_iter: int = 1000
    tol: float = 1e-6
    random_state: Seed = None

    def fit(
        self, X: Any, y: Any = None, *, start: Start = None, W: Any = None, H: Any = None
    ) -> Self:
        """Fit dense or sparse counts `X` (N, V), from `start` = (loadings, factors) if given.

        scikit-learn's `W` (N, K) and `H` (K, V) mean `start=(W, H.T)`.
        """
        self._check_settings()
        counts = self._counts(X, reset=True)
        if start is None and (self.init == "custom" or W is not None or H is not None):
            if W is None or H is None:
                raise ValueError("A custom start needs both W (N, K) and H (K, V).")
            start = W, np.transpose(H)
        if start is None:
            rng = np.random.default_rng(self.random_state)
            first = STARTS[_INITS.get(self.init, str(self.init))](counts, self.n_components, rng)
        else:
            first = self._checked(counts, start)
        self._climb(counts, _SOLVERS[self.solver](counts, *first))
        warn_unless_converged(self)
        return self

    @threads_for_blocks()
    def _climb(self, counts: Counts, iterations: Iterations) -> None:
        constant = steps.log_factorials(counts)
        trace: list[float] = []
        self.converged_ = False
        for loadings, factors, log_likelihood in islice(iterations, self.max_iter):
            self.loadings_, self.components_ = loadings, factors.T
            trace.append(log_likelihood - constant)
            if len(trace) > 1 and abs(trace[-1] - trace[-2]) < self.tol * max(abs(trace[-1]), 1):
                self.converged_ = True
                break
        self.log_likelihood_, self.n_iter_ = np.array(trace), len(trace)
        saturated = sum_of_logs(counts, counts.data) - counts.data.sum() - constant
        self.reconstruction_err_ = np.sqrt(2 * max(saturated - trace[-1], 0))

    def _loadings(self, counts: Counts) -> Array:
        # Each document's problem is concave, so one solver serves. EM finds its scale at once.
        factors = self.components_.T
        # A word that no topic uses says nothing about the loadings, but its floor would.
        counts = counts.copy()
        counts.data *= (factors.max(axis=1) > steps.FLOOR)[counts.indices]
        typical = np.broadcast_to(self.loadings_.mean(axis=0), (counts.shape[0], factors.shape[1]))
        loadings = steps.em_update(counts, typical, factors)
        return steps.scd_update(counts, loadings, factors, n_sweeps=200, tol=1e-6)

    def _checked(self, counts: Counts, start: tuple[Array, Array]) -> tuple[Array, Array]:
        sides = (check_array(side, ensure_non_negative=True, input_name="start") for side in start)
        loadings, factors = as_weights(counts, *sides)
        if loadings.shape[1] != self.n_components:
            raise ValueError(
                f"The start has {loadings.shape[1]} topics, but n_components={self.n_components}."
            )
        return np.maximum(loadings, steps.FLOOR), np.maximum(factors, steps.FLOOR)

    def _check_settings(self) -> None:
        check_whole(self, "n_components", "max_iter")
        check_number(self, "tol")
        check_choice(self, "solver", _SOLVERS)
        if self.init is not None:
            check_choice(self, "init", [*STARTS, *filter(None, _INITS)])
        if self.beta_loss not in ("kullback-leibler", 1):
            raise ValueError(
                f"beta_loss must be 'kullback-leibler', not {self.beta_loss!r}. "
                "For another loss, use scikit-learn's NMF."
            )
