"""Programs written for scikit-learn's LDA and NMF, run with both imports."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse
from sklearn import decomposition
from sklearn.exceptions import NotFittedError

from latent import EBPMF, PoissonNMF
from latent import LatentDirichletAllocation as LDA

RNG = np.random.default_rng(0)
TOPICS = RNG.dirichlet(np.full(30, 0.1), 3)
COUNTS = RNG.multinomial(40, RNG.dirichlet(np.full(3, 0.2), 300) @ TOPICS)


def distance_from_truth(model):
    topics = model.components_ / model.components_.sum(axis=1, keepdims=True)
    distances = np.abs(TOPICS[:, None] - topics).sum(axis=2) / 2
    return distances[optimize.linear_sum_assignment(distances)].max()


def test_lda_takes_every_default_of_scikit_learns_and_resolves_the_priors_alike():
    theirs = decomposition.LatentDirichletAllocation(4, max_iter=2, random_state=0).fit(COUNTS)
    ours = LDA(**theirs.get_params()).fit(COUNTS)
    assert (ours.doc_topic_prior_, ours.topic_word_prior_) == (0.25, 0.25)
    assert (theirs.doc_topic_prior_, theirs.topic_word_prior_) == (0.25, 0.25)
    explicit = LDA(4, doc_topic_prior=0.25, topic_word_prior=0.25, max_iter=2, random_state=0)
    assert_allclose(ours.transform(COUNTS), explicit.fit_transform(COUNTS))
    assert ours.perplexity(COUNTS, sub_sampling=False) == explicit.perplexity(COUNTS)
    ours.components_ = theirs.components_
    assert_allclose(ours.exp_dirichlet_component_, theirs.exp_dirichlet_component_, rtol=1e-6)


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_partial_fit_takes_scikit_learns_steps(form):
    # With this prior each document has one optimum, so the two starts do not matter.
    settings = {"doc_topic_prior": 1.0, "topic_word_prior": 0.1, "batch_size": 70}
    settings |= {"total_samples": 900, "mean_change_tol": 1e-9, "max_doc_update_iter": 1000}
    theirs = decomposition.LatentDirichletAllocation(3, **settings, random_state=0)
    ours = LDA(3, **settings).partial_fit(form(COUNTS[:100]))
    ours.components_ = theirs.partial_fit(COUNTS[:100]).components_.copy()
    for model in ours, theirs:
        model.partial_fit(form(COUNTS[100:]))
    assert ours.n_batch_iter_ == theirs.n_batch_iter_
    assert_allclose(ours.components_, theirs.components_, rtol=1e-5)


def test_online_learning_finds_the_topics_as_well_as_scikit_learn():
    def best_distance(kind):
        # Either ends in a local optimum from about two seeds in five.
        settings = {"learning_method": "online", "max_iter": 5, "batch_size": 30, "n_jobs": 1}
        settings |= {"doc_topic_prior": 0.2, "topic_word_prior": 0.1}
        fits = (kind(3, **settings, random_state=seed) for seed in range(5))
        return min(distance_from_truth(model.fit(COUNTS)) for model in fits)

    assert best_distance(LDA) < best_distance(decomposition.LatentDirichletAllocation) + 0.01


def test_partial_fit_goes_on_from_a_sampled_fit_and_fit_starts_afresh():
    model = LDA(3, total_samples=300, random_state=0)
    first = model.fit(COUNTS).components_
    assert distance_from_truth(model.partial_fit(COUNTS)) < 0.05
    assert not np.allclose(model.components_, first)
    with pytest.raises(ValueError, match="features"):
        model.partial_fit(COUNTS[:, 1:])
    assert_allclose(model.fit(COUNTS).components_, first)


def test_unnormalised_shares_are_pseudo_counts():
    ours, theirs = (
        kind(3, doc_topic_prior=0.3, max_iter=2).fit_transform(COUNTS, normalize=False)
        for kind in (LDA, decomposition.LatentDirichletAllocation)
    )
    assert_allclose(ours.sum(axis=1), theirs.sum(axis=1), rtol=1e-6)


@pytest.mark.parametrize("settings", [{}, {"solver": "variational"}, {"learning_method": "online"}])
def test_verbose_shows_progress(settings, capsys):
    for verbose in 0, 1:
        LDA(2, max_iter=2, verbose=verbose, **settings).fit(COUNTS[:20])
        assert ("100%" in capsys.readouterr().err) == verbose


def test_nmf_from_a_custom_start_ends_where_scikit_learns_does():
    settings = {"init": "custom", "solver": "mu", "beta_loss": "kullback-leibler"}
    ours, theirs = (
        kind(3, **settings, max_iter=20, tol=0) for kind in (PoissonNMF, decomposition.NMF)
    )
    rng, counts = np.random.default_rng(1), COUNTS + 1.0
    W, H = rng.random((300, 3)), rng.random((3, 30))
    ours.fit_transform(counts, W=W, H=H)
    loadings = theirs.fit_transform(counts, W=W.copy(), H=H.copy())
    assert_allclose(ours.components_, theirs.components_, rtol=1e-6)
    assert_allclose(ours.inverse_transform(loadings), theirs.inverse_transform(loadings), 1e-6)
    assert ours.reconstruction_err_ == pytest.approx(theirs.reconstruction_err_)
    assert ours.n_components_ == theirs.n_components_


@pytest.mark.parametrize(("theirs", "ours"), [(None, "auto"), ("nndsvda", "svd")])
def test_scikit_learns_names_choose_the_like_start_and_solver(theirs, ours):
    named = PoissonNMF(3, init=theirs, solver="cd", random_state=0).fit(COUNTS)
    assert_allclose(
        named.components_, PoissonNMF(3, init=ours, random_state=0).fit(COUNTS).components_
    )


@pytest.mark.parametrize("kind", [PoissonNMF, EBPMF])
def test_inverse_transform_gives_expected_counts(kind):
    model = kind(3, max_iter=20, tol=0, random_state=0)
    with pytest.raises(NotFittedError):
        model.inverse_transform(np.ones((1, 3)))
    rates = model.inverse_transform(model.fit_transform(COUNTS))
    assert_allclose(rates.sum(axis=1), 40, rtol=1e-3)
    assert np.corrcoef(rates.ravel(), COUNTS.ravel())[0, 1] > 0.9
    with pytest.raises(ValueError, match="3 topics"):
        model.inverse_transform(COUNTS)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (PoissonNMF(beta_loss="frobenius"), "scikit-learn's NMF"),
        (PoissonNMF(init="custom"), "both W"),
        (LDA(learning_method="online", solver="gibbs"), "variational"),
        (LDA(learning_decay=2), "learning_decay"),
    ],
)
def test_what_is_not_offered_is_refused_by_name(model, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(COUNTS)
