"""The EM loop, for any kind of covariance. A `family` is the module of that kind's steps."""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import TypeAlias

import numpy as np

from latent.arrays import Array
from latent.blocks import map_blocks
from latent.gmm.mixture import Mixture, Moments
from latent.logspace import log_sum_exp, normalise

#: The last mixture, the log-likelihood after each iteration, and whether it converged.
Run: TypeAlias = tuple[Mixture, list[float], bool]


def e_step(family: ModuleType, X: Array, mixture: Mixture) -> tuple[Array, Array]:
    """Return the responsibilities (N, K) and each point's log-likelihood (N,): Bayes' rule."""
    log_joints = family.log_joint(X, *mixture)
    return normalise(log_joints, axis=1, out=log_joints)


def partly_labelled_e_step(log_joint: Array, labels: Array) -> tuple[Array, float]:
    """Return the responsibilities (N, K) and the log-likelihood, given some points' components.

    `log_joint` is (N, K). Each of the `labels` (N,) is a component, or -1 if that is unknown.
    """
    # A label rules out every other component. What remains is the ordinary E step.
    is_allowed = (labels[:, None] < 0) | (labels[:, None] == np.arange(log_joint.shape[1]))
    possible = np.where(is_allowed, log_joint, -np.inf)
    log_observed = log_sum_exp(possible, axis=1)
    return np.exp(possible - log_observed[:, None]), log_observed.sum()


def sweep(
    family: ModuleType,
    blocks: Sequence[Array],
    mixture: Mixture,
    sample_weights: Sequence[Array] = (),
) -> tuple[Moments, float]:
    """Return the moments that the M step needs and the log-likelihood, over blocks of points.

    Each block is (N, D). `sample_weights` may say for each how much its points count, (N,).
    """

    def summarise(block: int) -> tuple[Moments, float]:
        responsibilities, log_likelihoods = e_step(family, blocks[block], mixture)
        if sample_weights:
            responsibilities *= sample_weights[block][:, None]
            log_likelihoods *= sample_weights[block]
        return family.moments(blocks[block], responsibilities), log_likelihoods.sum()

    if len(blocks) == 1:
        return summarise(0)
    moments, log_likelihoods = zip(*map_blocks(summarise, range(len(blocks))), strict=True)
    return pool(family, moments), sum(log_likelihoods)


def pool(family: ModuleType, moments: Sequence[Moments]) -> Moments:
    """Return the moments of all the points, given those of each block."""
    sizes, means, covariances = map(np.array, zip(*moments, strict=True))
    # Stored by column, as one block's are: BLAS then multiplies them by the points sooner.
    overall = np.einsum("bk,bkd->kd", sizes / sizes.sum(axis=0), means, order="F")
    return sizes.sum(axis=0), overall, family.pool(sizes, means - overall, covariances)


def climb(
    mixture: Mixture,
    expect: Callable[[Mixture], tuple[Moments, float]],
    maximise: Callable[[Moments], Mixture],
    max_iter: int,
    tol: float,
) -> Run:
    """Alternate the E and M steps until the log-likelihood changes by less than `tol`.

    Returns the last mixture, the log-likelihood after each iteration, and whether it converged.
    """
    expectations, previous = expect(mixture)
    log_likelihoods = []
    for _ in range(max_iter):
        mixture = maximise(expectations)
        # One E step scores this iteration's mixture and serves the next iteration.
        expectations, current = expect(mixture)
        log_likelihoods.append(current)
        if abs(current - previous) < tol:
            return mixture, log_likelihoods, True
        previous = current
    return mixture, log_likelihoods, False


def best_of_restarts(
    draw_start: Callable[[], tuple[Array, Array]],
    run: Callable[[tuple[Array, Array, Array]], Run],
    n_init: int,
    means_init: Array | None = None,
    variances_init: Array | None = None,
) -> Run:
    """Return the run that ends highest, of `n_init` from equal weights and `draw_start()`.

    `means_init` and `variances_init`, where given, replace the means and variances drawn.
    """
    runs = []
    for _ in range(n_init):
        means, variances = draw_start()
        means = means if means_init is None else means_init
        variances = variances if variances_init is None else variances_init
        runs.append(run((np.full(len(means), 1 / len(means)), means, variances)))
    return max(runs, key=lambda result: result[1][-1])
