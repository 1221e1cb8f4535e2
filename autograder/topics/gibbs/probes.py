"""How the answers of the assignment `gibbs` are called, and how random ones are judged."""

from collections.abc import Callable, Mapping
from itertools import product
from string import ascii_lowercase
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from autograder.selfcheck import Wrong, close

Answer = Callable[..., Any]
Array = NDArray[Any]

#: The key of the exact distribution, among those of known mistakes.
EXACT = "exact"
#: By Chernoff's bound, a right sampler exceeds this in a given cell with a probability below
#: 2 exp(-23). A whole grading has under 2,000 cells, so false alarms stay under one in a million.
MOST_SURPRISE = 23.0
#: Draws of a probability are tallied between these quantiles of its exact distribution.
QUANTILES = np.array([0, 0.05, 0.2, 0.45, 0.7, 1])


def on_many_texts(answer: Answer, seed: int) -> Any:
    """Count short texts with a dictionary too large for a dense matrix."""
    dictionary = list(map("".join, product(ascii_lowercase, repeat=3)))
    rows = np.random.default_rng(seed).integers(len(dictionary), size=(1000, 4)).tolist()
    texts = [" ".join(dictionary[column] for column in row) for row in rows]
    return sparse.csr_array(answer(texts, dictionary))[::100]


def on_large_counts(answer: Answer, seed: int) -> Any:
    """Score a corpus too large to make dense, and keep a few rows."""
    rng = np.random.default_rng(seed)
    counts = _large_counts(rng)
    log_components = np.log(rng.dirichlet(np.ones(counts.shape[1]), size=3))
    return np.asarray(answer(counts, np.log([0.2, 0.3, 0.5]), log_components))[::100]


def on_large_classes(answer: Answer, seed: int) -> Any:
    """Total a corpus too large to make dense, and add up runs of words."""
    rng = np.random.default_rng(seed)
    counts = _large_counts(rng)
    sizes, totals = answer(counts, rng.integers(3, size=counts.shape[0]), 3)
    return sizes, np.asarray(totals).reshape(3, 20, -1).sum(axis=2)


def _large_counts(rng: np.random.Generator) -> sparse.csr_array:
    places = np.repeat(np.arange(1000), 10), rng.integers(10_000, size=10_000)
    return sparse.csr_array((rng.integers(1, 4, size=10_000), places), shape=(1000, 10_000))


def with_toy_sweep(answer: Answer, classes: Array, n_sweeps: int, done: int) -> Any:
    """Run a chain of a sweep with no randomness, and record what it saves."""
    saved = []

    def save(number: int, classes: Array) -> None:
        saved.append([int(number), *np.asarray(classes).tolist()])

    return answer(lambda classes: (3 * classes + 1) % 1009, classes, n_sweeps, save, done), saved


def same_run(got: Any, expected: Any, inputs: Any) -> None:
    """Compare the last classes, then when the chain saved, then what it saved."""
    close(got[0], expected[0], what="The array of classes that you return")
    if [saved[0] for saved in got[1]] != [saved[0] for saved in expected[1]]:
        raise Wrong("You do not call `save` with the right numbers of sweeps.")
    close(got[1], expected[1], what="The array of classes that you save")


def tally_pairs(answer: Answer, log_probabilities: Array, seed: int) -> Array:
    """Draw the classes of two copies of two documents many times, and count each pair (K, K)."""
    rng, n_classes = np.random.default_rng(seed), log_probabilities.shape[1]
    draws = np.array([answer(np.tile(log_probabilities, (2, 1)), rng) for _ in range(1000)])
    return _tally(draws.reshape(2000, 2), n_classes)


def tally_sweeps(
    answer: Answer, counts: Any, classes: Array, alpha: float, beta: float, seed: int
) -> Array:
    """Sweep many times from one state, and count how many of each half land in class 1."""
    rng = np.random.default_rng(seed)
    draws = np.array([answer(counts, classes.copy(), 2, alpha, beta, rng) for _ in range(1000)])
    return _tally(draws.reshape(1000, 2, -1).sum(axis=2), len(classes) // 2 + 1)


def _tally(pairs: Array, n_values: int) -> Array:
    seen = pairs[:, :, None] == np.arange(n_values)
    return seen[:, 0].T.astype(int) @ seen[:, 1] if seen.any(axis=2).all() else np.zeros(0)


def same_distribution(got: Array, expected: Mapping[str, Array], inputs: Any) -> None:
    """Judge a tally against the exact distribution, and those of known mistakes."""
    if not got.size:
        raise Wrong("Your classes are not all whole numbers from 0 to K - 1.")
    surprises = {name: _surprise(got.ravel(), cells.ravel()) for name, cells in expected.items()}
    _name_best_fit(surprises, "Your classes are not drawn with the right probabilities.")


def many_dirichlet_draws(answer: Answer, concentration: Array, seed: int) -> Any:
    """Most draws are made in tables (K, V), and the last few one row (V,) at a time."""
    rng, rows = np.random.default_rng(seed), np.tile(concentration, (40, 1))
    draws = [answer(rows.copy(), rng) for _ in range(49)]
    draws += [answer(row, rng) for row in rows]
    return (np.vstack(draws).reshape(2000, *concentration.shape),)


def many_parameter_draws(
    answer: Answer, sizes: Array, totals: Array, alpha: float, beta: float, seed: int
) -> Any:
    """Draw pi and mu many times, and stack the draws of each."""
    rng = np.random.default_rng(seed)
    draws = [answer(sizes.copy(), totals.copy(), alpha, beta, rng) for _ in range(1500)]
    return tuple(np.array(part) for part in zip(*draws, strict=True))


def same_dirichlets(got: Any, expected: Any, inputs: Any) -> None:
    """Judge each part's draws against its exact concentration, and those of known mistakes."""
    for draws, concentrations in zip(got, expected, strict=True):
        if draws.shape[1:] != concentrations[EXACT].shape:
            raise Wrong("Your result has the wrong shape.")
        if not np.isfinite(draws).all():
            raise Wrong("Your result holds NaN or an infinity.")
        if np.allclose(draws.sum(axis=-1), 1):
            raise Wrong("You return probabilities, but the question asks for their logarithms.")
        if not np.allclose(special.logsumexp(draws, axis=-1), 0, atol=1e-3):
            raise Wrong("The probabilities in each row of your result do not sum to one.")
        if np.allclose(draws, draws[0]):
            raise Wrong(
                "Every call gives the same result. A sampler draws from the posterior, with the "
                "generator that it is given: it does not take the posterior mean or mode."
            )
        surprises = {name: _beta_surprise(draws, c) for name, c in concentrations.items()}
        _name_best_fit(surprises, "Your draws do not follow the right Dirichlet distribution.")


def _beta_surprise(log_draws: Array, concentration: Array) -> float:
    """Each entry of a Dirichlet vector is Beta(a, b), where b is the sum of the other entries."""
    a, b = concentration, concentration.sum(axis=-1, keepdims=True) - concentration
    # Where exp would underflow, the first term of the distribution function's series is exact.
    tail = np.exp(a * log_draws - special.betaln(a, b)) / a
    body = special.betainc(a, b, np.exp(np.minimum(log_draws, 0, dtype=float)))
    ranks = np.where(log_draws < -100, tail, body).reshape(len(log_draws), -1).clip(0, 1)
    return max(_surprise(np.histogram(r, QUANTILES)[0], np.diff(QUANTILES)) for r in ranks.T)


def _surprise(tally: Array, probabilities: Array) -> float:
    """The largest log-likelihood ratio, in any cell, of the observed share to the expected one."""
    share, wanted = tally / tally.sum(), probabilities.clip(1e-12, 1 - 1e-12)
    divergence = special.rel_entr(share, wanted) + special.rel_entr(1 - share, 1 - wanted)
    return float(np.nan_to_num(tally.sum() * divergence.max(), nan=np.inf))


def _name_best_fit(surprises: Mapping[str, float], otherwise: str) -> None:
    if surprises[EXACT] > MOST_SURPRISE:
        best = min(surprises, key=lambda name: surprises[name])
        raise Wrong(best if surprises[best] <= MOST_SURPRISE else otherwise)


def same_summary(got: Any, expected: Any, inputs: Any) -> None:
    """Compare sizes and categories exactly, and percentages to one decimal place."""
    close([size for size, _ in got], [size for size, _ in expected], what="The list of sizes")
    for (_, top), (_, expected_top) in zip(got, expected, strict=True):
        if [name for name, _ in top] != [name for name, _ in expected_top]:
            raise Wrong("A cluster does not have the right categories in the right order.")
        percents = [[percent for _, percent in pairs] for pairs in (top, expected_top)]
        close(percents[0], percents[1], atol=0.051, what="A list of percentages")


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
