"""The estimator as its users meet it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import optimize, sparse, special
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from latent import LatentDirichletAllocation
from latent.datasets.bag_of_words import load_kos
from latent.datasets.downloads import find
from latent.lda_pca.collapsed import resample_topics
from latent.lda_pca.shares import infer_shares
from latent.proportions import normalise_rows
from latent.text.preparation import title_counts

SOLVERS = ["gibbs", "variational"]


def planted(n_documents=400, length=40):
    rng = np.random.default_rng(0)
    topics = rng.dirichlet(np.full(40, 0.1), 4)
    shares = rng.dirichlet(np.full(4, 0.1), n_documents)
    return rng.multinomial(length, shares @ topics), shares, topics


@parametrize_with_checks(
    [LatentDirichletAllocation(3, max_iter=5, solver=s) for s in ("auto", "variational")]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("solver", SOLVERS)
def test_planted_topics_and_shares_are_recovered(solver):
    counts, shares, topics = planted()
    model = LatentDirichletAllocation(4, solver=solver, random_state=0).fit(counts)
    distances = np.abs(topics[:, None] - normalise_rows(model.components_)).sum(axis=2) / 2
    rows, matches = optimize.linear_sum_assignment(distances)
    assert distances[rows, matches].max() < 0.05
    assert np.abs(model.transform(counts)[:, matches] - shares).mean() < 0.04


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("form", [np.float32, np.uint8, sparse.csc_matrix, sparse.coo_array])
def test_every_form_of_the_counts_gives_the_same_fit(solver, form):
    counts = planted(30)[0]
    model = LatentDirichletAllocation(3, solver=solver, max_iter=8, random_state=1)
    np.testing.assert_array_equal(
        model.fit(counts).components_, model.fit(form(counts)).components_
    )


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    arrays(int, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 9)),
    st.integers(1, 6),
    st.integers(1, 6),
    st.sampled_from(SOLVERS),
    st.sampled_from([1e-10, 0.1, 1e10]),
)
def test_every_token_goes_to_some_topic(counts, n_topics, max_iter, solver, alpha):
    model = LatentDirichletAllocation(
        n_topics, doc_topic_prior=alpha, solver=solver, max_iter=max_iter, random_state=0
    ).fit(counts)
    np.testing.assert_allclose((model.components_ - 0.05).sum(axis=0), counts.sum(0), atol=1e-9)
    np.testing.assert_allclose(model.transform(counts).sum(axis=1), 1)


def test_shares_maximise_their_objective():
    counts, _, topics = planted(1, length=12)

    def loss(logits):
        shares = special.softmax(logits)
        return -(counts[0] @ np.log(shares @ topics) + 0.3 * np.log(shares).sum())

    best = special.softmax(optimize.minimize(loss, np.zeros(4)).x)
    np.testing.assert_allclose(infer_shares(sparse.csr_array(counts), topics, 0.3)[0], best, 1e-3)


def test_shares_depend_on_neither_threads_nor_neighbours():
    counts = planted(6000)[0]
    counts[-1] = 0
    model = LatentDirichletAllocation(4, max_iter=4, random_state=0).fit(counts[:100])
    with threadpool_limits(1):
        one = model.transform(counts)
    with threadpool_limits(2):
        np.testing.assert_array_equal(model.transform(counts), one)
    np.testing.assert_array_equal(model.transform(counts[-5:]), one[-5:])
    np.testing.assert_allclose(one[-1], 1 / 4)


@pytest.mark.parametrize(
    ("scale", "solver"), [(1, "gibbs"), (0.5, "variational"), (1000, "variational")]
)
def test_auto_samples_only_whole_and_shallow_counts(scale, solver):
    assert LatentDirichletAllocation(2, max_iter=2).fit(planted(9)[0] * scale).solver_ == solver


@pytest.mark.parametrize(
    ("settings", "counts", "message"),
    [
        ({"solver": "gibbs"}, [[0.5, 1]], "whole counts"),
        ({"solver": "gibbs"}, [[10**12, 1]], "at most 200,000,000"),
        ({"solver": "online"}, [[1, 1]], "'auto', 'gibbs' or 'variational'"),
        ({"n_components": 0}, [[1, 1]], "n_components"),
        ({"max_iter": 0}, [[1, 1]], "max_iter"),
        ({"doc_topic_prior": 0}, [[1, 1]], "doc_topic_prior"),
        ({"topic_word_prior": np.nan}, [[1, 1]], "topic_word_prior"),
        ({}, [[-1, 1]], "Negative"),
    ],
)
def test_bad_input_is_named(settings, counts, message):
    with pytest.raises(ValueError, match=message):
        LatentDirichletAllocation(**settings).fit(counts)


def test_a_grid_search_over_a_pipeline_finds_the_planted_number():
    texts = [" ".join(f"w{j} " * n for j, n in enumerate(row)) for row in planted(200)[0]]
    pipeline = make_pipeline(CountVectorizer(), LatentDirichletAllocation(random_state=0))
    search = GridSearchCV(pipeline, {"latentdirichletallocation__n_components": [1, 4, 40]}, cv=2)
    assert list(search.fit(texts).best_params_.values()) == [4]


def test_sampling_beats_mean_field_on_titles():
    train, test = train_test_split(title_counts(10_000).counts, test_size=0.1, random_state=0)
    sampled, mean_field = (
        LatentDirichletAllocation(20, solver=solver, max_iter=40, random_state=0).fit(train)
        for solver in SOLVERS
    )
    assert sampled.perplexity(test) < 0.9 * mean_field.perplexity(test)


@pytest.mark.corpus
@pytest.mark.parametrize(("corpus", "tomotopy"), [("titles", 397.5), ("kos", 1657.9)])
def test_defaults_reach_the_perplexity_of_tomotopy(corpus, tomotopy):
    """Its figures are those of 200 sweeps on this split, as benchmarks/lda_pca.py runs it."""
    if corpus == "kos" and not (find("docword.kos.txt.gz") and find("vocab.kos.txt")):
        pytest.skip("KOS is not in LATENT_DATA")
    counts = (load_kos if corpus == "kos" else title_counts)().counts
    train, test = train_test_split(counts, test_size=0.1, random_state=0)
    assert LatentDirichletAllocation(20, random_state=0).fit(train).perplexity(test) <= tomotopy


def test_the_samplers_weights_round_alike_in_every_version_of_their_loop():
    """With fast maths, the arrays' addresses chose between two roundings, and two chains."""
    assert not resample_topics.targetoptions.get("fastmath")
    counts, rng, clutter, fits = title_counts(5000).counts, np.random.default_rng(0), [], set()
    for _ in range(6):
        clutter = clutter[::2] + [np.empty(size, np.uint8) for size in rng.integers(60, 300, 300)]
        fits.add(LatentDirichletAllocation(20, random_state=0).fit(counts).components_.tobytes())
    assert len(fits) == 1
