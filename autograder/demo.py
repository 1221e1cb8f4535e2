"""A made-up class, graded in a scratch course, to show what the grader does."""

import shutil
from pathlib import Path

import nbformat
from nbgrader.utils import is_solution

from autograder.course.folder import CONFIG_FILE, Course
from autograder.course.material import material
from autograder.course.scaffold import copy_parts
from autograder.execution.confinement import obstacle
from autograder.judging.whole_class import grade_class
from autograder.records.rubric_text import SOLUTION_MARKERS
from autograder.release.assignment import release
from autograder.reports.standings import Standing
from autograder.reports.writing import write_reports

ASSIGNMENT = "gmm"
PARTLY_WRONG = "partly-wrong"
SLIPS = {
    "log_sum_exp": """\
def log_sum_exp(log_values, axis=-1):
    return np.log(np.exp(log_values).sum(axis=axis))
""",
    "m_step": """\
def m_step(X, responsibilities, floor):
    sizes = responsibilities.sum(axis=0)[:, None]
    means = responsibilities.T @ X / sizes
    variances = responsibilities.T @ X**2 / sizes - means**2
    return sizes.ravel() / len(X), means, np.maximum(variances, floor)
""",
    "classic_start": """\
def classic_start(X, n_components, rng):
    means = X[rng.integers(len(X), size=n_components)]
    return means, rng.random(means.shape) * X.var(axis=0)
""",
}


def grade_demo_class(folder: Path) -> tuple[Course, list[Standing]]:
    """Replace `folder` with a course that has one assignment, and grade four submissions in it."""
    shutil.rmtree(folder, ignore_errors=True)
    copy_parts(material(), folder, [CONFIG_FILE, f"solutions/{ASSIGNMENT}", f"book/{ASSIGNMENT}"])
    course = Course(folder)
    release(course, ASSIGNMENT)

    model = model_answers(course, ASSIGNMENT)
    submissions = {
        "right": answered(course, ASSIGNMENT, model),
        PARTLY_WRONG: answered(course, ASSIGNMENT, model | SLIPS),
        "blank": answered(course, ASSIGNMENT, {}),
        "cut-off-upload": answered(course, ASSIGNMENT, model)[:5000],
    }
    for student, text in submissions.items():
        (course.submitted / student / ASSIGNMENT).mkdir(parents=True)
        (course.submitted / student / ASSIGNMENT / f"{ASSIGNMENT}.ipynb").write_text(text, "utf-8")

    # These notebooks are our own, so they may run where nothing can be confined.
    grade_class(course, ASSIGNMENT, confined=not obstacle())
    return course, write_reports(course, ASSIGNMENT)


def model_answers(course: Course, assignment: str) -> dict[str, str]:
    """The source notebook's answers by cell id, as a student might have typed them."""
    notebook = nbformat.read(course.source(assignment) / f"{assignment}.ipynb", as_version=4)
    return {
        cell.id: SOLUTION_MARKERS.sub("", cell.source).partition("**Rubric")[0]
        for cell in notebook.cells
        if is_solution(cell)
    }


def answered(course: Course, assignment: str, answers: dict[str, str]) -> str:
    """The released notebook's text, with `answers` in the cells of those ids."""
    notebook = nbformat.read(course.release(assignment) / f"{assignment}.ipynb", as_version=4)
    for cell in notebook.cells:
        cell.source = answers.get(cell.id, cell.source)
    return nbformat.writes(notebook)
