"""Each question's known mistakes: what the student is told -> a function that makes the mistake."""

from typing import Any

import numpy as np

from autograder.questions import Function
from latent.arrays import Array
from latent.gmm import diagonal
from latent.gmm.em import best_of_restarts, climb, partly_labelled_e_step
from latent.logspace import log_sum_exp, normalise

from . import references


def _unshifted(log_values: Array, axis: int) -> Array:
    return np.log(np.exp(log_values).sum(axis))


LOG_SUM_EXP = {
    "You exponentiate before shifting, so the terms underflow or overflow.": _unshifted,
    "You subtract the maximum but never add it back.": lambda values, axis: (
        log_sum_exp(values, axis) - values.max(axis)
    ),
    "You subtract one maximum from the whole array. Each sum needs its own.": lambda values, axis: (
        _unshifted(values - values.max(), axis) + values.max()
    ),
    "Your result keeps the summed axis, with length 1. Drop it.": lambda values, axis: (
        np.expand_dims(log_sum_exp(values, axis), axis)
    ),
}


def _e_step_from(change: Function) -> Function:
    """The E step with `change(log_joint, weights, variances)` in place of the log joint."""

    def e_step(X: Array, weights: Array, means: Array, variances: Array) -> tuple:
        log_joint = diagonal.log_joint(X, weights, means, variances)
        responsibilities, log_likelihoods = normalise(change(log_joint, weights, variances))
        return responsibilities, log_likelihoods.sum()

    return e_step


def _then(function: Function, change: Function) -> Function:
    """`function`, with its results passed through `change`."""
    return lambda *arguments: change(*function(*arguments))


def _log_peaks(variances: Array) -> Array:
    return -0.5 * np.log(2 * np.pi * variances).sum(axis=1)


E_STEP = {
    "The mixing weights are missing from your responsibilities.": _e_step_from(
        lambda joint, weights, _: joint - np.log(weights)
    ),
    "You add the weights to the log densities. Add their logarithms.": _e_step_from(
        lambda joint, weights, _: joint - np.log(weights) + weights
    ),
    "The Gaussian's normalising constant is missing. It differs between components.": _e_step_from(
        lambda joint, _, variances: joint - _log_peaks(variances)
    ),
    "Your responsibilities are right, but the log-likelihood lacks the 2 pi.": _e_step_from(
        lambda joint, _, variances: joint + variances.shape[1] * np.log(2 * np.pi) / 2
    ),
    "The factor 1/2 is missing from the Gaussian's exponent.": _e_step_from(
        lambda joint, weights, variances: 2 * joint - np.log(weights) - _log_peaks(variances)
    ),
    "You treat the variances as standard deviations.": lambda X, weights, means, variances: (
        diagonal.e_step(X, weights, means, variances**2)
    ),
    "You return the mean log-likelihood. The question asks for the sum over points.": _then(
        diagonal.e_step, lambda shares, total: (shares, total / len(shares))
    ),
    "Your responsibilities are (K, N). They should have a row for each point.": _then(
        diagonal.e_step, lambda shares, total: (shares.T, total)
    ),
}


def _floor_added(X: Array, responsibilities: Array, floor: Array) -> tuple:
    weights, means, variances = diagonal.m_step(X, responsibilities, 0 * floor)
    return weights, means, variances + floor


def _divided_by_n(X: Array, responsibilities: Array, floor: Array) -> tuple:
    weights, means, variances = diagonal.m_step(X, responsibilities, 0 * floor)
    return weights, means, np.maximum(variances * weights[:, None], floor)


def _uncentred(X: Array, responsibilities: Array, floor: Array) -> tuple:
    weights, means, variances = diagonal.m_step(X, responsibilities, 0 * floor)
    return weights, means, np.maximum(variances + means**2, floor)


def _hard_assignments(X: Array, responsibilities: Array, floor: Array) -> tuple:
    labels = responsibilities.argmax(axis=1)
    return diagonal.m_step(X, np.eye(responsibilities.shape[1])[labels], floor)


M_STEP = {
    "Your weights are the components' sizes. They should sum to one.": lambda X, shares, floor: (
        shares.sum(axis=0),
        *diagonal.m_step(X, shares, floor)[1:],
    ),
    "You return standard deviations, not variances.": _then(
        diagonal.m_step, lambda weights, means, variances: (weights, means, np.sqrt(variances))
    ),
    "You do not subtract the squared mean: these are averages of x squared.": _uncentred,
    "You divide the variances by N. Divide by the component's own size.": _divided_by_n,
    "You give each point to one component, as k-means does. Weight it.": _hard_assignments,
    "You add the floor to every variance. Raise only those that are below it.": _floor_added,
    "You ignore the floor, so a component with one point gets variance 0.": lambda X, shares, _: (
        diagonal.m_step(X, shares, np.zeros(X.shape[1]))
    ),
}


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


RUN_EM = {
    "Your log-likelihoods lag one iteration behind. Score the mixture after each M step.": (
        _scores_before_the_m_step
    ),
    "Your list begins with the start's log-likelihood. Leave that one out.": _includes_the_start,
    "You never stop early: `tol` has no effect.": lambda start, expect, maximise, max_iter, _: (
        climb(start, expect, maximise, max_iter, 0)
    ),
}


def _choosing(choose: Function) -> Function:
    """The restarts, with `choose(runs)` in place of the best run."""

    def restarts(draw_start: Function, run: Function, n_init: int, *given: Any) -> tuple:
        return choose([best_of_restarts(draw_start, run, 1, *given) for _ in range(n_init)])

    return restarts


BEST_OF_RESTARTS = {
    "You return the last run, not the best.": _choosing(lambda runs: runs[-1]),
    "You return the first run, not the best.": _choosing(lambda runs: runs[0]),
    "You keep the run that ends lowest, or begins highest. Keep the one that ends highest.": (
        _choosing(lambda runs: min(runs, key=lambda run: run[1][-1]))
    ),
    "You ignore `means_init` and `variances_init`.": lambda draw, run, n_init, *_: best_of_restarts(
        draw, run, n_init, None, None
    ),
    "You use the given means and variances only when both are given.": lambda *arguments: (
        best_of_restarts(*arguments[:3])
        if any(given is None for given in arguments[3:])
        else best_of_restarts(*arguments)
    ),
    "You ignore the given variances when means are given too. Is there an `elif`?": (
        lambda draw, run, n_init, means, variances: best_of_restarts(
            draw, run, n_init, means, variances if means is None else None
        )
    ),
}


def _default_max_iter(*arguments: Any) -> tuple:
    X, n_components, rng, n_init, means_init, variances_init, _, tol = arguments
    return references.fit_gmm(X, n_components, rng, n_init, means_init, variances_init, 200, tol)


FIT_GMM = {"You do not pass `max_iter` on to `run_em`.": _default_max_iter}


def _unlabelled_likelihood(log_joint: Array, labels: Array) -> tuple:
    return partly_labelled_e_step(log_joint, labels)[0], log_sum_exp(log_joint).sum()


def _labelled_points_left_out(log_joint: Array, labels: Array) -> tuple:
    responsibilities, _ = partly_labelled_e_step(log_joint, labels)
    return responsibilities, log_sum_exp(log_joint)[labels < 0].sum()


def _relabelled(change: Function) -> Function:
    return lambda log_joint, labels: partly_labelled_e_step(log_joint, change(labels))


PARTLY_LABELLED = {
    "You ignore the labels.": _relabelled(lambda labels: np.full_like(labels, -1)),
    "You treat the label 0 as unknown. Only -1 is.": _relabelled(
        lambda labels: np.where(labels == 0, -1, labels)
    ),
    "You use -1 as an index, which gives unlabelled points to the last component.": _relabelled(
        lambda labels: labels % 3
    ),
    "Your log-likelihood sums over components even where the label is known.": (
        _unlabelled_likelihood
    ),
    "The labelled points are missing from your log-likelihood.": _labelled_points_left_out,
}
