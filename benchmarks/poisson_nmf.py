"""Poisson NMF against scikit-learn's NMF with the same loss, and its corpus reader."""

from functools import cache, partial

import numpy as np
from scipy import sparse

from benchmarks.comparison import Comparison, Side


@cache
def corpus(name: str):
    """Return KOS, a part or a multiple of it, or other counts, in the form that `name` gives."""
    from latent.datasets.bag_of_words import load_kos
    from latent.text.preparation import title_counts

    if name == "KOS":
        return load_kos().counts.astype(np.float64)
    kos, rng = corpus("KOS"), np.random.default_rng(0)
    return {
        "100 KOS posts": lambda: kos[:100],
        "1,000 KOS posts": lambda: kos[:1000],
        "30,000 documents of 7 words": lambda: sparse.csr_array(
            (np.ones(210_000), (np.arange(210_000) // 7, rng.choice(kos.indices, 210_000)))
        ),
        "dense 1,000 x 500, no zeros": lambda: rng.poisson(5, (1000, 500)) + 1.0,
        "dense 1,000 x 500, ten topics": lambda: rng.poisson(
            rng.exponential(1, (1000, 10)) @ rng.exponential(2, (10, 500))
        ).astype(float),
        "10,000 titles": lambda: title_counts(10_000).counts.astype(float),
    }[name]()


def peer_nmf(n_topics: int, **settings):
    from sklearn.decomposition import NMF

    return NMF(n_topics, solver="mu", beta_loss="kullback-leibler", random_state=0, **settings)


def likelihood(counts, loadings, components) -> float:
    from latent.ebpmf.poisson_steps import log_likelihood

    # scikit-learn rounds small entries down to 0, which would make some counts impossible.
    floored = (np.maximum(side, 1e-15) for side in (loadings, components.T))
    return log_likelihood(sparse.csr_array(counts), *floored)


def describe(counts, loadings, components) -> str:
    return f"log-likelihood {likelihood(counts, loadings, components):,.0f}"


def our_fit(counts, n_topics: int, start=None, **settings):
    from latent import PoissonNMF

    model = PoissonNMF(n_topics, random_state=0, **settings).fit(counts, start=start)
    return model.loadings_, model.components_


def em_iterations(name: str, n_topics: int, n_iter: int) -> tuple[Side, Side]:
    """The same updates from the same start, with each side's set-up included."""
    counts, rng = corpus(name), np.random.default_rng(0)
    dtype = np.result_type(counts.dtype, np.float32)
    loadings, factors = (rng.random((size, n_topics)).astype(dtype) for size in counts.shape)

    def theirs():
        model = peer_nmf(n_topics, init="custom", max_iter=n_iter, tol=0)
        return model.fit_transform(counts, W=loadings.copy(), H=factors.T.copy()), model.components_

    ours = partial(
        our_fit, counts, n_topics, (loadings, factors), solver="em", max_iter=n_iter, tol=0
    )
    side = partial(Side, quality=lambda fit: describe(counts, *fit), units=n_iter)
    return side("latent", ours), side("scikit-learn", theirs)


def equal_fits(name: str, n_topics: int) -> tuple[Side, Side]:
    """scikit-learn with its defaults, and as many of our iterations as it takes to pass it."""
    from latent import PoissonNMF

    counts = corpus(name)

    def theirs():
        model = peer_nmf(n_topics)
        return model.fit_transform(counts), model.components_

    trace = PoissonNMF(n_topics, random_state=0).fit(counts).log_likelihood_
    n_iter = min(int((trace < likelihood(counts, *theirs())).sum()) + 1, len(trace))
    ours = partial(our_fit, counts, n_topics, max_iter=n_iter, tol=0)
    side = partial(Side, quality=lambda fit: describe(counts, *fit))
    return side("latent", ours), side("scikit-learn", theirs)


def scd_fit() -> tuple[Side, None]:
    counts = corpus("KOS")
    run = partial(our_fit, counts, 20, max_iter=40, tol=0)
    return Side("latent", run, lambda fit: describe(counts, *fit), units=40), None


def transforms(name: str, n_topics: int) -> tuple[Side, Side]:
    from latent import PoissonNMF

    counts = corpus(name)
    ours = PoissonNMF(n_topics, max_iter=10, tol=0, random_state=0).fit(corpus("KOS"))
    theirs = peer_nmf(n_topics, init="random", max_iter=1, tol=0).fit(corpus("100 KOS posts"))
    theirs.set_params(max_iter=200, tol=1e-4).components_ = ours.components_.copy()
    side = partial(Side, quality=lambda loadings: describe(counts, loadings, ours.components_))
    return (
        side("latent", partial(ours.transform, counts)),
        side("scikit-learn", partial(theirs.transform, counts)),
    )


def readers(peer: str) -> tuple[Side, Side]:
    import pandas as pd
    from gensim.corpora.ucicorpus import UciCorpus
    from gensim.matutils import corpus2csc

    from latent.datasets.bag_of_words import read_counts
    from latent.datasets.downloads import fetch

    path = fetch("docword.kos.txt.gz")

    def theirs():
        documents, words, counts = pd.read_csv(path, sep=" ", skiprows=3, header=None).to_numpy().T
        return sparse.csr_array((counts, (documents - 1, words - 1)))

    peers = {
        "pandas": theirs,
        "gensim": lambda: corpus2csc(UciCorpus(str(path), str(fetch("vocab.kos.txt")))).T,
    }
    return Side("latent", partial(read_counts, path)), Side(peer, peers[peer])


def comparisons() -> list[Comparison]:
    em_cases = [
        ("KOS", 20, 30),
        ("KOS", 2, 30),
        ("KOS", 100, 8),
        ("100 KOS posts", 5, 100),
        ("30,000 documents of 7 words", 20, 20),
        ("dense 1,000 x 500, no zeros", 10, 50),
    ]
    equal_cases = [("1,000 KOS posts", 20), ("100 KOS posts", 5), ("10,000 titles", 20)]
    equal_cases += [("dense 1,000 x 500, ten topics", 10)]
    transform_cases = [("KOS", 20), ("100 KOS posts", 5)]
    return [
        *(
            Comparison(
                f"Poisson NMF, EM iteration: {name}, K = {k}",
                partial(em_iterations, name, k, n),
                2,
            )
            for name, k, n in em_cases
        ),
        *(
            Comparison(
                f"Poisson NMF, fit to equal likelihood: {name}, K = {k}",
                partial(equal_fits, name, k),
                2,
            )
            for name, k in equal_cases
        ),
        Comparison("Poisson NMF, SCD iteration: KOS, K = 20", scd_fit),
        *(
            Comparison(f"Poisson NMF, transform: {name}, K = {k}", partial(transforms, name, k), 2)
            for name, k in transform_cases
        ),
        Comparison("Read a UCI corpus: KOS", partial(readers, "gensim"), 2),
        Comparison("Read a UCI corpus, against a bare table: KOS", partial(readers, "pandas"), 1),
    ]
