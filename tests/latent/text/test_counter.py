import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from latent.text import WordCounter

TEXTS = ["The cat sat on the mat.", "", "A DOG's day; the dog-days of 1993", "cats, cat & CAT"]


@pytest.mark.parametrize(("min_length", "stop_words"), [(1, None), (3, "english"), (2, ["cat"])])
def test_counts_agree_with_scikit_learn(min_length, stop_words):
    counter = WordCounter(min_length=min_length, stop_words=stop_words)
    counts = counter.fit_transform(TEXTS)
    peer = CountVectorizer(token_pattern=f"[a-z]{{{min_length},}}", stop_words=stop_words)
    expected = peer.fit_transform(TEXTS).toarray()
    assert counter.vocabulary_.keys() == peer.vocabulary_.keys()
    order = [peer.vocabulary_[word] for word in counter.get_feature_names_out()]
    np.testing.assert_array_equal(counts.toarray(), expected[:, order])


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.text("abc ", max_size=15), max_size=8), st.integers(1, 6))
def test_the_dictionary_is_in_rank_order_whatever_the_order_of_texts(texts, n_words):
    texts = [*texts, "a"]
    counter = WordCounter(n_words)
    counts = counter.fit_transform(iter(texts))
    ranks = list(zip(-counts.sum(axis=0), counter.get_feature_names_out(), strict=True))
    assert ranks == sorted(ranks)
    assert len(ranks) <= n_words
    assert WordCounter(n_words).fit(texts[::-1]).vocabulary_ == counter.vocabulary_
    np.testing.assert_array_equal(counter.transform(texts).toarray(), counts.toarray())


def test_new_texts_keep_the_columns_even_with_no_known_word():
    counter = pickle.loads(pickle.dumps(WordCounter(2).fit(pd.Series(TEXTS))))
    assert counter.transform(["zebra the", "cat"]).toarray().tolist() == [[0, 1], [1, 0]]
    assert counter.transform([""]).toarray().tolist() == [[0, 0]]


def test_stop_words_match_in_any_case():
    assert "the" not in WordCounter(stop_words=np.array(["The", "A"])).fit(TEXTS).vocabulary_
    assert list(WordCounter(stop_words=["U\u0308ber"]).fit(["über alles"]).vocabulary_) == ["alles"]


def test_a_token_pattern_and_the_way_back_to_words_agree_with_scikit_learn():
    counter, peer = WordCounter(token_pattern=r"\w\w+"), CountVectorizer()
    counts = counter.fit(TEXTS).transform(TEXTS)
    expected = [sorted(row) for row in peer.inverse_transform(peer.fit_transform(TEXTS))]
    for form in counts, counts.toarray():
        assert [sorted(row) for row in counter.inverse_transform(form)] == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_words": 0}, "n_words"),
        ({"min_length": 0}, "min_length"),
        ({"stop_words": "french"}, "a list of words"),
        ({"token_pattern": "(a)(b)"}, "several groups"),
        ({"min_length": 20}, "no word to count"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        WordCounter(**options).fit(TEXTS)


def test_transform_needs_a_dictionary():
    with pytest.raises(NotFittedError):
        WordCounter().transform(TEXTS)


# The other checks feed an estimator numbers, so they do not apply to one that takes texts.
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_set_params,
    ],
)
def test_scikit_learn_conventions(check):
    check("WordCounter", WordCounter())


def test_a_grid_search_finds_that_one_word_is_too_few():
    texts, labels = ["the the cat", "the the dog"] * 4, [0, 1] * 4
    pipeline = make_pipeline(WordCounter(), MultinomialNB())
    search = GridSearchCV(pipeline, {"wordcounter__n_words": [1, 3]}, cv=2).fit(texts, labels)
    assert search.cv_results_["mean_test_score"].tolist() == [0.5, 1.0]
