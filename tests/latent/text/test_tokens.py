import random
import re
from collections import Counter
from string import ascii_lowercase

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from latent.text import count_words, tally, tokenize

quick = settings(derandomize=True, deadline=None, max_examples=60)
corpora = st.lists(st.text("abAB é'1\n", max_size=20), max_size=6)


@quick
@given(st.text() | st.text("aZ İK\x85\x1c_9\ud800"))
def test_tokens_are_the_runs_of_a_to_z(text):
    assert tokenize(text) == re.findall("[a-z]+", text.lower())


@quick
@given(corpora)
def test_every_word_of_every_text_is_counted(texts):
    counts, words = count_words(iter(texts))
    bags = [Counter(re.findall("[a-z]+", text.lower())) for text in texts]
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


@pytest.mark.parametrize("batch_bytes", [1, 500, 10**6])
def test_many_similar_words_stay_apart_in_batches_of_any_size(monkeypatch, batch_bytes):
    monkeypatch.setattr(tally, "BATCH_BYTES", batch_bytes)
    rng = random.Random(0)
    texts = ["".join(rng.choices("abc ", k=rng.randrange(400))) for _ in range(40)]
    texts.append(" ".join(ascii_lowercase))  # As many distinct words as a batch can hold.
    counts, words = count_words(texts)
    assert words == list(dict.fromkeys(" ".join(texts).split()))
    bags = [Counter(text.split()) for text in texts]
    assert counts.toarray().tolist() == [[bag[word] for word in words] for bag in bags]
