"""The EM loop, over blocks of points and for either kind of covariance."""

from collections.abc import Callable

from latent.arrays import Array
from latent.blocks import map_blocks
from latent.gmm.mixture import Family, Mixture
from latent.logspace import normalise


def e_step(family: Family, table: Array, prepared: tuple[Array, ...]) -> tuple[Array, Array]:
    """Return the responsibilities (N, K) and each point's log-likelihood (N,): Bayes' rule."""
    log_joints = family.log_joint(table, *prepared)
    return normalise(log_joints, axis=1, out=log_joints)


def sweep(family: Family, tables: list[Array], mixture: Mixture) -> tuple[Array, float]:
    """Return the moments that the M step needs and the log-likelihood, summed over blocks."""
    prepared = family.prepare(mixture)

    def summarise(table: Array) -> tuple[Array, float]:
        responsibilities, log_likelihoods = e_step(family, table, prepared)
        return family.moments(table, responsibilities), log_likelihoods.sum()

    moments, log_likelihoods = zip(*map_blocks(summarise, tables), strict=True)
    return sum(moments[1:], moments[0]), float(sum(log_likelihoods))


def climb(
    mixture: Mixture,
    expect: Callable[[Mixture], tuple[Array, float]],
    maximise: Callable[[Array], Mixture],
    max_iter: int,
    tol: float,
) -> tuple[Mixture, list[float], bool]:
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
