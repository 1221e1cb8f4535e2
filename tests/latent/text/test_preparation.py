"""From titles to counts."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from latent.text.preparation import (
    count_stems,
    load_prepared,
    prepare,
    save_prepared,
    title_counts,
)


@pytest.mark.parametrize(
    ("title", "stems"),
    [
        ("Learning to Rank: 10 Years of 3D Networks!", "learn rank NUM year 3d network"),
        ("k-Means for the user's_data", "mean user data"),
        ("A Recommender System", "recommend system"),
        ("On the ... of it", ""),
        ("Cafe\u0301 classi\ufb01ers", "café classifi"),
    ],
)
def test_prepare(title, stems):
    assert prepare([title]) == [stems]


def test_stop_words_go_before_stemming():
    assert prepare(["models model"], {"models"}, str.upper) == ["MODEL"]


@pytest.mark.parametrize(("titles", "message"), [("one title", "list"), (["a", None], "Title 2")])
def test_what_is_not_a_list_of_titles_is_named(titles, message):
    with pytest.raises(TypeError, match=message):
        prepare(titles)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(titles=st.lists(st.text(max_size=20), max_size=6))
def test_saving_and_loading_keeps_every_title_in_its_place(tmp_path_factory, titles):
    path = tmp_path_factory.getbasetemp() / "prepared.txt"
    save_prepared(prepare(titles), path)
    assert load_prepared(path) == prepare(titles)


@pytest.mark.parametrize(("n_words", "min_df"), [(1, 3), (3, 2), (4, 1), (100, 1)])
def test_counts_are_those_of_the_nearest_min_df(n_words, min_df):
    prepared = ["c b a", "a b c", "a d d d d"]
    peer = CountVectorizer(analyzer=str.split, min_df=min_df)
    counts, vocabulary = count_stems(prepared, n_words)
    assert np.array_equal(counts.toarray(), peer.fit_transform(prepared).toarray())
    assert vocabulary.tolist() == peer.get_feature_names_out().tolist()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text("aB7éß語 \t\n\x1c\x85\xa0\u2003", max_size=12), max_size=5))
def test_stems_of_any_script_are_counted_between_any_white_space(prepared):
    peer = CountVectorizer(analyzer=str.split)
    counts, vocabulary = count_stems([*prepared, "a"], n_words=100)
    assert np.array_equal(counts.toarray(), peer.fit_transform([*prepared, "a"]).toarray())
    assert vocabulary.tolist() == peer.get_feature_names_out().tolist()


def test_counts_keep_every_row():
    counts, vocabulary = count_stems(["NUM b b", "", "b NUM rare"], n_words=2)
    assert vocabulary.tolist() == ["NUM", "b"]
    assert counts.toarray().tolist() == [[1, 2], [0, 0], [1, 1]]


def test_nothing_to_count_is_named():
    with pytest.raises(ValueError, match="no words"):
        count_stems(["", ""])


def test_bundled_counts_line_up_with_their_titles():
    counts, vocabulary, venues, titles = title_counts(5000)
    assert abs(len(vocabulary) - 1000) < 60
    assert counts.shape == (len(venues), len(vocabulary))
    assert counts.sum(axis=1).min() > 0
    for row in (0, 1234, len(titles) - 1):
        expected = [stem for stem in prepare([titles[row]])[0].split() if stem in vocabulary]
        assert np.repeat(vocabulary, counts[[row]].toarray()[0]).tolist() == sorted(expected)
