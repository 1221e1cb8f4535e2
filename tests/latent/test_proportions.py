import pytest
from numpy import array
from numpy.testing import assert_allclose

from latent.proportions import normalise_rows


@pytest.mark.parametrize(("if_empty", "filled"), [(None, 0.5), (0, 0)])
def test_rows_become_fractions_and_an_empty_row_is_filled(if_empty, filled):
    found = normalise_rows(array([[1, 3], [0, 0]]), if_empty)
    assert_allclose(found, [[0.25, 0.75], [filled, filled]])
