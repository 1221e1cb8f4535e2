"""The Gibbs sampler. No library has it, so its baselines are the ways one would write it."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from benchmarks.comparison import Comparison, Side

Sides = tuple[Side, Side | None]

#: A sweep is to be twice as fast as the plain SciPy sampler's.
FLOOR = 2


@cache
def corpus(name: str) -> tuple[Any, Any]:
    """Return integer counts and their true categories."""
    from latent.datasets.newsgroups import load_newsgroups
    from latent.datasets.titles import load_titles
    from latent.text import WordCounter

    if name == "92,147 titles":
        titles = load_titles()
        counts = WordCounter(5000, stop_words="english").fit_transform(titles["title"])
        return counts, titles["venue"].to_numpy()
    if name in ("19,997 posts", "19,997 posts, no stop list"):
        posts = load_newsgroups()
        filters: Any = {} if "no stop" in name else {"min_length": 3, "stop_words": "english"}
        return WordCounter(**filters).fit_transform(posts["text"]), posts["category"].to_numpy()
    counts, categories = corpus("19,997 posts")
    step, n_words = {
        "200 posts": (100, 500),
        "2,000 posts": (10, 2000),
        "2,000 posts, 20,000 words": (10, 20_000),
    }[name]
    return counts[::step, :n_words], categories[::step]


def nmi(categories: Any) -> Callable[[Any], str]:
    from sklearn.metrics import normalized_mutual_info_score

    return lambda classes: f"NMI {normalized_mutual_info_score(categories, classes):.2f}"


def scipy_sampler(counts: Any, n_components: int, n_sweeps: int) -> Any:
    """The textbook sampler in sparse matrix products. Unlike ours, it keeps no trace."""
    import numpy as np
    from scipy import sparse

    rng = np.random.default_rng(0)
    counts = sparse.csr_array(counts, dtype=float)
    n_documents = counts.shape[0]
    classes = rng.integers(n_components, size=n_documents)
    for _ in range(n_sweeps):
        members = sparse.csr_array(
            (np.ones(n_documents), (classes, np.arange(n_documents))), (n_components, n_documents)
        )
        components = rng.standard_gamma((members @ counts).toarray() + 0.1)
        components /= components.sum(axis=1, keepdims=True)
        weights = rng.dirichlet(np.bincount(classes, minlength=n_components) + 1)
        scores = counts @ np.log(components).T + np.log(weights)
        classes = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    return classes


def dense_loop_sweep(counts: Any, n_components: int) -> Any:
    """One sweep that visits each document as a dense vector."""
    import numpy as np

    rng = np.random.default_rng(0)
    n_documents, n_words = counts.shape
    log_weights = np.log(rng.dirichlet(np.ones(n_components)))
    log_components = np.log(rng.dirichlet(np.ones(n_words), n_components))
    classes, totals = np.empty(n_documents, dtype=int), np.zeros((n_components, n_words))
    for i in range(n_documents):
        entries = slice(counts.indptr[i], counts.indptr[i + 1])
        document = np.zeros(n_words)  # One at a time: all of them would take 3.2 GB.
        document[counts.indices[entries]] = counts.data[entries]
        scores = log_weights + log_components @ document
        odds = np.exp(scores - scores.max())
        classes[i] = rng.choice(n_components, p=odds / odds.sum())
        totals[classes[i]] += document
    return classes


def sweeps(name: str, n_components: int, n_sweeps: int, form: str) -> Sides:
    from latent import MultinomialMixture

    counts, categories = corpus(name)
    X = counts.toarray() if form == "dense" else counts
    model = MultinomialMixture(n_components, n_iter=n_sweeps, init="random", random_state=0)
    plain = partial(scipy_sampler, X, n_components, n_sweeps)
    return (
        Side("latent", lambda: model.fit_predict(X), nmi(categories), n_sweeps),
        Side("plain SciPy sampler", plain, nmi(categories), n_sweeps),
    )


def against_dense_loop() -> Sides:
    name = "19,997 posts, no stop list"
    peer = Side("loop over dense documents", partial(dense_loop_sweep, corpus(name)[0], 20))
    return sweeps(name, 20, 100, "sparse")[0], peer


def whole_fit(name: str, n_components: int) -> Sides:
    from latent import MultinomialMixture

    counts, categories = corpus(name)
    model = MultinomialMixture(n_components, random_state=0)
    plain = partial(scipy_sampler, counts, n_components, model.n_iter)
    return (
        Side("latent", lambda: model.fit_predict(counts), nmi(categories)),
        Side("plain SciPy sampler", plain, nmi(categories)),
    )


def prediction(method: str, name: str, n_components: int) -> Sides:
    from sklearn.naive_bayes import MultinomialNB

    from latent import MultinomialMixture

    counts, _ = corpus("19,997 posts" if name == "1 post" else name)
    ours = MultinomialMixture(n_components, n_iter=0, init="random", random_state=0).fit(counts)
    peer = MultinomialNB(alpha=0.1).fit(counts, ours.labels_)
    counts = counts[:1] if name == "1 post" else counts
    return (
        Side("latent", partial(getattr(ours, method), counts)),
        Side("scikit-learn MultinomialNB", partial(getattr(peer, method), counts)),
    )


def comparisons() -> list[Comparison]:
    shapes = [
        ("19,997 posts", 20, 100, "sparse"),
        ("19,997 posts", 2, 100, "sparse"),
        ("19,997 posts", 100, 30, "sparse"),
        ("92,147 titles", 30, 50, "sparse"),
        ("2,000 posts, 20,000 words", 20, 100, "sparse"),
        ("2,000 posts", 20, 200, "dense"),
        ("200 posts", 5, 200, "sparse"),
    ]
    predictions = [("1 post", 20), ("19,997 posts", 2), ("19,997 posts", 20)]
    return [
        *(
            Comparison(
                f"Gibbs sweep, {name}, K = {k}, {form}", partial(sweeps, name, k, n, form), FLOOR
            )
            for name, k, n, form in shapes
        ),
        Comparison("Gibbs sweep against a loop, one thread", against_dense_loop, 100),
        Comparison("Gibbs default fit, 19,997 posts", partial(whole_fit, "19,997 posts", 20)),
        *(
            Comparison(
                f"MultinomialMixture.{method}, {name}, K = {k}",
                partial(prediction, method, name, k),
                target=2,
            )
            for method in ("predict", "predict_proba")
            for name, k in predictions
        ),
    ]
