"""The exact distribution of each random answer, beside those of its usual mistakes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import special

from latent.arrays import Array, Counts
from latent.gibbs.steps import class_totals

from .probes import quantile_bins, tally_bins

MOST_PROBABLE = "You take the most probable class. A sampler draws the class at random."
EXP_TWICE = "You treat the probabilities as if they were logarithms: take exp only once."
MIXED_UP = "You mix up alpha and beta: alpha is for pi, and beta for mu."
UNIFORM_PER_CLASS = (
    "You draw a new uniform number for every class. Compare one number with all of a row's "
    "cumulative probabilities."
)
NO_PRIOR = "You forget the prior"
#: The distribution of a mistake that has no formula is estimated from this many draws.
SIMULATED = 10_000


def pairs_of_classes(log_probabilities: Array, seed: int) -> dict[str, Any]:
    """The joint distribution (K, K) of the classes of two documents."""
    probabilities, n_classes = np.exp(log_probabilities), log_probabilities.shape[1]
    upper = probabilities.cumsum(axis=1)
    overlap = np.minimum.outer(*upper) - np.maximum.outer(*(upper - probabilities))
    uniforms = np.random.default_rng(seed).random((SIMULATED, 2, n_classes))
    gumbels = -np.log(-np.log(uniforms))

    def largest(scores: Array) -> Array:
        chosen = np.eye(n_classes)[scores.argmax(axis=-1)].reshape(-1, 2, n_classes)
        return np.outer(*chosen.mean(axis=0))

    mistakes = {
        MOST_PROBABLE: largest(probabilities),
        "You take the least probable class. A sampler draws the class at random.": (
            largest(-probabilities)
        ),
        "All your documents share one random number. Each needs its own.": overlap.clip(0),
        EXP_TWICE: np.outer(*special.softmax(probabilities, axis=1)),
        "You draw every class equally often, whatever its probability.": (
            np.full(overlap.shape, 1 / overlap.size)
        ),
        "You draw every document from the probabilities of the first row.": (
            np.outer(probabilities[0], probabilities[0])
        ),
        "You number the classes backwards: class k comes up as often as K - 1 - k should.": (
            np.outer(*probabilities[:, ::-1])
        ),
        "You favour the improbable classes: a sign is reversed, or argmin stands for argmax.": (
            largest(gumbels - log_probabilities)
        ),
    }
    # The class is then the first sum above its number, or the count of the sums below theirs.
    is_above = upper > uniforms
    counted = np.eye(n_classes)[(~is_above[..., :-1]).sum(axis=-1)]
    per_class = [(UNIFORM_PER_CLASS, largest(chosen)) for chosen in (is_above, counted)]
    told = [*mistakes.items(), *per_class]
    return {"exact": np.outer(*probabilities), "rows": 6, "mistakes": told}


def dirichlet(concentration: Array, copies: int, seed: int) -> dict[str, Any]:
    """The concentration of the draws, and what becomes of them when h u^(1/a) is misread."""
    a, rng = concentration, np.random.default_rng(seed)
    size = (SIMULATED, *a.shape)
    log_h, log_u = np.log(rng.gamma(a + 1, size=size)), np.log(1 - rng.random(size))
    log_g = log_h + log_u / a
    mistakes = {
        "You draw from Gamma(a + 1), but leave out the factor that turns it into Gamma(a).": log_h,
        "You draw h from Gamma(a). With the factor u^(1/a), it must come from Gamma(a + 1).": (
            log_g + np.log(1 - rng.random(size)) / a
        ),
        "You raise u to the power a, not 1/a.": log_h + log_u * a,
        "You leave out the power 1/a of u.": log_h + log_u,
        "You raise u to the power 1/(a + 1), not 1/a.": log_h + log_u / (a + 1),
        "You divide h by u^(1/a), and should multiply: check the sign.": log_h - log_u / a,
        "You use u where its logarithm belongs.": log_h + np.exp(log_u) / a,
        "You use h where its logarithm belongs.": np.exp(log_h) + log_u / a,
        "You raise h to the power 1/a too. Only u has that power.": (log_h + log_u) / a,
        "The entries of a row share one u. Each needs its own.": log_h + log_u[..., :1] / a,
    }
    # With tiny concentrations u decides everything, and most of these would look alike.
    told = mistakes.items() if a.min() > 0.1 else ()
    return _expected("Your result", a, told) | {"shape": (copies * len(a), *a.shape[1:])}


def parameters(sizes: Array, totals: Array, alpha: float, beta: float, seed: int) -> Any:
    """The concentrations of pi and of mu, and what wrong ones would give."""
    rng = np.random.default_rng(seed)

    def expected(what: str, name: str, counted: Array, prior: float, *others: Any) -> Any:
        wrong = [
            (f"{NO_PRIOR} when you draw {name}.", counted + 1e-3),
            (f"You draw {name} from its prior, and leave out the counts.", 0 * counted + prior),
            (f"You multiply the counts by the prior of {name}. Add them.", counted * prior + 1e-3),
            *others,
        ]
        for used in (1, prior - 1, prior + 1, 2 * prior, prior / counted.shape[-1]):
            said = f"You add too {'much' if used > prior else 'little'} to the counts for {name}."
            wrong += [(f"{said} Add the prior as it is given.", counted + used)] * bool(used > 0)
        draws = [(said, rng.gamma(a, size=(SIMULATED, *a.shape))) for said, a in wrong]
        logs = [(said, np.log(gammas.clip(1e-300))) for said, gammas in draws]
        return _expected(f"Your `{what}`", counted + prior, logs)

    by_tokens = "You draw pi from the classes' numbers of tokens, not of documents."
    pooled = "You draw every mu_k from the totals of all the classes together."
    for_pi = (MIXED_UP, sizes + beta), (by_tokens, totals.sum(axis=1) + alpha)
    for_mu = (MIXED_UP, totals + alpha), (pooled, 0 * totals + totals.sum(axis=0) + beta)
    return (
        expected("log_weights", "pi", sizes, alpha, *for_pi),
        expected("log_components", "mu", totals, beta, *for_mu),
    )


def _expected(what: str, exact: Array, log_gammas: Iterable[tuple[str, Array]]) -> dict[str, Any]:
    """What `same_dirichlet` expects, given each mistake's draws before they are normalised."""
    mistakes = []
    for said, draws in log_gammas:
        tally = tally_bins(quantile_bins(special.log_softmax(draws, axis=-1), exact))
        mistakes.append((said, (tally + 0.5) / (tally + 0.5).sum(axis=1, keepdims=True)))
    return {"what": what, "concentration": exact, "shape": exact.shape, "mistakes": mistakes}


def sweep(
    counts: Counts, classes: Array, alpha: float, beta: float, repeats: int, seed: int
) -> dict[str, Any]:
    """How many documents of each half are in class 1 after a sweep.

    There are two classes and two words, and the documents of a half are alike. So pi and mu are
    three Beta variables, which quadrature integrates out.
    """
    sizes, totals = class_totals(counts, classes, 2)
    kinds, copies = counts.toarray()[[0, -1]], len(classes) // 2

    def outcome(
        for_pi: Array = sizes + alpha,
        for_mu: Array = totals + beta,
        nodes: tuple[int, int] = (16, 24),
        distort: Any = np.asarray,
    ) -> Array:
        rules = [_beta_rule(for_pi, nodes[0]), *(_beta_rule(row, nodes[1]) for row in for_mu)]
        pi, *mu = np.meshgrid(*(points for points, _ in rules), indexing="ij", sparse=True)
        mass = np.einsum("a,b,c->abc", *(weights for _, weights in rules)).ravel()
        moved = np.arange(copies + 1)[:, None]
        halves = []
        for first, second in kinds:
            likelihood = [m**first * (1 - m) ** second for m in mu]
            chance = distort(1 / (1 + pi * likelihood[0] / ((1 - pi) * likelihood[1]))).ravel()
            ways = special.comb(copies, moved)
            halves.append(ways * chance**moved * (1 - chance) ** (copies - moved))
        return (halves[0] * mass) @ halves[1].T

    means = "You use the posterior means of pi and mu. A sampler draws them from their posteriors."
    mistakes = {
        MOST_PROBABLE: outcome(nodes=(40, 40), distort=np.round),
        means: outcome(nodes=(1, 1)),  # A rule with one node puts it at the mean.
        "You use the posterior mean of pi. A sampler draws it.": outcome(nodes=(1, 24)),
        "You use the posterior mean of mu. A sampler draws it.": outcome(nodes=(16, 1)),
        f"{NO_PRIOR} when you draw pi and mu.": outcome(sizes + 1e-6, totals + 1e-6),
        f"{NO_PRIOR} when you draw pi.": outcome(for_pi=sizes + 1e-6),
        f"{NO_PRIOR} when you draw mu.": outcome(for_mu=totals + 1e-6),
        MIXED_UP: outcome(sizes + beta, totals + alpha),
        "Your pi and mu do not depend on the classes that you are given.": (
            outcome(0 * sizes + alpha, 0 * totals + beta)
        ),
        "The class weights pi play no part in your draws.": outcome(np.ones(2), nodes=(1, 24)),
        EXP_TWICE: outcome(distort=lambda chance: special.expit(2 * chance - 1)),
    }
    if not sizes.all():  # The draw of pi then matters little, and its mean cannot be told from it.
        del mistakes[means]
    return {"exact": outcome(nodes=(40, 40)), "mistakes": list(mistakes.items())}


def urn(counts: Counts, classes: Array, alpha: float, beta: float, seed: int) -> dict[str, Any]:
    """The classes of two documents after a sweep, when a vast beta makes every mu_k the same.

    The words then say nothing, and the classes are two draws from Polya's urn.
    """
    a = np.bincount(classes) + alpha
    exact = (np.outer(a, a) + np.diag(a)) / (a.sum() * (a.sum() + 1))
    return {"exact": exact, "rows": 2, "mistakes": []}


def _beta_rule(concentration: Array, nodes: int) -> tuple[Array, Array]:
    """Points and weights that integrate against the density of Beta(a, b)."""
    a, b = concentration
    points, weights = special.roots_jacobi(nodes, b - 1, a - 1)
    return (points + 1) / 2, weights / weights.sum()
