"""Every assignment against its banks of right, wrong and pasted answers."""

import contextlib
import functools
import io
import runpy
from pathlib import Path

import nbformat
import pytest
from nbgrader.utils import is_grade, is_solution

from autograder.course.folder import Course
from autograder.judging.cases import hidden_cases, visible_cases
from autograder.release.handout import write_data
from autograder.topics.library import missing_downloads

COURSE = Course(Path(__file__).parents[2])
BANKS = {p.stem: runpy.run_path(str(p)) for p in sorted(Path(__file__).parent.glob("banks/*.py"))}


def entries(kind):
    return [
        pytest.param(topic, name, entry, id=f"{topic}-{name}-{index}")
        for topic, bank in BANKS.items()
        for name, answers in bank[kind].items()
        for index, entry in enumerate(answers)
    ]


@functools.cache
def source_cells(topic):
    return nbformat.read(COURSE.source(topic) / f"{topic}.ipynb", as_version=4).cells


def points(topic, name):
    cells = (cell.metadata.nbgrader for cell in source_cells(topic) if is_grade(cell))
    return next(cell.points for cell in cells if cell.grade_id == f"test_{name}")


@functools.cache
def cases(topic, name):
    assignment = COURSE.questions(topic)
    question = next(question for question in assignment.questions if question.name == name)
    if missing := missing_downloads(question.needs):
        pytest.skip(f"needs {missing}")
    return hidden_cases(question, assignment.probes), visible_cases(question, assignment.probes)


@pytest.fixture(scope="module")
def answer(tmp_path_factory):
    """Gives a question's function, after the model notebook's cells and then the given ones."""

    @functools.cache
    def folder(topic):
        path = tmp_path_factory.mktemp(topic)
        write_data(COURSE.questions(topic), path / "data")
        return path

    @functools.cache
    def model(topic):
        names = {question.name for question in COURSE.questions(topic).questions}
        cells = [cell for cell in source_cells(topic) if cell.cell_type == "code"]
        ids = [cell.metadata.get("nbgrader", {}).get("grade_id") for cell in cells]
        last = max(index for index, grade_id in enumerate(ids) if grade_id in names)
        namespace = {"__name__": "__main__"}
        with contextlib.chdir(folder(topic)), contextlib.redirect_stdout(io.StringIO()):
            for cell in cells[: last + 1]:
                if not is_grade(cell):
                    exec(cell.source, namespace)
        return namespace, dict(namespace)

    def answer(topic, name, *sources):
        namespace, pristine = model(topic)
        namespace.clear()
        namespace.update(pristine)
        for source in sources:
            exec(source, namespace)
        return namespace[name]

    return answer


@pytest.mark.parametrize(
    ("topic", "name"), [(t, q.name) for t in BANKS for q in COURSE.questions(t).questions]
)
def test_model_answer_passes_every_check(answer, topic, name):
    for drawn in cases(topic, name):
        if drawn.draws:
            verdict = drawn.judge_here(answer(topic, name))
            assert verdict.share == 1, verdict


@pytest.mark.parametrize(("topic", "name", "source"), entries("RIGHT"))
def test_right_answer_gets_full_marks(answer, topic, name, source):
    for drawn in cases(topic, name):
        if drawn.draws:
            verdict = drawn.judge_here(answer(topic, name, source))
            assert verdict.share == 1, verdict


@pytest.mark.parametrize(("topic", "name", "entry"), entries("WRONG"))
def test_wrong_answer_loses_points_and_is_diagnosed(answer, topic, name, entry):
    source, words = entry
    verdict = cases(topic, name)[0].judge_here(answer(topic, name, source))
    assert verdict.share < 1
    assert words in verdict.diagnosis


@pytest.mark.parametrize("topic", BANKS)
@pytest.mark.parametrize("body", ["return None", "return 0.0", "return arguments[0]"])
def test_empty_answers_earn_nothing(topic, body):
    namespace = {}
    exec(f"def answer(*arguments, **options): {body}", namespace)
    for question in COURSE.questions(topic).questions:
        if not missing_downloads(question.needs):
            assert cases(topic, question.name)[0].judge_here(namespace["answer"]).share == 0


@pytest.mark.parametrize("topic", BANKS)
def test_the_chapters_code_earns_at_most_half(answer, topic):
    pasted = BANKS[topic]["PASTED"]
    earned = sum(
        points(topic, name)
        * cases(topic, name)[0].judge_here(answer(topic, name, *pasted.values())).share
        for name in pasted
    )
    total = sum(points(topic, question.name) for question in COURSE.questions(topic).questions)
    assert 0 < earned <= total / 2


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
