"""Known mistakes in the loop, the restarts and the whole fit."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.random import Generator

from autograder.questions import Function
from latent.arrays import Array
from latent.gmm import diagonal
from latent.gmm.em import best_of_restarts, climb
from latent.gmm.starts import classic_start


def _scores_before_the_m_step(
    mixture: Any, expect: Function, maximise: Function, max_iter: int, tol: float
) -> tuple:
    log_likelihoods = []
    for _ in range(max_iter):
        expectations, current = expect(mixture)
        mixture = maximise(expectations)
        log_likelihoods.append(current)
        if len(log_likelihoods) > 1 and abs(current - log_likelihoods[-2]) < tol:
            return mixture, log_likelihoods, True
    return mixture, log_likelihoods, False


def _includes_the_start(mixture: Any, expect: Function, *rest: Any) -> tuple:
    last, log_likelihoods, converged = climb(mixture, expect, *rest)
    return last, [expect(mixture)[1], *log_likelihoods], converged


def _stale_expectations(mixture: Any, expect: Function, maximise: Function, *rest: Any) -> tuple:
    return climb(mixture, expect, lambda _: maximise(expect(mixture)[0]), *rest)


def _keeps_the_one_before(*arguments: Any) -> tuple:
    last, log_likelihoods, converged = climb(*arguments)
    if converged:
        last = climb(*arguments[:3], len(log_likelihoods) - 1, 0)[0]  # type: ignore[call-arg]
    return last, log_likelihoods, converged


def _limits(change: Function) -> Function:
    """The loop with `change(max_iter, tol, size of the log-likelihood)` as its two limits."""
    return lambda start, expect, maximise, max_iter, tol: climb(
        start, expect, maximise, *change(max_iter, tol, abs(expect(start)[1]))
    )


def _returning(change: Function) -> Function:
    return lambda *arguments: change(*climb(*arguments))


RUN_EM: dict[str, Function] = {
    "Your log-likelihoods lag one iteration behind. Score the mixture after each M step.": (
        _scores_before_the_m_step
    ),
    "Your list begins with the start's log-likelihood. Leave that one out.": _includes_the_start,
    "Every M step gets the start's expectations. Give it those of the newest mixture.": (
        _stale_expectations
    ),
    "On converging you return the mixture before the last. Return the newest.": (
        _keeps_the_one_before
    ),
    "You never stop early. Is each log-likelihood compared with the one just before it?": _limits(
        lambda max_iter, *_: (max_iter, 0)
    ),
    "You always stop after one iteration, however large the change.": _limits(
        lambda *_: (1, np.inf)
    ),
    "You make one iteration more than `max_iter`.": _limits(lambda n, tol, _: (n + 1, tol)),
    "You make one iteration fewer than `max_iter`.": _limits(lambda n, tol, _: (n - 1, tol)),
    "You compare the relative change with `tol`. Compare the change itself.": _limits(
        lambda n, tol, size: (n, tol * size)
    ),
    "You stop too soon: the tolerance is absolute, and `np.isclose` adds a relative one.": _limits(
        lambda n, tol, size: (n, tol + 1e-5 * size)
    ),
    "You leave out the log-likelihood of the iteration that converges. Record it, then stop.": (
        _returning(lambda last, scores, done: (last, scores[: len(scores) - done], done))
    ),
    "You return only the last log-likelihood. Return the list of them all.": _returning(
        lambda last, scores, done: (last, scores[-1], done)
    ),
}


def _choosing(choose: Function) -> Function:
    """The restarts, with `choose(runs)` in place of the best run."""

    def restarts(draw_start: Function, run: Function, n_init: int, *given: Any) -> tuple:
        return choose([best_of_restarts(draw_start, run, 1, *given) for _ in range(n_init)])

    return restarts


def _end(run: tuple) -> float:
    return run[1][-1]


def _last_that_beats(runs: list, rivals: list) -> tuple:
    winners = [run for run, rival in zip(runs[1:], rivals, strict=False) if _end(run) > _end(rival)]
    return [runs[0], *winners][-1]


def _given(change: Function) -> Function:
    return lambda draw, run, n_init, *given: best_of_restarts(draw, run, n_init, *change(*given))


BEST_OF_RESTARTS: dict[str, Function] = {
    "You return the last run, not the best. Do you keep the best score so far up to date?": (
        _choosing(lambda runs: runs[-1])
    ),
    "You return the first run, not the best.": _choosing(lambda runs: runs[0]),
    "You keep the run that ends lowest, or begins highest. Keep the one that ends highest.": (
        _choosing(lambda runs: min(runs, key=_end))
    ),
    "You compare each run with the one before it. Compare it with the best so far.": _choosing(
        lambda runs: _last_that_beats(runs, [before for before, _ in pairwise(runs)])
    ),
    "You compare each run with the first. Compare it with the best so far.": _choosing(
        lambda runs: _last_that_beats(runs, runs[:1] * len(runs))
    ),
    "You keep no run unless its log-likelihood is positive. Start the best score at -inf.": (
        _choosing(lambda runs: max((r for r in runs if _end(r) > 0), key=_end, default=None))
    ),
    "You keep the log-likelihood that is nearest to 0. Keep the highest.": _choosing(
        lambda runs: min(runs, key=lambda run: abs(_end(run)))
    ),
    "You ignore `means_init` and `variances_init`.": _given(lambda *_: (None, None)),
    "You ignore `means_init`.": _given(lambda _, variances: (None, variances)),
    "You ignore `variances_init`.": _given(lambda means, _: (means, None)),
    "You use the given means and variances only when both are given.": _given(
        lambda *given: (None, None) if any(part is None for part in given) else given
    ),
    "You ignore the given variances when means are given too. Is there an `elif`?": _given(
        lambda means, variances: (means, variances if means is None else None)
    ),
}


def _fit_with(floor: Function = lambda X: X.var(axis=0) / 1000, **fixed: Any) -> Function:
    """The whole fit, with another floor, or with `fixed` in place of the arguments given."""

    def fit(
        X: Array, n_components: int, rng: Generator, n_init: int,
        means_init: Array | None, variances_init: Array | None, max_iter: int, tol: float,
    ) -> tuple:  # fmt: skip
        def expect(mixture: Any) -> tuple[Any, float]:
            return diagonal.e_step(X, *mixture)

        def maximise(responsibilities: Any) -> Any:
            return diagonal.m_step(X, responsibilities, floor(X) * np.ones(X.shape[1]))

        def run(start: Any) -> tuple:
            limits = fixed.get("max_iter", max_iter), fixed.get("tol", tol)
            return climb(start, expect, maximise, *limits)

        given = fixed.get("given", (means_init, variances_init))
        return best_of_restarts(lambda: classic_start(X, n_components, rng), run, n_init, *given)

    return fit


FIT_GMM: dict[str, Function] = {
    "Your fit depends on chance although the whole start is given. Pass each argument on: "
    "`best_of_restarts` needs both `means_init` and `variances_init`.": _fit_with(
        given=(None, None)
    ),
    "You exchange `means_init` and `variances_init`.": lambda *arguments: _fit_with(
        given=(arguments[5], arguments[4])
    )(*arguments),
    "You do not pass `max_iter` on to `run_em`.": _fit_with(max_iter=200),
    "Your floor is the data's whole variance. Take a thousandth of it.": _fit_with(
        lambda X: X.var(axis=0)
    ),
}
TOLERANCE = {"You do not pass `tol` on to `run_em`.": _fit_with(tol=1e-2)}
FLOOR = {
    "Your floor is 0.001 itself. Take a thousandth of the data's variance.": _fit_with(
        lambda X: 1e-3
    ),
    "You take one variance of all the data for the floor. Take it in each feature.": _fit_with(
        lambda X: X.var() / 1000
    ),
    "Your floor comes from the data's standard deviation. Use its variance.": _fit_with(
        lambda X: X.std(axis=0) / 1000
    ),
}
