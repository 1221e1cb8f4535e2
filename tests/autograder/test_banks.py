"""Every assignment against its banks of right, wrong and pasted answers."""

import doctest

import pytest
from nbgrader.utils import is_grade, is_solution

from autograder.selfcheck.verdict import COST_OF_CHANGING
from autograder.topics.library import missing_downloads
from tests.autograder import answers
from tests.autograder.answers import BANKS, COURSE, EXAMINED, notebook, points, source_cells

#: An answer that is right but for one edge case keeps this share of its points.
KEPT = 0.7


def entries(kind):
    return [
        pytest.param(topic, name, entry, id=f"{topic}-{name}-{index}")
        for topic, bank in BANKS.items()
        for name, listed in bank.get(kind, {}).items()
        for index, entry in enumerate(listed)
    ]


def questions(topics):
    return [(topic, q.name) for topic in topics for q in answers.assignment(topic).questions]


def cases(topic, name):
    if missing := missing_downloads(answers.question(topic, name).needs):
        pytest.skip(f"needs {missing}")
    return answers.cases(topic, name)


def graded(topic, name, *sources):
    """The grader's verdict, after seeing that the self-check gives the same points."""
    hidden, visible = cases(topic, name)
    verdict = hidden.judge_here(notebook(topic, *sources))
    shown = visible.judge_here(notebook(topic, *sources))
    assert (shown.share == 1) == (verdict.share == 1), (shown, verdict)
    if topic in EXAMINED:
        assert shown.points(100) == verdict.points(100), (shown, verdict)
    return verdict


@pytest.mark.parametrize(("topic", "name"), questions(BANKS))
def test_model_answer_passes_every_check(topic, name):
    verdict = graded(topic, name)
    assert (verdict.share, verdict.doubt, verdict.stand_ins) == (1, "", {}), verdict


@pytest.mark.parametrize(("topic", "name", "source"), entries("RIGHT"))
def test_right_answer_gets_full_marks(topic, name, source):
    verdict = graded(topic, name, source)
    assert verdict.share == 1, verdict


@pytest.mark.parametrize(("topic", "name", "entry"), entries("WRONG"))
def test_wrong_answer_loses_points_and_is_diagnosed(topic, name, entry):
    source, words, *false_words = entry
    verdict = graded(topic, name, source)
    assert verdict.share < 1
    assert words in verdict.diagnosis
    assert not [false for false in false_words if false in verdict.diagnosis]


@pytest.mark.parametrize(("topic", "name", "source"), entries("ONE_EDGE_CASE"))
def test_an_answer_that_misses_one_edge_case_keeps_most_of_its_points(topic, name, source):
    assert KEPT <= round(graded(topic, name, source).share, 9) < 1


@pytest.mark.parametrize(("topic", "name"), questions(EXAMINED))
def test_no_edge_case_is_worth_too_much(topic, name):
    question = answers.question(topic, name)
    total = sum(check.weight for check in question.checks)
    shares = {c.label: c.weight / total for c in question.checks if question.is_edge(c)}
    assert round(max(COST_OF_CHANGING, 0, *shares.values()) + KEPT, 9) <= 1, shares


@pytest.mark.parametrize(("topic", "name"), questions(EXAMINED))
def test_every_hint_says_which_failures_it_is_about(topic, name):
    checks = answers.question(topic, name).checks
    assert not [c.label for c in checks if c.hint and not (c.symptoms or c.megabytes)]


@pytest.mark.parametrize(("topic", "name"), questions(EXAMINED))
def test_each_known_mistake_is_told_its_own_diagnosis(topic, name):
    question = answers.question(topic, name)
    for mistakes in (question.mistakes, *(check.mistakes for check in question.checks)):
        for diagnosis, mistake in mistakes.items():
            for drawn in cases(topic, name):
                assert diagnosis in drawn.judge_here({name: mistake}).diagnosis


@pytest.mark.parametrize(("topic", "name"), questions(EXAMINED))
def test_the_worked_examples_are_right(topic, name):
    namespace = notebook(topic)
    (worked,) = doctest.DocTestFinder(recurse=False).find(namespace[name], globs=dict(namespace))
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    assert runner.run(worked).failed == 0
    assert worked.examples


@pytest.mark.parametrize("topic", BANKS)
@pytest.mark.parametrize("body", ["return None", "return 0.0", "return arguments[0]"])
def test_empty_answers_earn_nothing(topic, body):
    namespace = {}
    exec(f"def answer(*arguments, **options): {body}", namespace)
    for question in answers.assignment(topic).questions:
        if not missing_downloads(question.needs):
            hidden = cases(topic, question.name)[0]
            assert hidden.judge_here({question.name: namespace["answer"]}).share == 0


@pytest.mark.parametrize("topic", BANKS)
def test_the_chapters_code_earns_at_most_two_thirds(topic):
    pasted = BANKS[topic]["PASTED"]
    earned = sum(
        points(topic, name)
        * cases(topic, name)[0].judge_here(notebook(topic, *pasted.values())).share
        for name in pasted
    )
    total = sum(points(topic, question.name) for question in answers.assignment(topic).questions)
    assert 0 < earned <= total * 2 / 3


@pytest.mark.parametrize("topic", BANKS)
def test_banks_are_full(topic):
    bank = BANKS[topic]
    assert sum(map(len, bank["WRONG"].values())) >= 15
    for question in COURSE.questions(topic).questions:
        assert len(bank["RIGHT"][question.name]) >= 2
        assert bank["WRONG"][question.name]


@pytest.mark.parametrize("topic", BANKS)
def test_points_and_rubrics(topic):
    graded = [cell for cell in source_cells(topic) if is_grade(cell)]
    written = [cell for cell in graded if is_solution(cell)]
    assert sum(cell.metadata.nbgrader.points for cell in graded) == 100
    assert 25 <= sum(cell.metadata.nbgrader.points for cell in written) <= 35
    assert all("Rubric" in cell.source for cell in written)
