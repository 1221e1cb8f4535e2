"""The exact distribution of each random answer, beside those of its usual mistakes."""

from typing import Any

import numpy as np
from scipy import special

from latent.arrays import Array, Counts
from latent.gibbs.steps import class_totals

from .probes import EXACT

MOST_PROBABLE = "You take the most probable class. A sampler draws the class at random."
MEANS = "You use the posterior means of pi and mu. A sampler draws them from their posteriors."
NO_PRIOR = "You forget the prior"


def pairs_of_classes(log_probabilities: Array, seed: int) -> dict[str, Array]:
    """The joint distribution (K, K) of the classes of two documents."""
    probabilities = np.exp(log_probabilities)
    upper = probabilities.cumsum(axis=1)
    lower = upper - probabilities
    overlap = np.minimum.outer(*upper) - np.maximum.outer(*lower)
    best = probabilities == probabilities.max(axis=1, keepdims=True)
    return {
        EXACT: np.outer(*probabilities),
        MOST_PROBABLE: np.outer(*best).astype(float),
        "All your documents share one random number. Each needs its own.": overlap.clip(0),
        "You treat the probabilities as if they were logarithms: take exp only once.": np.outer(
            *special.softmax(probabilities, axis=1)
        ),
    }


def dirichlet(concentration: Array, seed: int) -> tuple[dict[str, Array]]:
    """The concentration of the draws."""
    plus_one = "You draw from Gamma(a + 1), but leave out the factor that turns it into Gamma(a)."
    return ({EXACT: concentration, plus_one: concentration + 1},)


def parameters(sizes: Array, totals: Array, alpha: float, beta: float, seed: int) -> Any:
    """The concentrations of pi and of mu."""

    def candidates(name: str, counted: Array, prior: float, other: float) -> dict[str, Array]:
        return {
            EXACT: counted + prior,
            f"{NO_PRIOR} when you draw {name}.": counted + 1e-9,
            f"You draw {name} from its prior, and leave out the counts.": 0 * counted + prior,
            "You mix up alpha and beta: alpha is for pi, and beta for mu.": counted + other,
        }

    return candidates("pi", sizes, alpha, beta), candidates("mu", totals, beta, alpha)


def sweep(counts: Counts, classes: Array, alpha: float, beta: float, seed: int) -> dict[str, Array]:
    """How many documents of each half are in class 1 after a sweep.

    There are two classes and two words, and the documents of a half are alike. So pi and mu are
    three Beta variables, which quadrature integrates out.
    """
    sizes, totals = class_totals(counts, classes, 2)
    kinds, copies = counts.toarray()[[0, -1]], len(classes) // 2

    def outcome(alpha: float, beta: float, nodes: int = 40, greedy: bool = False) -> Array:
        rules = [_beta_rule(a, b, nodes) for a, b in (sizes + alpha, *(totals + beta))]
        pi, *mu = np.meshgrid(*(points for points, _ in rules), indexing="ij", sparse=True)
        mass = np.einsum("a,b,c->abc", *(weights for _, weights in rules)).ravel()
        moved = np.arange(copies + 1)[:, None]
        halves = []
        for first, second in kinds:
            likelihood = [m**first * (1 - m) ** second for m in mu]
            chance = (1 / (1 + pi * likelihood[0] / ((1 - pi) * likelihood[1]))).ravel()
            chance = chance.round() if greedy else chance
            ways = special.comb(copies, moved)
            halves.append(ways * chance**moved * (1 - chance) ** (copies - moved))
        return (halves[0] * mass) @ halves[1].T

    return {
        EXACT: outcome(alpha, beta),
        MOST_PROBABLE: outcome(alpha, beta, greedy=True),
        MEANS: outcome(alpha, beta, nodes=1),  # A rule with one node puts it at the mean.
        f"{MEANS} {MOST_PROBABLE}": outcome(alpha, beta, nodes=1, greedy=True),
        f"{NO_PRIOR} when you draw pi and mu.": outcome(1e-6, 1e-6),
        f"{NO_PRIOR} when you draw pi.": outcome(1e-6, beta),
        f"{NO_PRIOR} when you draw mu.": outcome(alpha, 1e-6),
    }


def _beta_rule(a: float, b: float, nodes: int) -> tuple[Array, Array]:
    """Points and weights that integrate against the density of Beta(a, b)."""
    points, weights = special.roots_jacobi(nodes, b - 1, a - 1)
    return (points + 1) / 2, weights / weights.sum()
