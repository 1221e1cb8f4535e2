import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from latent.datasets import point_files
from latent.datasets.points import read_points, round_blobs, two_moons, unequal_blobs


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "points.txt").write_bytes(text.encode(encoding))
        return read_points(tmp_path / "points.txt", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "0.5\t-2\t1\n3.25\t1e3\t2",
        "\ufeff0.5,-2,1\r\n3.25,1000,2\r\n",
        "0.5, -2, 1.0\r3.25, 1000, 2.0\r",
        "  0.5   -2 1\n\n 3.25\t1000  2  \n",
        "x;y;label\n0,5;-2;1\n;;\n3,25;1000;2;\n",
        "0,5 -2 1\n3,25 1000 2\n",
        'Survey of 2020, part 2\n\n"x","y","class"\n"0.5","-2","1"\n"3.25","1000","2"\n',
        "# made by savetxt\n0.5|-2|1\n# a remark\n3.25|1000|2\n",
        ",x,y,label\n0,0.5,-2,1\n1,3.25,1000,2\n",
        ",0,1,2\n0,0.5,-2,1\n1,3.25,1000,2\n",
        '"","x","y","label"\n"a",0.5,-2,1\n"b",3.25,1000,2\n',
        '"x" "y" "label"\n"1" 0.5 -2 1\n"2" 3.25 1000 2\n',
    ],
)
def test_every_usual_form_gives_the_same_points(read, text):
    X, labels = read(text)
    assert_array_equal(X, [[0.5, -2], [3.25, 1000]])
    assert labels.tolist() == [1, 2]


def test_labels_may_be_names(read):
    X, labels = read('1.5,Iris setosa\n2.5,"Iris, other"\n')
    assert (X.tolist(), labels.tolist()) == ([[1.5], [2.5]], ["Iris setosa", "Iris, other"])


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    arrays(
        float, st.tuples(st.integers(1, 30), st.integers(1, 4)), elements=st.floats(-1e99, 1e99)
    ),
    st.sampled_from("\t,; "),
)
def test_saved_points_come_back_exactly(tmp_path_factory, X, separator):
    path = tmp_path_factory.getbasetemp() / "saved.txt"
    np.savetxt(path, np.column_stack([X, np.arange(len(X))]), delimiter=separator)
    features, labels = read_points(path, labelled=True)
    assert_array_equal(features, X)
    assert_array_equal(labels, np.arange(len(X)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no points"),
        ("x,y,label\n", "holds no points"),
        ("1,2,1\n\n3,1\n4,5,1\n", "line 3: found 2 values"),
        ("1,2,1\n3,nan,1\n", "line 2, feature 2: 'nan'"),
        ("1,2,1\n3,1e999,1\n", "line 2, feature 2"),
        ("\t2\t1\n3\t4\t1\n5\t6\t1\n", "line 1, feature 1: ''"),
        ("#DIV/0!,2,1\n3,4,1\n", "line 1, feature 1: '#DIV/0!'"),
        ('1,2,"a\n3,4,b\n5,6,c\n', "quotation mark"),
        ('1,2,"a\n3,4,b"\n5,6,c\n', "quotation mark"),
        ("1,2,1\n3,4\n5,6,1\n", "line 2: found 2 values"),
        ("1,2,1\n3,4,5,1\n5,6,1\n", "line 2: found 4 values"),
        ("1,5;2;1\n3.5;4;1\n", "mixes decimal points and commas"),
        ("1.5,2.5\n3.5,4.5\n", "looks like a feature"),
        ("1 2\n3 4\n", "could be labels or a feature"),
        ("x;y\n1;0\n3;1\n5;1\n", "could be labels or a feature"),
        ("1.0,2.0,3.0\n4.0,5.0,6.0\n7.0,8.0,9.0\n", "could be labels or a feature"),
        ("q1,q2,q3\n" + "1,2,1\n2,1,2\n" * 9, "could be labels or a feature"),
        ("height,age\n1.71,34\n1.65,58\n1.80,21\n", "could be labels or a feature"),
        ("1.5\n2.5\n", "holds no points"),
        ("label,x,y\n1,2,3\n", "'label' must come last"),
        ("0,1,2\n0.5,0.7,1\n", "line 1: this could be a point or the numbers of the columns"),
        ("1,250\t3\t1\n2,500\t4\t1\n", "line 1: the comma in '1,250'"),
    ],
)
def test_a_bad_file_is_explained(read, text, message):
    with pytest.raises(ValueError, match=f"points.txt.*{message}"):
        read(text)


def test_whole_numbers_are_read_once_the_last_column_is_clear(read):
    X, labels = read("1 2\n3 4\n", labelled=False)
    assert (X.tolist(), labels) == ([[1, 2], [3, 4]], None)
    assert read("1 2\n3 4\n", labelled=True)[1].tolist() == [2, 4]
    assert read("x Class\n1 2\n3 4\n")[1].tolist() == [2, 4]
    assert read("1 2 0\n3 4 1\n5 6 1\n")[1].tolist() == [0, 1, 1]


def test_many_labels_are_read_if_they_are_numbered_in_order(read):
    assert read("0.5 1\n0.7 2\n0.9 3\n")[1].tolist() == [1, 2, 3]


def test_points_without_labels_may_have_one_column(read):
    assert read("height\n1.5\n\n2\n", labelled=False)[0].tolist() == [[1.5], [2]]
    assert read("1,5\n2,5\n", labelled=False)[0].tolist() == [[1, 5], [2, 5]]


def test_points_without_labels_may_have_decimal_commas(read):
    assert read("1;2,5\n3;4,5\n", labelled=False)[0].tolist() == [[1, 2.5], [3, 4.5]]


@pytest.mark.parametrize("text", ["x,y,label\n0.5,2,7\n", "\ufeffA title\r\n0,5;2;7;\r\n"])
def test_a_gzipped_table_is_read_up_to_the_limit(tmp_path, monkeypatch, text):
    path = tmp_path / "points.csv.GZ"
    path.write_bytes(gzip.compress((text + "\n" * 1000).encode()))
    assert [part.tolist() for part in read_points(path)] == [[[0.5, 2]], [7]]
    monkeypatch.setattr(point_files, "MOST_BYTES", 500)
    with pytest.raises(ValueError, match="over the limit"):
        read_points(path)


def test_doubtful_commas_are_read_on_request(read):
    assert read("1,250\t3\t1\n", decimal_comma=True)[0].tolist() == [[1.25, 3]]


def test_another_encoding_and_a_huge_file_are_refused(read, monkeypatch):
    with pytest.raises(ValueError, match="not UTF-8"):
        read("1,2,1\n", encoding="utf-16")
    monkeypatch.setattr(point_files, "MOST_BYTES", 5)
    with pytest.raises(ValueError, match="over the limit"):
        read("1,2,1\n")


@pytest.mark.parametrize(
    ("generate", "sizes", "spreads"),
    [(round_blobs, [2000] * 3, [0.45] * 3), (unequal_blobs, [3000, 1500, 1500], [1.3, 0.25, 0.25])],
)
def test_blobs_have_their_sizes_and_spreads(generate, sizes, spreads):
    X, labels = generate(6000)
    assert np.bincount(labels).tolist() == sizes
    assert_allclose([X[labels == k].std(axis=0).mean() for k in range(3)], spreads, rtol=0.05)


def test_moons_are_half_circles_that_face_each_other():
    X, labels = two_moons()
    upper, lower = X[labels == 0], X[labels == 1] - [1, 0.5]
    assert_allclose(np.linalg.norm([upper, lower], axis=2), 1, atol=0.3)
    assert upper[:, 1].min() > -0.3 and lower[:, 1].max() < 0.3
