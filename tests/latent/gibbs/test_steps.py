import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse, special, stats

from autograder.topics import array_definitions
from latent.gibbs import splitting, steps
from latent.gibbs.chain import Chain
from latent.gibbs.collapsed import collapsed_sweep
from latent.gibbs.gamma import FEW_DRAWS, draw_log_gamma
from latent.gibbs.uniforms import uniforms_at

quick = settings(derandomize=True, deadline=None, max_examples=40)
corpora = arrays(int, st.tuples(st.integers(2, 12), st.integers(1, 6)), elements=st.integers(0, 9))


def test_scores_differ_from_the_multinomial_by_its_coefficient():
    rng = np.random.default_rng(0)
    words = rng.poisson(2, (5, 7))
    weights, components = rng.dirichlet(np.ones(3)), rng.dirichlet(np.ones(7), 3)
    scores = steps.class_log_scores(sparse.csr_array(words), np.log(weights), np.log(components))
    for document, found in zip(words, scores, strict=True):
        joint = weights * stats.multinomial.pmf(document, document.sum(), components)
        np.testing.assert_allclose(special.softmax(found), joint / joint.sum())


def test_each_class_gets_its_share_of_the_unit_interval():
    log_scores = np.tile([-np.inf, np.log(0.2), -np.inf, np.log(0.8), -np.inf], (1000, 1)) - 1e6
    uniforms = np.r_[0, (np.arange(1, 999) + 0.5) / 1000, 1 - 2**-53]
    classes = steps.draw_classes(log_scores, uniforms)
    assert np.bincount(classes, minlength=5).tolist() == [0, 200, 0, 800, 0]


def test_uniforms_are_uniform_and_unrelated_across_documents_sweeps_and_seeds():
    documents = np.arange(50_000)
    places = [(0, 1, documents), (0, 1, documents + 1), (0, 2, documents), (1, 1, documents)]
    uniforms = np.array([steps.document_uniforms(*place) for place in places])
    assert stats.kstest(uniforms[0], "uniform").pvalue > 1e-3
    np.testing.assert_allclose(np.corrcoef(uniforms), np.eye(4), atol=0.02)


@pytest.mark.parametrize("shape", [1e-20, 1e-3, 0.1, 1, 2.5, 100, 1e6])
def test_log_gamma_draws_have_their_distribution(shape):
    draws = draw_log_gamma(np.full(400_001, shape, np.float32), np.random.default_rng(0))
    assert stats.kstest(draws.astype(float), stats.loggamma(shape).cdf).pvalue > 1e-3
    # Entries this far apart share a radius in Box and Muller's method.
    assert abs(stats.spearmanr(draws[:200_000], draws[200_001:]).statistic) < 0.01


@pytest.mark.parametrize("shape", [1e-20, 0.1, 2.5, 1e6])
def test_a_few_log_gamma_draws_have_their_distribution_too(shape):
    rng, shapes = np.random.default_rng(0), np.full(FEW_DRAWS - 1, shape, np.float32)
    draws = np.concatenate([draw_log_gamma(shapes, rng) for _ in range(50)])
    assert stats.kstest(draws.astype(float), stats.loggamma(shape).cdf).pvalue > 1e-3


@pytest.mark.parametrize("shape", [1e-3, 2.5])
def test_the_model_answers_log_gamma_draws_have_the_same_distribution(shape):
    draws = array_definitions.draw_log_gamma(np.full(50_000, shape), np.random.default_rng(0))
    assert stats.kstest(draws, stats.loggamma(shape).cdf).pvalue > 1e-3


def test_dirichlet_draws_have_beta_marginals():
    concentration = np.array([0.3, 2.0, 7.0])
    rows = np.tile(concentration, (20_000, 1))
    draws = np.exp(steps.draw_log_dirichlet(rows, np.random.default_rng(0)))
    np.testing.assert_allclose(draws.sum(axis=1), 1, rtol=1e-5)
    for column, own in zip(draws.T, concentration, strict=True):
        assert stats.kstest(column, stats.beta(own, concentration.sum() - own).cdf).pvalue > 1e-3


def test_blocks_of_components_get_different_random_numbers(monkeypatch):
    monkeypatch.setattr(steps, "BLOCK_CELLS", 5)
    _, log_components = steps.draw_parameters(np.ones(4), np.ones((4, 5)), 1, 1, 0, 1)
    assert len(np.unique(log_components)) == 20


@pytest.mark.parametrize("prior", [1e-300, 1e-8, 1e9])
def test_steps_stay_finite_with_an_empty_class_and_empty_and_long_documents(prior):
    counts = sparse.csr_array([[0, 0, 0], [1e7, 1e7, 0], [0, 0, 1]], dtype=np.float32)
    totals = steps.class_totals(counts, np.array([0, 0, 1]), 3)
    scores = steps.class_log_scores(counts, *steps.draw_parameters(*totals, prior, prior, 0, 1))
    assert np.isfinite(scores).all()
    assert np.isfinite(steps.log_joint(*totals, prior, prior))


@quick
@given(corpora, st.integers(1, 40), st.integers(0, 2**64))
def test_any_partition_gives_the_same_sweep(words, n_components, seed):
    counts, everyone = sparse.csr_array(words, dtype=np.float32), np.arange(len(words))
    start = steps.random_classes(seed, everyone, n_components)
    sizes, totals = steps.class_totals(counts, start, n_components)
    np.testing.assert_array_equal(totals, np.eye(n_components)[start].T @ words)
    parameters = steps.draw_parameters(sizes, totals, 1, 0.1, seed, 1)

    def sweep(rows):
        scores = steps.class_log_scores(counts[rows], *parameters)
        classes = steps.draw_classes(scores, steps.document_uniforms(seed, 1, rows))
        return classes, steps.class_totals(counts[rows], classes, n_components)[1]

    classes, totals = sweep(everyone)
    for rows in np.array_split(np.random.default_rng(seed).permutation(everyone), 3):
        part_classes, part_totals = sweep(rows)
        np.testing.assert_array_equal(part_classes, classes[rows])
        totals = totals - part_totals
    assert not totals.any()


@quick
@given(corpora, st.sampled_from([1, 32, 0.25, 1e6]), st.sampled_from([1e-300, 0.1, 50]))
def test_the_evidence_is_a_ratio_of_gamma_functions(words, scale, prior):
    totals, log_gamma = scale * words, special.gammaln
    row_prior = totals.shape[1] * prior
    by_cell = log_gamma(totals + prior) - log_gamma(prior)
    by_row = log_gamma(totals.sum(axis=1) + row_prior) - log_gamma(row_prior)
    rounding = 1e-13 * (1 + abs(by_cell).sum() + abs(by_row).sum())
    exact = pytest.approx(by_cell.sum() - by_row.sum(), abs=rounding)
    assert steps.log_evidence(totals, prior) == exact


@quick
@given(corpora, st.data())
def test_moving_documents_gives_the_totals_of_their_new_classes(words, data):
    labellings = arrays(int, len(words), elements=st.integers(0, 3))
    before, after = data.draw(labellings), data.draw(labellings)
    chain = Chain(sparse.csr_array(words), before, 4, 1, 1, seed=0)
    chain._move_to(after)
    np.testing.assert_array_equal(chain.sizes, np.bincount(after, minlength=4))
    np.testing.assert_array_equal(chain.totals, np.eye(4)[after].T @ words)


def test_totals_stay_at_zero_or_above_when_fractional_counts_do_not_cancel():
    chain = Chain(sparse.csr_array([[1e6], [1e-20]]), np.array([0, 0]), 2, 1, 1e-300, seed=0)
    chain._move_to(np.array([1, 1]))
    assert chain.totals.ravel().tolist() == [0, 1e6]


def test_blocks_hold_every_row_and_bound_their_scores():
    words = np.zeros((100_000, 5))
    words[::7] = np.arange(5)
    blocks = splitting.split_for_products(sparse.csr_array(words), 50)
    np.testing.assert_array_equal(sparse.vstack(blocks).toarray(), words)
    assert max(block.shape[0] for block in blocks) * 50 <= splitting.BLOCK_NUMBERS


def test_uniforms_are_those_of_split_mix():
    # In Python's own integers. Spark's checkpoints know their data by these numbers.
    def split_mix(state):
        state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        state = (state ^ state >> 27) * 0x94D049BB133111EB % 2**64
        return ((state ^ state >> 31) >> 11) / 2**53

    key, places = 2**64 - 3, [0, 1, 7, 2**40]
    expected = [split_mix((key + place * 0x9E3779B97F4A7C15) % 2**64) for place in places]
    assert uniforms_at(np.uint64(key), np.array(places)).tolist() == expected


@pytest.mark.parametrize("classes", [[0, 2], [0], [0, -1], [0, 1, 1]])
def test_totals_refuse_classes_that_do_not_fit(classes):
    with pytest.raises(ValueError, match="a class from 0 to 1 for each of the 2 documents"):
        steps.class_totals(sparse.csr_array(np.ones((2, 3))), np.array(classes), 2)


@quick
@given(
    corpora,
    st.sampled_from([1, 0.25, 5, 1000]),
    st.sampled_from([1, 40]),
    st.sampled_from([1e-300, 1e-20, 0.3, 1e4]),
    st.integers(0, 1000),
)
def test_a_collapsed_sweep_draws_from_ratios_of_the_joint(words, scale, copies, beta, seed):
    words = np.tile(words, copies)  # Long documents, whose products alone would overflow.
    counts, rng = sparse.csr_array(scale * words, dtype=np.float32), np.random.default_rng(seed)
    classes, uniforms = rng.integers(3, size=len(words)), rng.random(len(words))
    found = collapsed_sweep(counts, classes, 3, 0.7, beta, uniforms)
    for i, uniform in enumerate(uniforms):
        joints = []
        for classes[i] in range(3):
            joints.append(steps.log_joint(*steps.class_totals(counts, classes, 3), 0.7, beta))
        classes[i] = np.searchsorted(special.softmax(joints).cumsum(), uniform)
    np.testing.assert_array_equal(found, classes)


def test_steps_take_lists_series_and_single_documents():
    words, logs = np.array([[1, 0, 2], [0, 3, 1]]), np.log([[0.2, 0.3, 0.5], [0.6, 0.3, 0.1]])
    counts, expected = sparse.csr_array(words), words @ logs.T + logs[0, :2]
    for document in (words[1], words[1].tolist(), counts[1]):
        np.testing.assert_allclose(steps.class_log_scores(document, logs[0, :2], logs), expected[1])
    _, totals = steps.class_totals(counts, pd.Series([1, 0], index=[5, 9]), 2)
    np.testing.assert_array_equal(totals, words[::-1])
    assert steps.draw_classes(logs[:1], [0.1, 0.4, 0.9]).tolist() == [0, 1, 2]
    assert steps.draw_classes(pd.DataFrame(logs), [0.55, 0.55]).tolist() == [2, 0]
    assert steps.document_uniforms(0, 1, 4) == steps.document_uniforms(0, 1, np.arange(5))[4]


def test_a_collapsed_sweep_refuses_too_few_uniforms():
    with pytest.raises(ValueError, match="each of the 2 documents"):
        collapsed_sweep(sparse.csr_array(np.ones((2, 3))), np.zeros(2, int), 2, 1, 1, np.zeros(1))
