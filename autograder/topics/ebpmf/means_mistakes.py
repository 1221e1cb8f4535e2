"""Known wrong answers to the questions on the Poisson means problem."""

from typing import Any

import numpy as np
from scipy.special import digamma, gammaln, softmax, xlogy

from autograder.questions import Function
from latent.arrays import Array
from latent.ebpmf.means import (
    component_posteriors,
    log_integrals,
    log_marginals,
    posterior_means,
    posterior_summaries,
)
from latent.ebpmf.prior_weights import likelihood_ratios

from .mistakes import NO_FACTORIALS
from .probes import TOLERANCE


def _scale_for_rate(counts: Array, exposures: Array, shapes: Array) -> Array:
    return np.vstack([log_marginals(counts, exposures * a * a, np.array([a])) for a in shapes])


def _adding(error: Function) -> Function:
    return lambda x, s, shapes: log_marginals(x, s, shapes) + error(x, s, shapes[:, None])


LOG_MARGINALS: dict[str, Function] = {
    NO_FACTORIALS: lambda x, s, shapes: log_marginals(x, s, shapes) + gammaln(x + 1),
    "You leave out the Poisson's own factor s^x / x!, which stands outside the integral.": (
        log_integrals
    ),
    "You treat a_m as the gamma's scale. It is the rate, so that the prior's mean is 1.": (
        _scale_for_rate
    ),
    "The gamma's normalising constant a^a / Gamma(a) is missing.": _adding(
        lambda x, s, a: gammaln(a) - a * np.log(a)
    ),
    "The factor a^a is missing from the gamma's normalising constant.": _adding(
        lambda x, s, a: -a * np.log(a)
    ),
    "You do not divide by Gamma(a), from the gamma's normalising constant.": _adding(
        lambda x, s, a: gammaln(a)
    ),
    "The factor s^x is missing.": _adding(lambda x, s, a: -xlogy(x, s)),
    "You add the terms log x!. They are subtracted.": _adding(lambda x, s, a: 2 * gammaln(x + 1)),
    "log x! is gammaln(x + 1), and you use gammaln(x).": _adding(lambda x, s, a: np.log(x)),
    "You raise s + a to the power x alone. The power is x + a.": _adding(
        lambda x, s, a: a * np.log(s + a)
    ),
    "You raise s + a to the power a alone. The power is x + a.": _adding(
        lambda x, s, a: x * np.log(s + a)
    ),
    "The two probabilities are exchanged: s / (s + a) has the power x, and a / (s + a) the power "
    "a.": _adding(lambda x, s, a: (a - x) * np.log(s / a)),
    "Your prior has rate 1. Its rate is a_m, so that its mean is 1.": lambda x, s, shapes: (
        np.vstack([log_marginals(x, s * a, np.array([a])) for a in shapes])
    ),
    "You ignore the exposures, as if each were 1.": lambda x, s, shapes: log_marginals(
        x, np.ones_like(s), shapes
    ),
}


def _log_of_mean(*problem: Any) -> tuple:
    means, _ = posterior_summaries(*problem)
    return means, np.log(means)


def _no_prior_weights(x: Array, s: Array, shapes: Array, table: Array, weights: Array) -> tuple:
    return posterior_summaries(x, s, shapes, table, np.ones_like(weights))


def _no_likelihoods(x: Array, s: Array, shapes: Array, table: Array, weights: Array) -> tuple:
    return posterior_summaries(x, s, shapes, np.zeros_like(table), weights)


def _mixing_by(responsibilities: Function) -> Function:
    return lambda x, s, shapes, table, weights: posterior_means(
        x, s, shapes, responsibilities(table, weights[:, None])
    )


def _changing_logs(change: Function) -> Function:
    def summaries(x: Array, s: Array, shapes: Array, table: Array, weights: Array) -> tuple:
        means, logs = posterior_summaries(x, s, shapes, table, weights)
        responsibilities, _ = component_posteriors(table, weights)
        changes = change(x + shapes[:, None], s + shapes[:, None])
        return means, logs + (responsibilities * changes).sum(axis=0)

    return summaries


POSTERIOR_SUMMARIES: dict[str, Function] = {
    "Your second result is log E[lambda]. E[log lambda] is smaller, and needs the digamma "
    "function.": _log_of_mean,
    "Within a gamma component, the mean of the log is not the log of the mean: it needs the "
    "digamma function.": _changing_logs(lambda shape, rate: np.log(shape) - digamma(shape)),
    "The prior weights are missing from your responsibilities.": _no_prior_weights,
    "You mix the components by their prior weights. "
    "Each count needs its own posterior weights.": _no_likelihoods,
    "Your responsibilities are not normalised. Each count's must add up to 1.": _mixing_by(
        lambda table, weights: weights * np.exp(table)
    ),
    "You normalise the responsibilities over the counts. Normalise over "
    "the components.": _mixing_by(lambda table, weights: softmax(table + np.log(weights), axis=1)),
    "You normalise the whole table at once. Each count's responsibilities must "
    "add up to 1.": _mixing_by(lambda table, weights: softmax(table + np.log(weights))),
    "You add the weights to the log-likelihoods. Add their logarithms.": _mixing_by(
        lambda table, weights: softmax(table + weights, axis=0)
    ),
    "You multiply the log-likelihoods by the weights. Add the weights' logarithms.": _mixing_by(
        lambda table, weights: softmax(table * weights, axis=0)
    ),
    "You treat the log-likelihoods as likelihoods. Exponentiate them.": _mixing_by(
        lambda table, weights: table * weights / (table * weights).sum(axis=0)
    ),
    "You keep only the likeliest component. Average over all of them.": _mixing_by(
        lambda table, weights: softmax(1e9 * (table + np.log(weights)), axis=0)
    ),
    "Your mean of the log adds log(s + a). That is a rate, so it is subtracted.": _changing_logs(
        lambda shape, rate: 2 * np.log(rate)
    ),
    "Your mean of the log lacks the term -log(s + a).": _changing_logs(
        lambda shape, rate: np.log(rate)
    ),
    "You take digamma of the rate too. The mean of the log is digamma(shape) "
    "- log(rate).": _changing_logs(lambda shape, rate: np.log(rate) - digamma(rate)),
    "You ignore the exposures. A component's posterior has rate s + a.": lambda x, s, *rest: (
        posterior_summaries(x, np.ones_like(s), *rest)
    ),
    "Counts and exposures are exchanged. The posterior has shape x + a "
    "and rate s + a.": lambda x, s, *rest: posterior_summaries(s, x, *rest),
}


def _em_until(has_settled: Function, keeps_last_step: bool = True) -> Function:
    """EM that asks `has_settled(changes in the weights, each count's gain, tol)`."""

    def fit(table: Array, tol: float = TOLERANCE) -> Array:
        likelihoods, weights = softmax(table, axis=0), np.full(len(table), 1 / len(table))
        while True:
            updated = weights * likelihood_ratios(likelihoods, weights)
            gains = np.log((updated @ likelihoods) / (weights @ likelihoods))
            if has_settled(abs(updated - weights), gains, tol):
                return updated if keeps_last_step else weights
            weights = updated

    return fit


USE_RATIOS = "A small weight can still have a large mean ratio, so test the ratios themselves."
FIT_WEIGHTS: dict[str, Function] = {
    "You stop after one EM step. Repeat it until the condition holds.": _em_until(lambda *_: True),
    f"You stop once no weight has changed by more than tol. {USE_RATIOS}": _em_until(
        lambda changes, gains, tol: changes.max() < tol
    ),
    f"You stop when no weight would change by more than tol. {USE_RATIOS}": _em_until(
        lambda changes, gains, tol: changes.max() < tol, keeps_last_step=False
    ),
    f"You stop once the changes in the weights add up to less than tol. {USE_RATIOS}": _em_until(
        lambda changes, gains, tol: changes.sum() < tol
    ),
    f"You stop once the log-likelihood gains less than tol. {USE_RATIOS}": _em_until(
        lambda changes, gains, tol: gains.sum() < tol
    ),
    f"You stop once the mean log-likelihood gains less than tol. {USE_RATIOS}": _em_until(
        lambda changes, gains, tol: gains.mean() < tol
    ),
    "You give each count wholly to its likeliest component. Share it out.": lambda table: (
        np.bincount(table.argmax(axis=0), minlength=len(table)) / table.shape[1]
    ),
}
