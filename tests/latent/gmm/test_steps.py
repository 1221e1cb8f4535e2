"""Each step against a formula written another way."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from latent.gmm import Mixture, diagonal, em, full
from latent.gmm.mixture import as_matrices
from latent.gmm.starts import classic_start, pooled_variances
from latent.gmm.tables import origin_of, spread_of, tabulate

# The larger sizes make `full.log_joint` work in several bands.
sizes = pytest.mark.parametrize(("n_features", "n_components"), [(1, 2), (3, 4), (23, 9), (2, 90)])
families = pytest.mark.parametrize("family", [diagonal, full])


def random_mixture(rng, family, n_features, n_components):
    roots = rng.normal(size=(n_components, n_features, 2 * n_features + 3))
    covariances = roots @ roots.mT if family is full else (roots**2).mean(axis=2)
    means = rng.normal(size=(n_components, n_features))
    return Mixture(rng.dirichlet(np.ones(n_components)), means, covariances)


@families
@sizes
def test_e_step_is_bayes_rule_with_scipys_densities(family, n_features, n_components):
    rng = np.random.default_rng(0)
    mixture = random_mixture(rng, family, n_features, n_components)
    X = rng.normal(size=(20, n_features))
    components = zip(mixture.means, as_matrices(mixture.covariances), strict=True)
    joint = mixture.weights * np.transpose(
        [stats.multivariate_normal(*c).pdf(X) for c in components]
    )

    table = tabulate(X, np.zeros(n_features))
    responsibilities, log_likelihoods = em.e_step(family, table, family.prepare(mixture))
    assert_allclose(responsibilities, joint / joint.sum(axis=1, keepdims=True), atol=1e-12)
    assert_allclose(log_likelihoods, np.log(joint.sum(axis=1)))


@families
@sizes
@pytest.mark.parametrize("concentration", [1, 0.02])
def test_m_step_gives_numpys_weighted_estimates(family, n_features, n_components, concentration):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(900, n_features))
    shares = np.asfortranarray(rng.dirichlet(np.full(n_components, concentration), size=900))
    moments = family.moments(tabulate(X, np.zeros(n_features)), shares)
    weights, means, covariances = family.m_step(moments, np.full(n_features, 1e-12))

    assert_allclose(weights, shares.mean(axis=0))
    for k, column in enumerate(shares.T):
        expected = np.atleast_2d(np.cov(X.T, aweights=column, bias=True))
        assert_allclose(means[k], np.average(X, axis=0, weights=column), atol=1e-12)
        assert_allclose(
            covariances[k], expected if family is full else expected.diagonal(), 1e-7, 1e-12
        )


def test_widening_raises_only_the_narrow_direction():
    along, across = np.array([[0.6, 0.8], [-0.8, 0.6]])
    needle = 5 * np.outer(along, along)
    widened = full.widen(np.array([needle, np.eye(2)]), floor=np.full(2, 0.1))
    assert_allclose(widened, [needle + 0.1 * np.outer(across, across), np.eye(2)], atol=1e-12)


def test_classic_start_has_the_stated_distribution():
    X = np.array([[0.0, 1], [0, 2], [9, 3]])
    means, variances = classic_start(X, 20_000, np.random.default_rng(0))
    for column, drawn, drawn_variances in zip(X.T, means.T, variances.T, strict=True):
        probabilities = stats.norm.cdf(drawn[:, None], column, column.std()).mean(axis=1)
        assert stats.kstest(probabilities, "uniform").pvalue > 1e-3
        assert stats.kstest(drawn_variances / column.var(), "uniform").pvalue > 1e-3


def test_pooled_variances_are_about_the_nearest_mean():
    X = np.array([[-1.0, 0], [1, 0], [10, 2], [10, -2]])
    assert_allclose(pooled_variances(X, np.ones(2), np.array([[0.0, 0], [10, 0]])), [[0.5, 2]] * 2)


def test_a_constant_column_borrows_its_spread():
    X = np.column_stack([np.arange(7.0) + 1e9, np.full(7, 0.1)])
    assert_allclose(spread_of([tabulate(X, origin_of(X))]), [4, 4])


def test_full_moments_neither_hide_nor_read_past_faulty_responsibilities():
    table = np.ones((4, 2))
    assert np.isnan(full.moments(table, np.array([[1], [np.nan], [0], [0]]))).all()
    assert not full.moments(table[:0], np.ones((0, 3))).any()
    with pytest.raises(ValueError, match="4 points need as many rows"):
        full.moments(table, np.ones((5, 1)))
