import tracemalloc

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.optimize import linear_sum_assignment
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from latent import PoissonNMF
from latent.datasets.bag_of_words import load_kos
from latent.datasets.downloads import find
from latent.text.preparation import title_counts

both_solvers = pytest.mark.parametrize("solver", ["em", "scd"])

rng = np.random.default_rng(0)
TOPICS = rng.dirichlet(np.full(40, 0.2), 3)
X = rng.poisson(100 * rng.dirichlet(np.full(3, 0.3), 150) @ TOPICS)


@parametrize_with_checks([PoissonNMF(2, solver=s, max_iter=30, tol=0) for s in ("em", "scd")])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_em_follows_scikit_learns_multiplicative_updates():
    generator = np.random.default_rng(1)
    start = generator.random((150, 3)), generator.random((40, 3))
    ours = PoissonNMF(3, solver="em", max_iter=15, tol=0).fit(X, start=start)
    peer = NMF(3, init="custom", solver="mu", beta_loss="kullback-leibler", max_iter=15, tol=0)
    loadings = peer.fit_transform(X.astype(float), W=start[0], H=start[1].T.copy())
    np.testing.assert_allclose(ours.loadings_, loadings, atol=1e-6)
    np.testing.assert_allclose(ours.components_, peer.components_, atol=1e-6)


@both_solvers
def test_the_trace_rises_to_the_likelihood_of_the_result(solver):
    model = PoissonNMF(5, solver=solver, max_iter=25, tol=0, random_state=0).fit(X)
    assert len(model.log_likelihood_) == model.n_iter_ == 25
    assert (np.diff(model.log_likelihood_) > 0).all()
    expected = stats.poisson.logpmf(X, model.loadings_ @ model.components_).sum()
    assert model.log_likelihood_[-1] == pytest.approx(expected, rel=1e-12)


@both_solvers
def test_known_topics_are_recovered(solver):
    model = PoissonNMF(3, solver=solver, random_state=0).fit(X)
    distances = abs(model.topic_model().topics[:, None] - TOPICS).sum(axis=2) / 2
    assert model.converged_
    assert distances[linear_sum_assignment(distances)].max() < 0.06


@both_solvers
def test_one_topic_is_the_independence_model_with_empty_rows_and_columns(solver):
    counts = np.pad(X, 1)
    model = PoissonNMF(1, solver=solver, tol=1e-14, random_state=0).fit(counts)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    np.testing.assert_allclose(model.loadings_ @ model.components_, expected, atol=1e-6)


@both_solvers
@pytest.mark.parametrize("counts", [np.zeros((3, 4)), np.eye(2), X * 1e9, X * 1e-6, [[5]]])
def test_degenerate_and_extreme_counts_give_finite_rising_fits(solver, counts):
    model = PoissonNMF(4, solver=solver, max_iter=20, tol=0, random_state=0).fit(counts)
    trace = model.log_likelihood_
    assert np.isfinite(trace).all() and np.isfinite(model.transform(counts)).all()
    assert (np.diff(trace) > -1e-9 * (1 + abs(trace[1:]))).all()


@pytest.mark.parametrize("form", [sparse.coo_array, sparse.csc_matrix, np.float32, np.uint8])
def test_every_form_of_the_counts_gives_one_fit(form):
    model = PoissonNMF(3, max_iter=5, tol=0, random_state=0)
    np.testing.assert_array_equal(model.fit(form(X)).components_, model.fit(X).components_)


def test_transform_finds_each_documents_best_loadings():
    model = PoissonNMF(3, random_state=0).fit(X[:100])
    seen = X[:100].sum(axis=0) > 0
    new, factors = X[100:] * seen, model.components_.T
    loadings = model.transform(new)
    slopes = (new / (loadings @ factors.T) - 1) @ factors / factors.sum(axis=0)
    assert slopes.max() < 1e-3
    np.testing.assert_allclose(model.topic_model(new).lengths, new.sum(axis=1), rtol=1e-4)
    expected = stats.poisson.logpmf(new, loadings @ factors.T).sum(axis=1).mean()
    assert model.score(new) == pytest.approx(expected)


def test_a_word_that_training_never_saw_does_not_move_the_loadings():
    model = PoissonNMF(3, random_state=0).fit(np.pad(X, ((0, 0), (0, 1))))
    without, with_it = (np.pad(X[:9], ((0, 0), (0, 1)), constant_values=n) for n in (0, 50))
    np.testing.assert_allclose(model.transform(with_it), model.transform(without), atol=1e-3)
    assert -np.inf < model.score(with_it) < model.score(without)


@both_solvers
def test_threads_change_nothing(solver):
    counts = np.random.default_rng(0).poisson(0.5, (700, 500))
    fits = []
    for n_threads in (1, 2):
        with threadpool_limits(n_threads):
            fits.append(
                PoissonNMF(30, solver=solver, max_iter=2, tol=0, random_state=0).fit(counts)
            )
    np.testing.assert_array_equal(fits[0].components_, fits[1].components_)


@both_solvers
def test_memory_does_not_grow_with_rows_times_columns(solver):
    model = PoissonNMF(2, solver=solver, max_iter=2, tol=0).fit(X)  # Compiles the loops.
    counts = sparse.eye_array(30_000, format="csr")
    tracemalloc.start()
    model.fit(counts).transform(counts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def test_grid_search_over_a_pipeline_of_texts():
    texts = ["cat dog cat pet", "stock bond bond fund", "dog pet dog", "fund stock stock"] * 3
    pipeline = make_pipeline(CountVectorizer(), PoissonNMF(random_state=0))
    search = GridSearchCV(pipeline, {"poissonnmf__n_components": [1, 2]}, cv=3).fit(texts)
    assert search.best_params_ == {"poissonnmf__n_components": 2}


def few_long_documents():
    generator = np.random.default_rng(0)
    topics = generator.dirichlet(np.full(3000, 0.1), 8)
    return generator.multinomial(100, generator.dirichlet(np.full(8, 0.1), 80) @ topics)


@pytest.mark.parametrize("corpus", [few_long_documents, lambda: title_counts(3000).counts])
def test_thin_counts_end_higher_from_the_default_start_than_from_any_random_one(corpus):
    counts = corpus()
    default, random = (
        [PoissonNMF(8, init=init, random_state=s).fit(counts).log_likelihood_[-1] for s in range(3)]
        for init in ("auto", "random")
    )
    assert min(default) > max(random) + 100


def test_stopping_early_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        assert not PoissonNMF(3, max_iter=2).fit(X).converged_


@pytest.mark.parametrize(
    ("settings", "counts", "start", "message"),
    [
        ({}, [[1, -1]], None, "Negative"),
        ({}, [[1, np.nan]], None, "NaN"),
        ({"solver": "als"}, X, None, "'scd', 'em'"),
        ({"init": "ones"}, X, None, "'svd', 'random'"),
        ({"n_components": 0}, X, None, "n_components"),
        ({"max_iter": 0}, X, None, "max_iter"),
        ({"tol": -1}, X, None, "tol"),
        ({}, X, (np.ones((150, 3)), np.ones((40, 3))), "3 topics"),
        ({}, X, (np.ones((150, 10)), np.ones((10, 40))), r"factors \(40, K\)"),
        ({}, X, (-np.ones((150, 10)), np.ones((40, 10))), "Negative"),
    ],
)
def test_bad_input_is_named(settings, counts, start, message):
    with pytest.raises(ValueError, match=message):
        PoissonNMF(**settings).fit(counts, start=start)


@pytest.mark.corpus
@pytest.mark.skipif(not find("docword.kos.txt.gz"), reason="needs KOS in LATENT_DATA")
def test_kos_fit_beats_the_published_one():
    # The published analysis ends at -1,504,099, after 50 SCD and 5,000 EM iterations.
    counts = load_kos().counts
    fits = [PoissonNMF(20, tol=1e-5, random_state=seed).fit(counts) for seed in range(3)]
    assert max(fit.log_likelihood_[-1] for fit in fits) > -1_504_099
