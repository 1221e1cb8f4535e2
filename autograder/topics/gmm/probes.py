"""How the checks call your functions, and how they compare results that are not plain numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import logsumexp

from autograder.selfcheck import Wrong, close

Array = np.ndarray
Function = Callable[..., Any]
Inputs = dict[str, Any]


def library_log_sum_exp(log_values: Array, axis: int = -1) -> Array:
    """Stands in for your `log_sum_exp`, so that a fault in it costs no points elsewhere."""
    return logsumexp(log_values, axis=axis)


def same_with_zero_sums(got: Any, expected: Any, inputs: Inputs) -> None:
    """A sum whose entries are all -inf must be exactly -inf."""
    if np.shape(got) == expected.shape and np.isfinite(np.asarray(got)[expected == -np.inf]).any():
        raise Wrong("Where all the entries of a sum are -inf, your result is finite, and not -inf.")
    close(got, expected)


def large_e_step(answer: Function, seed: int) -> tuple:
    """Makes 2,500 points of 80 features, and 40 components, from the seed.

    An (N, K, D) array would take 64 MB. Every 400th row of responsibilities is compared.
    """
    rng = np.random.default_rng(seed)
    X, means = rng.normal(size=(2500, 80)), rng.normal(size=(40, 80)) / 5
    variances = rng.uniform(0.8, 1.2, size=means.shape)
    responsibilities, log_likelihood = answer(X, rng.dirichlet(np.ones(40)), means, variances)
    return np.asarray(responsibilities)[::400], log_likelihood


def large_m_step(answer: Function, seed: int) -> tuple:
    """Makes 2,500 points of 80 features, and 40 components, and compares every tenth of those."""
    rng = np.random.default_rng(seed)
    X, responsibilities = rng.normal(size=(2500, 80)), rng.dirichlet(np.ones(40), size=2500)
    weights, means, variances = answer(X, responsibilities, np.full(80, 1e-6))
    return weights, np.asarray(means)[::10], np.asarray(variances)[::10]


def _same_but_the_empty(got: Any, expected: Any, inputs: Inputs, what: str) -> None:
    if np.shape(got) == expected.shape:
        is_empty = ~inputs["responsibilities"].any(axis=0)
        expected = np.where(is_empty[:, None] & np.isfinite(got), got, expected)
    close(got, expected, rtol=1e-4, atol=1e-5, what=what)


def same_means_but_the_empty(got: Any, expected: Any, inputs: Inputs) -> None:
    """An empty component may have any finite mean."""
    _same_but_the_empty(got, expected, inputs, "Your `means`")


def same_variances_but_the_empty(got: Any, expected: Any, inputs: Inputs) -> None:
    """An empty component may have any finite variances that respect the floor."""
    _same_but_the_empty(got, expected, inputs, "Your `variances`")
    if (np.asarray(got) < inputs["floor"] * (1 - 1e-9)).any():
        raise Wrong("An empty component's variance is below the floor, which holds for it too.")


def _same_far_away(got: Any, expected: Any, what: str, advice: str) -> None:
    try:
        close(got, expected, rtol=0, atol=1.6e-4, what=what)
    except Wrong as wrong:
        raise Wrong(f"{wrong} {advice}", wrong.detail, wrong.symptom) from None


def same_distant_means(got: Any, expected: Any, inputs: Inputs) -> None:
    """The means are near 1e8, and must be right to about 0.0001."""
    is_near = np.shape(got) == expected.shape and np.allclose(got, expected, rtol=1e-4)
    advice = "Do you add a constant to the sizes? Even 1e-11 moves a mean that is near 1e8."
    _same_far_away(got, expected, "Your `means`", advice * is_near)


def same_distant_variances(got: Any, expected: Any, inputs: Inputs) -> None:
    """The variances must be right to about 0.0001, although the points are near 1e8."""
    advice = "Near 1e8, the mean square less the squared mean cancels: subtract before you square."
    _same_far_away(got, expected, "Your `variances`", advice)


def many_starts(answer: Function, X: Array, seed: int) -> tuple:
    """Calls your function 1,500 times for four components, with one generator."""
    rng = np.random.default_rng(seed)
    means, variances = zip(*(answer(X.copy(), 4, rng) for _ in range(1500)), strict=True)
    return np.array(means), np.array(variances)


def same_distribution(got: Any, expected: Any, inputs: Inputs) -> None:
    """Your draws are compared with their exact distribution function, along several directions.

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
    """Draws two starts of five components from one seed, and a third from another."""
    first, again, other = (
        np.array(answer(X.copy(), 5, np.random.default_rng(s)), dtype=float)
        for s in (seed, seed, seed + 1)
    )
    fractions = np.sort(first[1] / X.var(axis=0), axis=None)
    return {
        "has the shapes": first.shape == (2, 5, X.shape[1]),
        "repeats": np.array_equal(first, again),
        "varies": bool((first != other).any()),
        "distinct": bool(np.diff(fractions).min() > 1e-14),
    }


def seeds_decide(got: Any, expected: Any, inputs: Inputs) -> None:
    """One seed must repeat its start, another must not, and no two variances may share a draw."""
    if not got["has the shapes"]:
        raise Wrong("The means and the variances should each have shape (K, D), for any K and D.")
    if not got["repeats"]:
        raise Wrong("The same seed gave two different starts. Draw only from the `rng` given.")
    if not got["varies"]:
        raise Wrong("Different seeds gave the same values. Draw them all from the `rng` given.")
    if not got["distinct"]:
        raise Wrong("Components or features share a draw. Make a new one for every entry.")


def ends_reached(answer: Function, X: Array, seed: int) -> dict[str, bool]:
    """Draws 4,000 means, and looks for some near the first row of X and near the last.

    Each row is chosen 20 times on average, so a right answer misses one with probability 4e-9.
    """
    rng = np.random.default_rng(seed)
    means = np.concatenate([answer(X.copy(), 40, rng)[0] for _ in range(100)])
    return {"first": bool(means.min() < X[0, 0] * 0.7), "last": bool(means.max() > X[-1, 0] * 0.7)}


def both_ends(got: Any, expected: Any, inputs: Inputs) -> None:
    """Every row of X must have its chance."""
    for end, is_reached in got.items():
        if not is_reached:
            raise Wrong(f"In many starts, no mean lay near the {end} row of X. Can it be chosen?")


def toy_em(
    answer: Function, start: Array, target: Array, max_iter: int, tol: float, direction: int
) -> Any:
    """The toy "mixture" is one vector, which each iteration moves halfway to `target`. Its
    log-likelihood is -500 less `direction` times its squared distance from there.
    """

    def expect(mixture: Any) -> tuple:
        return {"gap": target - mixture}, -500 - direction * float(np.sum((target - mixture) ** 2))

    def maximise(expectations: Array) -> Array:
        return target - expectations["gap"] / 2

    return answer(start, expect, maximise, max_iter, tol)


def same_toy_mixture(got: Any, expected: Any, inputs: Inputs) -> None:
    """The mixture must be that of the last iteration."""
    if np.shape(got) == np.shape(expected) and np.asarray(got).dtype.kind == "f":
        start, target = inputs["start"], inputs["target"]
        own, right = (
            np.log2((start - target)[0] / (mixture - target)[0]) for mixture in (got, expected)
        )
        if abs(own - right) > 0.5 and np.isclose(own, np.round(own), atol=1e-3):
            raise Wrong(
                f"The mixture that you return has had too {'few' if own < right else 'many'} "
                "iterations.",
                f"It has had {own:.0f}, and should have had {right:.0f}.",
            )
    close(got, expected, rtol=0, what="Your `mixture`")


def same_log_likelihoods(got: Any, expected: Any, inputs: Inputs) -> None:
    """There must be one log-likelihood for each iteration."""
    if np.ndim(got) == np.ndim(expected) == 1 and len(got) != len(expected):
        amount = "few" if len(got) < len(expected) else "many"
        detail = f"There are {len(got)}, and should be {len(expected)}."
        raise Wrong(f"You return too {amount} log-likelihoods.", detail, "shape")
    close(got, expected, rtol=1e-10, what="Your `log_likelihoods`")


def same_flag(got: Any, expected: Any, inputs: Inputs) -> None:
    """`converged` says whether an iteration met `tol`."""
    if got != expected:
        met = "an" if expected else "no"
        raise Wrong(f"Your `converged` is not {bool(expected)} when {met} iteration meets `tol`.")


def toy_restarts(
    answer: Function,
    starts: Array,
    means_init: Array | None,
    variances_init: Array | None,
    ceiling: float,
) -> tuple:
    """`draw_start` hands out `starts` in turn, and the toy `run` doubles its start: the smaller
    that is, the higher its log-likelihood ends. The check compares how often you call the two,
    the starts that you give to `run`, and what you return.
    """
    drawn: list[Array] = []
    tried: list[tuple] = []

    def draw_start() -> tuple:
        drawn.append(starts[len(drawn) % len(starts)].copy())
        return tuple(drawn[-1])

    def run(mixture: Any) -> tuple:
        weights, means, variances = map(np.array, mixture)
        tried.append((weights, means, variances))
        cost = float(np.sum(means**2) + np.sum(variances))
        log_likelihoods = [cost - 9000, cost - 8000, ceiling - cost]
        return (weights, 2 * means, 2 * variances), log_likelihoods, cost > 100

    kept = answer(draw_start, run, len(starts), means_init, variances_init)
    return {"run": len(tried), "draw_start": len(drawn)}, tried[: len(starts)], kept


def same_calls(got: Any, expected: Any, inputs: Inputs) -> None:
    """There must be `n_init` draws and runs, unless the whole start is given."""
    if got["run"] and all(inputs[part] is not None for part in ("means_init", "variances_init")):
        return
    for name, calls in got.items():
        if calls != expected[name]:
            raise Wrong(
                f"You call `{name}` {'fewer' if calls < expected[name] else 'more'} than `n_init` "
                "times. Make `n_init` runs, each from one new draw.",
                f"You call it {calls} times, not {expected[name]}.",
            )


def _same_mixture(got: Any, expected: Any, whose: str) -> None:
    for name, part, right in zip(("weights", "means", "variances"), got, expected, strict=True):
        close(part, right, what=f"The array of {name} {whose}")


def same_starts(got: Any, expected: Any, inputs: Inputs) -> None:
    """Each run must start from equal weights, and from the given or the drawn parts."""
    if not got:
        raise Wrong("You never call `run`.")
    for start, right in zip(got, expected, strict=False):
        _same_mixture(start, right, "that you give to `run`")


def same_run_kept(got: Any, expected: Any, inputs: Inputs) -> None:
    """You must return all three results of the run that ends highest."""
    if got is None or expected is None or [len(got), np.ndim(got[1])] != [3, 1]:
        return close(got, expected)
    _same_mixture(got[0], expected[0], "that you return")
    close(got[1], expected[1], what="The best run's `log_likelihoods` that you return")
    if got[2] != expected[2]:
        raise Wrong("The `converged` that you return is not the best run's.")


def fit_from_given_start(
    answer: Function,
    X: Array,
    means_init: Array,
    variances_init: Array,
    max_iter: int,
    tol: float,
) -> Any:
    """Makes one run from a whole given start, with each of two generators. They must agree."""
    (mixture, *rest), (again, *_) = (
        answer(X, len(means_init), rng, 1, means_init, variances_init, max_iter, tol)
        for rng in map(np.random.default_rng, (0, 1))
    )
    if not np.allclose(mixture[1], again[1], equal_nan=True):
        return "a fit that depends on chance"
    return *mixture, *rest


def effect_of_restarts(answer: Function, X: Array, seed: int) -> dict[str, bool]:
    """Fits one iteration from one start and from ten, with each of several seeds.

    It stops at the first gain. A right answer has none in 24 seeds with probability 1e-24.
    """

    def score(offset: int, n_init: int) -> float:
        rng = np.random.default_rng(seed + offset)
        return float(answer(X, 3, rng, n_init, None, None, 1, 0.0)[1][-1])

    return {
        "repeats": score(0, 1) == score(0, 1),
        "varies": score(0, 1) != score(1, 1),
        "gains": any(score(offset, 10) > score(offset, 1) for offset in range(24)),
    }


def restarts_matter(got: Any, expected: Any, inputs: Inputs) -> None:
    """The seed must decide the fit, and more starts must sometimes find a better one."""
    if not (got["repeats"] and got["varies"]):
        raise Wrong("The seed does not decide your fit. Draw every start from the `rng` given.")
    if not got["gains"]:
        raise Wrong(
            "With `n_init=10` your fit is never better than with `n_init=1`. Pass `n_init` on, and "
            "let every call of `draw_start` draw a new start: one drawn beforehand only repeats."
        )


def fit_from_random_starts(answer: Function, X: Array, seed: int) -> tuple:
    """Fits three components from 25 starts, and sorts them by weight: their order means nothing."""
    mixture, log_likelihoods, _ = answer(
        X, 3, np.random.default_rng(seed), 25, None, None, 60, 1e-4
    )
    order = np.argsort(np.asarray(mixture[0]))
    return (*(np.asarray(part)[order] for part in mixture), log_likelihoods[-1])
