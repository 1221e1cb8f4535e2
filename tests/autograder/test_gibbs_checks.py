"""What is particular to the checks of `gibbs`: its helpers, and the chance in its samplers."""

import numpy as np
import pytest

from autograder.judging.cases import Cases
from autograder.topics.gibbs import probes
from tests.autograder import answers

NO_AXIS = """
def draw_log_dirichlet(a, rng):
    logs = np.log(rng.gamma(a + 1)) - rng.exponential(1 / a)
    return logs - logsumexp(logs)
"""
PARAMETERS = """
def draw_parameters(sizes, totals, alpha, beta, rng):
    return draw_log_dirichlet(sizes + alpha, rng), draw_log_dirichlet(totals + beta, rng)
"""
SWEEP = """
def gibbs_sweep(counts, classes, K, alpha, beta, rng):
    parameters = draw_parameters(*class_totals(counts, classes, K), alpha, beta, rng)
    return draw_classes(class_log_probabilities(counts, *parameters), rng)
"""
SAMPLERS = ["draw_classes", "draw_log_dirichlet", "draw_parameters", "gibbs_sweep"]


def verdict(name, *sources):
    hidden, _ = answers.cases("gibbs", name)
    namespace = answers.notebook("gibbs", *sources)
    return hidden.judge_here(namespace, lambda other: "wrong" * (other == "draw_log_dirichlet"))


@pytest.mark.parametrize("name", ["draw_parameters", "gibbs_sweep"])
def test_a_wrong_dirichlet_draw_costs_its_callers_nothing(name):
    found = verdict(name, NO_AXIS, PARAMETERS, SWEEP)
    assert (found.share, found.diagnosis) == (1, "")


def test_a_caller_of_a_wrong_dirichlet_draw_is_told_its_own_mistake():
    found = verdict("draw_parameters", NO_AXIS, PARAMETERS.replace(" + beta", ""))
    assert "forget the prior when you draw mu" in found.diagnosis


def test_no_question_needs_the_corpus():
    assert not any(question.needs for question in answers.assignment("gibbs").questions)


def test_false_alarms_are_under_one_in_a_million():
    """The union bound over all the cells that one grading tests."""
    cells = 0
    for name in SAMPLERS:
        for check, draw in answers.cases("gibbs", name)[0].draws:
            truth = check.truth(**check.inputs(np.random.default_rng(draw))) if check.truth else ()
            for part in [truth] if isinstance(truth, dict) else truth:
                if "exact" in part:
                    cells += part["exact"].size + len(part["mistakes"])
                else:  # An entry has its bins, and at most one test of independence.
                    cells += part["concentration"].size * (len(probes.QUANTILES) + 2)
    assert 0 < cells * 2 * np.exp(-probes.MOST_SURPRISE) < 1e-6


@pytest.mark.parametrize("name", SAMPLERS[:2])
def test_a_right_sampler_passes_other_draws(name):
    question = answers.question("gibbs", name)
    draws = [(check, draw) for check in question.checks for draw in range(10, 14)]
    assert Cases(question, probes, draws).judge_here(answers.notebook("gibbs")).share == 1
