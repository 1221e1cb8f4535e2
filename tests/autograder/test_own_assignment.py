"""An instructor's assignment in two notebooks that share their ids, with variables as answers."""

import copy
import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from autograder.release.assignment import release
from tests.autograder.classroom import grade, hand_in, new_course

FIGURE = """\
import matplotlib
matplotlib.use("TkAgg")
%config InlineBackend.figure_format = "svg"
import matplotlib.pyplot as plt
total = len(plt.plot([1, 2])) + 5
"""
COMPILED = """\
import numba
@numba.njit(cache=True)
def add(a, b): return a + b
total = add(add(1, 2), 3)
"""


def graded_cell(source, name, points=None):
    kind = {"grade": bool(points), "solution": not points, "locked": bool(points), "task": False}
    nbgrader = {"grade_id": name, "schema_version": 3, **kind}
    return new_code_cell(source, metadata={"nbgrader": nbgrader | {"points": points or 0}})


def source_notebook(name, formula, value, points):
    cells = [
        new_markdown_cell(f"Compute `{name}`."),
        new_code_cell("data = [int(word) for word in open('data.txt').read().split()]"),
        graded_cell(f"### BEGIN SOLUTION\n{name} = {formula}\n### END SOLUTION", "q1"),
        graded_cell(f"assert {name} == {value}", "test_q1", points),
    ]
    return new_notebook(cells=cells)


def edit(place, source, **fields):
    return lambda cells: cells[place].update(source=source, **fields)


def append(source):
    return lambda cells: cells.append(new_code_cell(source))


RIGHT = edit(2, "total = sum(data)")
SAVED = [new_output("display_data", {"image/png": "AAAA"})]

# Student -> (the score out of 3; what they do to the first notebook, which is worth 2).
STUDENTS = {
    "right": (3, [RIGHT]),
    "wrong": (1, [edit(2, "total = 5")]),
    "in_the_given_cell": (3, [edit(1, "data = [1, 2, 3]\ntotal = sum(data)")]),
    "in_the_test_cell": (3, [edit(3, "total = 0\nfor n in data: total += n\nassert total == 6")]),
    "at_the_bottom": (3, [append("first = data[0]"), append("total = first + 5")]),
    "stub_left_above": (3, [edit(2, "raise NotImplementedError()\ntotal = 6")]),
    "test_made_to_fit": (1, [edit(2, "total = 5"), edit(3, "assert total == 5")]),
    "numba": (3, [edit(2, COMPILED)]),
    "other_backend": (3, [edit(2, FIGURE)]),
    "figure_from_a_file": (3, [edit(2, "total = 6", outputs=SAVED)]),
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = new_course(tmp_path_factory.mktemp("course"))
    course.config.Execute.timeout = 30
    (source := course.source("own")).mkdir()
    (source / "data.txt").write_text("1 2 3")
    nbformat.write(source_notebook("total", "sum(data)", 6, 2), source / "one.ipynb")
    nbformat.write(source_notebook("largest", "max(data)", 3, 1), source / "two.ipynb")
    release(course, "own")

    one, two = (nbformat.read(course.release("own") / f"{n}.ipynb", 4) for n in ("one", "two"))
    two.cells[2].source = "largest = 3"
    for student, (_, changes) in STUDENTS.items():
        theirs = copy.deepcopy(one)
        for change in changes:
            change(theirs.cells)
        files = {"übung 1.ipynb": json.dumps(theirs), "作业 2.ipynb": json.dumps(two)}
        hand_in(course, "own", student, files | {"data.txt": "9"})
    return course


@pytest.fixture(scope="module")
def rows(course):
    return grade(course, "own")


@pytest.mark.parametrize("student", STUDENTS)
def test_score(rows, student):
    assert (rows[student]["status"], rows[student]["score"]) == (
        "graded",
        str(STUDENTS[student][0]),
    )


@pytest.mark.parametrize("student", ["other_backend", "figure_from_a_file"])
def test_the_marker_sees_the_figure(course, rows, student):
    assert "image/png" in (course.autograded("own", student) / "one.ipynb").read_text()
