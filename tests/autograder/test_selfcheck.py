"""Plain data and its comparison."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse

from autograder.selfcheck import Wrong, close, plain

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
VALUES = st.recursive(
    SCALARS | st.sets(st.text()),
    lambda items: st.lists(items) | st.tuples(items, items) | st.dictionaries(SCALARS, items),
    max_leaves=8,
)
quick = settings(derandomize=True, deadline=None, max_examples=50)


def crossed(value):
    return plain.decode(json.loads(json.dumps(plain.encode(value))))


@quick
@given(VALUES)
def test_values_cross_unchanged(value):
    assert crossed(value) == value


@quick
@given(
    arrays.arrays(
        arrays.floating_dtypes() | arrays.integer_dtypes(),
        arrays.array_shapes(min_dims=0, min_side=0),
    )
)
def test_arrays_cross_unchanged_in_any_layout(array):
    np.testing.assert_array_equal(crossed(array.T), array.T, strict=True)
    close(crossed(array), array)


def test_other_containers_become_plain():
    assert type(crossed(np.ma.array([1.0]))) is np.ndarray
    assert crossed(pd.Index(["a", "b"])) == ["a", "b"]
    assert crossed(x for x in range(2)) == [0, 1]
    assert isinstance(crossed(sparse.lil_matrix(np.eye(2))), sparse.csr_array)


def test_objects_and_bad_indices_do_not_cross():
    with pytest.raises(plain.NotPlainError):
        plain.encode(print)
    with pytest.raises(plain.NotPlainError):
        plain.decode({"array": ["O", [1], "AAAAAAAAAAA="]})
    parts = [np.ones(1), np.array([9]), np.array([0, 1]), (1, 2)]
    with pytest.raises(ValueError, match="indices"):
        plain.decode({"sparse": plain.encode(parts)})


@pytest.mark.parametrize(
    ("got", "expected", "message"),
    [
        (None, 1.0, "`return` missing"),
        (np.ones((2, 1)), np.ones(2), "wrong shape"),
        (np.nan, 1.0, "NaN"),
        (1.0, (1.0, 2.0), "2 parts"),
        ([1.0, 3.0], (1.0, 2.0), "second part"),
        (["b", "a"], ["a", "b"], "wrong values"),
        (np.eye(2), sparse.csr_array(np.eye(2)), "should be a sparse"),
        (sparse.csr_array(-np.eye(2)), sparse.csr_array(np.eye(2)), "wrong values"),
    ],
)
def test_differences_are_named(got, expected, message):
    with pytest.raises(Wrong, match=message):
        close(got, expected)


DAYS = pd.date_range("2027-01-01", periods=3)
COLUMNS = {
    "floats": [0.5, np.nan, 2],
    "text": ["a", None, "c"],
    "mixed": [1, "b", (2, 3)],
    "nullable": pd.array([1, None, 3], dtype="Int64"),
    "flags": [True, False, True],
    "categories": pd.Categorical(["low", "high", None], ["low", "high"], ordered=True),
    "bins": pd.cut([1, 5, 9], 2),
    "days": DAYS,
    "zoned": DAYS.tz_localize("Europe/Paris"),
    "months": DAYS.to_period("M"),
    "waits": DAYS - DAYS[0],
}


@pytest.mark.parametrize("index", [*sorted(set(COLUMNS) - {"mixed"}), ["text", "days"]], ids=str)
def test_frames_and_series_cross_with_their_labels_and_dtypes(index):
    frame = pd.DataFrame(COLUMNS).set_index(index)
    plain.refuse_loss(frame, is_input=True)
    pd.testing.assert_frame_equal(crossed(frame), frame, check_freq=False)
    pd.testing.assert_series_equal(crossed(frame["mixed"]), frame["mixed"], check_freq=False)
    close(crossed(frame).iloc[:, ::-1], frame)
    with pytest.raises(Wrong):
        close(frame.iloc[::-1].set_axis(frame.index), frame)


def test_rows_may_be_allowed_in_any_order():
    series = pd.Series([1.0, 2.0], ["a", "b"])
    close(series[::-1], series, any_row_order=True)
