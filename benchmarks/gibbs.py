"""The Gibbs sampler. No library has it, so its baselines are the ways one would write it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

from benchmarks.comparison import Comparison, Side

Sides = tuple[Side, Side | None]


@cache
def corpus(name: str) -> tuple[Any, Any]:
    """Return integer counts and their true categories."""
    import numpy as np
    from scipy import sparse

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
    if name == "199,970 posts":
        return sparse.vstack([counts] * 10, format="csr"), np.tile(categories, 10)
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


def our_sweeps(name: str, n_components: int, n_sweeps: int, form: str = "sparse") -> Side:
    from latent import MultinomialMixture

    counts, categories = corpus(name)
    X = counts.toarray() if form == "dense" else counts
    X = X.astype("float32") if form == "float32" else X
    model = MultinomialMixture(n_components, n_iter=n_sweeps, init="random", random_state=0)
    return Side("latent", lambda: model.fit_predict(X), nmi(categories), n_sweeps)


def against_scipy(name: str, n_components: int, n_sweeps: int, form: str) -> Sides:
    counts, categories = corpus(name)
    X = counts.toarray() if form == "dense" else counts
    run = partial(scipy_sampler, X, n_components, n_sweeps)
    peer = Side("plain SciPy sampler", run, nmi(categories), n_sweeps)
    return our_sweeps(name, n_components, n_sweeps, form), peer


def against_dense_loop(threads: int) -> Sides:
    name = "19,997 posts, no stop list"
    peer = Side("loop over dense documents", partial(dense_loop_sweep, corpus(name)[0], 20))
    return replace(our_sweeps(name, 20, 100), threads=threads), replace(peer, threads=threads)


def sweeps_on_two_cores(name: str, n_sweeps: int) -> Sides:
    one = our_sweeps(name, 20, n_sweeps)
    return replace(one, threads=2), replace(one, name="one thread")


def against_bare_product() -> Sides:
    import numpy as np

    counts = corpus("19,997 posts")[0].astype(np.float32)
    table = np.ones((counts.shape[1], 20), dtype=np.float32)
    return our_sweeps("19,997 posts", 20, 100), Side("bare product", lambda: counts @ table)


def against_numpy_gamma() -> Sides:
    import numpy as np

    from latent.gibbs import steps

    counts, categories = corpus("19,997 posts")
    sizes, totals = steps.class_totals(counts, np.unique(categories, return_inverse=True)[1], 20)
    bare = partial(np.random.default_rng(0).standard_gamma, totals + 0.1)
    ours = partial(steps.draw_parameters, sizes, totals, 1, 0.1, 0, 1)
    return Side("latent", ours), Side("bare NumPy gamma draws", bare)


def default_fit(name: str, n_components: int, threads: int = 1, n_sweeps: int = 200) -> Side:
    from latent import MultinomialMixture

    counts, categories = corpus(name)
    model = MultinomialMixture(n_components, n_iter=n_sweeps, random_state=0)
    label = "latent" if threads == 1 else f"latent, {threads} threads"
    return Side(label, lambda: model.fit_predict(counts), nmi(categories), threads=threads)


def whole_fit(name: str, n_components: int) -> Sides:
    counts, categories = corpus(name)
    run = partial(scipy_sampler, counts, n_components, 200)
    return default_fit(name, n_components), Side("plain SciPy sampler", run, nmi(categories))


def second_core(name: str) -> Sides:
    return default_fit(name, 20, threads=2), default_fit(name, 20)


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


def scoring() -> Sides:
    from sklearn.metrics import normalized_mutual_info_score
    from sklearn.metrics.cluster import contingency_matrix

    from latent.gibbs import agreement, steps

    _, categories = corpus("19,997 posts")
    clusters = steps.random_classes(0, categories.argsort(), 20)

    def with_scikit_learn() -> tuple[float, float]:
        purity = contingency_matrix(clusters, categories).max(axis=1).sum() / len(clusters)
        return purity, normalized_mutual_info_score(categories, clusters)

    ours = partial(agreement, clusters, categories)
    return Side("latent", ours), Side("scikit-learn", with_scikit_learn)


def whole_job() -> Sides:
    from latent.datasets.newsgroups import load_newsgroups
    from latent.gibbs import MultinomialMixture, agreement, cluster_table, word_table
    from latent.text import WordCounter

    def run() -> dict[str, float]:
        posts, counter = load_newsgroups(), WordCounter(min_length=3, stop_words="english")
        model = MultinomialMixture(20, random_state=0).fit(counter.fit_transform(posts["text"]))
        word_table(model.components_, counter.get_feature_names_out())
        cluster_table(model.labels_, posts["category"])
        return agreement(model.labels_, posts["category"])

    return Side("latent", run, lambda scores: f"NMI {scores['NMI']:.2f}"), None


def comparisons() -> list[Comparison]:
    sweeps = [
        ("19,997 posts, no stop list", 20, 100, "sparse"),
        ("19,997 posts", 20, 100, "sparse"),
        ("19,997 posts", 20, 50, "float32"),
        ("19,997 posts", 2, 100, "sparse"),
        ("19,997 posts", 100, 30, "sparse"),
        ("199,970 posts", 20, 30, "sparse"),
        ("92,147 titles", 30, 50, "sparse"),
        ("2,000 posts", 20, 200, "dense"),
        ("200 posts", 5, 200, "sparse"),
    ]
    predictions = [("1 post", 20), ("200 posts", 5), ("19,997 posts", 20), ("19,997 posts", 100)]
    predictions += [("199,970 posts", 20), ("92,147 titles", 30)]
    return [
        *(
            Comparison(
                f"Gibbs sweep, {name}, K = {k}, {form}",
                partial(against_scipy, name, k, n_sweeps, form),
                target=2,
            )
            for name, k, n_sweeps, form in sweeps
        ),
        Comparison("Gibbs sweep against a loop, one thread", partial(against_dense_loop, 1), 100),
        Comparison("Gibbs sweep against a loop, two threads", partial(against_dense_loop, 2), 100),
        *(
            Comparison(
                f"Gibbs sweep on two threads, {name}", partial(sweeps_on_two_cores, name, n), 1.6
            )
            for name, n in [("19,997 posts, no stop list", 200), ("199,970 posts", 50)]
        ),
        Comparison("Gibbs sweep against its sparse product", against_bare_product),
        Comparison("Gibbs draw of 20 x 20,000 parameters", against_numpy_gamma),
        Comparison("Gibbs default fit, 19,997 posts", partial(whole_fit, "19,997 posts", 20)),
        Comparison("Gibbs default fit, 92,147 titles", partial(whole_fit, "92,147 titles", 30)),
        *(
            Comparison(f"Gibbs default fit on two threads, {name}", partial(second_core, name), 1.6)
            for name in ("19,997 posts", "199,970 posts")
        ),
        *(
            Comparison(
                f"MultinomialMixture.{method}, {name}, K = {k}",
                partial(prediction, method, name, k),
                target=2,
            )
            for method in ("predict", "predict_proba")
            for name, k in predictions
        ),
        Comparison("Purity and NMI, 19,997 posts", scoring),
        Comparison("Gibbs from the archive to the reports", whole_job),
    ]
