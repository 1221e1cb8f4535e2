"""How the checks call your functions, and what they accept as the same answer."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from unittest import mock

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
    """Makes 3,000 titles of 2,000 words, asks for 1,000, and compares the first 50 rows."""
    counts = random_counts(seed, 3000, 2000, 5)
    names = np.char.add("w", np.arange(2000).astype(str))
    titles = [" ".join(row) for row in np.split(names[counts.indices], counts.indptr[1:-1])]
    result, vocabulary = answer(titles, 1000)
    return sparse.csr_array(result)[:50], vocabulary


def pca_of_many(answer: Answer, seed: int, standardise: bool) -> Any:
    """Makes 8,000 titles of 12 words, in groups of six, four and two that vary together."""
    rng = np.random.RandomState(seed)
    rates = np.repeat(rng.gamma(0.5, 1, (8000, 3)), [6, 4, 2], axis=1) * np.tile([1, 2.5], 6)
    return answer(sparse.csr_array(rng.poisson(rates)), 3, standardise)


def tall_pca(answer: Answer, seed: int) -> Any:
    """Makes 20,000 titles of 300 words, and asks for three components."""
    return answer(random_counts(seed, 20_000, 300, 4), 3, False)


def wide_update(answer: Answer, seed: int) -> Any:
    """Makes 2,000 titles of 2,000 words, and compares a sample of the results."""
    rng = np.random.RandomState(seed)
    documents, topics = rng.rand(2000, 4) + 0.5, rng.rand(4, 2000) + 0.5
    documents, topics = answer(
        random_counts(seed, 2000, 2000, 5), documents, topics, 0.1, 0.05, 2000, 1.0
    )
    return documents[::40], topics[:, ::30]


def tall_coherence(answer: Answer, seed: int) -> Any:
    """Makes 10,000 titles of 2,000 words, and asks about three lists."""
    return answer(random_counts(seed, 10_000, 2000, 6), np.arange(12).reshape(3, 4) * 2)


def _are_rows_for_columns(got: np.ndarray, expected: np.ndarray) -> bool:
    """If rows were taken from the eigenvectors' matrix, a corner of the result is transposed."""
    size = len(expected)
    corners = [
        (abs(got[:, ::step][:, :size]), abs(expected[:, ::step][:, :size])) for step in (1, -1)
    ]
    return size > 2 and any(np.allclose(own.T, right, atol=1e-6) for own, right in corners)


def same_components(got: Any, expected: Any, inputs: Any, atol: float = 1e-5) -> None:
    """Each component may have either sign."""
    got = np.asarray(got)
    if got.shape != expected.shape:
        transposed = ": you return columns, but each is a row" * (got.shape == expected.T.shape)
        detail = f"It is {got.shape}, not {expected.shape}."
        raise Wrong(f"Your `components` have the wrong shape{transposed}.", detail, "shape")
    signs = np.where((got * expected).sum(axis=1, keepdims=True) < 0, -1, 1)
    try:
        close(got * signs, expected, atol=atol, what="Whatever its rows' signs, your `components`")
    except Wrong as wrong:
        if _are_rows_for_columns(got, expected):
            message = "You take rows of the eigenvectors' matrix, but its columns are the vectors."
            raise Wrong(message, wrong.detail) from None
        raise


def similar_components(got: Any, expected: Any, inputs: Any) -> None:
    """Each component may have either sign, and its entries may be off by 0.005."""
    same_components(got, expected, inputs, atol=5e-3)


def plausible_topics(got: Any, expected: Any, inputs: Any) -> None:
    """Any seed and any order of topics will do, and so will a fit that stopped early."""
    if np.shape(got) != expected.shape:
        raise Wrong("Your topics have the wrong shape: each is a row over the words.", "", "shape")
    if np.min(got) < 0 or not np.allclose(np.sum(got, axis=1), 1, atol=1e-4):
        raise Wrong("Your topics are not probabilities: each row must add up to 1.")
    # Every fit, converged or not, shares out all tokens: its topics blend to the whole corpus.
    frequencies = inputs["counts"].sum(axis=0) / inputs["counts"].sum()
    blend = optimize.nnls(np.transpose(got), frequencies)[0] @ got
    if np.abs(blend - frequencies).sum() > 0.2:
        raise Wrong("No blend of your topics resembles the documents. Are they fitted to counts?")
    if np.ptp(got, axis=0).max() < 1e-9:
        raise Wrong("Your topics are all the same.")


def watching_the_fits(answer: Answer, counts: sparse.csr_array, n_components: int) -> tuple:
    """Calls your function, and notes which scikit-learn models it fits, and to what."""
    from sklearn.decomposition import PCA, LatentDirichletAllocation

    fits: list[tuple[Any, Any]] = []
    # Unseeded fits can end at the same topics. What tells is the global generator that they use.
    global_draws: list[float] = []

    def noting(fit: Answer) -> Answer:
        def noted(model: Any, X: Any, *arguments: Any, **options: Any) -> Any:
            fits.append((model, X))
            if isinstance(model, LatentDirichletAllocation) and model.random_state is None:
                global_draws.append(np.random.random())  # noqa: NPY002
            return fit(model, X, *arguments, **options)

        return noted

    with ExitStack() as stack:
        for kind in (LatentDirichletAllocation, PCA):
            for name in {"fit", "fit_transform", "partial_fit"} & set(vars(kind)):
                stack.enter_context(mock.patch.object(kind, name, noting(getattr(kind, name))))
        topics, _ = answer(counts, n_components)
        ldas = [model for model, _ in fits if isinstance(model, LatentDirichletAllocation)]
        if first_draws := list(global_draws):
            answer(counts, n_components)
    return (
        any(_same_directions(topics, lda.components_) for lda in ldas),
        [[lda.doc_topic_prior_, lda.topic_word_prior_] for lda in ldas],
        global_draws == first_draws * 2,
        all(sparse.issparse(X) for _, X in fits),
    )


def _same_directions(got: Any, rows: np.ndarray) -> bool:
    """Whether each of `rows` has a multiple among those of `got`."""
    if np.shape(got) != rows.shape:
        return False
    got, rows = (side / np.linalg.norm(side, axis=1, keepdims=True) for side in (got, rows))
    return bool(((rows @ got.T).max(axis=1) > 1 - 1e-9).all())


def own_topics(got: Any, expected: Any, inputs: Any) -> None:
    """The topics must come from the model that you fitted."""
    if not got:
        raise Wrong(
            "Your topics are not the rows of a fitted LatentDirichletAllocation's `components_`, "
            "each divided by its sum."
        )


def same_priors(got: Any, expected: Any, inputs: Any) -> None:
    """The priors must be those of the question."""
    if not got or not np.allclose(got, expected[0]):
        raise Wrong(
            "Your LDA does not have the question's priors: alpha is `doc_topic_prior`, and beta "
            "is `topic_word_prior`.",
            f"Yours are {got}, not {expected}.",
        )


def is_seeded(got: Any, expected: Any, inputs: Any) -> None:
    """Any fixed seed will do."""
    if not got:
        raise Wrong("Your topics change from one call to the next. Fix LDA's `random_state`.")


def stays_sparse(got: Any, expected: Any, inputs: Any) -> None:
    """Both models take the counts as they are."""
    if not got:
        raise Wrong('You make the counts dense. `PCA(svd_solver="arpack")` takes them sparse.')
