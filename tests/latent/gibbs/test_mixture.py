import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from latent import MultinomialMixture
from latent.gibbs import splitting, steps
from latent.gibbs.chain import Chain
from latent.text import WordCounter


def simulate(n_components, length, n_documents=300, n_words=200):
    rng = np.random.default_rng(0)
    components = rng.dirichlet(np.full(n_words, 0.3), n_components)
    classes = rng.integers(n_components, size=n_documents)
    return sparse.csr_array(rng.multinomial(length, components[classes])), classes


SHORT, _ = simulate(3, length=4)


def model(**settings):
    return MultinomialMixture(**{"n_components": 3, "n_iter": 25, "random_state": 0} | settings)


def assert_same_chain(first, second):
    np.testing.assert_array_equal(first.log_joint_, second.log_joint_)
    np.testing.assert_array_equal(first.labels_, second.labels_)
    np.testing.assert_array_equal(first.components_, second.components_)


def expected_failures(estimator):
    reason = "The check takes whatever has predict_proba for a classifier."
    return dict.fromkeys(["check_estimator_sparse_array", "check_estimator_sparse_matrix"], reason)


@parametrize_with_checks(
    [model(n_iter=3), model(n_iter=3, init="random", collapsed=True)],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("container", [np.array, sparse.coo_matrix, sparse.csc_array])
@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32])
def test_the_container_does_not_matter(container, dtype):
    X, expected = container(SHORT.toarray().astype(dtype)), model(n_iter=3).fit(SHORT)
    found = model(n_iter=3).fit(X)
    assert_same_chain(found, expected)
    np.testing.assert_array_equal(found.predict_proba(X), expected.predict_proba(SHORT))


@pytest.mark.parametrize("n_components", [2, 10])
def test_the_default_start_recovers_classes_of_long_documents(n_components):
    counts, classes = simulate(n_components, length=300)
    assert adjusted_rand_score(classes, model(n_components=n_components).fit_predict(counts)) == 1


def test_predictions_are_those_of_naive_bayes_on_the_last_classes():
    fitted = model().fit(SHORT)
    prior = (np.bincount(fitted.labels_) + 1) / (SHORT.shape[0] + 3)
    bayes = MultinomialNB(alpha=0.1, class_prior=prior).fit(SHORT, fitted.labels_)
    np.testing.assert_allclose(fitted.components_, np.exp(bayes.feature_log_prob_))
    np.testing.assert_allclose(fitted.predict_proba(SHORT), bayes.predict_proba(SHORT))
    np.testing.assert_allclose(fitted.predict_log_proba(SHORT), bayes.predict_log_proba(SHORT))
    np.testing.assert_allclose(fitted.predict_proba(SHORT[:2]), bayes.predict_proba(SHORT[:2]))
    np.testing.assert_array_equal(fitted.predict(SHORT), bayes.predict(SHORT))
    marginals = np.exp(bayes.predict_joint_log_proba(SHORT)).sum(axis=1)
    assert fitted.score(SHORT) == pytest.approx(np.log(marginals).mean())


@pytest.mark.parametrize("given_start", [False, True])
def test_weights_give_the_fit_of_repeated_documents(given_start):
    weights = np.arange(300) % 3
    rows, start = np.repeat(np.arange(300), weights), np.arange(300) // 100
    weighted = model(init=start if given_start else "tempered").fit(SHORT, sample_weight=weights)
    repeated = model(init=start[rows] if given_start else "tempered").fit(SHORT[rows])
    np.testing.assert_array_equal(weighted.log_joint_, repeated.log_joint_)
    present, first_copies = np.unique(rows, return_index=True)
    np.testing.assert_array_equal(weighted.labels_[present], repeated.labels_[first_copies])
    np.testing.assert_array_equal(weighted.labels_[::3], repeated.predict(SHORT[::3]))
    assert weighted.score(SHORT, sample_weight=weights) == pytest.approx(
        repeated.score(SHORT[rows])
    )


@pytest.mark.parametrize("weights", [[1], [1, -1], [1, 0.5], [0, 0], [1, np.nan], [1, np.inf]])
def test_bad_weights_are_named(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        model().fit(SHORT[:2], sample_weight=weights)


def test_a_warm_start_begins_at_the_last_fits_predictions():
    warm = model(warm_start=True).fit(SHORT[:200])
    assert_same_chain(warm, model().fit(SHORT[:200]))
    expected = model(init=warm.predict(SHORT)).fit(SHORT)
    assert_same_chain(warm.fit(SHORT), expected)
    with pytest.raises(ValueError, match="warm_start"):
        warm.set_params(n_components=2).fit(SHORT)


def test_a_seed_keeps_its_chain_from_release_to_release():
    # From release 0.2.0. A finished checkpoint of Spark draws its labels again from the seed.
    counts = np.arange(12 * 700).reshape(12, 700) ** 2 % 701 // 690
    assert model(n_iter=3, init="random", beta=2).fit(counts).labels_.tolist() == [
        1,
        1,
        1,
        0,
        2,
        2,
        1,
        2,
        2,
        1,
        1,
        1,
    ]


def test_a_grid_search_over_a_pipeline_finds_the_number_of_subjects():
    texts = ["cat dog pet fur " * 3, "sun moon star sky " * 3, "oak elm ash fir " * 3] * 12
    pipeline = make_pipeline(WordCounter(), model(n_iter=5))
    grid = {"multinomialmixture__n_components": [1, 2, 3]}
    assert GridSearchCV(pipeline, grid, cv=2).fit(texts).best_index_ == 2


def test_threads_and_blocks_of_documents_do_not_change_the_chain(monkeypatch):
    monkeypatch.setattr(steps, "BLOCK_CELLS", 200)
    with threadpool_limits(1):
        whole = model().fit(SHORT)
    monkeypatch.setattr(splitting, "BLOCK_NUMBERS", 300)
    with threadpool_limits(2):
        assert_same_chain(model().fit(SHORT), whole)


@pytest.mark.parametrize("move", ["sweep", "collapsed_sweep"])
@pytest.mark.parametrize("scale", [1, 0.3])
def test_an_interrupted_run_resumes_as_if_unbroken(tmp_path, monkeypatch, move, scale):
    counts, settings = scale * SHORT, {"collapsed": move != "sweep"}
    unbroken = model(**settings).fit(counts)
    made, make = [], getattr(Chain, move)

    def make_until_interrupted(chain):
        made.append(chain.n_sweeps + 1)
        if len(made) == 17:
            raise KeyboardInterrupt
        return make(chain)

    monkeypatch.setattr(Chain, move, make_until_interrupted)
    resumed = model(checkpoint=tmp_path / "chain.npz", **settings)
    with pytest.raises(KeyboardInterrupt):
        resumed.fit(counts)
    assert_same_chain(resumed.fit(counts), unbroken)
    assert made == [*range(1, 18), *range(11, 26)]


def test_an_unseeded_run_is_extended_with_its_own_seed(tmp_path):
    settings = {"random_state": None, "checkpoint": tmp_path / "chain.npz"}
    model(n_iter=7, **settings).fit(SHORT)
    extended = model(**settings).fit(SHORT)
    with np.load(tmp_path / "chain.npz") as saved:
        assert_same_chain(extended, model(random_state=int(saved["seed"])).fit(SHORT))


@pytest.mark.parametrize(
    "change",
    [
        {"n_components": 4},
        {"alpha": 2},
        {"beta": 1},
        {"init": "random"},
        {"collapsed": True},
        {"random_state": 1},
        {"n_iter": 2},
    ],
    ids=str,
)
def test_a_checkpoint_of_other_settings_is_refused(tmp_path, change):
    fitted = model(n_iter=3, checkpoint=tmp_path / "chain.npz").fit(SHORT)
    with pytest.raises(ValueError, match="other data"):
        fitted.fit(SHORT[1:])
    with pytest.raises(ValueError, match=next(iter(change))):
        fitted.set_params(**change).fit(SHORT)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_components", 0),
        ("n_components", 10**8),
        ("n_iter", -1),
        ("alpha", 0),
        ("beta", np.nan),
        ("beta", [0.1, 0.2]),
        ("init", "k-means"),
        ("init", [0, 1]),
        ("init", [3] * 300),
        ("init", ["sport"] * 300),
        ("random_state", -1),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        model(**{name: value}).fit(SHORT)


def test_a_count_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="above the limit"):
        model().fit([[1e12, 1]])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("collapsed", [False, True])
@pytest.mark.parametrize("prior", [1e-300, 1])
@pytest.mark.parametrize("X", [[[0, 0]], [[3]], [[1, 2]] * 4, [[0, 0, 0], [1e7, 1, 0], [0, 0, 1]]])
def test_degenerate_corpora_give_finite_results(X, prior, collapsed):
    fitted = model(n_components=5, n_iter=3, alpha=prior, beta=prior, collapsed=collapsed).fit(X)
    assert np.isfinite(fitted.log_joint_).all()
    np.testing.assert_allclose(fitted.components_.sum(axis=1), 1)
    np.testing.assert_allclose(fitted.predict_proba(X).sum(axis=1), 1)


def test_the_progress_bar_shows_only_when_asked(capsys):
    model().fit(SHORT)
    assert capsys.readouterr().err == ""
    model(verbose=True).fit(SHORT)
    assert "25/25" in capsys.readouterr().err


def test_predictions_follow_the_attributes_when_a_user_sets_or_edits_them():
    fitted, built = model().fit(SHORT), MultinomialMixture()
    before = fitted.predict_proba(SHORT)
    built.weights_, built.components_ = fitted.weights_.copy(), fitted.components_.copy()
    np.testing.assert_array_equal(built.predict_proba(sparse.csr_array(SHORT)), before)
    fitted.weights_[:], fitted.components_[:] = built.weights_[::-1], built.components_[::-1]
    np.testing.assert_allclose(fitted.predict_proba(SHORT), before[:, ::-1])


def test_a_word_that_no_class_can_produce_has_a_log_probability_of_minus_infinity():
    built = MultinomialMixture()
    built.weights_, built.components_ = np.full(2, 0.5), np.array([[1.0, 0], [1, 0]])
    with np.errstate(divide="ignore"):
        assert built.score_samples([[3, 0], [3, 1]]).tolist() == [0, -np.inf]
