import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from threadpoolctl import threadpool_limits

from autograder.topics import array_definitions
from latent.allocation import allocate, rates_at_nonzeros, sum_of_logs


def problem(seed, n_documents, n_words, n_topics):
    rng = np.random.default_rng(seed)
    counts = sparse.csr_array(rng.poisson(0.7, (n_documents, n_words)))
    return counts, rng.random((n_documents, n_topics)), rng.random((n_words, n_topics))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 99), st.integers(1, 9), st.integers(1, 9), st.integers(1, 40))
def test_totals_are_sums_of_the_full_table_of_shares(seed, n_documents, n_words, n_topics):
    counts, loadings, factors = problem(seed, n_documents, n_words, n_topics)
    parts = loadings[:, None, :] * factors[None, :, :]
    shared_out = counts.toarray()[:, :, None] * parts / parts.sum(axis=2, keepdims=True)
    rates = parts.sum(axis=2)[counts.nonzero()]

    by_document = allocate(counts, loadings, factors)
    np.testing.assert_allclose(by_document.totals, shared_out.sum(axis=1))
    np.testing.assert_allclose(by_document.rates, rates)
    np.testing.assert_allclose(rates_at_nonzeros(counts, loadings, factors), rates)
    by_word = allocate(counts.T.tocsr(), factors, loadings)
    np.testing.assert_allclose(by_word.totals, shared_out.sum(axis=0))


@pytest.mark.parametrize("shape", [(1, 1, 1), (9, 7, 3), (600, 400, 20)])
def test_each_routine_computes_its_array_definition(shape):
    counts, loadings, _ = state = problem(0, *shape)
    loadings[1:2] = 0
    found, defined = allocate(*state), array_definitions.allocate(*state)
    np.testing.assert_allclose(found.totals, defined.totals)
    np.testing.assert_allclose(
        rates_at_nonzeros(*state), array_definitions.rates_at_nonzeros(*state)
    )
    for rates in found.rates, found.rates + 1:
        expected = array_definitions.sum_of_logs(counts, rates)
        assert sum_of_logs(counts, rates) == pytest.approx(expected)


def test_blocks_and_threads_change_nothing():
    counts, loadings, factors = problem(0, 600, 400, 60)
    with threadpool_limits(1):
        alone = allocate(counts, loadings, factors).totals
    with threadpool_limits(2):
        together = allocate(counts, loadings, factors).totals
    np.testing.assert_array_equal(alone, together)
    np.testing.assert_allclose(
        alone, loadings * (counts.toarray() / (loadings @ factors.T) @ factors)
    )


def test_a_count_with_rate_zero_goes_to_no_topic():
    counts = sparse.csr_array([[3, 5]])
    totals, rates = allocate(counts, np.array([[1.0, 3.0]]), np.array([[0.0, 0.0], [2.0, 1.0]]))
    np.testing.assert_allclose(totals, [[2, 3]])
    np.testing.assert_allclose(rates, [0, 5])


def test_wide_indices_and_single_precision_are_taken():
    counts, loadings, factors = problem(0, 5, 6, 3)
    expected = allocate(counts, loadings, factors).totals
    counts.indices, counts.indptr = counts.indices.astype(np.int64), counts.indptr.astype(np.int64)
    totals = allocate(counts, np.asfortranarray(loadings), factors.astype(np.float32)).totals
    np.testing.assert_allclose(totals, expected, rtol=1e-6)


def test_arrays_that_do_not_fit_together_are_refused():
    counts, loadings, factors = problem(0, 5, 6, 3)
    with pytest.raises(ValueError, match=r"factors \(6, K\)"):
        allocate(counts, loadings, factors.T)
    with pytest.raises(TypeError, match="CSR"):
        allocate(counts.T, factors, loadings)
