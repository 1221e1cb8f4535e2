"""The Gibbs sampler. No library has it, so its baseline is the way one would write it."""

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
    if name == "19,997 posts":
        posts, counter = load_newsgroups(), WordCounter(min_length=3, stop_words="english")
        return counter.fit_transform(posts["text"]), posts["category"].to_numpy()
    counts, categories = corpus("19,997 posts")
    step, n_words = {"200 posts": (100, 500), "2,000 posts": (10, 2000)}[name]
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

    counts, _ = corpus(name)
    ours = MultinomialMixture(n_components, n_iter=0, init="random", random_state=0).fit(counts)
    peer = MultinomialNB(alpha=0.1).fit(counts, ours.labels_)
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
        ("2,000 posts", 20, 200, "dense"),
        ("200 posts", 5, 200, "sparse"),
    ]
    return [
        *(
            Comparison(
                f"Gibbs sweep, {name}, K = {k}, {form}", partial(sweeps, name, k, n, form), FLOOR
            )
            for name, k, n, form in shapes
        ),
        Comparison("Gibbs default fit, 19,997 posts", partial(whole_fit, "19,997 posts", 20)),
        *(
            Comparison(
                f"MultinomialMixture.{method}, 19,997 posts, K = 20",
                partial(prediction, method, "19,997 posts", 20),
                target=1,
            )
            for method in ("predict", "predict_proba")
        ),
    ]
