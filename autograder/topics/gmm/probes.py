"""How the checks call your functions, and how they compare results that are not plain numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import logsumexp

from autograder.selfcheck import Wrong, close

Array = np.ndarray
Function = Callable[..., Any]
Inputs = dict[str, Any]

PARTS = [f"Your array of {part}" for part in ("weights", "means", "variances")]


def library_log_sum_exp(log_values: Array, axis: int = -1) -> Array:
    """Stands in for your `log_sum_exp`, so that a fault in it costs no points elsewhere."""
    return logsumexp(log_values, axis=axis)


def large_e_step(answer: Function, seed: int) -> tuple:
    """A (2500, 40, 80) array of offsets would take 64 MB."""
    rng = np.random.default_rng(seed)
    X, means = rng.normal(size=(2500, 80)), rng.normal(size=(40, 80)) / 5
    variances = rng.uniform(0.8, 1.2, size=means.shape)
    responsibilities, log_likelihood = answer(X, rng.dirichlet(np.ones(40)), means, variances)
    return np.asarray(responsibilities)[::400], log_likelihood


def large_m_step(answer: Function, seed: int) -> tuple:
    """The same sizes as `large_e_step`. Only some rows are returned, to keep the result small."""
    rng = np.random.default_rng(seed)
    X, responsibilities = rng.normal(size=(2500, 80)), rng.dirichlet(np.ones(40), size=2500)
    weights, means, variances = answer(X, responsibilities, np.full(80, 1e-6))
    return weights, np.asarray(means)[::10], np.asarray(variances)[::10]


def same_but_for_the_empty(got: Any, expected: Any, inputs: Inputs) -> None:
    """An empty component may have any finite mean, and any finite variance above the floor."""
    weights, means, variances = map(np.asarray, got)
    if not all(np.isfinite(part).all() for part in (weights, means, variances)):
        raise Wrong("Your result holds NaN or an infinity when a component is empty.")
    if (variances < inputs["floor"] * (1 - 1e-9)).any():
        raise Wrong("A variance is below the floor when a component is empty.")
    used = inputs["responsibilities"].any(axis=0)
    close((weights, means[used], variances[used]), (expected[0], *(p[used] for p in expected[1:])))


def same_far_from_the_origin(got: Any, expected: Any, inputs: Inputs) -> None:
    """A relative tolerance would pass any mean near 1e8, so this one is absolute."""
    advice = [
        "The weights do not depend on where the points are.",
        "Do you add a constant to the sizes? Even 1e-10 moves a mean that is near 1e8.",
        "The mean square less the squared mean cancels its digits. Subtract before you square.",
    ]
    for name, part, right, hint in zip(PARTS, got, expected, advice, strict=True):
        try:
            close(part, right, rtol=0, atol=5e-4, what=name)
        except Wrong as wrong:
            raise Wrong(f"{wrong} {hint}", wrong.detail) from None


def many_starts(answer: Function, X: Array, seed: int) -> tuple:
    """The means and variances of 1,500 starts of four components, as two (1500, 4, D) arrays."""
    rng = np.random.default_rng(seed)
    means, variances = zip(*(answer(X.copy(), 4, rng) for _ in range(1500)), strict=True)
    return np.array(means), np.array(variances)


def same_distribution(got: Any, expected: Any, inputs: Inputs) -> None:
    """Compare projections of the draws with their exact distribution functions.

    By the Dvoretzky-Kiefer-Wolfowitz inequality, 6,000 right draws stray by 0.045 with a
    probability under 1e-10. The further 0.005 allows for dividing by N - 1 in the variance.
    """
    draws = got[expected["part"]]
    if draws.shape != (1500, 4, inputs["X"].shape[1]):
        raise Wrong("The means and the variances should each have shape (K, D).")
    projections = draws.reshape(6000, -1) @ expected["directions"]
    observed = (projections <= expected["grid"][:, None, :]).mean(axis=1)
    if abs(observed - expected["exact"]).max() > 0.05:
        for diagnosis, theirs in expected["mistakes"].items():
            if abs(observed - theirs).max() <= 0.05:
                raise Wrong(diagnosis)
        raise Wrong("Over many starts, your draws do not have the distribution asked for.")
    # Independent components vary as much within a start as between starts. Sharing halves that.
    if (draws.var(axis=1, ddof=1).mean(axis=0) < 0.75 * draws.var(axis=(0, 1))).any():
        raise Wrong("The components of a start share a draw. Make new ones for each component.")


def starts_from_seeds(answer: Function, X: Array, seed: int) -> dict[str, bool]:
    """Whether one seed repeats its start, another does not, and no two draws are the same."""
    first, again, other = (
        np.array(answer(X.copy(), 4, np.random.default_rng(s)), dtype=float)
        for s in (seed, seed, seed + 1)
    )
    fractions = np.sort(first[1] / X.var(axis=0), axis=None)
    return {
        "repeats": np.array_equal(first, again),
        "varies": bool((first != other).all()),
        "distinct": bool(np.diff(fractions).min() > 1e-14 and np.diff(first[0], axis=0).all()),
    }


def seeds_decide(got: Any, expected: Any, inputs: Inputs) -> None:
    """Name the first of the properties in `starts_from_seeds` that fails."""
    if not got["repeats"]:
        raise Wrong("The same seed gave two different starts. Draw only from the `rng` given.")
    if not got["varies"]:
        raise Wrong("Different seeds gave the same values. Draw them all from the `rng` given.")
    if not got["distinct"]:
        raise Wrong("Components or features share a draw. Make a new one for every entry.")


def toy_em(answer: Function, start: Array, target: Array, max_iter: int, tol: float) -> Any:
    """The toy "mixture" is one vector, which each iteration moves halfway to a target."""

    def expect(mixture: Any) -> tuple:
        return {"gap": target - mixture}, -500 - float(np.sum((target - mixture) ** 2))

    def maximise(expectations: Array) -> Array:
        return target - expectations["gap"] / 2

    return answer(start, expect, maximise, max_iter, tol)


def same_run(got: Any, expected: Any, inputs: Inputs) -> None:
    """Compare (mixture, log_likelihoods, converged), and name the part that differs."""
    mixture, log_likelihoods, converged = got
    if len(log_likelihoods) != len(expected[1]):
        amount = "few" if len(log_likelihoods) < len(expected[1]) else "many"
        raise Wrong(f"You return too {amount} log-likelihoods.")
    close(mixture, expected[0], what="Your mixture")
    close(log_likelihoods, expected[1], what="Your list of log-likelihoods")
    if converged != expected[2]:
        raise Wrong("Your `converged` is wrong.")


def same_fit(got: Any, expected: Any, inputs: Inputs) -> None:
    """As `same_run`, for a mixture of weights, means and variances."""
    if len(got[1]) == len(expected[1]):
        for name, part, right in zip(PARTS, got[0], expected[0], strict=True):
            close(part, right, what=name)
    same_run(got, expected, inputs)


def toy_restarts(
    answer: Function, starts: Array, means_init: Array | None, variances_init: Array | None
) -> Any:
    """The toy EM doubles its start. It begins best where it ends worst."""
    remaining = [tuple(start) for start in starts]

    def draw_start() -> tuple:
        remaining.append(remaining.pop(0))
        return tuple(part.copy() for part in remaining[-1])

    def run(mixture: Any) -> tuple:
        weights, means, variances = map(np.asarray, mixture)
        cost = float(np.sum(means**2) + np.sum(variances))
        return (weights, 2 * means, 2 * variances), [cost - 1000, -cost], True

    return answer(draw_start, run, len(starts), means_init, variances_init)


def fit_from_given_start(
    answer: Function,
    X: Array,
    means_init: Array,
    variances_init: Array,
    max_iter: int,
    tol: float,
) -> Any:
    """One run, in which nothing is left to chance."""
    rng = np.random.default_rng(0)
    return answer(X, len(means_init), rng, 1, means_init, variances_init, max_iter, tol)


def fit_from_random_starts(answer: Function, X: Array, seed: int) -> tuple:
    """The fit with its components sorted, since their order means nothing."""
    mixture, log_likelihoods, _ = answer(
        X, 3, np.random.default_rng(seed), 25, None, None, 60, 1e-4
    )
    order = np.argsort(np.asarray(mixture[0]))
    return (*(np.asarray(part)[order] for part in mixture), log_likelihoods[-1])
