"""The step that only the assignment runs, and what its written answers say of its data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from autograder.topics.alignment import write_data
from autograder.topics.alignment.inputs import unbalanced_problem
from latent import align_topics
from latent.alignment.transport import unbalanced_plan
from tests.autograder import answers


@pytest.mark.parametrize("reg", [0.1, 0.01])
def test_the_unbalanced_plan_is_a_stationary_point_of_its_objective(reg):
    inputs = unbalanced_problem(np.random.default_rng(0), reg=reg, growth=3)
    cost, rows, columns, _, rho = inputs.values()
    plan = unbalanced_plan(*inputs.values())
    penalties = np.log(plan.sum(axis=1) / rows)[:, None] + np.log(plan.sum(axis=0) / columns)
    assert_allclose(cost + reg * np.log(plan) + rho * penalties, 0, atol=1e-7)


def test_the_diagram_shows_what_the_model_answer_says(tmp_path):
    write_data(tmp_path)
    saved = np.load(tmp_path / "models.npz")
    alignment = align_topics([(saved[f"gamma_{K}"], saved[f"beta_{K}"]) for K in range(2, 8)])
    assert alignment.n_paths["n_paths"].tolist() == [2, 3, 4, 4, 4, 7]
    goal, serve = np.searchsorted(saved["vocabulary"], ["goal", "serve"])
    for K, merged in [(3, True), (4, False)]:
        assert (
            saved[f"beta_{K}"][:, goal].argmax() == saved[f"beta_{K}"][:, serve].argmax()
        ) == merged


def test_transport_weights_pass_with_any_right_helpers():
    right = answers.BANKS["alignment"]["RIGHT"]
    for sources in zip(*right.values(), strict=True):
        for cases in answers.cases("alignment", "transport_weights"):
            namespace = answers.notebook("alignment", *sources, right["transport_weights"][0])
            assert cases.judge_here(namespace).share == 1
