"""The equations of topic alignment. The first model has K topics and the second has L."""

import numpy as np

from latent.arrays import Array
from latent.proportions import normalise_rows


def entropy(probabilities: Array) -> Array:
    """Return -sum_j p_j log2 p_j along the last axis, with 0 log 0 = 0."""
    # The addition changes no probability that matters, and keeps the logarithm of 0 finite.
    return -np.vecdot(probabilities, np.log2(probabilities + 1e-300))


def jensen_shannon(first: Array, second: Array) -> Array:
    """Return the divergences (K, L), in bits, between the rows of `first` (K, V) and `second`.

    H((p + q) / 2) - (H(p) + H(q)) / 2 takes one logarithm for each pair and word, where the
    usual two Kullback-Leibler terms take two.
    """
    halves = second / 2
    of_mixtures = np.array([entropy(topic / 2 + halves) for topic in first])
    return of_mixtures - (entropy(first)[:, None] + entropy(second)) / 2


def topic_masses(shares: Array) -> Array:
    """Return each topic's mass (K,): its `shares` (N, K) added over the documents."""
    return np.ones(len(shares)) @ shares


def match_rows(log_plan: Array, masses: Array) -> Array:
    """Return `log_plan` (K, L) shifted so that the plan's rows add up to `masses` (K,)."""
    return log_plan + (np.log(masses) - np.logaddexp.reduce(log_plan, axis=1))[:, None]


def sinkhorn_pass(log_plan: Array, row_masses: Array, column_masses: Array) -> Array:
    """Return `log_plan` (K, L) after scaling the plan's columns, and then its rows, to fit."""
    return match_rows(match_rows(log_plan.T, column_masses).T, row_masses)


def newton_shift(plan: Array, row_masses: Array, column_masses: Array) -> Array:
    """Return what to add (L,) to the logarithms of the columns of a `plan` whose rows fit.

    Sinkhorn's pass ignores that fitting the rows again takes back most of what a column gained.
    Newton's step allows for it: `response` is the derivative of the column sums by the shift.
    """
    totals = plan.sum(axis=0)
    shortfall = column_masses - totals
    # This much damping keeps every shift within 1, where the derivative still holds, and it
    # fades as the plan converges. The second term keeps the matrix invertible.
    damping = np.abs(shortfall) + 1e-12 * column_masses
    response = np.diag(totals + damping) - plan.T @ (plan / row_masses[:, None])
    return np.linalg.solve(response, shortfall)


def newton_pass(log_plan: Array, row_masses: Array, column_masses: Array) -> Array:
    """Return `log_plan` (K, L) after Sinkhorn's pass and Newton's step, with rows that fit."""
    log_plan = sinkhorn_pass(log_plan, row_masses, column_masses)
    shift = newton_shift(np.exp(log_plan), row_masses, column_masses)
    return match_rows(log_plan + shift, row_masses)


def forward_weights(weights: Array) -> Array:
    """Return the fraction (K, L) of each topic that goes to each later one: rows add up to 1.

    A topic with no mass has a row of zeros.
    """
    return normalise_rows(weights, if_empty=0)


def backward_weights(weights: Array) -> Array:
    """Return the fraction (K, L) of each later topic that comes from each earlier one."""
    return forward_weights(weights.T).T


def closeness(weights: Array) -> Array:
    """Return the sum (K, L) of the forward and backward weights, whose largest a path follows."""
    return forward_weights(weights) + backward_weights(weights)


def refinement(weights: Array) -> Array:
    """Return K sum_l forward_kl backward_kl (K,), which is K for a topic that only splits."""
    return len(weights) * np.vecdot(forward_weights(weights), backward_weights(weights))
