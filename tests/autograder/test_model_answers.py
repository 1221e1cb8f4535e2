"""One reference: a question's step judges its answers, and is its model answer."""

import functools
import pkgutil
import textwrap
from pathlib import Path

import nbformat
import numpy as np
import pytest
from scipy import sparse

from autograder.course.folder import Course
from autograder.topics.model_answers import model_answer, with_model_answers
from latent.ebpmf.poisson_steps import em_update

COURSE = Course(Path(__file__).parents[2])
TOPICS = COURSE.assignments()
#: The questions that ask for no step, and what they ask for.
NO_STEP = {
    ("gmm", "fit_gmm"): "calls to the student's own five functions",
    ("gibbs", "build_dictionary"): "counting with the notebook's own `tokenize`",
    ("gibbs", "count_vectors"): "counting with the notebook's own `tokenize`",
    ("gibbs", "commonest_counts"): "calls to the student's own two functions",
    ("gibbs", "summarise_clusters"): "a report, as plain lists",
    ("lda_pca", "fit_models"): "calls to scikit-learn",
    ("alignment", "transport_weights"): "calls to the student's own four functions",
}


@functools.cache
def source(topic):
    path = COURSE.source(topic) / f"{topic}.ipynb"
    return path, nbformat.read(path, as_version=4).cells


@pytest.mark.parametrize("topic", TOPICS)
def test_model_answers_are_the_references_steps(topic):
    path, cells = source(topic)
    assert with_model_answers(path).cells == cells


@pytest.mark.parametrize("topic", TOPICS)
def test_every_question_is_judged_against_the_step_that_gives_its_model_answer(topic):
    steps = {
        cell.metadata.nbgrader.grade_id: cell.metadata.step
        for cell in source(topic)[1]
        if "step" in cell.metadata
    }
    questions = {question.name: question for question in COURSE.questions(topic).questions}
    assert questions.keys() - steps.keys() == {name for where, name in NO_STEP if where == topic}
    for name, step in steps.items():
        assert step.startswith("latent.")
        assert questions[name].reference is pkgutil.resolve_name(step), name


def as_function(step, *arguments):
    body, namespace = textwrap.indent(model_answer(step, arguments), "    "), {"np": np}
    assert "latent" not in body and "numba" not in body
    exec(f"def answer({', '.join(arguments)}):\n{body}", namespace)
    return namespace["answer"]


def test_a_step_that_calls_a_kernel_stands_alone():
    rng = np.random.default_rng(0)
    state = sparse.csr_array(rng.poisson(1, (4, 5))), rng.random((4, 2)), rng.random((5, 2))
    answer = as_function("latent.ebpmf.poisson_steps.em_update", "counts", "loadings", "factors")
    np.testing.assert_allclose(answer(*state), em_update(*state))


def test_an_argument_that_the_question_lacks_keeps_its_default():
    answer = as_function("latent.proportions.normalise_rows", "weights")
    assert answer(np.zeros((1, 2))).tolist() == [[0.5, 0.5]]


@pytest.mark.parametrize(
    ("step", "arguments", "cause"),
    [
        ("latent.proportions.normalise_rows", "table", "weights"),
        (
            "latent.lda_pca.collapsed.fit_collapsed",
            "counts n_topics alpha beta n_sweeps rng",
            "resample_topics",
        ),
    ],
)
def test_a_step_that_cannot_stand_alone_is_refused(step, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        model_answer(step, arguments.split())
