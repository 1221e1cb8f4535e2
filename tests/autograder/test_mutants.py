"""A seeded sample of the mutants, and the machinery that makes and tries them."""

import random

import pytest

from autograder.topics.library import missing_downloads
from tests.autograder import answers, mutants
from tests.autograder.mutations import Mutant
from tests.autograder.mutations import mutants as mutants_of

SAMPLE = 4
ANSWER = '''
def spread(X, axis=0):
    """The docstring has 1 number."""
    total = abs(X - X.mean(axis=axis)).sum(1)
    return [total[i] / 2 for i in range(len(X)) if total[i] < 9]
'''


@pytest.mark.parametrize(
    ("topic", "name"),
    [
        (topic, question.name)
        for topic in answers.EXAMINED
        for question in answers.assignment(topic).questions
        if not missing_downloads(question.needs)
    ],
)
def test_a_sample_of_mutants_is_caught_by_the_grader_and_the_self_check(topic, name):
    for mutant in random.Random(name).sample(mutants.all_mutants(topic, name), SAMPLE):
        assert mutants.fate(topic, name, mutant) not in mutants.FAULTS, mutants.described(mutant)


def test_mutants_are_of_every_kind():
    made = mutants_of(ANSWER, "spread")
    assert {mutant.change for mutant in made} >= {
        "total[i] / 2 -> total[i] * 2",
        "total[i] / 2 -> total[i] / 3",
        "total[i] < 9 -> total[i] <= 9",
        "X.mean(axis=axis) -> X.mean()",
        "range(len(X)) -> range(len(X) - 1)",
        "abs(X - X.mean(axis=axis)) -> X - X.mean(axis=axis)",
        "X - X.mean(axis=axis) -> X.mean(axis=axis) - X",
        "X - X.mean(axis=axis) -> X.__isub__(X.mean(axis=axis))",
        "axis -> ignored",
        "X -> changed in place",
    }
    assert len({compile(mutant.source, "", "exec") for mutant in made}) == len(made)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("while True: pass", "stopped"),
        ("import os; os.kill(os.getpid(), 9)", "stopped"),
        ("return 1 / 0", "raised"),
        ("return a.sum(axis)", "wrong"),
        ("return np.logaddexp.reduce(a, axis)", "SURVIVED"),
    ],
)
def test_a_mutants_fate(monkeypatch, body, expected):
    monkeypatch.setitem(answers.BANKS["gmm"], "EQUIVALENT", {})
    original = answers.source_cell("gmm", "log_sum_exp").source
    mutant = Mutant("f(x) -> g(x)", original, f"def log_sum_exp(a, axis=-1):\n    {body}")
    assert mutants.fate("gmm", "log_sum_exp", mutant) == expected

    answers.BANKS["gmm"]["EQUIVALENT"]["log_sum_exp"] = {"A reason.": ["f(...) -> g(...)"]}
    if expected == "SURVIVED":
        assert mutants.fate("gmm", "log_sum_exp", mutant) == "equivalent"
