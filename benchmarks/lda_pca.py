"""LDA and its metrics, beside tomotopy, scikit-learn and gensim.

All sides use the priors 0.1 and 0.05. A fit's quality is the perplexity of document completion
on a tenth of the documents, measured by one function from the topics that each side returns.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from benchmarks.comparison import Comparison, Side

ALPHA, BETA = 0.1, 0.05
Sides = tuple[Side, Side | None]


@cache
def corpus(name: str) -> tuple[Any, Any]:
    """Return the training and held-out counts."""
    from sklearn.model_selection import train_test_split

    from latent.datasets.bag_of_words import load_kos
    from latent.text.preparation import title_counts

    if name == "KOS":
        counts = load_kos().counts
    elif name == "1,000 KOS posts":
        counts = load_kos().counts[:1000]
    elif name == "titles":
        counts = title_counts().counts
    else:
        counts = title_counts(int(name.split()[0].replace(",", ""))).counts
    return tuple(train_test_split(counts, test_size=0.1, random_state=0))


def perplexity(name: str, topics_of: Callable[[Any], Any]) -> Callable[[Any], str]:
    from latent.lda_pca import held_out_perplexity

    return lambda fit: f"perplexity {held_out_perplexity(topics_of(fit), corpus(name)[1]):,.1f}"


def ours(name: str, n_topics: int, **settings: Any) -> Side:
    from latent import LatentDirichletAllocation

    model = LatentDirichletAllocation(n_topics, random_state=0, **settings)
    quality = perplexity(name, lambda fit: fit.components_)
    return Side("latent", partial(model.fit, corpus(name)[0]), quality)


def scikit_learn(name: str, n_topics: int, **settings: Any) -> Side:
    from sklearn.decomposition import LatentDirichletAllocation

    model = LatentDirichletAllocation(
        n_topics, doc_topic_prior=ALPHA, topic_word_prior=BETA, random_state=0, **settings
    )
    quality = perplexity(name, lambda fit: fit.components_)
    return Side("scikit-learn", partial(model.fit, corpus(name)[0]), quality)


def token_lists(counts: Any) -> list[list[str]]:
    import numpy as np
    from scipy import sparse

    from latent.lda_pca.collapsed import list_tokens

    starts, words = list_tokens(sparse.csr_array(counts))
    names = np.arange(counts.shape[1]).astype(str).astype(object)
    return [document.tolist() for document in np.split(names[words], starts[1:-1])]


def tomotopy_fit(name: str, n_topics: int, n_sweeps: int = 200) -> Side:
    import numpy as np
    import tomotopy

    train = corpus(name)[0]
    loaded = tomotopy.LDAModel(k=n_topics, alpha=ALPHA, eta=BETA, seed=0)
    loaded.optim_interval = 0  # Fixed priors are the same work as ours, and its faster setting.
    for document in token_lists(train):
        loaded.add_doc(document)
    loaded.train(0, workers=1)  # Sets the model up: one that is not set up cannot be copied.

    def fit() -> Any:
        model = loaded.copy()
        model.train(n_sweeps, workers=1)
        return model

    def topics_of(model: Any) -> Any:
        topics = np.full((n_topics, train.shape[1]), BETA)
        rows = [model.get_topic_word_dist(k, normalize=False) for k in range(n_topics)]
        topics[:, [int(word) for word in model.used_vocabs]] = rows
        return topics

    return Side(f"tomotopy, {n_sweeps} sweeps", fit, perplexity(name, topics_of))


def gensim_fit(name: str, n_topics: int) -> Side:
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaModel

    train = corpus(name)[0]
    documents = list(Sparse2Corpus(train, documents_columns=False))
    words = {j: str(j) for j in range(train.shape[1])}
    settings = {"alpha": [ALPHA] * n_topics, "eta": BETA, "eval_every": None, "random_state": 0}
    fit = partial(LdaModel, documents, n_topics, words, passes=10, **settings)
    return Side("gensim, 10 passes", fit, perplexity(name, lambda model: model.get_topics()))


def fits(name: str, n_topics: int, peer: Callable[[str, int], Side], **settings: Any) -> Sides:
    return ours(name, n_topics, **settings), peer(name, n_topics)


def transforms(name: str, n_topics: int, n_rows: int | None = None) -> Sides:
    """Both sides apply the same topics."""
    import numpy as np
    from scipy.special import digamma

    model = ours(name, n_topics, max_iter=20).run()
    rows = corpus(name)[1][:n_rows]
    peer = scikit_learn(name, n_topics, max_iter=1).run.func(rows)
    peer.components_ = model.components_
    logs = digamma(model.components_) - digamma(model.components_.sum(axis=1, keepdims=True))
    peer.exp_dirichlet_component_ = np.exp(logs).astype(peer.exp_dirichlet_component_.dtype)
    return (
        Side("latent", partial(model.transform, rows)),
        Side("scikit-learn", partial(peer.transform, rows)),
    )


def coherences() -> Sides:
    import numpy as np
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    from latent.lda_pca import npmi_coherence
    from latent.text import top_words

    train = corpus("titles")[0]
    topics = ours("titles", 20, max_iter=20).run().components_
    texts = token_lists(train)
    peer = partial(
        CoherenceModel,
        topics=top_words(topics, [str(j) for j in range(train.shape[1])]),
        texts=texts,
        dictionary=Dictionary(texts),
        coherence="c_npmi",
        window_size=max(map(len, texts)),
        processes=1,
    )

    def mean(scores: Any) -> str:
        return f"NPMI {np.mean(scores):.3f}"

    return (
        Side("latent", partial(npmi_coherence, topics, train), mean),
        Side("gensim", lambda: peer().get_coherence_per_topic(), mean),
    )


def comparisons() -> list[Comparison]:
    def fit(name: str, n_topics: int, peer: Any, target: float = 2, **settings: Any) -> Comparison:
        work = f"LDA {settings.get('solver', 'default')} fit, {name}, K = {n_topics}"
        return Comparison(work, partial(fits, name, n_topics, peer, **settings), target)

    def transform(name: str, n_topics: int, n_rows: int | None = None) -> Comparison:
        work = f"LDA transform, {n_rows or 'a tenth'} of {name}, K = {n_topics}"
        return Comparison(work, partial(transforms, name, n_topics, n_rows), 2)

    return [
        fit("titles", 20, scikit_learn, 10),
        fit("titles", 20, tomotopy_fit),
        fit("KOS", 20, tomotopy_fit),
        fit("1,000 KOS posts", 20, gensim_fit),
        fit("1,000 KOS posts", 20, scikit_learn, solver="variational"),
        fit("10,000 titles", 2, tomotopy_fit),
        fit("10,000 titles", 100, tomotopy_fit),
        transform("titles", 20),
        transform("titles", 20, 10),
        Comparison("NPMI coherence, titles, K = 20", coherences, 2),
    ]
