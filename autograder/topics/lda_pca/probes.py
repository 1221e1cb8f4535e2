"""How the checks call your functions, and what they accept as the same answer."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize, sparse

from autograder.selfcheck import Wrong, close

Answer = Callable[..., Any]


def with_toy_stemmer(answer: Answer, titles: list[str], stop_words: set[str]) -> Any:
    """This stemmer lowers the case, drops a final "s", and keeps six characters at most."""
    return answer(titles, stop_words, lambda word: word.lower().removesuffix("s")[:6])


def random_counts(seed: int, n_rows: int, n_words: int, length: int) -> sparse.csr_array:
    """Rows of `length` tokens, each drawn from one of five runs of words of unequal weight."""
    rng = np.random.RandomState(seed)  # Its numbers are the same in every release of NumPy.
    group = rng.choice(5, (n_rows, 1), p=[0.35, 0.25, 0.2, 0.12, 0.08])
    words = group * (n_words // 5) + (rng.rand(n_rows, length) ** 3 * n_words / 4).astype(int)
    places = np.repeat(np.arange(n_rows), length), words.ravel() % n_words
    return sparse.csr_array((np.ones(words.size, dtype=np.int64), places), (n_rows, n_words))


def many_titles(answer: Answer, seed: int) -> Any:
    """Count 3,000 titles, and return the first rows."""
    counts = random_counts(seed, 3000, 2000, 5)
    names = np.char.add("w", np.arange(2000).astype(str))
    titles = [" ".join(row) for row in np.split(names[counts.indices], counts.indptr[1:-1])]
    result, vocabulary = answer(titles, 1000)
    return sparse.csr_array(result)[:50], vocabulary


def tall_pca(answer: Answer, seed: int) -> Any:
    """Find three components of 20,000 titles."""
    return answer(random_counts(seed, 20_000, 300, 4), 3, False)


def wide_update(answer: Answer, seed: int) -> Any:
    """Update 2,000 titles of 2,000 words, and return a sample of the results."""
    rng = np.random.RandomState(seed)
    documents, topics = rng.rand(2000, 4) + 0.5, rng.rand(4, 2000) + 0.5
    documents, topics = answer(
        random_counts(seed, 2000, 2000, 5), documents, topics, 0.1, 0.05, 2000, 1.0
    )
    return documents[::40], topics[:, ::30]


def tall_coherence(answer: Answer, seed: int) -> Any:
    """Score three lists of words on 10,000 titles."""
    return answer(random_counts(seed, 10_000, 2000, 6), np.arange(12).reshape(3, 4) * 2)


def same_up_to_signs(got: Any, expected: Any, what: str) -> None:
    """Accept rows that equal the expected ones or their negatives."""
    if np.shape(got) != expected.shape:
        raise Wrong(f"{what} have the wrong shape: each is a row.")
    signs = np.sign((np.asarray(got) * expected).sum(axis=1, keepdims=True))
    close(
        got * signs, expected, atol=1e-4, what=f"Whatever their signs, the matrix of {what.lower()}"
    )


def same_pca(got: Any, expected: Any, inputs: Any) -> None:
    """Accept the right variances, and components of either sign."""
    components, variances = got
    same_up_to_signs(components, expected[0], "Your components")
    close(variances, expected[1], rtol=1e-5, what="The array of variances")


def same_models(got: Any, expected: Any, inputs: Any) -> None:
    """Any seed and any order of topics will do, and so will a fit that stopped early."""
    topics, components = got
    if np.shape(topics) != expected[0].shape:
        raise Wrong("Your topics have the wrong shape: each is a row over the words.")
    if np.min(topics) < 0 or not np.allclose(np.sum(topics, axis=1), 1, atol=1e-4):
        raise Wrong("Your topics are not probabilities: each row must add up to 1.")
    # Every fit, converged or not, shares out all tokens: its topics blend to the whole corpus.
    frequencies = inputs["counts"].sum(axis=0) / inputs["counts"].sum()
    blend = optimize.nnls(np.transpose(topics), frequencies)[0] @ topics
    if np.abs(blend - frequencies).sum() > 0.2:
        raise Wrong("No blend of your topics resembles the documents. Are they fitted to counts?")
    if np.ptp(topics, axis=0).max() < 1e-9:
        raise Wrong("Your topics are all the same.")
    same_up_to_signs(components, expected[1], "Your principal components")
