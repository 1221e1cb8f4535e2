"""`GaussianMixture` in the place of scikit-learn's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import mixture
from sklearn.datasets import load_iris
from sklearn.utils.estimator_checks import parametrize_with_checks

from latent import GaussianMixture
from latent.datasets.points import round_blobs
from latent.gmm.kinds import KINDS

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
kinds = pytest.mark.parametrize("kind", KINDS)
IRIS = load_iris().data
ATTRIBUTES = ("weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_")


def both(kind, **options):
    start = {
        "weights_init": [0.2, 0.3, 0.5],
        "means_init": IRIS[::50],
        "precisions_init": KINDS[kind].from_variances(np.arange(1.0, 13).reshape(3, 4)),
    }
    options = {"covariance_type": kind, "max_iter": 15, "tol": 0, "reg_covar": 0} | start | options
    return GaussianMixture(3, **options), mixture.GaussianMixture(3, **options)


def assert_same_fit(ours, peer):
    for name in ATTRIBUTES:
        assert_allclose(getattr(ours, name), getattr(peer, name), atol=1e-10, err_msg=name)


@parametrize_with_checks(
    [GaussianMixture(), GaussianMixture(2, covariance_type="diag")],
    expected_failed_checks=lambda model: (
        {"check_sample_weight_equivalence_on_dense_data": "The start is random, as in KMeans."}
        if model.n_components > 1
        else {}
    ),
)
def test_scikit_learns_conventions(estimator, check):
    check(estimator)


def test_every_setting_attribute_and_method_is_there():
    ours, peer = (model.fit(IRIS) for model in both("full"))
    assert {name for name in dir(peer) if name[0] != "_"} <= set(dir(ours))


@kinds
@pytest.mark.parametrize("reg_covar", [0, 0.1])
def test_the_same_start_gives_the_same_fit(kind, reg_covar):
    ours, peer = (model.fit(IRIS) for model in both(kind, reg_covar=reg_covar))
    assert_same_fit(ours, peer)
    assert ours.n_iter_ == peer.n_iter_
    for name in ("predict", "predict_proba", "score_samples", "score", "bic", "aic"):
        assert_allclose(getattr(ours, name)(IRIS), getattr(peer, name)(IRIS), atol=1e-10)
    # scikit-learn scores the mixture before each M step, and we score the one after it.
    assert_allclose(ours.lower_bounds_[:-1], peer.lower_bounds_[1:])
    assert_allclose([ours.lower_bound_, ours.log_likelihood_[-1] / len(IRIS)], peer.score(IRIS))


@kinds
def test_a_warm_start_goes_on_also_with_other_points(kind):
    models = both(kind, warm_start=True, max_iter=2, n_init=3)
    assert_same_fit(*(model.fit(IRIS).fit(IRIS[::2] + 0.1) for model in models))
    with pytest.raises(ValueError, match="expecting 4 features"):
        models[0].fit(IRIS[:, :2])
    with pytest.raises(ValueError, match="warm_start needs the last fit's n_components"):
        models[0].set_params(n_components=2).fit(IRIS)


@kinds
def test_a_weight_counts_like_repeats(kind):
    repeats = np.random.default_rng(0).integers(4, size=len(IRIS))
    repeated, (ours, peer) = IRIS.repeat(repeats, axis=0), both(kind)
    assert_same_fit(ours.fit(IRIS, sample_weight=repeats), peer.fit(repeated))
    assert_allclose(ours.lower_bound_, peer.score(repeated))
    for name in ("score", "bic", "aic"):
        weighted = getattr(ours, name)(IRIS, sample_weight=repeats)
        assert_allclose(weighted, getattr(peer, name)(repeated))
    assert_same_fit(ours.fit(IRIS, sample_weight=repeats * 1e-9), peer)


@kinds
@pytest.mark.parametrize("init_params", ["kmeans", "k-means++", "random", "random_from_data"])
def test_every_start_reaches_scikit_learns_best_fit(kind, init_params):
    X = round_blobs()[0]
    options = {"covariance_type": kind, "n_init": 4, "tol": 1e-9, "random_state": 0}
    ours = GaussianMixture(3, init_params=init_params, **options).fit(X)
    peer = mixture.GaussianMixture(3, init_params=init_params, **options).fit(X)
    assert ours.score(X) > peer.score(X) - 1e-4


@kinds
def test_an_outlier_leaves_the_same_variances(kind):
    X = np.random.default_rng(0).normal(np.repeat([[0, 0], [8, 8]], 100, axis=0))
    X = np.vstack([X, [999999, 999999]])
    ours, peer = both(
        kind, means_init=X[::100], precisions_init=KINDS[kind].from_variances(np.ones((3, 2)))
    )
    ours.fit(X)
    peer.set_params(reg_covar=1e-3).fit(X)
    assert_allclose(ours.covariances_[:2], peer.covariances_[:2], atol=2e-3)


def test_no_iterations_give_the_start():
    model = both("diag", max_iter=0)[0].fit(IRIS)
    assert model.n_iter_ == 0
    assert_allclose([model.means_, model.precisions_], [model.means_init, model.precisions_init])
    assert_allclose(model.lower_bound_, model.score(IRIS))


def test_parameters_set_by_hand_serve_predictions():
    ours, peer = both("full")
    peer.fit(IRIS)
    for name in ATTRIBUTES:
        setattr(ours, name, getattr(peer, name))
    assert_allclose(ours.score_samples(IRIS), peer.score_samples(IRIS))


def test_verbose_prints_the_climb(capsys):
    model = both("diag", verbose=True, verbose_interval=10)[0].fit(IRIS)
    first, last = capsys.readouterr().out.splitlines()
    assert first.startswith("Iteration 10:")
    assert last == f"Iteration 15: mean log-likelihood {model.lower_bound_:.5f}"
