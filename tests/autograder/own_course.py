"""An instructor's own nbgrader assignment, written from a list of cells."""

import json

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from autograder.records.results import load_result
from autograder.release.assignment import release
from tests.autograder.classroom import hand_in, new_course


def _cell(name, source, **kind):
    flags = {"grade": False, "solution": False, "locked": False, "task": False} | kind
    nbgrader = {"grade_id": name, "schema_version": 3, **flags}
    return new_code_cell(source, id=name, metadata={"nbgrader": nbgrader})


def given(name, source):
    return _cell(name, source, locked=True)


def answer(name, model):
    magic, _, body = model.partition("\n") if model.startswith("%%") else ("", "", model)
    source = f"{magic}\n### BEGIN SOLUTION\n{body}\n### END SOLUTION".lstrip()
    return _cell(name, source, solution=True)


def asserts(name, source, points=4):
    return _cell(name, source, grade=True, locked=True, points=points)


def hidden(source):
    return f"### BEGIN HIDDEN TESTS\n{source}\n### END HIDDEN TESTS"


def own_course(root, cells, files=None, settings=""):
    """A course whose released assignment `hw` has these cells, and these files beside them."""
    course = new_course(root)
    config = root / "nbgrader_config.py"
    config.write_text(f"{config.read_text()}c.Execute.timeout = 30\n{settings}\n")
    (source := course.source("hw")).mkdir()
    nbformat.write(new_notebook(cells=cells), source / "hw.ipynb")
    for name, text in (files or {}).items():
        (source / name).write_text(text)
    release(course, "hw")
    return course


def answered(course, answers):
    """The released notebook with these sources, by cell id."""
    notebook = nbformat.read(course.release("hw") / "hw.ipynb", 4)
    for cell in notebook.cells:
        cell.source = answers.get(cell.id, cell.source)
    return notebook


def submit(course, student, answers, **metadata):
    notebook = answered(course, answers)
    notebook.metadata.update(metadata)
    hand_in(course, "hw", student, {"hw.ipynb": json.dumps(notebook)})


def marks(course, student):
    """By the test's grade id."""
    stored = load_result(course, "hw", student).marks
    return {name.removeprefix("hw/"): mark for name, mark in stored.items()}
