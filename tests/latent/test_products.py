import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from latent import products

corpora = arrays(int, st.tuples(st.integers(1, 9), st.integers(1, 14)), elements=st.integers(0, 9))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(corpora, st.integers(1, 40), st.sampled_from([np.float32, np.float64]), st.data())
def test_any_rows_of_the_product_equal_the_dense_product(words, n_columns, dtype, data):
    table = np.random.default_rng(0).integers(-9, 9, (n_columns, words.shape[1])).astype(dtype).T
    first = data.draw(st.integers(0, len(words)))
    rows = slice(first, data.draw(st.integers(first, len(words))))
    for form in (sparse.csr_array, sparse.csc_array, np.asarray):
        product = products.multiply(form(words), table, rows)
        assert product.dtype == dtype
        np.testing.assert_array_equal(product, words[rows] @ table)


def test_an_impossible_word_spoils_only_the_documents_that_hold_it():
    table = np.array([[-np.inf], [1.0]])
    product = products.multiply(sparse.csr_array([[0, 2], [1, 0], [0, 0]]), table)
    assert product.ravel().tolist() == [2, -np.inf, 0]


def test_a_table_of_other_words_is_refused():
    with pytest.raises(ValueError, match=r"shape \(1, 3\), not \(N, 2\)"):
        products.multiply(sparse.csr_array(np.ones((1, 3))), np.ones((2, 5)))


def test_blocks_cover_empty_documents_too_and_bound_their_results():
    counts = sparse.csr_array((100_000, 5))
    blocks = products.product_blocks(counts, 50)
    assert sum(rows.stop - rows.start for rows in blocks) == 100_000
    assert max(rows.stop - rows.start for rows in blocks) * 50 <= products.BLOCK_NUMBERS


@pytest.mark.parametrize("words", [[], [7], [7, 2, 30], range(40)])
def test_leaving_out_unused_words_keeps_the_product(words):
    dense, table = np.zeros((3, 40)), np.arange(80).reshape(40, 2)
    dense[1, list(words)] = 1.5
    product = products.multiply(*products.own_words(sparse.csr_array(dense), table))
    np.testing.assert_array_equal(product, dense @ table)
