"""Known wrong answers on factorisations, each under what a student who gives it is told."""

from typing import Any

import numpy as np
from scipy.special import logsumexp, xlogy

from autograder.questions import Function
from latent.allocation import allocate, rates_at_nonzeros
from latent.arrays import Array, Counts
from latent.ebpmf.background import lower_bound
from latent.ebpmf.poisson_steps import em_update, log_factorials, log_likelihood, masked_em_update
from latent.ebpmf.topic_model import to_topic_model
from latent.proportions import normalise_rows

NO_FACTORIALS = "The terms -log x! are missing. They do not change the fit, but they are asked for."


def _only_nonzero_rates(counts: Counts, loadings: Array, factors: Array) -> float:
    rates = rates_at_nonzeros(counts, loadings, factors)
    return float(np.sum(xlogy(counts.data, rates) - rates) - log_factorials(counts))


def _total_rate(loadings: Array, factors: Array) -> float:
    return loadings.sum(axis=0) @ factors.sum(axis=0)


LOG_LIKELIHOOD: dict[str, Function] = {
    NO_FACTORIALS: lambda *state: log_likelihood(*state) + log_factorials(state[0]),
    "You subtract the rates only where there is a count. A zero has probability exp(-rate) too.": (
        _only_nonzero_rates
    ),
    "log x! is gammaln(x + 1), and you use gammaln(x).": (
        lambda *state: log_likelihood(*state) + np.log(state[0].data).sum()
    ),
    "You add the terms log x!. They are subtracted.": lambda *state: (
        log_likelihood(*state) + 2 * log_factorials(state[0])
    ),
    "The term -rate is missing. Every cell has it, whatever its count.": lambda *state: (
        log_likelihood(*state) + _total_rate(*state[1:])
    ),
    "You add the rates. They are subtracted.": lambda *state: (
        log_likelihood(*state) + 2 * _total_rate(*state[1:])
    ),
    "You subtract the rates of the non-zeros twice: the total of all rates "
    "already holds them.": lambda *state: log_likelihood(*state) - rates_at_nonzeros(*state).sum(),
    "Your total rate multiplies the sum of all loadings by that of all factors. Pair them topic "
    "by topic.": lambda *state: (
        log_likelihood(*state) + _total_rate(*state[1:]) - state[1].sum() * state[2].sum()
    ),
    "Each log rate must be multiplied by its count.": lambda *state: (
        log_likelihood(*state) - (state[0].data - 1) @ np.log(rates_at_nonzeros(*state))
    ),
    "You multiply each count by its rate, and not by the logarithm of its rate.": lambda *state: (
        log_likelihood(*state)
        + state[0].data @ ((rates := rates_at_nonzeros(*state)) - np.log(rates))
    ),
    "You subtract log(x + 1), and not log x!, which is gammaln(x + 1).": lambda *state: (
        log_likelihood(*state) + log_factorials(state[0]) - np.log1p(state[0].data).sum()
    ),
}


def _dividing_by(denominator: Function) -> Function:
    return lambda *state: allocate(*state).totals / denominator(*state[1:])


def _unshared(x: Counts, loadings: Array, factors: Array) -> Array:
    return loadings * (x @ factors) / factors.sum(axis=0)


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
    "You divide by the sum of all the factors. Each topic has its own sum "
    "over the words.": _dividing_by(lambda loadings, factors: factors.sum()),
    "You divide by the mean of a topic's factors. Divide by their sum.": _dividing_by(
        lambda loadings, factors: factors.mean(axis=0)
    ),
    "You divide by the sum of a topic's loadings. Divide by the sum of its factors.": _dividing_by(
        lambda loadings, factors: loadings.sum(axis=0)
    ),
    "You multiply by the sum of a topic's factors. Divide by it.": _dividing_by(
        lambda loadings, factors: 1 / factors.sum(axis=0)
    ),
    "The old loading enters twice. The shared-out counts already hold it.": lambda *state: (
        em_update(*state) * state[1]
    ),
    "You do not divide by the rate, so the parts of a count do not add up to it.": _unshared,
    "You share out 1 for each non-zero, and not its count.": lambda x, *fit: em_update(
        x.sign(), *fit
    ),
    "You normalise each document's loadings. They need not add up to 1.": lambda *state: (
        normalise_rows(em_update(*state))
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
    "Your shares are not divided by the document's length, so they do not "
    "add up to 1.": lambda loadings, factors: (
        loadings * factors.sum(axis=0),
        *to_topic_model(loadings, factors)[1:],
    ),
    "Your shares divide each loading by its topic's sum of factors. Multiply "
    "by that sum.": lambda loadings, factors: (
        normalise_rows(loadings / factors.sum(axis=0)),
        *to_topic_model(loadings, factors)[1:],
    ),
    "You normalise each word over the topics. Normalise each topic "
    "over the words.": lambda loadings, factors: to_topic_model(loadings, factors)._replace(
        topics=normalise_rows(factors).T
    ),
    "Your shares and lengths both ignore the scale of the factors. Multiply each loading by its "
    "topic's sum of factors, taken before you normalise them.": lambda loadings, factors: (
        to_topic_model(loadings, factors / factors.sum(axis=0))
    ),
    "Your lengths are all 1. Take them before you "
    "normalise the shares.": lambda loadings, factors: to_topic_model(loadings, factors)._replace(
        lengths=np.ones(len(loadings))
    ),
}


UPDATE_BACKGROUND: dict[str, Function] = {
    "Each topic's mean must be weighted by that topic's exposure.": (
        lambda totals, means, exposures: totals / means.sum(axis=1)
    ),
    "Your ratio is upside down: a longer document has a larger background.": (
        lambda totals, means, exposures: means @ exposures / totals
    ),
    "You divide by each topic's term and then add. Add over the "
    "topics first.": lambda totals, means, exposures: (totals[:, None] / (means * exposures)).sum(
        axis=1
    ),
    "You average over the topics. Add over them.": lambda totals, means, exposures: (
        totals / (means * exposures).mean(axis=1)
    ),
    "You multiply the sum of the means by that of the exposures. Pair them "
    "topic by topic.": lambda totals, means, exposures: (
        totals / means.sum(axis=1) / exposures.sum()
    ),
    "The document's means are missing from its expected total.": lambda totals, means, exposures: (
        totals / exposures.sum()
    ),
    "You add up the expected totals of all documents. Each "
    "has its own.": lambda totals, means, exposures: totals / (means @ exposures).sum(),
    "You multiply by the expected total. Divide by it.": lambda totals, means, exposures: (
        totals * (means @ exposures)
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


def _with_total(total: Function) -> Function:
    """The bound, with another expected total count, made from the two sides' weighted means."""

    def bound(x: Counts, *state: Any) -> float:
        sides = state[0][:, None] * state[1], state[3][:, None] * state[4]
        return lower_bound(x, *state) + _total_rate(*sides) - total(x, *sides, state)

    return bound


def _with_sum_over_topics(combine: Function) -> Function:
    def bound(x: Counts, *state: Any) -> float:
        cells = x.tocoo()
        logs = state[2][cells.row] + state[5][cells.col]
        change = combine(logs, axis=1) - logsumexp(logs, axis=1)
        return lower_bound(x, *state) + cells.data @ change

    return bound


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
    "The divergence is missing from your bound.": lambda *state: lower_bound(*state) + state[-1],
    "You add the terms log x!. They are subtracted.": lambda *state: (
        lower_bound(*state) + 2 * log_factorials(state[0])
    ),
    "log x! is gammaln(x + 1), and you use gammaln(x).": lambda *state: (
        lower_bound(*state) + np.log(state[0].data).sum()
    ),
    "The expected total count is missing from your bound.": _with_total(lambda *_: 0),
    "You add the expected total count. It is subtracted.": _with_total(
        lambda x, loadings, factors, _: -_total_rate(loadings, factors)
    ),
    "The backgrounds are missing from the expected total count.": _with_total(
        lambda x, loadings, factors, state: _total_rate(state[1], state[4])
    ),
    "You add up the expected counts only where there is a count. The zeros "
    "have them too.": _with_total(
        lambda x, loadings, factors, _: rates_at_nonzeros(x, loadings, factors).sum()
    ),
    "Your expected total count multiplies two sums over all topics. Pair them "
    "topic by topic.": _with_total(lambda x, loadings, factors, _: loadings.sum() * factors.sum()),
    "You add the topics' logarithms. The logarithm of their sum is a "
    "log-sum-exp.": _with_sum_over_topics(np.sum),
    "You keep only the largest topic of each cell. Use log-sum-exp.": _with_sum_over_topics(np.max),
}


def _hidden_counts_used(x: Counts, missing: Counts, loadings: Array, factors: Array) -> Array:
    return allocate(x, loadings, factors).totals / (factors.sum(axis=0) - missing @ factors)


def _imputed(x: Counts, missing: Counts, loadings: Array, factors: Array) -> Array:
    lost = missing @ factors / factors.sum(axis=0)
    return (1 - lost) * masked_em_update(x, missing, loadings, factors) + lost * loadings


def _masked_dividing_by(denominator: Function) -> Function:
    def update(x: Counts, missing: Counts, loadings: Array, factors: Array) -> Array:
        totals = allocate(x - x * missing, loadings, factors).totals
        return totals / denominator(x, missing, factors)

    return update


def _keeping_without_counts(x: Counts, missing: Counts, loadings: Array, factors: Array) -> Array:
    updated = masked_em_update(x, missing, loadings, factors)
    return np.where(updated > 0, updated, loadings)


MASKED_EM_UPDATE: dict[str, Function] = {
    "You ignore `missing` altogether.": lambda x, missing, *fit: em_update(x, *fit),
    "You treat a missing cell as an observed zero. It must leave the denominator too.": (
        lambda x, missing, *fit: em_update(x - x * missing, *fit)
    ),
    "Counts that are stored in missing cells leak into your totals.": _hidden_counts_used,
    "You fill the missing cells with their rates. That is a valid but slower EM: the question "
    "asks for the one that leaves them out.": _imputed,
    "You divide by the factors of the missing cells. Divide by those of the "
    "observed ones.": _masked_dividing_by(lambda x, missing, factors: missing @ factors),
    "You add the missing cells' factors to the total. Subtract them.": _masked_dividing_by(
        lambda x, missing, factors: factors.sum(axis=0) + missing @ factors
    ),
    "You add up the factors only over the document's own words. Observed "
    "zeros count too.": _masked_dividing_by(
        lambda x, missing, factors: (x - x * missing > 0) @ factors
    ),
    "You scale the sum of factors by the share of observed cells. Subtract the missing cells' own "
    "factors.": _masked_dividing_by(
        lambda x, missing, factors: np.outer(1 - missing.mean(axis=1), factors.sum(axis=0))
    ),
    "You return the shared-out totals. The M step still has to divide them.": _masked_dividing_by(
        lambda *_: 1
    ),
    "The update is multiplicative: the old loading is missing from each "
    "topic's share.": lambda *state: masked_em_update(*state) / state[2],
    "The old loading enters twice. The shared-out counts already hold it.": lambda *state: (
        masked_em_update(*state) * state[2]
    ),
}
WITH_ONLY_ZEROS: dict[str, Function] = {
    "A document whose observed counts are all 0 keeps its loadings in your update. Its zeros are "
    "evidence, and its loadings become 0.": _keeping_without_counts,
}
