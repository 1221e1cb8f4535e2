"""How the answers of the assignment `gibbs` are called, and how random ones are judged."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count, product
from string import ascii_lowercase
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from autograder.selfcheck import Wrong, close

Answer = Callable[..., Any]
Array = NDArray[Any]

#: By Chernoff's bound, a right sampler exceeds this in a given cell with a probability below
#: 2 exp(-23). A whole grading has under 2,000 cells, so false alarms stay under one in a million.
MOST_SURPRISE = 23.0
#: A mistake is named only if no cell is more surprising under it than this, and its log-likelihood
#: leads that of every other mistake by `CLEAR_LEAD`.
GOOD_FIT, CLEAR_LEAD = 12.0, 4.0
#: Draws of a probability are tallied between these quantiles of its exact distribution.
QUANTILES = np.array([0.05, 0.2, 0.45, 0.7])
SAME_EVERY_TIME = (
    "Every call gives the same result. Draw at random with the `rng` that you are given: a new "
    "generator with a fixed seed repeats its numbers."
)


def on_many_texts(answer: Answer, seed: int) -> Any:
    """It counts 1,000 short texts with a dictionary of 17,576 words, and keeps ten rows."""
    dictionary = list(map("".join, product(ascii_lowercase, repeat=3)))
    rows = np.random.default_rng(seed).integers(len(dictionary), size=(1000, 4)).tolist()
    texts = [" ".join(dictionary[column] for column in row) for row in rows]
    return sparse.csr_array(answer(texts, dictionary))[::100]


def on_large_counts(answer: Answer, seed: int) -> Any:
    """It gives you 1,000 documents and 10,000 words, and keeps ten rows of your result."""
    rng = np.random.default_rng(seed)
    counts = _large_counts(rng)
    log_components = np.log(rng.dirichlet(np.ones(counts.shape[1]), size=3))
    return np.asarray(answer(counts, np.log([0.2, 0.3, 0.5]), log_components))[::100]


def on_large_classes(answer: Answer, seed: int) -> Any:
    """It gives you 1,000 documents and 10,000 words, and adds up your totals in runs of 500."""
    rng = np.random.default_rng(seed)
    counts = _large_counts(rng)
    sizes, totals = answer(counts, rng.integers(3, size=counts.shape[0]), 3)
    totals = totals.toarray() if sparse.issparse(totals) else np.asarray(totals)
    return sizes, totals.reshape(3, 20, -1).sum(axis=2)


def _large_counts(rng: np.random.Generator) -> sparse.csr_array:
    places = np.repeat(np.arange(1000), 10), rng.integers(10_000, size=10_000)
    return sparse.csr_array((rng.integers(1, 4, size=10_000), places), shape=(1000, 10_000))


def same_and_dense(got: Any, expected: Any, inputs: Any) -> None:
    """The values must be right, and in a dense array."""
    close(got, expected)
    if sparse.issparse(got):
        raise Wrong("You return a sparse array where a dense one is asked for.", symptom="form")


def with_toy_sweep(answer: Answer, classes: Array, n_sweeps: int, done: int) -> Any:
    """Its sweep returns (3 * classes + n) % 1009 when it is called for the nth time. The result
    is what you return, the numbers that you give to `save`, and the classes that you give to it.
    """
    calls, numbers, states = count(1), [], []

    def save(number: int, classes: Array) -> None:
        numbers.append(int(number))
        states.append(np.array(classes))

    last = answer(lambda classes: (3 * classes + next(calls)) % 1009, classes, n_sweeps, save, done)
    return last, numbers, np.array(states)


def same_checkpoints(got: Any, expected: Any, inputs: Any) -> None:
    """It compares the numbers that you give to `save`, in order."""
    if got != expected:
        raise Wrong("You do not call `save` with the right numbers of sweeps.")


def with_generator(answer: Answer, log_probabilities: Array, seed: int) -> Any:
    """It makes a generator from the seed."""
    return answer(log_probabilities, np.random.default_rng(seed))


def same_integers(got: Any, expected: Any, inputs: Any) -> None:
    """The classes must be right, and have an integer dtype."""
    close(got, expected)
    if np.asarray(got).dtype.kind not in "iu":
        raise Wrong("Your classes are not integers, so they cannot index an array.", symptom="form")


def many_class_draws(answer: Answer, log_probabilities: Array, seed: int) -> Array:
    """It calls you 1,000 times on three copies of two rows, and stacks the results."""
    rng, rows = np.random.default_rng(seed), np.tile(log_probabilities, (3, 1))
    return np.array([answer(rows.copy(), rng) for _ in range(1000)])


def same_pairs(got: Array, expected: Mapping[str, Any], inputs: Any) -> None:
    """It counts how often the two rows get each pair of classes, and allows for chance."""
    exact = expected["exact"]
    tally = _tally(_as_classes(got, expected["rows"], len(exact)).reshape(-1, 2), len(exact))
    if _surprise(tally.ravel(), exact.ravel()) <= MOST_SURPRISE:
        return
    own, wanted = (np.array([cells.sum(axis=1), cells.sum(axis=0)]) for cells in (tally, exact))
    if (got == got[0]).all():
        otherwise = SAME_EVERY_TIME
    elif _surprise(own, wanted) <= GOOD_FIT:
        otherwise = "Your rows are not drawn independently. Each needs random numbers of its own."
    elif len(unused := np.flatnonzero((own.sum(axis=0) == 0) & (wanted.max(axis=0) > 0.02))) == 1:
        which = {0: "the first class", len(exact) - 1: "the last class"}
        otherwise = f"You never draw {which.get(int(unused[0]), 'one of the classes')}."
    else:
        otherwise = "Your classes are not drawn with the right probabilities."
    raise Wrong(
        _best_fit(tally.ravel(), expected["mistakes"]) or otherwise,
        f"Your classes' shares in the two rows are {_rounded(own / tally.sum())}, and should be "
        f"near {_rounded(wanted)}.",
    )


def many_sweeps(
    answer: Answer, counts: Any, classes: Array, alpha: float, beta: float, repeats: int, seed: int
) -> Array:
    """It makes many sweeps with two classes, each from the same state, and stacks the results."""
    rng = np.random.default_rng(seed)
    return np.array([answer(counts, classes.copy(), 2, alpha, beta, rng) for _ in range(repeats)])


def first_two_classes(
    answer: Answer, counts: Any, classes: Array, alpha: float, beta: float, seed: int
) -> Array:
    """It makes 500 sweeps from one state with twelve classes, and keeps two rows' classes."""
    rng = np.random.default_rng(seed)
    return np.array([answer(counts, classes.copy(), 12, alpha, beta, rng)[:2] for _ in range(500)])


def one_sweep(answer: Answer, counts: Any, classes: Array, seed: int) -> Any:
    """It makes one sweep with three classes, from a state that leaves nothing to chance."""
    return answer(counts, classes, 3, 1.0, 1.0, np.random.default_rng(seed))


def same_sweeps(got: Array, expected: Mapping[str, Any], inputs: Any) -> None:
    """It counts how many of the first five documents, and of the last five, land in class 1, and
    compares that with the exact distribution, allowing for chance.
    """
    exact, start = expected["exact"], inputs["classes"]
    halves = _as_classes(got, len(start), 2).reshape(len(got), 2, -1).sum(axis=2)
    tally = _tally(halves, len(exact))
    # A mistake that shifts many cells a little shows when those that it favours are pooled.
    pools = [cells > exact for _, cells in expected["mistakes"]]
    pooled = (np.array([[t[p].sum(), t[~p].sum()] for p in pools]) for t in (tally, exact))
    if max(_surprise(tally.ravel(), exact.ravel()), _surprise(*pooled)) <= MOST_SURPRISE:
        return
    if (got == start).all() and start.any():
        raise Wrong("You return the classes that you were given: no document ever moves.")
    if (got == start).all():
        raise Wrong("No document ever joins the empty class. There are `n_components` classes.")
    otherwise = "Your classes are not drawn with the right probabilities."
    otherwise = SAME_EVERY_TIME if (got == got[0]).all() else otherwise
    own, wanted = (np.array([cells.sum(axis=1), cells.sum(axis=0)]) for cells in (tally, exact))
    raise Wrong(
        _best_fit(tally.ravel(), expected["mistakes"]) or otherwise,
        f"The shares of your sweeps that put 0, 1, ..., 5 of each half in class 1 are "
        f"{_rounded(own / len(got))}, and should be near {_rounded(wanted)}.",
    )


def _as_classes(draws: Array, n_documents: int, n_classes: int) -> Array:
    _require_shape(draws, (n_documents,), "Your result")
    if np.isin(draws, range(n_classes)).all():
        return draws.astype(int)
    said = "Your classes are not all whole numbers from 0 to K - 1."
    if np.isin(draws, range(1, n_classes + 1)).all():
        said += " They run from 1 to K."
    raise Wrong(said, symptom="form")


def _require_shape(draws: Array, shape: tuple[int, ...], what: str) -> None:
    if isinstance(draws, list) and all(draw is None for draw in draws):
        raise Wrong(f"{what} is None. Is a `return` missing?", symptom="form")
    if (own := np.shape(draws)[1:]) != shape:
        raise Wrong(f"{what} has the wrong shape.", f"It is {own}, not {shape}.", "shape")


def _tally(pairs: Array, n_values: int) -> Array:
    return np.bincount(pairs @ [n_values, 1], minlength=n_values**2).reshape(n_values, n_values)


def many_dirichlet_draws(answer: Answer, concentration: Array, copies: int, seed: int) -> Array:
    """It calls you many times on a vector, or on a table of repeated rows, and stacks the draws."""
    rng = np.random.default_rng(seed)
    given = np.concatenate([concentration] * copies)
    return np.array([answer(given.copy(), rng) for _ in range(100 if copies > 1 else 1000)])


def many_parameter_draws(
    answer: Answer, sizes: Array, totals: Array, alpha: float, beta: float, seed: int
) -> Any:
    """It calls you 1,500 times, and stacks your draws of log pi and your draws of log mu."""
    rng = np.random.default_rng(seed)
    draws = [answer(sizes.copy(), totals.copy(), alpha, beta, rng) for _ in range(1500)]
    if not isinstance(draws[0], tuple | list):
        return draws[0]
    return tuple(np.array(part) for part in zip(*draws, strict=True))


def same_dirichlet(got: Array, expected: Mapping[str, Any], inputs: Any) -> None:
    """It compares each entry's draws with their exact distribution, allowing for chance."""
    what, concentration = expected["what"], expected["concentration"]
    _require_shape(got, expected["shape"], what)
    _require_log_probabilities(got, what)
    draws = got.reshape(-1, *concentration.shape)
    means = concentration / concentration.sum(axis=-1, keepdims=True)
    if np.allclose(np.exp(draws), means):
        raise Wrong(f"{what} holds the logarithm of the Dirichlet's mean, not of a draw from it.")
    if (got == got[0]).all():
        raise Wrong(f"{what} is not random. {SAME_EVERY_TIME}")

    bins, shares = quantile_bins(draws, concentration), np.diff([0, *QUANTILES, 1])
    shared = f"{what} has rows that are not independent: they share random numbers."
    if _surprise(tally := tally_bins(bins), shares) > MOST_SURPRISE:
        # Independent copies of a row vary within a call about as much as they do over all calls.
        by_call = bins.reshape(len(got), -1, concentration.size)
        if by_call.shape[1] > 1 and by_call.var(axis=1).mean() < 0.9 * bins.var(axis=0).mean():
            raise Wrong(shared)
        raise Wrong(
            _best_fit(tally, expected["mistakes"])
            or f"{what} does not follow the right Dirichlet distribution.",
            f"After exp, your draws have the means {_rounded(np.exp(draws).mean(axis=0))}, which "
            f"should be near {_rounded(means)}. The shares of them below their exact 20% "
            f"quantiles are {_rounded((bins < 2).mean(axis=0))}, and should all be near 0.2.",
        )
    if concentration.ndim == 2:
        both_low = ((bins[:, 0] < 3) & (bins[:, 1] < 3)).sum(axis=0)
        chance = np.array([QUANTILES[2] ** 2, 1 - QUANTILES[2] ** 2])
        if _surprise(np.column_stack([both_low, len(bins) - both_low]), chance) > MOST_SURPRISE:
            raise Wrong(shared)


def _require_log_probabilities(draws: Array, what: str) -> None:
    if not np.isfinite(draws).all():
        raise Wrong(f"{what} holds NaN or an infinity.", symptom="nan")
    if np.allclose(draws.sum(axis=-1), 1):
        raise Wrong(f"{what} holds probabilities, but the question asks for their logarithms.")

    def sums_to_one(axis: Any) -> bool:
        return np.allclose(special.logsumexp(draws, axis=axis), 0, atol=1e-3)

    if sums_to_one(-1):
        return
    said = f"{what} is not normalised: the probabilities of a row do not sum to one."
    if draws.ndim == 3 and sums_to_one((1, 2)):
        said += " Those of the whole table do, so name the axis when you normalise."
    elif draws.ndim == 3 and sums_to_one(1):
        said += " Those of each column do, so you normalise along the wrong axis."
    elif np.allclose(draws.max(axis=-1), 0):
        said += " You subtract the row's largest entry, but not the logarithm of its sum."
    elif np.allclose(draws.sum(axis=-1), 0):
        said += " Their logarithms sum to zero instead."
    raise Wrong(said, symptom="form")


def quantile_bins(log_draws: Array, concentration: Array) -> Array:
    """How many of its exact quantiles each draw exceeds: (draws, ..., V) -> (draws, ..., V)."""
    # An entry of a Dirichlet vector is Beta(a, b), where b is the sum of the other entries.
    a, b = concentration, concentration.sum(axis=-1, keepdims=True) - concentration
    bins = np.zeros(log_draws.shape, int)
    for quantile in QUANTILES:
        # Where exp would underflow, the first term of the distribution function's series is exact.
        tail = (np.log(quantile * a) + special.betaln(a, b)) / a
        body = np.log(special.betaincinv(a, b, quantile).clip(1e-300))
        bins += log_draws > np.where(tail < -100, tail, body)
    return bins


def tally_bins(bins: Array) -> Array:
    """The number of each entry's draws in each bin: (draws, ...) -> (entries, bins)."""
    entries = bins.reshape(len(bins), -1).T
    return np.array([np.bincount(entry, minlength=len(QUANTILES) + 1) for entry in entries])


def _surprise(tally: Array, probabilities: Array) -> float:
    """The largest log-likelihood ratio, in any cell, of the observed share to the expected one."""
    total = tally.sum(axis=-1, keepdims=True)
    share, wanted = tally / total, probabilities.clip(1e-12, 1 - 1e-12)
    divergence = special.rel_entr(share, wanted) + special.rel_entr(1 - share, 1 - wanted)
    return float((total * divergence).max())


def _best_fit(tally: Array, mistakes: Sequence[tuple[str, Array]]) -> str:
    """The known mistake whose distribution fits the tally, if it clearly fits better than all."""
    scored = [
        (special.xlogy(tally, cells.reshape(tally.shape).clip(1e-12)).sum(), said, cells)
        for said, cells in mistakes
    ]
    if not scored:
        return ""
    best, said, cells = max(scored, key=lambda mistake: mistake[0])
    is_clear = all(best - score >= CLEAR_LEAD for score, other, _ in scored if other != said)
    return said if is_clear and _surprise(tally, cells.reshape(tally.shape)) <= GOOD_FIT else ""


def _rounded(values: Array) -> list[Any]:
    return values.astype(float).round(2).tolist()


def same_summary(got: Any, expected: Any, inputs: Any) -> None:
    """It compares sizes and categories exactly, and percentages to one decimal place."""
    close([size for size, _ in got], [size for size, _ in expected], what="Your list of sizes")
    for cluster, ((_, top), (_, wanted)) in enumerate(zip(got, expected, strict=True)):
        detail = f"See cluster {cluster}."
        if not all(isinstance(pair, list | tuple) and isinstance(pair[0], str) for pair in top):
            raise Wrong("`top` should be a list of pairs (category, percentage).", detail, "form")
        if len(top) != len(wanted):
            amount = "many" if len(top) > len(wanted) else "few"
            raise Wrong(f"You list too {amount} categories for a cluster.", detail, "shape")
        if [name for name, _ in top] != [name for name, _ in wanted]:
            raise Wrong("A cluster does not have the right categories in the right order.", detail)
        percents = [[percent for _, percent in pairs] for pairs in (top, wanted)]
        close(percents[0], percents[1], atol=0.051, what="Your list of a cluster's percentages")


def library_dictionary(texts: Any, n_words: int, min_length: int = 1, stop_words: Any = ()) -> Any:
    """Stand in for `build_dictionary`, with scikit-learn."""
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(token_pattern=f"[a-z]{{{min_length},}}", stop_words=list(stop_words))
    order = np.argsort(-counter.fit_transform(texts).sum(axis=0).A1, kind="stable")
    return counter.get_feature_names_out()[order[:n_words]].tolist()


def library_vectors(texts: Any, dictionary: Any) -> Any:
    """Stand in for `count_vectors`, with scikit-learn."""
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(token_pattern="[a-z]+", vocabulary=dictionary)
    return sparse.csr_array(counter.transform(texts))


def library_dirichlet(concentration: Array, rng: np.random.Generator) -> Array:
    """Stand in for `draw_log_dirichlet`, with NumPy."""
    return np.log(np.apply_along_axis(rng.dirichlet, -1, concentration))
