import re
import unicodedata
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from latent.text import A_TO_Z, WordCounter, count_words, tokenize
from latent.text.preparation import prepare
from latent.text.tokens import split_words

quick = settings(derandomize=True, deadline=None, max_examples=60)
corpora = st.lists(st.text("abAB é'1\n", max_size=20), max_size=6)


@quick
@given(st.text() | st.text("aZ İK\x85\x1c_9\ud800"))
def test_a_pattern_is_matched_in_the_lower_cased_text(text):
    assert tokenize(text, A_TO_Z) == re.findall("[a-z]+", text.lower())


@quick
@given(st.text(st.characters(max_codepoint=127)))
def test_in_ascii_every_rule_finds_the_runs_of_a_to_z(text):
    assert tokenize(text) == split_words(text, "L") == re.findall("[a-z]+", text.lower())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Schrödinger naïve classi\ufb01er", "schrödinger naïve classifier"),
        ("Schro\u0308dinger\u2014Straße", "schrödinger straße"),
        ("Привет, мир: Python!", "привет мир python"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("தமிழ், ภาษาไทย", "தமிழ் ภาษาไทย"),
        ("كَتَبَ، שָׁלוֹם", "كَتَبَ שָׁלוֹם"),
        ("hy\u00adphen zero\u200bwidth", "hyphen zero width"),
        ("می\u200cخواهم", "میخواهم"),  # noqa: RUF001
        ("red \u2764\ufe0f_green\ud800", "red green"),
    ],
)
def test_words_of_any_alphabet_stay_whole(text, words):
    expected = unicodedata.normalize("NFC", words).split()
    assert tokenize(text) == expected
    assert prepare([text], set(), str) == [" ".join(expected)]
    assert sorted(WordCounter().fit([text]).vocabulary_) == sorted(expected)


def test_symbols_and_digits_are_no_letters():
    assert tokenize("Java™ x² 3D ٣") == ["java", "x", "d"]


@quick
@given(corpora)
def test_every_word_of_every_text_is_counted(texts):
    counts, words = count_words(iter(texts))
    bags = [Counter(re.findall("[a-zé]+", text.lower())) for text in texts]
    assert sorted(words) == sorted(set().union(*bags))
    assert counts.toarray().tolist() == [[bag[word] for word in words] for bag in bags]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("one text", "one string"),
        (["fine", None], "Text 1 is None"),
        ([b"bytes"], "decode bytes"),
        (pd.DataFrame({"text": ["a", "b"]}), "got a table"),
    ],
)
def test_what_is_not_a_sequence_of_texts_is_refused(texts, message):
    with pytest.raises(ValueError, match=message):
        count_words(texts)
