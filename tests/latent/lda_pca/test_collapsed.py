"""The sampler against the exact posterior of a corpus small enough to enumerate."""

import itertools

import numpy as np
import pytest
from scipy import sparse
from scipy.special import gammaln, softmax

from latent.lda_pca.collapsed import list_tokens, resample_topics, warm_up_fractions

COUNTS = sparse.csr_array([[2, 1, 0], [0, 0, 0], [0, 1, 1]])
ALPHA, BETA = np.float32(0.4), np.float32(0.3)


def tally(rows, topics, shape):
    table = np.zeros(shape, dtype=np.int32)
    np.add.at(table, (rows, topics), 1)
    return table


def test_tokens_are_listed_document_by_document():
    starts, words = list_tokens(COUNTS)
    assert starts.tolist() == [0, 3, 3, 5]
    assert words.tolist() == [0, 0, 1, 1, 2]


@pytest.mark.parametrize("n_topics", [2, 3])
def test_the_chain_visits_states_as_often_as_the_posterior_says(n_topics):
    starts, words = list_tokens(COUNTS)
    documents = np.repeat(np.arange(3), np.diff(starts))

    def log_joint(topics):
        by_word = tally(words, topics, (3, n_topics))
        return (
            gammaln(tally(documents, topics, (3, n_topics)) + ALPHA).sum()
            + gammaln(by_word + BETA).sum()
            - gammaln(by_word.sum(axis=0) + 3 * BETA).sum()
        )

    exact = softmax([log_joint(list(z)) for z in itertools.product(range(n_topics), repeat=5)])
    topics, word_topic = np.full(5, -1, dtype=np.int32), np.zeros((3, n_topics), dtype=np.int32)
    states = np.empty((150_000, 5), dtype=int)
    for sweep, uniforms in enumerate(np.random.default_rng(0).random(states.shape, np.float32)):
        resample_topics(starts, words, topics, word_topic, ALPHA, BETA, uniforms)
        states[sweep] = topics
    visits = np.bincount(np.ravel_multi_index(states.T, (n_topics,) * 5), minlength=len(exact))
    assert np.abs(visits / len(states) - exact).sum() / 2 < 0.025
    assert np.array_equal(word_topic, tally(words, topics, (3, n_topics)))


@pytest.mark.parametrize("uniform", [0, np.nextafter(np.float32(1), np.float32(0))])
def test_extreme_uniforms_give_valid_topics(uniform):
    starts, words = list_tokens(COUNTS)
    topics, word_topic = np.full(5, -1, dtype=np.int32), np.zeros((3, 7), dtype=np.int32)
    for _ in range(3):
        uniforms = np.full(5, uniform, dtype=np.float32)
        resample_topics(starts, words, topics, word_topic, ALPHA, BETA, uniforms)
    assert topics.min() >= 0
    assert np.array_equal(word_topic, tally(words, topics, (3, 7)))


@pytest.mark.parametrize("n_topics", [32, 33, 100])
def test_each_of_many_topics_gets_its_share_of_the_unit_interval(n_topics):
    others = np.random.default_rng(0).integers(9, size=(2, n_topics), dtype=np.int32)
    weights = (others[0] + BETA) / (others.sum(axis=0) + 2 * BETA)
    middles = (np.cumsum(weights) - weights / 2) / weights.sum()
    starts, words = np.array([0, 1]), np.zeros(1, np.uint32)
    for topic, uniform in enumerate(middles.astype(np.float32)[:, None]):
        drawn = np.full(1, -1, np.int32)
        resample_topics(starts, words, drawn, others.copy(), ALPHA, BETA, uniform)
        assert drawn[0] == topic


@pytest.mark.parametrize(
    ("table", "n_uniforms", "cause"),
    [((2, 3), 5, "outside"), ((3, 2), 5, "outside"), ((3, 3), 4, "uniform")],
)
def test_arrays_that_do_not_fit_together_are_refused(table, n_uniforms, cause):
    state = np.full(5, 2, np.int32), np.ones(table, np.int32)
    with pytest.raises(ValueError, match=cause):
        resample_topics(*list_tokens(COUNTS), *state, ALPHA, BETA, np.zeros(n_uniforms, np.float32))


def test_the_warm_up_costs_what_it_is_given():
    fractions = warm_up_fractions(75)
    assert fractions.sum() == pytest.approx(75, rel=0.02)
    assert fractions[-1] == 1
