import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax

from latent.logspace import log_sum_exp, most_probable, normalise

tables = arrays(float, array_shapes(min_dims=2, max_dims=3), elements=st.floats(-1e6, 1e6))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(tables, st.sampled_from([0, 1, -1]))
def test_both_steps_agree_with_scipy_and_leave_their_input(log_values, axis):
    before = log_values.copy()
    shares, log_totals = normalise(log_values, axis)
    assert_allclose(log_sum_exp(log_values, axis), logsumexp(before, axis), atol=1e-12)
    assert_allclose(log_totals, logsumexp(before, axis), atol=1e-12)
    assert_allclose(shares, softmax(before, axis), atol=1e-15)
    assert_array_equal(log_values, before)


def test_shares_near_underflow_are_kept_or_exactly_zero():
    assert_allclose(normalise(np.array([0.0, -690, -800]))[0], [1, np.exp(-690), 0])
    assert normalise(np.float32([0, -800]))[0].dtype == np.float32


@pytest.mark.filterwarnings("error")
def test_infinities_stand_for_zero_and_infinity():
    rows = np.array([[-np.inf, -np.inf], [-np.inf, -900.0], [np.inf, 900.0]])
    assert_array_equal(log_sum_exp(rows), [-np.inf, -900.0, np.inf])
    assert_array_equal(normalise(rows[1])[0], [0, 1])


@pytest.mark.parametrize("n_columns", [1, 3, 255, 256, 700])
def test_the_most_probable_is_the_first_of_the_largest(n_columns):
    log_values = np.random.default_rng(0).integers(-200, 0, (n_columns, 500)).T.astype(float)
    log_values[0] = -np.inf
    assert_array_equal(most_probable(log_values), log_values.argmax(axis=1))
