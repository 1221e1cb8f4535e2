import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import latent

COUNTS = np.random.default_rng(0).poisson(0.8, (20, 6)) * (np.arange(20) != 3)[:, None]
MODELS = [
    latent.GaussianMixture(2, max_iter=2, tol=0, random_state=0),
    latent.MultinomialMixture(2, n_iter=2, init="random", random_state=0),
    latent.LatentDirichletAllocation(2, max_iter=2, random_state=0),
    latent.PoissonNMF(2, max_iter=2, tol=0, random_state=0),
    latent.EBPMF(2, max_iter=2, tol=0, random_state=0),
]
BAD_SETTINGS = [
    ("n_components", True),
    ("n_components", 0),
    ("tol", np.nan),
    ("tol", np.inf),
    ("tol", "1e-3"),
    ("init", np.ones((2, 6))),
    ("solver", np.ones(2)),
]


def name_of(value):
    return value if isinstance(value, str) else type(value).__name__


@pytest.mark.parametrize(
    ("model", "name", "value"),
    [(model, *bad) for model in MODELS for bad in BAD_SETTINGS if bad[0] in model.get_params()],
    ids=name_of,
)
def test_a_bad_setting_is_refused_by_name(model, name, value):
    with pytest.raises((TypeError, ValueError), match=f"^{name} "):
        clone(model).set_params(**{name: value}).fit(COUNTS)


@pytest.mark.parametrize("model", MODELS[1:], ids=name_of)
@pytest.mark.parametrize("form", [pd.DataFrame, sparse.coo_array, sparse.lil_matrix])
def test_a_pickled_fit_to_any_form_of_the_counts_scores_the_same(model, form):
    restored = pickle.loads(pickle.dumps(clone(model).fit(form(COUNTS))))
    assert restored.score(form(COUNTS)) == clone(model).fit(COUNTS).score(COUNTS)


@pytest.mark.parametrize("model", [MODELS[0], *MODELS[3:]], ids=name_of)
def test_an_unfinished_fit_warns_at_the_callers_line(model):
    with pytest.warns(ConvergenceWarning, match=f"{name_of(model)} .* max_iter=1 ") as caught:
        clone(model).set_params(max_iter=1, tol=1e-12).fit(COUNTS)
    assert caught[0].filename == __file__


def spoiled(value):
    counts = sparse.csr_array(COUNTS, dtype=float)
    counts.data[5] = value
    return counts


@pytest.mark.parametrize("model", MODELS[1:], ids=name_of)
@pytest.mark.parametrize(
    ("counts", "cause"),
    [
        (spoiled(-1), "Negative"),
        (spoiled(-1).astype(int), "Negative"),
        (spoiled(np.nan), "NaN"),
        (spoiled(np.inf), "infinity"),
        (spoiled(1)[:, :5], "5 features"),
        (spoiled(1)[:0], "0 sample"),
    ],
    ids=name_of,
)
def test_unsound_sparse_counts_are_refused_after_the_fit_too(model, counts, cause):
    with pytest.raises(ValueError, match=cause):
        clone(model).fit(COUNTS).score(counts)


@pytest.mark.parametrize("model", MODELS[1:], ids=name_of)
@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.float32, np.longdouble])
def test_repeated_entries_and_stored_zeros_of_any_type_score_like_their_sums(model, dtype):
    rows, columns = np.indices(COUNTS.shape)
    halves = np.hstack([COUNTS // 2, COUNTS - COUNTS // 2]).ravel().astype(dtype)
    entries = halves, np.hstack([columns, columns]).ravel(), 12 * np.arange(len(rows) + 1)
    untidy, fitted = sparse.csr_matrix(entries), clone(model).fit(COUNTS)
    assert fitted.score(untidy) == pytest.approx(fitted.score(COUNTS), rel=1e-12)
    assert untidy.nnz == 2 * COUNTS.size
