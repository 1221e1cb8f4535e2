import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from latent import EBPMF
from latent.datasets.bag_of_words import load_kos
from latent.datasets.downloads import find
from latent.ebpmf.ascent import Ascent


def simulate(n_documents=150, n_words=90, seed=0):
    """Three topics, each of which raises ten words of its own above a Zipf background."""
    rng = np.random.default_rng(seed)
    factors = np.ones((3, n_words))
    for k in range(3):
        factors[k, 10 + k : 40 : 3] = 15
    loadings = rng.dirichlet([0.2] * 3, n_documents) * rng.uniform(10, 40, (n_documents, 1))
    rates = loadings @ (factors / np.arange(1, n_words + 1))
    return rng.poisson(rates), rates


X, RATES = simulate()


def fit(counts=X, n_components=3, max_iter=30, start=None, **options):
    model = EBPMF(n_components, max_iter=max_iter, tol=0, random_state=0, **options)
    return model.fit(counts, start=start)


def never_falls(trace):
    return np.isfinite(trace).all() and (np.diff(trace) >= -1e-9 * (1 + abs(trace[1:]))).all()


@pytest.fixture(scope="module")
def model():
    return EBPMF(3, random_state=0).fit(X)


@parametrize_with_checks([EBPMF(2, max_iter=3, tol=0)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_distinctive_words_are_recovered_and_frequent_ones_left_to_the_background():
    # With three topics, narrow components would let the background take over the raised words.
    model = fit(shapes=[0.5], max_iter=300)
    found = {frozenset(np.argsort(-topic)[:10]) for topic in model.factor_means_}
    assert found == {frozenset(range(10 + k, 40, 3)) for k in range(3)}
    assert model.word_background_.argmax() == 0


def test_the_true_rates_are_recovered(model):
    error = np.abs(model.loadings_ @ model.components_ - RATES).mean()
    assert error < 0.25 * np.abs(X - RATES).mean()


def test_results_agree_with_each_other(model):
    assert_allclose(model.components_, model.word_background_ * model.factor_means_)
    assert_allclose(model.loadings_, model.document_background_[:, None] * model.loading_means_)
    assert_allclose((model.loadings_ @ model.components_).sum(axis=0), X.sum(axis=0))
    assert_allclose(model.word_background_.sum(), 1)
    assert_allclose(model.topic_sizes_, model.loadings_.sum(axis=0))
    assert_allclose([model.loading_prior_.sum(axis=1), model.factor_prior_.sum(axis=1)], 1)
    shares, topics, lengths = model.topic_model()
    assert_allclose(lengths[:, None] * shares @ topics, model.loadings_ @ model.components_)


def test_the_fit_stops_when_a_cycle_gains_little(model):
    assert model.converged_ and len(model.elbo_) == model.n_iter_ < model.max_iter
    gains = np.diff(model.elbo_[24::25]) / 25 / -model.elbo_[49::25]
    assert gains[-1] < model.tol < gains[-2]
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        assert not EBPMF(3, max_iter=5).fit(X).converged_


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.integers(0, 10**6),
    st.tuples(st.integers(1, 12), st.integers(1, 12)),
    st.integers(1, 4),
    st.sampled_from([1e-4, 0.37, 1, 1e4]),
    st.sampled_from(["mean", "median"]),
)
def test_the_bound_is_finite_and_never_falls(seed, shape, n_topics, scale, init):
    rng = np.random.default_rng(seed)
    counts = scale * rng.poisson(rng.gamma(0.3, 4, shape))
    model = fit(counts, n_topics, max_iter=55, init=init)
    assert never_falls(model.elbo_)
    assert np.isfinite(model.transform(counts)).all()


def test_one_topic_is_the_rank_one_fit():
    model = fit(n_components=1, max_iter=60)
    rank_one = np.outer(X.sum(axis=1), X.sum(axis=0)) / X.sum()
    assert_allclose(model.loadings_ @ model.components_, rank_one, rtol=0.02)
    assert model.elbo_[-1] < stats.poisson.logpmf(X, rank_one).sum()


@pytest.mark.parametrize("init", ["mean", "median"])
def test_empty_rows_and_columns_get_no_background(init):
    counts = X.copy()
    counts[[0, 7, -1]] = counts[:, [3, -1]] = 0
    model = fit(counts, init=init)
    assert never_falls(model.elbo_)
    assert_array_equal(model.document_background_ == 0, counts.sum(axis=1) == 0)
    assert_array_equal(model.word_background_ == 0, counts.sum(axis=0) == 0)
    assert_allclose(model.loading_means_[7], 1)
    # Words that the fit never saw change nothing.
    assert_allclose(model.transform(X)[1:7], model.transform(counts)[1:7], rtol=1e-9)
    assert np.isfinite(model.score(X))


def test_a_matrix_of_zeros_has_probability_one():
    model = fit(np.zeros((4, 5)))
    assert_allclose(model.elbo_, 0, atol=1e-8)
    assert not model.transform(np.ones((2, 5))).any()


def test_transform_recovers_the_rates_of_new_documents(model):
    counts, rates = simulate(seed=1)
    fitted = model.transform(counts) @ model.components_
    assert np.abs(fitted - rates).mean() < 0.27 * np.abs(counts - rates).mean()
    assert_allclose(fitted.sum(axis=1), counts.sum(axis=1))
    assert_allclose(model.score(counts), stats.poisson.logpmf(counts, fitted).sum() / len(counts))
    assert np.abs(model.topic_model(X).shares - model.topic_model().shares).mean() < 0.01


@pytest.mark.parametrize("form", [sparse.csc_matrix, sparse.coo_array, np.float32, np.uint16])
def test_the_form_of_the_counts_changes_nothing(form):
    assert_array_equal(fit(form(X), max_iter=3).elbo_, fit(max_iter=3).elbo_)


def test_threads_change_nothing():
    counts = sparse.random_array((6000, 50), density=0.1, rng=0).ceil()
    traces = []
    for n_threads in 1, 2:
        with threadpool_limits(n_threads):
            traces.append(fit(counts, max_iter=3).elbo_)
    assert_allclose(*traces, rtol=1e-12)


def test_memory_follows_the_nonzeros():
    counts = sparse.random_array((20_000, 20_000), density=1e-4, rng=0).ceil()
    fit(max_iter=1)  # Loading the compiled loops takes memory too.
    tracemalloc.start()
    fit(counts, 2, max_iter=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6  # The dense matrix would take 3.2 GB.


def test_an_interrupted_fit_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    path, iterate_extrapolated, calls = tmp_path / "fit.npz", Ascent.iterate_extrapolated, []

    def interrupted(self, search, bound):
        calls.append(search)
        if len(calls) == 24:
            raise KeyboardInterrupt
        return iterate_extrapolated(self, search, bound)

    unbroken = fit(max_iter=55)
    monkeypatch.setattr(Ascent, "iterate_extrapolated", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fit(max_iter=55, checkpoint=path)
    resumed = fit(max_iter=55, checkpoint=path)
    assert len(calls) == 24 + 35
    assert_array_equal(resumed.elbo_, unbroken.elbo_)
    assert_array_equal(fit(max_iter=55, checkpoint=path).components_, unbroken.components_)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"counts": X + 1}, "other data"),
        ({"n_components": 2}, "n_components was 3 and is now 2"),
        ({"shapes": [1, 2]}, "shapes was"),
        ({"max_iter": 1}, "already holds 2 iterations"),
    ],
)
def test_another_fits_checkpoint_is_refused(tmp_path, change, message):
    options = {"max_iter": 2, "checkpoint": tmp_path / "fit.npz"}
    fit(**options)
    with pytest.raises(ValueError, match=message):
        fit(**options | change)


def test_the_progress_bar_is_shown_on_request(capsys):
    fit(max_iter=2)
    assert not capsys.readouterr().err
    fit(max_iter=2, verbose=True)
    assert "ELBO" in capsys.readouterr().err


def test_a_given_start_decides_the_order_of_topics(model):
    start = model.loadings_[:, ::-1], model.components_[::-1].T
    shares = fit(start=start).topic_model().shares
    assert np.abs(shares[:, ::-1] - model.topic_model().shares).mean() < 0.05


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"counts": -X}, "Negative values"),
        ({"counts": np.where(X == 5, np.nan, X)}, "NaN"),
        ({"init": "random"}, "init must be 'mean' or 'median'"),
        ({"n_components": 0}, "n_components"),
        ({"shapes": [-1, 1]}, "Negative values"),
        ({"start": (np.ones((150, 2)), np.ones((90, 2)))}, "The start has 2 topics"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        fit(**options)


def test_grid_search_over_a_pipeline_of_texts():
    texts = ["cat dog cat pet dog", "bond bank rate bank bond"] * 10
    pipeline = make_pipeline(CountVectorizer(), EBPMF(max_iter=10, tol=0, random_state=0))
    search = GridSearchCV(pipeline, {"ebpmf__n_components": [1, 2]}, cv=2).fit(texts)
    assert search.best_params_ == {"ebpmf__n_components": 2}


@pytest.mark.corpus
def test_the_default_fit_of_kos_passes_the_published_bound():
    if find("docword.kos.txt.gz") is None:
        pytest.skip("KOS is not in LATENT_DATA")
    model = EBPMF(20, random_state=0).fit(load_kos().counts)
    assert model.converged_ and never_falls(model.elbo_)
    assert model.elbo_[-1] > -1_686_000  # The published fit reached -1,700,057.
