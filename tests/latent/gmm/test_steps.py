"""Each step against a formula written another way."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from latent.gmm import Mixture, diagonal, em, full
from latent.gmm.kinds import KINDS
from latent.gmm.mixture import as_matrices
from latent.gmm.points import Points
from latent.gmm.starts import classic_start, pooled_variances, weighted_sample

# The larger sizes make `full.squared_distances` work in several groups and bands.
sizes = pytest.mark.parametrize(("n_features", "n_components"), [(1, 2), (3, 4), (23, 9), (2, 90)])
kinds = pytest.mark.parametrize("kind", KINDS)
offsets = pytest.mark.parametrize("offset", [0, 1e7])


def constrained(kind, matrices, weights):
    """The covariances of a kind that best fit these matrices, as stored and as matrices."""
    variances = matrices.diagonal(axis1=1, axis2=2)
    shared = np.average(matrices, axis=0, weights=weights)
    return {
        "full": (matrices, matrices),
        "tied": (shared, [shared] * len(weights)),
        "diag": (variances, as_matrices(variances)),
        "spherical": (variances.mean(axis=1), variances.mean(axis=1)),
    }[kind]


def prepared(X, sample_weight=None):
    return Points(X, sample_weight, 1, KINDS["diag"])


@kinds
@sizes
@offsets
def test_e_step_is_bayes_rule_with_scipys_densities(kind, n_features, n_components, offset):
    rng = np.random.default_rng(0)
    roots = rng.normal(size=(n_components, n_features, 2 * n_features + 3))
    weights = rng.dirichlet(np.ones(n_components))
    means = rng.normal(offset, size=(n_components, n_features))
    stored, matrices = constrained(kind, roots @ roots.mT, weights)
    X = rng.normal(offset, size=(20, n_features))
    components = zip(means, matrices, strict=True)
    joint = weights * np.transpose([stats.multivariate_normal(*c).pdf(X) for c in components])

    mixture = Mixture(weights, means, stored)
    responsibilities, log_likelihoods = em.e_step(KINDS[kind].family, X, mixture)
    assert_allclose(responsibilities, joint / joint.sum(axis=1, keepdims=True), atol=1e-12)
    assert_allclose(log_likelihoods, np.log(joint.sum(axis=1)))
    if kind == "diag":
        assert_allclose(diagonal.e_step(X, *mixture)[0], responsibilities)
        assert_allclose(diagonal.e_step(X, *mixture)[1], log_likelihoods.sum())


@kinds
@sizes
@offsets
@pytest.mark.parametrize("concentration", [1, 0.005])
def test_m_step_and_pooled_blocks_give_numpys_weighted_estimates(
    kind, n_features, n_components, offset, concentration
):
    rng, family = np.random.default_rng(1), KINDS[kind].family
    X = rng.normal(offset, size=(1500, n_features))
    shares = rng.dirichlet(np.full(n_components, concentration), size=1500) * rng.random((1500, 1))
    weights = shares.sum(axis=0) / shares.sum()
    means = [np.average(X, axis=0, weights=column) for column in shares.T]
    matrices = [np.atleast_2d(np.cov(X.T, aweights=column, bias=True)) for column in shares.T]
    expected = weights, means, constrained(kind, np.array(matrices), weights)[0]

    blocks = [family.moments(X[rows], shares[rows]) for rows in np.split(np.arange(1500), [9, 700])]
    totals, *pooled = em.pool(family, blocks)
    whole = family.m_step(X, shares, np.full(n_features, 1e-12))
    for result in (whole, (totals / totals.sum(), *pooled)):
        for part, right in zip(result, expected, strict=True):
            assert_allclose(part, right, rtol=1e-12, atol=1e-7)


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
    points = prepared(X)
    assert_allclose(pooled_variances(points, [[0.0, 0], [10, 0]] - points.origin), [[0.5, 2]] * 2)


def test_a_constant_column_borrows_its_spread():
    X = np.column_stack([np.arange(7.0) + 1e9, np.full(7, 0.1)])
    assert_allclose(prepared(X).spread, [4, 4])


def test_a_sample_keeps_every_outlier_and_stands_for_all_the_points():
    X = np.random.default_rng(0).normal(size=(20_000, 2))
    X[:2] = [[1e9, 0], [0, 100]]
    points = prepared(X)
    sample, weights = weighted_sample(points, 1000, np.random.default_rng(0))
    assert len(sample) < 2000
    assert_allclose(sample[:2] + points.origin, X[:2], atol=1e-9)
    assert weights.sum() == pytest.approx(len(X), rel=0.1)


@kinds
def test_steps_take_lists_and_small_integers(kind):
    X = np.int8([[100, 0], [120, 50], [-100, 7]])
    m_step = KINDS[kind].family.m_step
    loose = m_step(X, floor=[1, 1], responsibilities=[[1], [1], [1]])
    assert_allclose(loose[2], m_step(X.astype(float), np.ones((3, 1)), np.ones(2))[2])


@kinds
def test_steps_refuse_every_array_of_the_wrong_shape(kind):
    family, X = KINDS[kind].family, np.ones((5, 2))
    calls = {
        family.log_joint: [X, np.ones(3), X[:3], KINDS[kind].from_variances(X[:3])],
        family.m_step: [X, np.ones((5, 3)), np.ones(2)],
    }
    for step, arguments in calls.items():
        step(*arguments)
        for place, right in enumerate(arguments):
            wrong_ones = [right[..., None], right[0], right[..., :1] if right is X else right[:1]]
            for wrong in wrong_ones:
                with pytest.raises(ValueError, match=r"has shape \(.*\), but must be \([NKD]"):
                    step(*arguments[:place], wrong, *arguments[place + 1 :])
    with pytest.raises(ValueError, match=r"responsibilities has shape \(6, 3\).* N = 5"):
        family.moments(X, np.ones((6, 3)))


def test_full_moments_do_not_hide_faulty_responsibilities():
    assert np.isnan(full.moments(np.ones((4, 2)), [[1], [np.nan], [0], [0]])[2]).all()
