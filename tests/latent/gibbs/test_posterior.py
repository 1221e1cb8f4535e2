"""The chain has the right stationary distribution, judged without the sampler's own formulas."""

from itertools import product

import numpy as np
import pytest
from scipy import sparse, stats

from latent.gibbs import steps
from latent.gibbs.chain import Chain

WORDS = np.array([[2, 0, 1], [1, 1, 0], [0, 3, 0], [0, 0, 0]])
ALPHA, BETA = 0.7, 0.5


def urn_probability(words, classes, n_components, alpha, beta):
    """p(words, classes), drawing one class and one word at a time from Polya's urns."""
    class_urn = np.full(n_components, alpha)
    word_urns = np.full((n_components, words.shape[1]), beta)
    probability = 1.0
    for document, k in zip(words, classes, strict=True):
        probability *= class_urn[k] / class_urn.sum()
        class_urn[k] += 1
        for word in np.repeat(np.arange(len(document)), document):
            probability *= word_urns[k, word] / word_urns[k].sum()
            word_urns[k, word] += 1
    return probability


def exact_posterior(words, n_components, alpha, beta):
    states = product(range(n_components), repeat=len(words))
    joint = np.array([urn_probability(words, s, n_components, alpha, beta) for s in states])
    return joint / joint.sum()


def test_log_joint_is_the_urns_probability():
    for classes in product(range(3), repeat=len(WORDS)):
        totals = steps.class_totals(sparse.csr_array(WORDS), np.array(classes), 3)
        expected = np.log(urn_probability(WORDS, classes, 3, ALPHA, BETA))
        assert steps.log_joint(*totals, ALPHA, BETA) == pytest.approx(expected)


@pytest.mark.parametrize("move", ["sweep", "collapsed_sweep"])
@pytest.mark.parametrize(("n_documents", "n_components"), [(4, 2), (3, 3)])
def test_frequencies_match_the_exact_posterior(move, n_documents, n_components):
    words = WORDS[:n_documents]
    counts = sparse.csr_array(words, dtype=np.float32)
    chain = Chain(counts, np.zeros(n_documents, int), n_components, ALPHA, BETA, seed=1)
    # The chi-squared test assumes independent draws, so only every fourth state is kept.
    states = np.array([getattr(chain, move)() for _ in range(16_000)])[::4]
    numbers = np.ravel_multi_index(states.T, [n_components] * n_documents)
    seen = np.bincount(numbers, minlength=n_components**n_documents)

    def p_value(alpha, beta):
        expected = len(states) * exact_posterior(words, n_components, alpha, beta)
        return stats.chisquare(seen, expected).pvalue

    assert p_value(ALPHA, BETA) > 1e-3
    # The same frequencies tell this posterior from its neighbours.
    assert p_value(2 * ALPHA, BETA) < 1e-6
    assert p_value(ALPHA, 2 * BETA) < 1e-6


def geweke_z_scores(beta_in_sampler, n_draws):
    """Compare draws from the model with a chain that alternates sweeps and fresh words."""
    rng = np.random.default_rng(0)
    n_documents, n_words, length = 3, 3, 2

    def summarise(weights, components, classes, words):
        return [
            weights[0] ** 2,
            weights[classes[0]],
            classes[0] == classes[1],
            components[0, 0],
            (components**2).sum(),
            components[classes[0]] @ words[0],
            words[0] @ words[1],
        ]

    forward, alternating = [], []
    for _ in range(n_draws):
        weights, components = rng.dirichlet([ALPHA] * 2), rng.dirichlet([BETA] * n_words, 2)
        classes = rng.choice(2, n_documents, p=weights)
        words = rng.multinomial(length, components[classes])
        forward.append(summarise(weights, components, classes, words))

    for sweep in range(n_draws):
        counts = sparse.csr_array(words, dtype=np.float32)
        totals = steps.class_totals(counts, classes, 2)
        logs = steps.draw_parameters(*totals, ALPHA, beta_in_sampler, 0, sweep)
        uniforms = steps.document_uniforms(0, sweep, np.arange(n_documents))
        classes = steps.draw_classes(steps.class_log_scores(counts, *logs), uniforms)
        weights, components = (np.exp(values, dtype=float) for values in logs)
        components /= components.sum(axis=1, keepdims=True)
        words = rng.multinomial(length, components[classes])
        alternating.append(summarise(weights, components, classes, words))

    # Means of long batches are nearly independent, although successive states are not.
    batches = (np.reshape(draws, (40, -1, 7)).mean(axis=1) for draws in (forward, alternating))
    return stats.ttest_ind(*batches, equal_var=False).statistic


def test_geweke_joint_distribution():
    assert np.abs(geweke_z_scores(BETA, 6000)).max() < 3.5


def test_geweke_notices_a_wrong_prior():
    assert np.abs(geweke_z_scores(2 * BETA, 1200)).max() > 6
