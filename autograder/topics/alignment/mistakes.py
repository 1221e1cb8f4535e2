"""What students get wrong in balanced transport and in paths, and what they are told."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import logsumexp, rel_entr

from autograder.questions import Function
from latent.alignment import steps, transport_plan
from latent.alignment.paths import inherit_paths, neighbour_paths
from latent.alignment.transport import sinkhorn
from latent.arrays import Array


def _kl(first: Array, second: Array) -> Array:
    return np.array([rel_entr(topic, second).sum(axis=1) for topic in first]) / np.log(2)


def _from_terms(add_up: Function, middle: Function = lambda p, q: (p + q) / 2) -> Function:
    """What `add_up` makes of the terms (K, L, V) of the two halves, and of the shared words."""

    def divergences(first: Array, second: Array) -> Array:
        p, q = first[:, None], second[None]
        m = middle(p, q)
        return add_up(rel_entr(p, m), rel_entr(q, m), p * q > 0) / np.log(4)

    return divergences


JENSEN_SHANNON: dict[str, Function] = {
    "Your divergences are in nats. Use logarithms to base 2.": lambda p, q: (
        steps.jensen_shannon(p, q) * np.log(2)
    ),
    "You return the square root of the divergence, which is the Jensen-Shannon distance.": (
        lambda p, q: np.sqrt(steps.jensen_shannon(p, q))
    ),
    "You add the two KL divergences. Take their mean.": lambda p, q: 2 * steps.jensen_shannon(p, q),
    "You compare the topics with each other. Compare each with the average of the two.": (
        lambda p, q: (_kl(p, q) + _kl(q, p).T) / 2
    ),
    "Your table is transposed: its rows should be the topics of the first model.": lambda p, q: (
        steps.jensen_shannon(q, p)
    ),
    "Your logarithms are to base 10. Use base 2.": lambda p, q: (
        steps.jensen_shannon(p, q) * np.log10(2)
    ),
    "You divide by log 2 once too often: log2 already gives bits.": lambda p, q: (
        steps.jensen_shannon(p, q) / np.log(2)
    ),
    "You multiply nats by log 2. Divide by it to get bits.": lambda p, q: (
        steps.jensen_shannon(p, q) * np.log(2) ** 2
    ),
    "Your m is the sum of the two topics. It should be their average.": lambda p, q: (
        steps.jensen_shannon(p, q) - 1
    ),
    "Your m halves only the second topic. Put brackets around the sum.": _from_terms(
        lambda own, other, _: (own + other).sum(axis=2), lambda p, q: p + q / 2
    ),
    "Your m halves only the first topic. Put brackets around the sum.": _from_terms(
        lambda own, other, _: (own + other).sum(axis=2), lambda p, q: p / 2 + q
    ),
    "You average over the words. Add over them.": lambda p, q: (
        steps.jensen_shannon(p, q) / p.shape[1]
    ),
    "You have only the first topic's KL divergence from m. Average it with "
    "the second's.": _from_terms(lambda own, other, _: 2 * own.sum(axis=2)),
    "Only your first KL divergence is halved. Both should be.": _from_terms(
        lambda own, other, _: (own + 2 * other).sum(axis=2)
    ),
    "Only your second KL divergence is halved. Both should be.": _from_terms(
        lambda own, other, _: (2 * own + other).sum(axis=2)
    ),
}
WITH_ZEROS: dict[str, Function] = {
    "You leave out every word that either topic lacks. The other topic's term "
    "still counts.": _from_terms(lambda own, other, shared: ((own + other) * shared).sum(axis=2)),
}

TOPIC_MASSES: dict[str, Function] = {
    "Your masses add up to 1. They should add up to N.": lambda shares: shares.mean(axis=0),
    "You add over the topics. Add over the documents.": lambda shares: shares.sum(axis=1),
    "You give each document wholly to its largest topic. Add the shares themselves.": (
        lambda shares: np.bincount(shares.argmax(axis=1), minlength=shares.shape[1])
    ),
    "You round the masses. They need not be whole numbers.": lambda shares: shares.sum(
        axis=0
    ).round(),
}


def _pass_outside_log_space(log_plan: Array, rows: Array, columns: Array) -> Array:
    plan = np.exp(log_plan)
    plan = plan * columns / plan.sum(axis=0)
    return np.log(plan * (rows / plan.sum(axis=1))[:, None])


def _pass_with_old_row_sums(log_plan: Array, rows: Array, columns: Array) -> Array:
    return steps.match_rows(log_plan, rows) + np.log(columns) - logsumexp(log_plan, axis=0)


def _pass_rows_first(log_plan: Array, rows: Array, columns: Array) -> Array:
    return steps.sinkhorn_pass(log_plan.T, columns, rows).T


def _pass_adding_masses(log_plan: Array, rows: Array, columns: Array) -> Array:
    return steps.sinkhorn_pass(log_plan, np.exp(rows), np.exp(columns))


def _pass_by(add_up: Function = logsumexp, sign: int = 1) -> Function:
    def one_pass(log_plan: Array, rows: Array, columns: Array) -> Array:
        log_plan = log_plan + sign * (np.log(columns) - add_up(log_plan, axis=0))
        return log_plan + sign * (np.log(rows) - add_up(log_plan, axis=1))[:, None]

    return one_pass


SINKHORN_PASS: dict[str, Function] = {
    "You scale the rows first. Scale the columns, and then the rows.": _pass_rows_first,
    "Your row sums come from before the columns were scaled.": _pass_with_old_row_sums,
    "You add the masses where their logarithms belong.": _pass_adding_masses,
    "You return the plan itself. Return its logarithm.": lambda log_plan, rows, columns: np.exp(
        steps.sinkhorn_pass(log_plan, rows, columns)
    ),
    "You scale the columns, but the rows' scaling is missing from "
    "your result.": lambda log_plan, rows, columns: steps.match_rows(log_plan.T, columns).T,
    "You scale the rows, but the columns' scaling is missing from "
    "your result.": lambda log_plan, rows, columns: steps.match_rows(log_plan, rows),
    "You scale the columns to add up to 1, and not to "
    "their masses.": lambda log_plan, rows, columns: steps.sinkhorn_pass(
        log_plan, rows, np.ones_like(columns)
    ),
    "You scale every row and column to add up to 1, and not "
    "to its mass.": lambda log_plan, rows, columns: steps.sinkhorn_pass(
        log_plan, np.ones_like(rows), np.ones_like(columns)
    ),
    "You add up the logarithms. The logarithm of a sum is a log-sum-exp.": _pass_by(np.sum),
    "You take the largest entry for the sum. Use log-sum-exp.": _pass_by(np.max),
    "Your scale factors are upside down: each is the mass over the sum.": _pass_by(sign=-1),
}
WITH_TINY_ENTRIES: dict[str, Function] = {
    "You leave log space, where the entries underflow. Use log-sum-exp.": _pass_outside_log_space,
}


def _changed_result(change: Callable[[Array, int], Any]) -> Function:
    return lambda *inputs: change(*sinkhorn(*inputs))


def _stopping_when(is_done: Function) -> Function:
    """A loop that asks `is_done(differences of the column sums, the most that is allowed)`."""

    def loop(
        cost: Array, rows: Array, columns: Array, reg: float,
        one_pass: Function, tol: float, max_iter: int,
    ) -> tuple[Array, int]:  # fmt: skip
        log_plan, n_passes = one_pass(-cost / reg, rows, columns), 1
        while n_passes < max_iter and not is_done(
            np.exp(log_plan).sum(axis=0) - columns, tol * columns.sum()
        ):
            log_plan, n_passes = one_pass(log_plan, rows, columns), n_passes + 1
        return np.exp(log_plan), n_passes

    return loop


SINKHORN: dict[str, Function] = {
    "Your count of passes is one too low.": _changed_result(lambda plan, n: (plan, n - 1)),
    "You return the logarithm of the plan.": _changed_result(lambda plan, n: (np.log(plan), n)),
    "Your start has the wrong sign: a costly route must begin with a small weight.": (
        lambda cost, *rest: sinkhorn(-cost, *rest)
    ),
    "Your tolerance is absolute. It is a fraction of the total mass.": (
        lambda cost, rows, columns, reg, one_pass, tol, *rest: sinkhorn(
            cost, rows, columns, reg, one_pass, tol / rows.sum(), *rest
        )
    ),
    "Your count of passes is one too high.": _changed_result(lambda plan, n: (plan, n + 1)),
    "Your start leaves out reg. It is -cost / reg.": lambda cost, rows, columns, reg, *rest: (
        sinkhorn(cost, rows, columns, 1.0, *rest)
    ),
    "Your start multiplies the cost by reg. "
    "Divide by it.": lambda cost, rows, columns, reg, *rest: sinkhorn(
        cost, rows, columns, 1 / reg, *rest
    ),
    "You start from W itself. one_pass takes log W.": lambda cost, rows, columns, reg, *rest: (
        sinkhorn(-np.exp(-cost / reg), rows, columns, 1.0, *rest)
    ),
    "You use a real Sinkhorn pass. Call the one_pass that "
    "you are given.": lambda cost, rows, columns, reg, _, *rest: sinkhorn(
        cost, rows, columns, reg, steps.sinkhorn_pass, *rest
    ),
    "You stop after the first pass. Any pass leaves the rows and the total right, so go on until "
    "the absolute differences of the columns add up to little.": _stopping_when(lambda *_: True),
    "You never stop early. Return as soon as the columns are within the tolerance.": _stopping_when(
        lambda *_: False
    ),
    "You test the largest difference of a column. Add up all the absolute "
    "differences.": _stopping_when(lambda gaps, allowed: abs(gaps).max() <= allowed),
    "You test the columns' mean difference. Add up the absolute differences.": _stopping_when(
        lambda gaps, allowed: abs(gaps).mean() <= allowed
    ),
    "You test the Euclidean length of the differences. Add up their "
    "absolute values.": _stopping_when(lambda gaps, allowed: np.linalg.norm(gaps) <= allowed),
}


def _weights(change_cost: Function = np.asarray, add_up: Function = np.sum) -> Function:
    def weights(gammas: list[Array], betas: list[Array], reg: float = 0.1) -> Array:
        rows, columns = (add_up(gamma, axis=0) for gamma in gammas)
        return transport_plan(change_cost(steps.jensen_shannon(*betas)), rows, columns, reg)

    return weights


TRANSPORT_WEIGHTS: dict[str, Function] = {
    "Your weights add up to 1. They should add up to N.": _weights(add_up=np.mean),
    "Your costs are in nats. They should be in bits.": _weights(lambda cost: cost * np.log(2)),
    "Your costs are the square roots of the divergences.": _weights(np.sqrt),
    "You ignore the argument reg.": lambda gammas, betas, reg=0.1: _weights()(gammas, betas),
    "These are the product weights.": lambda gammas, betas, reg=0.1: gammas[0].T @ gammas[1],
    "You return the logarithm of the plan.": lambda gammas, betas, reg=0.1: np.log(
        _weights()(gammas, betas, reg)
    ),
    "You give every topic of a model the same mass. Use the topic shares.": _weights(
        add_up=lambda gamma, axis: np.full(gamma.shape[1], len(gamma) / gamma.shape[1])
    ),
}


def _paths_by(closeness: Function) -> Function:
    return lambda weights: inherit_paths([closeness(table) for table in weights])


def _closest_topics(weights: list[Array]) -> list[Array]:
    closest = [steps.closeness(table).argmax(axis=1) for table in weights]
    return [*closest, np.arange(weights[-1].shape[1])]


FIND_PATHS: dict[str, Function] = {
    "You follow the largest forward weight, which is the row's largest entry. Use the mean of "
    "forward and backward.": _paths_by(steps.forward_weights),
    "You follow the largest backward weight. Use the mean of forward and backward.": _paths_by(
        steps.backward_weights
    ),
    "You return the index of the closest topic. A topic inherits that topic's path.": (
        _closest_topics
    ),
    "Your list runs from the last model to the first.": lambda w: neighbour_paths(w)[::-1],
    "You multiply the forward and backward weights. Take their mean.": _paths_by(
        lambda table: steps.forward_weights(table) * steps.backward_weights(table)
    ),
    "You follow the larger of the forward and backward weights. Take their mean.": _paths_by(
        lambda table: np.maximum(steps.forward_weights(table), steps.backward_weights(table))
    ),
    "You follow the smallest mean weight. Follow the largest.": _paths_by(
        lambda table: -steps.closeness(table)
    ),
    "Your list lacks the last model, whose topic l is on path l.": lambda w: neighbour_paths(w)[
        :-1
    ],
    "Your list lacks the first model.": lambda w: neighbour_paths(w)[1:],
    "You number the paths from 1. Topic 0 of the last model is on path 0.": lambda w: [
        paths + 1 for paths in neighbour_paths(w)
    ],
}
WITH_AN_EMPTY_TOPIC: dict[str, Function] = {
    "Your topics follow a column with a mass of 0. Dividing by it gives NaN, which argmax takes "
    "for the largest.": _paths_by(
        lambda table: steps.forward_weights(table) + table / table.sum(axis=0)
    ),
}
