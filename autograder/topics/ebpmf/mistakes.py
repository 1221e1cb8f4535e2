"""Known wrong answers, each under what a student who gives it is told."""

from typing import Any

import numpy as np
from scipy.special import digamma, gammaln, softmax, xlogy

from autograder.questions import Function
from latent.allocation import allocate, rates_at_nonzeros
from latent.arrays import Array, Counts
from latent.ebpmf.background import lower_bound
from latent.ebpmf.means import log_integrals, log_marginals, posterior_summaries
from latent.ebpmf.poisson_steps import em_update, log_factorials, log_likelihood, masked_em_update
from latent.ebpmf.topic_model import to_topic_model

NO_FACTORIALS = "The terms -log x! are missing. They do not change the fit, but they are asked for."


def _only_nonzero_rates(counts: Counts, loadings: Array, factors: Array) -> float:
    rates = rates_at_nonzeros(counts, loadings, factors)
    return float(np.sum(xlogy(counts.data, rates) - rates) - log_factorials(counts))


LOG_LIKELIHOOD: dict[str, Function] = {
    NO_FACTORIALS: lambda *state: log_likelihood(*state) + log_factorials(state[0]),
    "You subtract the rates only where there is a count. A zero has probability exp(-rate) too.": (
        _only_nonzero_rates
    ),
    "log x! is gammaln(x + 1), and you use gammaln(x).": (
        lambda *state: log_likelihood(*state) + np.log(state[0].data).sum()
    ),
}

EM_UPDATE: dict[str, Function] = {
    "You return the shared-out totals. The M step still has to divide them.": (
        lambda *state: allocate(*state).totals
    ),
    "The update is multiplicative: the old loading is missing from each topic's share.": (
        lambda *state: em_update(*state) / state[1]
    ),
    "You add up the factors only over the document's own words. Its zeros are evidence too.": (
        lambda *state: allocate(*state).totals / ((state[0] > 0) @ state[2])
    ),
}

TO_TOPIC_MODEL: dict[str, Function] = {
    "Your shares ignore the scale of the factors: a topic's loadings must take up what its "
    "factors give up.": lambda loadings, factors: (
        loadings / loadings.sum(axis=1, keepdims=True),
        *to_topic_model(loadings, factors)[1:],
    ),
    "Your lengths add up the loadings. They should add up each document's rates.": (
        lambda loadings, factors: (*to_topic_model(loadings, factors)[:2], loadings.sum(axis=1))
    ),
}


def _scale_for_rate(counts: Array, exposures: Array, shapes: Array) -> Array:
    return np.vstack([log_marginals(counts, exposures * a * a, np.array([a])) for a in shapes])


LOG_MARGINALS: dict[str, Function] = {
    NO_FACTORIALS: lambda x, s, shapes: log_marginals(x, s, shapes) + gammaln(x + 1),
    "You leave out the Poisson's own factor s^x / x!, which stands outside the integral.": (
        log_integrals
    ),
    "You treat a_m as the gamma's scale. It is the rate, so that the prior's mean is 1.": (
        _scale_for_rate
    ),
}


def _log_of_mean(*problem: Any) -> tuple:
    means, _ = posterior_summaries(*problem)
    return means, np.log(means)


def _mixed_logs_of_means(x: Array, s: Array, shapes: Array, table: Array, weights: Array) -> tuple:
    means, logs = posterior_summaries(x, s, shapes, table, weights)
    posterior_shapes = x + shapes[:, None]
    excess = np.log(posterior_shapes) - digamma(posterior_shapes)
    return means, logs + (softmax(table + np.log(weights)[:, None], axis=0) * excess).sum(axis=0)


def _no_prior_weights(x: Array, s: Array, shapes: Array, table: Array, weights: Array) -> tuple:
    return posterior_summaries(x, s, shapes, table, np.ones_like(weights))


def _no_likelihoods(x: Array, s: Array, shapes: Array, table: Array, weights: Array) -> tuple:
    return posterior_summaries(x, s, shapes, np.zeros_like(table), weights)


POSTERIOR_SUMMARIES: dict[str, Function] = {
    "Your second result is log E[lambda]. E[log lambda] is smaller, and needs the digamma "
    "function.": _log_of_mean,
    "Within a gamma component, the mean of the log is not the log of the mean: it needs the "
    "digamma function.": _mixed_logs_of_means,
    "The prior weights are missing from your responsibilities.": _no_prior_weights,
    "You mix the components by their prior weights. "
    "Each count needs its own posterior weights.": _no_likelihoods,
}

UPDATE_BACKGROUND: dict[str, Function] = {
    "Each topic's mean must be weighted by that topic's exposure.": (
        lambda totals, means, exposures: totals / means.sum(axis=1)
    ),
    "Your ratio is upside down: a longer document has a larger background.": (
        lambda totals, means, exposures: means @ exposures / totals
    ),
}


def _means_in_the_log(x: Counts, *state: Any) -> float:
    l0, loadings, _, f0, factors, _, divergence = state
    return lower_bound(x, l0, loadings, np.log(loadings), f0, factors, np.log(factors), divergence)


def _geometric_means_in_the_total(x: Counts, *state: Any) -> float:
    l0, _, loading_logs, f0, _, factor_logs, divergence = state
    documents = l0, np.exp(loading_logs), loading_logs
    return lower_bound(x, *documents, f0, np.exp(factor_logs), factor_logs, divergence)


def _no_background_in_the_log(x: Counts, *state: Any) -> float:
    lost = xlogy(x.sum(axis=1), state[0]).sum() + xlogy(x.sum(axis=0), state[3]).sum()
    return lower_bound(x, *state) - lost


ELBO: dict[str, Function] = {
    NO_FACTORIALS: lambda *state: lower_bound(*state) + log_factorials(state[0]),
    "You add the divergence. It is a price, and is subtracted.": (
        lambda *state: lower_bound(*state) + 2 * state[-1]
    ),
    "You use the means inside the logarithm, which overstates the bound. That term needs the "
    "means of the logs.": _means_in_the_log,
    "The expected total count needs the means themselves, and you use exp(E log).": (
        _geometric_means_in_the_total
    ),
    "The backgrounds are missing from the logarithm of the rate.": _no_background_in_the_log,
}


def _hidden_counts_used(x: Counts, missing: Counts, loadings: Array, factors: Array) -> Array:
    return allocate(x, loadings, factors).totals / (factors.sum(axis=0) - missing @ factors)


def _imputed(x: Counts, missing: Counts, loadings: Array, factors: Array) -> Array:
    lost = missing @ factors / factors.sum(axis=0)
    return (1 - lost) * masked_em_update(x, missing, loadings, factors) + lost * loadings


MASKED_EM_UPDATE: dict[str, Function] = {
    "You ignore `missing` altogether.": lambda x, missing, *fit: em_update(x, *fit),
    "You treat a missing cell as an observed zero. It must leave the denominator too.": (
        lambda x, missing, *fit: em_update(x - x * missing, *fit)
    ),
    "Counts that are stored in missing cells leak into your totals.": _hidden_counts_used,
    "You fill the missing cells with their rates. That is a valid but slower EM: the question "
    "asks for the one that leaves them out.": _imputed,
}
