"""The Poisson means problem: x_i ~ Poisson(s_i lambda_i), lambda_i ~ sum_m pi_m Gamma(a_m, a_m).

Each of the M components has shape and rate a_m, hence mean 1 and variance 1 / a_m. The N counts may
be fractional. Tables are (M, N): M is small, and NumPy is quickest along a long last axis.
T problems can be solved at once: give counts and exposures (T, N), and shapes and weights (M, T).
"""

import numpy as np
from scipy.special import digamma, gammaln, xlogy

from latent.arrays import Array
from latent.logspace import normalise

#: The published grid of 32 shapes: variances from 100 down to 0.001.
SHAPES = np.concatenate(
    [
        np.arange(1, 11) / 100,
        np.arange(2, 10) / 10,
        np.arange(1, 16, 2),
        [20, 50, 75, 100, 200, 1e3],
    ]
)
SHAPES.flags.writeable = False


def log_integrals(counts: Array, exposures: Array, shapes: Array) -> Array:
    """Return the log of the integral of lambda^x_i exp(-s_i lambda) Gamma(lambda; a_m, a_m).

    This is all of the marginal likelihood that depends on the prior.
    counts (N,), exposures (N,), shapes (M,) -> (M, N)
    """
    shapes = shapes[..., None]
    posterior_shapes = counts + shapes
    log_normalisers = shapes * np.log(shapes) - gammaln(shapes)
    return (
        log_normalisers + gammaln(posterior_shapes) - posterior_shapes * np.log(exposures + shapes)
    )


def log_marginals(counts: Array, exposures: Array, shapes: Array) -> Array:
    """Return log p(x_i | component m), a negative binomial's log-probability.

    counts (N,), exposures (N,), shapes (M,) -> (M, N)
    """
    return log_integrals(counts, exposures, shapes) + xlogy(counts, exposures) - gammaln(counts + 1)


def component_posteriors(log_likelihoods: Array, weights: Array) -> tuple[Array, float]:
    """Return each component's responsibility for each count, and the mixture's log-likelihood.

    log_likelihoods (M, N), weights (M,) -> (M, N), scalar
    """
    with np.errstate(divide="ignore"):
        log_joint = log_likelihoods + np.log(weights)[..., None]
    responsibilities, log_sums = normalise(log_joint, axis=0)
    return responsibilities, float(log_sums.sum())


def posterior_means(
    counts: Array, exposures: Array, shapes: Array, responsibilities: Array
) -> tuple[Array, Array]:
    """Return E[lambda_i] and E[log lambda_i] under the posterior, which is a mixture of gammas.

    counts (N,), exposures (N,), shapes (M,), responsibilities (M, N) -> (N,), (N,)
    """
    posterior_shapes = counts + shapes[..., None]
    posterior_rates = exposures + shapes[..., None]
    means = posterior_shapes / posterior_rates
    mean_logs = digamma(posterior_shapes) - np.log(posterior_rates)
    return (responsibilities * means).sum(axis=0), (responsibilities * mean_logs).sum(axis=0)


def posterior_summaries(
    counts: Array, exposures: Array, shapes: Array, log_likelihoods: Array, weights: Array
) -> tuple[Array, Array]:
    """Return `posterior_means` from the table `log_likelihoods` (M, N) and the prior's weights."""
    responsibilities, _ = component_posteriors(log_likelihoods, weights)
    return posterior_means(counts, exposures, shapes, responsibilities)


def divergence(
    counts: Array, exposures: Array, means: Array, mean_logs: Array, log_integral: float
) -> float:
    """Return KL(posterior || prior), summed over the counts.

    The posterior is the prior times lambda^x exp(-s lambda), divided by the integral of that
    product; `log_integral` is the mixture's log-likelihood computed from `log_integrals`.
    counts, exposures, means, mean_logs (N,) -> scalar
    """
    return float(np.vdot(counts, mean_logs)) - float(np.vdot(exposures, means)) - log_integral
