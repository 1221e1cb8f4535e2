"""What students get wrong in each question, and what they are told."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import logsumexp, rel_entr

from autograder.questions import Function
from latent.alignment import steps, transport_plan
from latent.alignment.paths import inherit_paths, neighbour_paths
from latent.alignment.transport import sinkhorn, unbalanced_plan
from latent.arrays import Array


def _kl(first: Array, second: Array) -> Array:
    return np.array([rel_entr(topic, second).sum(axis=1) for topic in first]) / np.log(2)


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
}

TOPIC_MASSES: dict[str, Function] = {
    "Your masses add up to 1. They should add up to N.": lambda shares: shares.mean(axis=0),
    "You add over the topics. Add over the documents.": lambda shares: shares.sum(axis=1),
    "You give each document wholly to its largest topic. Add the shares themselves.": (
        lambda shares: np.bincount(shares.argmax(axis=1), minlength=shares.shape[1])
    ),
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


SINKHORN_PASS: dict[str, Function] = {
    "You scale the rows first. Scale the columns, and then the rows.": _pass_rows_first,
    "You leave log space, where the entries underflow. Use log-sum-exp.": _pass_outside_log_space,
    "Your row sums come from before the columns were scaled.": _pass_with_old_row_sums,
    "You add the masses where their logarithms belong.": _pass_adding_masses,
    "You return the plan itself. Return its logarithm.": lambda *inputs: np.exp(
        steps.sinkhorn_pass(*inputs)
    ),
}


def _changed_result(change: Callable[[Array, int], Any]) -> Function:
    return lambda *inputs: change(*sinkhorn(*inputs))


SINKHORN: dict[str, Function] = {
    "Your count of passes is one too low.": _changed_result(lambda plan, n: (plan, n - 1)),
    "You return the logarithm of the plan.": _changed_result(lambda plan, n: (np.log(plan), n)),
    "Your start has the wrong sign: a costly route must begin with a small weight.": (
        lambda cost, *rest: sinkhorn(-cost, *rest)
    ),
    "Your tolerance is absolute. It is a fraction of the total mass.": (
        lambda cost, rows, columns, reg, one_pass, tol, max_iter: sinkhorn(
            cost, rows, columns, reg, one_pass, tol / rows.sum(), max_iter
        )
    ),
}


def _weights(change_cost: Function = np.asarray, add_up: Function = np.sum) -> Function:
    def weights(gammas: list[Array], betas: list[Array], reg: float) -> Array:
        rows, columns = (add_up(gamma, axis=0) for gamma in gammas)
        return transport_plan(change_cost(steps.jensen_shannon(*betas)), rows, columns, reg)

    return weights


TRANSPORT_WEIGHTS: dict[str, Function] = {
    "Your weights add up to 1. They should add up to N.": _weights(add_up=np.mean),
    "Your costs are in nats. They should be in bits.": _weights(lambda cost: cost * np.log(2)),
    "Your costs are the square roots of the divergences.": _weights(np.sqrt),
    "You ignore the argument reg.": lambda gammas, betas, reg: _weights()(gammas, betas, 0.1),
    "These are the product weights.": lambda gammas, betas, reg: gammas[0].T @ gammas[1],
}


def _paths_by(closeness: Function) -> Function:
    return lambda weights: inherit_paths([closeness(table) for table in weights])


def _closest_topics(weights: list[Array]) -> list[Array]:
    closest = [steps.closeness(table).argmax(axis=1) for table in weights]
    return [*closest, np.arange(weights[-1].shape[1])]


FIND_PATHS: dict[str, Function] = {
    "You follow the largest forward weight. Use the mean of forward and backward.": _paths_by(
        steps.forward_weights
    ),
    "You follow the largest backward weight. Use the mean of forward and backward.": _paths_by(
        steps.backward_weights
    ),
    "You return the index of the closest topic. A topic inherits that topic's path.": (
        _closest_topics
    ),
    "Your list runs from the last model to the first.": lambda w: neighbour_paths(w)[::-1],
}


def _balanced(cost: Array, rows: Array, columns: Array, reg: float, rho: float) -> Array:
    return transport_plan(cost, rows, columns * rows.sum() / columns.sum(), reg)


def _swapped_exponent(cost: Array, rows: Array, columns: Array, reg: float, rho: float) -> Array:
    return unbalanced_plan(cost, rows, columns, reg, reg**2 / rho)


UNBALANCED_PLAN: dict[str, Function] = {
    "Your plan meets the rows' masses exactly, so rho plays no part in it.": _balanced,
    "Your exponent has reg and rho the wrong way round.": _swapped_exponent,
    "You rescale the masses to add up to 1. Use them as they are.": (
        lambda cost, rows, columns, *rest: unbalanced_plan(
            cost, rows / rows.sum(), columns / columns.sum(), *rest
        )
    ),
}
