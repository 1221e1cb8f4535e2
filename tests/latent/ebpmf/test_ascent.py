import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, special, stats

from latent.allocation import allocate, rates_at_nonzeros
from latent.ebpmf.ascent import Ascent, Side, extrapolate, update_side, with_best_background
from latent.ebpmf.background import elbo
from latent.ebpmf.means import SHAPES
from latent.ebpmf.poisson_steps import log_factorials
from latent.ebpmf.starts import merge_topics, split_at_medians

R = json.loads(Path(__file__).with_name("ebpmf_from_r.json").read_text())
COUNTS = sparse.csr_array(np.array(R["X"], float))
each_run = pytest.mark.parametrize("run", ["fixed_prior", "exact_prior"])


def bound(documents, words, divergence):
    rates = rates_at_nonzeros(COUNTS, documents.claims(), words.claims())
    value = elbo(COUNTS, rates, documents.expected(), words.expected(), divergence)
    return value - log_factorials(COUNTS)


def stored_sides(state):
    return [
        Side(
            np.array(state[f"{side.lower()}0"]),
            np.array(state[f"{side}_mean"]).T,
            np.exp(state[f"{side}_mean_log"]).T,
            np.array(state[f"pi_{side}"]),
        )
        for side in "LF"
    ]


def published_start():
    return split_at_medians(np.array(R["L_init"]), np.array(R["F_init"]), np.full((3, 32), 1 / 32))


def update_topic(side, k, totals, other, search):
    topic = Side(side.background, *(array[[k]] for array in side[1:]))
    topic, divergence = update_side(
        topic, totals[:, [k]], other.exposures()[[k]], SHAPES, search=search
    )
    arrays = [array.copy() for array in side[1:]]
    for array, row in zip(arrays, topic[1:], strict=True):
        array[k] = row[0]
    return Side(side.background, *arrays), divergence


def test_topics_that_are_solved_together_get_what_each_would_alone():
    documents, words = published_start()
    totals = allocate(COUNTS, documents.claims(), words.claims()).totals
    weights = np.zeros((3, len(SHAPES)))
    weights[0, [2, 20]], weights[1, 9], weights[2, [5, 31]] = (0.3, 0.7), 1, (0.9, 0.1)
    alone = documents = documents._replace(weights=weights)
    together, divergence = update_side(documents, totals, words.exposures(), SHAPES)
    for k in range(3):
        alone, own = update_topic(alone, k, totals, words, search=False)
        divergence -= own
    assert divergence == pytest.approx(0, abs=1e-9)
    for found, expected in zip(together, alone, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-13)


def iterate_as_r_does(documents, words, search):
    """The same steps in the original's order, which shares out the counts anew for each topic."""
    divergence = 0
    for k in range(3):
        by_document = allocate(COUNTS, documents.claims(), words.claims()).totals
        by_word = allocate(COUNTS.T.tocsr(), words.claims(), documents.claims()).totals
        words, word_part = update_topic(words, k, by_word, documents, search)
        documents, document_part = update_topic(documents, k, by_document, words, search)
        divergence += word_part + document_part
    documents = with_best_background(documents, COUNTS.sum(axis=1), words.exposures())
    words = with_best_background(words, COUNTS.sum(axis=0), documents.exposures())
    return documents, words, bound(documents, words, divergence)


def test_the_median_start_matches_r():
    documents, words = published_start()
    assert_allclose(documents.background, R["l0_init"])
    assert_allclose(words.expected(), R["F_init"], rtol=1e-8)


@each_run
def test_the_steps_follow_r_for_200_iterations(run):
    search = run == "exact_prior"
    documents, words = published_start()
    for iteration, expected_bound in enumerate(R[run]["elbo_trace"], 1):
        documents, words, value = iterate_as_r_does(documents, words, search)
        assert_allclose(value, expected_bound, rtol=1e-7)
        if state := R[run].get(f"after_{iteration}"):
            for ours, theirs in zip((documents, words), stored_sides(state), strict=True):
                assert_allclose(ours.background, theirs.background, rtol=1e-5)
                assert_allclose(ours.means, theirs.means, rtol=1e-5)
                assert_allclose(ours.geometric_means, theirs.geometric_means, rtol=1e-4)
                assert_allclose(ours.weights, theirs.weights, atol=1e-4)


@each_run
@pytest.mark.parametrize("when", ["after_1", "after_200"])
def test_the_bound_matches_r_at_its_states_and_our_order_raises_it(run, when):
    state = R[run][when]
    sides = stored_sides(state)
    value = bound(*sides, sum(state["kl_L"]) + sum(state["kl_F"]))
    assert_allclose(value, state["elbo"], rtol=1e-12)
    assert Ascent(COUNTS, *sides, SHAPES).iterate(search=False) > state["elbo"]


def bound_by_definition(ascent, prior_shape, l_shapes, f_shapes):
    """E log p(Z, L, F) plus the entropy of q, on dense tables, where each prior is one gamma."""
    X, a, total, logs = COUNTS.toarray()[..., None], prior_shape, 0, []
    for side, shapes in (ascent.documents, l_shapes), (ascent.words, f_shapes):
        scales = side.means.T / shapes
        mean_logs = special.digamma(shapes) + np.log(scales)
        log_prior = a * np.log(a) - special.gammaln(a) + (a - 1) * mean_logs - a * side.means.T
        total += np.sum(log_prior + stats.gamma.entropy(shapes, scale=scales))
        logs.append(mean_logs + np.log(side.background)[:, None])
    log_claims = logs[0][:, None] + logs[1]
    shares = special.softmax(log_claims, axis=2)
    total += np.sum(X * shares * (log_claims - np.log(shares))) - special.gammaln(X + 1).sum()
    return total - np.sum(ascent.documents.expected() @ ascent.words.expected().T)


def test_an_iteration_matches_dense_formulas_and_the_definition_of_the_bound():
    shape, X = 2.0, COUNTS.toarray()
    documents, words = (side._replace(weights=np.ones((3, 1))) for side in published_start())
    ascent = Ascent(COUNTS, documents, words, np.array([shape]))
    value = ascent.iterate(search=False)

    claims = documents.means.T[:, None] * words.means.T
    z = X[..., None] * claims / claims.sum(axis=2, keepdims=True)
    f_shapes = shape + z.sum(axis=0)
    f_rates = shape + np.outer(words.background, documents.means @ documents.background)
    l_shapes = shape + z.sum(axis=1)
    l_rates = shape + np.outer(documents.background, words.background @ (f_shapes / f_rates))
    assert_allclose(ascent.words.means.T, f_shapes / f_rates)
    assert_allclose(ascent.documents.means.T, l_shapes / l_rates)

    assert_allclose(value, bound_by_definition(ascent, shape, l_shapes, f_shapes), rtol=1e-12)
    mean_rates = ascent.documents.expected() @ ascent.words.expected().T
    assert_allclose(mean_rates.sum(axis=0), X.sum(axis=0))


def test_extrapolating_reports_the_true_bound_of_its_state_or_falls_back():
    def after_one_iteration():
        sides = (side._replace(weights=np.ones((3, 1))) for side in published_start())
        ascent = Ascent(COUNTS, *sides, np.array([0.3]))
        ascent.iterate(search=False)
        return ascent

    extrapolated, refused, centred = (after_one_iteration() for _ in range(3))
    shapes = [0.3 + t for t in map(extrapolate, extrapolated.totals, extrapolated.earlier)]
    value = extrapolated.iterate_extrapolated(False, -np.inf)
    assert_allclose(value, bound_by_definition(extrapolated, 0.3, *shapes), rtol=1e-12)
    assert (
        refused.iterate_extrapolated(False, np.inf) == centred.iterate(False, centre=True) != value
    )


def test_recentring_keeps_the_rates_and_lowers_the_divergence():
    documents, words = stored_sides(R["exact_prior"]["after_1"])
    problem = Ascent(COUNTS, documents, words, SHAPES).totals[1], documents.exposures(), SHAPES
    plain, plain_divergence = update_side(words, *problem)
    centred, divergence = update_side(words, *problem, centre=True)
    assert_allclose(centred.expected(), plain.expected())
    assert_allclose(centred.claims(), plain.claims())
    assert divergence < plain_divergence - 1


def test_merging_joins_copies_of_a_topic_and_keeps_the_rates():
    rng = np.random.default_rng(0)
    factors = rng.gamma(0.3, size=(30, 3))[:, [0, 1, 2, 1, 0, 1]] * rng.uniform(1, 9, 6)
    loadings = rng.gamma(1, size=(20, 6))
    merged_loadings, merged_factors = merge_topics(loadings, factors, 3)
    assert merged_factors.shape == (30, 3)
    assert_allclose(merged_loadings @ merged_factors.T, loadings @ factors.T)
