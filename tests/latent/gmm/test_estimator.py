import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits, load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import normalized_mutual_info_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from latent import GaussianMixture
from latent.datasets.points import read_points, round_blobs, two_moons, unequal_blobs
from latent.gmm import points as blocking
from latent.gmm.kinds import KINDS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
kinds = pytest.mark.parametrize("kind", KINDS)
starts = pytest.mark.parametrize("init", ["k-means++", "classic"])
IRIS = load_iris().data
BLOBS = round_blobs()[0]


def fit(X, n_components=3, kind="diag", **options):
    return GaussianMixture(n_components, covariance_type=kind, random_state=0, **options).fit(X)


def assert_sound(model, X):
    for part in (model.weights_, model.means_, model.covariances_, model.score_samples(X)):
        assert np.isfinite(part).all()
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert (np.diff(model.log_likelihood_) > -1e-6 * len(X)).all()


@kinds
@starts
@pytest.mark.parametrize(("shift", "scale"), [(1e8, 1), (0, 1e-5), (0, 1e60), (3, [1e-4, 1e9])])
def test_fit_ignores_origin_and_units(kind, init, shift, scale):
    X, scale = unequal_blobs()[0], np.max(scale) if kind == "spherical" else scale
    moved = X * scale + shift
    before, after = (fit(points, kind=kind, init=init) for points in (X, moved))
    jacobian = len(X) * np.log(np.ones(2) * scale).sum()
    assert_allclose(after.log_likelihood_ + jacobian, before.log_likelihood_, rtol=1e-6)
    assert_allclose(after.predict_proba(moved), before.predict_proba(X), atol=1e-5)


@kinds
@starts
@settings(derandomize=True, deadline=None, max_examples=25)
@given(arrays(np.int8, st.tuples(st.integers(4, 25), st.integers(1, 4))), st.integers(1, 4))
def test_likelihood_never_falls_on_any_table(kind, init, X, n_components):
    assert_sound(fit(X, n_components, kind, init=init, max_iter=25, tol=0), X)


@kinds
@starts
@pytest.mark.parametrize(
    "X",
    [
        pytest.param(np.repeat(BLOBS[:2], 20, axis=0), id="duplicates"),
        pytest.param(np.full((9, 2), 0.1), id="one point"),
        pytest.param(np.vstack([BLOBS, [1e3, 1e3]]), id="outlier"),
        pytest.param(np.column_stack([BLOBS, np.logspace(-320, 0, 150)]), id="p-values"),
        pytest.param(BLOBS[:, [0, 0]], id="a line"),
        pytest.param(load_digits().data[:30], id="more features than points"),
    ],
)
def test_degenerate_points_give_a_finite_fit(kind, init, X):
    assert_sound(fit(X, kind=kind, init=init), X)


@pytest.mark.parametrize("kind", ["diag", "full", "tied"])
def test_a_constant_column_changes_no_responsibility(kind):
    padded = np.column_stack([BLOBS, np.full(len(BLOBS), 1e8 + 0.1)])
    with_it, without = (fit(X, kind=kind) for X in (padded, BLOBS))
    assert_allclose(with_it.predict_proba(padded), without.predict_proba(BLOBS), atol=1e-6)


@kinds
def test_an_empty_component_leaves_the_others_alone(kind):
    unit = KINDS[kind].from_variances(np.ones((2, 2)))
    model = fit(BLOBS, 2, kind, means_init=[[0, 0], [1e6, 0]], precisions_init=unit)
    assert_sound(model, BLOBS)
    assert_allclose(model.weights_, [1, 0], atol=1e-12)
    assert_allclose(model.means_[0], BLOBS.mean(axis=0))


@pytest.mark.parametrize("kind", ["diag", "full", "spherical"])
@pytest.mark.parametrize("gap", [1e4, 1e6, 1e10])
def test_narrow_components_far_apart_keep_their_variance(kind, gap):
    X = np.random.default_rng(0).normal(size=(200, 1)) + np.repeat([[0], [gap]], 100, axis=0)
    variances = fit(X, 2, kind).covariances_.ravel()
    assert_allclose(sorted(variances), sorted([X[:100].var(), X[100:].var()]), rtol=1e-6)


@kinds
def test_blocks_and_threads_do_not_change_the_fit(kind, monkeypatch):
    X = two_moons(2000)[0]
    whole = fit(X, kind=kind, max_iter=5, tol=0)
    monkeypatch.setattr(blocking, "BLOCK_SIZE", 1)
    monkeypatch.setattr(blocking, "BLOCK_ROWS", 60)
    assert len(blocking.point_blocks(X, 3, KINDS["full"])) > 2
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            results.append(fit(X, kind=kind, max_iter=5, tol=0).predict_proba(X))
    assert_array_equal(*results)
    assert_allclose(results[0], whole.predict_proba(X), atol=1e-9)
    assert_array_equal(whole.predict(X), results[0].argmax(axis=1), strict=True)


@pytest.mark.parametrize("convert", [np.float32, np.int16, np.asfortranarray, pd.DataFrame])
def test_the_form_of_the_input_does_not_matter(convert):
    X = np.round(IRIS * 10)
    assert_allclose(fit(convert(X)).predict_proba(convert(X)), fit(X).predict_proba(X), atol=1e-9)


def test_restarts_keep_the_best_of_the_single_runs():
    X, rng = unequal_blobs()[0], np.random.default_rng(0)
    single = GaussianMixture(4, covariance_type="diag", init="classic", random_state=rng)
    ends = [single.fit(X).log_likelihood_[-1] for _ in range(8)]
    assert np.argmax(ends) not in (0, 7)
    assert fit(X, 4, init="classic", n_init=8).log_likelihood_[-1] == max(ends)


@starts
def test_given_means_alone_fix_the_order_of_the_components(init):
    X, labels = round_blobs()
    model = fit(X, init=init, n_init=4, means_init=X[[149, 75, 0]])
    assert_array_equal(model.predict(X), 2 - labels)


@kinds
def test_samples_have_the_fitted_moments(kind):
    model = fit(IRIS, kind=kind)
    X, labels = model.sample(60_000)
    assert_allclose(np.bincount(labels) / len(X), model.weights_, atol=0.01)
    for k in range(3):
        own = model.covariances_ if kind == "tied" else model.covariances_[k]
        covariance = own if own.ndim == 2 else own * np.eye(4)
        assert_allclose(X[labels == k].mean(axis=0), model.means_[k], atol=0.02)
        assert_allclose(np.cov(X[labels == k].T), covariance, atol=0.02)


def test_a_grid_search_over_a_pipeline_finds_three_blobs():
    pipeline = make_pipeline(StandardScaler(), GaussianMixture(random_state=0))
    grid = {"gaussianmixture__n_components": [1, 3, 8]}
    search = GridSearchCV(pipeline, grid, cv=KFold(3, shuffle=True, random_state=0)).fit(BLOBS)
    assert search.best_estimator_[-1].n_components == 3


def test_stopping_short_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        assert not fit(IRIS, max_iter=1).converged_


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[0, 1], [2, np.nan], [4, 5]], {}, r"X\[1, 1\] is nan"),
        (BLOBS[:2], {}, "no more components than there are points"),
        (BLOBS * [1, 1e200], {}, "Column 1 .* Rescale"),
        (BLOBS * [1e-200, 1], {}, "Column 0 .* Rescale"),
        (BLOBS, {"kind": "round"}, "covariance_type must be 'full', 'tied', 'diag' or"),
        (BLOBS, {"init_params": "k-means"}, "init_params must be 'kmeans'"),
        (BLOBS, {"precisions_init": -np.ones((3, 2))}, "precisions_init must be positive"),
        (BLOBS, {"precisions_init": 1, "variances_init": 1}, "not both"),
        (BLOBS, {"n_init": 0}, "n_init == 0"),
        (BLOBS, {"variance_floor": np.nan}, "variance_floor"),
        (BLOBS, {"means_init": np.ones((2, 3))}, r"means_init has shape \(2, 3\).*\(3, 2\)"),
        (BLOBS, {"means_init": np.full((3, 2), np.inf)}, "means_init holds NaN or infinity"),
        (BLOBS, {"variances_init": np.zeros((3, 2))}, "must be positive"),
        (BLOBS, {"kind": "full", "variances_init": [[[1, 2], [2, 1]]] * 3}, "positive definite"),
        (BLOBS, {"kind": "full", "variances_init": [[[1, 2], [0, 1]]] * 3}, "symmetric"),
        (BLOBS, {"weights_init": [1, 1, 1]}, "sum to one"),
    ],
)
def test_bad_input_is_explained(X, options, message):
    with pytest.raises(ValueError, match=message):
        fit(X, **options)


@pytest.mark.corpus
@starts
@pytest.mark.parametrize(
    ("name", "n_components", "optimum", "nmi"),
    # Northeastern University's three course sets, and the best fits that scikit-learn finds.
    [
        ("dataset1", 3, -318.9707, 1),
        ("dataset2", 3, -595.3318, 1),
        ("dataset3", 2, -338.360, 0.488),
    ],
)
def test_reaches_the_known_optima(init, name, n_components, optimum, nmi):
    path = Path(os.environ.get("LATENT_DATA", ""), f"{name}.txt")
    if not path.is_file():
        pytest.skip(f"{path.name} is not in LATENT_DATA")
    X, labels = read_points(path)
    for points, scale in ((X, 1), (X + 1e8, 1), (X * 1e-5, 1e-5)):
        model = fit(points, n_components, init=init, n_init=20, tol=1e-9, max_iter=5000)
        assert model.log_likelihood_[-1] + X.size * np.log(scale) == pytest.approx(
            optimum, abs=1e-3
        )
        found = model.predict(points)
        score = normalized_mutual_info_score(labels, found, average_method="geometric")
        assert score == pytest.approx(nmi, abs=1e-3)


@pytest.mark.parametrize(("n_features", "n_components"), [(100, 40), (10, 100)])
def test_a_fit_takes_only_a_few_copies_of_the_points(n_features, n_components):
    X = np.random.default_rng(0).normal(size=(2_000_000 // n_features, n_features))
    start = {"means_init": X[:n_components], "variances_init": np.ones(X[:n_components].shape)}
    model = GaussianMixture(n_components, max_iter=1, tol=0, **start)
    tracemalloc.start()
    with threadpool_limits(1):
        model.fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * X.nbytes


@kinds
@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    wild=st.sampled_from([999999, -9999, 1e9, -1e15, 3e38]),
    columns=st.sampled_from([[0], [1], [0, 1]]),
    n_wild=st.sampled_from([1, 2, 600]),
    n_points=st.sampled_from([400, 10_000]),
    scale=st.sampled_from([1, 1e-6, 1e20]),
    shift=st.sampled_from([0, 1e7]),
)
def test_outliers_widen_no_other_component(kind, wild, columns, n_wild, n_points, scale, shift):
    # Beyond that, the rounding error of the outliers' own mean shows in a shared covariance.
    assume(kind != "tied" or abs(wild) <= 1e9 or n_wild == 1)
    clusters = np.random.default_rng(0).normal([[[0, 0]], [[12, 12]]], size=(2, n_points // 2, 2))
    outliers = np.zeros((n_wild, 2))
    outliers[:, columns] = wild
    X = (np.vstack([*clusters, outliers]) + shift) * scale
    model = fit(X, 3, kind, n_init=2)

    labels = model.predict(X)
    assert len({*labels[[0, n_points - 1, -1]]}) == 3
    if kind == "tied":
        found = model.covariances_.diagonal() * len(X) / n_points
        expected = clusters.var(axis=1).mean(axis=0)
    else:
        found, expected = model.covariances_[labels[[0, n_points - 1]]], clusters.var(axis=1)
        found = found.diagonal(axis1=1, axis2=2) if kind == "full" else found
        expected = expected.mean(axis=1) if kind == "spherical" else expected
    assert_allclose(found / scale**2, expected, rtol=1e-5)


@kinds
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_prediction_refuses_what_is_not_finite(kind, value):
    X = IRIS.copy()
    X[70, 3] = value
    with pytest.raises(ValueError, match=rf"X\[70, 3\] is {value}"):
        fit(IRIS, kind=kind).predict(X)


def test_a_fit_needs_no_compiler():
    script = (
        "import sys; from latent import GaussianMixture\n"
        "GaussianMixture(2).fit_predict([[0], [1], [5], [7]]); sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
