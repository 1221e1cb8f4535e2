"""Starting an assignment of one's own from a small one that works."""

import re

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from autograder.course.errors import CourseError
from autograder.course.files import write_atomically
from autograder.course.folder import Course

SETUP = """\
from pathlib import Path

if not Path("selfcheck").is_dir():
    raise FileNotFoundError(
        "Open this notebook in the folder that it came in: "
        "unpack the whole zip, and keep it together."
    )
import selfcheck

import numpy as np"""
ANSWER = '''\
def column_ranges(X):
    """Return each column's largest value less its smallest (D,), for X (N, D).

    >>> column_ranges(np.array([[1, 5], [4, 3]]))
    array([3, 2])
    """
    ### BEGIN SOLUTION
    largest, smallest = X.max(axis=0), X.min(axis=0)
    return largest - smallest
    ### END SOLUTION'''
TEST = """\
from selfcheck import check
### BEGIN HIDDEN TESTS
from autograder.kernel import check
### END HIDDEN TESTS
check("column_ranges")"""
WRITTEN = """\
### BEGIN SOLUTION
The range depends on the two most extreme values alone, so one outlier can make it very large.

**Rubric.**
- 1: Says that only the extremes count.
- 1: Names outliers as the danger.
### END SOLUTION"""
QUESTIONS = '''\
"""The checks of this assignment's coding questions. Students never get this file."""

from autograder.questions import Assignment, Check, Question

ASSIGNMENT = Assignment(
    questions=[
        Question(
            "column_ranges",
            reference=lambda X: X.max(axis=0) - X.min(axis=0),
            checks=[
                Check("a small table", lambda rng: {"X": rng.normal(size=(5, 3))}, weight=3),
                Check("a single row", lambda rng: {"X": rng.normal(size=(1, 4))}),
            ],
            mistakes={"You do not subtract the smallest value.": lambda X: X.max(axis=0)},
            banned=["numpy.ptp"],
        ),
    ],
)
'''


def write_assignment(course: Course, name: str) -> None:
    """Write a source notebook with a coding question and a written one, and the former's checks."""
    if not re.fullmatch(r"[^\W_][\w-]*", name):
        raise CourseError(f"{name!r} cannot name an assignment. Use letters, digits, _ and -.")
    source, questions = course.source(name), course.root / "questions" / name
    if taken := [folder for folder in (source, questions) if folder.exists()]:
        raise CourseError(f"{taken[0]} exists already. Choose another name.")
    cells = [
        new_markdown_cell(f"# {name}\n\nRun each check to see your points.", id="title"),
        _graded(new_code_cell(SETUP), "setup", locked=True),
        new_markdown_cell("## The range of each column (8 points)", id="about_column_ranges"),
        _graded(new_code_cell(ANSWER), "column_ranges", solution=True),
        _graded(new_code_cell(TEST), "test_column_ranges", grade=True, locked=True, points=8),
        new_markdown_cell(
            "## The range as a measure of spread (2 points)\n\nWhen does it mislead, and why?",
            id="about_spread",
        ),
        _graded(new_markdown_cell(WRITTEN), "spread", grade=True, solution=True, points=2),
        _graded(new_code_cell("from selfcheck import summary\nsummary()"), "summary", locked=True),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel})
    write_atomically(questions / "__init__.py", QUESTIONS.encode())
    write_atomically(source / f"{name}.ipynb", nbformat.writes(notebook).encode())


def _graded(cell: NotebookNode, grade_id: str, **kind: float) -> NotebookNode:
    flags = dict.fromkeys(("grade", "solution", "locked", "task"), False)
    cell.id = grade_id
    cell.metadata.nbgrader = {"grade_id": grade_id, "schema_version": 3, **flags, **kind}
    return cell
